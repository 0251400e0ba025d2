// Advances a filter: a fast path for one step, and the general path for a block.
#pragma once

#include <cassert>
#include <hmmkit/detail/kernel/table.hpp>
#include <hmmkit/detail/streaming/stream.hpp>

namespace hmmkit::detail {

/// Takes one scaled step from linear-domain `scores`, without the tables of a window. Writes `probabilities`
/// and returns the log-density. If scaled numbers are insufficient, returns -infinity and changes nothing.
template <AnyModel M, class Scalar>
HMMKIT_INLINE Total<Scalar> try_scaled_step(SumProductStream<M>& stream, const Scalar* scores,
                                            bool has_near_underflow_scores, Vector<Scalar>& probabilities) {
  const Total<Scalar> density =
      stream.get_chains().try_single_step(scores, has_near_underflow_scores, probabilities.data());
  return density > 0 ? std::log(density) : -infinity<Total<Scalar>>;
}

/// As `try_scaled_step`, with the scores that the emission computes for `step`.
template <AnyModel M, class Step, class Scalar>
inline Total<Scalar> try_scored_step(SumProductStream<M>& stream, const Step& step,
                                     Vector<Scalar>& probabilities) {
  using P = RegisterPack<Scalar>;
  using Ring = ScaledSum<Scalar>;
  constexpr Index row_count = lane_count<Scalar>;
  Scratch& scratch = stream.get_scratch();
  const Scratch::Scope scope{scratch};
  const Index state_count = stream.get_state_count();
  const EmissionScorer<typename M::Emission> scorer{stream.get_model().emission(), step, scratch,
                                                    stream.get_history().data()};
  const Chunk chunk{0, 0, 1};
  const Block<Scalar> log_scores = scratch.block<Scalar>(row_count, state_count);
  stream.stage_history(scorer.score(make_single_window(chunk, 0, 1, row_count), false, log_scores, scratch),
                       0);
  Scalar max_log_score = log_scores(0, 0);
  Scalar min_log_score = max_log_score;
  for (Index j = 1; j < state_count; ++j) {
    max_log_score = std::max(max_log_score, log_scores(0, j));
    min_log_score = std::min(min_log_score, log_scores(0, j));
  }
  const Scalar min_relative_score = min_log_score - max_log_score;
  const bool may_flush_to_zero =
      stream.get_model().get_transition_policy().get_lowered().get_min_probability() >=
          Ring::min_mixing_probability &&
      std::isfinite(max_log_score);
  if (!may_flush_to_zero && !(min_relative_score >= Ring::min_near_underflow_log_score))
    return -infinity<Total<Scalar>>;
  Scalar* const scores = scratch.take<Scalar>(state_count + P::width);
  for (Index j = 0; j < state_count; j += P::width) {
    store_generated<P::width>(scores + j, [&](std::size_t k) {
      return log_scores(0, std::min(j + static_cast<Index>(k), state_count - 1));
    });
    compute_linear_exp(P::load(scores + j) - max_log_score).store(scores + j);
  }
  return try_scaled_step(stream, scores, min_relative_score < Ring::min_log_score, probabilities) +
         max_log_score;
}

/// Normalizes the updated vectors of `trace` in place, and writes each step's log-density: the log-ratio of
/// consecutive sums, plus the logarithms of the factors that were divided out.
template <class Scalar>
void normalize_filtered_window(const Window& window, const Scores<Scalar>& scores,
                               const SumProductTrace<Scalar>& trace, Span<Total<Scalar>> log_densities,
                               Scratch& scratch) {
  using Sum = Total<Scalar>;
  constexpr Index row_count = lane_count<Scalar>;
  const auto initial_sum =
      normalize_rows(make_single_window(window.get_chunk(0), window.first_step, 1, row_count),
                     get_rows(trace.predictions, 0, row_count), scratch);
  const auto sums = normalize_rows(window, trace.updated, scratch);
  for (Index k = 0; k < window.step_count; ++k)
    log_densities[k] = Sum{k == 0 ? *initial_sum.mantissa : sums.mantissa[k - 1]} / sums.mantissa[k];
  compute_logs(log_densities.data(), window.step_count, log_densities.data());
  for (Index k = 0, shift_index = 0; k < window.step_count; ++k) {
    Sum exponent = sums.exponent[k] - (k == 0 ? *initial_sum.exponent : sums.exponent[k - 1]);
    if ((k & (trace.shifts.interval - 1)) == 0) exponent += trace.shifts[shift_index++];
    log_densities[k] += exponent * ScaledSum<Scalar>::shift_unit +
                        (scores.log_factors != nullptr ? scores.log_factors[k] : 0);
  }
}

/// Advances `stream` over a bound block, and writes a row of `probabilities` and a log-density for each step.
/// `probabilities` needs `lane_count` further rows, for padding.
template <AnyModel M, class Scalar>
void filter_block(SumProductStream<M>& stream, const Problem<Scalar>& problem, Span<Scalar> probabilities,
                  Span<Total<Scalar>> log_densities) {
  const Index state_count = stream.get_state_count();
  assert(probabilities.size() >= (problem.get_step_count() + lane_count<Scalar>)*state_count);
  stream.advance_block(
      problem, {.predictions = true},
      [&](const Window& window, const Scores<Scalar>& scores, const SumProductTrace<Scalar>& trace) {
        normalize_filtered_window(window, scores, trace,
                                  log_densities.subspan(window.first_step, window.step_count),
                                  stream.get_scratch());
        scatter_rows<false, Scalar>(
            trace.updated.mantissa,
            StridedRows<Scalar>{&probabilities[window.first_step * state_count], state_count});
      });
}

}  // namespace hmmkit::detail

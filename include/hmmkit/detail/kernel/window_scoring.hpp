// Scores a window in the form that its chains need.
#pragma once

#include <hmmkit/detail/kernel/max_plus_chains.hpp>
#include <hmmkit/detail/kernel/problem.hpp>
#include <hmmkit/detail/kernel/sum_product_chains.hpp>
#include <optional>

namespace hmmkit::detail {

/// Tables of logarithms need even the scores that cannot affect a probability, and pass `may_flush` as false.
template <class Scalar>
Scores<Scalar> score_window(const Problem<Scalar>& problem, const Window& window,
                            const SumProductChains<Scalar>& chains, Scratch& scratch, bool may_flush = true) {
  assert(problem.semiring == Semiring::sum_product);
  const Scorer<Scalar>& scorer = problem.scorer;
  Scores<Scalar> scores{.table = {scratch.block<Scalar>(window.row_count, problem.get_state_count()), {}},
                        .scratch = &scratch,
                        .has_near_underflow_scores = scorer.has_near_underflow_scores};
  scores.observations = scorer.score(window, scorer.has_table, scores.table.mantissa, scratch);
  if (scorer.has_table) return scores;
  exponentiate_scores(scores,
                      chains.has_lagging_state()               ? UnderflowPolicy::always_extend
                      : may_flush && problem.is_mixing(window) ? UnderflowPolicy::flush_to_zero
                                                               : UnderflowPolicy::extend_if_needed,
                      scratch);
  return scores;
}

template <class Scalar>
LogScores<Scalar> score_window(const Problem<Scalar>& problem, const Window& window,
                               const MaxPlusChains<Scalar>& /*chains*/, Scratch& scratch) {
  assert(problem.semiring == Semiring::max_plus);
  LogScores<Scalar> scores{.table = scratch.block<Scalar>(window.row_count, problem.get_state_count()),
                           .is_bounded = problem.scorer.has_table};
  scores.observations = problem.scorer.score(window, false, scores.table, scratch);
  if constexpr (has_extended_max_plus<Scalar>) {
    scores.may_lag = problem.transition.get_min_probability() < std::numeric_limits<Scalar>::min();
    scores.may_end_lagging = problem.has_selective_end(window);
  }
  return scores;
}

/// Scores `window` and advances over it. The trace stays in `scratch`, but the scores need not, so later
/// windows write theirs to the same cached memory.
template <class Chains, class Scalar>
typename Chains::Trace advance_discarding_scores(const Problem<Scalar>& problem, const Window& window,
                                                 Chains& chains, TableSelection selection, Scratch& scratch) {
  std::optional<Scratch::Scope> scope;
  if (window.first_step > 0) scope.emplace(scratch.get_secondary());
  auto scores = score_window(problem, window, chains, scope ? scratch.get_secondary() : scratch);
  return chains.advance(window, scores, selection, scratch);
}

}  // namespace hmmkit::detail

// The jobs that give every step's logarithms with their absolute scale: alpha, beta or delta.
#pragma once

#include <hmmkit/detail/kernel/predecessor.hpp>
#include <hmmkit/detail/kernel/solver.hpp>

namespace hmmkit::detail {

/// One step's vector. Its unscaled logarithms are `row[state] + log_scale`.
template <class Scalar>
struct LogRowBase {
  Index position;
  bool is_first;  // in its sequence
  bool is_last;
  Total<Scalar> log_scale;
};

template <class Scalar>
struct LogRow : LogRowBase<Scalar> {
  const Table<Scalar>& table;  // with the logarithms of its mantissas
  Index row;
  Total<Scalar> max_exponent;

  Total<Scalar> operator[](Index state) const {
    return table.mantissa(row, state) +
           (table.exponent(row, state) - max_exponent) * std::numbers::ln2_v<Total<Scalar>>;
  }
};

template <class Scalar>
struct DeltaRow : LogRowBase<Scalar> {
  DeltaPointer<Scalar> deltas;
  Index stride;
  StepArcWeights<Scalar> outgoing_weights;

  Total<Scalar> operator[](Index state) const { return deltas[state * stride]; }
};

/// Tracks the absolute scale of each step of one window. Construct it before the chains advance.
template <class Chains>
class ScaleTracker {
  using Scalar = typename Chains::Scalar;
  using Sum = Total<Scalar>;

 public:
  ScaleTracker(const Problem<Scalar>& problem, const Pass<Chains>& pass, Direction direction,
               Span<const Sum> boundary_log_scales)
      : problem_{problem}, window_{pass.window}, order_{window_.step_count, direction} {
    for (Index lane = 0; lane < window_.active_count; ++lane) {
      const Index boundary = window_.get_chunk(lane).get_input_boundary(direction);
      log_scales_[lane] =
          pass.chains.get_log_scale(lane) + (boundary == no_boundary ? 0 : boundary_log_scales[boundary]);
    }
  }

  /// Calls `visit(LogRowBase, step, lane)` for the updated vectors if `is_updated`, and otherwise for the
  /// predictions. `log_factors` and `row_shifts` have an entry per row, or are null. The latter are added to
  /// the row's shift.
  template <class Visit>
  void for_each_row(const Shifts<Scalar>& shifts, const Scalar* log_factors, const Sum* row_shifts,
                    bool is_updated, const Visit& visit) const {
    const Window window = window_;
    for (Index lane = 0; lane < window.active_count; ++lane) {
      const Index position = problem_.get_position(window, lane);
      const Index first_step = window.get_sequence_step(lane);
      const Index last_step = problem_.get_sequence_length(window.get_chunk(lane).sequence) - 1;
      // Integer shifts are summed separately, so that the large ones of scaled numbers cancel exactly.
      Sum log_scale = log_scales_[lane];
      Sum shift = shifts.initial != nullptr ? shifts.initial[lane] : 0;
      Index shift_index = lane;
      for (Index i = 0; i < window.step_count; ++i) {
        const Index k = order_.get_step(i);
        const Index row = k * window.width + lane;
        const Sum row_shift = row_shifts != nullptr ? row_shifts[row] : 0;
        const Sum prediction_log_scale = log_scale + (shift + row_shift) * Chains::shift_unit;
        if (log_factors != nullptr) log_scale += log_factors[row];
        if ((i & (shifts.interval - 1)) == 0)
          shift += shifts[std::exchange(shift_index, shift_index + window.width)];
        visit(LogRowBase<Scalar>{position + k, first_step + k == 0, first_step + k == last_step,
                                 is_updated ? log_scale + (shift + row_shift) * Chains::shift_unit
                                            : prediction_log_scale},
              k, lane);
      }
    }
  }

 private:
  const Problem<Scalar>& problem_;
  const Window& window_;
  StepOrder order_;
  CheckedArray<Sum, lane_count<Scalar>> log_scales_;
};

/// Calls `visit_window(pass, ScaleTracker, scratch)` from several threads, and returns each sequence's
/// log-probability. A step needs the scale of all before it, so sequences with several chunks take a scoring
/// pass first.
template <class Chains, class Scalar, class VisitWindow>
Span<const Total<Scalar>> run_scaled_windows(const Problem<Scalar>& problem, Direction direction,
                                             const VisitWindow& visit_window) {
  Solver<Scalar> solver{problem, {.sweep_count = 4}};
  if (solver.get_boundary_count() > 0) run_scoring_job(problem, solver, direction);
  const Span<const Total<Scalar>> boundary_log_scales = solver.compute_boundary_log_scales(direction);
  const auto run_group = [&](const Group& group, Span<Total<Scalar>> chunk_scores, Scratch& scratch) {
    for (Pass<Chains> pass{problem, group, direction, solver.get_boundaries(direction), chunk_scores,
                           scratch};
         pass.move_to_next_window();) {
      const Scratch::Scope scope{scratch};
      visit_window(pass, ScaleTracker<Chains>{problem, pass, direction, boundary_log_scales}, scratch);
    }
  };
  CallableJob<Scalar, decltype(run_group)> job{run_group};
  solver.run_job_unverified(job);
  return solver.sum_sequence_scores();
}

/// Calls `visit(LogRow)` for every step, with the one vector that `selection` names.
template <class Scalar, class Visit>
Span<const Total<Scalar>> for_each_log_row(const Problem<Scalar>& problem, Direction direction,
                                           TableSelection selection, const Visit& visit) {
  assert(selection.predictions != selection.updated);
  return run_scaled_windows<SumProductChains<Scalar>>(
      problem, direction, [&](auto& pass, const auto& tracker, Scratch& scratch) {
        const Window& window = pass.window;
        Scores<Scalar> scores = score_window(problem, window, pass.chains, scratch, false);
        const SumProductTrace<Scalar> trace = pass.chains.advance(window, scores, selection, scratch);
        Table<Scalar> table = selection.updated ? trace.updated : trace.predictions;
        make_extended(table, scratch);
        const Total<Scalar>* const max_exponents = compute_row_maxima(table.exponent, scratch);
        for (Index j = 0; j < table.mantissa.cols(); ++j)
          compute_logs(table.mantissa.data(j), window.row_count, table.mantissa.data(j));
        tracker.for_each_row(trace.shifts, scores.log_factors, max_exponents, selection.updated,
                             [&](const LogRowBase<Scalar>& base, Index step, Index lane) {
                               const Index row = step * window.width + lane;
                               visit(LogRow<Scalar>{base, table, row, max_exponents[row]});
                             });
      });
}

/// Calls `visit(DeltaRow)` for every step.
template <class Scalar, class Visit>
Span<const Total<Scalar>> for_each_delta_row(const Problem<Scalar>& problem, const Visit& visit) {
  return run_scaled_windows<MaxPlusChains<Scalar>>(
      problem, Direction::forward, [&](auto& pass, const auto& tracker, Scratch& scratch) {
        const Window& window = pass.window;
        const MaxPlusTrace<Scalar> trace = pass.chains.advance(
            window, score_window(problem, window, pass.chains, scratch), {.updated = true}, scratch);
        const Block<Scalar> weights = compute_outgoing_log_weights(problem, window, scratch);
        tracker.for_each_row(
            trace.shifts, nullptr, nullptr, true,
            [&](const LogRowBase<Scalar>& base, Index step, Index lane) {
              visit(DeltaRow<Scalar>{
                  base, trace.get_deltas(step, lane), window.width, {weights, step * window.width + lane}});
            });
      });
}

}  // namespace hmmkit::detail

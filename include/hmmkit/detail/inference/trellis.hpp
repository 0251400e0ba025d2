// Fills the tables of `viterbi_trellis`.
#pragma once

#include <hmmkit/detail/binding/call.hpp>
#include <hmmkit/detail/kernel/log_rows.hpp>

namespace hmmkit::detail {

/// Throws `ImpossibleSequence`.
template <class Scalar>
void tabulate_trellis(const Problem<Scalar>& problem, StepMatrix<Scalar>& log_delta,
                      StepMatrix<int>& predecessors) {
  const Operator<Scalar> op = problem.transition.get_operator(Direction::forward, Semiring::max_plus);
  log_delta.resize(problem.get_step_count(), problem.get_state_count());
  predecessors.resize(problem.get_step_count(), problem.get_state_count());
  require_possible(
      problem, for_each_delta_row(problem, [&](const DeltaRow<Scalar>& row) {
        for (Index j = 0; j < op.get_state_count(); ++j) {
          log_delta(row.position, j) = static_cast<Scalar>(row[j] + row.log_scale);
          if (row.is_first || row[j] == -infinity<Scalar>) predecessors(row.position, j) = -1;
          if (row.is_last) continue;
          predecessors(row.position + 1, j) = row.deltas.visit_pointer([&](const auto* deltas) {
            return static_cast<int>(find_predecessor(op, deltas, row.stride, j, row.outgoing_weights));
          });
        }
      }));
}

}  // namespace hmmkit::detail

// Fills the tables that have a row per step: state probabilities, and log alpha or log beta.
#pragma once

#include <hmmkit/detail/binding/call.hpp>
#include <hmmkit/detail/kernel/log_rows.hpp>
#include <hmmkit/detail/kernel/state_probabilities.hpp>
#include <hmmkit/detail/simd/transpose.hpp>

namespace hmmkit::detail {

template <class Scalar>
class ProbabilityTableWriter final : public ProbabilityConsumer<Scalar> {
 public:
  ProbabilityTableWriter(const Problem<Scalar>& problem, StepMatrix<Scalar>& table) : problem_{problem} {
    table.resize(problem.get_step_count(), problem.get_state_count());
    table_ = table;
  }

  void consume_probabilities(Index /*task*/, const Window& window, Block<const Scalar> probabilities,
                             const void* /*observations*/, Scratch& scratch) override {
    const Index state_count = problem_.get_state_count();
    Scalar* const discarded_row = scratch.take<Scalar>(state_count);
    auto** const rows = scratch.take<Scalar*>(window.row_count);
    for (Index lane = 0; lane < window.width; ++lane) {
      const bool is_active = lane < window.active_count;
      Scalar* const first_row = is_active ? table_
                                                .subspan(problem_.get_position(window, lane) * state_count,
                                                         window.step_count * state_count)
                                                .data()
                                          : discarded_row;
      const Index stride = is_active ? state_count : 0;
      for (Index k = 0; k < window.step_count; ++k) rows[k * window.width + lane] = first_row + k * stride;
    }
    std::fill(rows + window.step_count * window.width, rows + window.row_count, discarded_row);
    scatter_rows<false>(probabilities, [rows](Index r) { return rows[r]; });
  }

 private:
  const Problem<Scalar>& problem_;
  Span<Scalar> table_;
};

/// Returns each sequence's log-likelihood. Throws `ImpossibleSequence`.
template <class Scalar>
Span<const Total<Scalar>> tabulate_probabilities(const Problem<Scalar>& problem, Conditioning conditioning,
                                                 StepMatrix<Scalar>& table) {
  ProbabilityTableWriter<Scalar> writer{problem, table};
  return require_possible(problem, compute_state_probabilities(problem, conditioning, writer));
}

/// `problem` with a final weight of 1 for every state.
template <class Scalar>
Problem<Scalar> remove_final_weights(Problem<Scalar> problem) {
  const Index state_count = problem.get_state_count();
  Scratch& scratch = problem.get_scratch();
  problem.final = {state_count, scratch.take(state_count, Scalar{1}), scratch.take(state_count, Scalar{0}),
                   problem.semiring, scratch};
  return problem;
}

/// Fills `table` with log alpha or log beta, and returns the log-likelihood.
template <class Scalar>
Total<Scalar> tabulate_logs(const Problem<Scalar>& problem, Direction direction, StepMatrix<Scalar>& table) {
  table.resize(problem.get_step_count(), problem.get_state_count());
  const TableSelection selection{.predictions = direction == Direction::backward,
                                 .updated = direction == Direction::forward};
  return sum_scores(for_each_log_row(problem, direction, selection, [&](const LogRow<Scalar>& row) {
    Scalar* const output = &table(row.position, 0);
    for (Index j = 0; j < table.cols(); ++j) output[j] = static_cast<Scalar>(row[j] + row.log_scale);
  }));
}

}  // namespace hmmkit::detail

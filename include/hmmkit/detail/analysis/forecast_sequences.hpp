// The forward pass that finds the starting point of each sequence's forecast.
#pragma once

#include <hmmkit/core/probability.hpp>
#include <hmmkit/detail/analysis/forecaster.hpp>
#include <hmmkit/detail/kernel/solver.hpp>

namespace hmmkit::detail {

/// Normalises the updated vector of `snapshot` into `probabilities`. Returns false if it is all zeros.
template <class Sum>
bool write_filtered_probabilities(const Snapshot<Sum>& snapshot, Span<Sum> probabilities) {
  const Index state_count = probabilities.size();
  const Span<const Sum> mantissas = snapshot.get_extended().mantissas.updated;
  const Span<const Sum> exponents = snapshot.get_extended().exponents.updated;
  const Sum max_exponent = *std::max_element(exponents.begin(), exponents.end());
  if (max_exponent == -infinity<Sum>) return false;
  Sum total = 0;
  for (Index j = 0; j < state_count; ++j)
    total += probabilities[j] = Probability<Sum>{mantissas[j], exponents[j] - max_exponent}.value();
  for (Sum& probability : probabilities) probability /= total;
  return true;
}

/// Runs one forward pass, which stores only the last vector and the lagged values of each sequence.
template <ConstantModel M, class Result>
std::vector<Result> forecast_sequences(const Forecaster<M, Result>& forecaster,
                                       const Problem<typename M::Scalar>& problem) {
  using Scalar = typename M::Scalar;
  using Sum = Total<Scalar>;
  const Block<Sum> snapshots = problem.get_scratch().template block<Sum>(
      Snapshot<Sum>::get_size(problem.get_state_count(), problem.semiring), problem.get_sequence_count());
  const auto get_snapshot = [&](Index sequence) {
    return Snapshot<Sum>{{snapshots.data(sequence), snapshots.rows()}, problem.semiring};
  };
  const Block<Sum> lagged_values = problem.get_scratch().template block<Sum>(
      forecaster.get_lagged_value_count(), problem.get_sequence_count());
  Solver<Scalar> solver{problem, {}};
  const auto run_group = [&](const Group& group, Span<Sum> scores, Scratch& scratch) {
    for (Pass<SumProductChains<Scalar>> pass{problem, group, Direction::forward,
                                             solver.get_boundaries(Direction::forward), scores, scratch};
         pass.move_to_next_window();) {
      const Scratch::Scope scope{scratch};
      const Window& window = pass.window;
      Scores<Scalar> emission_scores = score_window(problem, window, pass.chains, scratch);
      pass.chains.advance(window, emission_scores, {}, scratch);
      const auto& x = EmissionScorer<typename M::Emission>::get_observations(emission_scores.observations);
      for (Index lane = 0; lane < window.active_count; ++lane) {
        const Chunk& chunk = window.get_chunk(lane);
        if (chunk.length > window.get_end_step() || chunk.boundary_after != no_boundary) continue;
        pass.chains.store_lane(lane, get_snapshot(chunk.sequence));
        const Index last_row = (window.step_count - 1) * window.width + lane;
        for (Index k = 0; k < lagged_values.rows(); ++k)
          lagged_values(k, chunk.sequence) = convert_observation<Sum>(x(last_row, k));
      }
    }
  };
  CallableJob<Scalar, decltype(run_group)> job{run_group};
  solver.prepare_inputs(Direction::forward);
  solver.run_job(job, Direction::forward);

  std::vector<Result> forecasts(static_cast<std::size_t>(problem.get_sequence_count()));
  const Span<Sum> probabilities = problem.get_scratch().template take_span<Sum>(problem.get_state_count());
  for (Index s = 0; s < problem.get_sequence_count(); ++s) {
    const bool is_empty = problem.get_sequence_length(s) == 0;
    if (!is_empty && !write_filtered_probabilities(get_snapshot(s), probabilities))
      reject_impossible_sequence(problem, s);
    Span{forecasts}[s] = is_empty ? forecaster.forecast_from_initial()
                                  : forecaster.forecast_from_step(
                                        probabilities, {lagged_values.data(s), lagged_values.rows()});
  }
  return forecasts;
}

}  // namespace hmmkit::detail

// Computes the joint log-probability of a path and the data.
#pragma once

#include <cassert>
#include <hmmkit/detail/binding/call.hpp>
#include <hmmkit/detail/core/span.hpp>

namespace hmmkit::detail {

/// Returns each sequence's joint log-probability with its part of a path. `get_state(position)` must return a
/// valid state for each step of all sequences.
template <AnyModel M, class GetState>
Span<const Total<typename M::Scalar>> score_path(const M& model, const Problem<typename M::Scalar>& problem,
                                                 const GetState& get_state) {
  using Scalar = typename M::Scalar;
  const auto score_step = [&](const Window& window, Index lane, Index k, Block<const Scalar> log_emissions,
                              [[maybe_unused]] Block<Scalar> log_transitions) {
    const Index step = window.get_sequence_step(lane) + k;
    const Index position = problem.get_position(window, lane) + k;
    const Index row = k * window.width + lane;
    const Index state = get_state(position);
    Total<Scalar> score = log_emissions(row, state);
    if (step == 0) {
      score += model.log_initial()(state);
    } else if constexpr (ConstantModel<M>) {
      score += model.get_transition_policy().get_log_probability(get_state(position - 1), state);
    } else {
      const Index arc_index =
          model.get_transition_policy().get_pattern().find_arc_index(get_state(position - 1), state);
      score += arc_index < 0 ? -infinity<Scalar> : log_transitions(row, arc_index);
    }
    if (step + 1 == problem.get_sequence_length(window.get_chunk(lane).sequence))
      score += model.log_final_weights()(state);
    return score;
  };
  return run_unchunked(problem, {}, [&](const Group& group, Span<Total<Scalar>> scores, Scratch& scratch) {
    std::fill(scores.begin(), scores.end(), 0);
    for (Index step = 0; step < group.get_length();) {
      const Scratch::Scope scope{scratch};
      const Window window = group.get_window(step);
      const Block<Scalar> log_emissions = scratch.block<Scalar>(window.row_count, problem.get_state_count());
      problem.scorer.score(window, false, log_emissions, scratch);
      Block<Scalar> log_transitions;
      if constexpr (!ConstantModel<M>)
        log_transitions = problem.varying->compute_log_weights(window, Direction::backward, scratch);
      for (Index lane = 0; lane < window.active_count; ++lane) {
        Total<Scalar> sum = 0;
        for (Index k = 0; k < window.step_count; ++k)
          sum += score_step(window, lane, k, log_emissions, log_transitions);
        scores[lane] += sum;
      }
      step = window.get_end_step();
    }
  });
}

/// Stores the sequences' `scores` in `result`, which is a `Path` or a `Paths`.
template <class Result, class Sum>
void set_scores(Result& result, Span<const Sum> scores) {
  result.log_probability = sum_scores(scores);
  if constexpr (requires { result.log_probabilities; })
    result.log_probabilities.assign(scores.begin(), scores.end());
}

/// Sets the log-probabilities of `result` from `result.states`.
template <class Result, AnyModel M>
void score_decoded_path(Result& result, const M& model, const Problem<typename M::Scalar>& problem) {
  const Span<const int> states{result.states};
  assert(states.size() == problem.get_step_count());
  set_scores(result,
             score_path(model, problem, [states](Index position) { return Index{states[position]}; }));
}

}  // namespace hmmkit::detail

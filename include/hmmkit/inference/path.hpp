// Paths of states, and their probability.
#pragma once

#include <hmmkit/detail/binding/call.hpp>
#include <hmmkit/detail/inference/path_scoring.hpp>

namespace hmmkit {

template <class Scalar>
struct Path {
  std::vector<int> states;            ///< one per step
  Total<Scalar> log_probability = 0;  ///< joint, of the path and the data
};

/// The concatenated paths of several sequences. `log_probability` is the sum of `log_probabilities`.
template <class Scalar>
struct Paths : Path<Scalar> {
  std::vector<Total<Scalar>> log_probabilities;
};

/// The result of decoding data of type `D`. `D` is unconstrained, so that Clang reports why the function's
/// own `Data` constraint fails.
template <AnyModel M, class D>
using Decoded = std::conditional_t<Batch<D>, Paths<typename M::Scalar>, Path<typename M::Scalar>>;

/// log P(data, states), final weight included, summed over sequences. `states` has one entry per step.
template <AnyModel M, Data D, Sequence States>
  requires std::integral<detail::ElementOf<States>>
[[nodiscard]] Total<typename M::Scalar> path_log_probability(const M& model, const D& data,
                                                             const States& states,
                                                             const Execution& execution = {}) {
  const detail::Call<M> call{model, data, detail::Semiring::max_plus, execution};
  const auto path = detail::make_strided_view(states);
  if (path.step_count != call.get_problem().get_step_count() ||
      (path.dimension != 1 && path.step_count > 0)) {
    detail::throw_error<InvalidData>("states is ", path.step_count, " x ", path.dimension,
                                     ", but the data have ", call.get_problem().get_step_count(), " steps");
  }
  const auto get_state = [&](Index position) {
    return static_cast<Index>(path.data[position * path.step_stride]);
  };
  for (Index position = 0; position < path.step_count; ++position) {
    if (get_state(position) >= 0 && get_state(position) < model.states()) continue;
    detail::throw_error<InvalidData>("states[", position, "] is ", +path.data[position * path.step_stride],
                                     ", but the model has ", model.states(), " states");
  }
  return detail::sum_scores(detail::score_path(model, call.get_problem(), get_state));
}

}  // namespace hmmkit

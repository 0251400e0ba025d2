// The long-run behaviour of a model's chain.
#pragma once

#include <hmmkit/detail/analysis/stationary_solver.hpp>

namespace hmmkit {

/// The long-run fraction of steps in each state, which is 0 for a transient state. Throws `InvalidModel` if
/// it depends on the initial state.
template <ConstantModel M>
[[nodiscard]] Vector<typename M::Scalar> stationary_distribution(const M& model) {
  return detail::compute_stationary_distribution(model);
}

/// The expected number of steps in one visit to each state: infinity for an absorbing state.
template <ConstantModel M>
[[nodiscard]] Vector<Total<typename M::Scalar>> dwell_times(const M& model) {
  using Sum = Total<typename M::Scalar>;
  Vector<Sum> times(model.states());
  for (Index i = 0; i < model.states(); ++i) {
    Probability<Sum> exit_probability;  // not 1 minus the self-transition, which may round to 1
    detail::for_each_exit(model, i,
                          [&](Index, Probability<Sum> probability) { exit_probability += probability; });
    times(i) = 1 / exit_probability.value();
  }
  return times;
}

}  // namespace hmmkit

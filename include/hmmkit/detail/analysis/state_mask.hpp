// Applies state constraints to tables that exclude a step's emission scores, and so lack those constraints.
#pragma once

#include <hmmkit/detail/binding/call.hpp>

namespace hmmkit::detail {

/// Sets the `exponents` of the states that are not `allowed` to -infinity, which makes their extended-range
/// values zero. `allowed` may be null.
template <class Scalar>
void mask_disallowed_states(const AllowedStates* allowed, const Problem<Scalar>& problem,
                            const Window& window, Block<Scalar> exponents) {
  for (Index lane = 0; allowed != nullptr && lane < window.active_count; ++lane) {
    for (Index k = 0; k < window.step_count; ++k) {
      allowed->mask_scores(problem.get_position(window, lane) + k,
                           exponents.middle_rows(k * window.width + lane, 1), -infinity<Scalar>);
    }
  }
}

}  // namespace hmmkit::detail

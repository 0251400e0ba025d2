// Inverts a decreasing function, as the M-steps of shape parameters require.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace hmmkit::detail {

/// The x at which `function(x)` is `target`, or `max_argument` if that is smaller. `function` must be
/// positive and decrease roughly as a power of x from -1 to -2, which makes the secant method on logarithms
/// safe.
template <class Real, class Function>
Real solve_decreasing(const Function& function, Real target, Real guess, Real max_argument) {
  constexpr int max_iteration_count = 60;               // a safeguard: the tolerance normally ends the loop
  constexpr auto min_ratio = static_cast<Real>(1e-30);  // keeps the residual finite if `function` underflows
  constexpr auto min_guess = static_cast<Real>(1e-3);   // multiplicative steps cannot leave 0
  constexpr Real max_log_step = 64;                     // prevents overflow in `exp`
  constexpr Real min_power = 0.75;                      // with `max_power`, bounds a noisy secant slope
  constexpr Real max_power = 2.5;
  constexpr Real step_tolerance = 4096 * std::numeric_limits<Real>::epsilon();  // above rounding noise
  if (!(target > 0)) return max_argument;
  const auto compute_residual = [&](Real x) {
    return std::log(std::max(function(x) / target, Real{min_ratio}));
  };
  Real x = std::clamp(guess, min_guess, max_argument);
  Real residual = compute_residual(x);
  Real power = 1.25;  // the estimate of minus the exponent
  for (int iteration = 0; iteration < max_iteration_count; ++iteration) {
    const Real next = std::min(x * std::exp(std::min(residual / power, max_log_step)), max_argument);
    const Real step = std::log(next / x);
    x = next;
    if (!(std::abs(step) > step_tolerance)) break;
    const Real previous_residual = std::exchange(residual, compute_residual(x));
    power = std::clamp((previous_residual - residual) / step, min_power, max_power);
  }
  return x;
}

}  // namespace hmmkit::detail

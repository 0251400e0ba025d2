// Distribution functions, with both tails to full relative precision at any distance from the mean. Eigen's
// incomplete gamma and beta functions underflow in the tails, stop iterating too early for large parameters,
// and lack `long double`.
#pragma once

#include <hmmkit/detail/math/special.hpp>
#include <hmmkit/emission/tails.hpp>

namespace hmmkit::detail {

/// NaN tails, for a value whose distribution the model does not define.
template <class Real>
Tails<Real> make_unknown_tails() {
  constexpr Real unknown = std::numeric_limits<Real>::quiet_NaN();
  return {unknown, unknown, unknown};
}

/// The tails of `x` under a point mass at `point`.
template <class Real>
Tails<Real> compute_point_mass_tails(Real x, Real point) {
  return {static_cast<Real>(point < x), static_cast<Real>(point == x), static_cast<Real>(point > x)};
}

/// The tails of a continuous distribution, from one `tail` that is not near 1.
template <class Real>
Tails<Real> make_continuous_tails(Probability<Real> tail, bool is_below) {
  const Real complement = std::max(1 - tail.value(), Real{0});
  return is_below ? Tails<Real>{tail, {}, complement} : Tails<Real>{complement, {}, tail};
}

/// Beyond this many standard deviations, the asymptotic series of the normal tail is exact to rounding.
inline constexpr int normal_asymptotic_threshold = 35;

template <class Real>
Tails<Real> compute_normal_tails(Real z) {
  const Real distance = std::abs(z);
  if (!(distance > normal_asymptotic_threshold))
    return make_continuous_tails<Real>(std::erfc(distance * (1 / std::numbers::sqrt2_v<Real>)) / 2, z < 0);
  constexpr std::array<Real, 9> series{1, -1, 3, -15, 105, -945, 10395, -135135, 2027025};
  const Real ratio = evaluate_polynomial(1 / (z * z), series) / (distance * std::sqrt(two_pi<Real>));
  return make_continuous_tails(Probability<Real>{from_logs, -z * z / 2} * ratio, z < 0);
}

/// r - 1 - log r, for r = `value` / `center`. `difference` is `value` - `center`, which the caller may know
/// more precisely than `value`.
template <class Real>
Real compute_ratio_deviance(Real value, Real center, Real difference) {
  const Real excess = difference / center;
  if (std::isinf(excess)) return excess;
  return excess - (excess > Real{-0.5} ? std::log1p(excess) : std::log(value) - std::log(center));
}
template <class Real>
Real compute_ratio_deviance(Real value, Real center) {
  return compute_ratio_deviance(value, center, value - center);
}

/// `first` + a(1) / (b(1) + a(2) / (b(2) + ...)) by Lentz's method, where `compute_term(n)` gives a(n) and
/// b(n).
template <class Real, class ComputeTerm>
Real evaluate_continued_fraction(Real first, const ComputeTerm& compute_term) {
  constexpr Real epsilon = std::numeric_limits<Real>::epsilon();
  constexpr int max_term_count = 1 << 22;  // a safeguard: convergence normally ends the loop
  const auto replace_zero = [](Real x) { return x == 0 ? epsilon * epsilon : x; };
  Real value = replace_zero(first);
  Real forward = value;
  Real backward = 0;
  for (int n = 1; n < max_term_count; ++n) {
    const auto [a, b] = compute_term(n);
    forward = replace_zero(b + a / forward);
    backward = 1 / replace_zero(b + a * backward);
    value *= forward * backward;
    if (!(std::abs(forward * backward - 1) > 2 * epsilon)) break;
  }
  return value;
}

/// x^shape exp(-x) / Gamma(shape).
template <class Real>
Probability<Real> compute_gamma_kernel(Real shape, Real x) {
  return Probability<Real>{from_logs,
                           -shape * compute_ratio_deviance(x, shape) - compute_stirling_error(shape)} *
         std::sqrt(shape / two_pi<Real>);
}

/// The tails of `x` under the gamma distribution of scale 1.
template <class Real>
Tails<Real> compute_gamma_tails(Real shape, Real x) {
  constexpr auto max_series_shape = static_cast<Real>(1e8);  // above it, the series needs too many terms
  if (shape > max_series_shape) {
    // The error of the saddle-point formula is about 1 / shape, and far less near the mean.
    constexpr auto max_series_excess = static_cast<Real>(1e-3);  // below it, the direct formula cancels
    const Real excess = (x - shape) / shape;
    const Real scale = std::sqrt(shape);
    constexpr std::array<Real, 4> series{Real{-2} / 3, Real{0.5}, Real{-2} / 5, Real{1} / 3};
    const Real correction = std::abs(excess) < max_series_excess
                                ? excess * evaluate_polynomial(excess, series)
                                : 2 * compute_ratio_deviance(x, shape) / excess / excess - 1;
    const Real root = excess * scale * std::sqrt(1 + correction);
    if (std::isinf(correction) || std::isinf(excess)) return compute_point_mass_tails(x, shape);
    return compute_normal_tails(root == 0 ? 1 / (3 * scale) : root - std::log1p(correction) / (2 * root));
  }
  const Probability<Real> kernel = compute_gamma_kernel(shape, x);
  if (kernel.is_zero()) return compute_point_mass_tails(x, shape);
  if (x < shape + 1) {
    Real sum = 0;
    for (Real k = 1, term = 1 / shape; term > std::numeric_limits<Real>::epsilon() * sum; ++k) {
      sum += term;
      term *= x / (shape + k);
    }
    return make_continuous_tails(kernel * sum, true);
  }
  const auto compute_term = [&](int n) {
    const auto k = static_cast<Real>(n);
    return std::pair{k * (shape - k), (x - shape) + (2 * k + 1)};
  };
  return make_continuous_tails(kernel / evaluate_continued_fraction((x - shape) + 1, compute_term), false);
}

/// x^a y^b / Beta(a, b), where y = 1 - x is a parameter so that it keeps its precision.
template <class Real>
Probability<Real> compute_beta_kernel(Real a, Real b, Real x, Real y) {
  const Real n = a + b;
  const Real error = compute_stirling_error(n) - compute_stirling_error(a) - compute_stirling_error(b);
  const Real offset = a * y - b * x;  // a - x * n, and y * n - b
  return Probability<Real>{from_logs, error - a * compute_ratio_deviance(x * n, a, -offset) -
                                          b * compute_ratio_deviance(y * n, b, offset)} *
         std::sqrt(a / n * b / two_pi<Real>);
}

template <class Real>
Tails<Real> compute_beta_tails(Real a, Real b, Real x, Real y) {
  const bool is_below = x * (b + 1) < y * (a + 1);
  if (!is_below) {
    std::swap(a, b);
    std::swap(x, y);
  }
  // The even part of the usual continued fraction, written in `offset` so that nothing cancels when x is
  // near 1.
  const Real offset = a * y - b * x;
  const auto compute_term = [&](int n) {
    const auto m = static_cast<Real>(n);
    const Real divisor = a + (2 * m - 1);
    const Real even = m * ((b - m) * x / divisor);
    return std::pair{(a + (m - 1)) / divisor * ((a + b + (m - 1)) * x) * even,
                     m + even + (a + m) / (divisor + 2) * (offset + 1 + m * (1 + y))};
  };
  return make_continuous_tails(
      compute_beta_kernel(a, b, x, y) / evaluate_continued_fraction(a / (a + 1) * (offset + 1), compute_term),
      is_below);
}

template <class Real>
Tails<Real> compute_student_tails(Real degrees, Real t) {
  const Real odds = t * t / degrees;
  const Tails<Real> two_sided =
      compute_beta_tails(degrees / 2, Real{0.5}, 1 / (1 + odds), 1 / (1 + 1 / odds));
  return make_continuous_tails(two_sided.below * Real{0.5}, t < 0);
}

template <class Real>
Tails<Real> compute_poisson_tails(Real rate, Real count) {
  if (rate == 0) return compute_point_mass_tails(count, rate);
  return {count > 0 ? compute_gamma_tails(count, rate).above : Real{0},
          compute_gamma_kernel(count + 1, rate) / rate, compute_gamma_tails(count + 1, rate).below};
}

template <class Real>
Tails<Real> compute_negative_binomial_tails(Real mean, Real shape, Real count) {
  if (mean == 0) return compute_point_mass_tails(count, mean);
  const Real p = shape / (shape + mean);
  const Real q = mean / (shape + mean);
  return {count > 0 ? compute_beta_tails(shape, count, p, q).below : Real{0},
          compute_beta_kernel(shape, count + 1, p, q) / ((shape + count) * q),
          compute_beta_tails(shape, count + 1, p, q).above};
}

/// `p` and `q` = 1 - `p` are the probabilities of a success and of a failure.
template <class Real>
Tails<Real> compute_binomial_tails(Real trial_count, Real p, Real q, Real count) {
  if (p == 0 || q == 0) return compute_point_mass_tails(count, p == 0 ? 0 : trial_count);
  const Real failure_count = trial_count - count;
  return {count > 0 ? compute_beta_tails(count, failure_count + 1, p, q).above : Real{0},
          compute_beta_kernel(count + 1, failure_count + 1, p, q) / ((trial_count + 1) * p * q),
          failure_count > 0 ? compute_beta_tails(count + 1, failure_count, p, q).below : Real{0}};
}

/// The nodes and weights of a Gauss-Legendre rule from 0 to 1.
template <class Real>
const auto& get_quadrature_rule() {
  constexpr int order = 24;  // enough for the smooth, truncated integrand of `integrate_von_mises`
  constexpr int newton_iteration_count = 6;  // convergence is quadratic from a close initial guess
  static const auto rule = [] {
    std::array<std::pair<Real, Real>, order> points;
    for (int k = 0; k < order; ++k) {
      Real x = std::cos(std::numbers::pi_v<Real> * (static_cast<Real>(k) + Real{0.75}) / (order + Real{0.5}));
      Real slope = 1;
      // Newton's method for root k of the Legendre polynomial.
      for (int iteration = 0; iteration < newton_iteration_count; ++iteration) {
        Real previous_value = 1;
        Real value = x;
        for (Real n = 2; n <= order; ++n)
          previous_value = std::exchange(value, ((2 * n - 1) * x * value - (n - 1) * previous_value) / n);
        slope = order * (x * value - previous_value) / (x * x - 1);
        x -= value / slope;
      }
      Span{points}[k] = {(1 + x) / 2, 1 / ((1 - x * x) * slope * slope)};
    }
    return points;
  }();
  return rule;
}

/// The integral of exp(concentration * (cos(angle) - 1)) from `begin` to `end`.
template <class Real>
Probability<Real> integrate_von_mises(Real concentration, Real begin, Real end) {
  constexpr Real pi = std::numbers::pi_v<Real>;
  constexpr int max_log_decay = 40;  // a factor of exp(-40) is below the rounding error of `double`
  const auto compute_log_decay = [&](Real angle) {
    return 2 * concentration * std::sin(angle / 2) * std::sin(angle / 2);
  };
  Probability<Real> total;
  // The integrand is monotonic on each half period, and is truncated where it becomes negligible.
  for (Real half_period = std::floor(begin / pi); half_period * pi < end; ++half_period) {
    const Real mode = 2 * pi * std::ceil(half_period / 2);
    const auto [inner_bound, outer_bound] =
        std::minmax({std::abs(std::max(begin, half_period * pi) - mode),
                     std::abs(std::min(end, (half_period + 1) * pi) - mode)});
    const Real inner_decay = compute_log_decay(inner_bound);
    const Real cutoff =
        2 * std::asin(std::sqrt(std::min((inner_decay + max_log_decay) / (2 * concentration), Real{1})));
    const Real length = std::max(std::min(outer_bound, cutoff) - inner_bound, Real{0});
    Real sum = 0;
    for (const auto& [node, weight] : get_quadrature_rule<Real>())
      sum += weight * std::exp(inner_decay - compute_log_decay(inner_bound + node * length));
    total += Probability<Real>{from_logs, -inner_decay} * (sum * length);
  }
  return total;
}

/// Angles are ordered from -pi to pi.
template <class Real>
Tails<Real> compute_von_mises_tails(Real mean, Real concentration, Real angle) {
  constexpr Real pi = std::numbers::pi_v<Real>;
  mean = std::remainder(mean, 2 * pi);
  angle = std::remainder(angle, 2 * pi) - mean;
  const Probability<Real> below = integrate_von_mises(concentration, -pi - mean, angle);
  const Probability<Real> above = integrate_von_mises(concentration, angle, pi - mean);
  return {below / (below + above), {}, above / (below + above)};
}

}  // namespace hmmkit::detail

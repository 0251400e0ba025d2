// Special functions, in the forms that estimators need: without their large, cancelling part. Those of
// the standard library write a global sign or overflow, and Eigen's lack `long double`.
#pragma once

#include <hmmkit/detail/core/span.hpp>
#include <hmmkit/detail/math/elementary.hpp>

namespace hmmkit::detail {

template <class Real>
inline constexpr Real two_pi = 2 * std::numbers::pi_v<Real>;

/// For arguments at least this large, the asymptotic series of the gamma function are exact to rounding.
inline constexpr int asymptotic_threshold = 16;

/// The Bernoulli numbers B(n) for n = 2, 4, ..., each divided by n and, if `IsStirling`, by n - 1.
template <class Real, bool IsStirling>
inline constexpr std::array<Real, 7> bernoulli_series = [] {
  constexpr std::array numbers{1.0L / 6,  -1.0L / 30,     1.0L / 42, -1.0L / 30,
                               5.0L / 66, -691.0L / 2730, 7.0L / 6};
  std::array<Real, 7> series{};
  for (std::size_t n = 2; n <= 14; n += 2)
    series[n / 2 - 1] = static_cast<Real>(numbers[n / 2 - 1] / (n * (IsStirling ? n - 1 : 1)));
  return series;
}();

/// `compute_stirling_error` and `compute_digamma_gap` of 1 / `inverse`, which must be at least
/// `asymptotic_threshold`.
template <class Real, class T>
HMMKIT_INLINE T compute_asymptotic_stirling_error(const T& inverse) {
  return inverse * evaluate_polynomial(inverse * inverse, bernoulli_series<Real, true>);
}
template <class Real, class T>
HMMKIT_INLINE T compute_asymptotic_digamma_gap(const T& inverse) {
  return inverse *
         (inverse * evaluate_polynomial(inverse * inverse, bernoulli_series<Real, false>) + Real{0.5});
}

/// log Gamma(x) minus Stirling's (x - 1/2) log x - x + log(2 pi) / 2, for x > 0.
template <class Real>
Real compute_stirling_error(Real x) {
  if (x >= asymptotic_threshold) return compute_asymptotic_stirling_error<Real>(1 / x);
  const Real shifted = x + asymptotic_threshold;
  Real product = 1;
  for (int k = 1; k < asymptotic_threshold; ++k) product *= (x + static_cast<Real>(k)) / shifted;
  return compute_asymptotic_stirling_error<Real>(1 / shifted) +
         (x + Real{0.5}) * (std::log(shifted) - std::log(x)) - std::log(product) - asymptotic_threshold;
}

/// log(n!). Unlike `std::lgamma` it writes no global sign, so threads may call it concurrently.
template <class Real>
Real compute_log_factorial(int n) {
  static constexpr int table_size = 1024;  // beyond it, two terms of the Stirling series suffice
  static const std::array<Real, table_size> table = [] {
    std::array<Real, table_size> logs{};
    long double sum = 0;
    for (std::size_t k = 2; k < logs.size(); ++k) {
      logs[k] = static_cast<Real>(sum += std::log(static_cast<long double>(k)));
    }
    return logs;
  }();
  if (n < table_size) return Span{table}[n];
  const auto x = static_cast<Real>(n);
  const Real stirling = (1 - 1 / (30 * x * x)) / (12 * x);
  return (x + Real{0.5}) * std::log(x) - x + std::log(2 * std::numbers::pi_v<Real>) / 2 + stirling;
}

/// log(count!) - count * (log(count) - 1), for an integer count >= 0. With `compute_count_deviance` it gives
/// the saddle-point form of the Poisson and multinomial log-probabilities, in which no large terms cancel.
template <class Real>
Real compute_log_factorial_remainder(Real count) {
  if (count >= asymptotic_threshold)
    return std::log(two_pi<Real> * count) / 2 + compute_asymptotic_stirling_error<Real>(1 / count);
  return count > 0 ? compute_log_factorial<Real>(static_cast<int>(count)) - count * (std::log(count) - 1) : 0;
}

/// count * log(count / mean) + mean - count, for count >= 0 and mean >= 0.
template <class Real>
Real compute_count_deviance(Real count, Real mean) {
  constexpr int series_ratio = 32;  // within mean / series_ratio of the mean, the direct formula cancels
  if (count == 0) return mean;
  const Real difference = count - mean;
  if (series_ratio * std::abs(difference) < mean) {
    // With v = difference / (count + mean), log(count / mean) = 2 atanh(v).
    const Real v = difference / (count + mean);
    return v * (difference + count * (v * v) * evaluate_polynomial(v * v, atanh_series<Real, 1>));
  }
  const bool is_near_mean = 2 * std::abs(difference) < mean;
  return count * (is_near_mean ? std::log1p(difference / mean) : std::log(count) - std::log(mean)) -
         difference;
}

template <class Real>
Real compute_poisson_log_probability(Real count, Real rate) {
  return -compute_count_deviance(count, rate) - compute_log_factorial_remainder(count);
}

/// `weight` * `log_value`, or 0 for a `weight` of 0 even if `log_value` is -infinity.
template <class Sum>
Sum compute_weighted_log(Sum weight, std::type_identity_t<Sum> log_value) {
  return weight > 0 ? weight * log_value : 0;
}

/// The log-probability of a count has terms of about mean * log(mean), which cancel. Above this mean their
/// rounding error exceeds 1e-11 in `double`, so scores use the slower saddle-point form.
inline constexpr int saddle_point_threshold = 8192;

/// log x minus the digamma function, for x > 0. It decreases from infinity to 0.
template <class Real>
Real compute_digamma_gap(Real x) {
  if (x >= asymptotic_threshold) return compute_asymptotic_digamma_gap<Real>(1 / x);
  const Real shifted = x + asymptotic_threshold;
  Real sum = compute_asymptotic_digamma_gap<Real>(1 / shifted) + std::log(x / shifted);
  for (int k = 0; k < asymptotic_threshold; ++k) sum += 1 / (x + static_cast<Real>(k));
  return sum;
}

/// compute_digamma_gap(x) - compute_digamma_gap(x + increment), for x > 0 and increment >= 0. It keeps its
/// relative precision when `increment` is far smaller than `x`.
template <class Real>
Real compute_digamma_gap_difference(Real x, Real increment) {
  Real sum = 0;
  if (x < asymptotic_threshold) {
    for (Real k = 0; k < asymptotic_threshold; ++k) sum += increment / (x + k + increment) / (x + k);
    sum -= std::log1p(asymptotic_threshold / x * (increment / (x + asymptotic_threshold + increment)));
    x += asymptotic_threshold;
  }
  // Horner's rule for the divided difference of the asymptotic series between the two inverses.
  const Real upper = 1 / x;
  const Real lower = 1 / (x + increment);
  Real value = 0;
  Real slope = 0;
  for (std::size_t k = bernoulli_series<Real, false>.size(); k-- > 0;) {
    value = value * (lower * lower) + bernoulli_series<Real, false>[k];
    slope = slope * (upper * upper) + value;
  }
  return sum + increment * lower * upper * (Real{0.5} + (upper + lower) * slope);
}

/// Minus the second derivative of the digamma function, for x > 0. It decreases as 2 / x^3, then as 1 / x^2.
template <class Real>
Real compute_digamma_curvature(Real x) {
  Real sum = 0;
  for (; x < asymptotic_threshold; ++x) sum += 2 / (x * x * x);
  const Real square = 1 / (x * x);
  Real series = 0;
  for (std::size_t k = bernoulli_series<Real, false>.size(); k > 0; --k)
    series =
        (series + bernoulli_series<Real, false>[k - 1] * static_cast<Real>(2 * k * (2 * k + 1))) * square;
  return sum + square * (1 + 1 / x + series);
}

/// The logarithm of Gamma(x + increment) / (Gamma(x) x^increment), which tends to 0 as x grows.
template <class Real>
Real compute_log_gamma_ratio(Real x, Real increment) {
  return (x + increment - Real{0.5}) * std::log1p(increment / x) - increment +
         (compute_stirling_error(x + increment) - compute_stirling_error(x));
}

/// The modified Bessel functions I0 and I1 of x >= 0, and I0 - I1, each times exp(-x).
template <class Real>
struct ScaledBessel {
  explicit ScaledBessel(Real x) {
    constexpr Real epsilon = std::numeric_limits<Real>::epsilon();
    constexpr int min_asymptotic_argument = 30;  // below it, the asymptotic series diverges too early
    if (x < min_asymptotic_argument) {
      for (Real k = 1, term = std::exp(-x); term > epsilon * i0; ++k) {
        i0 += term;
        i1 += term * x / (2 * k);
        term *= x * x / (4 * k * k);
      }
      difference = i0 - i1;
      return;
    }
    Real term0 = 1 / (std::sqrt(two_pi<Real>) * std::sqrt(x));
    Real term1 = term0;
    for (Real k = 1; term0 > epsilon * difference; ++k) {
      i0 += term0;
      difference += term0 - term1;
      const Real odd = 2 * k - 1;
      term0 *= odd * odd / (8 * k) / x;
      term1 *= (odd * odd - 4) / (8 * k) / x;
    }
    i1 = i0 - difference;
  }

  Real i0 = 0;
  Real i1 = 0;
  Real difference = 0;
};

}  // namespace hmmkit::detail

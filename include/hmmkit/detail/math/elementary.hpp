// Polynomials, and vectorized logarithms, sines and cosines for arguments in a known range.
#pragma once

#include <hmmkit/detail/simd/exp_log.hpp>

namespace hmmkit::detail {

/// Evaluates a polynomial at `x`, a scalar or a vector. The constant coefficient comes first.
template <class T, class Real, std::size_t Size>
HMMKIT_INLINE T evaluate_polynomial(const T& x, const std::array<Real, Size>& coefficients) {
  T sum = coefficients[Size - 1];
  for_each_unrolled<Size - 1>([&](std::size_t k)
                                  HMMKIT_LAMBDA { sum = sum * x + coefficients[Size - 2 - k]; });
  return sum;
}

/// The coefficients of 2 atanh(x) / x as a polynomial in x^2, starting at the term of degree `First`.
template <class Scalar, std::size_t First>
inline constexpr auto atanh_series = [] {
  std::array<Scalar, (std::same_as<Scalar, float> ? 5 : 10)> terms{};
  for (std::size_t k = 0; k < terms.size(); ++k) terms[k] = 2 / static_cast<Scalar>(2 * (First + k) + 1);
  return terms;
}();

/// The largest argument of `compute_shifted_log`.
template <class Scalar>
inline constexpr Scalar max_shifted_log_argument = std::numeric_limits<Scalar>::max() / 4;

/// log(Shift + x), for `Shift` 0 or 1 and a sum that is a normal number. A small x loses no precision.
/// Unlike Eigen's logarithm it handles no special values, and is short enough to inline.
template <int Shift, class Scalar, int Width>
HMMKIT_INLINE Pack<Scalar, Width> compute_shifted_log(const Pack<Scalar, Width>& x) {
  if constexpr (is_vectorized<Scalar>) {
    // With p the nearest power of two, log(y / p) = 2 atanh((y - p) / (y + p)).
    const auto exponent = extract_exponent((x + Scalar{Shift}) * std::numbers::sqrt2_v<Scalar>);
    const auto power = compute_power_of_two(exponent);
    const auto ratio = (x + (Scalar{Shift} - power)) / (x + (Scalar{Shift} + power));
    return exponent * std::numbers::ln2_v<Scalar> +
           ratio * evaluate_polynomial(ratio * ratio, atanh_series<Scalar, 0>);
  } else {
    return Shift == 0 ? std::log(x.get_value()) : std::log1p(x.get_value());
  }
}

/// log(1 + x) - x for x >= -1, with full relative precision near 0. It is finite even if `x` has rounded to
/// -1.
template <class Scalar, int Width>
HMMKIT_INLINE Pack<Scalar, Width> compute_log1p_remainder(const Pack<Scalar, Width>& unclamped) {
  const auto x = max(unclamped, std::numeric_limits<Scalar>::epsilon() - 1);
  constexpr Scalar max_series_argument = 0.125;  // without range reduction, the series is accurate up to it
  Pack<Scalar, Width> exponent = Scalar{0};
  Pack<Scalar, Width> reduced = x;  // (1 + x) / 2^exponent - 1
  if constexpr (is_vectorized<Scalar>) {
    exponent = extract_exponent((x + Scalar{1}) * std::numbers::sqrt2_v<Scalar>);
    const auto power = compute_power_of_two(exponent);
    reduced = (x + (Scalar{1} - power)) / power;
  } else if (std::abs(x.get_value()) > max_series_argument) {
    return std::log1p(x.get_value()) - x.get_value();
  }
  const auto ratio = reduced / (reduced + Scalar{2});
  const auto square = ratio * ratio;
  return (exponent * std::numbers::ln2_v<Scalar> + (reduced - x)) +
         ratio * (square * evaluate_polynomial(square, atanh_series<Scalar, 1>) - reduced);
}

/// Writes the logarithms of `values`, which are positive or NaN, to `logs`. The arrays must not overlap, and
/// `count` is a multiple of the vector width.
template <class Scalar>
HMMKIT_KERNEL void compute_positive_logs(const Scalar* values, Index count, Scalar* logs) {
  using P = Pack<Scalar>;
  P range_error = Scalar{0};  // becomes positive or NaN if a value is out of range for `compute_shifted_log`
  for (Index r = 0; r < count; r += P::width) {
    const P x = P::load(values + r);
    const P excess = x - min(max(x, std::numeric_limits<Scalar>::min()), max_shifted_log_argument<Scalar>);
    range_error = range_error + max(excess, Scalar{0} - excess);
    compute_shifted_log<0>(x).store(logs + r);
  }
  if (range_error.reduce_sum() == 0) return;
  for (Index r = 0; r < count; ++r) {
    if (!std::isnormal(values[r]) || values[r] > max_shifted_log_argument<Scalar>)
      logs[r] = std::log(values[r]);
  }
}

/// Replaces `angles`, from -2 pi to 2 pi, by their cosines, and writes their sines. `count` is a multiple of
/// the vector width. Eigen 3.4 vectorises neither in double.
template <class Real>
HMMKIT_KERNEL void compute_cosines_and_sines(Real* angles, Index count, Real* sines) {
  using P = Pack<Real>;
  // The Taylor series are then exact to rounding up to pi / 2.
  constexpr std::size_t term_count = std::same_as<Real, long double> ? 13 : 11;
  for (Index r = 0; r < count; r += P::width) {
    // The Taylor series of a quarter of the angle, which is then doubled twice.
    const P quarter = P::load(angles + r) * Real{0.25};
    const P square = quarter * quarter;
    P sine = Real{1};
    P cosine = Real{1};
    for_each_unrolled<term_count>([&](std::size_t k) HMMKIT_LAMBDA {
      const auto n = static_cast<Real>(2 * (term_count - k));
      sine = sine * (square * (-1 / (n * (n + 1)))) + Real{1};
      cosine = cosine * (square * (-1 / (n * (n - 1)))) + Real{1};
    });
    sine = sine * quarter;
    const P half_sine = sine * cosine * Real{2};
    const P half_cosine = (cosine - sine) * (cosine + sine);
    (half_sine * half_cosine * Real{2}).store(sines + r);
    (half_sine * half_sine * Real{-2} + Real{1}).store(angles + r);
  }
}

}  // namespace hmmkit::detail

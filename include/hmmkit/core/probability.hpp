// Single probabilities that never underflow.
#pragma once

#include <hmmkit/detail/simd/exp_log.hpp>

namespace hmmkit {

/// A non-negative extended-range number, which may be far outside the range of `Real`. Well inside that
/// range, its arithmetic is that of `Real`. A `Real` converts to it implicitly.
template <std::floating_point Real>
class Probability {
 public:
  Probability() = default;
  Probability(Real value) : mantissa_{value} {
    if (!is_in_linear_range(value) && value != 0) *this = make_normalized(value, 0);
  }
  /// `mantissa` times 2^`exponent`, where `exponent` is an integer or -infinity.
  Probability(Real mantissa, Real exponent) {
    if (std::abs(exponent) <= 2 * max_linear_exponent) {
      mantissa_ = mantissa * detail::compute_power_of_two(detail::Pack<Real, 1>{exponent}).get_value();
      if (is_in_linear_range(mantissa_)) return;
    }
    *this = make_normalized(mantissa, exponent);
  }
  Probability(FromLogs, Real log) {
    if (log < -Real{max_linear_exponent} / 2 || log > Real{max_linear_exponent} / 2) {
      const auto extended = detail::compute_extended_exp<Real>(detail::Pack<Real, 1>{log});
      *this = {extended.mantissa.get_value(), static_cast<Real>(extended.exponent.get_value())};
    } else {
      mantissa_ = std::exp(log);
    }
  }

  /// The nearest `Real`, which may be 0 or infinity.
  [[nodiscard]] Real value() const { return exponent_ == 0 ? mantissa_ : scale_mantissa(exponent_); }
  /// Faster than `value`, but it may be 0 for a number below 2^-409 in `double`.
  [[nodiscard]] Real rough_value() const { return exponent_ < 0 ? 0 : value(); }
  [[nodiscard]] Real log() const { return std::log(mantissa_) + exponent_ * std::numbers::ln2_v<Real>; }
  [[nodiscard]] bool is_zero() const { return mantissa_ == 0; }

  friend Probability operator*(Probability a, Probability b) {
    return make_from_parts(a.mantissa_ * b.mantissa_, a.exponent_ + b.exponent_);
  }
  friend Probability operator/(Probability a, Probability b) {
    return make_from_parts(a.mantissa_ / b.mantissa_, a.exponent_ - b.exponent_);
  }
  friend Probability operator+(Probability a, Probability b) {
    if (a.exponent_ == b.exponent_) return make_from_parts(a.mantissa_ + b.mantissa_, a.exponent_);
    if (a.is_zero() || (b.exponent_ > a.exponent_ && !b.is_zero())) std::swap(a, b);
    return make_from_parts(a.mantissa_ + b.scale_mantissa(b.exponent_ - a.exponent_), a.exponent_);
  }
  Probability& operator+=(Probability other) { return *this = *this + other; }

 private:
  /// Below half the exponent range of `Real`, so that the product of two mantissas is a normal number.
  static constexpr int max_linear_exponent = std::numeric_limits<Real>::max_exponent * 2 / 5;

  static bool is_in_linear_range(Real x) {
    constexpr Real max_value = detail::power_of_two<Real, max_linear_exponent>;
    return x >= 1 / max_value && x <= max_value;
  }
  static Probability make_from_parts(Real mantissa, Real exponent) {
    return exponent == 0 ? Probability{mantissa} : Probability{mantissa, exponent};
  }
  [[nodiscard]] Real scale_mantissa(Real exponent) const {
    return std::ldexp(mantissa_, static_cast<int>(std::clamp<Real>(exponent, -4 * max_linear_exponent,
                                                                   4 * max_linear_exponent)));
  }

  HMMKIT_NOINLINE static Probability make_normalized(Real mantissa, Real exponent) {
    Probability result;
    if (exponent == -detail::infinity<Real>) return result;
    result.mantissa_ = mantissa;
    if (mantissa == 0 || !std::isfinite(mantissa) || std::isnan(exponent)) return result;
    int extra_exponent = 0;
    result.mantissa_ = std::frexp(mantissa, &extra_exponent);
    result.exponent_ = exponent + static_cast<Real>(extra_exponent);
    if (std::abs(result.exponent_) < max_linear_exponent)
      result.mantissa_ = result.scale_mantissa(std::exchange(result.exponent_, Real{0}));
    return result;
  }

  Real mantissa_ = 0;  // zero, or `is_in_linear_range`
  Real exponent_ = 0;
};

}  // namespace hmmkit

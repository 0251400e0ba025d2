// The arithmetic of the two fast recursions.
#pragma once

#include <hmmkit/detail/kernel/operator.hpp>

namespace hmmkit::detail {

/// How the weights of paths combine: probabilities are summed, or the largest logarithm is taken.
enum class Semiring { sum_product, max_plus };

/// A scaled number is a probability times `scaled_unit`. That leaves enough range above for the product of
/// two scaled numbers, and all the rest below.
template <class Scalar>
inline constexpr int scaled_unit_exponent = std::numeric_limits<Scalar>::max_exponent * 2 / 5;
template <class Scalar>
inline constexpr Scalar scaled_unit = power_of_two<Scalar, scaled_unit_exponent<Scalar>>;

/// Sums of probabilities, rescaled by powers of two so that the largest stays near `scaled_unit`.
///
/// A step is exact if every log-score is -infinity or at least `min_log_score`, and every prediction is at
/// least `floor`. Their products are then normal numbers, and the contribution of denormal transitions to a
/// prediction is below one ULP. Near-underflow scores, down to `min_near_underflow_log_score`, need
/// `near_underflow_floor`. A window that violates this is rerun in extended range.
template <class Scalar>
struct ScaledSum : Arithmetic {
  explicit ScaledSum(const DenseForm<Scalar>& /*form*/) {}

  static constexpr Semiring semiring = Semiring::sum_product;
  static constexpr int digits = std::numeric_limits<Scalar>::digits;
  static constexpr int guard_bits = 9;
  static constexpr Scalar floor =
      power_of_two<Scalar, zero_exponent<Scalar> + scaled_unit_exponent<Scalar> + digits + guard_bits>;
  static constexpr Scalar min_log_score =
      (-scaled_unit_exponent<Scalar> - digits) * std::numbers::ln2_v<Scalar>;

  static constexpr Scalar near_underflow_floor = 1;
  static constexpr Scalar min_near_underflow_log_score =
      (zero_exponent<Scalar> + guard_bits) * std::numbers::ln2_v<Scalar>;
  /// If no transition and no end weight is below this, a state's probability exceeds its score, relative to
  /// the best, by at most the inverse square. Scores below the normal range can then be flushed to zero.
  static constexpr Scalar min_mixing_probability = power_of_two<Scalar, -20>;

  /// A longer interval would let typical scores take the predictions below `floor`.
  static constexpr Index rescale_interval = std::same_as<Scalar, float> ? 2 : 16;
  static constexpr Scalar zero = 0;
  /// The natural logarithm of the factor that a shift of 1 stands for.
  static constexpr Total<Scalar> shift_unit = std::numbers::ln2_v<Total<Scalar>>;

  HMMKIT_INLINE static Scalar get_weight(const Arc<Scalar>& arc) { return arc.probability; }
  /// The shift that brings `maximum` near `scaled_unit`.
  template <class P>
  HMMKIT_INLINE static P compute_shift(const P& maximum) {
    return extract_exponent(max(maximum, floor)) - Scalar{scaled_unit_exponent<Scalar>};
  }
  /// The factor that applies `shift`.
  template <class P>
  HMMKIT_INLINE static P compute_factor(const P& shift) {
    return compute_power_of_two(Scalar{0} - shift);
  }
};

/// Whether max-plus falls back to a type with more digits than `Scalar` where a state lags far behind.
template <class Scalar>
inline constexpr bool has_extended_max_plus = !std::same_as<Scalar, Total<Scalar>>;

/// Maxima of log-probabilities, shifted so that the largest stays near zero. Its members are as
/// `ScaledSum`'s.
template <class Scalar>
struct MaxPlus {
  HMMKIT_INLINE explicit MaxPlus(const DenseForm<Scalar>& form)
      : one{Pack<Scalar>::load_repeated(form.ones)} {}
  Pack<Scalar> one;

  static constexpr Semiring semiring = Semiring::max_plus;
  /// A logarithm is rounded in proportion to its distance from the maximum. Down to this floor a step errs by
  /// at most 3e-5 in `float`. If `has_extended_max_plus`, a window with a lower finite prediction is rerun.
  static constexpr Scalar floor = -1024;
  /// For bounded scores, whose sums over this many steps lose few digits. Others are shifted at every step.
  static constexpr Index rescale_interval = std::same_as<Scalar, float> ? 4 : 8;
  static constexpr Scalar zero = -infinity<Scalar>;
  static constexpr Total<Scalar> shift_unit = 1;

  HMMKIT_INLINE static Scalar get_weight(const Arc<Scalar>& arc) { return arc.log_probability; }
  template <class P>
  HMMKIT_INLINE static P add(const P& a, const P& b) {
    return max(a, b);
  }
  template <class P>
  HMMKIT_INLINE static P multiply(const P& a, const P& b) {
    return a + b;
  }
  /// Bit-identical to `multiply`. As a multiply-add it leaves the adders free for the maxima, which nearly
  /// doubles the speed of Viterbi with many states, as in `cat512`.
  template <class P>
  HMMKIT_INLINE P compute_term(const P& a, const P& b) const {
    return prefers_multiply_add ? b * one + a : a + b;
  }
  template <class P>
  HMMKIT_INLINE static P compute_shift(const P& maximum) {
    return clamp_to_finite(maximum);
  }
  template <class P>
  HMMKIT_INLINE static P compute_factor(const P& shift) {
    return Scalar{0} - shift;
  }
};

}  // namespace hmmkit::detail

// Numbers with a separate binary exponent, which never underflow.
#pragma once

#include <bit>
#include <hmmkit/core/block.hpp>
#include <hmmkit/detail/core/span.hpp>
#include <hmmkit/detail/simd/integer_pack.hpp>

namespace hmmkit::detail {

/// The number `mantissa * 2^exponent`: a base-2 logarithm whose fraction stays exponentiated, so that it
/// adds and multiplies without `exp` or `log`. The mantissa is near 1. Zero has the exponent -infinity.
template <class T, class E = T>
struct MantissaExponent {
  T mantissa;
  E exponent;
};

/// `T`, which is a number or a pack, pointer, span or block of numbers, with those replaced by `Total` ones.
template <class T>
struct ExponentType : std::type_identity<Total<T>> {};
template <class T>
using Exponent = typename ExponentType<T>::type;
template <class T>
struct ExponentType<const T> : std::type_identity<const Exponent<T>> {};
template <class T>
struct ExponentType<T*> : std::type_identity<Exponent<T>*> {};
template <class T>
struct ExponentType<Span<T>> : std::type_identity<Span<Exponent<T>>> {};
template <class T>
struct ExponentType<Block<T>> : std::type_identity<Block<Exponent<T>>> {};
template <class T, int Width, class Indices>
struct ExponentType<Pack<T, Width, Indices>> : std::type_identity<Pack<Exponent<T>, Width>> {};

/// A `MantissaExponent` whose exponent may be a sum over time. `float` represents integers only up to 2^24,
/// so the exponent is at least a `double`.
template <class T>
using ExtendedRange = MantissaExponent<T, Exponent<T>>;

/// The exponent that `compute_power_of_two` maps to zero: one below that of the smallest normal number.
template <class Scalar>
inline constexpr int zero_exponent = std::numeric_limits<Scalar>::min_exponent - 2;

template <class Scalar>
inline constexpr int fraction_bit_count = std::numeric_limits<Scalar>::digits - 1;

/// 2^`Exponent`.
template <class Scalar, int Exponent>
inline constexpr Scalar power_of_two = [] {
  Scalar result = 1;
  for (int count = 0; count < Exponent; ++count) result *= 2;
  for (int count = 0; count > Exponent; --count) result /= 2;
  return result;
}();

/// To the nearest, for |x| below 2^(`fraction_bit_count` - 1).
template <class Scalar, int Width>
HMMKIT_INLINE Pack<Scalar, Width> round_to_integer(const Pack<Scalar, Width>& x) {
  constexpr Scalar offset = 3 * power_of_two<Scalar, fraction_bit_count<Scalar> - 1>;
  return (x + offset) - offset;
}

/// Adding this to a small integer leaves that integer, plus the exponent bias, in the low bits.
template <class Scalar>
inline constexpr Scalar exponent_shifter =
    power_of_two<Scalar, fraction_bit_count<Scalar>> - zero_exponent<Scalar>;

/// 2^n for an integer n from `zero_exponent`, which gives 0, to the largest finite power.
template <class Scalar, int Width>
HMMKIT_INLINE Pack<Scalar, Width> compute_power_of_two(const Pack<Scalar, Width>& n) {
  if constexpr (is_vectorized<Scalar>) {
    return (IntegerPack<Scalar, Width>{n + exponent_shifter<Scalar>} << fraction_bit_count<Scalar>)
        .get_bits();
  } else {
    const auto exponent = static_cast<int>(n.get_value());
    return exponent > zero_exponent<Scalar> ? std::ldexp(Scalar{1}, exponent) : Scalar{0};
  }
}

/// floor(log2 x) for x >= 0, and `zero_exponent` below the normal range.
template <class Scalar, int Width>
HMMKIT_INLINE Pack<Scalar, Width> extract_exponent(const Pack<Scalar, Width>& x) {
  if constexpr (is_vectorized<Scalar>) {
    using Integers = IntegerPack<Scalar, Width>;
    const Integers offset{Pack<Scalar, Width>{power_of_two<Scalar, fraction_bit_count<Scalar>>}};
    return (Integers{x} >> fraction_bit_count<Scalar> | offset).get_bits() - exponent_shifter<Scalar>;
  } else {
    const Scalar value = x.get_value();
    return std::max<Scalar>(value > 0 ? std::logb(value) : -infinity<Scalar>, zero_exponent<Scalar>);
  }
}

/// `x` is a normal number or zero.
template <class Scalar, int Width>
HMMKIT_INLINE ExtendedRange<Pack<Scalar, Width>> convert_to_extended(const Pack<Scalar, Width>& x) {
  const auto exponent = extract_exponent(x);
  const auto signed_infinity =
      (exponent - (zero_exponent<Scalar> + Scalar{0.5})) * infinity<Scalar>;  // negative at 0
  return {x * compute_power_of_two(Scalar{0} - exponent),
          convert_pack<Total<Scalar>>(min(exponent, signed_infinity))};
}

/// `mantissa * 2^exponent`, or zero below the normal range.
template <class Scalar, class ExponentScalar, int Width>
HMMKIT_INLINE Pack<Scalar, Width> convert_to_linear(const Pack<Scalar, Width>& mantissa,
                                                    const Pack<ExponentScalar, Width>& exponent) {
  return mantissa *
         compute_power_of_two(convert_pack<Scalar>(max(exponent, ExponentScalar{zero_exponent<Scalar>})));
}

template <class Mantissa, class Exponents>
HMMKIT_INLINE MantissaExponent<Mantissa, Exponents> operator*(
    const MantissaExponent<Mantissa, Exponents>& a, const MantissaExponent<Mantissa, Exponents>& b) {
  return {a.mantissa * b.mantissa, a.exponent + b.exponent};
}

/// Replaces -infinity by the lowest finite number, so that the result can be subtracted from -infinity.
template <class Scalar, int Width>
HMMKIT_INLINE Pack<Scalar, Width> clamp_to_finite(const Pack<Scalar, Width>& x) {
  return max(x, std::numeric_limits<Scalar>::lowest());
}

/// Replaces -infinity by +infinity, so that a minimum skips the logarithms of zeros.
template <class Scalar, int Width>
HMMKIT_INLINE Pack<Scalar, Width> exclude_log_zero(const Pack<Scalar, Width>& x) {
  return max(x, min(x, Scalar{0}) * Scalar{-0.5} + std::numeric_limits<Scalar>::lowest());
}

/// The sum of `get_term(item)` over `items`: a log-sum-exp in base 2.
template <class P, class Items, class GetTerm>
HMMKIT_INLINE ExtendedRange<P> sum_extended_terms(const Items& items, const GetTerm& get_term) {
  using Scalar = typename P::Scalar;
  // Smaller terms are far below one ULP of the sum, and clamping them avoids denormals.
  constexpr Scalar min_relative_exponent = -3 * std::numeric_limits<Scalar>::digits;
  Exponent<P> max_exponent = -infinity<Scalar>;
  for (const auto& item : items) max_exponent = max(max_exponent, get_term(item).exponent);
  const Exponent<P> base = clamp_to_finite(max_exponent);
  P sum = Scalar{0};
  for (const auto& item : items) {
    const ExtendedRange<P> term = get_term(item);
    sum = sum + term.mantissa * compute_power_of_two(
                                    convert_pack<Scalar>(max(term.exponent - base, min_relative_exponent)));
  }
  const P carry = extract_exponent(sum);
  return {sum * compute_power_of_two(Scalar{0} - carry), max_exponent + convert_pack<Total<Scalar>>(carry)};
}

template <class P, class Scalar>
HMMKIT_INLINE ExtendedRange<P> load_extended(const ExtendedRange<Scalar*>& vector, Index offset) {
  return {P::load(vector.mantissa + offset), Exponent<P>::load(vector.exponent + offset)};
}
template <class P, class Scalar>
HMMKIT_INLINE ExtendedRange<P> load_extended(const ExtendedRange<Block<Scalar>>& table, Index row,
                                             Index column) {
  return {P::load(&table.mantissa(row, column)), Exponent<P>::load(&table.exponent(row, column))};
}

template <class P, class Scalar>
HMMKIT_INLINE void store_extended(const ExtendedRange<P>& value, const ExtendedRange<Scalar*>& vector,
                                  Index offset) {
  value.mantissa.store(vector.mantissa + offset);
  value.exponent.store(vector.exponent + offset);
}
template <class P, class Scalar>
HMMKIT_INLINE void store_extended(const ExtendedRange<P>& value, const ExtendedRange<Block<Scalar>>& table,
                                  Index row, Index column) {
  value.mantissa.store(&table.mantissa(row, column));
  value.exponent.store(&table.exponent(row, column));
}

}  // namespace hmmkit::detail

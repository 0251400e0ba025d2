// Vectorized exponentials and logarithms that are correct at zero, -infinity and denormals.
#pragma once

#include <algorithm>
#include <hmmkit/detail/simd/extended_range.hpp>
#include <numbers>

namespace hmmkit::detail {

/// The minimum of `count` logarithms, excluding -infinity.
template <class Scalar>
HMMKIT_KERNEL Scalar find_min_finite(const Scalar* logs, Index count) {
  using P = Pack<Scalar>;
  P lane_minima = infinity<Scalar>;
  Index index = 0;
  for (; index + P::width <= count; index += P::width)
    lane_minima = min(lane_minima, exclude_log_zero(P::load(logs + index)));
  Pack<Scalar, 1> minimum = lane_minima.reduce_min();
  for (; index < count; ++index) minimum = min(minimum, exclude_log_zero(Pack<Scalar, 1>{logs[index]}));
  return minimum.get_value();
}

/// Beyond this, the rounding of x leaves no digit of exp(x).
template <class Scalar>
inline constexpr Scalar max_reducible_log = power_of_two<Scalar, fraction_bit_count<Scalar> - 2>;

/// x = `exponent` * log 2 + `remainder`, where `exponent` is the nearest integer.
template <class P>
struct ReducedLogarithm {
  P remainder;
  P exponent;
};

/// For |x| up to `max_reducible_log`.
template <class Scalar, int Width>
HMMKIT_INLINE ReducedLogarithm<Pack<Scalar, Width>> reduce_logarithm(const Pack<Scalar, Width>& x) {
  const Pack<Scalar, Width> n = round_to_integer(x * std::numbers::log2e_v<Scalar>);
  // log 2 comes in two parts, the first so short that its product with n is exact.
  if constexpr (std::same_as<Scalar, float>) {
    return {(x - n * 0.693359375F) + n * 2.12194440e-4F, n};
  } else if constexpr (std::same_as<Scalar, double>) {
    return {(x - n * 0x1.62e42fep-1) - n * 0x1.f473de6af278fp-30, n};
  } else {
    return {x - n * std::numbers::ln2_v<Scalar>, n};
  }
}

/// exp(r) for the remainder `r` of a `ReducedLogarithm`.
template <class Scalar, int Width>
HMMKIT_INLINE Pack<Scalar, Width> exponentiate_remainder(const Pack<Scalar, Width>& r) {
  using P = Pack<Scalar, Width>;
  // The polynomials are Chebyshev fits of (exp(r) - 1 - r) / r^2, good to a tenth of an ULP of exp(r).
  if constexpr (std::same_as<Scalar, float>) {
    const P s = r * r;
    const P even = (s * 1.39261836e-3F + 4.16665546e-2F) * s + 0.5F;
    const P odd = s * 8.36317905e-3F + 1.66665770e-1F;
    return ((odd * r + even) * s + r) + 1.0F;
  } else if constexpr (std::same_as<Scalar, double>) {
    const P s = r * r;
    P even = s * 2.7620088445409746e-07 + 2.4801521295954376e-05;
    P odd = s * 2.510038549551032e-08 + 2.7557268459997064e-06;
    even = even * s + 0.0013888888917213717;
    odd = odd * s + 0.00019841269863053618;
    even = even * s + 0.04166666666662413;
    odd = odd * s + 0.008333333333330062;
    even = even * s + 0.5000000000000001;
    odd = odd * s + 0.16666666666666669;
    return ((odd * r + even) * s + r) + 1.0;
  } else {
    return std::exp(r.get_value());
  }
}

/// exp(x) for |x| up to `max_reducible_log`.
template <class Scalar, int Width>
HMMKIT_INLINE MantissaExponent<Pack<Scalar, Width>> compute_split_exp(const Pack<Scalar, Width>& x) {
  const auto reduced = reduce_logarithm(x);
  return {exponentiate_remainder(reduced.remainder), reduced.exponent};
}

/// exp(x) for x up to 0, and zero below the normal range.
template <class Scalar, int Width>
HMMKIT_INLINE Pack<Scalar, Width> compute_linear_exp(const Pack<Scalar, Width>& x) {
  const auto result = compute_split_exp(max(x, zero_exponent<Scalar> * std::numbers::ln2_v<Scalar>));
  return result.mantissa * compute_power_of_two(result.exponent);
}

/// exp(x) with a `Scalar` mantissa, for any x up to `max_reducible_log`, -infinity included. The argument is
/// reduced in `Total<Scalar>`, so the mantissa has full precision also where |x| is large.
template <class Scalar, class Argument, int Width>
HMMKIT_INLINE ExtendedRange<Pack<Scalar, Width>> compute_extended_exp(const Pack<Argument, Width>& argument) {
  using Sum = Total<Scalar>;
  const auto x = convert_pack<Sum>(argument);
  const auto clamped = max(x, -max_reducible_log<Sum>);
  const auto reduced = reduce_logarithm(clamped);
  return {exponentiate_remainder(convert_pack<Scalar>(reduced.remainder)),
          reduced.exponent + (x - clamped) * std::numbers::log2e_v<Sum>};
}

/// Converts `probability`, or `log_probability` if that is outside the normal range.
template <class Scalar>
ExtendedRange<Scalar> make_extended_probability(Scalar probability, Scalar log_probability) {
  using P = Pack<Scalar, 1>;
  const bool is_normal = probability >= std::numeric_limits<Scalar>::min() &&
                         probability <= 1 / std::numeric_limits<Scalar>::min();
  if (probability == 1) return {1, 0};  // as final weights nearly always are
  const ExtendedRange<P> result =
      is_normal ? convert_to_extended(P{probability}) : compute_extended_exp<Scalar>(P{log_probability});
  return {result.mantissa.get_value(), result.exponent.get_value()};
}

template <class Scalar>
Total<Scalar> compute_extended_log(const MantissaExponent<Scalar>& x) {
  using T = Total<Scalar>;
  return std::log(T{x.mantissa}) + T{x.exponent} * std::numbers::ln2_v<T>;
}

/// Writes the logarithms of `count` non-negative `values`. Equal values give equal results at any index.
template <class Scalar>
HMMKIT_KERNEL void compute_logs(const Scalar* values, Index count, Scalar* logs) {
  using P = RegisterPack<Scalar>;
  const auto compute_pack_logs = [](const Scalar* input, Scalar* output) HMMKIT_LAMBDA {
    const P x = P::load(input);
    x.log().store(output);
    if (x.reduce_min() >= std::numeric_limits<Scalar>::min()) return;
    std::array<Scalar, P::width> lanes;
    x.store(lanes.data());
    for (const Scalar value : lanes) {  // Eigen 3.4 mishandles denormals
      if (value > 0 && value < std::numeric_limits<Scalar>::min()) *output = std::log(value);
      ++output;
    }
  };
  Index first = 0;
  for (; first + P::width <= count; first += P::width) compute_pack_logs(values + first, logs + first);
  if (first == count) return;
  std::array<Scalar, P::width> remainder;
  store_generated<P::width>(remainder.data(), [&](std::size_t i) {
    return values[std::min(first + static_cast<Index>(i), count - 1)];
  });
  compute_pack_logs(remainder.data(), remainder.data());
  for (const Scalar entry : remainder) {
    if (first < count) logs[first++] = entry;
  }
}

}  // namespace hmmkit::detail

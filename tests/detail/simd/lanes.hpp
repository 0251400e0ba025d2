// Seeded lane values, and conversions between packs and arrays, for comparing packs with scalar arithmetic.
#pragma once

#include <hmmkit/detail/simd/integer_pack.hpp>

#include <array>
#include <random>

#include "support/catch.hpp"

namespace lanes {

using hmmkit::detail::Bits;
using hmmkit::detail::IntegerPack;
using hmmkit::detail::Pack;

/// Calls `check.operator()<Scalar, Width>(engine)` for both scalar types, with a scalar, one register and
/// two.
template <class Check>
void for_each_pack_type(const Check& check) {
  std::mt19937_64 engine{1};
  const auto check_widths = [&]<class Scalar>(Scalar /*tag*/) {
    constexpr int register_width = hmmkit::detail::register_width<Scalar>;
    for (int trial = 0; trial < 20; ++trial) {
      CAPTURE(sizeof(Scalar), trial);
      check.template operator()<Scalar, 1>(engine);
      check.template operator()<Scalar, register_width>(engine);
      check.template operator()<Scalar, 2 * register_width>(engine);
    }
  };
  check_widths(0.0F);
  check_widths(0.0);
}

template <class T, int Width, class GetLane>
std::array<T, Width> make_lanes(const GetLane& get_lane) {
  std::array<T, Width> values;
  for (std::size_t lane = 0; lane < values.size(); ++lane) values[lane] = static_cast<T>(get_lane(lane));
  return values;
}

/// Odd multiples of 1/2, whose sums and products are exact, and which are often equal.
template <class Scalar, int Width>
std::array<Scalar, Width> draw_numbers(std::mt19937_64& engine) {
  return make_lanes<Scalar, Width>([&](std::size_t) { return static_cast<double>(engine() % 8) - 3.5; });
}

/// Arbitrary bit patterns, NaNs included.
template <class Scalar, int Width>
std::array<Bits<Scalar>, Width> draw_bits(std::mt19937_64& engine) {
  return make_lanes<Bits<Scalar>, Width>([&](std::size_t) { return engine(); });
}

template <class Scalar, int Width>
std::array<Scalar, Width> read_lanes(const Pack<Scalar, Width>& pack) {
  std::array<Scalar, Width> values;
  pack.store(values.data());
  return values;
}
template <class Scalar, int Width>
std::array<Bits<Scalar>, Width> read_lanes(const IntegerPack<Scalar, Width>& pack) {
  std::array<Bits<Scalar>, Width> values;
  pack.store(values.data());
  return values;
}

/// Checks that lane i of `pack` is `get_expected(i)`.
template <class AnyPack, class GetExpected>
void check_lanes(const char* operation, const AnyPack& pack, const GetExpected& get_expected) {
  const auto actual = read_lanes(pack);
  CAPTURE(operation);
  CHECK(actual ==
        make_lanes<typename decltype(actual)::value_type, std::tuple_size_v<decltype(actual)>>(get_expected));
}

}  // namespace lanes

#include <hmmkit/detail/simd/integer_pack.hpp>

#include <bit>

#include "lanes.hpp"

namespace test_integer_pack {

using namespace lanes;

TEST_CASE("IntegerPack shifts and bitwise operations equal their scalar forms") {
  for_each_pack_type([]<class Scalar, int Width>(auto& engine) {
    using P = IntegerPack<Scalar, Width>;
    const auto a = draw_bits<Scalar, Width>(engine);
    const auto b = draw_bits<Scalar, Width>(engine);
    const P x = P::load(a.data());
    const P y = P::load(b.data());
    check_lanes("broadcast", P{a[0]}, [&](auto) { return a[0]; });
    check_lanes("+", x + y, [&](auto i) { return a[i] + b[i]; });
    check_lanes("&", x & y, [&](auto i) { return a[i] & b[i]; });
    check_lanes("|", x | y, [&](auto i) { return a[i] | b[i]; });
    for (const int bit_count : {0, 8, 23, std::numeric_limits<Bits<Scalar>>::digits - 1}) {
      check_lanes("<<", x << bit_count, [&](auto i) { return a[i] << bit_count; });
      check_lanes(">>", x >> bit_count, [&](auto i) { return a[i] >> bit_count; });
    }
    const auto numbers = draw_numbers<Scalar, Width>(engine);
    check_lanes("bit cast", P{Pack<Scalar, Width>::load(numbers.data())},
                [&](auto i) { return std::bit_cast<Bits<Scalar>>(numbers[i]); });
  });
}

TEST_CASE("truncate_to_bytes keeps the low byte of each integer in order") {
  constexpr int count = 32;
  const auto words = make_lanes<std::int32_t, count>(
      [](std::size_t i) { return 1'000'003 * static_cast<int>(i) - 9'000'000; });
  std::array<std::uint8_t, count> bytes;
  hmmkit::detail::truncate_to_bytes<count>(words.data(), bytes.data());
  CHECK(bytes == make_lanes<std::uint8_t, count>([&](std::size_t i) { return words[i] & 0xFF; }));
}

}  // namespace test_integer_pack

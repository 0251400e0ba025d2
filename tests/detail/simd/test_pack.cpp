#include <hmmkit/detail/simd/pack.hpp>
#include <hmmkit/detail/simd/prefetch.hpp>

#include <numeric>

#include "lanes.hpp"

namespace test_pack {

using namespace lanes;

TEST_CASE("Pack arithmetic and reductions equal their scalar forms") {
  for_each_pack_type([]<class Scalar, int Width>(auto& engine) {
    using P = Pack<Scalar, Width>;
    const auto a = draw_numbers<Scalar, Width>(engine);
    const auto b = draw_numbers<Scalar, Width>(engine);
    const P x = P::load(a.data());
    const P y = P::load(b.data());
    check_lanes("broadcast", P{a[0]}, [&](auto) { return a[0]; });
    check_lanes("repeat", P::load_repeated(a.data()), [&](auto i) { return a[i % P::packet_width]; });
    check_lanes("+", x + y, [&](auto i) { return a[i] + b[i]; });
    check_lanes("-", x - y, [&](auto i) { return a[i] - b[i]; });
    check_lanes("*", x * y, [&](auto i) { return a[i] * b[i]; });
    check_lanes("/", x / y, [&](auto i) { return a[i] / b[i]; });
    check_lanes("max", max(x, y), [&](auto i) { return std::max(a[i], b[i]); });
    check_lanes("min", min(x, y), [&](auto i) { return std::min(a[i], b[i]); });
    CHECK(
        std::array{x.reduce_sum(), x.reduce_min(), x.reduce_max()} ==
        std::array{std::accumulate(a.begin(), a.end(), Scalar{0}), std::ranges::min(a), std::ranges::max(a)});
  });
}

TEST_CASE("convert_pack rounds each lane as a cast does") {
  constexpr int width = hmmkit::detail::lane_count<float>;
  const auto values =
      make_lanes<double, width>([](std::size_t i) { return 1 / (static_cast<double>(i) - 2.9); });
  const auto rounded = hmmkit::detail::convert_pack<float>(Pack<double, width>::load(values.data()));
  check_lanes("to float", rounded, [&](auto i) { return values[i]; });
  check_lanes("to double", hmmkit::detail::convert_pack<double>(rounded),
              [&](auto i) { return static_cast<float>(values[i]); });
}

TEST_CASE("prefetch_line neither faults nor changes memory") {
  using hmmkit::detail::Access;
  const std::vector<int> values{7};
  hmmkit::detail::prefetch_line<Access::read>(nullptr);
  hmmkit::detail::prefetch_line<Access::write>(values.data());
  CHECK(values[0] == 7);
}

}  // namespace test_pack

#include <hmmkit/detail/simd/mask.hpp>

#include "lanes.hpp"

namespace test_mask {

using namespace lanes;

TEST_CASE("comparisons give masks that select lanes and are false for NaN") {
  for_each_pack_type([]<class Scalar, int Width>(auto& engine) {
    using P = Pack<Scalar, Width>;
    using Integers = IntegerPack<Scalar, Width>;
    auto a = draw_numbers<Scalar, Width>(engine);
    const auto b = draw_numbers<Scalar, Width>(engine);
    const auto c = draw_numbers<Scalar, Width>(engine);
    if (engine() % 2 == 0) a[engine() % Width] = std::numeric_limits<Scalar>::quiet_NaN();
    const auto is_greater = compare_greater(P::load(a.data()), P::load(b.data()));
    const auto is_less_equal = compare_less_equal(P::load(a.data()), P::load(c.data()));

    const auto make_bits = [](const auto& predicate) {
      std::uint64_t bits = 0;
      for (std::size_t i = 0; i < Width; ++i) bits |= std::uint64_t{predicate(i)} << i;
      return bits;
    };
    CHECK(extract_mask_bits(is_greater) == make_bits([&](auto i) { return a[i] > b[i]; }));
    CHECK(extract_mask_bits(is_greater & is_less_equal) ==
          make_bits([&](auto i) { return a[i] > b[i] && a[i] <= c[i]; }));
    CHECK(extract_mask_bits(is_greater | is_less_equal) ==
          make_bits([&](auto i) { return a[i] > b[i] || a[i] <= c[i]; }));

    check_lanes("select numbers", select_lanes(is_greater, P::load(b.data()), P::load(c.data())),
                [&](auto i) { return a[i] > b[i] ? b[i] : c[i]; });
    const auto x = draw_bits<Scalar, Width>(engine);
    const auto y = draw_bits<Scalar, Width>(engine);
    check_lanes("select integers",
                select_lanes(is_less_equal, Integers::load(x.data()), Integers::load(y.data())),
                [&](auto i) { return a[i] <= c[i] ? x[i] : y[i]; });
  });
}

}  // namespace test_mask

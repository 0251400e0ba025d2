#include <hmmkit/detail/simd/permute.hpp>

#include "lanes.hpp"

namespace test_permute {

using namespace lanes;

TEST_CASE("RegisterTable looks up each index modulo its size") {
  for_each_pack_type([]<class Scalar, int Width>(auto& engine) {
    const auto indices = draw_bits<Scalar, Width>(engine);
    const auto check_size = [&]<int Size>() {
      CAPTURE(Size);
      const auto entries = make_lanes<Scalar, Size>([](std::size_t i) { return 100 + i; });
      const hmmkit::detail::RegisterTable<Scalar, Size> table{entries.data()};
      check_lanes("look_up", table.look_up(IntegerPack<Scalar, Width>::load(indices.data())),
                  [&](auto i) { return entries[static_cast<std::size_t>(indices[i] % Size)]; });
    };
    // At most one register, two, and more.
    constexpr int register_width = hmmkit::detail::register_width<Scalar>;
    check_size.template operator()<2>();
    check_size.template operator()<2 * register_width>();
    check_size.template operator()<4 * register_width>();
  });
}

TEST_CASE("transpose_registers transposes a square bit for bit") {
  for_each_pack_type([]<class Scalar, int Width>(auto& engine) {
    if constexpr (Width == hmmkit::detail::register_width<Scalar>) {
      using Integers = IntegerPack<Scalar, Width>;
      const auto bits = draw_bits<Scalar, Width * Width>(engine);
      std::array<Pack<Scalar, Width>, Width> rows;
      for (std::size_t i = 0; i < Width; ++i) rows[i] = Integers::load(&bits[i * Width]).get_bits();
      transpose_registers(rows);
      for (std::size_t i = 0; i < Width; ++i)
        check_lanes("transpose", Integers{rows[i]}, [&](auto j) { return bits[j * Width + i]; });
    }
  });
}

}  // namespace test_permute

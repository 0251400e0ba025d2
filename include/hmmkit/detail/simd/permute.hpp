// Permutations of lanes: table lookups in registers, and transposition.
#pragma once

#include <bit>
#include <hmmkit/detail/simd/integer_pack.hpp>

HMMKIT_BEGIN_INTRINSICS
namespace hmmkit::detail {

/// A table of `Size` numbers, a power of two. If it fits in two registers, GCC
/// permutes them; otherwise each lane is loaded separately.
template <class Scalar, int Size>
  requires is_vectorized<Scalar> && (std::has_single_bit(unsigned{Size}))
class RegisterTable {
  static constexpr int table_width = std::max(Size, register_width<Scalar>);
  using Entries = Pack<Scalar, table_width>;

 public:
  /// Reads `Size` entries.
  explicit RegisterTable(const Scalar* entries) {
    std::array<Scalar, table_width> repeated;
    for (std::size_t index = 0; index < repeated.size(); ++index) repeated[index] = entries[index % Size];
    entries_ = Entries::load(repeated.data());
  }

  /// Lane i of the result is entry `indices[i] % Size`, so the higher bits of a lane may hold other indices.
  template <int Width>
  [[nodiscard]] HMMKIT_INLINE Pack<Scalar, Width> look_up(const IntegerPack<Scalar, Width>& indices) const {
#if HMMKIT_VECTOR_BUILTINS && !defined(__clang__)
    if constexpr (Width > 1 && register_width<Scalar> > 1 && Entries::packet_count <= 2) {
      const auto permute = [this](auto packet_indices) {
        if constexpr (Entries::packet_count == 1) {
          return __builtin_shuffle(entries_.packets[0], packet_indices);
        } else {
          return __builtin_shuffle(entries_.packets[0], entries_.packets[1], packet_indices);
        }
      };
      return Pack<Scalar, Width>::template map_lanes<Bits<Scalar>>(permute, indices.get_bits());
    }
#endif
    Scalar entries[table_width];
    Bits<Scalar> lane_indices[Width];
    Scalar lanes[Width];
    entries_.store(entries);
    indices.store(lane_indices);
    store_generated<Width>(lanes,
                           [&](std::size_t i) HMMKIT_LAMBDA { return entries[lane_indices[i] % Size]; });
    return Pack<Scalar, Width>::load(lanes);
  }

 private:
  Entries entries_;
};

/// Only for its type: naming a packet as a template argument would make GCC warn that it drops attributes.
template <int Count, class Packet>
Eigen::internal::PacketBlock<Packet, Count> make_packet_block(const Packet&);

/// Transposes the square whose rows are the `register_width` packs of `rows`, bit for bit.
template <class Scalar, int Width, std::size_t Count>
  requires(Width == register_width<Scalar> && Count == Width)
HMMKIT_PRIMITIVE void transpose_registers(std::array<Pack<Scalar, Width>, Count>& rows) {
  if constexpr (Width > 1) {
    decltype(make_packet_block<Width>(rows[0].packets[0])) square;
    for_each_unrolled<Width>([&](std::size_t i) HMMKIT_LAMBDA { square.packet[i] = rows[i].packets[0]; });
    Eigen::internal::ptranspose(square);
    for_each_unrolled<Width>([&](std::size_t i) HMMKIT_LAMBDA { rows[i].packets[0] = square.packet[i]; });
  }
}

}  // namespace hmmkit::detail
HMMKIT_END_INTRINSICS

// A fixed number of lanes in one or more vector registers, with element-wise arithmetic.
#pragma once

#include <algorithm>
#include <hmmkit/detail/simd/packet.hpp>

HMMKIT_BEGIN_INTRINSICS
namespace hmmkit::detail {

/// The number of chains that advance together. The row count of every block is a multiple of it. It fills
/// two registers, so that each hides the latency of the other.
template <class Scalar>
inline constexpr int lane_count = is_vectorized<Scalar> ? 2 * register_width<Scalar> : 1;

template <class Scalar, int Width>
struct RegisterIndices {
  static_assert(Width == 1 || Width % register_width<Scalar> == 0);
  using Type = std::make_index_sequence<Width == 1 ? 1 : Width / register_width<Scalar>>;
};

/// Selects the constructor of `Pack` that takes its registers.
struct FromPackets {};

/// `Width` numbers. A scalar converts to a pack of copies. Each operation expands to one packet function per
/// register, with no loop and no layer between them, which keeps unoptimized builds usable.
template <class S, int Width = lane_count<S>, class Indices = typename RegisterIndices<S, Width>::Type>
class Pack;

template <class S, int Width, std::size_t... R>
class Pack<S, Width, std::index_sequence<R...>> {
 public:
  using Scalar = S;
  static constexpr int width = Width;
  static constexpr int packet_count = sizeof...(R);
  static constexpr int packet_width = Width / packet_count;
  using Packet = typename PacketTraits<Scalar, packet_width>::Type;

  Pack() = default;
  HMMKIT_PRIMITIVE Pack(Scalar value) : packets{(static_cast<void>(R), pset1<Packet>(value))...} {}
  template <class... Packets>
  HMMKIT_PRIMITIVE Pack(FromPackets, const Packets&... values) : packets{values...} {}
  // Not defaulted: GCC copies a trivial struct in narrower parts, which stall the next vector load.
  HMMKIT_PRIMITIVE Pack(const Pack& other) : packets{other.packets[R]...} {}
  HMMKIT_PRIMITIVE Pack& operator=(const Pack& other) {  // NOLINT(*-self-assignment)
    ((packets[R] = other.packets[R]), ...);
    return *this;
  }
  ~Pack() = default;

  HMMKIT_PRIMITIVE static Pack load(const Scalar* input) {
    return {FromPackets{}, ploadu<Packet>(input + R * packet_width)...};
  }
  /// Loads the same `packet_width` numbers into every register.
  HMMKIT_PRIMITIVE static Pack load_repeated(const Scalar* input) {
    return {FromPackets{}, (static_cast<void>(R), ploadu<Packet>(input))...};
  }
  HMMKIT_PRIMITIVE void store(Scalar* output) const { (pstoreu(output + R * packet_width, packets[R]), ...); }

  HMMKIT_PRIMITIVE friend Pack operator+(const Pack& a, const Pack& b) {
    return {FromPackets{}, padd(a.packets[R], b.packets[R])...};
  }
  HMMKIT_PRIMITIVE friend Pack operator-(const Pack& a, const Pack& b) {
    return {FromPackets{}, psub(a.packets[R], b.packets[R])...};
  }
  HMMKIT_PRIMITIVE friend Pack operator*(const Pack& a, const Pack& b) {
    return {FromPackets{}, pmul(a.packets[R], b.packets[R])...};
  }
  HMMKIT_PRIMITIVE friend Pack operator/(const Pack& a, const Pack& b) {
    return {FromPackets{}, pdiv(a.packets[R], b.packets[R])...};
  }
  HMMKIT_PRIMITIVE friend Pack max(const Pack& a, const Pack& b) {
    return {FromPackets{}, compute_packet_max(a.packets[R], b.packets[R])...};
  }
  HMMKIT_PRIMITIVE friend Pack min(const Pack& a, const Pack& b) {
    return {FromPackets{}, compute_packet_min(a.packets[R], b.packets[R])...};
  }
  /// Correct for zero and normal numbers only.
  [[nodiscard]] HMMKIT_PRIMITIVE Pack log() const {
    return {FromPackets{}, compute_packet_log<Scalar>(packets[R])...};
  }

  /// `map_packet_lanes` on each register.
  template <class Lane, class Operation, class... Packs>
  HMMKIT_PRIMITIVE static Pack map_lanes(const Operation& operation, const Packs&... packs) {
    return {FromPackets{}, map_register<Lane, R>(operation, packs...)...};
  }

  [[nodiscard]] HMMKIT_PRIMITIVE Scalar get_value() const
    requires(Width == 1)
  {
    return packets[0];
  }
  [[nodiscard]] HMMKIT_PRIMITIVE Scalar reduce_sum() const {
    return predux(fold_packets<0, 1>([](const Packet& a, const Packet& b) { return padd(a, b); }));
  }
  [[nodiscard]] HMMKIT_PRIMITIVE Scalar reduce_min() const {
    return predux_min(
        fold_packets<0, 1>([](const Packet& a, const Packet& b) { return compute_packet_min(a, b); }));
  }
  [[nodiscard]] HMMKIT_PRIMITIVE Scalar reduce_max() const {
    return predux_max(
        fold_packets<0, 1>([](const Packet& a, const Packet& b) { return compute_packet_max(a, b); }));
  }

  Packet packets[sizeof...(R)];  ///< For this directory only.

 private:
  template <class Lane, std::size_t Register, class Operation, class... Packs>
  HMMKIT_PRIMITIVE static Packet map_register(const Operation& operation, const Packs&... packs) {
    return map_packet_lanes<Lane, Packet>(operation, packs.packets[Register]...);
  }

  /// Combines the registers `First`, `First + Stride`, and so on, as a balanced tree.
  template <int First, int Stride, class Combine>
  [[nodiscard]] HMMKIT_PRIMITIVE Packet fold_packets(const Combine& combine) const {
    if constexpr (Stride == packet_count) {
      return packets[First];
    } else {
      return combine(fold_packets<First, 2 * Stride>(combine),
                     fold_packets<First + Stride, 2 * Stride>(combine));
    }
  }
};

/// A pack that fills exactly one register.
template <class Scalar>
using RegisterPack = Pack<Scalar, register_width<Scalar>>;

/// Converts each lane to `To`, with rounding if that type is narrower. Eigen 3.4 does not vectorize this
/// cast.
template <class To, class From, int Width>
HMMKIT_PRIMITIVE Pack<To, Width> convert_pack(const Pack<From, Width>& pack) {
  if constexpr (std::same_as<To, From>) {
    return pack;
  } else {
    From input[Width];
    To output[Width];
    pack.store(input);
#if HMMKIT_VECTOR_BUILTINS
    constexpr int count = std::min(Width, register_width<float>);
    using Input = BuiltinVector<From, count>;  // GCC 16 crashes if these are named within the lambda
    using Output = BuiltinVector<To, count>;
    for_each_unrolled<Width / count>([&](std::size_t part) HMMKIT_LAMBDA {
      Input values;
      std::memcpy(&values, &input[part * count], sizeof values);
      const auto converted = __builtin_convertvector(values, Output);
      std::memcpy(&output[part * count], &converted, sizeof converted);
    });
#else
    for_each_unrolled<Width>([&](std::size_t lane)
                                 HMMKIT_LAMBDA { output[lane] = static_cast<To>(input[lane]); });
#endif
    return Pack<To, Width>::load(output);
  }
}

/// Calls `body(pack type, row)` to cover `row_count` rows, a multiple of `lane_count`. It passes packs of
/// double width where they fit, since a long chain of dependent operations needs four registers in flight.
template <class Scalar, class Body>
HMMKIT_INLINE void for_each_pack_pair(Index row_count, const Body& body) {
  constexpr int lanes = lane_count<Scalar>;
  Index row = 0;
  if constexpr (is_vectorized<Scalar>) {
    for (; row + lanes < row_count; row += Index{2} * lanes)
      body(std::type_identity<Pack<Scalar, 2 * lanes>>{}, row);
  }
  for (; row < row_count; row += lanes) body(std::type_identity<Pack<Scalar>>{}, row);
}

/// Adds lane i of `terms` to `totals[i]`.
template <class Scalar, int Width>
HMMKIT_INLINE void add_to_totals(const Pack<Scalar, Width>& terms, Total<Scalar>* totals) {
  if constexpr (std::same_as<Scalar, Total<Scalar>>) {
    (Pack<Scalar, Width>::load(totals) + terms).store(totals);
  } else {
    Scalar lanes[Width];
    terms.store(lanes);
    store_generated<Width>(totals,
                           [&](std::size_t lane) HMMKIT_LAMBDA { return totals[lane] + lanes[lane]; });
  }
}

}  // namespace hmmkit::detail
HMMKIT_END_INTRINSICS

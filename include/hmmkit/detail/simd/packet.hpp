// Operations on one vector register, which is an Eigen packet or a scalar. With the other headers of this
// directory, it is the only code that uses `Eigen::internal` or the compiler's vector built-ins.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>
#include <hmmkit/core/types.hpp>
#include <hmmkit/detail/simd/unroll.hpp>

// Defining HMMKIT_PORTABLE_SIMD selects the fallbacks, so that the tests can run them on any compiler.
#if defined(__GNUC__) && !defined(HMMKIT_PORTABLE_SIMD)
#define HMMKIT_VECTOR_BUILTINS 1
#else
#define HMMKIT_VECTOR_BUILTINS 0
#endif

HMMKIT_BEGIN_INTRINSICS
namespace hmmkit::detail {

/// Whether the kernel vectorizes `Scalar`. It processes other types one number at a time.
template <class Scalar>
inline constexpr bool is_vectorized = std::same_as<Scalar, float> || std::same_as<Scalar, double>;

/// Whether a multiply-add can run beside a maximum where an addition cannot. On Zen 1 the reverse holds.
#if defined(EIGEN_VECTORIZE_FMA) && !defined(__znver1__)
inline constexpr bool prefers_multiply_add = true;
#else
inline constexpr bool prefers_multiply_add = false;
#endif

/// The number of lanes in the widest register that the compiler's flags allow.
template <class Scalar>
inline constexpr int register_width = Eigen::internal::packet_traits<Scalar>::size;

/// The unsigned integer with the size of `Scalar`.
template <class Scalar>
using Bits = std::conditional_t<sizeof(Scalar) == 4, std::uint32_t, std::uint64_t>;

/// The register type with `Width` lanes, which is 1 or `register_width`.
template <class Scalar, int Width>
struct PacketTraits {
  using Type = typename Eigen::internal::packet_traits<Scalar>::type;
};
template <class Scalar>
struct PacketTraits<Scalar, 1> {
  using Type = Scalar;
};

#if HMMKIT_VECTOR_BUILTINS
template <class Lane, std::size_t Count>
struct BuiltinVectorTraits {
  using Type [[gnu::vector_size(Count * sizeof(Lane))]] = Lane;
};
template <class Lane, std::size_t Count>
using BuiltinVector = typename BuiltinVectorTraits<Lane, Count>::Type;
#endif

template <class Lane, class Packet>
inline constexpr std::size_t packet_lane_count =
    sizeof(Packet) / sizeof(Lane);  // NOLINT(bugprone-sizeof-expression)

// Eigen defines these for scalars too.
using Eigen::internal::padd;
using Eigen::internal::pdiv;
using Eigen::internal::ploadu;
using Eigen::internal::pmul;
using Eigen::internal::predux;
using Eigen::internal::predux_max;
using Eigen::internal::predux_min;
using Eigen::internal::pset1;
using Eigen::internal::pstoreu;
using Eigen::internal::psub;

// For scalars, these comparisons compile to one instruction with no branch.
template <class Packet>
HMMKIT_PRIMITIVE Packet compute_packet_max(const Packet& a, const Packet& b) {
  if constexpr (std::floating_point<Packet>) {
    return a > b ? a : b;
  } else {
    return Eigen::internal::pmax(a, b);
  }
}
template <class Packet>
HMMKIT_PRIMITIVE Packet compute_packet_min(const Packet& a, const Packet& b) {
  if constexpr (std::floating_point<Packet>) {
    return a < b ? a : b;
  } else {
    return Eigen::internal::pmin(a, b);
  }
}

/// Correct for zero and normal numbers only.
template <class Scalar, class Packet>
HMMKIT_KERNEL Packet compute_packet_log(const Packet& x) {
  if constexpr (std::floating_point<Packet>) {
    return std::log(x);
  } else if constexpr (Eigen::internal::packet_traits<Scalar>::HasLog) {
    return Eigen::internal::plog(x);
  } else {
    std::array<Scalar, register_width<Scalar>> lanes;
    pstoreu(lanes.data(), x);
    for (Scalar& lane : lanes) lane = std::log(lane);
    return ploadu<Packet>(lanes.data());
  }
}

/// Applies `operation` to `packets`, whose lanes it reads as `Lane`s. It receives built-in vectors, or in the
/// fallback one lane of each packet at a time. A comparison sets all bits of the lanes in which it holds.
template <class Lane, class Packet, class Operation, class... Packets>
HMMKIT_PRIMITIVE Packet map_packet_lanes(const Operation& operation, const Packets&... packets) {
#if HMMKIT_VECTOR_BUILTINS
  if constexpr (!std::floating_point<Packet>) {
    using Lanes = BuiltinVector<Lane, packet_lane_count<Lane, Packet>>;
    return reinterpret_cast<Packet>(operation(reinterpret_cast<Lanes>(packets)...));
  } else
#endif
  {
    Packet result;
    for_each_unrolled<packet_lane_count<Lane, Packet>>([&](std::size_t lane) HMMKIT_LAMBDA {
      const std::size_t offset = lane * sizeof(Lane);
      const auto read_lane = [offset](const Packet& packet) HMMKIT_LAMBDA {
        Lane value;
        std::memcpy(&value, reinterpret_cast<const char*>(&packet) + offset, sizeof value);
        return value;
      };
      const auto value = operation(read_lane(packets)...);
      auto bits = static_cast<Bits<Lane>>(value);
      if constexpr (std::same_as<decltype(value), const bool>) bits = Bits<Lane>{0} - bits;
      std::memcpy(reinterpret_cast<char*>(&result) + offset, &bits, sizeof bits);
    });
    return result;
  }
}

}  // namespace hmmkit::detail
HMMKIT_END_INTRINSICS

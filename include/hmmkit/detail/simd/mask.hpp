// Lane-wise comparisons, and selection by their results.
#pragma once

#include <hmmkit/detail/simd/integer_pack.hpp>

HMMKIT_BEGIN_INTRINSICS
namespace hmmkit::detail {

/// A truth value for each lane of a `Pack<Scalar, Width>`.
template <class Scalar, int Width = lane_count<Scalar>>
struct Mask {
  IntegerPack<Scalar, Width> lanes;  ///< All bits of a lane are set, or none.

  HMMKIT_PRIMITIVE friend Mask operator&(const Mask& a, const Mask& b) { return {a.lanes & b.lanes}; }
  HMMKIT_PRIMITIVE friend Mask operator|(const Mask& a, const Mask& b) { return {a.lanes | b.lanes}; }
};

/// Both comparisons are false for NaN.
template <class Scalar, int Width>
HMMKIT_PRIMITIVE Mask<Scalar, Width> compare_greater(const Pack<Scalar, Width>& a,
                                                     const Pack<Scalar, Width>& b) {
  return {IntegerPack<Scalar, Width>{Pack<Scalar, Width>::template map_lanes<Scalar>(
      [](auto x, auto y) HMMKIT_LAMBDA { return x > y; }, a, b)}};
}
template <class Scalar, int Width>
HMMKIT_PRIMITIVE Mask<Scalar, Width> compare_less_equal(const Pack<Scalar, Width>& a,
                                                        const Pack<Scalar, Width>& b) {
  return {IntegerPack<Scalar, Width>{Pack<Scalar, Width>::template map_lanes<Scalar>(
      [](auto x, auto y) HMMKIT_LAMBDA { return x <= y; }, a, b)}};
}

/// Copies each lane, bit for bit, from `if_true` or from `if_false`.
template <class Scalar, int Width>
HMMKIT_PRIMITIVE Pack<Scalar, Width> select_lanes(const Mask<Scalar, Width>& mask,
                                                  const Pack<Scalar, Width>& if_true,
                                                  const Pack<Scalar, Width>& if_false) {
  return Pack<Scalar, Width>::template map_lanes<std::make_signed_t<Bits<Scalar>>>(
      [](auto condition, auto x, auto y) HMMKIT_LAMBDA { return condition < 0 ? x : y; },
      mask.lanes.get_bits(), if_true, if_false);
}
template <class Scalar, int Width>
HMMKIT_PRIMITIVE IntegerPack<Scalar, Width> select_lanes(const Mask<Scalar, Width>& mask,
                                                         const IntegerPack<Scalar, Width>& if_true,
                                                         const IntegerPack<Scalar, Width>& if_false) {
  return IntegerPack<Scalar, Width>{select_lanes(mask, if_true.get_bits(), if_false.get_bits())};
}

/// Bit i of the result is the sign bit of lane i. The overloads below take one instruction.
template <class Scalar, class Packet>
HMMKIT_PRIMITIVE unsigned extract_sign_bits(const Packet& packet) {
  std::array<std::make_signed_t<Bits<Scalar>>, packet_lane_count<Scalar, Packet>> lanes;
  std::memcpy(lanes.data(), &packet, sizeof packet);
  unsigned bits = 0;
  for (std::size_t lane = 0; lane < lanes.size(); ++lane) bits |= (lanes[lane] < 0 ? 1U : 0U) << lane;
  return bits;
}
#if HMMKIT_VECTOR_BUILTINS && defined(EIGEN_VECTORIZE_AVX512)
template <class>
HMMKIT_PRIMITIVE unsigned extract_sign_bits(const __m512d& packet) {
  return _mm512_cmplt_epi64_mask(_mm512_castpd_si512(packet), _mm512_setzero_si512());
}
template <class>
HMMKIT_PRIMITIVE unsigned extract_sign_bits(const __m512& packet) {
  return _mm512_cmplt_epi32_mask(_mm512_castps_si512(packet), _mm512_setzero_si512());
}
#elif HMMKIT_VECTOR_BUILTINS && defined(EIGEN_VECTORIZE_AVX)
template <class>
HMMKIT_PRIMITIVE unsigned extract_sign_bits(const __m256d& packet) {
  return static_cast<unsigned>(_mm256_movemask_pd(packet));
}
template <class>
HMMKIT_PRIMITIVE unsigned extract_sign_bits(const __m256& packet) {
  return static_cast<unsigned>(_mm256_movemask_ps(packet));
}
#elif HMMKIT_VECTOR_BUILTINS && defined(EIGEN_VECTORIZE_SSE2)
template <class>
HMMKIT_PRIMITIVE unsigned extract_sign_bits(const __m128d& packet) {
  return static_cast<unsigned>(_mm_movemask_pd(packet));
}
template <class>
HMMKIT_PRIMITIVE unsigned extract_sign_bits(const __m128& packet) {
  return static_cast<unsigned>(_mm_movemask_ps(packet));
}
#endif

/// Bit i of the result says whether `mask` holds in lane i.
template <class Scalar, int Width>
  requires(Width <= 64)
HMMKIT_PRIMITIVE std::uint64_t extract_mask_bits(const Mask<Scalar, Width>& mask) {
  using P = Pack<Scalar, Width>;
  std::uint64_t bits = 0;
  for_each_unrolled<P::packet_count>([&](std::size_t i) HMMKIT_LAMBDA {
    bits |= std::uint64_t{extract_sign_bits<Scalar>(mask.lanes.get_bits().packets[i])}
            << (i * P::packet_width);
  });
  return bits;
}

}  // namespace hmmkit::detail
HMMKIT_END_INTRINSICS

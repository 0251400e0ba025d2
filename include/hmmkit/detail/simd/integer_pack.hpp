// Unsigned integer lanes: shifts, bitwise operations, and access to the bits of floating-point lanes.
#pragma once

#include <cassert>
#include <hmmkit/detail/simd/pack.hpp>

namespace hmmkit::detail {

/// One `Bits<Scalar>` for each lane of a `Pack<Scalar, Width>`. Arithmetic wraps around.
template <class Scalar, int Width = lane_count<Scalar>>
  requires is_vectorized<Scalar>
class IntegerPack {
  using Storage = Pack<Scalar, Width>;

 public:
  using Integer = Bits<Scalar>;

  IntegerPack() = default;
  HMMKIT_PRIMITIVE IntegerPack(Integer value)
      : bits_{Storage::template map_lanes<Integer>([value](auto zero) HMMKIT_LAMBDA { return zero | value; },
                                                   Storage{Scalar{0}})} {}

  /// Reinterprets the bits of `pack`, with no conversion. `get_bits` is the inverse.
  HMMKIT_PRIMITIVE explicit IntegerPack(const Storage& pack) : bits_{pack} {}
  [[nodiscard]] HMMKIT_PRIMITIVE const Storage& get_bits() const { return bits_; }

  /// `input` and `output` hold `Width * sizeof(Integer)` bytes, with any alignment.
  HMMKIT_PRIMITIVE static IntegerPack load(const void* input) {
    IntegerPack result;
    std::memcpy(result.bits_.packets, input, sizeof result.bits_.packets);
    return result;
  }
  HMMKIT_PRIMITIVE void store(void* output) const {
    std::memcpy(output, bits_.packets, sizeof bits_.packets);
  }

  HMMKIT_PRIMITIVE friend IntegerPack operator+(const IntegerPack& a, const IntegerPack& b) {
    return map_lanes([](auto x, auto y) HMMKIT_LAMBDA { return x + y; }, a, b);
  }
  HMMKIT_PRIMITIVE friend IntegerPack operator&(const IntegerPack& a, const IntegerPack& b) {
    return map_lanes([](auto x, auto y) HMMKIT_LAMBDA { return x & y; }, a, b);
  }
  HMMKIT_PRIMITIVE friend IntegerPack operator|(const IntegerPack& a, const IntegerPack& b) {
    return map_lanes([](auto x, auto y) HMMKIT_LAMBDA { return x | y; }, a, b);
  }
  /// Both shifts are logical, and act within each lane.
  HMMKIT_PRIMITIVE IntegerPack operator<<(int bit_count) const {
    assert(bit_count >= 0 && bit_count < std::numeric_limits<Integer>::digits);
    return map_lanes([bit_count](auto x) HMMKIT_LAMBDA { return x << bit_count; }, *this);
  }
  HMMKIT_PRIMITIVE IntegerPack operator>>(int bit_count) const {
    assert(bit_count >= 0 && bit_count < std::numeric_limits<Integer>::digits);
    return map_lanes([bit_count](auto x) HMMKIT_LAMBDA { return x >> bit_count; }, *this);
  }

 private:
  template <class Operation, class... Packs>
  HMMKIT_PRIMITIVE static IntegerPack map_lanes(const Operation& operation, const Packs&... packs) {
    return IntegerPack{Storage::template map_lanes<Integer>(operation, packs.bits_...)};
  }

  Storage bits_;
};

/// Writes the low byte of each of `Count` integers, so that a register holds several steps' symbols per lane.
/// `Count` is a power of two.
template <int Count>
HMMKIT_INLINE void truncate_to_bytes(const std::int32_t* input, std::uint8_t* output) {
#if HMMKIT_VECTOR_BUILTINS
  BuiltinVector<std::int32_t, Count> words;
  std::memcpy(&words, input, sizeof words);
  // GCC vectorizes a conversion only if it halves the size.
  const auto half_words = __builtin_convertvector(words, BuiltinVector<std::uint16_t, Count>);
  const auto bytes = __builtin_convertvector(half_words, BuiltinVector<std::uint8_t, Count>);
  std::memcpy(output, &bytes, sizeof bytes);
#else
  store_generated<Count>(output,
                         [&](std::size_t i) HMMKIT_LAMBDA { return static_cast<std::uint8_t>(input[i]); });
#endif
}

}  // namespace hmmkit::detail

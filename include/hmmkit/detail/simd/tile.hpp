// The register tile behind every large product. Eigen's own product would allocate and start threads.
#pragma once

#include <algorithm>
#include <hmmkit/detail/simd/pack.hpp>

namespace hmmkit::detail {

/// Ordinary arithmetic, as a semiring for the tiles.
struct Arithmetic {
  template <class P>
  HMMKIT_INLINE static P add(const P& a, const P& b) {
    return a + b;
  }
  template <class P>
  HMMKIT_INLINE static P multiply(const P& a, const P& b) {
    return a * b;
  }
  /// `multiply` within a tile.
  template <class P>
  HMMKIT_INLINE static P compute_term(const P& a, const P& b) {
    return a * b;
  }
};

/// Calls `consume(sum)`, for each i and j in order, with the sum over k of the pack packs[k][i] times
/// scalars[j][k].
template <int PackCount, int ScalarCount, class Ring, class Scalar, class Consume>
HMMKIT_INLINE void multiply_tile(const Ring& ring, const Scalar* packs, Index pack_stride,
                                 const Scalar* scalars, Index scalar_stride, Index depth,
                                 const Consume& consume) {
  using P = Pack<Scalar>;
  P sums[PackCount * ScalarCount];
  P shared_pack = P::load(packs);
  const auto compute_term = [&](std::size_t index) HMMKIT_LAMBDA {
    return ring.compute_term(PackCount == 1 ? shared_pack : P::load(packs + index / ScalarCount * P::width),
                             P{scalars[static_cast<Index>(index % ScalarCount) * scalar_stride]});
  };
  const auto add_terms = [&]() HMMKIT_LAMBDA {
    for_each_unrolled<PackCount * ScalarCount>(
        [&](std::size_t index) HMMKIT_LAMBDA { sums[index] = Ring::add(sums[index], compute_term(index)); });
  };
  // Loading the shared pack one iteration early stops compilers from reloading it for every term.
  const auto advance_depth = [&]() HMMKIT_LAMBDA {
    packs += pack_stride;
    ++scalars;
    shared_pack = P::load(packs);
  };
  const Scalar* const last = scalars + depth - 1;
  for_each_unrolled<PackCount * ScalarCount>([&](std::size_t index)
                                                 HMMKIT_LAMBDA { sums[index] = compute_term(index); });
  if (depth > 1) {
    advance_depth();
    while (scalars != last) {
      add_terms();
      advance_depth();
    }
    add_terms();
  }
  for_each_unrolled<PackCount * ScalarCount>([&](std::size_t index) HMMKIT_LAMBDA { consume(sums[index]); });
}

/// How many tiles of each size cover some outputs. Five packs and their operands fill the
/// registers; fewer than four leave the arithmetic units idle.
struct Tiling {
  explicit Tiling(Index count) {
    const Index tile_count = divide_round_up(count, 5);
    size5_count = std::max<Index>(count - 4 * tile_count, 0);
    size3_count = count < 3 ? 0 : std::max<Index>(4 * tile_count - count, 0);
    size4_count = count < 3 ? 0 : tile_count - size5_count - size3_count;
    size1_count = count < 3 ? count : 0;
  }

  Index size5_count;
  Index size4_count;
  Index size3_count;
  Index size1_count;
};

/// Calls `consume(sum)`, for each output j in order, with the sum over k of the pack packs[k] times
/// scalars[j][k].
template <class Ring, class Scalar, class Consume>
HMMKIT_INLINE void multiply_panel(const Ring& ring, const Scalar* packs, Index pack_stride,
                                  const Scalar* scalars, Index scalar_stride, Index depth,
                                  const Tiling& tiling, const Consume& consume) {
  const auto multiply_tiles = [&]<int Size>(Index count) HMMKIT_LAMBDA {
    for (; count > 0; --count, scalars += Size * scalar_stride) {
      multiply_tile<1, Size>(ring, packs, pack_stride, scalars, scalar_stride, depth, consume);
    }
  };
  multiply_tiles.template operator()<5>(tiling.size5_count);
  multiply_tiles.template operator()<4>(tiling.size4_count);
  multiply_tiles.template operator()<3>(tiling.size3_count);
  multiply_tiles.template operator()<1>(tiling.size1_count);
}

}  // namespace hmmkit::detail

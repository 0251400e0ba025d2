// Sums and products over the rows of blocks, whose row counts are multiples of `lane_count`.
#pragma once

#include <algorithm>
#include <hmmkit/detail/simd/tile.hpp>
#include <hmmkit/detail/simd/transpose.hpp>

namespace hmmkit::detail {

template <class Scalar>
HMMKIT_KERNEL Scalar sum_block(const Block<const Scalar> block) {
  using P = Pack<Scalar>;
  P even = Scalar{0};
  P odd = Scalar{0};
  for (Index j = 0; j < block.cols(); ++j) {
    Index r = 0;
    for (; r + P::width < block.rows(); r += 2 * P::width) {
      even = even + P::load(&block(r, j));
      odd = odd + P::load(&block(r + P::width, j));
    }
    if (r < block.rows()) even = even + P::load(&block(r, j));
  }
  return (even + odd).reduce_sum();
}

template <class Scalar>
Scalar sum_column(const Scalar* column, Index row_count) {
  return sum_block<Scalar>({column, row_count, 1, row_count});
}

template <class Scalar>
HMMKIT_INLINE Scalar compute_dot_product(const Scalar* a, const Scalar* b, Index row_count) {
  using P = Pack<Scalar>;
  P sum = Scalar{0};
  for (Index r = 0; r < row_count; r += P::width) sum = sum + P::load(a + r) * P::load(b + r);
  return sum.reduce_sum();
}

/// The entries of a product to compute.
enum class ProductPart { all, lower_triangle };

template <int Height, int Width, class Scalar>
HMMKIT_KERNEL void add_column_products_by_tile(const Block<const Scalar> a, const Block<const Scalar> b,
                                               const Block<Total<Scalar>> sums, const ProductPart part) {
  using P = RegisterPack<Scalar>;
  for (Index i = 0; i < a.cols(); i += Height) {
    const Index end_column = part == ProductPart::all ? b.cols() : std::min(b.cols(), i + Height);
    for (Index j = 0; j < end_column; j += Width) {
      // A tile that extends past the last column repeats it.
      const Scalar* left[Height];
      const Scalar* right[Width];
      for_each_unrolled<Height>([&](std::size_t k) HMMKIT_LAMBDA {
        left[k] = a.data(std::min(i + static_cast<Index>(k), a.cols() - 1));
      });
      for_each_unrolled<Width>([&](std::size_t k) HMMKIT_LAMBDA {
        right[k] = b.data(std::min(j + static_cast<Index>(k), b.cols() - 1));
      });
      P tile[Height * Width];
      for_each_unrolled<Height * Width>([&](std::size_t k) HMMKIT_LAMBDA { tile[k] = Scalar{0}; });
      for (Index r = 0; r < a.rows(); r += P::width) {
        for_each_unrolled<Height * Width>([&](std::size_t k) HMMKIT_LAMBDA {
          tile[k] = tile[k] + P::load(left[k / Width] + r) * P::load(right[k % Width] + r);
        });
      }
      for_each_unrolled<Height * Width>([&](std::size_t k) HMMKIT_LAMBDA {
        const Index row = i + static_cast<Index>(k / Width);
        const Index col = j + static_cast<Index>(k % Width);
        if (row < a.cols() && col < b.cols()) sums(row, col) += tile[k].reduce_sum();
      });
    }
  }
}

/// The same as a sum of outer products, which amortizes transposing `a` if `b` has many columns. The column
/// count of `a` is a multiple of `lane_count`.
template <class Scalar>
HMMKIT_KERNEL void add_outer_products(const Block<const Scalar> a, const Block<const Scalar> b,
                                      const Block<Total<Scalar>> sums, Scratch& scratch) {
  using P = Pack<Scalar>;
  const Scratch::Scope scope{scratch};
  Scalar* const panel = scratch.take<Scalar>(a.rows() * P::width);
  for (Index i = 0; i < a.cols(); i += P::width) {
    scatter_rows<false>(a.middle_cols(i, P::width), StridedRows<Scalar>{panel, P::width});
    Total<Scalar>* output = &sums(i, 0);
    multiply_panel(Arithmetic{}, panel, P::width, b.data(), b.stride(), a.rows(), Tiling{b.cols()},
                   [&](const P& sum)
                       HMMKIT_LAMBDA { add_to_totals(sum, std::exchange(output, output + sums.stride())); });
  }
}

/// sums += transpose(a) * b. Unlike Eigen's product it neither allocates nor starts threads.
/// With `ProductPart::lower_triangle`, the entries above the diagonal are left unspecified.
template <class Scalar>
void add_column_products(Block<const Scalar> a, Block<const Scalar> b, Block<Total<Scalar>> sums,
                         Scratch& scratch, ProductPart part = ProductPart::all) {
  constexpr Index min_outer_product_columns = 16;  // the EM rows from tags17 up use this path
  constexpr Index max_small_tile_columns = 24;  // beyond this, the fewer loads of 3 x 3 outweigh its padding
  assert(a.rows() == b.rows() && a.rows() % lane_count<Scalar> == 0);
  if (part == ProductPart::all && b.cols() >= min_outer_product_columns) {
    const Index packed_column_count = a.cols() / lane_count<Scalar> * lane_count<Scalar>;
    add_outer_products(a.middle_cols(0, packed_column_count), b, sums, scratch);
    if (a.cols() == packed_column_count) return;
    a = a.middle_cols(packed_column_count, a.cols() - packed_column_count);
    sums = sums.middle_rows(packed_column_count, a.cols());
  }
  if (a.cols() == 1) return add_column_products_by_tile<1, 6>(a, b, sums, part);
  if (round_up(a.cols(), 3) * round_up(b.cols(), 3) < round_up(a.cols(), 4) * round_up(b.cols(), 2) ||
      a.cols() > max_small_tile_columns) {
    add_column_products_by_tile<3, 3>(a, b, sums, part);
  } else {
    add_column_products_by_tile<4, 2>(a, b, sums, part);
  }
}

}  // namespace hmmkit::detail

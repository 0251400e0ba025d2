// Copies between blocks, whose columns are contiguous, and rows at arbitrary addresses.
#pragma once

#include <hmmkit/core/scratch.hpp>
#include <hmmkit/detail/simd/permute.hpp>

HMMKIT_BEGIN_INTRINSICS
namespace hmmkit::detail {

/// Rows at a constant stride.
template <class Scalar>
struct StridedRows {
  Scalar* first;
  Index stride;

  Scalar* operator()(Index row) const { return first + row * stride; }
};

/// Calls `write_column(i, pack)` with each column of the square whose row i is `read_row(i)`.
template <class Scalar, class ReadRow, class WriteColumn>
HMMKIT_INLINE void transpose_square(const ReadRow& read_row, const WriteColumn& write_column) {
  constexpr int width = register_width<Scalar>;
  std::array<RegisterPack<Scalar>, width> square;
  for_each_unrolled<width>([&](std::size_t i) HMMKIT_LAMBDA { square[i] = read_row(static_cast<Index>(i)); });
  transpose_registers(square);
  for_each_unrolled<width>([&](std::size_t i)
                               HMMKIT_LAMBDA { write_column(static_cast<Index>(i), square[i]); });
}

/// Calls `visit_square(r, j)` for register-sized squares that cover the leading columns of a block. The
/// remaining columns go to `visit_columns(r, j, count)` a few at a time, with `count` a compile-time
/// constant.
template <class Scalar, class VisitSquare, class VisitColumns>
HMMKIT_INLINE void cover_block(Index row_count, Index column_count, const VisitSquare& visit_square,
                               const VisitColumns& visit_columns) {
  constexpr Index width = register_width<Scalar>;
  Index j = column_count / width * width;
  for (Index r = 0; j > 0 && r < row_count; r += width) {
    for (Index first = 0; first < j; first += width) visit_square(r, first);
  }
  const auto cover_columns = [&](auto count) HMMKIT_LAMBDA {
    if constexpr (count < width) {
      for (; j + count <= column_count; j += count) {
        for (Index r = 0; r < row_count; r += width) visit_columns(r, j, count);
      }
    }
  };
  cover_columns(std::integral_constant<int, 4>{});
  cover_columns(std::integral_constant<int, 2>{});
  cover_columns(std::integral_constant<int, 1>{});
}

/// Fills row r of `output` from the pointer `get_input_row(r)`.
template <class Scalar, class GetRow>
HMMKIT_KERNEL void gather_rows(const GetRow get_input_row, const Block<Scalar> output) {
  using P = RegisterPack<Scalar>;
  assert(output.rows() % P::width == 0);
  const GetRow get_row = get_input_row;  // local copies, which no store can alias
  const Block<Scalar> block = output;
  cover_block<Scalar>(
      block.rows(), block.cols(),
      [&](Index r, Index j) HMMKIT_LAMBDA {
        transpose_square<Scalar>([&](Index i) HMMKIT_LAMBDA { return P::load(get_row(r + i) + j); },
                                 [&](Index i, const P& column)
                                     HMMKIT_LAMBDA { column.store(&block(r, j + i)); });
      },
      [&](Index r, Index j, auto count) HMMKIT_LAMBDA {
        std::array<const Scalar*, P::width> inputs;
        for_each_unrolled<P::width>(
            [&](std::size_t i) HMMKIT_LAMBDA { inputs[i] = get_row(r + static_cast<Index>(i)) + j; });
        for_each_unrolled<count>([&](std::size_t c) HMMKIT_LAMBDA {
          store_generated<P::width>(&block(r, j + static_cast<Index>(c)),
                                    [&](std::size_t i) HMMKIT_LAMBDA { return inputs[i][c]; });
        });
      });
}

/// Copies row r of `input` to the pointer `get_output_row(r)`, or with `Add` adds it there.
template <bool Add, class Scalar, class GetRow>
HMMKIT_KERNEL void scatter_rows(const Block<const Scalar> input, const GetRow get_output_row) {
  using P = RegisterPack<Scalar>;
  assert(input.rows() % P::width == 0);
  const GetRow get_row = get_output_row;
  const Block<const Scalar> block = input;
  cover_block<Scalar>(
      block.rows(), block.cols(),
      [&](Index r, Index j) HMMKIT_LAMBDA {
        transpose_square<Scalar>([&](Index i) HMMKIT_LAMBDA { return P::load(&block(r, j + i)); },
                                 [&](Index i, const P& entries) HMMKIT_LAMBDA {
                                   if constexpr (Add) {
                                     add_to_totals(entries, get_row(r + i) + j);
                                   } else {
                                     entries.store(get_row(r + i) + j);
                                   }
                                 });
      },
      [&](Index r, Index j, auto count) HMMKIT_LAMBDA {
        for_each_unrolled<P::width>([&](std::size_t i) HMMKIT_LAMBDA {
          auto* const output = get_row(r + static_cast<Index>(i)) + j;
          store_generated<count>(output, [&](std::size_t c) HMMKIT_LAMBDA {
            const Scalar entry = block(r + static_cast<Index>(i), j + static_cast<Index>(c));
            return Add ? output[c] + entry : entry;
          });
        });
      });
}

/// Adds row r of `rows` to column `get_column(r)` of `totals`, unless that is -1.
template <class Scalar, class GetColumn>
void add_rows_to_columns(Block<const Scalar> rows, const GetColumn& get_column, Block<Total<Scalar>> totals,
                         Scratch& scratch) {
  using Sum = Total<Scalar>;
  // With few columns each addition would wait for the previous one, so the rows alternate among copies of
  // `totals`. That pays only if there are enough rows to amortize merging the copies.
  constexpr Index copy_count = 4;
  constexpr Index min_rows_per_column = 8 * copy_count;
  const Index size = totals.rows();
  const Index copy_size = (totals.cols() + 1) * size;
  if (min_rows_per_column * totals.cols() > rows.rows()) {
    Sum* const discarded = scratch.take<Sum>(size, 0);
    return scatter_rows<true>(
        rows, [=](Index r) { return get_column(r) < 0 ? discarded : totals.data(get_column(r)); });
  }
  Sum* const copies = scratch.take<Sum>(copy_count * copy_size, 0) + size;
  scatter_rows<true>(
      rows, [=](Index r) { return copies + (r & (copy_count - 1)) * copy_size + get_column(r) * size; });
  for (Index k = 0; k < totals.cols(); ++k) {
    for (Index j = 0; j < size; ++j) {
      for (Index copy = 0; copy < copy_count; ++copy) totals(j, k) += copies[copy * copy_size + k * size + j];
    }
  }
}

}  // namespace hmmkit::detail
HMMKIT_END_INTRINSICS

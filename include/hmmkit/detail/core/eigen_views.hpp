// Which Eigen expressions can be read through their `data()`, `rowStride()` and `colStride()`.
#pragma once

#include <hmmkit/core/types.hpp>
#include <utility>

namespace hmmkit::detail {

template <class T>
inline constexpr bool has_unit_inner_stride = int{T::InnerStrideAtCompileTime} == 1;

/// Whether a view computes its strides correctly from those of the expression that it nests.
template <class View>
inline constexpr bool derives_valid_strides = true;

/// Its stride assumes that the inner stride of `Nested` is 1.
template <class Nested, int Offset>
inline constexpr bool derives_valid_strides<Eigen::Diagonal<Nested, Offset>> = has_unit_inner_stride<Nested>;

/// In Eigen 3.4 its outer stride assumes the same. A vector does not use that stride.
template <class Nested, int Rows, int Cols, int Order>
inline constexpr bool derives_valid_strides<Eigen::Reshaped<Nested, Rows, Cols, Order>> =
    has_unit_inner_stride<Nested> || Rows == 1 || Cols == 1;

/// In Eigen 5 it takes the wrong stride of `Nested` if it is a vector across the storage order of `Nested`.
/// In 3.4 it has no `data()`.
template <class Nested, class RowIndices, class ColIndices>
inline constexpr bool derives_valid_strides<Eigen::IndexedView<Nested, RowIndices, ColIndices>> = [] {
  using View = Eigen::IndexedView<Nested, RowIndices, ColIndices>;
  const int inner_size = Nested::IsRowMajor ? int{View::ColsAtCompileTime} : int{View::RowsAtCompileTime};
  return EIGEN_VERSION_AT_LEAST(3, 4, 90) && inner_size != 1;
}();

/// Whether entry (i, j) of a `T` is at `data() + i * rowStride() + j * colStride()`. Eigen sets
/// `DirectAccessBit` also on some views for which that is false. Views of those inherit the wrong strides.
template <class T>
constexpr bool has_valid_strides() {
  if constexpr ((static_cast<unsigned>(T::Flags) & Eigen::DirectAccessBit) == 0) {
    return false;
  } else if constexpr (requires(const T& view) { view.nestedExpression(); }) {
    using Nested = std::remove_cvref_t<decltype(std::declval<const T&>().nestedExpression())>;
    return derives_valid_strides<T> && has_valid_strides<Nested>();
  } else {
    return true;
  }
}

}  // namespace hmmkit::detail

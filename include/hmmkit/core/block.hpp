// The view through which blocks of observations, scores and statistics are passed around.
#pragma once

#include <cassert>
#include <hmmkit/core/types.hpp>

namespace hmmkit {

/// A non-owning view of a matrix whose columns are contiguous. Indices are asserted unless NDEBUG is set.
template <class T>
class Block {
  using Value = std::remove_const_t<T>;
  template <class Array>
  using Mapped = std::conditional_t<std::is_const_v<T>, const Array, Array>;

 public:
  Block() = default;
  Block(T* data, Index rows, Index cols, Index stride)
      : data_{data}, rows_{rows}, cols_{cols}, stride_{stride} {}
  template <int Cols>
  Block(Eigen::Matrix<Value, Eigen::Dynamic, Cols>& matrix)
      : Block{matrix.data(), matrix.rows(), matrix.cols(), matrix.rows()} {}
  template <int Cols>
    requires std::is_const_v<T>
  Block(const Eigen::Matrix<Value, Eigen::Dynamic, Cols>& matrix)
      : Block{matrix.data(), matrix.rows(), matrix.cols(), matrix.rows()} {}
  template <std::same_as<Value> Mutable>
    requires std::is_const_v<T>
  Block(const Block<Mutable>& other) : Block{other.data(), other.rows(), other.cols(), other.stride()} {}

  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] Index cols() const { return cols_; }
  [[nodiscard]] Index stride() const { return stride_; }
  [[nodiscard]] bool empty() const { return data_ == nullptr; }
  /// The first entry of a column, or for `cols()` the end of the block.
  [[nodiscard]] T* data(Index col = 0) const {
    assert(col >= 0 && col <= cols_);
    return data_ + col * stride_;
  }
  T& operator()(Index row, Index col) const {
    assert(row >= 0 && row < rows_ && col >= 0 && col < cols_);
    return data_[col * stride_ + row];
  }
  [[nodiscard]] Block middle_cols(Index first, Index count) const {
    assert(first >= 0 && count >= 0 && first + count <= cols_);
    return {data_ + first * stride_, rows_, count, stride_};
  }
  [[nodiscard]] Block middle_rows(Index first, Index count) const {
    assert(first >= 0 && count >= 0 && first + count <= rows_);
    return {data_ + first, count, cols_, stride_};
  }

  /// One column as an Eigen array.
  [[nodiscard]] auto col(Index col) const {
    return Eigen::Map<Mapped<Eigen::Array<Value, Eigen::Dynamic, 1>>>{data(col), rows_};
  }

 private:
  T* data_ = nullptr;
  Index rows_ = 0;
  Index cols_ = 0;
  Index stride_ = 0;
};

}  // namespace hmmkit

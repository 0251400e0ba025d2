// Weighted means and centered scatters, which can be pooled without cancellation.
#pragma once

#include <cassert>
#include <hmmkit/core/scratch.hpp>
#include <hmmkit/detail/math/centered_sums.hpp>

namespace hmmkit {

/// The weight, mean and centered scatter of some vectors, as consecutive entries in a row of statistics.
/// The scatter is stored as its lower triangle, row by row. All zeros represent no data.
template <class T>
class Moments {
 public:
  /// The number of entries in the moments of `dimension` coordinates.
  static constexpr Index size(Index dimension) { return 1 + dimension + dimension * (dimension + 1) / 2; }

  Moments(Block<T> statistics, Index row, Index first_column, Index dimension)
      : data_{&statistics(row, first_column)}, stride_{statistics.stride()}, dimension_{dimension} {
    assert(first_column + size(dimension) <= statistics.cols());
  }

  [[nodiscard]] Index dimension() const { return dimension_; }
  [[nodiscard]] T& weight() const { return data_[0]; }
  [[nodiscard]] T& mean(Index d) const {
    assert(d >= 0 && d < dimension_);
    return data_[(1 + d) * stride_];
  }
  /// For e <= d.
  [[nodiscard]] T& scatter(Index d, Index e) const {
    assert(e >= 0 && e <= d && d < dimension_);
    return data_[(1 + dimension_ + d * (d + 1) / 2 + e) * stride_];
  }

  /// Pools the moments `other` into these, by Chan's formula.
  template <class Other>
  void pool(const Other& other) const {
    const T other_weight = other.weight();
    if (other_weight == 0) return;
    // The new mean is an offset from the mean of the larger weight, which a large offset from the other mean
    // would lose to rounding.
    const bool has_smaller_weight = other_weight > weight();
    const T fraction = std::min(weight(), other_weight) / (weight() + other_weight);
    const T offset_weight = fraction * std::max(weight(), other_weight);
    const auto get_offset = [&](Index d) { return other.mean(d) - mean(d); };
    for (Index d = 0; d < dimension_; ++d) {
      for (Index e = 0; e <= d; ++e)
        scatter(d, e) += other.scatter(d, e) + offset_weight * get_offset(d) * get_offset(e);
    }
    for (Index d = 0; d < dimension_; ++d) {
      mean(d) =
          has_smaller_weight ? other.mean(d) - fraction * get_offset(d) : mean(d) + fraction * get_offset(d);
    }
    weight() += other_weight;
  }

 private:
  T* data_;
  Index stride_;
  Index dimension_;
};

/// Adds each column of `x` to a separate one-dimensional `Moments`. They are consecutive in row j of
/// `statistics`, whose weights are column j of `weights`. Rows of weight zero must still be finite.
template <class Scalar>
HMMKIT_KERNEL void add_separate_moments(const Block<const Scalar> x, const Block<const Scalar> weights,
                                        const Block<Total<Scalar>> statistics, Scratch& scratch) {
  using Sum = Total<Scalar>;
  constexpr Index columns_per_tile = 8;  // these columns of `x` stay in the L1 cache for all states
  const Scratch::Scope scope{scratch};
  const auto total_weights = scratch.take_span<Sum>(weights.cols());
  const auto max_weight_rows = scratch.take_span<Index>(weights.cols(), -1);
  for (Index j = 0; j < weights.cols(); ++j) total_weights[j] = detail::sum_column(weights.data(j), x.rows());
  for (Index first = 0; first < x.cols(); first += columns_per_tile) {
    for (Index j = 0; j < weights.cols(); ++j) {
      for (Index d = first; total_weights[j] > 0 && d < std::min(first + columns_per_tile, x.cols()); ++d) {
        detail::pool_column(x.middle_cols(d, 1), weights.data(j), total_weights[j], max_weight_rows[j],
                            Moments<Sum>{statistics, j, d * Moments<Sum>::size(1), 1});
      }
    }
  }
}

/// Adds the rows of `x` to one `Moments` of all its columns, with the same conventions.
template <class Scalar>
HMMKIT_KERNEL void add_joint_moments(const Block<const Scalar> x, const Block<const Scalar> weights,
                                     const Block<Total<Scalar>> statistics, Scratch& scratch) {
  using Sum = Total<Scalar>;
  const Index dimension = x.cols();
  if (dimension == 1) return add_separate_moments(x, weights, statistics, scratch);
  const Scratch::Scope scope{scratch};
  detail::CenteredSums<Scalar> sums{0, scratch.take_span<Scalar>(dimension),
                                    scratch.take_span<Sum>(dimension),
                                    scratch.block<Sum>(dimension, dimension)};
  const Block<Scalar> deviations = scratch.block<Scalar>(x.rows(), dimension);
  const Block<Scalar> weighted_deviations = scratch.block<Scalar>(x.rows(), dimension);
  for (Index j = 0; j < weights.cols(); ++j) {
    sums.total_weight = detail::sum_column(weights.data(j), x.rows());
    if (sums.total_weight == 0) continue;
    const auto compute_sums = [&]() HMMKIT_LAMBDA {
      detail::compute_multivariate_sums(x, weights.data(j), sums, deviations, weighted_deviations, scratch);
    };
    Index max_weight_row = -1;
    detail::pool_centered_sums(x, weights.data(j), max_weight_row, sums,
                               Moments<Sum>{statistics, j, 0, dimension}, compute_sums);
  }
}

}  // namespace hmmkit

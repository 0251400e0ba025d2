// The vector loops that add the weighted rows of a block to moments. `Accumulator` is
// `Moments<Total<Scalar>>`.
#pragma once

#include <hmmkit/core/scratch.hpp>
#include <hmmkit/detail/math/column_products.hpp>

namespace hmmkit::detail {

/// Weighted sums of the rows of a block about a center. It has the accessors of `Moments`, for
/// `Moments::pool`.
template <class Scalar>
struct CenteredSums {
  using Sum = Total<Scalar>;

  Sum total_weight;
  Span<Scalar> center;
  Span<Sum> offsets;    // the mean minus the center
  Block<Sum> products;  // about the center

  [[nodiscard]] Sum weight() const { return total_weight; }
  [[nodiscard]] Sum mean(Index d) const { return center[d] + offsets[d]; }
  [[nodiscard]] Sum scatter(Index d, Index e) const {
    return products(d, e) - total_weight * offsets[d] * offsets[e];
  }
};

/// Fills `sums.offsets` and `sums.products` for one `column`.
template <class Scalar>
HMMKIT_INLINE void compute_univariate_sums(const Block<const Scalar>& column, const Scalar* weights,
                                           const CenteredSums<Scalar>& sums) {
  using P = Pack<Scalar>;
  const Scalar center = sums.center[0];
  std::array<P, 2> linear{Scalar{0}, Scalar{0}};
  std::array<P, 2> quadratic{Scalar{0}, Scalar{0}};
  const auto add_pack = [&](std::size_t parity, Index r) HMMKIT_LAMBDA {
    const P deviation = P::load(column.data() + r) - center;
    const P weighted_deviation = deviation * P::load(weights + r);
    linear[parity] = linear[parity] + weighted_deviation;
    quadratic[parity] = quadratic[parity] + weighted_deviation * deviation;
  };
  Index r = 0;
  for (; r + P::width < column.rows(); r += 2 * P::width) {
    add_pack(0, r);
    add_pack(1, r + P::width);
  }
  if (r < column.rows()) add_pack(0, r);
  sums.offsets[0] = (linear[0] + linear[1]).reduce_sum() / sums.total_weight;
  sums.products(0, 0) = (quadratic[0] + quadratic[1]).reduce_sum();
}

/// Fills `sums.offsets` and the lower triangle of `sums.products`. `deviations` and `weighted_deviations` are
/// scratch buffers with the shape of `x`.
template <class Scalar>
HMMKIT_INLINE void compute_multivariate_sums(const Block<const Scalar>& x, const Scalar* weights,
                                             const CenteredSums<Scalar>& sums,
                                             const Block<Scalar>& deviations,
                                             const Block<Scalar>& weighted_deviations, Scratch& scratch) {
  using P = Pack<Scalar>;
  for (Index d = 0; d < x.cols(); ++d) {
    const P center = sums.center[d];
    P linear = Scalar{0};
    for (Index r = 0; r < x.rows(); r += P::width) {
      const P deviation = P::load(&x(r, d)) - center;
      const P product = deviation * P::load(weights + r);
      deviation.store(&deviations(r, d));
      product.store(&weighted_deviations(r, d));
      linear = linear + product;
    }
    sums.offsets[d] = linear.reduce_sum() / sums.total_weight;
    std::fill_n(sums.products.data(d), x.cols(), Total<Scalar>{0});
  }
  add_column_products<Scalar>(deviations, weighted_deviations, sums.products, scratch,
                              ProductPart::lower_triangle);
}

/// Pools the rows one at a time in `Total` precision, for a block whose squares overflow `Scalar`.
template <class Scalar, class Accumulator>
HMMKIT_COLD void pool_each_row(Block<const Scalar> x, const Scalar* weights, const Accumulator& moments) {
  struct RowMoments {
    Block<const Scalar> values;
    Total<Scalar> row_weight;

    [[nodiscard]] Total<Scalar> weight() const { return row_weight; }
    [[nodiscard]] Total<Scalar> mean(Index d) const { return values(0, d); }
    [[nodiscard]] static Total<Scalar> scatter(Index /*d*/, Index /*e*/) { return 0; }
  };
  for (Index r = 0; r < x.rows(); ++r) moments.pool(RowMoments{x.middle_rows(r, 1), weights[r]});
}

/// Pools the rows of `x` into `moments`. `compute_sums()` fills `sums` for the current `sums.center`.
/// `max_weight_row` caches the index of the largest weight, and is -1 until that is needed.
template <class Scalar, class Accumulator, class ComputeSums>
HMMKIT_INLINE void pool_centered_sums(const Block<const Scalar>& x, const Scalar* weights,
                                      Index& max_weight_row, const CenteredSums<Scalar>& sums,
                                      const Accumulator& moments, const ComputeSums& compute_sums) {
  // Products that exceed the pooled scatter by more than this factor lose a digit of it to cancellation.
  constexpr int max_cancellation = 8;
  const Index dimension = moments.dimension();
  assert(x.cols() == dimension);
  // The running mean is the center unless it causes more cancellation than that. The row of the largest
  // weight never does, and gives constant data a scatter of exactly zero.
  for (bool is_mean_centered = moments.weight() > 0;; is_mean_centered = false) {
    if (!is_mean_centered && max_weight_row < 0)
      max_weight_row = std::max_element(weights, weights + x.rows()) - weights;
    for (Index d = 0; d < dimension; ++d)
      sums.center[d] = is_mean_centered ? static_cast<Scalar>(moments.mean(d)) : x(max_weight_row, d);
    compute_sums();
    for (Index d = 0; std::same_as<Scalar, float> && d < dimension; ++d) {
      if (!std::isfinite(sums.products(d, d))) return pool_each_row(x, weights, moments);
    }
    bool is_accurate = true;
    for (Index d = 0; d < dimension; ++d) {
      is_accurate = is_accurate &&
                    sums.products(d, d) <= max_cancellation * (moments.scatter(d, d) + sums.scatter(d, d));
    }
    if (is_accurate || !is_mean_centered) return moments.pool(sums);
  }
}

/// Pools one `column` into `moments`. `total_weight` is the sum of `weights`.
template <class Scalar, class Accumulator>
HMMKIT_INLINE void pool_column(const Block<const Scalar>& column, const Scalar* weights,
                               Total<Scalar> total_weight, Index& max_weight_row,
                               const Accumulator& moments) {
  Scalar center;
  Total<Scalar> offset;
  Total<Scalar> square_sum;
  const CenteredSums<Scalar> sums{total_weight, {&center, 1}, {&offset, 1}, {&square_sum, 1, 1, 1}};
  pool_centered_sums(column, weights, max_weight_row, sums, moments,
                     [&]() HMMKIT_LAMBDA { compute_univariate_sums(column, weights, sums); });
}

}  // namespace hmmkit::detail

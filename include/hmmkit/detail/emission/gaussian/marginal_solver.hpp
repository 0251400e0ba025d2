// Incomplete rows of a Gaussian, from the Cholesky factor of the covariance of their observed columns.
#pragma once

#include <hmmkit/detail/emission/gaussian/density.hpp>
#include <hmmkit/detail/emission/gaussian/missing_patterns.hpp>

namespace hmmkit::detail {

/// One state's parameters, and its outputs: either `scores`, or the three members after it.
template <class Scalar>
struct IncompleteTask {
  Block<const Scalar> x;
  Block<const Scalar> covariance;
  const Total<Scalar>* mean = nullptr;  // null to score each row as if it equaled the mean
  Scalar* scores = nullptr;
  Block<Scalar> completed{};                        // receives the conditional means
  const Scalar* weights = nullptr;                  // of the rows
  const Moments<Total<Scalar>>* moments = nullptr;  // receives the weighted conditional covariances

  [[nodiscard]] bool is_imputing() const { return scores == nullptr; }
};

/// result -= matrix * vector, where the entries of `vector` are `stride` apart. The row count of `matrix` is
/// a multiple of the pack width.
template <class Real>
HMMKIT_KERNEL void subtract_product(const Block<const Real> matrix, const Real* vector, Index stride,
                                    Real* result) {
  assert(matrix.rows() % lane_count<Real> == 0);
  for_each_pack_pair<Real>(matrix.rows(), [&]<class P>(std::type_identity<P>, Index r) HMMKIT_LAMBDA {
    P sum = P::load(result + r);
    for (Index e = 0; e < matrix.cols(); ++e) sum = sum - P::load(&matrix(r, e)) * vector[e * stride];
    sum.store(result + r);
  });
}

/// Solves with the lower triangular `factor` for each row of `deviations`, in place, and writes the squared
/// norm of each solution. The row count is a multiple of the pack width.
template <class Real>
HMMKIT_KERNEL void whiten_rows(const Block<const Real> factor, const Block<Real> deviations,
                               Real* squared_norms) {
  assert(deviations.rows() % lane_count<Real> == 0);
  for_each_pack_pair<Real>(deviations.rows(), [&]<class P>(std::type_identity<P>, Index r) HMMKIT_LAMBDA {
    P squared_norm = Real{0};
    for (Index d = 0; d < deviations.cols(); ++d) {
      P value = P::load(&deviations(r, d));
      for (Index e = 0; e < d; ++e) value = value - P::load(&deviations(r, e)) * factor(d, e);
      value = value / factor(d, d);
      value.store(&deviations(r, d));
      squared_norm = squared_norm + value * value;
    }
    squared_norm.store(squared_norms + r);
  });
}

/// A block whose row count is `row_count` rounded up to a multiple of the pack width. The added rows are
/// zero.
template <class Real>
Block<Real> make_padded_block(Index row_count, Index column_count, Scratch& scratch) {
  const Block<Real> block = scratch.block<Real>(round_up(row_count, lane_count<Real>), column_count);
  for (Index d = 0; row_count > 0 && d < column_count; ++d)
    Pack<Real>{Real{0}}.store(&block(block.rows() - lane_count<Real>, d));
  return block;
}

/// The Cholesky factorization of `covariance`, restricted to the first `size` of `columns`, stopped after
/// `pivot_count` pivots. The remaining columns hold the lower triangle of the conditional covariance.
template <class Scalar, class Sum = Total<Scalar>>
HMMKIT_KERNEL Block<const Sum> factorize_columns(const Block<const Scalar> covariance, const Index* columns,
                                                 Index size, Index pivot_count, Scratch& scratch) {
  using P = Pack<Sum>;
  assert(pivot_count <= size && size <= covariance.cols());
  const Block<Sum> factor = make_padded_block<Sum>(size, size, scratch);
  for (Index e = 0; e < size; ++e) {
    const Index first = e / P::width * P::width;
    const Scalar* const source = covariance.data(columns[e]);
    Sum* const column = factor.data(e);
    for (Index d = first; d < size; ++d) column[d] = source[columns[d]];
    subtract_product<Sum>(
        factor.middle_rows(first, factor.rows() - first).middle_cols(0, std::min(e, pivot_count)),
        &factor(e, 0), factor.stride(), column + first);
    // In another order, rounding could leave a pivot of a nearly singular matrix at zero.
    Sum diagonal = std::max(column[e], std::numeric_limits<Sum>::epsilon() * source[columns[e]]);
    if (e < pivot_count) {
      diagonal = std::sqrt(diagonal);
      for (Index d = first; d < size; d += P::width) (P::load(column + d) / diagonal).store(column + d);
    }
    column[e] = diagonal;
  }
  return factor;
}

/// The log-density at the mean, from a Cholesky factor.
template <class Real>
Real compute_log_peak(Block<const Real> factor) {
  Real log_peak = 0;
  for (Index d = 0; d < factor.cols(); ++d) log_peak += compute_log_gaussian_constant(factor(d, d));
  return log_peak;
}

/// Runs `task` on the rows of one pattern. It is backward stable for any covariance, and costs O(D^3) for the
/// pattern and O(D^2) for each row.
template <class Scalar>
void solve_by_marginal(const IncompleteTask<Scalar>& task, const MissingPattern& pattern, Scratch& scratch) {
  using Sum = Total<Scalar>;
  const Scratch::Scope scope{scratch};
  const Span<const Index> rows{pattern.rows, pattern.row_count};
  const Index* const columns = pattern.columns;
  const Index observed_count = pattern.observed_count;
  const Index size = task.is_imputing() && observed_count > 0 ? task.x.cols() : observed_count;
  const Block<const Sum> factor = factorize_columns(task.covariance, columns, size, observed_count, scratch);

  const Block<Sum> whitened = make_padded_block<Sum>(pattern.row_count, observed_count, scratch);
  Sum* const row_values = scratch.take<Sum>(whitened.rows(), 0);
  if (task.mean != nullptr) {
    for (Index d = 0; d < observed_count; ++d) {
      for (Index k = 0; k < pattern.row_count; ++k)
        whitened(k, d) = task.x(rows[k], columns[d]) - task.mean[columns[d]];
    }
    whiten_rows(factor, whitened, row_values);
  }
  if (!task.is_imputing()) {
    const Sum log_peak = compute_log_peak(factor.middle_cols(0, observed_count));
    for (Index k = 0; k < pattern.row_count; ++k)
      task.scores[rows[k]] = static_cast<Scalar>(log_peak - row_values[k] / 2);
    return;
  }

  Sum weight = 0;
  for (const Index r : rows) weight += task.weights[r];
  for (Index d = observed_count; d < task.x.cols(); ++d) {
    std::fill_n(row_values, whitened.rows(), Sum{0});
    if (d < size) subtract_product<Sum>(whitened, &factor(d, 0), factor.stride(), row_values);
    for (Index k = 0; k < pattern.row_count; ++k)
      task.completed(rows[k], columns[d]) = static_cast<Scalar>(task.mean[columns[d]] - row_values[k]);
    for (Index e = observed_count; weight > 0 && d < size && e <= d; ++e)
      task.moments->scatter(columns[d], columns[e]) += weight * factor(d, e);
  }
}

}  // namespace hmmkit::detail

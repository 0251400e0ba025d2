// The Gaussian parameters from which fitting starts.
#pragma once

#include <hmmkit/detail/emission/gaussian/parameters.hpp>

namespace hmmkit::detail {

/// The variance of `column`, or 1 if it is constant. Throws `InvalidData` if `Scalar` cannot represent it.
template <class Scalar>
double get_initial_variance(const ColumnSummary& column, Index column_index) {
  if (column.lowest == column.highest) return 1;
  const bool is_overflow = !(column.variance <= std::numeric_limits<Scalar>::max());
  if (is_overflow || column.variance < std::numeric_limits<Scalar>::min()) {
    throw_error<InvalidData>("data: the variance of column ", column_index, " is ", column.variance,
                             ", which ", is_overflow ? "overflows " : "underflows ",
                             std::same_as<Scalar, float> ? "float" : "double", "; rescale the column");
  }
  return column.variance;
}

/// Identical states, with the means and variances of `columns`.
template <class Scalar>
GaussianParameters<Scalar> make_initial_gaussian(Index state_count, DataSummary columns, Covariance type) {
  const Index dimension = std::ssize(columns);
  Matrix<Scalar> means(state_count, dimension);
  Matrix<Scalar> variances(state_count, dimension);
  double mean_variance = 0;
  for (Index d = 0; d < dimension; ++d) {
    const ColumnSummary& column = Span{columns}[d];
    const double variance = get_initial_variance<Scalar>(column, d);
    std::fill_n(&means(0, d), state_count, static_cast<Scalar>(column.mean));
    std::fill_n(&variances(0, d), state_count, static_cast<Scalar>(variance));
    mean_variance += column.variance / static_cast<double>(dimension);
  }
  if (type == Covariance::spherical && mean_variance > 0) {
    std::fill_n(variances.data(), variances.size(), static_cast<Scalar>(mean_variance));
  }
  if (type == Covariance::spherical || type == Covariance::diagonal) return {type, means, variances, {}};
  if (find_max_value_count(columns) < dimension) {
    throw_error<InvalidData>("data: ", find_max_value_count(columns),
                             " steps are too few for a covariance matrix of ", dimension,
                             " columns; if the data are transposed, note that a row is a step");
  }
  Matrix<Scalar> covariance = Matrix<Scalar>::Zero(dimension, dimension);
  for (Index d = 0; d < dimension; ++d) covariance(d, d) = variances(0, d);
  std::vector<Matrix<Scalar>> covariances(
      static_cast<std::size_t>(type == Covariance::tied ? 1 : state_count), covariance);
  return {type, std::move(means), {}, std::move(covariances)};
}

}  // namespace hmmkit::detail

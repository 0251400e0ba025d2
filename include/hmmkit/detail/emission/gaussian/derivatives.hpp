// The expected log-density of a Gaussian, and its derivatives, from the moments of the data.
#pragma once

#include <hmmkit/detail/emission/gaussian/parameters.hpp>
#include <hmmkit/emission/derivatives.hpp>

namespace hmmkit::detail {

/// The weighted log-density of the data that some statistics summarize, and its derivatives.
template <class Sum>
struct ExpectedGaussianScore {
  Sum value = 0;
  Matrix<Sum> mean_derivatives;
  Matrix<Sum> covariance_derivatives;  // by log-variances, or by vertically stacked covariances
};

/// For diagonal and spherical covariances.
template <class Scalar, class Sum = Total<Scalar>>
ExpectedGaussianScore<Sum> score_independent_moments(const GaussianParameters<Scalar>& gaussian,
                                                     Block<const Total<Scalar>> statistics) {
  const Matrix<Scalar>& means = gaussian.means;
  const Matrix<Scalar>& variances = gaussian.variances;
  const bool is_spherical = gaussian.type == Covariance::spherical;
  ExpectedGaussianScore<Sum> score{0, Matrix<Sum>(means.rows(), means.cols()),
                                   Matrix<Sum>::Zero(means.rows(), is_spherical ? 1 : means.cols())};
  for (Index d = 0; d < means.cols(); ++d) {
    for (Index j = 0; j < means.rows(); ++j) {
      const Moments<const Sum> moments = gaussian.get_moments(statistics, j, d);
      const Sum offset = moments.mean(0) - means(j, d);
      const Sum mean_derivative = score.mean_derivatives(j, d) = moments.weight() * offset / variances(j, d);
      const Sum distance = moments.scatter(0, 0) / variances(j, d) + mean_derivative * offset;
      score.covariance_derivatives(j, is_spherical ? 0 : d) += (distance - moments.weight()) / 2;
      score.value +=
          moments.weight() * compute_log_gaussian_constant(std::sqrt(Sum{variances(j, d)})) - distance / 2;
    }
  }
  return score;
}

/// For full and tied covariances.
template <class Scalar, class Sum = Total<Scalar>>
ExpectedGaussianScore<Sum> score_correlated_moments(const GaussianParameters<Scalar>& gaussian,
                                                    Block<const Total<Scalar>> statistics) {
  const Matrix<Scalar>& means = gaussian.means;
  const Span covariances{gaussian.covariances};
  const Index size = means.cols();
  ExpectedGaussianScore<Sum> score{0, Matrix<Sum>::Zero(means.rows(), size),
                                   Matrix<Sum>::Zero(covariances.size() * size, size)};
  Matrix<Sum> whitening_matrix;
  Matrix<Sum> scatter(size, size);
  Vector<Sum> offset(size);
  for (Index j = 0; j < means.rows(); ++j) {
    const Index covariance_index = covariances.size() == 1 ? 0 : j;
    if (covariance_index == j) whitening_matrix = compute_whitening_matrix(covariances[j]);
    const Moments<const Sum> moments{statistics, j, 0, size};
    for (Index d = 0; d < size; ++d) {
      offset(d) = moments.mean(d) - means(j, d);
      for (Index e = 0; e <= d; ++e)
        scatter(e, d) = scatter(d, e) = moments.scatter(d, e) + moments.weight() * offset(d) * offset(e);
    }
    Matrix<Sum> whitened_scatter = apply_congruence<Sum>(scatter, whitening_matrix.transpose());
    for (Index d = 0; d < size; ++d) {
      Sum whitened = 0;
      for (Index e = 0; e <= d; ++e) whitened += whitening_matrix(d, e) * offset(e);
      for (Index e = 0; e <= d; ++e)
        score.mean_derivatives(j, e) += moments.weight() * whitened * whitening_matrix(d, e);
      score.value += moments.weight() * compute_log_gaussian_constant(1 / whitening_matrix(d, d)) -
                     whitened_scatter(d, d) / 2;
      whitened_scatter(d, d) -= moments.weight();
    }
    const Matrix<Sum> doubled_derivatives = apply_congruence(whitened_scatter, whitening_matrix);
    for (Index d = 0; d < size; ++d) {
      for (Index e = 0; e < size; ++e)
        score.covariance_derivatives(covariance_index * size + d, e) +=
            (doubled_derivatives(d, e) + doubled_derivatives(e, d)) / 4;
    }
  }
  return score;
}

template <class Scalar>
ExpectedGaussianScore<Total<Scalar>> score_gaussian_moments(const GaussianParameters<Scalar>& gaussian,
                                                            Block<const Total<Scalar>> statistics) {
  return gaussian.is_correlated() ? score_correlated_moments(gaussian, statistics)
                                  : score_independent_moments(gaussian, statistics);
}

/// The parameter tables of `gaussian`. A mean's unit is its standard deviation given the other coordinates.
template <class Scalar, class Sum = Total<Scalar>>
std::vector<ParameterTable<Sum>> make_gaussian_tables(const GaussianParameters<Scalar>& gaussian) {
  const Matrix<Scalar>& means = gaussian.means;
  const Span covariances{gaussian.covariances};
  const Index size = means.cols();
  std::vector<ParameterTable<Sum>> tables(2);
  tables[0] = {.name = "means",
               .values = means.template cast<Sum>(),
               .units = gaussian.variances.template cast<Sum>()};
  Matrix<Sum>& units = tables[0].units;
  tables[1] = {"covariances", Domain::positive,
               units.leftCols(gaussian.type == Covariance::spherical ? 1 : size)};
  if (!covariances.empty()) {
    tables[1] = {.name = "covariances",
                 .domain = Domain::covariance,
                 .values = Matrix<Sum>(covariances.size() * size, size),
                 .shared = covariances.size() == 1};
  }
  for (Index j = 0; j < covariances.size(); ++j) {
    tables[1].values.middleRows(j * size, size) = covariances[j].template cast<Sum>();
    const Matrix<Sum> whitening_matrix = compute_whitening_matrix(covariances[j]);
    for (Index d = 0; d < size; ++d)
      std::fill_n(&units(j, d), tables[1].shared ? means.rows() : 1,
                  1 / compute_dot_product(whitening_matrix.col(d), whitening_matrix.col(d)));
  }
  for (Sum& unit : std::span{units.data(), units.data() + units.size()}) unit = std::sqrt(unit);
  return tables;
}

}  // namespace hmmkit::detail

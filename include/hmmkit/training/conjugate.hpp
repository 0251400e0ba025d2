// Conjugate priors as pseudo-observations. The policy `centre` is the prior's mode, with one state per model
// state or one for all. `strength` is the total weight of the pseudo-observations of each state.
#pragma once

#include <hmmkit/emission/discrete.hpp>
#include <hmmkit/emission/gaussian.hpp>
#include <hmmkit/emission/poisson.hpp>
#include <hmmkit/training/options.hpp>

namespace hmmkit {

/// Dirichlet, with parameters 1 + `strength` * probability.
template <class Scalar>
PseudoObservations conjugate_prior(const Discrete<Scalar>& centre, double strength) {
  return {centre.outcomes(), strength * centre.probabilities().transpose().template cast<double>()};
}

/// Gamma, with shape 1 + `strength` * rate, and rate `strength`.
template <class Scalar>
PseudoObservations conjugate_prior(const Poisson<Scalar>& centre, double strength) {
  const Index row_count = 2 * centre.rates().size();
  PseudoObservations result{Matrix<double>::Constant(row_count, centre.dimension(), missing_as<double>),
                            Matrix<double>::Zero(row_count, centre.states())};
  for (Index j = 0, row = 0; j < centre.states(); ++j) {
    for (Index d = 0; d < centre.dimension(); ++d, row += 2) {
      // The two integers adjacent to `rate`, weighted so that their mean is `rate`.
      const auto rate = static_cast<double>(centre.rates()(j, d));
      const double rate_floor = std::floor(rate);
      result.values(row, d) = rate_floor;
      result.values(row + 1, d) = rate_floor + 1;
      result.weights(row, j) = strength * (rate_floor + 1 - rate);
      result.weights(row + 1, j) = strength * (rate - rate_floor);
    }
  }
  return result;
}

/// Normal-inverse-Wishart with mode `centre`, and the same `strength` for the mean and the covariance.
template <class Scalar>
PseudoObservations conjugate_prior(const Gaussian<Scalar>& centre, double strength) {
  const Index dimension = centre.dimension();
  const Index row_count = 2 * dimension * centre.states();
  PseudoObservations result{Matrix<double>(row_count, dimension),
                            Matrix<double>::Zero(row_count, centre.states())};
  for (Index j = 0, row = 0; j < centre.states(); ++j) {
    // Sigma points: the mean +/- each scaled column of the Cholesky factor. They reproduce the mean and
    // covariance.
    const Matrix<Total<Scalar>> factor = detail::compute_cholesky_factor(centre.covariance(j));
    for (Index point_index = 0; point_index < 2 * dimension; ++point_index, ++row) {
      const Index e = point_index / 2;
      const double signed_scale = std::sqrt(static_cast<double>(dimension)) * (point_index % 2 == 0 ? 1 : -1);
      for (Index d = 0; d < dimension; ++d) {
        result.values(row, d) =
            static_cast<double>(centre.means()(j, d) + (d >= e ? signed_scale * factor(d, e) : 0));
      }
      result.weights(row, j) = strength / static_cast<double>(2 * dimension);
    }
  }
  return result;
}

}  // namespace hmmkit

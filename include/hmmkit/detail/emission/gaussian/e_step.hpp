// The scores and statistics of a Gaussian emission, for rows that may have missing values.
#pragma once

#include <hmmkit/detail/emission/gaussian/incomplete.hpp>
#include <hmmkit/detail/emission/gaussian/parameters.hpp>

namespace hmmkit::detail {

template <class Scalar>
void score_gaussian(const GaussianParameters<Scalar>& gaussian, Observations<Scalar> x, Block<Scalar> scores,
                    Scratch& scratch) {
  if (x.any_missing && !gaussian.is_correlated()) {
    const ObservedValues<Scalar> observed{x, scratch};
    return gaussian.density.compute_masked_scores(observed.values, observed.observed_mask, scores);
  }
  gaussian.density.compute_scores(x, scores, scratch);
  if (!x.any_missing) return;
  IncompleteRows<Scalar> incomplete{x, scratch};
  for (Index j = 0; j < gaussian.get_state_count(); ++j)
    incomplete.compute_scores(gaussian.means, j, gaussian.get_covariance(j), scores.data(j));
}

/// Missing values are imputed if the coordinates are correlated, and otherwise have weight 0.
template <class Scalar>
void accumulate_gaussian(const GaussianParameters<Scalar>& gaussian, Observations<Scalar> x,
                         Block<const Scalar> weights, Block<Total<Scalar>> statistics, Scratch& scratch) {
  if (!x.any_missing) {
    if (gaussian.is_correlated()) return add_joint_moments<Scalar>(x, weights, statistics, scratch);
    return add_separate_moments<Scalar>(x, weights, statistics, scratch);
  }
  const Index state_count = gaussian.get_state_count();
  const ObservedValues<Scalar> observed{x, scratch};
  const Block<Scalar> masked_weights = scratch.block<Scalar>(x.rows(), state_count);
  if (gaussian.is_correlated()) {
    IncompleteRows<Scalar> incomplete{x, scratch};
    for (Index j = 0; j < state_count; ++j) {
      std::copy_n(weights.data(j), x.rows(), masked_weights.data());
      incomplete.impute_values(gaussian.means, j, gaussian.get_covariance(j), observed.values,
                               masked_weights.data(), gaussian.get_moments(statistics, j, 0));
      add_joint_moments<Scalar>(observed.values, masked_weights.middle_cols(0, 1),
                                statistics.middle_rows(j, 1), scratch);
    }
    return;
  }
  constexpr Index moments_size = Moments<Total<Scalar>>::size(1);
  for (Index d = 0; d < gaussian.get_dimension(); ++d) {
    for (Index j = 0; j < state_count; ++j) {
      for (Index r = 0; r < x.rows(); ++r)
        masked_weights(r, j) = weights(r, j) * observed.observed_mask(r, d);
    }
    add_separate_moments<Scalar>(observed.values.middle_cols(d, 1), masked_weights,
                                 statistics.middle_cols(moments_size * d, moments_size), scratch);
  }
}

}  // namespace hmmkit::detail

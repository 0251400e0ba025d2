// Queries and combines the marginal distributions of emission policies.
#pragma once

#include <hmmkit/detail/emission/row_layout.hpp>
#include <hmmkit/detail/emission/tail_probabilities.hpp>
#include <hmmkit/emission/marginals.hpp>

namespace hmmkit::detail {

template <ForecastableEmission E>
Matrix<typename E::Scalar> get_emission_slopes(const E& emission, Index state) {
  if constexpr (requires { emission.lookback(); }) {
    return emission.slopes(state);
  } else {
    return Matrix<typename E::Scalar>(emission.dimension(), 0);
  }
}

/// `tails`, for a row whose other values may be missing.
template <CumulativeEmission E, class Row>
Tails<Total<typename E::Scalar>> compute_emission_tails(const E& emission, Index state, Index column,
                                                        const Row& row) {
  for (Index k = 0; !HandlesMissing<E> && k < emission.dimension() * (1 + get_emission_lookback(emission));
       ++k) {
    if (is_missing(row(k))) return make_unknown_tails<Total<typename E::Scalar>>();
  }
  return emission.tails(state, column, row);
}

/// The mixture of `get_marginal(k)` with weights `get_weight(k)`, for k below `component_count`. A component
/// of weight 0 is skipped, so its mean may be undefined.
template <class Real, class GetWeight, class GetMarginal>
Marginal<Real> mix_marginals(Index component_count, const GetWeight& get_weight,
                             const GetMarginal& get_marginal) {
  const auto for_each_component = [&](const auto& visit) {
    for (Index k = 0; k < component_count; ++k) {
      if (const Real weight = get_weight(k); weight > 0) visit(weight, get_marginal(k));
    }
  };
  Marginal<Real> mixture;
  Real total_weight = 0;
  Real sine = 0;
  for_each_component([&](Real weight, const Marginal<Real>& component) {
    total_weight += weight;
    mixture.circular = component.circular;
    mixture.mean +=
        weight * (component.circular ? (1 - component.variance) * std::cos(component.mean) : component.mean);
    if (component.circular) sine += weight * (1 - component.variance) * std::sin(component.mean);
  });
  mixture.mean = mixture.circular ? std::atan2(sine, mixture.mean) : mixture.mean / total_weight;
  for_each_component([&](Real weight, const Marginal<Real>& component) {
    const Real offset =
        mixture.circular ? std::sin((component.mean - mixture.mean) / 2) : component.mean - mixture.mean;
    mixture.variance += weight * (component.variance +
                                  (mixture.circular ? 2 * (1 - component.variance) : 1) * offset * offset);
  });
  mixture.variance /= total_weight;
  return mixture;
}

}  // namespace hmmkit::detail

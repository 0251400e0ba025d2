// The emission concepts for forecasts and residuals: each column's distribution in each state.
#pragma once

#include <hmmkit/emission/concepts.hpp>
#include <hmmkit/emission/tails.hpp>

namespace hmmkit {

/// The marginal moments of one column in one state.
template <std::floating_point Real>
struct Marginal {
  Real mean = 0;
  Real variance = 0;
  /// For an angle. `mean` is then its mean direction, and `variance` is 1 minus the mean cosine about it.
  bool circular = false;
};

/// Can be forecast. `marginal(state, column)` gives a `Marginal`. With a `lookback()`, its mean assumes that
/// the preceding steps are 0, and `slopes(state)` is the matrix that adds their effect: a row per coordinate,
/// and a column per lagged value.
template <class E>
concept ForecastableEmission =
    EmissionPolicy<E> && requires(const E& emission, Index index) {
      { emission.marginal(index, index) } -> std::convertible_to<Marginal<Total<typename E::Scalar>>>;
    } && (!requires(const E& emission) { emission.lookback(); } || requires(const E& emission, Index state) {
      { emission.slopes(state) } -> std::convertible_to<Matrix<typename E::Scalar>>;
    });

/// Has pseudo-residuals. `tails(state, column, row)` gives the `Tails` of the value `row(column)`, which is
/// not missing. `row` is a callable of any type, whose entries are those of a row that `score` receives.
template <class E>
concept CumulativeEmission =
    EmissionPolicy<E> && requires(const E& emission, Index index, typename E::Observation (*row)(Index)) {
      { emission.tails(index, index, row) } -> std::convertible_to<Tails<Total<typename E::Scalar>>>;
    };

}  // namespace hmmkit

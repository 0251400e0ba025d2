// Forecasts of future states and observations. The final weights are ignored.
#pragma once

#include <hmmkit/detail/analysis/forecast_sequences.hpp>
#include <hmmkit/streaming/filter.hpp>

namespace hmmkit {

/// Row h of each table is for h + 1 steps ahead. A table that the emission does not support is empty.
template <class Scalar>
struct Forecast {
  StepMatrix<Scalar> probabilities;         ///< of each state
  StepMatrix<Scalar> means;                 ///< of each column, for a `ForecastableEmission`
  StepMatrix<Scalar> variances;             ///< as `means`, unless the emission has a lookback
  StepMatrix<Scalar> symbol_probabilities;  ///< if the emission has `symbol_probabilities(state)`
};

/// The `horizon` steps that follow a sequence; for several sequences, a vector with a `Forecast` for each.
/// Throws `ImpossibleSequence`.
template <ConstantModel M, Data D>
[[nodiscard]] auto forecast(const M& model, const D& data, Index horizon, const Execution& execution = {}) {
  const detail::Forecaster<M, Forecast<typename M::Scalar>> forecaster{model, horizon};
  const detail::Call<M> call{model, data, detail::Semiring::sum_product, execution};
  auto forecasts = detail::forecast_sequences(forecaster, call.get_problem());
  if constexpr (!Batch<D>) {
    return std::move(forecasts.front());
  } else {
    return forecasts;
  }
}

/// The `horizon` steps that follow those pushed to `filter`.
template <ConstantModel M>
[[nodiscard]] Forecast<typename M::Scalar> forecast(const Filter<M>& filter, Index horizon) {
  using Sum = Total<typename M::Scalar>;
  const detail::Forecaster<M, Forecast<typename M::Scalar>> forecaster{filter.model(), horizon};
  if (filter.steps() == 0) return forecaster.forecast_from_initial();
  const Vector<Sum> probabilities = filter.probabilities().template cast<Sum>();
  Vector<Sum> lagged_values(forecaster.get_lagged_value_count());
  for (Index k = 0; k < lagged_values.size(); ++k)
    lagged_values(k) = detail::convert_observation<Sum>(detail::Span{filter.recent()}[k]);
  return forecaster.forecast_from_step(probabilities, lagged_values);
}

/// The `horizon` steps that follow a step with the state `probabilities`, a row or a column. An emission with
/// a lookback needs the `recent` observations, a row per step, which end with that step.
template <ConstantModel M>
[[nodiscard]] Forecast<typename M::Scalar> forecast_from(const M& model,
                                                         const Matrix<typename M::Scalar>& probabilities,
                                                         Index horizon,
                                                         const Matrix<typename M::Scalar>& recent = {}) {
  const detail::Forecaster<M, Forecast<typename M::Scalar>> forecaster{model, horizon};
  const auto distribution = detail::read_state_distribution(probabilities, model.states());
  const auto lagged_values =
      detail::read_lagged_values(recent, forecaster.get_lagged_value_count(), model.emission().dimension());
  return forecaster.forecast_from_step(distribution, lagged_values);
}

}  // namespace hmmkit

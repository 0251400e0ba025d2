// Pseudo-residuals: the quantile of each observation in its conditional distribution under the model.
#pragma once

#include <hmmkit/detail/analysis/residual_writer.hpp>

namespace hmmkit {

/// What an observation's distribution is conditioned on.
enum class Given {
  past,    ///< The steps before it. Under the true model, the residuals of one column are then independent.
  others,  ///< All other steps of its sequence, and the final weights. Best for detecting outliers.
};

/// Each table has the shape of the data, with NaN where a value is missing or the model conditions on it.
template <class Scalar>
struct Residuals {
  StepMatrix<Scalar> lower;   ///< the probability of a smaller value
  StepMatrix<Scalar> upper;   ///< of a smaller or equal one; the same where the distribution is continuous
  StepMatrix<Scalar> normal;  ///< the standard normal quantile of their midpoint
  Total<Scalar> log_likelihood = 0;
};

/// Uses each column's marginal distribution within its step. Throws `ImpossibleSequence`.
template <ConstantModel M, Data D>
  requires CumulativeEmission<typename M::Emission>
[[nodiscard]] Residuals<typename M::Scalar> pseudo_residuals(const M& model, const D& data,
                                                             Given given = Given::past,
                                                             const Execution& execution = {}) {
  if (given == Given::others && detail::get_emission_lookback(model.emission()) > 0) {
    detail::throw_error<InvalidOption>(
        "given is Given::others, but the emission has a lookback of ",
        detail::get_emission_lookback(model.emission()),
        " steps, so later steps depend on the value itself; expected Given::past");
  }
  const detail::Call<M> call{model, data, detail::Semiring::sum_product, execution};
  Residuals<typename M::Scalar> result;
  detail::ResidualWriter writer{model.emission(), call.get_problem(),
                                detail::collect_annotations(data).allowed, given == Given::others, result};
  result.log_likelihood = detail::sum_scores(
      detail::require_possible(call.get_problem(), detail::run_forward_backward(call.get_problem(), writer)));
  return result;
}

}  // namespace hmmkit

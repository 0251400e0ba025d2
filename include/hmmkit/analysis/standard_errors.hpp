// Standard errors of a fitted model's parameters, from the observed information.
#pragma once

#include <hmmkit/analysis/coordinates.hpp>
#include <hmmkit/analysis/parameter_estimates.hpp>
#include <hmmkit/detail/analysis/observed_information.hpp>

namespace hmmkit {

struct StandardErrorOptions {
  std::vector<Frozen> frozen{};  ///< Parameters that were not fitted, or are to be treated as known.
};

/// Throws `InvalidModel` unless `model` maximises the likelihood of `data`. Takes two E-steps for each free
/// parameter. States with equal emission parameters are treated as tied. An initial distribution that equals
/// the stationary distribution is treated as a function of the transitions.
template <DifferentiableModel M, Data D>
[[nodiscard]] StandardErrors<Total<typename M::Scalar>> standard_errors(
    const M& model, const D& data, const StandardErrorOptions& options = {}, Execution execution = {}) {
  Workspace workspace;
  if (execution.workspace == nullptr) execution.workspace = &workspace;
  const detail::TrainingConstraints constraints = detail::infer_training_constraints(model, options.frozen);
  const detail::CoordinateMap<M> map{model, constraints.extend_to_tied_states(options.frozen)};
  const auto compute_derivatives = [&](const auto& point) {
    return map.compute_gradient(point, data, execution).second;
  };
  return detail::ObservedInformation<M>{map, constraints, compute_derivatives}.compute_standard_errors();
}

}  // namespace hmmkit

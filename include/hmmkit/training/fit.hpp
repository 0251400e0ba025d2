// Training without a starting model.
#pragma once

#include <hmmkit/detail/training/search/fit_corpus.hpp>
#include <hmmkit/training/options.hpp>
#include <hmmkit/training/topology.hpp>

namespace hmmkit {

/// Members that `BaumWelchOptions` also has are documented there.
template <class E>
struct FitOptions {
  Index states = 0;
  std::uint64_t seed = 0;  ///< Equal seeds give bit-identical results for any thread count.
  Topology topology = Topology::ergodic();
  Index starts = 0;  ///< The number of initializations; 0 is automatic, and 1 runs only the baseline.
  bool stationary = false;
  std::vector<std::vector<Index>> tied{};
  Prior prior{};
  double smoothing = weak_smoothing;
  std::vector<double> weights{};
  AllowedStates labels{};
  Index max_iterations = 1000;  ///< for each start
  double tolerance = 1e-6;
  ProgressCallback progress{};  ///< Called after each round of the search.
  Execution execution{};
  EmissionOptions<E> emission{};
};

template <FittableEmission E>
using FitOf = Fit<Model<typename E::Scalar, E>>;

/// Searches for the maximum-likelihood model, discounting any likelihood that comes from a collapsed
/// variance. States are sorted by the policy's `locations()`, such as their means, unless an option
/// distinguishes them. Throws `InvalidData` if `data` has fewer observations than `options.states`.
template <FittableEmission E, Data D>
[[nodiscard]] FitOf<E> fit(const D& data, const FitOptions<E>& options) {
  return detail::fit_corpus<E, detail::DataElement<D>>({std::type_identity<typename E::Observation>{}, data},
                                                       options)
      .fit;
}

/// Fails to compile, with a message that names the member missing from `E`.
template <class E>
  requires(!FittableEmission<E>)
auto fit(const auto& /*data*/, const FitOptions<E>& /*options*/) {
  return detail::diagnose_emission_policy<E>();
}

/// Estimates a model from `labels`, the state at each step. If `options.states` is 0, it is the maximum label
/// plus 1. A label may be `missing`; the unlabelled states are then searched for as in `fit`.
template <FittableEmission E, Data D>
[[nodiscard]] FitOf<E> supervised(const D& data, const AllowedStates& labels, FitOptions<E> options = {}) {
  if (options.states == 0) options.states = detail::count_labelled_states(labels);
  options.labels = labels;
  return fit<E>(data, options);
}

}  // namespace hmmkit

// Model selection over the number of states.
#pragma once

#include <hmmkit/detail/training/search/state_selection.hpp>
#include <hmmkit/forward_backward.hpp>
#include <hmmkit/training/fit.hpp>

namespace hmmkit {

enum class Criterion { aic, bic };

/// The inclusive range of state counts to compare.
struct StateRange {
  Index fewest = 1;
  Index most = 6;
};

template <FittableEmission E>
struct Selection {
  /// One fit per state count, from the minimum that the range and any labels allow. It ends early at the
  /// number of observations, or at a cancelled fit.
  std::vector<FitOf<E>> fits;
  /// For each fit its AIC, its BIC, or minus the log-likelihood of the held-out data. Lower is better.
  std::vector<double> scores;
  /// The index of the lowest score, after adding the penalty by which `fit` ranks each fit.
  std::size_t chosen = 0;

  [[nodiscard]] const FitOf<E>& best() const& { return fits[chosen]; }
  [[nodiscard]] FitOf<E> best() const&& { return fits[chosen]; }
};

/// Fits each state count in `range`, ignoring `options.states`, and compares the fits by `criterion`.
template <FittableEmission E, Data D>
  requires CountableEmission<E>
[[nodiscard]] Selection<E> choose_states(const D& data, StateRange range, const FitOptions<E>& options = {},
                                         Criterion criterion = Criterion::bic) {
  return detail::select_state_count<E, Selection<E>>(data, nullptr, range, options, [&](const FitOf<E>& fit) {
    return std::pair{criterion == Criterion::aic ? fit.aic() : fit.bic(), 2.0};
  });
}

/// As above, but compares the fits by the likelihood of `held_out`. An inferred alphabet includes the symbols
/// of both `data` and `held_out`.
template <FittableEmission E, Data D, Data HeldOut>
[[nodiscard]] Selection<E> choose_states(const D& data, const HeldOut& held_out, StateRange range,
                                         const FitOptions<E>& options = {}) {
  const detail::Corpus corpus{std::type_identity<typename E::Observation>{}, held_out};
  const double observed_weight = corpus.count_observed(0).weight;
  if (observed_weight == 0) {
    detail::throw_error<InvalidData>("held_out: there are no observations to compare the fits on");
  }
  return detail::select_state_count<E, Selection<E>>(data, &corpus, range, options, [&](const FitOf<E>& fit) {
    return std::pair{-static_cast<double>(log_likelihood(fit.model, held_out, options.execution)),
                     observed_weight / fit.steps};
  });
}

}  // namespace hmmkit

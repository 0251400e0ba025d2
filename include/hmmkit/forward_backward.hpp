// Evaluation: how probable the data are, and how probable each state is at each step.
//
// The tables of several sequences are concatenated, as their steps are. Invalid data throw `InvalidData`.
#pragma once

#include <hmmkit/detail/platform/push_macros.hpp>

#include <hmmkit/detail/inference/step_tables.hpp>

namespace hmmkit {

template <class Scalar>
struct Forward {
  StepMatrix<Scalar> log_alpha;  ///< (t, i): log P(steps 0 to t, and state i at t)
  Total<Scalar> log_likelihood = 0;
};

template <class Scalar>
struct Backward {
  StepMatrix<Scalar> log_beta;  ///< (t, i): log P(steps after t | state i at t), final weight included
  Total<Scalar> log_likelihood = 0;
};

template <class Scalar>
struct StateProbabilities {
  StepMatrix<Scalar> probabilities;  ///< a row per step, which sums to one
  Total<Scalar> log_likelihood = 0;
};

/// log P(data), summed over sequences: 0 for no data, -infinity for impossible data.
template <AnyModel M, Data D>
[[nodiscard]] Total<typename M::Scalar> log_likelihood(const M& model, const D& data,
                                                       const Execution& execution = {}) {
  const detail::Call<M> call{model, data, detail::Semiring::sum_product, execution};
  return detail::sum_scores(detail::compute_log_likelihoods(call.get_problem()));
}

template <AnyModel M, Data D>
void log_likelihoods_into(std::vector<Total<typename M::Scalar>>& result, const M& model, const D& data,
                          const Execution& execution = {}) {
  const detail::Call<M> call{model, data, detail::Semiring::sum_product, execution};
  const auto scores = detail::compute_log_likelihoods(call.get_problem());
  result.assign(scores.begin(), scores.end());
}

/// log P(sequence) for each sequence.
template <AnyModel M, Data D>
[[nodiscard]] std::vector<Total<typename M::Scalar>> log_likelihoods(const M& model, const D& data,
                                                                     const Execution& execution = {}) {
  std::vector<Total<typename M::Scalar>> result;
  log_likelihoods_into(result, model, data, execution);
  return result;
}

template <AnyModel M, Data D>
[[nodiscard]] Forward<typename M::Scalar> forward(const M& model, const D& data,
                                                  const Execution& execution = {}) {
  const detail::Call<M> call{model, data, detail::Semiring::sum_product, execution};
  Forward<typename M::Scalar> result;
  result.log_likelihood =
      detail::tabulate_logs(call.get_problem(), detail::Direction::forward, result.log_alpha);
  return result;
}

template <AnyModel M, Data D>
[[nodiscard]] Backward<typename M::Scalar> backward(const M& model, const D& data,
                                                    const Execution& execution = {}) {
  const detail::Call<M> call{model, data, detail::Semiring::sum_product, execution};
  Backward<typename M::Scalar> result;
  result.log_likelihood =
      detail::tabulate_logs(call.get_problem(), detail::Direction::backward, result.log_beta);
  return result;
}

/// P(state at t | steps 0 to t), and the likelihood without the final weights. Throws `ImpossibleSequence`.
template <AnyModel M, Data D>
[[nodiscard]] StateProbabilities<typename M::Scalar> filtered(const M& model, const D& data,
                                                              const Execution& execution = {}) {
  const detail::Call<M> call{model, data, detail::Semiring::sum_product, execution};
  StateProbabilities<typename M::Scalar> result;
  result.log_likelihood = detail::sum_scores(
      detail::tabulate_probabilities(detail::remove_final_weights(call.get_problem()),
                                     detail::Conditioning::filtered, result.probabilities));
  return result;
}

template <AnyModel M, Data D>
void posterior_into(StateProbabilities<typename M::Scalar>& result, const M& model, const D& data,
                    const Execution& execution = {}) {
  const detail::Call<M> call{model, data, detail::Semiring::sum_product, execution};
  result.log_likelihood = detail::sum_scores(detail::tabulate_probabilities(
      call.get_problem(), detail::Conditioning::smoothed, result.probabilities));
}

/// Gamma: P(state at t | the whole sequence). Throws `ImpossibleSequence`.
template <AnyModel M, Data D>
[[nodiscard]] StateProbabilities<typename M::Scalar> posterior(const M& model, const D& data,
                                                               const Execution& execution = {}) {
  StateProbabilities<typename M::Scalar> result;
  posterior_into(result, model, data, execution);
  return result;
}

}  // namespace hmmkit

#include <hmmkit/detail/platform/pop_macros.hpp>

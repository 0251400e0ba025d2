// Baum's auxiliary function Q: the expectation of log P(data, path) under a candidate model, over the
// posterior distribution of paths under the current model. The final weights are ignored.
#pragma once

#include <hmmkit/detail/analysis/candidate_scorer.hpp>

namespace hmmkit {

/// Q from the current model's `statistics`, omitting emission terms that depend on no parameter.
template <ConstantModel M>
  requires SufficientEmission<typename M::Emission>
[[nodiscard]] Total<typename M::Scalar> auxiliary(const M& candidate, const Statistics<M>& statistics) {
  if (statistics.initial.size() != candidate.states() ||
      statistics.layout != candidate.emission().statistics_layout()) {
    detail::throw_error<InvalidData>("statistics has ", statistics.initial.size(),
                                     " states and candidate has ", candidate.states(),
                                     "; expected the same shape: equal state counts and statistics layouts");
  }
  return detail::compute_chain_score(candidate, statistics) +
         candidate.emission().expected_score(statistics.emission);
}

/// Q with all its terms, from one more pass over `data`. Throws `ImpossibleSequence` if a sequence has
/// probability 0 under `current`.
template <ConstantModel M, Data D>
  requires LearnableModel<M>
[[nodiscard]] Total<typename M::Scalar> auxiliary(const M& candidate, const M& current, const D& data,
                                                  const Execution& execution = {}) {
  const typename M::Emission& emission = candidate.emission();
  if (emission.states() != current.emission().states() ||
      !detail::has_same_row_layout(emission, current.emission())) {
    detail::throw_error<InvalidModel>(
        "candidate has ", candidate.states(), " states and current has ", current.states(),
        "; expected equal state counts and emissions that accept the same data");
  }
  const detail::Call<M> call{current, data, detail::Semiring::sum_product, execution};
  Statistics<M> statistics;
  detail::StatisticsAccumulator<M> accumulator{current, call.get_problem(), statistics};
  detail::CandidateScorer<M> scorer{emission, accumulator};
  detail::require_possible(
      call.get_problem(),
      detail::compute_state_probabilities(call.get_problem(), detail::Conditioning::smoothed, scorer));
  accumulator.write_result();
  return detail::compute_chain_score(candidate, statistics) + scorer.compute_total_score();
}

}  // namespace hmmkit

// The terms of Baum's auxiliary function Q.
#pragma once

#include <hmmkit/detail/core/span.hpp>
#include <hmmkit/detail/math/special.hpp>
#include <hmmkit/emission/derivatives.hpp>
#include <hmmkit/training/expectation.hpp>

namespace hmmkit::detail {

/// The terms of Q for the initial distribution and the transitions.
template <ConstantModel M, class Sum = Total<typename M::Scalar>>
Sum compute_chain_score(const M& candidate, const Statistics<M>& statistics) {
  assert(statistics.initial.size() == candidate.states());
  Sum score = 0;
  for (Index i = 0; i < candidate.states(); ++i) {
    score += compute_weighted_log(statistics.initial(i), candidate.log_initial()(i));
    for (typename M::Transition::Counts::InnerIterator entry{statistics.transitions, i}; entry; ++entry) {
      score += compute_weighted_log(
          entry.value(), candidate.get_transition_policy().get_log_probability(entry.row(), entry.col()));
    }
  }
  return score;
}

/// Forwards the posteriors to `accumulator`, and sums the posterior-weighted log-scores of `candidate`.
template <LearnableModel M>
class CandidateScorer final : public ProbabilityConsumer<typename M::Scalar> {
  using Scalar = typename M::Scalar;
  using Sum = Total<Scalar>;

 public:
  CandidateScorer(const typename M::Emission& candidate, StatisticsAccumulator<M>& accumulator)
      : candidate_{candidate}, accumulator_{accumulator} {
    this->task_result_count = accumulator.task_result_count;
    this->counts_transitions = true;
  }

  void set_task_count(Index task_count) override { accumulator_.set_task_count(task_count); }
  void begin_task(Index task) override {
    accumulator_.begin_task(task);
    task_scores_[task] = 0;
  }
  [[nodiscard]] Sum* get_transition_sums(Index task) const override {
    return accumulator_.get_transition_sums(task);
  }

  void consume_probabilities(Index task, const Window& window, Block<const Scalar> probabilities,
                             const void* observations, Scratch& scratch) override {
    accumulator_.consume_probabilities(task, window, probabilities, observations, scratch);
    const Block<Scalar> scores = scratch.block<Scalar>(window.row_count, probabilities.cols());
    score_rows(candidate_, EmissionScorer<typename M::Emission>::get_observations(observations), scores,
               scratch);
    for (Index j = 0; j < scores.cols(); ++j) {
      Sum sum = compute_dot_product(probabilities.data(j), scores.data(j), window.row_count);
      if (!std::isfinite(sum)) {
        sum = 0;
        for (Index r = 0; r < window.row_count; ++r)
          sum += compute_weighted_log<Sum>(probabilities(r, j), scores(r, j));
      }
      task_scores_[task] += sum;
    }
  }

  [[nodiscard]] Sum compute_total_score() const { return sum_scores<Sum>(task_scores_); }

 private:
  const typename M::Emission& candidate_;
  StatisticsAccumulator<M>& accumulator_;
  CheckedArray<Sum, heuristics::max_task_count> task_scores_{};
};

}  // namespace hmmkit::detail

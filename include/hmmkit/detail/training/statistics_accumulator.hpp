// The expectation step: accumulates `Statistics` from the kernel's posteriors.
#pragma once

#include <hmmkit/detail/binding/call.hpp>
#include <hmmkit/detail/kernel/state_probabilities.hpp>
#include <hmmkit/training/statistics.hpp>

namespace hmmkit::detail {

/// Accumulates statistics separately for each task, and merges them in task order.
template <LearnableModel M>
class StatisticsAccumulator final : public ProbabilityConsumer<typename M::Scalar> {
  using Scalar = typename M::Scalar;
  using Sum = Total<Scalar>;

 public:
  StatisticsAccumulator(const M& model, const Problem<Scalar>& problem, Statistics<M>& result)
      : model_{model}, problem_{problem}, result_{result} {
    result.layout = model.emission().statistics_layout();
    result.emission.resize(model.states(), result.layout.columns);
    this->task_result_count = get_chain_sum_count() + result.emission.size();
    this->counts_transitions = true;
  }

  void set_task_count(Index task_count) override {
    task_count_ = task_count;
    chain_sums_ = problem_.get_scratch().template take_span<Sum>(task_count * get_chain_sum_count());
    emission_sums_ =
        problem_.get_scratch().template take_span<Sum>((task_count - 1) * get_emission_sum_count());
  }

  void begin_task(Index task) override {
    std::ranges::fill(get_chain_sums(task), Sum{0});
    std::fill_n(get_emission_sums(task).data(), result_.emission.size(), Sum{0});
  }

  [[nodiscard]] Sum* get_transition_sums(Index task) const override {
    return &get_chain_sums(task)[get_state_sum_count()];
  }

  void consume_probabilities(Index task, const Window& window, Block<const Scalar> probabilities,
                             const void* observations, Scratch& scratch) override {
    const Span<Sum> sums = get_chain_sums(task);
    const Index state_count = probabilities.cols();
    for (Index lane = 0; window.first_step == 0 && lane < window.active_count; ++lane) {
      if (window.get_sequence_step(lane) > 0) continue;
      for (Index j = 0; j < state_count; ++j) sums[j] += probabilities(lane, j);
    }
    for (Index j = 0; !ConstantModel<M> && j < state_count; ++j) {
      sums[state_count + j] += sum_column(probabilities.data(j), probabilities.rows());
    }
    accumulate_rows(model_.emission(), EmissionScorer<typename M::Emission>::get_observations(observations),
                    probabilities, get_emission_sums(task), scratch);
  }

  void write_result() {
    const Span<Sum> sums = get_chain_sums(0);
    for (Index task = 1; task < task_count_; ++task) {
      std::transform(sums.begin(), sums.end(), get_chain_sums(task).begin(), sums.begin(), std::plus{});
      result_.layout.template pool<Sum>(get_emission_sums(0), get_emission_sums(task));
    }
    const Index state_count = model_.states();
    result_.initial = Eigen::Map<const Vector<Sum>>{sums.data(), state_count};
    const auto& transition = model_.get_transition_policy();
    if constexpr (ConstantModel<M>) {
      result_.visits = result_.initial;
      transition.assign_zeros(result_.transitions);
      PairSums<Scalar>::make_view(get_transition_sums(0), problem_.transition)
          .for_each_count(problem_.transition, [&](Index i, Index j, Sum count) {
            result_.transitions.coeffRef(i, j) = count;
            result_.visits(j) += count;
          });
    } else {
      result_.visits = Eigen::Map<const Vector<Sum>>{&sums[state_count], state_count};
      const Index arc_count = problem_.transition.get_weight_count();
      transition.collect_counts(
          {get_transition_sums(0), arc_count, transition.get_sum_column_count(), arc_count},
          get_bound_transition<typename M::Transition>(problem_).get_input_ranges(), result_.transitions);
    }
  }

 private:
  /// The initial counts, and the visits unless they follow from constant transitions' counts.
  [[nodiscard]] Index get_state_sum_count() const { return (ConstantModel<M> ? 1 : 2) * model_.states(); }
  /// Those, and then the transition sums.
  [[nodiscard]] Index get_chain_sum_count() const {
    if constexpr (ConstantModel<M>) {
      return pad_task_results(get_state_sum_count() + PairSums<Scalar>::get_size(problem_.transition));
    } else {
      return pad_task_results(get_state_sum_count() +
                              problem_.transition.get_weight_count() *
                                  model_.get_transition_policy().get_sum_column_count());
    }
  }
  [[nodiscard]] Index get_emission_sum_count() const { return pad_task_results(result_.emission.size()); }

  [[nodiscard]] Span<Sum> get_chain_sums(Index task) const {
    return chain_sums_.subspan(task * get_chain_sum_count(), get_chain_sum_count());
  }
  [[nodiscard]] Block<Sum> get_emission_sums(Index task) const {
    if (task == 0) return result_.emission;
    return {emission_sums_.subspan((task - 1) * get_emission_sum_count(), get_emission_sum_count()).data(),
            model_.states(), result_.emission.cols(), model_.states()};
  }

  const M& model_;
  const Problem<Scalar>& problem_;
  Statistics<M>& result_;
  Index task_count_ = 0;
  Span<Sum> chain_sums_;
  Span<Sum> emission_sums_;  // of the tasks after the first, which uses `result_`
};

/// Returns each sequence's log-likelihood. `sequence_weights`, each from 0 to 1, apply to the counts only.
template <LearnableModel M>
Span<const Total<typename M::Scalar>> compute_statistics(
    const M& model, const Problem<typename M::Scalar>& problem, Statistics<M>& result,
    const typename M::Scalar* sequence_weights = nullptr) {
  StatisticsAccumulator<M> accumulator{model, problem, result};
  accumulator.sequence_weights = sequence_weights;
  const auto scores =
      require_possible(problem, compute_state_probabilities(problem, Conditioning::smoothed, accumulator));
  result.log_likelihood = sum_scores(scores);
  accumulator.write_result();
  return scores;
}

}  // namespace hmmkit::detail

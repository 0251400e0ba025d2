// Accumulates the gradient of the log-likelihood from the tables of the forward and backward passes.
#pragma once

#include <hmmkit/detail/analysis/state_mask.hpp>
#include <hmmkit/detail/emission/domain.hpp>
#include <hmmkit/detail/kernel/derivatives.hpp>
#include <hmmkit/emission/derivatives.hpp>
#include <hmmkit/training/expectation.hpp>

namespace hmmkit::detail {

/// Accumulates derivatives separately for each task, and merges them in task order. `allowed` and
/// `posterior_writer` may be null.
template <ConstantModel M>
class GradientAccumulator final : public TableConsumer<typename M::Scalar> {
  using Scalar = typename M::Scalar;
  using Sum = Total<Scalar>;
  using Emission = typename M::Emission;
  // The zeros of a dense matrix have derivatives too, even if the kernel skips them.
  static constexpr PairLayout pair_layout =
      is_sparse<typename M::Transition::Storage> ? PairLayout::arcs : PairLayout::square;

 public:
  GradientAccumulator(const M& model, const Problem<Scalar>& problem, const AllowedStates* allowed,
                      ProbabilityConsumer<Scalar>* posterior_writer)
      : model_{model},
        problem_{problem},
        allowed_{allowed},
        posterior_writer_{posterior_writer},
        backward_operator_{problem.transition.get_operator(Direction::backward, Semiring::sum_product)},
        entry_count_{static_cast<Index>(get_stored_count(model.transition()))} {
    if constexpr (DifferentiableEmission<Emission>) {
      layout_ = model.emission().statistics_layout();
      tables_ = model.emission().parameter_tables();
    }
    for (const ParameterTable<Sum>& table : tables_) {
      for (Index index = 0; !has_near_zero_ && index < table.values.size(); ++index)
        has_near_zero_ = is_near_zero_entry(table, index);
    }
    this->forward_tables = {.predictions = has_near_zero_, .updated = true};
    this->backward_tables = {.predictions = true, .next_updated = true};
    this->task_result_count = pad_task_results(get_chain_sum_count() + model.states() * layout_.columns);
  }

  void set_task_count(Index task_count) override {
    task_count_ = task_count;
    task_sums_ = problem_.get_scratch().template take<Sum>(task_count * this->task_result_count);
    if (has_near_zero_) near_zero_sums_.resize(static_cast<std::size_t>(task_count) * tables_.size());
  }

  void begin_task(Index task) override {
    std::fill_n(get_initial_sums(task), this->task_result_count, Sum{0});
    for (std::size_t k = 0; has_near_zero_ && k < tables_.size(); ++k)
      get_near_zero_sums(task)[k].setZero(tables_[k].values.rows(), tables_[k].values.cols());
  }

  void consume_tables(Index task, const Window& window, const WindowTables<Scalar>& tables,
                      Scratch& scratch) override {
    [[maybe_unused]] const auto& x = EmissionScorer<Emission>::get_observations(tables.scores.observations);
    differentiate_start(problem_, window, tables, get_initial_sums(task));
    if constexpr (NearZeroDifferentiableEmission<Emission>) {
      if (has_near_zero_) {
        const Table<Scalar> score_derivatives = differentiate_scores(window, tables, scratch);
        const Block<Scalar> exponents = round_exponents(score_derivatives, scratch);
        mask_disallowed_states(allowed_, problem_, window, exponents);
        model_.emission().add_faint_derivatives(
            x, Sensitivities<Scalar>{score_derivatives.mantissa, exponents, tables.scores.log_factors},
            get_near_zero_sums(task), scratch);
      }
    }
    const Block<const Scalar> gamma = compute_posteriors<PairTerm::derivative>(
        backward_operator_, window,
        {tables.forward.updated, tables.backward.predictions, tables.backward.next_updated},
        get_pair_sums(task), scratch);
    if constexpr (DifferentiableEmission<Emission>)
      accumulate_rows(model_.emission(), x, gamma, get_statistics(task), scratch);
    if (posterior_writer_ != nullptr)
      posterior_writer_->consume_probabilities(task, window, gamma, tables.scores.observations, scratch);
  }

  /// `Result` is a `Gradient`.
  template <class Result>
  void write_result(Result& result) {
    for (Index task = 1; task < task_count_; ++task) {
      std::transform(get_initial_sums(0), get_initial_sums(0) + get_chain_sum_count(), get_initial_sums(task),
                     get_initial_sums(0), std::plus{});
      layout_.pool<Sum>(get_statistics(0), get_statistics(task));
      for (std::size_t k = 0; has_near_zero_ && k < tables_.size(); ++k)
        get_near_zero_sums(0)[k] += get_near_zero_sums(task)[k];
    }
    result.initial = Eigen::Map<const Vector<Sum>>{get_initial_sums(0), model_.states()};
    model_.get_transition_policy().assign_zeros(result.transition);
    for (Index index = 0; index < entry_count_; ++index) {
      get_stored_entries(result.transition)[get_storage_offset(result.transition, index)] =
          get_pair_sums(0).get_derivative(index);
    }
    if constexpr (DifferentiableEmission<Emission>) {
      std::vector<Matrix<Sum>> derivatives = model_.emission().derivatives(get_statistics(0));
      for (std::size_t k = 0; k < tables_.size(); ++k) {
        Matrix<Sum>& table = result.emission[tables_[k].name] = std::move(derivatives[k]);
        for (Index index = 0; is_logarithmic(tables_[k].domain) && index < table.size(); ++index)
          table(index) = is_near_zero_entry(tables_[k], index) ? get_near_zero_sums(0)[k](index)
                                                               : table(index) / tables_[k].values(index);
      }
    }
  }

 private:
  static bool is_near_zero_entry(const ParameterTable<Sum>& table, Index index) {
    return NearZeroDifferentiableEmission<Emission> && is_near_zero<Scalar>(table.values(index)) &&
           (table.domain == Domain::distribution || table.domain == Domain::not_negative);
  }

  [[nodiscard]] Index get_chain_sum_count() const { return model_.states() + 2 * entry_count_; }
  [[nodiscard]] Sum* get_initial_sums(Index task) const {
    assert(task >= 0 && task < task_count_);
    return task_sums_ + task * this->task_result_count;
  }
  [[nodiscard]] PairSums<Scalar> get_pair_sums(Index task) const {
    return {pair_layout, get_initial_sums(task) + model_.states(),
            get_initial_sums(task) + model_.states() + entry_count_};
  }
  [[nodiscard]] Block<Sum> get_statistics(Index task) const {
    return {get_initial_sums(task) + get_chain_sum_count(), model_.states(), layout_.columns,
            model_.states()};
  }
  [[nodiscard]] std::span<Matrix<Sum>> get_near_zero_sums(Index task) {
    return {near_zero_sums_.data() + task * std::ssize(tables_), tables_.size()};
  }

  const M& model_;
  const Problem<Scalar>& problem_;
  const AllowedStates* allowed_;
  ProbabilityConsumer<Scalar>* posterior_writer_;
  Operator<Scalar> backward_operator_;
  Index entry_count_;
  StatisticsLayout layout_;
  std::vector<ParameterTable<Sum>> tables_;
  bool has_near_zero_ = false;
  Index task_count_ = 0;
  // For each task: the initial and the transition derivatives, then the emission's statistics.
  Sum* task_sums_ = nullptr;
  std::vector<Matrix<Sum>> near_zero_sums_;
};

}  // namespace hmmkit::detail

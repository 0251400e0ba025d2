// The implementation of `OnlineEm`.
#pragma once

#include <hmmkit/detail/core/span.hpp>
#include <hmmkit/detail/training/column_analysis.hpp>
#include <hmmkit/detail/training/missing_code.hpp>
#include <hmmkit/detail/training/model_pseudo_counts.hpp>
#include <hmmkit/detail/training/updater.hpp>

namespace hmmkit::detail {

/// `OnlineEm` documents the public members.
template <LearnableModel M>
  requires ConstantModel<M>
class OnlineTrainer {
  using Sum = Total<typename M::Scalar>;

 public:
  OnlineTrainer(M model, BaumWelchOptions options, double decay, double min_step_size)
      : model_{std::move(model)},
        decay_{decay},
        min_step_size_{min_step_size},
        options_{std::make_shared<BaumWelchOptions>(std::move(options))},
        summary_{model_.emission(), options_->prior},
        weights_(model_.states(), {.start = get_min_weight()}) {}

  [[nodiscard]] const M& get_model() const { return model_; }

  template <Data D>
  Sum add_batch(const D& batch) {
    Corpus corpus{std::type_identity<typename M::Emission::Observation>{}, batch};
    if (corpus.get_step_count() == 0) return 0;
    Statistics<M> batch_statistics = expectation(model_, batch, options_->execution);
    const Sum log_likelihood = batch_statistics.log_likelihood;
    resolve_missing_codes(corpus, model_.emission());
    TrainingDataSummary summary = summary_;
    summary.add_corpus(corpus);
    summary.check_counts();
    if (start_ == nullptr) {
      start_ = std::make_shared<const StartingState>(
          StartingState{{model_, *options_, summary, {}},
                        make_chain_pseudo_counts(model_, start_departure_count),
                        make_emission_pseudo_counts(model_.emission())});
    }
    batch_statistics += pending_;
    if (batch_statistics.visits.sum() <
        static_cast<Sum>(steps_per_dimension * model_.states() * model_.emission().dimension())) {
      pending_ = std::move(batch_statistics);
    } else {
      apply_update(std::move(batch_statistics), summary);
    }
    summary_ = std::move(summary);
    return log_likelihood;
  }

  void flush_pending() {
    if (pending_.visits.size() > 0) apply_update(pending_, summary_);
  }

 private:
  /// The minimum size of an update, in steps per state and dimension.
  static constexpr Index steps_per_dimension = 20;
  /// The permanent pseudo-count of each row of the starting transitions, which keeps rare transitions
  /// possible.
  static constexpr Sum start_departure_count = 10;

  /// The values that depend only on the starting model.
  struct StartingState {
    Updater<M> updater;
    Statistics<M> chain_pseudo_counts;
    Matrix<Sum> emission_pseudo_counts;  // may be empty
  };

  /// The weights of a state's emission statistics, in observations.
  struct StateWeights {
    Sum start = 0;     // of the starting model
    Sum running = 0;   // in the running statistics
    Sum observed = 0;  // in all batches so far
  };

  /// The observation weight at which the data determine a state's emission. It is 0 for a single state, which
  /// cannot lose observations to another.
  [[nodiscard]] Sum get_min_weight() const {
    const auto state_count = static_cast<Sum>(model_.states());
    return static_cast<Sum>(steps_per_dimension * model_.emission().dimension()) * (state_count - 1) /
           state_count;
  }

  [[nodiscard]] std::shared_ptr<const Updater<M>> make_updater(const TrainingDataSummary& summary) const {
    // A column that is constant or dependent so far may vary in later batches.
    std::vector<ColumnConstraint> constraints = ColumnAnalysis{summary, model_.emission()}.get_constraints();
    for (ColumnConstraint& column : constraints) column.dependence.reset();
    auto updater = std::make_shared<Updater<M>>(start_->updater);
    updater->set_data(summary, std::move(constraints));
    return updater;
  }

  void apply_update(Statistics<M> batch_statistics, const TrainingDataSummary& summary) {
    const double step_size =
        std::max(std::pow(static_cast<double>(update_count_ + 1), -decay_), min_step_size_);
    // The reciprocal of the effective number of batches in the running average.
    const double squared_weight_sum =
        step_size * step_size + (1 - step_size) * (1 - step_size) * squared_weight_sum_;
    const Sum min_weight = get_min_weight();
    const Sum observed_fraction =
        (summary.get_size().observed_weight - applied_weight_) / batch_statistics.visits.sum();
    const auto scale_row = [&](Matrix<Sum>& statistics, Index j, Sum factor) {
      if (statistics.size() > 0)
        batch_statistics.layout.template scale<Sum>(Block<Sum>{statistics}.middle_rows(j, 1), factor);
    };

    Statistics<M> running = running_;
    running *= 1 - step_size;
    running.emission = running_.emission;
    Statistics<M> pseudo_counts = start_->chain_pseudo_counts;
    const bool has_pseudo_counts = start_->emission_pseudo_counts.size() > 0;
    if (has_pseudo_counts) pseudo_counts.emission = start_->emission_pseudo_counts;
    CheckedVector<StateWeights> weights = weights_;
    std::vector<bool> is_kept;
    for (Index j = 0; j < model_.states(); ++j) {
      StateWeights& state = weights[j];
      const Sum added_weight = observed_fraction * batch_statistics.visits(j);
      // A state's statistics decay only as far as new observations keep it at `min_weight`.
      const Sum deficit = min_weight * squared_weight_sum - step_size * added_weight;
      const Sum retention =
          state.running > 0 ? std::clamp<Sum>(deficit / state.running, 1 - step_size, 1) : 1 - step_size;
      state = {
          .start = added_weight > 0 ? state.start * min_weight / (min_weight + added_weight) : state.start,
          .running = retention * state.running + step_size * added_weight,
          .observed = state.observed + added_weight};
      scale_row(running.emission, j, retention);
      scale_row(pseudo_counts.emission, j, state.start);
      // Sampled pseudo-observations are inexact, so a state that the data have not visited is not updated.
      is_kept.push_back(state.observed < (has_pseudo_counts ? min_weight / 100 : min_weight));
    }
    batch_statistics *= step_size;
    running += batch_statistics;

    // The prior and the starting model are weighted relative to all the steps so far.
    Statistics<M> total = running;
    total *= summary.get_size().weight / running.visits.sum();
    total += pseudo_counts;
    // The updater's inputs from `summary` converge as the data grow, so it is rebuilt only when the step
    // count doubles, unless a prior or a variance floor depends on the data.
    std::shared_ptr<const Updater<M>> updater = updater_;
    const bool is_stale = updater == nullptr || summary.get_size().step_count >= 2 * analyzed_step_count_ ||
                          options_->prior.emission > 0 || updater->has_min_variances();
    if (is_stale) updater = make_updater(summary);
    UpdateReport report;
    model_ = (*updater)(model_, total, report, is_kept);

    updater_ = std::move(updater);
    if (is_stale) analyzed_step_count_ = summary.get_size().step_count;
    running_ = std::move(running);
    pending_ = {};
    weights_ = std::move(weights);
    squared_weight_sum_ = squared_weight_sum;
    applied_weight_ = summary.get_size().observed_weight;
    ++update_count_;
  }

  M model_;
  double decay_;
  double min_step_size_;
  std::shared_ptr<const BaumWelchOptions> options_;
  std::shared_ptr<const StartingState> start_;
  std::shared_ptr<const Updater<M>> updater_;
  TrainingDataSummary summary_;
  CheckedVector<StateWeights> weights_;
  Statistics<M> running_;
  Statistics<M> pending_;
  Index update_count_ = 0;
  Index analyzed_step_count_ = 0;  // when `updater_` was made
  double squared_weight_sum_ = 0;
  double applied_weight_ = 0;  // of the observed steps that are not in `pending_`
};

}  // namespace hmmkit::detail

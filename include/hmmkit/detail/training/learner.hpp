// Combines an expectation step and a maximization step for the EM loop.
#pragma once

#include <hmmkit/detail/core/span.hpp>
#include <hmmkit/detail/training/column_analysis.hpp>
#include <hmmkit/detail/training/em_optimizer.hpp>
#include <hmmkit/detail/training/missing_code.hpp>
#include <hmmkit/detail/training/updater.hpp>

namespace hmmkit::detail {

/// A state is undersampled if its expected observation count per dimension is below this.
inline constexpr double min_observations_per_dimension = 5;

/// Computes the statistics of all the data under a model. If `is_last`, only the log-likelihood is required.
/// The data may be in memory, on disk or on other machines.
template <LearnableModel M>
using ExpectationStep = std::function<void(Statistics<M>&, const M&, bool is_last, const Execution&)>;

template <LearnableModel M>
class Learner {
  using Sum = Total<typename M::Scalar>;

 public:
  struct TypedEstimate final : Estimate<Sum> {
    TypedEstimate(const Learner& owner, M estimated_model)
        : learner{owner}, model{std::move(estimated_model)} {}

    [[nodiscard]] EstimatePointer<Sum> compute_next_estimate(const Estimate<Sum>& source, bool is_last,
                                                             const Execution& execution) const override {
      return learner.compute_updated_estimate(model, downcast_estimate(source).statistics, is_last,
                                              execution);
    }

    [[nodiscard]] Sum evaluate_with_variances(const Matrix<double>& variances) const override {
      UpdateReport report;
      Statistics<M> updated_statistics;
      learner.step_(updated_statistics, learner.updater_(model, statistics, report, {}, variances), true,
                    {.threads = 1});
      return updated_statistics.log_likelihood;
    }

    [[nodiscard]] IdenticalStates find_identical_states() const override {
      return learner.find_identical_states(*this);
    }

    const Learner& learner;
    M model;
    Statistics<M> statistics;
  };

  static const TypedEstimate& downcast_estimate(const Estimate<Sum>& estimate) {
    return static_cast<const TypedEstimate&>(estimate);
  }

  /// `observed_fraction` is the fraction of steps that are not missing. `updater` and `options` must outlive
  /// the learner.
  Learner(const Updater<M>& updater, const BaumWelchOptions& options, ExpectationStep<M> step,
          double observed_fraction = 1)
      : updater_{updater}, options_{options}, step_{std::move(step)}, observed_fraction_{observed_fraction} {
    if (options.max_iterations < 0)
      throw_error<InvalidOption>("max_iterations is ", options.max_iterations,
                                 "; expected max_iterations >= 0");
    if (std::isnan(options.tolerance)) throw_error<InvalidOption>("tolerance is NaN; expected a number");
  }

  [[nodiscard]] EstimatePointer<Sum> evaluate_model(const M& model, const Execution& execution) const {
    return run_expectation_step(std::make_unique<TypedEstimate>(*this, model), false, execution);
  }

  [[nodiscard]] EstimatePointer<Sum> compute_updated_estimate(const M& model, const Statistics<M>& statistics,
                                                              bool is_last,
                                                              const Execution& execution) const {
    EstimatePointer<Sum> next =
        run_expectation_step(run_maximization_step(model, statistics, is_last), is_last, execution);
    if constexpr (requires { statistics.transitions.trial_step_length; })
      run_line_search(next, model, statistics, is_last, execution);
    return next;
  }

  [[nodiscard]] Fit<M> make_fit(const EmOptimizer<Sum>& optimizer) const {
    const TypedEstimate& best = downcast_estimate(optimizer.get_best_estimate());
    const bool is_undetermined =
        best.has_undersampled_state || best.find_identical_states() != IdenticalStates::none;
    return {best.model,
            best.log_likelihood,
            optimizer.get_history(),
            optimizer.get_iteration_count(),
            optimizer.get_stop_reason(),
            best.is_floored,
            !best.is_floored && !is_undetermined,
            best.is_collapsed() ? 2
            : is_undetermined   ? 1
                                : 0,
            static_cast<double>(sum_visits(best)),
            updater_.get_free_parameter_count()};
  }

  /// Runs EM from `model` until it stops.
  [[nodiscard]] EmOptimizer<Sum> run_em(const M& model, Acceleration acceleration) const {
    Workspace workspace;
    Execution execution = options_.execution;
    if (execution.workspace == nullptr) execution.workspace = &workspace;
    EstimatePointer<Sum> start = evaluate_model(model, execution);
    if (updater_.needs_initial_update()) start = start->compute_next_estimate(*start, false, execution);
    EmOptimizer<Sum> optimizer{std::move(start), acceleration, options_.max_iterations, options_.tolerance};
    optimizer.run_to_completion(options_.progress, execution);
    return optimizer;
  }

 private:
  /// Bounds the doubling in `run_line_search`.
  static constexpr Sum max_trial_step_length = static_cast<Sum>(1e18);

  [[nodiscard]] std::unique_ptr<TypedEstimate> run_maximization_step(const M& model,
                                                                     const Statistics<M>& statistics,
                                                                     bool is_last) const {
    std::vector<SpreadEstimate> spreads;
    UpdateReport report{.spreads = &spreads};
    auto next = std::make_unique<TypedEstimate>(*this, updater_(model, statistics, report));
    next->is_floored = report.floored;
    next->has_unreported_collapse = report.has_unreported_collapse;
    next->spreads = std::move(spreads);
    if (is_last) next->statistics.visits = statistics.visits;  // in case the step leaves them out
    return next;
  }

  /// States with equal scores on a sample may differ in rare events. They are identical only if pooling their
  /// statistics also preserves the likelihood of all the data.
  [[nodiscard]] IdenticalStates find_identical_states(const TypedEstimate& estimate) const {
    const M& model = estimate.model;
    if (model.states() == 1) return IdenticalStates::none;
    const CheckedVector<Index> matches = updater_.match_states(model, estimate.statistics.visits);
    CheckedVector<Index> group_sizes(std::ssize(matches));
    for (const Index match : matches) ++group_sizes[match];
    const auto duplicate_count = std::ranges::count(group_sizes, 0);
    if (duplicate_count == 0) return IdenticalStates::none;

    Statistics<M> pooled = estimate.statistics;
    if (pooled.emission.size() == 0) step_(pooled, model, false, {.threads = 1});
    const auto get_row = [&](Index j) { return Block<Sum>{pooled.emission}.middle_rows(j, 1); };
    for (Index j = 0; j < model.states(); ++j) {
      if (matches[j] != j) pooled.layout.template pool<Sum>(get_row(matches[j]), get_row(j));
    }
    for (Index j = 0; j < model.states(); ++j) {
      if (matches[j] == j)
        pooled.layout.template scale<Sum>(get_row(j), 1 / static_cast<Sum>(group_sizes[j]));
      for (Index k = 0; k < pooled.emission.cols(); ++k)
        pooled.emission(j, k) = pooled.emission(matches[j], k);
    }
    UpdateReport report;
    Statistics<M> merged;
    step_(merged, updater_(model, pooled, report), true, {.threads = 1});
    const Sum tolerance =
        estimate.rounding_tolerance + updater_.get_mean_weight() * static_cast<Sum>(duplicate_count);
    if (merged.log_likelihood < estimate.log_likelihood - tolerance) return IdenticalStates::none;
    return duplicate_count + 1 == model.states() ? IdenticalStates::all : IdenticalStates::some;
  }

  /// One outlying covariate can make the step with a guaranteed gain very short. So longer steps are
  /// evaluated on the data: the Newton step, doubled while the objective increases, or else shortened until
  /// it does.
  void run_line_search(EstimatePointer<Sum>& best, const M& model, Statistics<M> statistics, bool is_last,
                       const Execution& execution) const {
    const auto safe_coefficients = downcast_estimate(*best).model.transition().get_coefficients();
    Sum& step_length = statistics.transitions.trial_step_length;
    for (bool has_improved = false, is_growing = true; step_length < max_trial_step_length;) {
      step_length = step_length == 0 ? 1 : is_growing ? 2 * step_length : step_length / 4;
      EstimatePointer<Sum> trial;
      try {
        auto next = run_maximization_step(model, statistics, is_last);
        if (next->model.transition().get_coefficients() == safe_coefficients) return;
        trial = run_expectation_step(std::move(next), is_last, execution);
      } catch (const Error&) {  // the model is invalid, or the data are impossible under it
        trial = nullptr;
      }
      const bool is_improvement = trial != nullptr && trial->objective > best->objective;
      if (is_improvement) best = std::move(trial);
      if (is_improvement ? !is_growing : has_improved) return;
      has_improved = is_growing = is_improvement;
    }
  }

  static Sum sum_visits(const Estimate<Sum>& estimate) {
    Sum total = 0;
    for (const Sum visits : estimate.counts.visits) total += visits;
    return total;
  }

  EstimatePointer<Sum> run_expectation_step(std::unique_ptr<TypedEstimate> estimate, bool is_last,
                                            const Execution& execution) const {
    step_(estimate->statistics, estimate->model, is_last, execution);
    estimate->counts = make_counts_view(estimate->statistics);
    estimate->log_likelihood = estimate->statistics.log_likelihood;
    estimate->objective = estimate->log_likelihood + updater_.compute_log_prior(estimate->model);
    // Smoothing is not part of the objective, and can therefore lower it slightly.
    estimate->rounding_tolerance =
        16 * std::numeric_limits<typename M::Scalar>::epsilon() *
            (std::abs(estimate->objective) + sum_visits(*estimate)) +
        100 * options_.smoothing *
            static_cast<Sum>(estimate->counts.transitions.size() +
                             static_cast<std::size_t>(estimate->statistics.emission.size()));
    // Scores under a floored spread are differences of terms near 1e12 in some families.
    if (estimate->is_floored) estimate->rounding_tolerance += static_cast<Sum>(1e-3) * sum_visits(*estimate);
    const double min_observation_count =
        min_observations_per_dimension * static_cast<double>(estimate->model.emission().dimension());
    for (const Sum visits : estimate->counts.visits) {
      estimate->has_undersampled_state = estimate->has_undersampled_state ||
                                         visits * observed_fraction_ < min_observation_count * (1 - 1e-6);
    }
    return estimate;
  }

  const Updater<M>& updater_;
  const BaumWelchOptions& options_;
  ExpectationStep<M> step_;
  double observed_fraction_;
};

/// Trains `model` on data of `size`, which only `step` accesses.
template <LearnableModel M>
Fit<M> train_with_expectation_step(const M& model, const Updater<M>& updater, const BaumWelchOptions& options,
                                   const DataSize& size, Acceleration acceleration, ExpectationStep<M> step) {
  const Learner<M> learner{updater, options, std::move(step), size.observed_weight / size.weight};
  Fit<M> fit = learner.make_fit(learner.run_em(model, acceleration));
  fit.steps = size.observed_weight;
  return fit;
}

/// Trains a model on data in memory, with the expectation step `(statistics, model, data, is_last,
/// execution)`.
template <LearnableModel M, Data D, class Step>
Fit<M> train_model(const M& model, const D& data, const BaumWelchOptions& options, Acceleration acceleration,
                   const Step& step) {
  Corpus corpus{std::type_identity<typename M::Emission::Observation>{}, data};
  corpus.attach_annotations(options.weights, options.labels, model.states(), get_input_column_count(model));
  corpus.require_steps();
  resolve_missing_codes(corpus, model.emission());
  TrainingDataSummary summary{model.emission(), options.prior};
  summary.add_corpus(corpus);
  const Updater<M> updater{model, options, summary, find_constraints(summary, model.emission(), corpus)};
  const auto corpus_step = [&](Statistics<M>& statistics, const M& current, bool is_last,
                               const Execution& execution) {
    step(statistics, current, CorpusOf<DataElement<D>>{corpus}, is_last, execution);
  };
  return train_with_expectation_step<M>(model, updater, options, summary.get_size(), acceleration,
                                        corpus_step);
}

}  // namespace hmmkit::detail

// The maximisation step under priors and constraints.
#pragma once

#include <hmmkit/detail/core/span.hpp>
#include <hmmkit/detail/emission/parts.hpp>
#include <hmmkit/detail/training/emission_constraints.hpp>
#include <hmmkit/detail/training/emission_prior.hpp>
#include <hmmkit/detail/training/expectation_steps.hpp>
#include <hmmkit/detail/training/identical_states.hpp>

namespace hmmkit::detail {

template <LearnableModel M>
Counts<Total<typename M::Scalar>> make_counts_view(Statistics<M>& statistics) {
  const auto get_entries = [](auto& table) {
    return std::span{get_stored_entries(table), get_stored_count(table)};
  };
  return {get_entries(statistics.initial), get_entries(statistics.transitions),
          get_entries(statistics.visits), statistics.emission, &statistics.layout};
}

/// Updates models with the structure of a starting model, whose zeros are structural. `options` must outlive
/// it.
template <LearnableModel M>
class Updater {
  using Scalar = typename M::Scalar;
  using Sum = Total<Scalar>;
  using Emission = typename M::Emission;
  using Observation = typename Emission::Observation;

 public:
  /// `summary` and `constraints` describe all the data. `alphabets` are those that `start` is compressed to.
  Updater(const M& start, const BaumWelchOptions& options, const TrainingDataSummary& summary,
          std::vector<ColumnConstraint> constraints, const Alphabets& alphabets = {})
      : options_{options},
        chain_constraints_{options, start.states(), options.smoothing * summary.get_mean_weight()},
        emission_constraints_{options, start.states(), get_parameter_groups(start, 0),
                              FreezableEmission<Emission>} {
    for (Index j = 0; j < start.states(); ++j) {
      if (options.stationary || start.log_initial()(j) > -infinity<Scalar>)
        chain_constraints_.add_entry(chain_constraints_.initial_row, j, j);
    }
    add_transition_entries(start.get_transition_policy());
    Index count = chain_constraints_.get_free_parameter_count();
    for (Index j = 0; j < start.states(); ++j)
      count += emission_constraints_.count_free_parameters(j, get_parameter_groups(start, j));
    if (CountableEmission<Emission>) free_parameter_count_ = static_cast<double>(count);

    const PseudoObservations& observations = options.prior.observations;
    if (observations.values.rows() != observations.weights.rows() ||
        observations.values.size() * observations.weights.size() < observations.values.rows()) {
      throw_error<InvalidOption>("prior.observations.values is ", observations.values.rows(), " x ",
                                 observations.values.cols(), " and prior.observations.weights is ",
                                 observations.weights.rows(), " x ", observations.weights.cols(),
                                 "; expected one nonempty row of weights for each nonempty row of values");
    }
    check_counts("prior.observations.weights", observations.weights, observations.values.rows(),
                 observations.weights.cols() == 1 ? 1 : start.states());
    if (options.prior.emission > 0) {
      outcomes_ = weight_outcomes(get_outcomes(start.emission()), options.prior.emission, alphabets,
                                  &Alphabet::get_prior_size);
    } else if (SmoothableEmission<Emission> && options.smoothing > 0) {
      smoothing_ = make_zero_statistics(start).emission;
      add_pseudo_observations(
          smoothing_, start,
          weight_outcomes(get_outcomes(start.emission()), options.smoothing * summary.get_mean_weight(),
                          alphabets, &Alphabet::get_class_size));
    }
    set_data(summary, std::move(constraints));
  }

  /// Replaces what depends on the data, as more of them arrive.
  void set_data(const TrainingDataSummary& summary, std::vector<ColumnConstraint> constraints) {
    summary.check_counts();
    column_constraints_ = std::move(constraints);
    for (ColumnConstraint& column : column_constraints_) {
      // The caller's pseudo-observations need not be constant or dependent where the data are.
      if (options_.prior.observations.values.size() > 0) column = {.robust_variance = column.robust_variance};
    }
    mean_weight_ = summary.get_mean_weight();
    probe_ = summary.get_sample().get_rows(TrainingDataSummary::probe_row_count);
    if (options_.prior.emission > 0)
      data_prior_ = make_data_prior(summary, outcomes_.values, options_.prior.emission);
  }

  [[nodiscard]] double get_free_parameter_count() const { return free_parameter_count_; }
  /// Whether a model may violate the constraints until it has been updated once.
  [[nodiscard]] bool needs_initial_update() const { return options_.stationary || !options_.tied.empty(); }

  /// The log-prior, up to an additive constant.
  [[nodiscard]] Sum compute_log_prior(const M& model) const {
    const Sum chain_log_prior =
        chain_constraints_.compute_log_prior(model.log_initial().data(), get_log_transitions(model));
    if (!has_pseudo_observations()) return chain_log_prior;
    Matrix<Sum> unused = make_zero_statistics(model).emission;
    return chain_log_prior + add_prior(unused, model);
  }

  /// `is_kept` is empty, or marks the states whose emissions stay as they are. `forced_variances` are as in
  /// `Held`.
  [[nodiscard]] M operator()(const M& model, const Statistics<M>& statistics, UpdateReport& report,
                             const std::vector<bool>& is_kept = {},
                             Block<const double> forced_variances = {}) const {
    if (chain_constraints_.is_unconstrained() && emission_constraints_.is_unconstrained() &&
        !has_pseudo_observations() && is_kept.empty())
      return maximize_parameters(model, statistics, forced_variances, report);
    Statistics<M> constrained = statistics;
    const Scalar* probabilities = nullptr;
    if constexpr (ConstantModel<M>) probabilities = get_stored_entries(model.transition());
    chain_constraints_.apply_constraints(make_counts_view(constrained), probabilities);
    add_prior(constrained.emission, model);
    if (smoothing_.size() > 0) constrained.layout.template pool<Sum>(constrained.emission, smoothing_);
    emission_constraints_.apply_constraints(constrained.emission, constrained.layout, is_kept);
    return check_tied_states(maximize_parameters(model, constrained, forced_variances, report));
  }

  /// For each state, a lower state with the same scores on the probe that training could distinguish from it,
  /// or the state itself.
  [[nodiscard]] CheckedVector<Index> match_states(const M& model, const Vector<Sum>& visits) const {
    const Matrix<double> scores = score_probe(model);
    return StateComparison{scores, visits.template cast<double>() / mean_weight_}.match_states(
        [&](Index a, Index b) {
          return emission_constraints_.are_constrained_equal(a, b, get_parameter_groups(model, a));
        });
  }

  [[nodiscard]] bool has_min_variances() const {
    return std::ranges::any_of(column_constraints_,
                               [](const ColumnConstraint& column) { return column.min_variance > 0; });
  }
  [[nodiscard]] double get_mean_weight() const { return mean_weight_; }

 private:
  [[nodiscard]] M maximize_parameters(const M& model, const Statistics<M>& statistics,
                                      Block<const double> forced_variances, UpdateReport& report) const {
    const Held update_constraints{
        FreezableEmission<Emission> ? emission_constraints_.get_frozen_mask().flags : Block<const int>{},
        column_constraints_, forced_variances};
    return model.updated(
        statistics.initial, statistics.transitions,
        update_with_constraints(model.emission(), statistics.emission, report, update_constraints));
  }

  /// A row for each step of the probe, excluding the lookback rows.
  [[nodiscard]] Matrix<double> score_probe(const M& model) const {
    const Matrix<double> all_scores = compute_scores(model.emission(), probe_.values);
    const Index stride = 1 + get_emission_lookback(model.emission());
    Matrix<double> scores(all_scores.rows() / stride, all_scores.cols());
    for (Index index = 0; index < scores.size(); ++index)
      scores(index) = all_scores((index + 1) * stride - 1);
    return scores;
  }

  template <class Transition>
  void add_transition_entries(const Transition& transition) {
    if constexpr (ConstantModel<M>) {
      for (Index from = 0, entry_count = 0; from < transition.states(); ++from) {
        transition.for_each_row_entry(from, [&](Index to, Scalar /*value*/, Scalar log_probability) {
          const Index index =
              is_sparse<typename Transition::Counts> ? entry_count++ : from + to * transition.states();
          if (log_probability > -infinity<Scalar>) chain_constraints_.add_entry(from, to, index);
        });
      }
    } else if (options_.stationary) {
      throw_error<InvalidOption>(
          "stationary is true, but the transitions are time-varying; expected constant transitions");
    } else if constexpr (requires { transition.get_log_weights(); }) {
      const Matrix<Scalar>& log_probabilities = transition.get_log_weights();
      for (Index offset = 0; offset < log_probabilities.size(); offset += log_probabilities.rows()) {
        transition.get_pattern().for_each_arc([&](Index from, Index to, Index slot) {
          if (log_probabilities(offset + slot) > -infinity<Scalar>)
            chain_constraints_.add_entry(from, to, offset + slot);
        });
      }
    } else if constexpr (requires { transition.covariates(); }) {
      chain_constraints_.reject_transition_prior("transitions driven by covariates");
      transition.get_pattern().for_each_arc([&](Index from, Index to, Index slot) {
        chain_constraints_.add_entry(from, to, slot, 1 + transition.covariates());
      });
    } else {
      chain_constraints_.reject_transition_prior("transitions computed by a callable");
    }
  }

  /// In the order of the counts; null where no prior can apply.
  static const Scalar* get_log_transitions(const M& model) {
    if constexpr (ConstantModel<M>) {
      return get_stored_entries(model.log_transition());
    } else if constexpr (requires { model.transition().get_log_weights(); }) {
      return model.transition().get_log_weights().data();
    } else {
      return nullptr;
    }
  }

  static std::vector<ParameterGroup> get_parameter_groups(const M& model, Index state) {
    if constexpr (CountableEmission<Emission>) {
      return model.emission().parameters(state);
    } else {
      return {{"emission", 1}};
    }
  }

  /// Throws `InvalidOption` if tied states are frozen at different values, which their scores on the probe
  /// reveal.
  [[nodiscard]] M check_tied_states(M model) const {
    if (options_.tied.empty() || options_.frozen.empty()) return model;
    const Matrix<double> scores = score_probe(model);
    const double tolerance = std::sqrt(static_cast<double>(std::numeric_limits<Scalar>::epsilon()));
    for (Index index = 0; index < scores.size(); ++index) {
      const Index j = index / scores.rows();
      const Index representative = emission_constraints_.get_representative(j);
      const double expected = scores(index % scores.rows(), representative);
      if (scores(index) == expected ||
          std::abs(scores(index) - expected) / (1 + std::abs(expected)) <= tolerance)
        continue;
      throw_error<InvalidOption>("tied states ", representative, " and ", j,
                                 " are frozen at different values");
    }
    return model;
  }

  [[nodiscard]] bool has_pseudo_observations() const {
    return outcomes_.values.size() + data_prior_.values.size() + options_.prior.observations.values.size() >
           0;
  }

  Sum add_prior(Block<Sum> statistics, const M& model) const {
    Sum log_prior = 0;
    for (const PseudoObservations* part : {&outcomes_, &data_prior_, &options_.prior.observations})
      log_prior += add_pseudo_observations(statistics, model, *part);
    return log_prior;
  }

  static Sum add_pseudo_observations(Block<Sum> statistics, const M& model,
                                     const PseudoObservations& observations) {
    if (observations.values.size() == 0) return 0;
    const Corpus corpus{std::type_identity<Observation>{}, observations.values};
    try {
      return accumulate_statistics(statistics, model.emission(), CorpusOf<double>{corpus},
                                   {.weights = observations.weights});
    } catch (const InvalidData& error) {
      throw_error<InvalidOption>("in the prior's ", error.what());
    }
  }

  const BaumWelchOptions& options_;
  ChainConstraints<Sum> chain_constraints_;
  EmissionConstraints<Sum> emission_constraints_;
  std::vector<ColumnConstraint> column_constraints_;
  PseudoObservations outcomes_;    // `prior.emission` for symbols and counts
  PseudoObservations data_prior_;  // `prior.emission` for real values
  PseudoObservations probe_;       // steps of the data on which states are compared
  Matrix<Sum> smoothing_;          // statistics
  double mean_weight_ = 1;
  double free_parameter_count_ = missing_as<double>;
};

}  // namespace hmmkit::detail

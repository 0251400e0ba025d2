// Implements the search's operations for the models of one emission family.
#pragma once

#include <hmmkit/detail/core/span.hpp>
#include <hmmkit/detail/training/learner.hpp>
#include <hmmkit/detail/training/search/blank.hpp>
#include <hmmkit/detail/training/search/search.hpp>
#include <hmmkit/detail/training/search/subsample.hpp>
#include <list>

namespace hmmkit::detail {

/// The model whose initial and transition probabilities are uniform over what `topology` allows.
template <EmissionPolicy E>
Model<typename E::Scalar, E> make_uniform_model(E emission, const Topology& topology) {
  using Scalar = typename E::Scalar;
  const Index state_count = emission.states();
  Matrix<Scalar> initial(1, state_count);
  Matrix<Scalar> transition(state_count, state_count);
  for (Index row = -1; row < state_count; ++row) {
    const auto is_allowed = [&](Index j) {
      return row < 0 ? topology.allows_first(j) : topology.allows(row, j);
    };
    Scalar count = 0;
    for (Index j = 0; j < state_count; ++j) count += is_allowed(j) ? Scalar{1} : 0;
    for (Index j = 0; j < state_count; ++j)
      (row < 0 ? initial(0, j) : transition(row, j)) = is_allowed(j) ? 1 / count : 0;
  }
  return {initial, std::move(transition), std::move(emission)};
}

/// The model with its states in order of their locations.
template <AnyModel M>
M sort_states(const M& model) {
  using Scalar = typename M::Scalar;
  const Matrix<Scalar> locations = model.emission().locations();
  const auto is_less = [&](Index a, Index b) {
    Index k = 0;
    while (k + 1 < locations.cols() && locations(a, k) == locations(b, k)) ++k;
    return locations(a, k) < locations(b, k);
  };
  CheckedVector<Index> order;
  for (Index j = 0; j < model.states(); ++j) {
    order.push_back(j);
    for (Index k = j; k > 0 && is_less(order[k], order[k - 1]); --k) std::swap(order[k], order[k - 1]);
  }
  Matrix<Scalar> initial(model.states(), 1);
  Matrix<Scalar> transition(model.states(), model.states());
  for (Index j = 0; j < model.states(); ++j) {
    initial(j) = model.initial()(order[j]);
    for (Index i = 0; i < model.states(); ++i) transition(i, j) = model.transition()(order[i], order[j]);
  }
  return {initial, std::move(transition), model.emission().reordered(order)};
}

/// Whether no option distinguishes states, so that they can be permuted.
inline bool are_states_exchangeable(const Topology& topology, const BaumWelchOptions& options,
                                    const Corpus& corpus) {
  const Prior& prior = options.prior;
  return topology.is_ergodic() && options.tied.empty() && !corpus.has_labels() &&
         prior.initial_counts.size() + prior.transition_counts.size() == 0 &&
         prior.observations.weights.cols() <= 1;
}

/// The state at each step, or an empty path if a step has no label.
inline std::vector<int> get_labelled_path(const Corpus& corpus) {
  std::vector<int> path;
  for (Index s = 0; corpus.has_labels() && s < corpus.size(); ++s) {
    for (Index t = 0; t < corpus.get_length(s); ++t) {
      path.push_back(corpus.get_labels().get_label(corpus.get_origin(s) + t));
      if (path.back() == missing) return {};
    }
  }
  return path;
}

/// Tabulates posterior state probabilities as the responsibilities of a `Start`.
template <class Scalar>
class ResponsibilityWriter final : ProbabilityConsumer<Scalar> {
 public:
  explicit ResponsibilityWriter(const Problem<Scalar>& problem)
      : problem_{problem}, responsibilities_(problem.get_step_count(), problem.get_state_count()) {}

  Matrix<double> compute_responsibilities() {
    compute_state_probabilities(problem_, Conditioning::smoothed, *this);
    return std::move(responsibilities_);
  }

 private:
  void consume_probabilities(Index /*task*/, const Window& window, Block<const Scalar> probabilities,
                             const void* /*observations*/, Scratch& /*scratch*/) override {
    for (Index lane = 0; lane < window.active_count; ++lane) {
      for (Index j = 0; j < responsibilities_.cols(); ++j) {
        double* const out = &responsibilities_(problem_.get_position(window, lane), j);
        for (Index k = 0; k < window.step_count; ++k)
          out[k] = static_cast<double>(probabilities(k * window.width + lane, j));
      }
    }
  }

  const Problem<Scalar>& problem_;
  Matrix<double> responsibilities_;
};

/// The result of `fit`, with its rank among fits of the same data with any number of states.
template <AnyModel M>
struct RankedFit {
  Fit<M> fit;
  FitRank rank;
};

template <FittableEmission E, class Element>
class Fitter {
  using Scalar = typename E::Scalar;
  using Sum = Total<Scalar>;
  using M = Model<Scalar, E>;

 public:
  /// Checks the data. `blank` is compressed to `alphabets`, and `observed_fraction` is the fraction of the
  /// data's weight that is not missing. All the other arguments must outlive the fitter.
  Fitter(E blank, const Corpus& full_corpus, const TrainingDataSummary& summary, double observed_fraction,
         const Alphabets& alphabets, const Topology& topology, const BaumWelchOptions& options)
      : full_corpus_{full_corpus},
        observed_fraction_{observed_fraction},
        alphabets_{alphabets},
        topology_{topology},
        options_{options},
        pooled_model_{make_uniform_model(std::move(blank), topology)},
        updater_{pooled_model_, options, summary,
                 find_constraints(summary, pooled_model_.emission(), full_corpus), alphabets},
        fallback_statistics_{make_zero_statistics(pooled_model_)},
        ranking_{train_pooled_model(), full_corpus.get_dimension(), full_corpus.get_mean_weight()} {}

  RankedFit<M> fit_model(Index start_count, std::uint64_t seed) const {
    const std::vector<int> path = get_labelled_path(full_corpus_);
    RankedFit<M> result =
        path.empty() ? search_model(start_count, seed) : fit_labelled_path(path, start_count, seed);
    M& model = result.fit.model;
    if (std::ranges::any_of(alphabets_, [](const auto& alphabet) { return alphabet != nullptr; }))
      model = {model.initial(), model.transition(), expand_alphabets(model.emission())};
    if constexpr (SortableEmission<E>) {
      if (are_states_exchangeable(topology_, options_, full_corpus_)) model = sort_states(model);
    }
    return result;
  }

 private:
  /// The weight of `fallback_statistics_`, in observations: negligible beside any real one.
  static constexpr double fallback_weight = 1e-6;

  /// The models of this family on a subsample, or on all the data.
  class SubsampleFamily final : public FamilyOperations<Sum> {
   public:
    SubsampleFamily(const Fitter& fitter, Corpus corpus)
        : fitter_{fitter}, corpus_{std::move(corpus)}, learner_{fitter.make_learner(corpus_)} {}
    SubsampleFamily(const SubsampleFamily&) = delete;
    SubsampleFamily& operator=(const SubsampleFamily&) = delete;
    ~SubsampleFamily() = default;

    [[nodiscard]] const Corpus& get_corpus() const { return corpus_; }
    [[nodiscard]] const Learner<M>& get_learner() const { return learner_; }

    EstimatePointer<Sum> make_initial_estimate(const Start& start, const Estimate<Sum>* parent,
                                               const Execution& execution) const override {
      const M model = choose_base_model(start, parent);
      Statistics<M> statistics = make_zero_statistics(model);
      std::copy_n(start.initial.data(), start.initial.size(), statistics.initial.data());
      std::copy_n(start.transitions.data(), start.transitions.size(), statistics.transitions.data());
      accumulate_statistics(statistics.emission, model.emission(), CorpusOf<Element>{corpus_},
                            {.weights = start.responsibilities});
      return learner_.compute_updated_estimate(model, statistics, false, execution);
    }

    Matrix<double> compute_posteriors(const Estimate<Sum>& estimate,
                                      const Execution& execution) const override {
      const M& model = Learner<M>::downcast_estimate(estimate).model;
      const Call<M> call{model, CorpusOf<Element>{corpus_}, Semiring::sum_product, execution};
      return ResponsibilityWriter<Scalar>{call.get_problem()}.compute_responsibilities();
    }

    EstimatePointer<Sum> transfer_estimate(const Estimate<Sum>& estimate,
                                           const Execution& execution) const override {
      const auto& source = Learner<M>::downcast_estimate(estimate);
      try {
        return learner_.compute_updated_estimate(source.model, source.statistics, false, execution);
      } catch (const ImpossibleSequence&) {
        // Only a fallback, since even a small weight on one outlier would dominate every state.
        Statistics<M> statistics = source.statistics;
        statistics.layout.template pool<Sum>(statistics.emission, fitter_.fallback_statistics_.emission);
        return learner_.compute_updated_estimate(source.model, statistics, false, execution);
      }
    }

   private:
    /// The model under which the statistics of `start` are accumulated. It matters to a family with an
    /// iterative update, such as a mixture, which in a perturbation continues from the parent's parameters.
    [[nodiscard]] M choose_base_model(const Start& start, const Estimate<Sum>* parent) const {
      if constexpr (SortableEmission<E>) {
        if (!start.parents.empty() && fitter_.options_.tied.empty())
          return make_uniform_model(
              Learner<M>::downcast_estimate(*parent).model.emission().reordered(start.parents),
              fitter_.topology_);
      }
      return fitter_
          .break_symmetry([&](Index state, Index d) {
            return summarize_column(corpus_, d,
                                    [&](Index step) { return start.responsibilities(step, state); });
          })
          .value_or(fitter_.pooled_model_);
    }

    const Fitter& fitter_;
    Corpus corpus_;
    Learner<M> learner_;
  };

  /// Fits every state to all the data, and returns the spreads of the result.
  std::vector<SpreadEstimate> train_pooled_model() {
    accumulate_statistics(fallback_statistics_.emission, pooled_model_.emission(),
                          CorpusOf<Element>{full_corpus_}, {});
    std::vector<SpreadEstimate> spreads;
    UpdateReport report{.spreads = &spreads};
    pooled_model_ = updater_(pooled_model_, fallback_statistics_, report);
    fallback_statistics_ *= fallback_weight / static_cast<double>(full_corpus_.get_step_count());
    return spreads;
  }

  /// The pooled model, prepared to separate the components within each state, whose observations have the
  /// summary `summarize(state, column)`. It is empty if the policy has no components.
  template <class Summarize>
  [[nodiscard]] std::optional<M> break_symmetry(const Summarize& summarize) const {
    bool has_components = false;
    E emission = transform_policies(pooled_model_.emission(), [&]<SymmetricEmission Family>(
                                                                  const Family& family, Index first_column) {
      has_components = true;
      return family.break_symmetry([&](Index state, Index d) { return summarize(state, first_column + d); });
    });
    if (!has_components) return std::nullopt;
    return make_uniform_model(std::move(emission), topology_);
  }

  [[nodiscard]] Learner<M> make_learner(const Corpus& corpus, const int* path = nullptr) const {
    const auto step = [&corpus, path](Statistics<M>& result, const M& model, bool /*is_last*/,
                                      const Execution& execution) {
      if (path != nullptr) return accumulate_path_statistics(result, model, CorpusOf<Element>{corpus}, path);
      compute_expected_statistics(result, model, CorpusOf<Element>{corpus}, execution);
    };
    return {updater_, options_, step, observed_fraction_};
  }

  [[nodiscard]] RankedFit<M> fit_labelled_path(const std::vector<int>& path, Index start_count,
                                               std::uint64_t seed) const {
    const Learner<M> learner = make_learner(full_corpus_, path.data());
    const bool has_components =
        break_symmetry([](Index /*state*/, Index /*column*/) { return ColumnSummary{}; }).has_value();
    const EmOptimizer<Sum> optimizer =
        has_components
            ? learner.run_em(search_components(learner, path, start_count, seed), Acceleration::squarem)
            : learner.run_em(pooled_model_, Acceleration::none);
    return {learner.make_fit(optimizer), ranking_.get_rank(optimizer.get_best_estimate())};
  }

  /// With every state known, only components have several maxima, and each state's are independent of the
  /// others'. Start 0 divides them by all columns and the others by one. Each state then keeps its best.
  [[nodiscard]] M search_components(const Learner<M>& learner, const std::vector<int>& path,
                                    Index start_count, std::uint64_t seed) const {
    constexpr Index trial_iteration_count = 18;  // six extrapolation cycles
    const Index state_count = pooled_model_.states();
    const Index dimension = full_corpus_.get_dimension();
    CheckedVector<ColumnSummary> summaries;
    summaries.reserve(static_cast<std::size_t>(state_count * dimension));
    for (Index k = 0; k < state_count * dimension; ++k) {
      summaries.push_back(summarize_column(full_corpus_, k % dimension, [&](Index step) {
        return Span{path}[step] == k / dimension ? 1.0 : 0.0;
      }));
    }
    Statistics<M> best;
    // For each state, whether no component collapsed, and then the log-likelihood.
    CheckedVector<std::pair<bool, double>> best_ranks(state_count, {false, -infinity<double>});
    SplitMix64 generator{seed, 0};
    const Index first_column = generator.draw_index(dimension);
    for (Index index = 0; index < (start_count > 0 ? start_count : 3 + std::min<Index>(dimension, 8));
         ++index) {
      const auto summarize = [&](Index state, Index d) {
        ColumnSummary column = summaries[state * dimension + d];
        if (index > dimension) column.mean += (2 * generator.draw_uniform() - 1) * std::sqrt(column.variance);
        if (index > 0) column.variance *= d == (first_column + index) % dimension ? 0.25 : 0;
        return column;
      };
      const EstimatePointer<Sum> start =
          learner.evaluate_model(break_symmetry(summarize).value_or(pooled_model_), options_.execution);
      EmOptimizer<Sum> optimizer{start->compute_next_estimate(*start, false, options_.execution),
                                 Acceleration::squarem, trial_iteration_count, options_.tolerance};
      optimizer.run_to_completion(options_.progress, options_.execution);
      const auto& trial = Learner<M>::downcast_estimate(optimizer.get_best_estimate());
      if (index == 0) best = trial.statistics;
      const Vector<double> scores =
          sum_scores_by_state(trial.model.emission(), CorpusOf<Element>{full_corpus_}, path.data());
      for (Index j = 0; j < state_count; ++j) {
        const std::pair rank{std::ranges::none_of(trial.spreads,
                                                  [j](const SpreadEstimate& spread) {
                                                    return spread.state == j && spread.is_floored &&
                                                           !spread.is_dependent;
                                                  }),
                             scores(j)};
        if (rank <= best_ranks[j]) continue;
        best_ranks[j] = rank;
        for (Index k = 0; k < best.emission.cols(); ++k)
          best.emission(j, k) = trial.statistics.emission(j, k);
      }
      if (optimizer.get_stop_reason() == Stop::cancelled) break;
    }
    UpdateReport report;
    return updater_(pooled_model_, best, report);
  }

  /// After each search of a subsample, the incumbent scores all the data. Chunks with outlying scores may
  /// contain a regime that the subsample lacks, so they are added to it for another search.
  [[nodiscard]] RankedFit<M> search_model(Index start_count, std::uint64_t seed) const {
    const Index state_count = pooled_model_.states();
    Subsample subsample{full_corpus_, topology_, state_count};
    const bool is_subsample = subsample.get_corpus().get_step_count() < full_corpus_.get_step_count();
    std::list<SubsampleFamily> families;  // their estimates refer to them
    Search<Sum> search{options_, ranking_, subsample.get_corpus().get_mean_weight(), is_subsample};
    for (Index round = 1;; ++round) {
      const SubsampleFamily& family = families.emplace_back(*this, subsample.get_corpus());
      const StartGenerator start_generator{family.get_corpus(), alphabets_, CategoricalEmission<E>, topology_,
                                           state_count};
      search.search_corpus(family, start_generator, {state_count, family.get_corpus(), start_count}, seed);
      // Each round can add one rare regime to the first, common one.
      if (round >= state_count || search.is_cancelled() ||
          !add_outlying_chunks(subsample, search.get_incumbent()))
        break;
    }
    const SubsampleFamily& full_family =
        is_subsample ? families.emplace_back(*this, full_corpus_) : families.back();
    const auto best_run = search.refine_finalists(full_family);
    return {full_family.get_learner().make_fit(*best_run), ranking_.get_rank(best_run->get_best_estimate())};
  }

  bool add_outlying_chunks(Subsample& subsample, const Estimate<Sum>& estimate) const {
    if (subsample.get_chunks().size() == 0) return false;
    // A chunk may begin in any state that a sequence may.
    const M model = Learner<M>::downcast_estimate(estimate).model.with_initial(pooled_model_.initial());
    const Call<M> call{model, CorpusOf<Element>{subsample.get_chunks()}, Semiring::sum_product,
                       options_.execution};
    return subsample.add_outlying_chunks(compute_log_likelihoods(call.get_problem()),
                                         get_emission_lookback(model.emission()));
  }

  const Corpus& full_corpus_;
  double observed_fraction_;
  const Alphabets& alphabets_;
  const Topology& topology_;
  const BaumWelchOptions& options_;
  M pooled_model_;  // every state is fitted to all the data
  Updater<M> updater_;
  // The statistics of all the data with a tiny weight, which cover values that a subsample lacks.
  Statistics<M> fallback_statistics_;
  Ranking<Sum> ranking_;
};

}  // namespace hmmkit::detail

// The multi-start search for the highest local maximum of the likelihood. It is independent of the emission
// family, so it is compiled once.
#pragma once

#include <cassert>
#include <hmmkit/detail/core/span.hpp>
#include <hmmkit/detail/training/search/starts.hpp>
#include <hmmkit/detail/training/search/successive_halving.hpp>

namespace hmmkit::detail {

/// The search's operations on the models of one family and one corpus. They are called concurrently.
template <class Sum>
class FamilyOperations {
 public:
  /// The estimate for `start`. `parent` is the fit that it perturbs, or null.
  virtual EstimatePointer<Sum> make_initial_estimate(const Start& start, const Estimate<Sum>* parent,
                                                     const Execution&) const = 0;
  /// The state probabilities of each step.
  virtual Matrix<double> compute_posteriors(const Estimate<Sum>& estimate, const Execution&) const = 0;
  /// The estimate that follows one that was made on other data.
  virtual EstimatePointer<Sum> transfer_estimate(const Estimate<Sum>& estimate, const Execution&) const = 0;

 protected:
  FamilyOperations() = default;
  FamilyOperations(const FamilyOperations&) = default;
  FamilyOperations& operator=(const FamilyOperations&) = default;
  ~FamilyOperations() = default;
};

/// The number of starts and perturbations of a search.
struct SearchBudget {
  /// Small problems have the most local maxima and the lowest cost, so they get the most starts.
  /// `requested_start_count` overrides their number, unless it is 0.
  SearchBudget(Index state_count, const Corpus& corpus, Index requested_start_count) {
    const auto cost = static_cast<double>(corpus.get_step_count() * state_count *
                                          (state_count + 10 + 4 * corpus.get_dimension()));
    const double budget_factor = std::clamp(std::cbrt(4e4 / cost), 0.07, 1.5);
    const auto default_start_count = static_cast<Index>(
        std::ceil(24 * budget_factor * static_cast<double>(std::min<Index>(state_count - 1, 5))));
    start_count = state_count == 1 ? 1
                  : requested_start_count > 0
                      ? requested_start_count
                      : std::max<Index>(default_start_count + StartGenerator::rare_regime_start_count,
                                        budget_factor > 0.25 ? 20 : 8);
    max_round_count = start_count == 1 ? 0 : 4 + (budget_factor > 0.25 ? 2 * state_count : state_count / 2);
    max_idle_round_count = state_count > 3 && budget_factor > 0.25 ? 4 : 2;
  }

  Index start_count;
  Index max_round_count;       // fits to perturb, each in start_count / 2 ways
  Index max_idle_round_count;  // consecutive rounds without improvement
};

/// Runs successive halving on independent starts, then on perturbations of the best fits while they improve,
/// then on the finalists with all the data.
template <class Sum>
class Search {
  using Candidate = typename SuccessiveHalving<Sum>::Candidate;
  static constexpr Index iterations_per_round = 6;  // two extrapolation cycles
  static constexpr Index finalist_count = 4;        // bounds the runs on all the data
  /// Before the final phase, runs stop at this gain, in units of `mean_weight_`.
  static constexpr double coarse_tolerance = 3e-3;
  /// Fits further below the incumbent, in units of `mean_weight_`, are not perturbed.
  static constexpr double max_parent_deficit = 20;

 public:
  /// `mean_weight` is the weight of a typical observation. `is_subsample` is whether the search is on a
  /// subsample.
  Search(const BaumWelchOptions& options, const Ranking<Sum>& ranking, double mean_weight, bool is_subsample)
      : options_{options},
        ranking_{ranking},
        mean_weight_{mean_weight},
        is_subsample_{is_subsample},
        halving_{options, ranking, mean_weight} {}

  /// Searches the data of `family`, which must outlive the search. In a later call, on more data, the
  /// incumbent is one of the starts.
  void search_corpus(const FamilyOperations<Sum>& family, const StartGenerator& start_generator,
                     const SearchBudget& budget, std::uint64_t seed) {
    if (!finalists_.empty()) retrain_incumbent(family);
    perturbed_fits_.clear();
    train_starts(family, start_generator, budget.start_count, seed, nullptr);
    for (Index idle_round_count = 0; idle_round_count < budget.max_idle_round_count &&
                                     std::ssize(perturbed_fits_) < budget.max_round_count &&
                                     !halving_.is_cancelled();) {
      const Estimate<Sum>& previous_best = get_best_estimate();
      const Estimate<Sum>* const parent = select_next_parent();
      if (parent == nullptr) break;
      perturbed_fits_.push_back(parent);
      train_starts(family, start_generator, divide_round_up(budget.start_count, 2), seed, parent);
      idle_round_count = ranking_.is_better(get_best_estimate(), previous_best, -mean_weight_ / 20)
                             ? 0
                             : idle_round_count + 1;
    }
    select_finalists();
    halving_.get_results().clear();
  }

  [[nodiscard]] bool is_cancelled() const { return halving_.is_cancelled(); }
  /// The best fit of the latest `search_corpus`.
  [[nodiscard]] const Estimate<Sum>& get_incumbent() const {
    assert(!finalists_.empty());
    return finalists_.front()->get_best_estimate();
  }

  /// Takes the finalists to convergence on all the data, which `full_family` has, and returns the best.
  Candidate refine_finalists(const FamilyOperations<Sum>& full_family) {
    const auto factory = [&](Index i, const Execution& execution) {
      Candidate& finalist = finalists_[i];
      if (is_subsample_)
        return make_candidate(full_family.transfer_estimate(finalist->get_best_estimate(), execution),
                              options_.tolerance);
      finalist->resume_run(options_.tolerance);
      return std::move(finalist);
    };
    halving_.run_candidates(halving_.is_cancelled() ? 1 : std::ssize(finalists_), factory,
                            iterations_per_round / 2, false);
    if (halving_.is_cancelled()) halving_.get_results().front()->cancel_run();
    return std::move(halving_.get_results().front());
  }

 private:
  const Estimate<Sum>& get_best_estimate() { return halving_.get_results().front()->get_best_estimate(); }

  [[nodiscard]] Candidate make_candidate(EstimatePointer<Sum> start, double tolerance) const {
    return std::make_unique<EmOptimizer<Sum>>(std::move(start), Acceleration::squarem,
                                              options_.max_iterations, tolerance);
  }
  [[nodiscard]] double get_coarse_tolerance() const {
    return std::max(options_.tolerance, coarse_tolerance * mean_weight_);
  }

  /// Trains the incumbent on the data of `family`, unless they are impossible under it.
  void retrain_incumbent(const FamilyOperations<Sum>& family) {
    const auto factory = [&](Index /*index*/, const Execution& execution) {
      return make_candidate(family.transfer_estimate(get_incumbent(), execution), get_coarse_tolerance());
    };
    try {
      halving_.run_candidates(1, factory, iterations_per_round, is_subsample_);
    } catch (const Error&) {
      if (!halving_.has_failed()) throw;  // thrown by the progress callback
    }
  }

  /// Trains perturbations of `parent` or, if it is null, independent starts, to the coarse tolerance.
  void train_starts(const FamilyOperations<Sum>& family, const StartGenerator& start_generator, Index count,
                    std::uint64_t seed, const Estimate<Sum>* parent) {
    Start fit;
    if (parent != nullptr) {
      fit.responsibilities = family.compute_posteriors(*parent, options_.execution);
      fit.transitions.resize(fit.responsibilities.cols(), fit.responsibilities.cols());
      std::copy_n(parent->counts.transitions.data(), fit.transitions.size(), fit.transitions.data());
    }
    const auto factory = [&](Index i, const Execution& execution) {
      SplitMix64 generator{seed,
                           (std::uint64_t{perturbed_fits_.size()} << 32U) + static_cast<std::uint64_t>(i)};
      const Start start = parent != nullptr ? start_generator.make_perturbed_start(fit, i, count, generator)
                                            : start_generator.make_independent_start(i, count, generator);
      return make_candidate(family.make_initial_estimate(start, parent, execution), get_coarse_tolerance());
    };
    halving_.run_candidates(count, factory, iterations_per_round, is_subsample_);
  }

  /// The best fit that differs from those already perturbed, unless it is far below the best. If the best has
  /// no penalty, fits with one are skipped.
  const Estimate<Sum>* select_next_parent() {
    for (const Candidate& candidate : halving_.get_results()) {
      const Estimate<Sum>& fit = candidate->get_best_estimate();
      if (!ranking_.is_better(fit, get_best_estimate(), max_parent_deficit * mean_weight_)) break;
      bool is_excluded =
          ranking_.get_rank(fit).penalty > 0 && ranking_.get_rank(get_best_estimate()).penalty == 0;
      for (const Estimate<Sum>* other : perturbed_fits_)
        is_excluded = is_excluded || are_duplicates<Sum>(fit, *other, mean_weight_);
      if (!is_excluded) return &fit;
    }
    return nullptr;
  }

  /// Prepends the best distinct fits to the finalists. The best fit of each earlier search is retained, since
  /// a later subsample over-represents outlying steps.
  void select_finalists() {
    std::vector<Candidate> selected;
    for (Candidate& candidate : halving_.get_results()) {
      bool is_excluded = std::ssize(selected) >= finalist_count;
      for (const Candidate& other : selected)
        is_excluded = is_excluded || are_duplicates<Sum>(candidate->get_best_estimate(),
                                                         other->get_best_estimate(), mean_weight_ / 10);
      if (!is_excluded) selected.push_back(std::move(candidate));
    }
    if (!finalists_.empty()) {
      std::move(finalists_.end() - earlier_incumbent_count_, finalists_.end(), std::back_inserter(selected));
      selected.push_back(std::move(finalists_.front()));
      ++earlier_incumbent_count_;
    }
    finalists_ = std::move(selected);
  }

  const BaumWelchOptions& options_;
  const Ranking<Sum>& ranking_;
  double mean_weight_;
  bool is_subsample_;
  SuccessiveHalving<Sum> halving_;
  std::vector<const Estimate<Sum>*> perturbed_fits_;
  CheckedVector<Candidate> finalists_;
  Index earlier_incumbent_count_ = 0;  // at the end of `finalists_`
};

}  // namespace hmmkit::detail

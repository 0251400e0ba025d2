// Successive halving: many concurrent EM runs, of which the worst are dropped after each round.
#pragma once

#include <hmmkit/detail/core/span.hpp>
#include <hmmkit/detail/training/em_optimizer.hpp>
#include <hmmkit/detail/training/search/ranking.hpp>

namespace hmmkit::detail {

/// Whether `a` and `b` appear to be the same estimate, up to a permutation of the states.
template <class Sum>
bool are_duplicates(const Estimate<Sum>& a, const Estimate<Sum>& b, Sum mean_weight) {
  if (std::abs(a.objective - b.objective) > mean_weight / 10 || a.is_collapsed() != b.is_collapsed() ||
      a.has_undersampled_state != b.has_undersampled_state)
    return false;
  constexpr double visit_tolerance = 0.02;  // relative; unconverged runs differ slightly
  for (const Sum visits : a.counts.visits) {
    bool has_match = false;
    for (const Sum other : b.counts.visits)
      has_match = has_match || std::abs(visits - other) <= visit_tolerance * visits;
    if (!has_match) return false;
  }
  return true;
}

/// The results do not depend on the number of threads.
template <class Sum>
class SuccessiveHalving {
 public:
  using Candidate = std::unique_ptr<EmOptimizer<Sum>>;
  /// Makes the candidate with an index. If it throws an `Error`, only that candidate is dropped.
  using CandidateFactory = std::function<Candidate(Index, const Execution&)>;

  /// `mean_weight` is the weight of a typical observation, the unit of differences in log-likelihood.
  SuccessiveHalving(const BaumWelchOptions& options, const Ranking<Sum>& ranking, Sum mean_weight)
      : options_{options}, ranking_{ranking}, mean_weight_{mean_weight} {}

  [[nodiscard]] bool is_cancelled() const { return is_cancelled_; }
  /// Whether every candidate has thrown.
  [[nodiscard]] bool has_failed() const { return first_error_ != nullptr && results_.empty(); }
  /// The candidates that have finished or been dropped, best first.
  [[nodiscard]] std::vector<Candidate>& get_results() { return results_; }

  /// Adds `count` candidates, and halves their number after each round of `iteration_count` iterations. Ends
  /// when the best has finished and no other is promising. If all candidates have thrown, rethrows the first
  /// error.
  void run_candidates(Index count, const CandidateFactory& make_candidate, Index iteration_count,
                      bool is_subsample) {
    CheckedVector<Candidate> candidates(count);
    for_each_candidate(candidates, count, [&](Index i, const Execution& execution) {
      candidates[i] = make_candidate(i, execution);
    });
    for (Index active_count = count; active_count > 0;) {
      if (!is_cancelled_) {
        for_each_candidate(candidates, active_count, [&](Index i, const Execution& execution) {
          EmOptimizer<Sum>* const candidate = candidates[i].get();
          for (Index k = 0; k < iteration_count && candidate != nullptr && !candidate->is_finished(); ++k)
            candidate->run_iteration(execution);
          if (candidate != nullptr)
            static_cast<void>(ranking_.get_rank(candidate->get_best_estimate()));  // in parallel
        });
      }
      const Index trained_count =
          std::exchange(active_count, select_candidates(candidates, active_count / 2));
      report_progress(candidates, trained_count, is_subsample);
      if (is_cancelled_) break;
    }
    for (Candidate& candidate : candidates) insert_sorted(results_, std::move(candidate));
    if (results_.empty()) std::rethrow_exception(first_error_);
  }

 private:
  /// A candidate's recent gain is measured over at most this many iterations.
  static constexpr Index gain_window_length = 6;
  /// A candidate is promising if this multiple of its recent gain would make it the incumbent.
  static constexpr Sum gain_horizon = 6;
  /// Bounds the cost of promising candidates beyond the better half.
  static constexpr Index max_extra_count = 2;

  [[nodiscard]] bool is_better(const EmOptimizer<Sum>& a, const EmOptimizer<Sum>& b) const {
    return ranking_.is_better(a.get_best_estimate(), b.get_best_estimate());
  }

  void insert_sorted(std::vector<Candidate>& sorted, Candidate candidate) const {
    if (candidate == nullptr) return;
    sorted.push_back(std::move(candidate));
    for (std::size_t index = sorted.size() - 1; index > 0 && is_better(*sorted[index], *sorted[index - 1]);
         --index) {
      sorted[index].swap(sorted[index - 1]);
    }
  }

  /// Runs `work` for the first `count` of `candidates`: in parallel, or with all threads if `count` is 1.
  void for_each_candidate(CheckedVector<Candidate>& candidates, Index count,
                          const std::function<void(Index, const Execution&)>& work) {
    CheckedVector<std::exception_ptr> errors(count);
    const auto run_guarded = [&](Index i, const Execution& execution) {
      try {
        work(i, execution);
      } catch (const Error&) {
        errors[i] = std::current_exception();
        candidates[i] = nullptr;
      }
    };
    const Execution& caller_execution = options_.execution;
    Workspace& shared_workspace =
        caller_execution.workspace != nullptr ? *caller_execution.workspace : workspace_;
    if (count == 1) {
      run_guarded(0, {caller_execution.threads, &shared_workspace});
    } else {
      run_tasks(shared_workspace, caller_execution.threads, count, [&](Index i, Scratch& /*unused*/) {
        Workspace task_workspace{shared_workspace.get_tuning()};
        run_guarded(i, {1, &task_workspace});
      });
    }
    for (const std::exception_ptr& error : errors) first_error_ = first_error_ ? first_error_ : error;
  }

  /// Whether `candidate`, at its recent rate of improvement, could soon rank above `incumbent`.
  [[nodiscard]] bool is_promising(const EmOptimizer<Sum>& candidate,
                                  const EmOptimizer<Sum>& incumbent) const {
    const Span history{candidate.get_history()};
    const Index iteration = candidate.get_iteration_count();
    const Sum recent_gain =
        history[iteration] -
        history[iteration - std::min<Index>(divide_round_up(iteration, 2), gain_window_length)];
    return ranking_.is_better(candidate.get_best_estimate(), incumbent.get_best_estimate(),
                              gain_horizon * recent_gain);
  }

  /// Moves finished candidates to `results_`, and drops duplicates of better ones. Moves the best
  /// `active_count` of the others to the front, and up to `max_extra_count` more that are promising. Returns
  /// the number moved.
  Index select_candidates(CheckedVector<Candidate>& candidates, Index active_count) {
    CheckedVector<Candidate> sorted;
    for (Candidate& candidate : candidates) {
      std::vector<Candidate>& destination =
          candidate != nullptr && candidate->is_finished() ? results_ : sorted;
      insert_sorted(destination, std::move(candidate));
    }
    candidates.clear();
    const EmOptimizer<Sum>* incumbent = results_.empty() ? nullptr : results_.front().get();
    Index selected_count = 0;
    for (Candidate& candidate : sorted) {
      bool is_duplicate = false;
      for (const CheckedVector<Candidate>* others : {&results_, &candidates}) {
        for (const Candidate& other : *others) {
          is_duplicate = is_duplicate || (!is_better(*candidate, *other) &&
                                          are_duplicates(candidate->get_best_estimate(),
                                                         other->get_best_estimate(), mean_weight_));
        }
      }
      if (is_duplicate) continue;
      if (incumbent == nullptr || is_better(*candidate, *incumbent)) incumbent = candidate.get();
      const bool is_selected =
          (active_count > 1 && selected_count < active_count) || incumbent == candidate.get() ||
          (selected_count < active_count + max_extra_count && is_promising(*candidate, *incumbent));
      candidates.push_back(std::move(candidate));
      if (is_selected) candidates.back().swap(candidates[selected_count++]);
    }
    return selected_count;
  }

  void report_progress(const CheckedVector<Candidate>& candidates, Index candidate_count, bool is_subsample) {
    if (!options_.progress || is_cancelled_ || (candidates.empty() && results_.empty())) return;
    const bool is_best_unfinished =
        results_.empty() || (!candidates.empty() && is_better(*candidates.front(), *results_.front()));
    const Estimate<Sum>& best = (is_best_unfinished ? candidates : results_).front()->get_best_estimate();
    is_cancelled_ = !options_.progress(
        {round_index_++, static_cast<double>(best.log_likelihood), candidate_count, is_subsample});
  }

  const BaumWelchOptions& options_;
  const Ranking<Sum>& ranking_;
  Sum mean_weight_;
  Workspace workspace_;
  CheckedVector<Candidate> results_;
  std::exception_ptr first_error_;
  Index round_index_ = 0;
  bool is_cancelled_ = false;
};

}  // namespace hmmkit::detail

// The EM loop. It is resumable, so that a search can interleave many runs.
#pragma once

#include <cassert>
#include <hmmkit/detail/training/extrapolation.hpp>
#include <hmmkit/training/options.hpp>

namespace hmmkit::detail {

enum class Acceleration { none, squarem };

/// One EM run. The objective never decreases by more than rounding error, and never at all if accelerated.
template <class Sum>
class EmOptimizer {
 public:
  EmOptimizer(EstimatePointer<Sum> start, Acceleration acceleration, Index max_iterations, double tolerance)
      : best_{std::move(start)},
        history_{best_->objective},
        acceleration_{acceleration},
        max_iterations_{max_iterations},
        tolerance_{tolerance},
        last_cycle_objective_{best_->objective} {}

  [[nodiscard]] const Estimate<Sum>& get_best_estimate() const { return *best_; }
  [[nodiscard]] const std::vector<Sum>& get_history() const { return history_; }
  [[nodiscard]] Index get_iteration_count() const { return std::ssize(history_) - 1; }
  [[nodiscard]] Stop get_stop_reason() const { return stop_reason_; }
  [[nodiscard]] bool is_finished() const {
    return stop_reason_ != Stop::max_iterations || get_iteration_count() >= max_iterations_;
  }

  /// Lets a converged run continue to a new `tolerance`.
  void resume_run(double tolerance) {
    tolerance_ = tolerance;
    if (stop_reason_ == Stop::converged) stop_reason_ = Stop::max_iterations;
  }
  void cancel_run() { stop_reason_ = Stop::cancelled; }

  void run_iteration(const Execution& execution) {
    assert(!is_finished());
    if (oldest_ != nullptr) return take_extrapolation_step(execution);
    const bool is_accelerated = acceleration_ == Acceleration::squarem;
    EstimatePointer<Sum> next =
        best_->compute_next_estimate(*best_, get_iteration_count() + 1 == max_iterations_, execution);
    const Sum gain = next->objective - best_->objective;
    const bool is_stalled = !(gain >= -best_->rounding_tolerance);
    if (!is_stalled && (gain >= 0 || !is_accelerated)) {
      accept_estimate(std::move(next));
    } else {
      copy_collapse_flags(*next);
    }
    if (is_stalled) {
      stop_reason_ = Stop::stalled;
      return;
    }
    if (is_accelerated ? gain <= 0 : gain < tolerance_ || (gain == 0 && tolerance_ == 0))
      stop_reason_ = Stop::converged;
  }

  /// Iterates until `is_finished()`.
  void run_to_completion(const ProgressCallback& progress, const Execution& execution) {
    for (Index reported_iteration = -1;; run_iteration(execution)) {
      if (progress && reported_iteration < get_iteration_count()) {
        reported_iteration = get_iteration_count();
        const bool should_continue =
            progress({reported_iteration, static_cast<double>(best_->log_likelihood)});
        if (!should_continue && stop_reason_ != Stop::converged) cancel_run();
      }
      if (is_finished()) return;
    }
  }

 private:
  /// A shorter extrapolation step hardly differs from an EM step, whose length is 1.
  static constexpr Sum min_step_length = static_cast<Sum>(1.1);
  /// The limit on the step length starts at this factor, and grows by it after an accepted step.
  static constexpr Sum step_growth_factor = 4;

  void accept_estimate(EstimatePointer<Sum> next) {
    if (acceleration_ == Acceleration::squarem) oldest_ = std::exchange(older_, std::move(best_));
    best_ = std::move(next);
    history_.push_back(best_->objective);
  }

  /// If `rejected` reached a variance floor, the best estimate is about to collapse, and is reported as
  /// collapsed.
  void copy_collapse_flags(const Estimate<Sum>& rejected) {
    if (!rejected.is_floored) return;
    best_->is_floored = true;
    best_->has_unreported_collapse = rejected.has_unreported_collapse;
    best_->rank.reset();
    if (best_->spreads.size() != rejected.spreads.size()) best_->spreads = rejected.spreads;
    for (std::size_t k = 0; k < rejected.spreads.size(); ++k)
      best_->spreads[k].is_floored = best_->spreads[k].is_floored || rejected.spreads[k].is_floored;
  }

  /// Extrapolates from the last three iterates, and keeps the result only if it is better.
  void take_extrapolation_step(const Execution& execution) {
    // Its counts are overwritten with the extrapolated statistics.
    const EstimatePointer<Sum> oldest = std::move(oldest_);
    const Extrapolation<Sum> extrapolation{oldest->counts, older_->counts, best_->counts};
    const Sum step_length = std::min(extrapolation.compute_step_length(), max_step_length_);
    EstimatePointer<Sum> trial;
    EstimatePointer<Sum> intermediate;
    const auto is_improvement = [&] {
      return trial->objective > best_->objective && trial->is_collapsed() <= best_->is_collapsed();
    };
    if (step_length > min_step_length) {
      extrapolation.extrapolate_statistics(step_length);
      try {
        trial = best_->compute_next_estimate(*oldest, false, execution);
        // Extrapolating along the slow directions overshoots in the fast ones, which one EM step corrects.
        if (!is_improvement() && !trial->is_collapsed()) {
          intermediate = std::move(trial);
          trial = intermediate->compute_next_estimate(*intermediate, false, execution);
        }
        if (!is_improvement()) trial = nullptr;
      } catch (const Error&) {  // The extrapolated statistics define no valid model.
        trial = nullptr;
      }
      max_step_length_ = trial != nullptr ? std::max(max_step_length_, step_growth_factor * step_length)
                                          : std::max<Sum>(2, step_length / 2);
    }
    older_ = nullptr;
    if (trial != nullptr) {
      accept_estimate(std::move(trial));
      older_ = std::move(intermediate);
    }
    if (best_->objective - std::exchange(last_cycle_objective_, best_->objective) < tolerance_) {
      stop_reason_ = Stop::converged;
    }
  }

  EstimatePointer<Sum> best_;
  EstimatePointer<Sum> older_;  // the iterates that precede `best_` by ordinary EM steps
  EstimatePointer<Sum> oldest_;
  std::vector<Sum> history_;
  Acceleration acceleration_;
  Index max_iterations_;
  double tolerance_;
  Sum last_cycle_objective_;
  Sum max_step_length_ = step_growth_factor;
  Stop stop_reason_ = Stop::max_iterations;
};

}  // namespace hmmkit::detail

// Priors and constraints on the initial distribution and the transitions, applied to their counts.
#pragma once

#include <hmmkit/detail/core/span.hpp>
#include <hmmkit/detail/training/estimate.hpp>
#include <hmmkit/detail/training/frozen_groups.hpp>
#include <hmmkit/detail/training/stationary.hpp>
#include <hmmkit/training/options.hpp>

namespace hmmkit::detail {

inline void check_count(const char* name, double count) {
  if (count >= 0 && count < infinity<double>) return;
  throw_error<InvalidOption>(name, " contains ", count, "; expected a finite, nonnegative count");
}

/// Throws `InvalidOption` unless `counts` is empty, or is `rows` x `cols` with valid counts.
inline void check_counts(const char* name, Block<const double> counts, Index rows, Index cols) {
  if (counts.rows() * counts.cols() == 0) return;
  if (counts.rows() != rows || counts.cols() != cols) {
    throw_error<InvalidOption>(name, " is ", counts.rows(), " x ", counts.cols(), "; expected ", rows, " x ",
                               cols);
  }
  for (Index k = 0; k < rows * cols; ++k) check_count(name, counts(k % rows, k / rows));
}

template <class Sum>
class ChainConstraints {
 public:
  /// The source index that denotes the initial distribution.
  static constexpr Index initial_row = -1;

  /// A probability that may be positive.
  struct Entry {
    Index from;
    Index to;
    Index index;  // into the initial or the transition counts
    Sum prior;
    Sum pseudo_count;  // the prior, or else the smoothing
    bool is_frozen;
  };

  /// `options` must outlive the object.
  ChainConstraints(const BaumWelchOptions& options, Index state_count, double smoothing)
      : options_{options}, state_count_{state_count}, smoothing_{smoothing} {
    const Prior& prior = options.prior;
    check_count("smoothing", options.smoothing);
    check_count("prior.initial", prior.initial);
    check_count("prior.transition", prior.transition);
    check_count("prior.stay", prior.stay);
    check_count("prior.emission", prior.emission);
    check_counts("prior.initial_counts", prior.initial_counts, state_count, 1);
    check_counts("prior.transition_counts", prior.transition_counts, state_count, state_count);
    if (options.stationary && is_frozen(options.frozen, "initial", initial_row)) {
      throw_error<InvalidOption>(
          "frozen contains group \"initial\", but stationary is true; a stationary initial distribution "
          "cannot be frozen");
    }
    has_prior_ = prior.initial + prior.transition + prior.stay > 0 ||
                 prior.initial_counts.size() + prior.transition_counts.size() > 0;
    is_unconstrained_ = !has_prior_ && !options.stationary && smoothing == 0 && options.frozen.empty();
  }

  /// Adds a probability that is positive in the starting model. Entries are added row by row, and each except
  /// the first of its row has `parameter_count` free parameters.
  void add_entry(Index from, Index to, Index index, Index parameter_count = 1) {
    const bool is_initial = from == initial_row;
    const bool is_entry_frozen = is_frozen(options_.frozen, is_initial ? "initial" : "transition", from);
    if (from == previous_row_ && to > previous_column_ && !is_entry_frozen &&
        !(is_initial && options_.stationary))
      free_parameter_count_ += parameter_count;
    previous_row_ = from;
    previous_column_ = to;
    if (is_unconstrained_) return;
    const Prior& prior = options_.prior;
    double count = is_initial ? prior.initial : prior.transition + (from == to ? prior.stay : 0);
    if (is_initial && prior.initial_counts.size() > 0) count += prior.initial_counts(to);
    if (!is_initial && prior.transition_counts.size() > 0) count += prior.transition_counts(from, to);
    entries_.push_back({from, to, index, count, count > 0 ? count : smoothing_, is_entry_frozen});
  }

  [[nodiscard]] Index get_free_parameter_count() const { return free_parameter_count_; }

  /// The log-prior, up to an additive constant, from a model's log-probabilities.
  template <class Scalar>
  [[nodiscard]] Sum compute_log_prior(const Scalar* log_initial, const Scalar* log_transition) const {
    Sum sum = 0;
    for (std::size_t k = 0; has_prior_ && k < entries_.size(); ++k) {
      const Entry& entry = entries_[k];
      if (entry.prior > 0)
        sum += entry.prior * (entry.from == initial_row ? log_initial : log_transition)[entry.index];
    }
    return sum;
  }

  /// Throws `InvalidOption` if the options have a prior on transitions, which `kind` does not support.
  void reject_transition_prior(const char* kind) const {
    const Prior& prior = options_.prior;
    if (prior.transition + prior.stay == 0 && prior.transition_counts.size() == 0) return;
    throw_error<InvalidOption>("prior.transition, prior.stay or prior.transition_counts is set, but ", kind,
                               " support no pseudo-counts");
  }

  [[nodiscard]] bool is_unconstrained() const { return is_unconstrained_; }

  /// Modifies `counts` so that normalizing them gives the constrained MAP estimate.
  template <class Scalar>
  void apply_constraints(const Counts<Sum>& counts, const Scalar* transition) const {
    for (const Entry& entry : entries_) {
      Sum& count = Span{entry.from == initial_row ? counts.initial : counts.transitions}[entry.index];
      count = entry.is_frozen ? 0 : count + entry.pseudo_count;
    }
    if (!options_.stationary) return;
    Matrix<Sum> current = Matrix<Sum>::Zero(state_count_, state_count_);
    for (const Entry& entry : entries_) {
      if (entry.from != initial_row) current(entry.from, entry.to) = transition[entry.index];
    }
    apply_stationary_constraint(counts, current);
  }

 private:
  void apply_stationary_constraint(const Counts<Sum>& counts, Matrix<Sum>& transition) const {
    if (!ReducedChain<Sum>{transition}.is_irreducible()) {
      throw_error<InvalidOption>(
          "stationary is true, but the chain is reducible; every state must be reachable from every other");
    }
    Matrix<Sum> transition_counts = Matrix<Sum>::Zero(state_count_, state_count_);
    std::vector<bool> frozen_rows(static_cast<std::size_t>(state_count_));
    for (const Entry& entry : entries_) {
      if (entry.from == initial_row) continue;
      transition_counts(entry.from, entry.to) = Span{counts.transitions}[entry.index];
      frozen_rows[static_cast<std::size_t>(entry.from)] = entry.is_frozen;
    }
    StationaryMaximizer<Sum>{counts.initial.data(), transition_counts, frozen_rows}.maximize_score(
        transition);
    for (const Entry& entry : entries_) {
      if (entry.from == initial_row || entry.is_frozen) continue;
      Span{counts.transitions}[entry.index] = transition(entry.from, entry.to);
    }
    std::copy_n(ReducedChain<Sum>{transition}.get_stationary().data(), state_count_, counts.initial.data());
  }

  const BaumWelchOptions& options_;
  Index state_count_;
  double smoothing_;
  bool has_prior_;
  bool is_unconstrained_;
  std::vector<Entry> entries_;
  Index previous_row_ = initial_row - 1;
  Index previous_column_ = 0;
  Index free_parameter_count_ = 0;
};

}  // namespace hmmkit::detail

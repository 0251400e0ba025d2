// The options and results common to all training functions.
#pragma once

#include <functional>
#include <hmmkit/core/allowed_states.hpp>
#include <hmmkit/core/execution.hpp>
#include <hmmkit/model.hpp>
#include <hmmkit/training/frozen.hpp>

namespace hmmkit {

/// Weighted observations that are added to the data. Their likelihood is a conjugate prior.
struct PseudoObservations {
  Matrix<double> values{};   ///< a row per observation
  Matrix<double> weights{};  ///< a row per observation; a column per state, or one for all states
};

/// Pseudo-counts, which turn maximum likelihood into MAP estimation: a Dirichlet parameter is its count plus
/// 1. The members are additive, and do not apply to a probability that is zero in the starting model.
struct Prior {
  double initial = 0;     ///< for each initial state
  double transition = 0;  ///< for each transition
  double stay = 0;        ///< for each self-transition: a sticky prior
  /// For each state: the pseudo-count of each of the policy's `outcomes()`, such as symbols, and for each
  /// real-valued column the total weight of pseudo-observations subsampled from the data.
  double emission = 0;
  Vector<double> initial_counts{};
  Matrix<double> transition_counts{};
  PseudoObservations observations{};
};

/// Why training ended.
enum class Stop {
  converged,       ///< An iteration's gain was below `tolerance`, or within rounding error.
  max_iterations,  ///< The iteration limit was reached before convergence.
  cancelled,       ///< The progress callback returned false.
  stalled,         ///< An iteration lowered the likelihood by more than rounding error, and was reverted.
};

struct Progress {
  Index iteration = 0;        ///< 0 for the starting model; `fit` counts rounds
  double log_likelihood = 0;  ///< the best so far
  Index candidates = 1;       ///< the number of models that `fit` trained in this round
  bool partial = false;       ///< whether `log_likelihood` is of a subsample of the data
  Index states = 0;           ///< the state count that `choose_states` is fitting; otherwise 0
};

/// Returning false stops training, which returns its best model so far. It is called on the caller's thread.
using ProgressCallback = std::function<bool(const Progress&)>;

/// The options of training from a starting model.
struct BaumWelchOptions {
  bool stationary = false;                 ///< Ties the initial distribution to the stationary one.
  std::vector<std::vector<Index>> tied{};  ///< Groups of states that share their emission.
  std::vector<Frozen> frozen{};
  Prior prior{};
  /// A small pseudo-count for each initial state, transition and outcome that has no prior. It is not part of
  /// the objective.
  double smoothing = 0;
  std::vector<double> weights{};  ///< The weight of each sequence; all 1 if empty.
  AllowedStates labels{};         ///< The known or allowed states at each step.
  Index max_iterations = 1000;
  /// Training stops when an iteration's gain in log-likelihood is below this. With -infinity, all
  /// `max_iterations` are run.
  double tolerance = 1e-6;
  ProgressCallback progress{};  ///< Called for the starting model and after each iteration.
  Execution execution{};
};

/// The default `smoothing` of `FitOptions` and `OnlineOptions`.
inline constexpr double weak_smoothing = 1e-9;

template <AnyModel M>
struct Fit {
  using Sum = Total<typename M::Scalar>;

  M model;
  Sum log_likelihood = 0;  ///< of the data, and any labels, under `model`
  /// The log-likelihood of the starting model, then after each iteration. With a prior, the log-prior is
  /// added.
  std::vector<Sum> history{};
  Index iterations = 0;
  Stop stop = Stop::max_iterations;
  bool floored = false;  ///< whether a variance collapsed, and was replaced by its floor in `model`
  /// Whether no variance was floored, each state has an expected count of at least 5 observations per
  /// dimension, and no two states that training could distinguish are identical.
  bool sound = false;
  /// 0 if sound, 1 if a state has too few observations or duplicates another, and 2 if one has collapsed. A
  /// column that is constant or dependent in all the data does not count.
  int flaws = 0;
  double steps = 0;            ///< the total weight of the observed steps
  double free_parameters = 0;  ///< NaN if the emission policy does not count its parameters

  /// Akaike's and the Bayesian information criterion. Lower is better.
  [[nodiscard]] double aic() const { return 2 * free_parameters - 2 * static_cast<double>(log_likelihood); }
  [[nodiscard]] double bic() const {
    return free_parameters * std::log(steps) - 2 * static_cast<double>(log_likelihood);
  }
};

}  // namespace hmmkit

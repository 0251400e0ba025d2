// Correlated Gaussian coordinates, some of which are missing.
#pragma once

#include <hmmkit/detail/emission/gaussian/precision_solver.hpp>

namespace hmmkit::detail {

/// The rows of a block that have a missing value. Rows with a frequent pattern of missing values share a
/// Cholesky factor, and the others share the precision matrix.
template <class Scalar>
class IncompleteRows {
  using Sum = Total<Scalar>;
  using Task = IncompleteTask<Scalar>;

 public:
  /// `scratch` must outlive the object.
  IncompleteRows(Block<const Scalar> x, Scratch& scratch)
      : x_{x},
        scratch_{scratch},
        patterns_{find_missing_patterns(x, scratch)},
        mean_{scratch.take<Sum>(x.cols())} {}

  /// Overwrites the `scores` of the incomplete rows with the log-density of their observed coordinates.
  void compute_scores(const Matrix<Scalar>& means, Index state, const Matrix<Scalar>& covariance,
                      Scalar* scores) {
    run_task({.x = x_, .covariance = covariance, .mean = load_mean(means, state), .scores = scores});
  }

  /// The same, as if the observed coordinates equaled the mean.
  void compute_log_peaks(const Matrix<Scalar>& covariance, Scalar* scores) {
    run_task({.x = x_, .covariance = covariance, .scores = scores});
  }

  /// The E-step for missing values. Writes their conditional means, given the observed values of the row, to
  /// `completed`, and adds their conditional covariances to the scatter of `moments`. Sets the weight of a
  /// row with no observed value to 0.
  void impute_values(const Matrix<Scalar>& means, Index state, const Matrix<Scalar>& covariance,
                     Block<Scalar> completed, Scalar* weights, const Moments<Sum>& moments) {
    if (!patterns_.empty() && patterns_.back().observed_count == 0) {
      for (Index k = 0; k < patterns_.back().row_count; ++k) weights[patterns_.back().rows[k]] = 0;
    }
    run_task({.x = x_,
              .covariance = covariance,
              .mean = load_mean(means, state),
              .completed = completed,
              .weights = weights,
              .moments = &moments});
  }

 private:
  /// Constructing a `PrecisionSolver` costs about this many complete Cholesky factorizations.
  static constexpr Index precision_setup_factor = 3;

  const Sum* load_mean(const Matrix<Scalar>& means, Index state) {
    for (Index d = 0; d < x_.cols(); ++d) mean_[d] = means(state, d);
    return mean_;
  }

  /// The costs are approximate cycle counts with AVX2. They only select the faster of two exact methods.
  static Index estimate_factor_cost(Index size, Index pivot_count) {
    return pivot_count * (100 + 3 * size + size * pivot_count / 16);
  }

  /// The cost of `pattern` with `solve_by_marginal`, minus that with an existing `PrecisionSolver`.
  [[nodiscard]] Index estimate_precision_saving(const Task& task, const MissingPattern& pattern) const {
    const Index dimension = x_.cols();
    const Index k = pattern.missing_count;
    const Index row_cost = 2 * dimension + k * (30 + dimension / 2 + k + k * k / 5);
    return estimate_factor_cost(task.is_imputing() ? dimension : pattern.observed_count,
                                pattern.observed_count) -
           pattern.row_count * row_cost;
  }

  HMMKIT_NOINLINE void run_task(const Task& task) const {
    const Scratch::Scope scope{scratch_};
    Index saving = 0;
    for (const MissingPattern& pattern : patterns_)
      saving += std::max<Index>(estimate_precision_saving(task, pattern), 0);
    if (saving <= precision_setup_factor * estimate_factor_cost(x_.cols(), x_.cols())) {
      for (const MissingPattern& pattern : patterns_) solve_by_marginal(task, pattern, scratch_);
      return;
    }
    PrecisionSolver<Scalar> solver{task, scratch_};
    for (const MissingPattern& pattern : patterns_) {
      if (estimate_precision_saving(task, pattern) <= 0 || !solver.add_pattern(pattern))
        solve_by_marginal(task, pattern, scratch_);
    }
    solver.solve_queued_rows();
  }

  Block<const Scalar> x_;
  Scratch& scratch_;
  std::span<const MissingPattern> patterns_;
  Sum* mean_;
};

/// A copy of a block with 0 for each missing value, and a mask with 1 for each observed value, else 0.
template <class Scalar>
struct ObservedValues {
  ObservedValues(Block<const Scalar> x, Scratch& scratch)
      : values{scratch.block<Scalar>(x.rows(), x.cols())},
        observed_mask{scratch.block<Scalar>(x.rows(), x.cols())} {
    for (Index d = 0; d < x.cols(); ++d) {
      for (Index r = 0; r < x.rows(); ++r) {
        values(r, d) = is_missing(x(r, d)) ? 0 : x(r, d);
        observed_mask(r, d) = is_missing(x(r, d)) ? 0 : 1;
      }
    }
  }

  Block<Scalar> values;
  Block<Scalar> observed_mask;
};

}  // namespace hmmkit::detail

// The statistics of a `LogitTransition`, and the damped Newton step that they determine.
#pragma once

#include <hmmkit/core/error.hpp>
#include <hmmkit/detail/math/cholesky.hpp>
#include <hmmkit/emission/statistics_layout.hpp>

namespace hmmkit::detail {

/// `table` has a row for each arc: its expected count; the derivatives of the expected log-likelihood with
/// respect to its intercept and its slopes; and the `Moments` of the covariates, under weights that make them
/// a bound on the second derivatives.
template <class Sum>
struct LogitCounts {
  /// The column of the intercept's derivative. Those of the slopes follow it.
  static constexpr Index gradient_column = 1;

  Matrix<Sum> table;
  Vector<Sum> lowest;  // of each covariate
  Vector<Sum> highest;
  /// The multiple of the Newton step to take where ascent is guaranteed only for a much shorter one. Only a
  /// caller that can evaluate the likelihood sets it.
  Sum trial_step_length = 0;

  static Index get_moments_column(Index covariate_count) { return gradient_column + 1 + covariate_count; }
  static Index get_column_count(Index covariate_count) {
    return get_moments_column(covariate_count) + Moments<Sum>::size(covariate_count);
  }

  [[nodiscard]] Index get_covariate_count() const { return lowest.size(); }
  /// The expected count of each arc.
  [[nodiscard]] Sum* data() { return table.data(); }
  [[nodiscard]] const Sum* data() const { return table.data(); }
  [[nodiscard]] Index size() const { return table.rows(); }

  LogitCounts& operator+=(const LogitCounts& other) {
    if (other.size() != size() || other.get_covariate_count() != get_covariate_count()) {
      throw_error<InvalidData>("the statistics to be added have different shapes: ", size(), " and ",
                               other.size(), " arcs, ", get_covariate_count(), " and ",
                               other.get_covariate_count(), " covariates");
    }
    make_layout().template pool<Sum>(table, other.table);
    for (Index d = 0; d < get_covariate_count(); ++d) {
      lowest(d) = std::min(lowest(d), other.lowest(d));
      highest(d) = std::max(highest(d), other.highest(d));
    }
    return *this;
  }

  void scale(Sum factor) { make_layout().template scale<Sum>(table, factor); }

  /// The change to the coefficients of the `arc_count` arcs out of one state: a column for each, zero for
  /// `reference_arc`. If a Newton step moves no logit by more than r, then log(1 + r) / r of it is guaranteed
  /// to ascend, as (exp(u) - 1 - u) / u^2 increases with u. `epsilon` is the precision of the sums in
  /// `table`.
  [[nodiscard]] Matrix<Sum> compute_damped_step(Index first_arc, Index arc_count, Index reference_arc,
                                                Sum epsilon) const {
    assert(first_arc <= reference_arc && reference_arc < first_arc + arc_count);
    const Index covariate_count = get_covariate_count();
    Matrix<Sum> change = Matrix<Sum>::Zero(1 + covariate_count, arc_count);
    Sum row_max_shift = 0;  // of any logit, over the range of the covariates
    Sum row_min_shift = 0;
    for (Index k = 0; k < arc_count; ++k) {
      if (first_arc + k != reference_arc) compute_newton_step(first_arc + k, epsilon, &change(0, k));
      Sum max_shift = change(0, k);
      Sum min_shift = max_shift;
      for (Index d = 0; d < covariate_count; ++d) {
        max_shift += std::max(change(1 + d, k) * lowest(d), change(1 + d, k) * highest(d));
        min_shift += std::min(change(1 + d, k) * lowest(d), change(1 + d, k) * highest(d));
      }
      if (!std::isfinite(max_shift - min_shift)) return Matrix<Sum>::Zero(1 + covariate_count, arc_count);
      row_max_shift = std::max(row_max_shift, max_shift);
      row_min_shift = std::min(row_min_shift, min_shift);
    }
    const Sum shift_range = row_max_shift - row_min_shift;
    const Sum safe_length = shift_range > 0 ? std::log1p(shift_range) / shift_range : 1;
    const Sum length = safe_length < trial_threshold ? std::max(safe_length, trial_step_length) : safe_length;
    for (Index k = 0; k < change.size(); ++k) change(k) *= length;
    return change;
  }

 private:
  /// From this safe step length on, damping loses too little for `trial_step_length` to apply.
  static constexpr Sum trial_threshold = 0.75;
  /// A Cholesky pivot below this many epsilons of its diagonal entry is rounding error.
  static constexpr Sum min_pivot_epsilons = 64;
  /// The curvature of an arc whose probability underflows is zero. Overestimating it preserves the bound.
  static constexpr double min_curvature_per_gradient = 1e-100;

  [[nodiscard]] StatisticsLayout make_layout() const {
    return {table.cols(), {{get_moments_column(get_covariate_count()), get_covariate_count()}}};
  }

  /// A covariate that is constant, or a linear function of the preceding ones, gets no step.
  void compute_newton_step(Index arc_index, Sum epsilon, Sum* change) const {
    const Index covariate_count = get_covariate_count();
    const Moments<const Sum> moments{table, arc_index, get_moments_column(covariate_count), covariate_count};
    const Sum intercept_gradient = table(arc_index, gradient_column);
    if (intercept_gradient == 0 && moments.weight() == 0) return;
    Matrix<Sum> factor(covariate_count, covariate_count);
    for (Index d = 0; d < covariate_count; ++d) {
      change[1 + d] = table(arc_index, gradient_column + 1 + d) - moments.mean(d) * intercept_gradient;
      for (Index e = 0; e <= d; ++e) factor(d, e) = moments.scatter(d, e);
    }
    factorize_in_place<Sum>(factor, [&](Index d, Sum pivot) {
      const bool is_identifiable =
          highest(d) > lowest(d) && pivot > min_pivot_epsilons * epsilon * std::abs(moments.scatter(d, d));
      return is_identifiable ? pivot : std::numeric_limits<Sum>::max();
    });
    solve_factorized_system(factor, change + 1);
    const Sum min_curvature = std::abs(intercept_gradient) * static_cast<Sum>(min_curvature_per_gradient);
    change[0] = intercept_gradient / std::max(moments.weight(), min_curvature);
    for (Index d = 0; d < covariate_count; ++d) change[0] -= change[1 + d] * moments.mean(d);
  }
};

}  // namespace hmmkit::detail

// The variance floor: the only departure from maximum likelihood, which is unbounded once a state collapses.
#pragma once

#include <hmmkit/core/error.hpp>
#include <hmmkit/detail/math/cholesky.hpp>
#include <hmmkit/emission/fitting_concepts.hpp>
#include <numeric>

namespace hmmkit::detail {

/// The fraction of the data's variance to which a collapsed variance is raised.
inline constexpr double variance_floor_fraction = 1e-12;

/// Limits the data's `variance`, from which the floor is computed, to a multiple of the robust variance.
template <class Sum>
Sum limit_data_variance(Sum variance, const ColumnConstraint& column) {
  constexpr double max_ratio = 400;  // only very distant values make `variance` exceed it
  return std::min<Sum>(variance, max_ratio * column.robust_variance);
}

/// Returns `estimate` unless it has collapsed: it is below both 1e-12 of `data_variance` and 1e-4 of
/// `previous`, or it keeps decreasing below 1e-20 of `data_variance`, as it does when missing values are
/// imputed. The floor is never above `previous`, so the likelihood cannot decrease.
template <class Scalar, class Sum>
Sum apply_variance_floor(Sum estimate, Sum previous, Sum data_variance, UpdateReport& report) {
  constexpr double collapse_ratio = 1e-4;      // of `previous`: a variance that is merely small changes less
  constexpr double vanishing_fraction = 1e-8;  // of the floor: below it, a gradual decrease is a collapse too
  constexpr double vanishing_ratio = 0.99;     // of `previous`: the threshold for that gradual decrease
  if (!(estimate <= std::numeric_limits<Scalar>::max())) {
    throw_error<InvalidData>("data: an estimated variance is ", estimate,
                             ", which overflows the model's scalar type");
  }
  const Sum floor_variance = std::max<Sum>(static_cast<Sum>(variance_floor_fraction) * data_variance,
                                           std::numeric_limits<Scalar>::min());
  const bool is_vanishing = estimate < std::max<Sum>(static_cast<Sum>(vanishing_fraction) * floor_variance,
                                                     std::numeric_limits<Scalar>::min());
  if (estimate >= floor_variance ||
      estimate >= static_cast<Sum>(is_vanishing ? vanishing_ratio : collapse_ratio) * previous)
    return estimate;
  report.floored = true;
  return data_variance > 0 ? std::min(floor_variance, previous) : previous;
}

/// Raises `spread` to `min_spread`, or to `previous` if that is smaller.
template <class Sum>
Sum apply_min_spread(Sum spread, Sum min_spread, Sum previous, UpdateReport& report) {
  const Sum bound = std::min(min_spread, previous);
  if (spread >= bound) return spread;
  report.floored = true;
  return bound;
}

/// Applies the variance floor and `min_spread` to a dimensionless spread, such as that of logarithms or
/// angles. `estimate` is a difference of numbers of about `magnitude`, and counts as 0 within their rounding
/// error.
template <class Scalar, class Sum>
Sum apply_spread_floors(Sum estimate, Sum magnitude, Sum min_spread, Sum previous, UpdateReport& report) {
  constexpr int error_in_epsilons = 256;  // allows for the accumulated rounding of the statistics
  const Sum rounding_error = error_in_epsilons * std::numeric_limits<Sum>::epsilon() * magnitude;
  const Sum spread =
      apply_variance_floor<Scalar, Sum>(estimate > rounding_error ? estimate : 0, previous, 1, report);
  return apply_min_spread(spread, min_spread, previous, report);
}

/// Twice the expected negative log-density, minus a constant, of data whose covariance has the Cholesky
/// factor `data_factor`, under a covariance with the Cholesky factor `model_factor`.
template <class Sum>
Sum compute_gaussian_cost(const Matrix<Sum>& model_factor, Matrix<Sum> data_factor) {
  Sum cost = 0;
  for (Index e = 0; e < model_factor.rows(); ++e) {
    const Index size = model_factor.rows() - e;
    Sum* const column = &data_factor(e, e);
    solve_lower_triangular({&model_factor(e, e), size, size, model_factor.rows()}, size, column);
    cost += 2 * std::log(model_factor(e, e)) + std::inner_product(column, column + size, column, Sum{0});
  }
  return cost;
}

/// Applies the floor to the Cholesky pivots of the covariance in the lower triangle of `estimate`, and keeps
/// them large enough to stay positive when it is rounded to `Scalar`. Calls `on_raised(d, 0)` for each pivot
/// that it raises.
template <class Scalar, class Sum, class OnRaised>
Matrix<Scalar> apply_covariance_floor(const Matrix<Sum>& estimate, const Matrix<Scalar>& previous,
                                      const Vector<Sum>& data_variances, UpdateReport& report,
                                      const OnRaised& on_raised) {
  // The minimum ratio of a pivot to its diagonal entry starts at this many epsilons, and grows by this factor
  // until the rounded matrix is positive definite.
  constexpr int margin_factor = 16;
  const Index size = estimate.rows();
  assert(previous.rows() == size && data_variances.size() == size);
  const Matrix<Sum> previous_factor = compute_cholesky_factor(previous);
  Matrix<Scalar> result(size, size);
  Vector<Sum> raised_pivots(size);  // 0 for a pivot that is unchanged
  for (Sum margin = margin_factor * std::numeric_limits<Scalar>::epsilon(); margin < margin_factor;
       margin *= margin_factor) {
    Matrix<Sum> factor = estimate;
    bool has_raised_pivot = false;
    const bool is_definite = factorize_in_place<Sum>(factor, [&](Index d, Sum pivot) {
      const Sum rounding_error = margin * estimate(d, d);
      const Sum previous_pivot = previous_factor(d, d) * previous_factor(d, d);
      const Sum floored_pivot =
          std::max(apply_variance_floor<Scalar>(pivot > rounding_error || !std::isfinite(pivot) ? pivot : 0,
                                                previous_pivot, data_variances(d), report),
                   rounding_error);
      raised_pivots(d) = floored_pivot == pivot ? 0 : floored_pivot;
      has_raised_pivot = has_raised_pivot || floored_pivot != pivot;
      result(d, d) = static_cast<Scalar>(estimate(d, d) + (floored_pivot - pivot));
      for (Index e = 0; e < d; ++e) result(d, e) = result(e, d) = static_cast<Scalar>(estimate(d, e));
      return floored_pivot;
    });
    const Matrix<Sum> rounded_factor = is_definite ? compute_cholesky_factor(result) : Matrix<Sum>{};
    if (rounded_factor.size() == 0) continue;
    if (!has_raised_pivot) return result;
    // A raised pivot has few digits, and its rounding alone could lower the likelihood. So the new matrix
    // must have a lower cost than `previous` on data with zero variance in those directions.
    report.floored = true;
    for (Index d = 0; d < size; ++d) {
      if (raised_pivots(d) == 0) continue;
      on_raised(d, Sum{0});
      std::fill_n(&factor(0, d), size, Sum{0});
    }
    return compute_gaussian_cost(rounded_factor, factor) < compute_gaussian_cost(previous_factor, factor)
               ? result
               : previous;
  }
  throw_error<InvalidData>("data: an estimated covariance overflows the model's scalar type");
}

}  // namespace hmmkit::detail

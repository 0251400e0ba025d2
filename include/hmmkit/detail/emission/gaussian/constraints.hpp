// Covariance estimates under the constraints of constant, dependent and quantized columns.
#pragma once

#include <hmmkit/detail/math/cholesky.hpp>
#include <hmmkit/emission/column_constraint.hpp>

namespace hmmkit::detail {

/// Lowers `bound` to the `previous` pivot, so that the likelihood cannot decrease. A pivot has rounding
/// error, so the result is one that the next update reproduces exactly: `bound` itself, or a power of two.
template <class Sum>
Sum limit_to_previous(Sum bound, Sum previous) {
  constexpr double max_ratio = 1.001;  // allows for the rounding error of `previous`
  const Sum max_bound = previous * static_cast<Sum>(max_ratio);
  return bound <= max_bound ? bound : std::ldexp(Sum{1}, std::ilogb(max_bound));
}

/// The mean that `dependence` implies for coordinate d of `state`. It is the current entry of `means` if that
/// agrees to rounding, since the slopes have too few digits for a very distant state.
template <class Scalar>
Scalar compute_dependent_mean(const Matrix<Scalar>& means, Index state, Index d,
                              const LinearDependence& dependence) {
  constexpr int tolerance_in_epsilons = 64;  // allows for the rounding errors of the slopes and the sum
  assert(std::ssize(dependence.slopes) <= d);
  Total<Scalar> mean = dependence.intercept;
  Total<Scalar> magnitude = 0;
  Index e = d - std::ssize(dependence.slopes);
  for (const double slope : dependence.slopes) {
    const Total<Scalar> term = slope * means(state, e++);
    mean += term;
    magnitude += std::abs(term);
  }
  const bool is_within_rounding = std::abs(mean - means(state, d)) <=
                                  tolerance_in_epsilons * std::numeric_limits<Scalar>::epsilon() * magnitude;
  return is_within_rounding ? means(state, d) : static_cast<Scalar>(mean);
}

/// Rebuilds row and column d of a covariance's lower triangle from the coordinates that d depends on. This
/// discards the variance that imputing missing values adds, which differs by state and would dominate the
/// scores.
template <class Sum>
void impose_dependence(Matrix<Sum>& covariance, Index d, const std::vector<double>& slopes,
                       Sum residual_variance) {
  assert(std::ssize(slopes) <= d);
  const auto get_entry = [&](Index a, Index b) -> Sum& { return covariance(std::max(a, b), std::min(a, b)); };
  const auto combine_sources = [&](Index column) {
    Sum sum = 0;
    Index e = d - std::ssize(slopes);
    for (const double slope : slopes) sum += slope * get_entry(e++, column);
    return sum;
  };
  for (Index column = 0; column < covariance.rows(); ++column) {
    if (column != d) get_entry(d, column) = combine_sources(column);
  }
  get_entry(d, d) = combine_sources(d) + residual_variance;
}

/// Raises each Cholesky pivot of a covariance's lower triangle to `min_pivots`, and keeps the regressions
/// between coordinates, which is the constrained maximum. Calls `on_raised(d, pivot)` for each raised
/// pivot.
template <class Sum, class OnRaised>
void raise_pivots(Matrix<Sum>& covariance, const Vector<Sum>& min_pivots, const OnRaised& on_raised) {
  // A pivot up to either fraction, of its minimum or of its diagonal entry, is treated as zero.
  constexpr double min_pivot_fraction = 1e-6;
  constexpr double diagonal_fraction = 1e-12;
  const Index size = covariance.rows();
  assert(min_pivots.size() == size);
  Matrix<Sum> factor = covariance;
  Vector<Sum> increments = Vector<Sum>::Zero(size);
  factorize_in_place<Sum>(factor, [&](Index d, Sum pivot) {
    if (min_pivots(d) > 0 && pivot < min_pivots(d)) {
      increments(d) = min_pivots(d) - pivot;
      on_raised(d, pivot);
    }
    // The maximum pivot removes a zero-variance coordinate from the regressions of the later coordinates.
    const Sum negligible_pivot = std::max(static_cast<Sum>(min_pivot_fraction) * min_pivots(d),
                                          static_cast<Sum>(diagonal_fraction) * covariance(d, d));
    return pivot > negligible_pivot ? pivot : std::numeric_limits<Sum>::max();
  });
  for (Index d = 0; d < size; ++d) {
    for (Index a = d; increments(d) > 0 && a < size; ++a) {
      for (Index b = d; b <= a; ++b)
        covariance(a, b) += increments(d) * (factor(a, d) / factor(d, d)) * (factor(b, d) / factor(d, d));
    }
  }
}

}  // namespace hmmkit::detail

// The M-step of a negative binomial's shape, which has no sufficient statistic.
#pragma once

#include <algorithm>
#include <hmmkit/detail/math/root_finding.hpp>
#include <hmmkit/detail/math/special.hpp>

namespace hmmkit::detail {

/// The expansion of digamma(count + shape) about a central count. Its remainder is the distance of that
/// function below the line through its value at `center` with slope 1 / (center + shape).
template <class Real>
struct DigammaExpansion {
  /// Limits the shape to `max_shape_ratio` times the mean. Beyond that the remainder is quadratic in the
  /// count, so a larger shape would add rounding error and no information. The other limits prevent overflow.
  DigammaExpansion(Real mean, Real model_shape)
      : center{std::clamp(mean, min_parameter, static_cast<Real>(std::numeric_limits<int>::max()))},
        shape{std::clamp(model_shape, min_parameter, max_shape_ratio * std::max(center, Real{1}))} {}

  /// The factor that makes the remainder about (count - center)^2 / 2 for every large shape.
  [[nodiscard]] Real get_scale() const { return (center + shape) * (center + shape); }

  [[nodiscard]] Real compute_remainder(Real count) const {
    const Real gap =
        compute_digamma_gap_difference(std::min(count, center) + shape, std::abs(count - center));
    return compute_log_remainder(count, center, shape) + (count < center ? gap : -gap);
  }

  /// The remainder at `count` + 1 minus that at `count`.
  [[nodiscard]] Real compute_remainder_increment(Real count) const {
    return (count - center) / ((center + shape) * (count + shape));
  }

  /// `compute_remainder` for vectors of counts that are at least `asymptotic_threshold`.
  [[nodiscard]] auto make_large_count_remainder() const {
    return [*this, gap = compute_digamma_gap(center + shape)](const Pack<Real>& count) HMMKIT_LAMBDA {
      const Pack<Real> offset = (count - center) * (1 / (center + shape));
      return (offset - compute_shifted_log<1>(offset)) +
             (compute_asymptotic_digamma_gap<Real>(Real{1} / (count + shape)) - gap);
    };
  }

  /// r - 1 - log(r), for r = (`count` + `shift`) / (`mean` + `shift`).
  static Real compute_log_remainder(Real count, Real mean, Real shift) {
    const Real offset = (count - mean) / (mean + shift);
    return offset - (offset > Real{-0.5} ? std::log1p(offset) : std::log((count + shift) / (mean + shift)));
  }

  static constexpr Real min_parameter = static_cast<Real>(1e-30);
  static constexpr Real max_shape_ratio = 10'000;

  Real center;
  Real shape;
};

/// Weighted averages over the counts, given a `DigammaExpansion`. They record its parameters and vary little
/// with it, so online EM and extrapolation can combine statistics that were taken at different shapes.
template <class Real>
struct ShapeStatistics {
  Real scaled_remainder;   // the remainder times `get_scale()`
  Real squared_deviation;  // from the center
  Real inverse_shape;
  Real center;
};

/// A lower bound on the expected log-likelihood as a function of the shape r, which touches it at the shape
/// of the statistics and has the same asymptote at the Poisson limit.
///
/// The derivative by r depends on the counts through B(r) = digamma(average + r) - E digamma(count + r). By
/// Taylor's theorem B(r) = variance / 2 * E c(y + r), where c is `compute_digamma_curvature` and the
/// distribution of y does not depend on r. The bound replaces y by the one value that reproduces B at the
/// current shape. Since -c' is log-convex, Jensen's inequality shows that this overestimates B above that
/// shape and underestimates it below, so no step lowers the likelihood.
template <class Real>
class ShapeLowerBound {
  using Expansion = DigammaExpansion<Real>;

 public:
  /// `mean` is the new mean: `average`, unless it is frozen.
  ShapeLowerBound(const ShapeStatistics<Real>& statistics, Real average, Real mean)
      : average_{average}, mean_{std::max(mean, Expansion::min_parameter * average)} {
    const Expansion expansion{statistics.center, 1 / statistics.inverse_shape};
    shape_ = expansion.shape;
    // Moving the center to the average cancels digits. The lower limits are the rounding errors.
    constexpr Real rounding = 16 * std::numeric_limits<Real>::epsilon();
    const Real remainder = statistics.scaled_remainder / expansion.get_scale();
    const Real shift = average - expansion.center;
    jensen_gap_ = std::max(remainder - expansion.compute_remainder(average), rounding * std::abs(remainder));
    const Real variance =
        std::max(statistics.squared_deviation - shift * shift, rounding * statistics.squared_deviation);
    if (jensen_gap_ > 0 && variance > 0) {
      const Real curvature = 2 * jensen_gap_ / variance;
      const Real argument = solve_decreasing(compute_digamma_curvature<Real>, curvature,
                                             1 / std::sqrt(curvature) + Real{0.5}, max_argument);
      effective_count_ = std::max(argument - shape_, Real{0});
    }
    curvature_ = compute_digamma_curvature(effective_count_ + shape_);
  }

  /// The first maximum in the direction of ascent, or `max_shape` if there is none below it.
  [[nodiscard]] Real find_maximum(Real max_shape) const {
    Point inner = evaluate_slope(shape_);
    const bool is_increasing = inner.slope > 0;
    const Real limit = is_increasing ? max_shape : Expansion::min_parameter;
    Point outer = inner;
    for (Real factor = initial_bracket_factor; (outer.slope > 0) == is_increasing;
         factor = std::min(factor * factor, max_bracket_factor)) {
      if (outer.shape == limit) return limit;
      inner = outer;
      outer = evaluate_slope(is_increasing ? std::min(inner.shape * factor, limit)
                                           : std::max(inner.shape / factor, limit));
    }
    // The Illinois variant of false position, in the logarithm of the shape.
    for (int iteration = 0; iteration < max_iteration_count && std::abs(outer.slope) > slope_tolerance;
         ++iteration) {
      const Real step = std::log(inner.shape / outer.shape) * outer.slope / (outer.slope - inner.slope);
      const Point next = evaluate_slope(outer.shape * std::exp(step));
      if ((next.slope > 0) == (outer.slope > 0)) {
        inner.slope /= 2;
      } else {
        inner = outer;
      }
      outer = next;
    }
    return outer.shape;
  }

 private:
  static constexpr Real max_argument = static_cast<Real>(1e30);  // its cube does not overflow
  static constexpr Real slope_tolerance = 256 * std::numeric_limits<Real>::epsilon();  // above rounding noise
  static constexpr int max_iteration_count = 60;  // a safeguard: the tolerance normally ends the loop
  static constexpr Real initial_bracket_factor =
      1.125;                                      // small, since the shape changes little near convergence
  static constexpr Real max_bracket_factor = 16;  // limited, so that a step does not skip the first maximum

  struct Point {
    Real shape;
    Real slope;  // the derivative of the bound, divided by the sum of its terms' magnitudes
  };

  [[nodiscard]] Point evaluate_slope(Real shape) const {
    const Real gain = compute_digamma_gap_difference(shape, average_);
    const Real loss = jensen_gap_ * (compute_digamma_curvature(effective_count_ + shape) / curvature_) +
                      compute_mean_penalty(shape);
    return {shape, gain + loss > 0 ? (gain - loss) / (gain + loss) : 1};
  }

  /// The term subtracted from the derivative when `mean_` differs from `average_`.
  [[nodiscard]] Real compute_mean_penalty(Real shape) const {
    constexpr auto max_series_offset = static_cast<Real>(1e-5);  // below it, the direct formula cancels
    const Real offset = (average_ - mean_) / (mean_ + shape);
    if (std::abs(offset) < max_series_offset) return offset * offset * (Real{0.5} - offset / 3);
    return Expansion::compute_log_remainder(average_, mean_, shape);
  }

  Real average_;
  Real mean_;
  Real shape_;                // of the statistics
  Real jensen_gap_;           // B(shape_)
  Real effective_count_ = 0;  // y
  Real curvature_;            // c(y + shape_)
};

}  // namespace hmmkit::detail

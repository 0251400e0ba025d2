// The least-squares M-step of an autoregressive emission.
#pragma once

#include <hmmkit/detail/emission/gaussian/m_step.hpp>

namespace hmmkit::detail {

/// The regression of one state, from the joint moments that `Autoregressive::statistics_layout` describes.
template <class S>
class LagRegression {
  using Sum = Total<S>;

 public:
  /// `noise` and the memory of `moments` must outlive the object.
  LagRegression(const GaussianParameters<S>& noise, const Moments<const Sum>& moments)
      : noise_{noise},
        moments_{moments},
        dimension_{noise.get_dimension()},
        regressor_count_{moments.dimension() - dimension_} {
    assert(regressor_count_ > 0 && regressor_count_ % dimension_ == 0);
  }

  [[nodiscard]] bool has_data() const { return moments_.weight() > 0; }

  /// Updates `coefficients` by least squares. A regressor that the others determine keeps its coefficient.
  void fit_coefficients(Held frozen, Matrix<S>& coefficients) const {
    Matrix<Sum> factor(regressor_count_, regressor_count_);
    for (Index e = 0; e < regressor_count_; ++e) {
      for (Index k = 0; k < regressor_count_; ++k) factor(k, e) = get_scatter(dimension_ + k, dimension_ + e);
    }
    factorize_in_place<Sum>(factor, [&](Index k, Sum pivot) {
      const Index d = k % dimension_;
      const std::optional<LinearDependence>& dependence = frozen.get_constraint(d).dependence;
      const bool is_redundant = (dependence && std::ssize(dependence->slopes) <= d) ||
                                !(pivot > compute_rounding_error(dimension_ + k));
      return is_redundant ? std::numeric_limits<Sum>::max() : pivot;
    });
    const Matrix<Sum> slopes = convert_to_differences(coefficients);
    Vector<Sum> change(regressor_count_);
    for (Index d = 0; d < dimension_; ++d) {
      const LinearDependence* const dependence = find_dependence(noise_, frozen, d);
      for (Index k = 0; k < regressor_count_; ++k)
        change(k) = compute_residual_scatter(slopes, d, dimension_ + k);
      solve_factorized_system(factor, change.data());
      for (Index k = 0; k < regressor_count_; ++k) {
        Sum coefficient = coefficients(d, k) + (change(k) - (k >= dimension_ ? change(k - dimension_) : 0));
        if (dependence != nullptr) {
          coefficient = 0;
          Index e = d - std::ssize(dependence->slopes);
          for (const double slope : dependence->slopes) coefficient += slope * coefficients(e++, k);
        }
        coefficients(d, k) = static_cast<S>(coefficient);
      }
    }
  }

  /// Writes the moments of the residuals under `coefficients` to row `state` of `noise_statistics`.
  void write_residual_moments(const Matrix<S>& coefficients, Block<Sum> noise_statistics, Index state) const {
    const Matrix<Sum> slopes = convert_to_differences(coefficients);
    for (Index d = 0; d < dimension_; ++d) {
      const Moments<Sum> residuals = noise_.get_moments(noise_statistics, state, d);
      const Index first = d - d % residuals.dimension();
      residuals.weight() = moments_.weight();
      Sum& mean = residuals.mean(d - first) = moments_.mean(d);
      for (Index k = 0; k < regressor_count_; ++k) mean -= slopes(d, k) * moments_.mean(dimension_ + k);
      for (Index e = first; e <= d; ++e) {
        Sum scatter = compute_residual_scatter(slopes, d, e);
        for (Index k = 0; k < regressor_count_; ++k)
          scatter -= slopes(e, k) * compute_residual_scatter(slopes, d, dimension_ + k);
        residuals.scatter(d - first, e - first) = e < d || scatter > compute_rounding_error(d) ? scatter : 0;
      }
    }
  }

  /// Makes `spread`, which describes the noise, describe its column of x[t].
  void adjust_spread(SpreadEstimate& spread) const {
    Sum mean = 0;
    Sum scatter = 0;
    for (Index k = spread.column; k < moments_.dimension(); k += dimension_) {
      mean += moments_.mean(k);
      for (Index e = spread.column; e < moments_.dimension(); e += dimension_) scatter += get_scatter(k, e);
    }
    spread.location = static_cast<double>(mean);
    spread.marginal_variance = std::max(static_cast<double>(scatter / moments_.weight()), spread.variance);
    spread.mean_parameter_count += regressor_count_;
  }

 private:
  [[nodiscard]] Sum get_scatter(Index d, Index e) const {
    return moments_.scatter(std::max(d, e), std::min(d, e));
  }

  /// The coefficients with which the other columns of the statistics predict x[t] - x[t-1].
  [[nodiscard]] Matrix<Sum> convert_to_differences(const Matrix<S>& coefficients) const {
    Matrix<Sum> slopes(dimension_, regressor_count_);
    for (Index k = 0; k < regressor_count_; ++k) {
      for (Index d = 0; d < dimension_; ++d)
        slopes(d, k) = coefficients(d, k) + (k >= dimension_ ? slopes(d, k - dimension_) : k == d ? -1 : 0);
    }
    return slopes;
  }

  /// The scatter of column e with the residual of coordinate d.
  [[nodiscard]] Sum compute_residual_scatter(const Matrix<Sum>& slopes, Index d, Index e) const {
    Sum scatter = get_scatter(d, e);
    for (Index k = 0; k < regressor_count_; ++k) scatter -= slopes(d, k) * get_scatter(dimension_ + k, e);
    return scatter;
  }

  /// The part of the scatter of `column` that may be rounding error, in the sums or in the values themselves.
  [[nodiscard]] Sum compute_rounding_error(Index column) const {
    constexpr int error_in_epsilons = 64;  // allows for the accumulated rounding of the sums
    const Index undifferenced_column = regressor_count_ + column % dimension_;
    const Sum epsilon = std::numeric_limits<S>::epsilon();
    const Sum mean_error = epsilon * moments_.mean(undifferenced_column);
    return error_in_epsilons * std::numeric_limits<Sum>::epsilon() * moments_.scatter(column, column) +
           moments_.weight() * mean_error * mean_error +
           epsilon * epsilon * moments_.scatter(undifferenced_column, undifferenced_column);
  }

  const GaussianParameters<S>& noise_;
  Moments<const Sum> moments_;
  Index dimension_;
  Index regressor_count_;  // the order times the dimension
};

}  // namespace hmmkit::detail

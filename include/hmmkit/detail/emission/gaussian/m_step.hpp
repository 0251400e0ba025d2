// The M-step of a Gaussian emission, under frozen groups, column constraints and the variance floor.
#pragma once

#include <hmmkit/detail/emission/gaussian/constraints.hpp>
#include <hmmkit/detail/emission/gaussian/floor.hpp>
#include <hmmkit/detail/emission/gaussian/parameters.hpp>

namespace hmmkit::detail {

/// A copy of `statistics` in which each frozen mean replaces the data's, and the scatter is taken about it.
template <class Scalar, class Sum = Total<Scalar>>
Matrix<Sum> center_on_frozen_means(const GaussianParameters<Scalar>& gaussian,
                                   Block<const Total<Scalar>> statistics, Held frozen) {
  const MomentColumns columns = gaussian.get_moment_columns();
  Matrix<Sum> result(gaussian.get_state_count(), columns.size());
  for (Index k = 0; k < result.cols(); ++k) std::copy_n(statistics.data(k), result.rows(), &result(0, k));
  for (Index j = 0; j < result.rows(); ++j) {
    if (!frozen(j, gaussian_mean_group)) continue;
    for (Index first = 0; first < gaussian.get_dimension(); first += columns.dimension) {
      const Moments<Sum> moments = gaussian.get_moments(Block<Sum>{result}, j, first);
      const auto get_offset = [&](Index d) { return moments.mean(d) - gaussian.means(j, first + d); };
      for (Index d = 0; d < columns.dimension; ++d) {
        for (Index e = 0; e <= d; ++e)
          moments.scatter(d, e) += moments.weight() * get_offset(d) * get_offset(e);
      }
      for (Index d = 0; d < columns.dimension; ++d) moments.mean(d) = gaussian.means(j, first + d);
    }
  }
  return result;
}

/// The variance of each coordinate over all states.
template <class Scalar, class Sum = Total<Scalar>>
Vector<Sum> compute_data_variances(const GaussianParameters<Scalar>& gaussian,
                                   Block<const Total<Scalar>> statistics) {
  constexpr Index moments_size = Moments<Sum>::size(1);
  Vector<Sum> variances(gaussian.get_dimension());
  for (Index d = 0; d < variances.size(); ++d) {
    std::array<Sum, moments_size> pooled_row{};
    const Moments<Sum> pooled{{pooled_row.data(), 1, moments_size, 1}, 0, 0, 1};
    for (Index j = 0; j < statistics.rows(); ++j) {
      const Moments<const Sum> moments = gaussian.get_moments(statistics, j, d);
      const Index e = d % moments.dimension();
      const std::array<Sum, moments_size> state_row{moments.weight(), moments.mean(e), moments.scatter(e, e)};
      pooled.pool(Moments<const Sum>{{state_row.data(), 1, moments_size, 1}, 0, 0, 1});
    }
    variances(d) = pooled.weight() > 0 ? pooled.scatter(0, 0) / pooled.weight() : 0;
  }
  return variances;
}

/// The dependence of coordinate d, or null if it has none that is compatible with the covariance type and the
/// frozen means.
template <class Scalar>
const LinearDependence* find_dependence(const GaussianParameters<Scalar>& gaussian, Held frozen, Index d) {
  const std::optional<LinearDependence>& dependence = frozen.get_constraint(d).dependence;
  if (!dependence || gaussian.type == Covariance::spherical) return nullptr;
  if (std::ssize(dependence->slopes) > (gaussian.is_correlated() ? d : 0)) return nullptr;
  for (Index j = 0; j < gaussian.get_state_count(); ++j) {
    if (frozen(j, gaussian_mean_group) &&
        compute_dependent_mean(gaussian.means, j, d, *dependence) != gaussian.means(j, d))
      return nullptr;
  }
  return &*dependence;
}

/// The working state of one call of `estimate_gaussian`.
template <class Scalar>
class GaussianEstimator {
  using Sum = Total<Scalar>;
  using Parameters = GaussianParameters<Scalar>;

 public:
  /// `statistics` must be centered on the frozen means. The arguments must outlive the object.
  GaussianEstimator(const Parameters& previous, Block<const Sum> statistics,
                    const Vector<Sum>& data_variances, UpdateReport& report, Held frozen)
      : previous_{previous},
        statistics_{statistics},
        data_variances_{data_variances},
        report_{report},
        frozen_{frozen},
        state_count_{previous.get_state_count()},
        dimension_{previous.get_dimension()},
        ml_variances_{Matrix<Sum>::Constant(state_count_, dimension_, infinity<Sum>)} {
    assert(statistics.rows() >= state_count_ && data_variances.size() == dimension_);
  }

  [[nodiscard]] Parameters estimate_parameters() {
    Parameters result = previous_.is_correlated()
                            ? Parameters{previous_.type, estimate_means(), {}, estimate_covariances()}
                            : Parameters{previous_.type, estimate_means(), estimate_variances(), {}};
    if (report_.spreads != nullptr) report_spreads(result);
    return result;
  }

 private:
  [[nodiscard]] Matrix<Scalar> estimate_means() const {
    Matrix<Scalar> means = previous_.means;
    for (Index d = 0; d < dimension_; ++d) {
      const LinearDependence* const dependence = find_dependence(previous_, frozen_, d);
      for (Index j = 0; j < state_count_; ++j) {
        const Moments<const Sum> moments = previous_.get_moments(statistics_, j, d);
        if (!(moments.weight() > 0)) continue;
        means(j, d) = static_cast<Scalar>(moments.mean(d % moments.dimension()));
        if (dependence != nullptr) means(j, d) = compute_dependent_mean(means, j, d, *dependence);
      }
    }
    return means;
  }

  /// The variance that all states share in the dependent coordinate d.
  [[nodiscard]] Sum compute_residual_variance(const LinearDependence& dependence, Index d) const {
    // A variance that equals its pivot up to this ratio replaces the pivot, so that it is reproduced exactly.
    constexpr double independence_ratio = 0.9999;
    Sum min_pivot = infinity<Sum>;
    for (Index j = 0; j < state_count_; ++j) {
      const Sum pivot = previous_.density.get_pivot(j, d);
      const bool is_independent = pivot >= static_cast<Sum>(independence_ratio) * previous_.variances(j, d);
      min_pivot = std::min<Sum>(min_pivot, is_independent ? previous_.variances(j, d) : pivot);
    }
    return dependence.slopes.empty() ? min_pivot
                                     : limit_to_previous<Sum>(dependence.residual_variance, min_pivot);
  }

  /// For diagonal and spherical covariances.
  Matrix<Scalar> estimate_variances() {
    Matrix<Scalar> variances = previous_.variances;
    const Index tied_column_count = previous_.type == Covariance::spherical ? dimension_ : 1;
    for (Index first = 0; first < dimension_; first += tied_column_count) {
      const LinearDependence* const dependence = find_dependence(previous_, frozen_, first);
      const Sum min_variance = dependence != nullptr    ? compute_residual_variance(*dependence, first)
                               : tied_column_count == 1 ? frozen_.get_constraint(first).min_variance
                                                        : 0;
      for (Index j = 0; j < state_count_; ++j) {
        Sum weight = 0;
        Sum scatter = 0;
        Sum data_variance = 0;
        Sum forced_variance = 0;
        for (Index d = first; d < first + tied_column_count; ++d) {
          const Moments<const Sum> moments = previous_.get_moments(statistics_, j, d);
          weight += moments.weight();
          scatter += moments.scatter(0, 0);
          data_variance += data_variances_(d) / static_cast<Sum>(tied_column_count);
          forced_variance = std::max<Sum>(forced_variance, frozen_.get_forced_variance(j, d));
        }
        if (weight == 0 || frozen_(j, gaussian_covariance_group)) continue;
        const Sum previous = previous_.variances(j, first);
        const Sum estimate = scatter / weight;
        const Sum floored = dependence != nullptr
                                ? 0
                                : apply_variance_floor<Scalar>(estimate, previous, data_variance, report_);
        const Sum variance =
            std::max(apply_min_spread(floored, min_variance, previous, report_), forced_variance);
        for (Index d = first; d < first + tied_column_count; ++d) {
          variances(j, d) = static_cast<Scalar>(variance);
          if (variance != estimate) ml_variances_(j, d) = estimate;
        }
      }
    }
    return variances;
  }

  /// For full and tied covariances.
  std::vector<Matrix<Scalar>> estimate_covariances() {
    std::vector<Matrix<Scalar>> covariances = previous_.covariances;
    const Index tied_state_count = previous_.type == Covariance::tied ? state_count_ : 1;
    for (Index first = 0; first < state_count_; first += tied_state_count) {
      Sum weight = 0;
      for (Index j = first; j < first + tied_state_count; ++j) weight += statistics_(j, 0);
      if (weight == 0 || frozen_(first, gaussian_covariance_group)) continue;
      Matrix<Sum> estimate = Matrix<Sum>::Zero(dimension_, dimension_);
      for (Index j = first; j < first + tied_state_count; ++j) {
        const Moments<const Sum> moments = previous_.get_moments(statistics_, j, 0);
        for (Index d = 0; d < dimension_; ++d) {
          for (Index e = 0; e <= d; ++e) estimate(d, e) += moments.scatter(d, e) / weight;
        }
      }
      const auto on_raised = [&](Index d, Sum pivot) {
        report_.floored = true;
        std::fill_n(&ml_variances_(first, d), tied_state_count, std::max(pivot, Sum{0}));
      };
      constrain_covariance(estimate, first, on_raised);
      Span{covariances}[first] = apply_covariance_floor(estimate, previous_.get_covariance(first),
                                                        data_variances_, report_, on_raised);
    }
    return covariances;
  }

  /// Applies the column constraints to the `estimate` of the covariance of `state`.
  void constrain_covariance(Matrix<Sum>& estimate, Index state, const auto& on_raised) const {
    Vector<Sum> min_pivots;
    for (Index d = 0; d < dimension_; ++d) {
      const Sum min_variance = frozen_.get_constraint(d).min_variance;
      const Sum forced_variance = frozen_.get_forced_variance(state, d);
      if (min_variance + forced_variance == 0 || find_dependence(previous_, frozen_, d) != nullptr) continue;
      if (min_pivots.size() == 0) min_pivots.setZero(dimension_);
      min_pivots(d) =
          std::max(limit_to_previous(min_variance, previous_.density.get_pivot(state, d)), forced_variance);
    }
    if (min_pivots.size() > 0) raise_pivots(estimate, min_pivots, on_raised);
    for (Index d = 0; d < dimension_; ++d) {
      const LinearDependence* const dependence = find_dependence(previous_, frozen_, d);
      if (dependence == nullptr) continue;
      impose_dependence(estimate, d, dependence->slopes, compute_residual_variance(*dependence, d));
      on_raised(d, Sum{0});
    }
  }

  /// Appends a `SpreadEstimate` to the report for each coordinate and state of `result`.
  void report_spreads(const Parameters& result) const {
    for (Index d = 0; d < dimension_; ++d) {
      const bool is_dependent = find_dependence(result, frozen_, d) != nullptr;
      for (Index j = 0; j < state_count_; ++j) {
        const Sum variance = result.density.get_pivot(j, d);
        const SpreadEstimate spread{
            .state = j,
            .column = d,
            .row = j,
            .weight = static_cast<double>(result.get_moments(statistics_, j, d).weight()),
            .location = static_cast<double>(result.means(j, d)),
            .marginal_variance = static_cast<double>(result.variances(j, d)),
            .variance = static_cast<double>(variance),
            .ml_variance = static_cast<double>(std::min(ml_variances_(j, d), variance)),
            .mean_parameter_count = result.type == Covariance::tied   ? 0
                                    : result.type == Covariance::full ? d + 1
                                                                      : 1,
            .is_floored =
                std::isfinite(ml_variances_(j, d)) || variance < variance_floor_fraction * data_variances_(d),
            .is_dependent = is_dependent};
        report_.spreads->push_back(spread.with_constraint(frozen_.get_constraint(d)));
      }
    }
  }

  const Parameters& previous_;
  Block<const Sum> statistics_;
  const Vector<Sum>& data_variances_;
  UpdateReport& report_;
  Held frozen_;
  Index state_count_;
  Index dimension_;
  Matrix<Sum> ml_variances_;  // the estimates that a floor replaced; infinite elsewhere
};

/// The parameters that fit `statistics` best, with the variance floor relative to `data_variances`.
template <class Scalar>
GaussianParameters<Scalar> estimate_gaussian(const GaussianParameters<Scalar>& previous,
                                             Block<const Total<Scalar>> statistics,
                                             const Vector<Total<Scalar>>& data_variances,
                                             UpdateReport& report, Held frozen) {
  Matrix<Total<Scalar>> centered_statistics;
  if (!frozen.flags.empty())
    statistics = centered_statistics = center_on_frozen_means(previous, statistics, frozen);
  return GaussianEstimator<Scalar>{previous, statistics, data_variances, report, frozen}
      .estimate_parameters();
}

}  // namespace hmmkit::detail

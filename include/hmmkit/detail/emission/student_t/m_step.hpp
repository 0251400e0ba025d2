// The parameter-expanded M-step of a Student t emission.
#pragma once

#include <hmmkit/detail/emission/gaussian/m_step.hpp>
#include <hmmkit/detail/emission/parts.hpp>
#include <hmmkit/detail/emission/student_t/statistics.hpp>
#include <hmmkit/detail/math/root_finding.hpp>
#include <hmmkit/detail/math/special.hpp>

namespace hmmkit::detail {

/// The inputs of one M-step, which must outlive the object.
template <class S>
class StudentEstimator {
  using Sum = Total<S>;

 public:
  struct Result {
    GaussianParameters<S> core;
    Matrix<S> degrees_of_freedom;
  };

  StudentEstimator(const GaussianParameters<S>& core, const Matrix<S>& degrees_of_freedom,
                   S max_degrees_of_freedom, Block<const Sum> statistics)
      : core_{core},
        degrees_{degrees_of_freedom},
        max_degrees_{max_degrees_of_freedom},
        statistics_{statistics},
        sums_{get_student_sums(core, statistics)} {}

  /// Tries the expanded step. If a variance collapses in it, takes the ordinary step instead.
  [[nodiscard]] Result estimate_parameters(UpdateReport& report, Held frozen) const {
    const Index state_count = core_.get_state_count();
    const bool is_tied = core_.type == Covariance::tied;
    Scratch scratch;
    const Block<int> frozen_mask{scratch.take<int>(group_count * state_count), state_count, group_count,
                                 state_count};
    for (Index group = 0; group < group_count; ++group) {
      for (Index j = 0; j < state_count; ++j) frozen_mask(j, group) = frozen(j, group);
    }
    const std::size_t spread_count = report.spreads != nullptr ? report.spreads->size() : 0;
    UpdateReport trial_report{.spreads = report.spreads};
    Result trial = take_step(trial_report, frozen.with_flags(frozen_mask), !is_tied);
    // A state collapses onto equal rows gradually, because it treats all other rows as outliers.
    const auto is_collapsing = [&](Index j, Index d) {
      return frozen.forced_variances.empty() &&
             sums_(j, StudentSums::outlier_weight) > sums_(j, StudentSums::weight) / weight_per_outlier &&
             trial.core.variances(j, d) <= core_.variances(j, d) * collapse_ratio;
    };
    for (Index j = 0; j < state_count; ++j) {
      for (Index d = 0; d < core_.get_dimension(); ++d) {
        if (!is_collapsing(j, d)) continue;
        trial_report.floored = true;
        frozen_mask(j, gaussian_covariance_group) = frozen_mask(is_tied ? 0 : j, gaussian_covariance_group) =
            1;
      }
    }
    if (!trial_report.floored) return trial;
    report.floored = true;
    if (report.spreads != nullptr) report.spreads->resize(spread_count);
    return update_and_adjust_spreads(
        report, [&] { return take_step(report, frozen.with_flags(frozen_mask), false); },
        [&](SpreadEstimate& spread) {
          if (!is_collapsing(spread.state, spread.column)) return;
          spread.is_floored = true;
          spread.ml_variance = 0;
        });
  }

 private:
  static constexpr Index degrees_group = gaussian_covariance_group + 1;
  static constexpr Index group_count = degrees_group + 1;
  /// A variance is collapsing if outliers have more than 1 / `weight_per_outlier` of the state's weight, and
  /// one step multiplies it by `collapse_ratio` or less.
  static constexpr Sum weight_per_outlier = 1000;
  static constexpr S collapse_ratio = 0.75;
  /// Fewer degrees of freedom occur only during a collapse, which then takes hundreds of iterations.
  static constexpr S collapse_degrees_of_freedom = 0.25;

  /// One update, in which the mean precision is a free parameter if `is_expanded`.
  Result take_step(UpdateReport& report, Held frozen, bool is_expanded) const {
    const Index moments_count = core_.get_moment_columns().count;
    Matrix<Sum> core_statistics = center_on_frozen_means(core_, statistics_, frozen);
    Matrix<S> degrees = degrees_;
    for (Index j = 0; j < core_.get_state_count(); ++j) {
      const Sum precision = sums_(j, StudentSums::precision) / sums_(j, StudentSums::weight);
      if (!(precision > 0)) continue;
      const Sum mean_precision = is_expanded && !frozen(j, gaussian_covariance_group) ? precision : 1;
      for (Index d = 0; d < moments_count; ++d) {
        Sum& weight = core_.get_moments(Block<Sum>{core_statistics}, j, d).weight();
        if (weight > 0) weight = mean_precision * sums_(j, StudentSums::first_observed_weight + d);
      }
      if (frozen(j, degrees_group)) continue;
      const Sum dispersion = sums_(j, StudentSums::dispersion) / sums_(j, StudentSums::weight) +
                             (std::log(mean_precision) + precision * (1 - mean_precision) / mean_precision);
      const Sum half_degrees = Sum{degrees(j, 0)} / 2;
      const Sum upper_bound = std::max<Sum>(max_degrees_ / 2, half_degrees);
      degrees(j, 0) = static_cast<S>(2 * detail::solve_decreasing(detail::compute_digamma_gap<Sum>,
                                                                  dispersion, half_degrees, upper_bound));
    }
    // The precisions shrink the variance of the statistics along with a collapsing scale, so the floor
    // is relative to the robust variance of the column where that is known.
    Vector<Sum> data_variances = compute_data_variances(core_, core_statistics);
    for (Index d = 0; d < core_.get_dimension(); ++d) {
      const double robust_variance = frozen.get_constraint(d).robust_variance;
      if (std::isfinite(robust_variance)) data_variances(d) = robust_variance;
    }
    GaussianParameters<S> core = update_and_adjust_spreads(
        report, [&] { return estimate_gaussian(core_, core_statistics, data_variances, report, frozen); },
        [&](SpreadEstimate& spread) {
          spread.weight = static_cast<double>(
              sums_(spread.state, StudentSums::first_observed_weight + spread.column % moments_count));
          spread.is_floored = spread.is_floored || degrees(spread.state, 0) < collapse_degrees_of_freedom;
        });
    return {std::move(core), std::move(degrees)};
  }

  const GaussianParameters<S>& core_;
  const Matrix<S>& degrees_;
  S max_degrees_;
  Block<const Sum> statistics_;
  Block<const Sum> sums_;
};

}  // namespace hmmkit::detail

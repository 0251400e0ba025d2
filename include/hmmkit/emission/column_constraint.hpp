// The per-column constraints that training passes to a family, and the spread estimates that it reports.
#pragma once

#include <hmmkit/core/types.hpp>
#include <optional>
#include <vector>

namespace hmmkit {

/// A column that equals `intercept` plus `slopes` times the columns just before it, in all the data. A
/// constant column has no slopes.
struct LinearDependence {
  double intercept = 0;
  std::vector<double> slopes{};  ///< The last one is that of the preceding column.
  /// The variance that all states share around that relation, unless theirs is already smaller.
  double residual_variance = detail::infinity<double>;
};

/// Properties of one column of the training data, in its units. The defaults impose no constraint.
struct ColumnConstraint {
  /// Approximately the variance of the values without the gaps between distant clusters. It scales the
  /// variance floor where distant values inflate the sample variance.
  double robust_variance = detail::infinity<double>;
  /// For a column with few distinct values. An update lowers no variance below it.
  double min_variance = 0;
  double resolution = 0;         ///< the smallest known distance between two values
  double typical_magnitude = 1;  ///< converts the members above to relative units
  std::optional<LinearDependence> dependence{};
};

/// The spread of one column in one state, or in one of its components, after an update. Fits are ranked by
/// these, so that a collapsed state gains no advantage. A family reports in the units of its variance.
struct SpreadEstimate {
  Index state = 0;
  Index column = 0;
  Index row = 0;      ///< of `Held::forced_variances`: the state, plus the state count times any component
  double weight = 0;  ///< of the observations
  double location = 0;
  double marginal_variance = 0;  ///< of the observations around `location`
  double variance = 0;           ///< in the model; given the earlier columns, if they are correlated
  double ml_variance = 0;        ///< before the floor
  double robust_variance = detail::infinity<double>;  ///< as in the column's constraint, like the next two
  double min_variance = 0;
  double resolution = 0;
  Index mean_parameter_count = 1;  ///< the degrees of freedom that estimating the location removes
  bool is_floored = false;         ///< also set if the variance is as small as a floored one
  bool is_dependent = false;  ///< The column has a `LinearDependence`, so its variance was not estimated.

  /// A copy with the members that duplicate those of `constraint` set from it.
  [[nodiscard]] SpreadEstimate with_constraint(const ColumnConstraint& constraint) const {
    SpreadEstimate result = *this;
    result.robust_variance = constraint.robust_variance;
    result.min_variance = constraint.min_variance;
    result.resolution = constraint.resolution;
    return result;
  }
};

}  // namespace hmmkit

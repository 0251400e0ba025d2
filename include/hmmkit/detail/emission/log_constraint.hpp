// The constraint on the logarithms of a column, from the constraint on its values.
#pragma once

#include <algorithm>
#include <cmath>
#include <hmmkit/emission/column_constraint.hpp>

namespace hmmkit::detail {

/// A linear dependence of the values implies one of the logarithms only if it is a constant or a proportion.
template <class Scalar>
ColumnConstraint make_log_constraint(const ColumnConstraint& column) {
  const double unit = column.typical_magnitude;
  ColumnConstraint logs{.robust_variance = column.robust_variance / unit / unit,
                        .min_variance = column.min_variance / unit / unit,
                        .resolution = column.resolution / unit};
  if (!column.dependence) return logs;
  const auto& [intercept, slopes, residual_variance] = *column.dependence;
  if (slopes.empty()) {
    if (intercept > 0) logs.dependence = {.intercept = std::log(intercept)};
  } else if (intercept == 0 && slopes[0] > 0 && std::ranges::count(slopes, 0.0) + 1 == std::ssize(slopes)) {
    logs.dependence = {std::log(slopes[0]), slopes,
                       std::cbrt(static_cast<double>(std::numeric_limits<Scalar>::epsilon()))};
    logs.dependence->slopes[0] = 1;
  }
  return logs;
}

}  // namespace hmmkit::detail

// One-column parameter matrices and the normal tail, for tests of forecasts, residuals and marginals.
#pragma once

#include <hmmkit/hmmkit.hpp>

#include <cmath>
#include <numbers>

#include "problem.hpp"

namespace analysis_helpers {

using namespace support;
using Eigen::MatrixXd;

inline MatrixXd make_1x1(double value) { return MatrixXd::Constant(1, 1, value); }
inline MatrixXd make_2x1(double first, double second) { return MatrixXd{{first}, {second}}; }

/// log P(a standard normal value is above z).
inline Real compute_normal_log_tail(Real z) {
  if (z < 100) return std::log(std::erfc(z / std::numbers::sqrt2_v<Real>) / 2);
  return -z * z / 2 - std::log(z * std::sqrt(2 * std::numbers::pi_v<Real>)) +
         std::log1p((3 / (z * z) - 1) / (z * z));
}

}  // namespace analysis_helpers

// The error of a result, with the values and indices for Catch2 to print.
#pragma once

#include <algorithm>
#include <cmath>
#include <ostream>

#include "problem.hpp"

namespace support {

struct Deviation {
  Real size = 0;
  Real actual = 0;
  Real expected = 0;
  Index row = 0;
  Index col = 0;

  friend bool operator<=(const Deviation& deviation, Real limit) { return deviation.size <= limit; }
  friend std::ostream& operator<<(std::ostream& out, const Deviation& deviation) {
    out.precision(17);
    return out << deviation.size << " (" << deviation.actual << " for " << deviation.expected << " at "
               << deviation.row << ", " << deviation.col << ")";
  }
};

/// The difference, relative to max(`unit`, |expected|). Infinities must match; NaN never does.
inline Deviation compute_deviation(Real actual, Real expected, Real unit = 1) {
  Real size = 0;
  if (actual != expected) size = std::abs(actual - expected) / std::max(unit, std::abs(expected));
  return {std::isnan(size) ? infinity : size, actual, expected};
}

/// The worst deviation of any entry. It is infinite if the shapes differ.
template <class Actual, class Expected>
Deviation compute_deviation(const Eigen::DenseBase<Actual>& actual,
                            const Eigen::DenseBase<Expected>& expected, Real unit = 1) {
  if (actual.rows() != expected.rows() || actual.cols() != expected.cols()) {
    return {infinity, static_cast<Real>(actual.size()), static_cast<Real>(expected.size()), -1, -1};
  }
  Deviation worst;
  for (Index row = 0; row < actual.rows(); ++row) {
    for (Index col = 0; col < actual.cols(); ++col) {
      const Deviation candidate = compute_deviation(actual(row, col), expected(row, col), unit);
      if (candidate.size > worst.size)
        worst = {candidate.size, candidate.actual, candidate.expected, row, col};
    }
  }
  return worst;
}

/// The worst deviation between two sets of Gaussians: of a mean relative to
/// max(|mean|, standard deviation), and of a covariance relative to its two standard deviations.
inline Deviation compute_gaussian_deviation(const Parameters& actual, const Parameters& expected,
                                            Index state) {
  const Vector standard_deviations = expected.covariance(state).diagonal().cwiseSqrt();
  Deviation worst;
  const auto update_worst = [&](const Deviation& candidate, Index row, Index col) {
    if (candidate.size > worst.size) worst = {candidate.size, candidate.actual, candidate.expected, row, col};
  };
  for (Index i = 0; i < standard_deviations.size(); ++i) {
    update_worst(compute_deviation(actual.means(state, i), expected.means(state, i), standard_deviations(i)),
                 state, i);
    for (Index j = 0; j < standard_deviations.size(); ++j) {
      update_worst(compute_deviation(actual.covariance(state)(i, j), expected.covariance(state)(i, j),
                                     standard_deviations(i) * standard_deviations(j)),
                   i, j);
    }
  }
  return worst;
}

}  // namespace support

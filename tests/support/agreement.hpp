// Assertions that a library model matches the reference's results on the reference's data.
#pragma once

#include <limits>
#include <type_traits>

#include "any_model.hpp"
#include "problem.hpp"
#include "reference.hpp"

namespace support {

struct Tolerance {
  Real logarithm;    ///< Relative to max(1, |expected|).
  Real probability;  ///< Absolute.
  Real count;        ///< Relative to max(`count_unit`, expected); also for updated parameters.
  Real count_unit;
};

/// For a few hundred steps of ordinary data: 1e-4 in float and 1e-11 in double.
template <class Scalar>
constexpr Tolerance get_rounding_tolerance() {
  if (std::is_same_v<Scalar, float>) return {1e-4L, 1e-4L, 1e-4L, 1};
  const Real limit = 45'000 * Real{std::numeric_limits<Scalar>::epsilon()};
  return {limit, limit, limit, 1e-200L};
}

/// For long or extreme data: the tolerances of the conformance cases.
template <class Scalar>
constexpr Tolerance get_conformance_tolerance() {
  if (std::is_same_v<Scalar, float>) return {2e-4L, 2e-3L, 2e-3L, 1};
  return {1e-9L, 1e-8L, 1e-6L, 1e-200L};
}

/// Likelihoods, posteriors, the best path and expected counts.
void check_inference(const AnyModel& model, const Reference& reference, const Tolerance& tolerance);

/// Log alpha, log beta, filtered probabilities, the trellis and posterior decoding.
void check_tables(const AnyModel& model, const Reference& reference, const Tolerance& tolerance);

void check_pairwise(const AnyModel& model, const Reference& reference, const Tolerance& tolerance);

/// Every parameter after a Baum-Welch step. The data must suffice to keep each covariance nonsingular.
void check_em_step(const AnyModel& model, const Reference& reference, const Tolerance& tolerance);

}  // namespace support

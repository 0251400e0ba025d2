// Tolerances and a two-state transition matrix for tests with closed-form results.
#pragma once

#include <limits>

#include "problem.hpp"

namespace textbook_models {

using namespace support;

template <class Scalar>
constexpr Real ulps = 32 * Real{std::numeric_limits<Scalar>::epsilon()};
constexpr Real exact = ulps<double>;

inline Matrix make_symmetric_transition(Real probability) {
  return Matrix{{probability, 1 - probability}, {1 - probability, probability}};
}

}  // namespace textbook_models

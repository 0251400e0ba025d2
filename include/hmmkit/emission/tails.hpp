// The tail probabilities of a value, from which pseudo-residuals are computed.
#pragma once

#include <hmmkit/core/probability.hpp>

namespace hmmkit {

/// The probabilities of a smaller, an equal and a larger value. They sum to one.
template <std::floating_point Real>
struct Tails {
  Probability<Real> below{};
  Probability<Real> at{};
  Probability<Real> above{};

  /// Adds one component of a mixture.
  void add(Probability<Real> weight, const Tails& component) {
    below += weight * component.below;
    if (!component.at.is_zero()) at += weight * component.at;
    above += weight * component.above;
  }
};

}  // namespace hmmkit

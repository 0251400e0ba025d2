// The covariance structures of the Gaussian family and of the families built on it.
#pragma once

namespace hmmkit {

enum class Covariance {
  full,       ///< a matrix for each state
  diagonal,   ///< a variance for each state and coordinate
  spherical,  ///< one variance for each state
  tied,       ///< one matrix for all states
};

}  // namespace hmmkit

// Parameters that are fixed at known values.
#pragma once

#include <hmmkit/core/types.hpp>
#include <string>
#include <vector>

namespace hmmkit {

/// A parameter group that training does not change.
struct Frozen {
  /// "initial", "transition", "emission", or one of the policy's groups, such as "means".
  std::string group;
  std::vector<Index> states{};  ///< The state indices; empty means all states.
};

}  // namespace hmmkit

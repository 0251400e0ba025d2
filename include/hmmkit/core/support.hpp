// The values that a column of data may take.
#pragma once

#include <hmmkit/core/types.hpp>

namespace hmmkit {

/// The closed range of values that a coordinate may take. Any other value throws `InvalidData`.
template <class T>
struct Support {
  T lowest = std::floating_point<T> ? std::numeric_limits<T>::lowest() : 0;
  T highest = std::numeric_limits<T>::max();
  bool whole = std::integral<T>;  ///< Whether only integers are valid. Then -1 is missing, like NaN.

  bool operator==(const Support&) const = default;

  /// All finite values above 0.
  static constexpr Support positive() {
    return {std::floating_point<T> ? std::numeric_limits<T>::denorm_min() : 1};
  }
};

}  // namespace hmmkit

// The representation of missing values in data.
#pragma once

#include <cmath>
#include <hmmkit/core/types.hpp>

namespace hmmkit {

/// A missing symbol or count. Real-valued data use NaN instead.
inline constexpr int missing = -1;

/// The missing value of a type: NaN, -1, or the largest value if the type is unsigned or `char`. The last
/// counts as missing only where the emission has no such symbol.
template <class T>
  requires std::is_arithmetic_v<T>
inline constexpr T missing_as =
    std::floating_point<T> ? std::numeric_limits<T>::quiet_NaN() : static_cast<T>(missing);

/// Whether an observation that is passed to an emission policy is missing.
template <class T>
  requires std::is_signed_v<T>
bool is_missing(T value) {
  if constexpr (std::floating_point<T>) return std::isnan(value);
  return value == missing_as<T>;
}

}  // namespace hmmkit

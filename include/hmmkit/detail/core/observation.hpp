// Converts an element of the caller's data to an emission's observation type.
#pragma once

#include <hmmkit/core/missing.hpp>
#include <hmmkit/detail/platform/inlining.hpp>
#include <utility>

namespace hmmkit::detail {

/// A `value` that an `int` observation cannot represent becomes the lowest `int`, which no emission accepts.
template <class Observation, class Element>
HMMKIT_INLINE Observation to_observation(Element value) {
  constexpr Observation invalid = std::numeric_limits<Observation>::lowest();
  if constexpr (std::same_as<Element, char>) {
    return static_cast<unsigned char>(value);
  } else if constexpr (std::floating_point<Observation> || sizeof(Element) < sizeof(int) ||
                       std::same_as<Element, int>) {
    return static_cast<Observation>(value);
  } else if constexpr (std::floating_point<Element>) {
    if (is_missing(value)) return missing;
    return std::abs(value) < Element{0x1p31} && value == std::trunc(value) ? static_cast<int>(value)
                                                                           : invalid;
  } else {
    return std::in_range<int>(+value) || value == missing_as<Element> ? static_cast<int>(value) : invalid;
  }
}

}  // namespace hmmkit::detail

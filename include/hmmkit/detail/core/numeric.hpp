// Numeric constants and integer rounding.
#pragma once

#include <cstddef>
#include <limits>

namespace hmmkit::detail {

template <class Scalar>
inline constexpr Scalar infinity = std::numeric_limits<Scalar>::infinity();

constexpr std::ptrdiff_t divide_round_up(std::ptrdiff_t count, std::ptrdiff_t divisor) {
  return (count + divisor - 1) / divisor;
}
constexpr std::ptrdiff_t round_up(std::ptrdiff_t count, std::ptrdiff_t multiple) {
  return divide_round_up(count, multiple) * multiple;
}

}  // namespace hmmkit::detail

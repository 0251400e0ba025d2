// Properties of a parameter `Domain`.
#pragma once

#include <hmmkit/emission/derivatives.hpp>

namespace hmmkit::detail {

/// Whether derivatives and coordinates refer to the logarithms of the parameters.
constexpr bool is_logarithmic(Domain domain) {
  return domain == Domain::positive || domain == Domain::not_negative || domain == Domain::distribution;
}

}  // namespace hmmkit::detail

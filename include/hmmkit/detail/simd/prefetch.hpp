// Hints that a cache line will be accessed soon. They never fault, and the fallback does nothing.
#pragma once

#include <hmmkit/detail/simd/packet.hpp>

namespace hmmkit::detail {

enum class Access { read, write };

/// Fetches the line of `address` into the second-level cache, where it displaces none of a window's tables.
template <Access Kind>
HMMKIT_PRIMITIVE void prefetch_line([[maybe_unused]] const void* address) {
#if HMMKIT_VECTOR_BUILTINS
  __builtin_prefetch(address, Kind == Access::write ? 1 : 0, 2);
#endif
}

}  // namespace hmmkit::detail

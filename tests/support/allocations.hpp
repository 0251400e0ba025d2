// Heap usage, measured by interposing malloc, since Eigen bypasses operator new.
#pragma once

#include <cstdint>
#include <functional>

namespace support {

struct HeapUsage {
  std::int64_t allocations;
  std::int64_t peak_bytes;  ///< Relative to the usage before the call.
};

/// False under a sanitizer, which has its own malloc, and without the GNU C library.
bool is_heap_tracked();

HeapUsage measure_heap_usage(const std::function<void()>& call);

}  // namespace support

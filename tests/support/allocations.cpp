#include "allocations.hpp"

#include <atomic>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <functional>

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define HMMKIT_SANITIZED
#elif defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define HMMKIT_SANITIZED
#endif
#endif

namespace {

struct HeapCounters {
  std::atomic<std::int64_t> allocations;
  std::atomic<std::int64_t> bytes;
  std::atomic<std::int64_t> peak;
};

HeapCounters& get_counters() {
  static constinit HeapCounters counters{};
  return counters;
}

}  // namespace

#if defined(__GLIBC__) && !defined(HMMKIT_SANITIZED)

#include <malloc.h>

bool support::is_heap_tracked() { return true; }

namespace {

std::int64_t get_block_size(void* block) { return static_cast<std::int64_t>(malloc_usable_size(block)); }

void* record_allocation(void* block) {
  ++get_counters().allocations;
  const std::int64_t current_bytes = get_counters().bytes += get_block_size(block);
  std::int64_t peak = get_counters().peak;
  while (current_bytes > peak && !get_counters().peak.compare_exchange_weak(peak, current_bytes)) {
  }
  return block;
}

}  // namespace

// NOLINTBEGIN: the C library fixes these names and signatures.
extern "C" {

void* __libc_malloc(std::size_t);
void* __libc_calloc(std::size_t, std::size_t);
void* __libc_realloc(void*, std::size_t);
void* __libc_memalign(std::size_t, std::size_t);
void __libc_free(void*);

void* malloc(std::size_t size) noexcept { return record_allocation(__libc_malloc(size)); }

void* calloc(std::size_t count, std::size_t size) noexcept {
  return record_allocation(__libc_calloc(count, size));
}

void* realloc(void* block, std::size_t size) noexcept {
  get_counters().bytes -= get_block_size(block);
  return record_allocation(__libc_realloc(block, size));
}

void* memalign(std::size_t alignment, std::size_t size) noexcept {
  return record_allocation(__libc_memalign(alignment, size));
}

void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept { return memalign(alignment, size); }

int posix_memalign(void** block, std::size_t alignment, std::size_t size) noexcept {
  *block = memalign(alignment, size);
  return *block != nullptr ? 0 : ENOMEM;
}

void free(void* block) noexcept {
  get_counters().bytes -= get_block_size(block);
  __libc_free(block);
}
}
// NOLINTEND

#else

bool support::is_heap_tracked() { return false; }

#endif

support::HeapUsage support::measure_heap_usage(const std::function<void()>& call) {
  const std::int64_t allocations = get_counters().allocations;
  const std::int64_t bytes = get_counters().bytes;
  get_counters().peak = bytes;
  call();
  return {get_counters().allocations - allocations, get_counters().peak - bytes};
}

// Loops that are unrolled at every optimization level, so that their indices are constants.
#pragma once

#include <array>
#include <hmmkit/detail/platform/inlining.hpp>
#include <utility>

namespace hmmkit::detail {

template <class Body, std::size_t... Indices>
HMMKIT_INLINE void for_each_index(std::index_sequence<Indices...>, const Body& body) {
  (body(Indices), ...);
}

/// Calls `body(0)` to `body(Count - 1)`.
template <int Count, class Body>
HMMKIT_INLINE void for_each_unrolled(const Body& body) {
  for_each_index(std::make_index_sequence<Count>{}, body);
}

/// Writes `get_entry(0)` to `get_entry(Count - 1)`. All are evaluated first, so that compilers emit one
/// vector store.
template <int Count, class T, class GetEntry>
HMMKIT_INLINE void store_generated(T* output, const GetEntry& get_entry) {
  T entries[Count];
  for_each_unrolled<Count>([&](std::size_t i) HMMKIT_LAMBDA { entries[i] = get_entry(i); });
  for_each_unrolled<Count>([&](std::size_t i) HMMKIT_LAMBDA { output[i] = entries[i]; });
}

}  // namespace hmmkit::detail

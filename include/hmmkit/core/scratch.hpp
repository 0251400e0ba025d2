// Temporary memory for one thread.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <hmmkit/core/block.hpp>
#include <hmmkit/detail/core/span.hpp>
#include <hmmkit/detail/platform/inlining.hpp>
#include <memory>
#include <new>
#include <vector>

#if HMMKIT_ADDRESS_SANITIZER
#include <sanitizer/asan_interface.h>
#endif

namespace hmmkit {

/// A stack of uninitialized memory that keeps its capacity, so repeated work allocates nothing.
/// Under AddressSanitizer, every byte outside a live allocation is poisoned.
class Scratch {
  static constexpr std::size_t cache_line_bytes = 64;  // bytes in a cache line, and in the widest vector
  static constexpr std::size_t redzone_bytes =
      HMMKIT_ADDRESS_SANITIZER ? cache_line_bytes : 0;  // after each allocation

  struct Position {
    std::byte* next;
    std::byte* end;
    std::size_t used_segment_count;
  };

 public:
  /// Its destructor releases all that was allocated during its lifetime.
  class Scope {
   public:
    explicit Scope(Scratch& scratch) : scratch_{scratch}, start_{scratch.position_} {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() {
      if constexpr (redzone_bytes > 0) scratch_.poison_since(start_);
      scratch_.position_ = start_;
    }

   private:
    Scratch& scratch_;
    Position start_;
  };

  // Not defaulted, so that `Scratch{}` leaves the buffer unwritten.
  Scratch() : position_{buffer_.data(), buffer_.data() + buffer_.size(), 0} {
    set_poisoned(buffer_.data(), buffer_.size(), true);
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  HMMKIT_NOINLINE ~Scratch() { set_poisoned(buffer_.data(), buffer_.size(), false); }

  template <class T>
    requires std::is_trivially_destructible_v<T>
  [[nodiscard]] T* take(Index count) {
    assert(count >= 0);
    const std::size_t used_bytes = static_cast<std::size_t>(count) * sizeof(T);
    const std::size_t bytes =
        (used_bytes + cache_line_bytes - 1) / cache_line_bytes * cache_line_bytes + redzone_bytes;
    if (bytes > static_cast<std::size_t>(position_.end - position_.next)) move_to_segment(bytes);
    void* const memory = position_.next;
    position_.next += bytes;
    if constexpr (redzone_bytes > 0) set_poisoned(memory, used_bytes, false);
    return static_cast<T*>(memory);
  }

  template <class T>
  [[nodiscard]] T* take(Index count, const T& value) {
    T* const entries = take<T>(count);
    std::uninitialized_fill_n(entries, count, value);
    return entries;
  }

  /// As `take`, with checked indices.
  template <class T>
  [[nodiscard]] detail::Span<T> take_span(Index count) {
    return {take<T>(count), count};
  }
  template <class T>
  [[nodiscard]] detail::Span<T> take_span(Index count, const T& value) {
    return {take<T>(count, value), count};
  }

  template <class T, class... Arguments>
  [[nodiscard]] T& make(Arguments&&... arguments) {
    return *new (take<T>(1)) T{std::forward<Arguments>(arguments)...};
  }

  template <class T>
  [[nodiscard]] Block<T> block(Index rows, Index cols) {
    // Columns a multiple of 8 cache lines apart would compete for a few cache sets.
    constexpr auto entries_per_line = static_cast<Index>(cache_line_bytes / sizeof(T));
    const Index stride = rows % (8 * entries_per_line) == 0 ? rows + entries_per_line : rows;
    T* const entries = take<T>(stride * cols);
    for (Index col = 0; redzone_bytes > 0 && stride > rows && col < cols; ++col) {
      set_poisoned(entries + col * stride + rows, static_cast<std::size_t>(entries_per_line) * sizeof(T),
                   true);
    }
    return {entries, rows, cols, stride};
  }

  /// A second stack, for memory that is released before later allocations on this one.
  [[nodiscard]] Scratch& get_secondary() {
    if (!secondary_) secondary_ = std::make_unique<Scratch>();
    return *secondary_;
  }

 private:
  struct AlignedDelete {
    void operator()(std::byte* memory) const {
      ::operator delete(memory, std::align_val_t{cache_line_bytes});
    }
  };
  struct Segment {
    std::unique_ptr<std::byte, AlignedDelete> memory;
    std::size_t size;
  };

  static void set_poisoned([[maybe_unused]] const void* memory, [[maybe_unused]] std::size_t bytes,
                           [[maybe_unused]] bool is_poisoned) {
#if HMMKIT_ADDRESS_SANITIZER
    (is_poisoned ? __asan_poison_memory_region : __asan_unpoison_memory_region)(memory, bytes);
#endif
  }

  /// Poisons everything that was allocated after `start`.
  void poison_since(const Position& start) const {
    const std::byte* first = start.next;
    const std::byte* segment_end = start.end;
    for (std::size_t index = start.used_segment_count; index < position_.used_segment_count; ++index) {
      set_poisoned(first, static_cast<std::size_t>(segment_end - first), true);
      first = segments_[index].memory.get();
      segment_end = first + segments_[index].size;
    }
    set_poisoned(first, static_cast<std::size_t>(position_.next - first), true);
  }

  HMMKIT_NOINLINE void move_to_segment(std::size_t bytes) {
    std::size_t index = position_.used_segment_count;
    while (index < segments_.size() && segments_[index].size < bytes) ++index;
    if (index == segments_.size()) {
      // From 64 kB, growing by a factor of 4 up to 4 MB.
      const std::size_t size = std::max(bytes, std::size_t{1} << std::min<std::size_t>(16 + 2 * index, 22));
      segments_.push_back(
          {{static_cast<std::byte*>(::operator new(size, std::align_val_t{cache_line_bytes})), {}}, size});
      set_poisoned(segments_.back().memory.get(), size, true);
    }
    const Segment& segment = segments_[index];
    position_ = {segment.memory.get(), segment.memory.get() + segment.size, index + 1};
  }

  alignas(cache_line_bytes) std::array<std::byte, 8192> buffer_;  // enough for a short call
  Position position_;
  std::vector<Segment> segments_;
  std::unique_ptr<Scratch> secondary_;
};

}  // namespace hmmkit

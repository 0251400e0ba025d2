// The units of the kernel's work: chunks, groups of chunks, and windows of a group.
#pragma once

#include <hmmkit/core/scratch.hpp>
#include <hmmkit/detail/kernel/arcs.hpp>

namespace hmmkit::detail {

inline constexpr Index no_boundary = -1;

/// Consecutive steps of one sequence, which one chain processes.
struct Chunk {
  Index sequence;
  Index begin;
  Index length;
  Index boundary_before = no_boundary;  // none where the sequence begins
  Index boundary_after = no_boundary;   // none where it ends

  [[nodiscard]] Index get_input_boundary(Direction direction) const {
    return direction == Direction::forward ? boundary_before : boundary_after;
  }
  [[nodiscard]] Index get_output_boundary(Direction direction) const {
    return direction == Direction::forward ? boundary_after : boundary_before;
  }
};

/// Some steps of a group of chunks, as the rows of a block: row `k * width + lane` is step `first_step + k`
/// of the chunk in that lane. Idle lanes, and the rows that fill the last pack, are padding.
struct Window {
  const Chunk* chunks;
  Index width;         // 1, or the lane count
  Index active_count;  // of the leading lanes, whose chunks cover the window
  Index first_step;
  Index step_count;
  Index row_count;

  [[nodiscard]] const Chunk& get_chunk(Index lane) const {
    assert(lane >= 0 && lane < active_count);
    return chunks[lane];
  }
  [[nodiscard]] Index get_end_step() const { return first_step + step_count; }
  /// The index of the window's first step within the sequence of `lane`.
  [[nodiscard]] Index get_sequence_step(Index lane) const { return get_chunk(lane).begin + first_step; }
};

/// Pads the rows to a multiple of `pack_width`, which is a power of two.
inline Window make_window(Span<const Chunk> active_chunks, Index width, Index first_step, Index step_count,
                          Index pack_width) {
  return {active_chunks.data(), width,      active_chunks.size(),
          first_step,           step_count, (step_count * width + pack_width - 1) & -pack_width};
}
inline Window make_single_window(const Chunk& chunk, Index first_step, Index step_count, Index pack_width) {
  return make_window({&chunk, 1}, 1, first_step, step_count, pack_width);
}

/// Chunks that advance together, longest first. Windows end at each multiple of `window_step_count` and at
/// the end of each chunk, so both directions have the same windows.
struct Group {
  Span<const Chunk> chunks;
  Index width;
  Index window_step_count;  // a power of two
  Index pack_width;         // likewise

  [[nodiscard]] Index get_length() const { return chunks.front().length; }

  /// The window that contains `step`.
  [[nodiscard]] Window get_window(Index step) const {
    assert(step >= 0 && step < get_length());
    Index active_count = chunks.size();
    while (chunks[active_count - 1].length <= step) --active_count;
    const Index aligned_step = step & -window_step_count;
    const Index first_step =
        active_count < chunks.size() ? std::max(aligned_step, chunks[active_count].length) : aligned_step;
    const Index step_count =
        std::min(aligned_step + window_step_count, chunks[active_count - 1].length) - first_step;
    return make_window({chunks.data(), active_count}, width, first_step, step_count, pack_width);
  }
};

/// Calls `visit` with the type of the pack that holds one number for each of `width` chains.
template <class Scalar, class Visit>
HMMKIT_INLINE decltype(auto) visit_pack_type(Index width, const Visit& visit) {
  // NOLINTNEXTLINE(misc-redundant-expression): the two are equal for `long double`
  assert(width == 1 || width == lane_count<Scalar>);
  return width == 1 ? visit(std::type_identity<Pack<Scalar, 1>>{})
                    : visit(std::type_identity<Pack<Scalar>>{});
}

}  // namespace hmmkit::detail

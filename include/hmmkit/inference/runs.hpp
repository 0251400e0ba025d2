// Run-length encoding of a path.
#pragma once

#include <hmmkit/core/sequences.hpp>
#include <vector>

namespace hmmkit {

/// The path is in `state` from step `begin` up to, but not including, `end`.
struct Run {
  int state = 0;
  Index begin = 0;
  Index end = 0;

  [[nodiscard]] Index length() const { return end - begin; }
  bool operator==(const Run&) const = default;
};

/// The maximal runs of one state, in order. If `states` has several paths, as `Sequences{states, lengths}`
/// does, no run spans two of them, and steps are indices into their concatenation.
template <UnannotatedData D>
[[nodiscard]] std::vector<Run> runs(const D& states) {
  std::vector<Run> result;
  Index step_offset = 0;
  detail::for_each_sequence(states, [&]<class Element>(const detail::StridedView<Element>& path) {
    static_assert(std::integral<Element>, "states must have an integer element type");
    if (path.dimension != 1 && path.step_count > 0) {
      detail::throw_error<InvalidData>("states has ", path.dimension, " columns, not 1");
    }
    for (Index begin = 0, end = 0; begin < path.step_count; begin = end) {
      const Element state = path.data[begin * path.step_stride];
      while (end < path.step_count && path.data[end * path.step_stride] == state) ++end;
      result.push_back({static_cast<int>(state), step_offset + begin, step_offset + end});
    }
    step_offset += path.step_count;
  });
  return result;
}

}  // namespace hmmkit

// The closed communicating classes of a chain.
#pragma once

#include <algorithm>
#include <hmmkit/detail/core/span.hpp>

namespace hmmkit::detail {

/// The successors of state i are at the indices `offsets[i]` to `offsets[i + 1]` of `targets`.
struct SuccessorLists {
  CheckedVector<Index> offsets = std::vector<Index>{0};
  CheckedVector<Index> targets;

  [[nodiscard]] Index get_state_count() const { return std::ssize(offsets) - 1; }
};

/// The strongly connected components with no outgoing arc. Tarjan's algorithm, with an explicit stack so that
/// a long chain cannot overflow the call stack.
inline std::vector<std::vector<Index>> find_closed_classes(const SuccessorLists& graph) {
  assert(graph.offsets.back() == std::ssize(graph.targets));
  constexpr Index unvisited = -1;
  constexpr Index completed = -2;
  struct Frame {
    Index state;
    Index next_arc;  // index in `graph.targets`
    Index low_link;  // the lowest index in `stack` that `state` is known to reach
    bool has_exit;   // whether `state` reaches a completed component
  };
  std::vector<std::vector<Index>> classes;
  CheckedVector<Index> stack_indices(graph.get_state_count(), unvisited);
  std::vector<Index> stack;
  std::vector<Frame> frames;
  const auto push_state = [&](Index state) {
    stack_indices[state] = std::ssize(stack);
    frames.push_back({state, graph.offsets[state], std::ssize(stack), false});
    stack.push_back(state);
  };
  for (Index root = 0; root < graph.get_state_count(); ++root) {
    if (stack_indices[root] == unvisited) push_state(root);
    while (!frames.empty()) {
      Frame& frame = frames.back();
      if (frame.next_arc < graph.offsets[frame.state + 1]) {
        const Index target = graph.targets[frame.next_arc++];
        const Index target_index = stack_indices[target];
        frame.has_exit = frame.has_exit || target_index == completed;
        if (target_index >= 0) frame.low_link = std::min(frame.low_link, target_index);
        if (target_index == unvisited) push_state(target);
        continue;
      }
      const Frame popped = frame;
      frames.pop_back();
      const bool is_component_root = popped.low_link == stack_indices[popped.state];
      if (!frames.empty()) {
        Frame& parent = frames.back();
        parent.low_link = std::min(parent.low_link, popped.low_link);
        parent.has_exit = parent.has_exit || popped.has_exit || is_component_root;
      }
      if (!is_component_root) continue;
      const auto first = stack.begin() + popped.low_link;
      std::for_each(first, stack.end(), [&](Index state) { stack_indices[state] = completed; });
      if (!popped.has_exit) classes.emplace_back(first, stack.end());
      stack.erase(first, stack.end());
    }
  }
  return classes;
}

}  // namespace hmmkit::detail

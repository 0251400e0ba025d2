// The survivor paths of online Viterbi decoding: the best path into each state, stored as a tree.
#pragma once

#include <cassert>
#include <hmmkit/detail/core/span.hpp>
#include <hmmkit/detail/streaming/ancestor_index.hpp>
#include <numeric>
#include <utility>

namespace hmmkit::detail {

/// Has a level for each pending step. A node is live while a survivor path contains it, and the paths have
/// merged at a level with one live node. Each node is added and removed once.
class SurvivorTree {
 public:
  explicit SurvivorTree(Index state_count)
      : state_count_{state_count},
        ancestors_{state_count},
        leaves_(state_count + 1),
        live_states_(state_count + 1),
        parent_states_(state_count + 1) {}

  [[nodiscard]] Index get_pending_count() const { return std::ssize(levels_) - first_level_; }

  /// Ensures that appending `step_count` steps allocates nothing.
  void reserve_steps(Index step_count) {
    if (first_level_ > get_pending_count()) {
      ancestors_.shift_levels(first_level_);
      levels_.erase(levels_.begin(), levels_.begin() + first_level_);
      nodes_.erase(nodes_.begin(), nodes_.begin() + std::exchange(first_level_, 0) * state_count_);
    }
    const std::size_t required_size = levels_.size() + static_cast<std::size_t>(step_count);
    if (required_size <= levels_.capacity()) return;
    const std::size_t capacity = required_size + levels_.size() + extra_level_count;
    nodes_.reserve(capacity * static_cast<std::size_t>(state_count_));
    levels_.reserve(capacity);
  }

  /// Appends `step_count` levels. `is_possible(state)` refers to the last of them. `find_predecessor(k,
  /// state)` refers to the k-th, and is called only for live nodes.
  template <class IsPossible, class FindPredecessor>
  void append_steps(Index step_count, const IsPossible& is_possible,
                    const FindPredecessor& find_predecessor) {
    assert(step_count > 0);
    const Index first_new_level = std::ssize(levels_);
    const Index level_count = first_new_level + step_count;
    levels_.resize(static_cast<std::size_t>(level_count));
    nodes_.resize(static_cast<std::size_t>(level_count * state_count_));
    Span<int> live_states{live_states_};
    Span<int> parent_states{parent_states_};
    Index live_count = 0;
    for (int state = 0; state < state_count_; ++state) {
      if (!is_possible(state)) continue;
      live_states[live_count++] = state;
      get_node(level_count - 1, state).reference_count = 1;  // until the next call
    }
    for (Index level = level_count - 1; level >= first_new_level; --level) {
      Index parent_count = 0;
      levels_[level] = {live_count,
                        std::accumulate(live_states.begin(), live_states.begin() + live_count, Index{0})};
      for (Index k = 0; level > first_level_ && k < live_count; ++k) {
        const auto parent = static_cast<int>(find_predecessor(level - first_new_level, live_states[k]));
        get_node(level, live_states[k]).parent = parent;
        parent_states[parent_count] = parent;
        parent_count += static_cast<Index>(get_node(level - 1, parent).reference_count++ == 0);
      }
      std::swap(live_states, parent_states);
      live_count = parent_count;
    }
    for (Index k = 0; k < leaf_count_; ++k) remove_reference(first_new_level - 1, leaves_[k]);
    leaf_count_ = 0;
    for (int state = 0; state < state_count_; ++state) {
      if (is_possible(state)) leaves_[leaf_count_++] = state;
    }
  }

  /// Pops the common prefix of the survivor paths into `states`, and returns its length.
  Index pop_merged_states(Span<int> states) {
    Index length = 0;
    for (; get_pending_count() > 0 && levels_[first_level_].live_count == 1; ++first_level_)
      states[length++] = static_cast<int>(levels_[first_level_].state_sum);
    return length;
  }

  /// Fills `states` by popping the oldest pending states of the path that ends in `leaf_state`, in amortised
  /// O(state count) time each.
  void pop_path_states(int leaf_state, Span<int> states) {
    assert(states.size() <= get_pending_count());
    const auto get_parent = [this](Index level, int child) { return get_node(level, child).parent; };
    const Index leaf_level = std::ssize(levels_) - 1;
    if (get_pending_count() <= index_cost_per_node * state_count_ * states.size()) {
      int state = leaf_state;
      for (Index level = leaf_level; level >= first_level_; state = get_parent(level--, state)) {
        if (level < first_level_ + states.size()) states[level - first_level_] = state;
      }
    } else {
      ancestors_.write_ancestors(leaf_level, leaf_state, first_level_, get_parent, states);
    }
    first_level_ += states.size();
  }

  void clear() { first_level_ = std::ssize(levels_); }

 private:
  // Added at each reallocation, so that a shallow tree rarely reallocates.
  static constexpr std::size_t extra_level_count = 64;
  // `AncestorIndex` takes two operations per state and level; a traceback takes one per pending level.
  static constexpr Index index_cost_per_node = 2;

  struct Node {
    int parent = 0;
    int reference_count = 0;  // its live children, or 1 for a leaf
  };
  struct Level {
    Index live_count = 0;
    Index state_sum = 0;  // over the live nodes, so it is the state if there is only one
  };

  Node& get_node(Index level, int state) { return nodes_[level * state_count_ + state]; }

  /// Decrements a node's reference count. A node that reaches 0 is removed, and so is its reference to its
  /// parent.
  void remove_reference(Index level, int state) {
    for (; level >= first_level_ && --get_node(level, state).reference_count == 0;
         state = get_node(level--, state).parent) {
      --levels_[level].live_count;
      levels_[level].state_sum -= state;
    }
  }

  Index state_count_;
  AncestorIndex ancestors_;
  Index first_level_ = 0;  // the oldest pending level
  CheckedVector<Level> levels_;
  CheckedVector<Node> nodes_;
  CheckedVector<int> leaves_;
  Index leaf_count_ = 0;
  // Scratch buffers of `append_steps`, with an extra entry for its unconditional store.
  CheckedVector<int> live_states_;
  CheckedVector<int> parent_states_;
};

}  // namespace hmmkit::detail

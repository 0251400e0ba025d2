// Finds the oldest states of a survivor path without a traceback over all pending steps.
#pragma once

#include <cassert>
#include <hmmkit/detail/core/span.hpp>
#include <numeric>

namespace hmmkit::detail {

/// Level ancestors in a tree that has a node per state at each level, gains levels at the leaves and loses
/// them at the root. One level is the checkpoint. A table holds the ancestors of each of its nodes, and a
/// vector maps each leaf to its ancestor there. The table is rebuilt only when all its levels are released,
/// so the amortised cost is O(state count) per level, whatever the depth of the tree and whichever leaf is
/// queried.
class AncestorIndex {
 public:
  explicit AncestorIndex(Index state_count) : state_count_{state_count} {}

  /// Fills `ancestors` with those of `leaf_state` of `leaf_level`, starting at `first_level`. Neither
  /// level may decrease between calls. `get_parent(level, state)` must return some state for dead nodes too.
  template <class GetParent>
  void write_ancestors(Index leaf_level, int leaf_state, Index first_level, const GetParent& get_parent,
                       Span<int> ancestors) {
    const Index last_level = first_level + ancestors.size() - 1;
    assert(first_level <= last_level && last_level <= leaf_level);
    if (last_level > checkpoint_level_) rebuild_table(leaf_level, first_level, get_parent);
    while (mapped_level_ < leaf_level) {
      ++mapped_level_;
      for (int state = 0; state < state_count_; ++state)
        next_map_[state] = leaf_map_[get_parent(mapped_level_, state)];
      leaf_map_.swap(next_map_);
    }
    const int checkpoint_state = leaf_map_[leaf_state];
    for (Index k = 0; k < ancestors.size(); ++k) ancestors[k] = get_row(first_level + k)[checkpoint_state];
  }

  /// Follows a renumbering of the tree's levels that subtracts `level_count` from each.
  void shift_levels(Index level_count) {
    checkpoint_level_ -= level_count;
    mapped_level_ -= level_count;
  }

 private:
  Span<int> get_row(Index level) {
    return Span{table_}.subspan((checkpoint_level_ - level) * state_count_, state_count_);
  }

  template <class GetParent>
  void rebuild_table(Index leaf_level, Index first_level, const GetParent& get_parent) {
    table_.resize(static_cast<std::size_t>((leaf_level - first_level + 1) * state_count_));
    leaf_map_.resize(static_cast<std::size_t>(state_count_));
    next_map_.resize(leaf_map_.size());
    checkpoint_level_ = mapped_level_ = leaf_level;
    std::iota(leaf_map_.begin(), leaf_map_.end(), 0);
    std::iota(get_row(leaf_level).begin(), get_row(leaf_level).end(), 0);
    for (Index level = leaf_level; level > first_level; --level) {
      for (Index j = 0; j < state_count_; ++j) get_row(level - 1)[j] = get_parent(level, get_row(level)[j]);
    }
  }

  Index state_count_;
  Index checkpoint_level_ = -1;
  Index mapped_level_ = -1;   // the level whose nodes `leaf_map_` maps to the checkpoint
  CheckedVector<int> table_;  // a row per level, from the checkpoint towards the root
  CheckedVector<int> leaf_map_;
  CheckedVector<int> next_map_;
};

}  // namespace hmmkit::detail

// Tied and frozen emissions, applied to their statistics independently of the family.
#pragma once

#include <cassert>
#include <hmmkit/detail/core/span.hpp>
#include <hmmkit/detail/training/chain_constraints.hpp>
#include <hmmkit/emission/fitting_concepts.hpp>

namespace hmmkit::detail {

template <class Sum>
class EmissionConstraints {
 public:
  /// `groups` are those of any one state. `is_freezable` is whether the policy can freeze groups
  /// individually.
  EmissionConstraints(const BaumWelchOptions& options, Index state_count,
                      std::span<const ParameterGroup> groups, bool is_freezable)
      : group_count_{std::ssize(groups)} {
    tie_states(options.tied, state_count);
    if (!options.frozen.empty()) freeze_groups(options.frozen, groups, is_freezable);
  }

  [[nodiscard]] bool is_unconstrained() const { return !has_ties_ && frozen_mask_.empty(); }
  [[nodiscard]] Index get_representative(Index state) const { return representatives_[state]; }
  /// The groups that the policy must keep.
  [[nodiscard]] Held get_frozen_mask() const {
    return {{frozen_mask_.empty() ? nullptr : frozen_mask_.data(), get_state_count(), group_count_,
             get_state_count()}};
  }

  /// The number of free parameters of `state`. Shared and tied ones are counted in their lowest state.
  [[nodiscard]] Index count_free_parameters(Index state, std::span<const ParameterGroup> groups) const {
    Index count = 0;
    for (Index g = 0; g < std::ssize(groups); ++g) {
      const ParameterGroup& group = Span{groups}[g];
      if ((group.shared ? 0 : get_representative(state)) == state && !get_frozen_mask()(state, g))
        count += group.free;
    }
    return count;
  }

  /// Whether ties and frozen groups leave states `a` and `b` no parameter in which training could make them
  /// differ.
  [[nodiscard]] bool are_constrained_equal(Index a, Index b, std::span<const ParameterGroup> groups) const {
    bool is_free = false;
    for (Index g = 0; g < std::ssize(groups); ++g) {
      const ParameterGroup& group = Span{groups}[g];
      is_free = is_free ||
                (group.free > 0 && !group.shared && !(get_frozen_mask()(a, g) && get_frozen_mask()(b, g)));
    }
    return get_representative(a) == get_representative(b) || !is_free;
  }

  /// `is_kept` is empty, or marks states that keep their parameters if all those tied to them do.
  void apply_constraints(Block<Sum> statistics, const StatisticsLayout& layout,
                         std::vector<bool> is_kept) const {
    assert(statistics.rows() == get_state_count() && statistics.cols() == layout.columns);
    assert(is_kept.empty() || is_kept.size() == representatives_.size());
    const auto get_row = [&](Index j) { return statistics.middle_rows(j, 1); };
    for (Index j = 0; j < get_state_count(); ++j) {
      if (get_representative(j) != j) layout.pool<Sum>(get_row(get_representative(j)), get_row(j));
    }
    for (Index j = 0; j < get_state_count(); ++j) {
      // Tied states get equal fractions, so that parameters shared by all states still count each observation
      // once.
      const auto member_count =
          has_ties_ ? std::count(representatives_.begin(), representatives_.end(), j) : 1;
      if (member_count > 1) layout.scale<Sum>(get_row(j), 1 / static_cast<Sum>(member_count));
      for (Index k = 0; get_representative(j) != j && k < layout.columns; ++k)
        statistics(j, k) = statistics(get_representative(j), k);
    }
    for (const Index j : frozen_states_) {
      for (Index k = 0; k < layout.columns; ++k) statistics(j, k) = 0;
    }
    const auto get_keep_flag = [&](std::size_t j) {
      return is_kept[static_cast<std::size_t>(get_representative(static_cast<Index>(j)))];
    };
    for (std::size_t j = 0; j < is_kept.size(); ++j) get_keep_flag(j) = get_keep_flag(j) && is_kept[j];
    for (std::size_t j = 0; j < is_kept.size(); ++j) {
      for (Index k = 0; get_keep_flag(j) && k < layout.columns; ++k) statistics(static_cast<Index>(j), k) = 0;
    }
  }

 private:
  [[nodiscard]] Index get_state_count() const { return std::ssize(representatives_); }
  /// Overlapping groups are merged. The representative of each is its lowest state.
  void tie_states(const std::vector<std::vector<Index>>& tied, Index state_count) {
    for (Index j = 0; j < state_count; ++j) representatives_.push_back(j);
    for (const std::vector<Index>& group : tied) {
      for (const Index state : group) {
        check_state("tied", state, state_count);
        const Index kept_representative =
            std::min(get_representative(state), get_representative(group.front()));
        const Index merged_representative =
            std::max(get_representative(state), get_representative(group.front()));
        for (Index& representative : representatives_)
          representative = representative == merged_representative ? kept_representative : representative;
        has_ties_ = true;
      }
    }
  }

  /// A group that is frozen in one state is frozen in all states that share it.
  void freeze_groups(const std::vector<Frozen>& frozen, std::span<const ParameterGroup> groups,
                     bool is_freezable) {
    check_frozen(frozen, get_state_count(), groups);
    frozen_mask_.resize(static_cast<std::size_t>(get_state_count() * group_count_));
    for (Index j = 0; j < get_state_count(); ++j) {
      Index count = 0;
      for (Index g = 0; g < group_count_; ++g) {
        const ParameterGroup& group = Span{groups}[g];
        bool is_group_frozen = false;
        for (Index other = 0; other < get_state_count(); ++other) {
          if (!group.shared && get_representative(other) != get_representative(j)) continue;
          is_group_frozen =
              is_group_frozen || is_frozen(frozen, group.name, other) || is_frozen(frozen, "emission", other);
        }
        count += frozen_mask_[g * get_state_count() + j] = is_group_frozen ? 1 : 0;
      }
      // A state with no weight keeps its parameters, in any policy.
      if (count == group_count_) frozen_states_.push_back(j);
      if (count > 0 && count < group_count_ && !is_freezable) {
        throw_error<InvalidOption>("frozen covers ", count, " of the ", group_count_,
                                   " parameter groups of state ", j,
                                   "; this emission policy can freeze only all or none");
      }
    }
  }

  Index group_count_;
  bool has_ties_ = false;
  CheckedVector<Index> representatives_;
  CheckedVector<int> frozen_mask_;  // a column per group
  std::vector<Index> frozen_states_;
};

}  // namespace hmmkit::detail

// Queries and validates a list of frozen parameter groups.
#pragma once

#include <hmmkit/core/error.hpp>
#include <hmmkit/training/frozen.hpp>
#include <string_view>

namespace hmmkit::detail {

inline void check_state(const char* name, Index state, Index state_count) {
  if (state >= 0 && state < state_count) return;
  throw_error<InvalidOption>(name, " contains state ", state, "; expected 0 <= state < ", state_count);
}

/// Whether `frozen` includes `state` of `group`.
inline bool is_frozen(const std::vector<Frozen>& frozen, std::string_view group, Index state) {
  for (const Frozen& entry : frozen) {
    if (entry.group != group) continue;
    if (entry.states.empty()) return true;
    for (const Index frozen_state : entry.states) {
      if (frozen_state == state) return true;
    }
  }
  return false;
}

/// Throws `InvalidOption` unless `frozen` is valid for a model with `state_count` states and the emission
/// parameter `groups`, each of which has a `name`.
template <class Groups>
void check_frozen(const std::vector<Frozen>& frozen, Index state_count, const Groups& groups) {
  for (const Frozen& entry : frozen) {
    for (const Index state : entry.states) check_state("frozen", state, state_count);
    bool is_valid_group =
        entry.group == "initial" || entry.group == "transition" || entry.group == "emission";
    std::string names = "initial, transition, emission";
    for (const auto& group : groups) {
      is_valid_group = is_valid_group || entry.group == group.name;
      names.append(", ").append(group.name);
    }
    if (!is_valid_group)
      throw_error<InvalidOption>("frozen contains group \"", entry.group, "\"; expected one of ", names);
    if (entry.group == "initial" && !entry.states.empty())
      throw_error<InvalidOption>(
          "frozen: group \"initial\" lists state ", entry.states.front(),
          "; expected no states, since the initial distribution cannot be partially frozen");
  }
}

}  // namespace hmmkit::detail

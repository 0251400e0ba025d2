// The sparsity pattern that all steps of a time-varying transition have in common.
#pragma once

#include <hmmkit/core/error.hpp>
#include <hmmkit/detail/core/span.hpp>
#include <hmmkit/detail/kernel/lowered_transition.hpp>
#include <hmmkit/detail/transition/stored.hpp>

namespace hmmkit::detail {

/// The arcs: the transitions that are possible at some step, indexed in row-major order. Every state has at
/// least one outgoing arc.
template <class Scalar>
class ArcPattern {
 public:
  /// `list_targets(i, add)` calls `add(j)` for each arc out of state i, in any order and any number of times.
  template <class ListTargets>
  ArcPattern(Index state_count, const ListTargets& list_targets)
      : lowered_{lower_pattern(state_count, list_targets)} {}

  [[nodiscard]] Index get_state_count() const { return lowered_.get_state_count(); }
  [[nodiscard]] Index get_arc_count() const { return lowered_.get_weight_count(); }
  [[nodiscard]] const LoweredTransition<Scalar>& get_lowered() const { return lowered_; }

  /// These are the arcs of a backward step, so the source of each is the state that `state` leads to.
  [[nodiscard]] Span<const Arc<Scalar>> get_outgoing_arcs(Index state) const {
    assert(state >= 0 && state < get_state_count());
    return lowered_.get_arc_storage().get_arc_form(Direction::backward).get_arcs_into(state);
  }

  /// -1 if there is no such arc.
  [[nodiscard]] Index find_arc_index(Index from_state, Index to_state) const {
    const auto arcs = get_outgoing_arcs(from_state);
    if (std::ssize(arcs) == get_state_count()) return arcs.front().index + to_state;
    const auto arc = std::partition_point(arcs.begin(), arcs.end(), [to_state](const Arc<Scalar>& candidate) {
      return candidate.source < to_state;
    });
    return arc != arcs.end() && arc->source == to_state ? arc->index : -1;
  }

  /// Calls `visit(i, j, arc_index)` for each arc from state i to state j.
  template <class Visit>
  void for_each_arc(const Visit& visit) const {
    for (Index i = 0; i < get_state_count(); ++i) {
      for (const Arc<Scalar>& arc : get_outgoing_arcs(i)) visit(i, Index{arc.source}, Index{arc.index});
    }
  }

  /// A square matrix of `entries[arc_index * stride]`. A dense one has `fill_value` where there is no arc.
  template <class Result, class Entry>
  [[nodiscard]] Result make_matrix(const Entry* entries, Index stride = 1,
                                   typename Result::Scalar fill_value = 0) const {
    Result result(get_state_count(), get_state_count());
    if constexpr (is_sparse<Result>) {
      result.reserve(get_arc_count());
      for (Index i = 0; i < get_state_count(); ++i) {
        result.startVec(i);
        for (const Arc<Scalar>& arc : get_outgoing_arcs(i))
          result.insertBack(i, arc.source) = entries[arc.index * stride];
      }
      result.finalize();
    } else {
      std::fill_n(result.data(), result.size(), fill_value);
      for_each_arc([&](Index i, Index j, Index arc_index) { result(i, j) = entries[arc_index * stride]; });
    }
    return result;
  }

 private:
  template <class ListTargets>
  static LoweredTransition<Scalar> lower_pattern(Index state_count, const ListTargets& list_targets) {
    CheckedVector<std::vector<Index>> targets(state_count);
    Index arc_count = 0;
    for (Index i = 0; i < state_count; ++i) {
      std::vector<Index>& row = targets[i];
      list_targets(i, [&](Index j) { row.push_back(j); });
      if (row.empty()) throw_error<InvalidModel>("transition row ", i, " allows no next state");
      std::sort(row.begin(), row.end());
      row.erase(std::unique(row.begin(), row.end()), row.end());
      arc_count += std::ssize(row);
    }
    return {state_count, arc_count, [&](Index i, const auto& add) {
              for (const Index j : targets[i]) add(j, Scalar{1}, Scalar{0});
            }};
  }

  LoweredTransition<Scalar> lowered_;
};

/// The arcs that have a nonzero probability in any of the constant `transitions`.
template <class Base>
ArcPattern<typename Base::Scalar> make_union_pattern(std::span<const Base> transitions) {
  using Scalar = typename Base::Scalar;
  assert(!transitions.empty());
  return {transitions.front().states(), [&](Index i, const auto& add) {
            for (const Base& transition : transitions) {
              transition.for_each_row_entry(i, [&](Index j, Scalar /*value*/, Scalar log_value) {
                if (log_value > -infinity<Scalar>) add(j);
              });
            }
          }};
}

}  // namespace hmmkit::detail

// The transitions and initial states that a fitted model may use.
#pragma once

#include <hmmkit/core/error.hpp>

namespace hmmkit {

class Topology {
 public:
  /// All initial states and transitions are allowed.
  static Topology ergodic() { return {}; }

  /// Sequences begin in state 0. State i may transition to the states from i to i + 1 + `skip`.
  static Topology left_to_right(Index skip = 0) {
    if (skip < 0) detail::throw_error<InvalidOption>("skip is ", skip, "; expected skip >= 0");
    Topology result;
    result.skip_ = skip;
    return result;
  }

  /// The transition from i to j is allowed if `transitions(i, j)` is nonzero. State j may be initial if
  /// `initial(j)` is nonzero, or if `initial` is empty.
  template <class Table>
  static Topology mask(const Eigen::DenseBase<Table>& transitions, const Vector<double>& initial = {}) {
    Topology result;
    result.has_mask_ = true;
    result.transitions_ = transitions.derived().template cast<double>();
    result.initial_ = initial;
    return result;
  }

  [[nodiscard]] bool is_ergodic() const { return !has_mask_ && !is_left_to_right(); }
  [[nodiscard]] bool is_left_to_right() const { return skip_ >= 0; }

  [[nodiscard]] bool allows_first(Index state) const {
    return is_left_to_right() ? state == 0 : initial_.size() == 0 || initial_(state) != 0;
  }
  [[nodiscard]] bool allows(Index from, Index to) const {
    return is_left_to_right() ? to >= from && to - from - 1 <= skip_
                              : !has_mask_ || transitions_(from, to) != 0;
  }

  /// Throws `InvalidOption` unless the topology is valid for `state_count` states.
  void check(Index state_count) const {
    if (!has_mask_) return;
    if (transitions_.rows() != state_count || transitions_.cols() != state_count) {
      detail::throw_error<InvalidOption>("the topology's mask is ", transitions_.rows(), " x ",
                                         transitions_.cols(), ", but states is ", state_count);
    }
    if (initial_.size() != 0 && initial_.size() != state_count) {
      detail::throw_error<InvalidOption>("topology: initial has ", initial_.size(),
                                         " entries, but states is ", state_count);
    }
    bool has_initial_state = false;
    for (Index from = 0; from < state_count; ++from) {
      has_initial_state = has_initial_state || allows_first(from);
      bool has_successor = false;
      for (Index to = 0; to < state_count; ++to) has_successor = has_successor || allows(from, to);
      if (!has_successor)
        detail::throw_error<InvalidOption>(
            "topology: row ", from,
            " of transitions is all zero; expected an outgoing transition from every state");
    }
    if (!has_initial_state)
      detail::throw_error<InvalidOption>(
          "topology: initial is all zero; expected at least one initial state");
  }

 private:
  Index skip_ = -1;
  bool has_mask_ = false;
  Matrix<double> transitions_;
  Vector<double> initial_;
};

}  // namespace hmmkit

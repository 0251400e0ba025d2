// The arc weights of single steps, for all that follows a path backward.
#pragma once

#include <hmmkit/detail/kernel/problem.hpp>

namespace hmmkit::detail {

/// One `row` of a block that has a column per arc. If the block is empty, the weights are those of the arcs.
template <class Scalar>
struct StepArcWeights {
  Block<Scalar> block{};
  Index row = 0;

  template <class Ring>
  [[nodiscard]] HMMKIT_INLINE Scalar get_weight(const Arc<Scalar>& arc) const {
    return block.empty() ? Ring::get_weight(arc) : block(row, arc.index);
  }
};

/// The log-weights of the transitions out of the steps of `window`; empty unless they vary with time.
template <class Scalar>
Block<Scalar> compute_outgoing_log_weights(const Problem<Scalar>& problem, const Window& window,
                                           Scratch& scratch) {
  return problem.varying == nullptr
             ? Block<Scalar>{}
             : problem.varying->compute_log_weights(window, Direction::forward, scratch);
}

/// Calls `visit(source, weight)` in order, for at least every possible transition into `state`. `op` is the
/// forward operator in the semiring of `Ring`.
template <class Ring, class Scalar, class Visit>
HMMKIT_INLINE void for_each_incoming(const Operator<Scalar>& op, Index state,
                                     const StepArcWeights<Scalar>& weights, const Visit& visit) {
  if (op.is_dense()) {
    const Scalar* const dense_weights = op.get_dense_form().get_weights_into(state);
    for (Index source = 0; source < op.get_state_count(); ++source) visit(source, dense_weights[source]);
  } else {
    for (const Arc<Scalar>& arc : op.get_arc_form().get_arcs_into(state))
      visit(Index{arc.source}, weights.template get_weight<Ring>(arc));
  }
}

/// The weights of the transitions into the steps of one sequence, computed a window at a time.
template <class Scalar>
class IncomingWeightCache {
 public:
  IncomingWeightCache(const Problem<Scalar>& problem, Index sequence, bool as_probabilities, Scratch& scratch)
      : problem_{problem},
        chunk_{sequence, 0, problem.get_sequence_length(sequence)},
        as_probabilities_{as_probabilities},
        scratch_{scratch} {
    if (problem.varying != nullptr)
      block_ = scratch.block<Scalar>(choose_window_row_count(problem), problem.transition.get_weight_count());
  }

  HMMKIT_INLINE StepArcWeights<Scalar> get_weights_into(Index step) {
    if (!block_.empty() && (step < first_step_ || step >= end_step_)) fill_window(step);
    return {block_, step - first_step_};
  }
  /// False if the last window had a probability below the normal range; its weights are then unspecified.
  [[nodiscard]] bool has_valid_weights() const { return has_valid_weights_; }

 private:
  void fill_window(Index step) {
    const Scratch::Scope scope{scratch_};
    const Window window = make_single_group(problem_, chunk_).get_window(step);
    has_valid_weights_ = problem_.varying->fill_weights(window, Direction::backward, as_probabilities_,
                                                        block_.middle_rows(0, window.row_count), scratch_);
    first_step_ = window.first_step;
    end_step_ = window.get_end_step();
  }

  const Problem<Scalar>& problem_;
  Chunk chunk_;
  bool as_probabilities_;
  Scratch& scratch_;
  Block<Scalar> block_;
  Index first_step_ = 0;
  Index end_step_ = 0;
  bool has_valid_weights_ = true;
};

}  // namespace hmmkit::detail

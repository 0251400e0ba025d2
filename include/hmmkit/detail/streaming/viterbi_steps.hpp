// Advances an online Viterbi decoder: the max-plus sweep over a block, and then the survivors' predecessors.
#pragma once

#include <cassert>
#include <hmmkit/detail/kernel/predecessor.hpp>
#include <hmmkit/detail/streaming/stream.hpp>
#include <hmmkit/detail/streaming/survivors.hpp>
#include <optional>

namespace hmmkit::detail {

/// Advances `stream` over a bound block, and appends its steps to `survivors`. `last_deltas` holds those of
/// the last step, on entry and on return. `op` is the model's forward max-plus operator.
template <AnyModel M, class Scalar>
void extend_survivors(MaxPlusStream<M>& stream, const Problem<Scalar>& problem, const Operator<Scalar>& op,
                      SavedDeltas<Scalar>& last_deltas, SurvivorTree& survivors) {
  // Setting up the self-loop test reads every transition, which costs more than a shorter block saves.
  constexpr Index min_self_test_step_count = 8;
  // The vectorized search needs at least one full register of states.
  constexpr Index min_vector_search_state_count = 16;

  Scratch& scratch = stream.get_scratch();
  const Index step_count = problem.get_step_count();
  assert(step_count > 0);
  DeltaRows<Scalar> rows{1 + step_count, stream.get_state_count(), scratch};  // row 0 precedes the block
  rows.write_rows(0, 1, last_deltas.get_row());
  survivors.reserve_steps(step_count);
  stream.advance_block(problem, {},
                       [&](const Window& window, const auto& /*scores*/, const MaxPlusTrace<Scalar>& trace) {
                         rows.write_rows(1 + window.first_step, window.step_count, trace.deltas);
                       });
  last_deltas.save_row(rows.get_row(step_count));

  std::optional<SelfLoopTest<Scalar>> self_loop_test;
  if (step_count >= min_self_test_step_count) self_loop_test.emplace(op, problem.varying != nullptr, scratch);
  IncomingWeightCache<Scalar> weights{problem, 0, false, scratch};
  const auto is_possible = [&](Index state) { return last_deltas[state] > -infinity<Scalar>; };
  survivors.append_steps(step_count, is_possible, [&](Index k, Index state) {
    return rows.get_row(k).visit_pointer([&]<class Delta>(const Delta* deltas) {
      if (self_loop_test && self_loop_test->is_self_loop_best(deltas, 1, state)) return state;
      if constexpr (std::same_as<Delta, Scalar>) {
        if (op.is_dense() && op.get_state_count() >= min_vector_search_state_count)
          return find_predecessor_vectorized(op.get_dense_form(), deltas, state);
      }
      return find_predecessor(op, deltas, 1, state, weights.get_weights_into(k));
    });
  });
}

}  // namespace hmmkit::detail

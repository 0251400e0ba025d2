// The job that finds the best path. The sweep stores only deltas, and the traceback finds predecessors along
// the path.
#pragma once

#include <hmmkit/detail/kernel/predecessor.hpp>
#include <hmmkit/detail/kernel/solver.hpp>

namespace hmmkit::detail {

/// A chunk guesses the state that follows it from a backward warm-up. The traceback of the next chunk
/// verifies it.
template <class Scalar>
class ViterbiJob final : Job<Scalar> {
  using Sum = Total<Scalar>;

 public:
  /// `path` receives a state for each position.
  ViterbiJob(const Problem<Scalar>& problem, Span<int> path)
      : problem_{problem},
        op_{problem.transition.get_operator(Direction::forward, Semiring::max_plus)},
        path_{path},
        solver_{problem, {.table_count = 1}},
        boundary_states_{problem.get_scratch().take_span(solver_.get_boundary_count(), BoundaryState{})},
        self_loop_test_{op_, problem.varying != nullptr, problem.get_scratch()} {}

  /// Returns the log-probability of each sequence's path. If that is -infinity, the path is unspecified.
  Span<const Sum> run() {
    solver_.prepare_inputs(Direction::forward);
    if (solver_.has_guesses()) solver_.prepare_inputs(Direction::backward);
    solver_.run_job(*this, Direction::forward);
    has_exact_boundary_states_ = true;
    for (Index boundary = solver_.get_boundary_count() - 1; boundary >= 0; --boundary) {
      if (boundary_states_[boundary].assumed != boundary_states_[boundary].actual)
        solver_.run_chunk_before(*this, boundary);
    }
    return solver_.sum_sequence_scores();
  }

 private:
  /// The state just after a boundary, as the chunk before it assumed and as the chunk after it computed.
  struct BoundaryState {
    Index assumed = -1;
    Index actual = 0;
  };

  /// A list from the last window to the first.
  struct StoredWindow {
    Window window;
    DeltaPointer<Scalar> deltas;
    const StoredWindow* previous;
  };

  void run_group(Index task, const Group& group, Span<Sum> chunk_scores, Scratch& scratch) override {
    // Without a guess, a chunk that ends at a boundary must wait for the traceback of the next.
    const auto ends_at_boundary = [](const Chunk& chunk) { return chunk.boundary_after != no_boundary; };
    if (!has_exact_boundary_states_ && !solver_.has_guesses() &&
        std::ranges::all_of(group.chunks, ends_at_boundary))
      return;

    const StoredWindow* stored = nullptr;
    for (Pass<MaxPlusChains<Scalar>> pass{problem_, group, Direction::forward,
                                          solver_.get_boundaries(Direction::forward), chunk_scores, scratch};
         pass.move_to_next_window();) {
      const DeltaPointer<Scalar> deltas =
          advance_discarding_scores(problem_, pass.window, pass.chains, {.updated = true}, scratch).deltas;
      stored = &scratch.make<StoredWindow>(pass.window, deltas, stored);
    }

    CheckedArray<Index, lane_count<Scalar>> states{};
    for (; stored != nullptr; stored = stored->previous) {
      const Window& window = stored->window;
      const Scratch::Scope scope{scratch};
      const Index switch_count = stored->deltas.visit_pointer([&](const auto* deltas) {
        return trace_back(window, deltas, compute_outgoing_log_weights(problem_, window, scratch),
                          has_high_switch_rate_[task] || problem_.varying != nullptr, states.data());
      });
      if (window.step_count < heuristics::min_switch_rate_steps) continue;
      has_high_switch_rate_[task] = heuristics::misprediction_cost * switch_count >
                                    window.step_count * window.active_count * (op_.get_state_count() + 1);
    }
    for (Index lane = 0; lane < group.chunks.size(); ++lane) {
      const Index boundary = group.chunks[lane].boundary_before;
      if (boundary != no_boundary) boundary_states_[boundary].actual = states[lane];
    }
  }

  /// The state at the last step of `chunk`, from the `deltas` of that step.
  template <class Delta>
  Index find_last_state(const Chunk& chunk, const Delta* deltas, Index stride,
                        const StepArcWeights<Scalar>& weights) {
    const Index boundary = chunk.boundary_after;
    if (boundary == no_boundary) {
      return find_argmax(op_.get_state_count(),
                         [&](Index j) { return add_final_weight(problem_.final, j, deltas[j * stride]); });
    }
    BoundaryState& next = boundary_states_[boundary];
    if (has_exact_boundary_states_) {
      next.assumed = next.actual;
    } else if (solver_.has_guesses()) {
      const Span<Sum> prefix =
          solver_.get_boundaries(Direction::forward).get_output_vector(boundary).get_max_plus().prediction;
      const Span<Sum> suffix =
          solver_.get_boundaries(Direction::backward).get_input_vector(boundary).get_max_plus().updated;
      next.assumed = find_argmax(op_.get_state_count(), [&](Index j) { return prefix[j] + suffix[j]; });
    }
    return find_predecessor(op_, deltas, stride, std::max<Index>(next.assumed, 0), weights);
  }

  /// For each lane, `states` holds the state after the window, and receives its first. Returns how often the
  /// states switched. Where a branch on the self-loop would often be mispredicted, `is_branch_free`
  /// interleaves the lanes and always searches.
  template <class Delta>
  HMMKIT_KERNEL Index trace_back(const Window& original_window, const Delta* const deltas,
                                 const Block<Scalar> log_weights, bool is_branch_free, Index* const states) {
    const Window window = original_window;  // local copies, which no store can alias
    const Operator<Scalar> op = op_;
    const SelfLoopTest<Scalar> self_loop_test = self_loop_test_;
    const Index width = window.width;
    const Index step_stride = (op.get_state_count() + 1) * width;
    const Index last = window.step_count - 1;
    const auto get_deltas = [&](Index k, Index lane)
                                HMMKIT_LAMBDA { return deltas + k * step_stride + lane; };
    const auto get_weights = [&](Index k, Index lane) HMMKIT_LAMBDA {
      return StepArcWeights<Scalar>{log_weights, k * width + lane};
    };
    const auto search_arcs = [&](Index k, Index lane, Index state) HMMKIT_LAMBDA {
      return find_predecessor(op, get_deltas(k, lane), width, state, get_weights(k, lane));
    };
    int* paths[lane_count<Scalar>];
    for (Index lane = 0; lane < window.active_count; ++lane) {
      if (window.get_chunk(lane).length == window.get_end_step()) {
        states[lane] =
            find_last_state(window.get_chunk(lane), get_deltas(last, lane), width, get_weights(last, lane));
      } else if (!self_loop_test.is_self_loop_best(get_deltas(last, lane), width, states[lane])) {
        states[lane] = search_arcs(last, lane, states[lane]);
      }
      paths[lane] = path_.subspan(problem_.get_position(window, lane), window.step_count).data();
      paths[lane][last] = static_cast<int>(states[lane]);
    }

    Index switch_count = 0;
    for (Index k = last - 1; is_branch_free && k >= 0; --k) {
      for (Index lane = 0; lane < window.active_count; ++lane) {
        const Index state = search_arcs(k, lane, states[lane]);
        switch_count += static_cast<Index>(state != std::exchange(states[lane], state));
        paths[lane][k] = static_cast<int>(state);
      }
    }
    for (Index lane = 0; !is_branch_free && lane < window.active_count; ++lane) {
      int* const path = paths[lane];
      Index state = states[lane];
      for (Index k = last - 1; k >= 0; --k) {
        if (!self_loop_test.is_self_loop_best(get_deltas(k, lane), width, state)) [[unlikely]] {
          const Index predecessor = search_arcs(k, lane, state);
          switch_count += static_cast<Index>(predecessor != std::exchange(state, predecessor));
        }
        path[k] = static_cast<int>(state);
      }
      states[lane] = state;
    }
    return switch_count;
  }

  const Problem<Scalar>& problem_;
  Operator<Scalar> op_;
  Span<int> path_;
  Solver<Scalar> solver_;
  Span<BoundaryState> boundary_states_;
  SelfLoopTest<Scalar> self_loop_test_;
  bool has_exact_boundary_states_ = false;
  CheckedArray<bool, heuristics::max_task_count> has_high_switch_rate_{};  // in each task's last window
};

}  // namespace hmmkit::detail

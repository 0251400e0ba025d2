// Paths in order of their probability, as in Eppstein's algorithm. Traced back, each follows a better path up
// to some step, where it takes a sidetrack: an incoming arc that is not the best. From there on it takes the
// best ones.
#pragma once

#include <hmmkit/detail/kernel/predecessor.hpp>
#include <hmmkit/detail/kernel/solver.hpp>

namespace hmmkit::detail {

/// The deltas of every step, up to a constant in each, and followed by their maximum.
template <class Scalar>
class DeltaTable final : Job<Scalar> {
 public:
  explicit DeltaTable(const Problem<Scalar>& problem)
      : problem_{problem},
        rows_{problem.get_step_count(), problem.get_state_count(), problem.get_scratch()},
        self_loop_test_{problem.transition.get_operator(Direction::forward, Semiring::max_plus),
                        problem.varying != nullptr, problem.get_scratch()},
        solver_{problem, {.table_count = 1}} {  // the chunks of `ViterbiJob`, so that ties round the same way
    solver_.prepare_inputs(Direction::forward);
    solver_.run_job(*this, Direction::forward);
    best_scores_ = solver_.sum_sequence_scores();
  }

  /// The log-probability of each sequence's best path.
  [[nodiscard]] Span<const Total<Scalar>> get_best_scores() const { return best_scores_; }
  [[nodiscard]] DeltaPointer<Scalar> get_row(Index position) const { return rows_.get_row(position); }
  [[nodiscard]] const SelfLoopTest<Scalar>& get_self_loop_test() const { return self_loop_test_; }

 private:
  void run_group(Index /*task*/, const Group& group, Span<Total<Scalar>> chunk_scores,
                 Scratch& scratch) override {
    for (Pass<MaxPlusChains<Scalar>> pass{problem_, group, Direction::forward,
                                          solver_.get_boundaries(Direction::forward), chunk_scores, scratch};
         pass.move_to_next_window();) {
      const Scratch::Scope scope{scratch};
      const Window& window = pass.window;
      const MaxPlusTrace<Scalar> trace =
          advance_discarding_scores(problem_, window, pass.chains, {.updated = true}, scratch);
      for (Index lane = 0; lane < window.active_count; ++lane) {
        rows_.write_rows(problem_.get_position(window, lane), window.step_count, trace.get_deltas(0, lane),
                         window.width);
      }
    }
  }

  const Problem<Scalar>& problem_;
  DeltaRows<Scalar> rows_;
  SelfLoopTest<Scalar> self_loop_test_;
  Solver<Scalar> solver_;
  Span<const Total<Scalar>> best_scores_;
};

/// Yields up to `path_count` paths of one possible sequence. Each costs one traceback, which also records its
/// sidetracks; only those that could still be among the best are kept.
template <class Scalar>
class PathEnumerator {
  using Sum = Total<Scalar>;

 public:
  PathEnumerator(const Problem<Scalar>& problem, const DeltaTable<Scalar>& deltas, Index sequence,
                 Index path_count)
      : op_{problem.transition.get_operator(Direction::forward, Semiring::max_plus)},
        deltas_{deltas},
        weights_{problem, sequence, false, problem.get_scratch()},
        start_{problem.get_sequence_start(sequence)},
        length_{problem.get_sequence_length(sequence)},
        remaining_count_{path_count} {
    if (length_ == 0) {
      heap_.push_back({0, -1, -1, 0});
      return;
    }
    const auto get_score = [&](Index j) {
      return add_final_weight(problem.final, j, deltas.get_row(start_ + length_ - 1)[j]);
    };
    const Sum best_score = get_score(find_argmax(op_.get_state_count(), get_score));
    for (Index j = 0; j < op_.get_state_count(); ++j)
      push_sidetrack({best_score - get_score(j), -1, length_ - 1, j});
  }

  [[nodiscard]] bool has_next_path() const { return remaining_count_ > 0 && !heap_.empty(); }

  /// Writes the next path, whose memory must outlive later calls. Returns how far its log-probability is
  /// below the best.
  Sum write_next_path(Span<int> path) {
    assert(has_next_path() && path.size() == length_);
    std::pop_heap(heap_.begin(), heap_.end(), std::greater{});
    const Sidetrack sidetrack = heap_.back();
    heap_.pop_back();
    --remaining_count_;
    if (length_ == 0) return 0;
    if (sidetrack.parent >= 0) {
      const int* const parent = paths_[sidetrack.parent];
      std::copy(parent + sidetrack.step, parent + length_, &path[sidetrack.step]);
    }
    paths_.push_back(path.data());
    if (remaining_count_ == 0) max_loss_ = -infinity<Sum>;
    trace_back(sidetrack, path);
    return sidetrack.loss;
  }

 private:
  /// The path that follows path `parent` after `step`, and is in `state` at that step.
  struct Sidetrack {
    Sum loss;
    Index parent;
    Index step;
    Index state;

    auto operator<=>(const Sidetrack&) const = default;
  };

  void trace_back(const Sidetrack& sidetrack, Span<int> path) {
    Index state = sidetrack.state;
    for (Index step = sidetrack.step; step > 0; --step) {
      path[step] = static_cast<int>(state);
      state = deltas_.get_row(start_ + step - 1).visit_pointer([&](const auto* deltas) {
        return trace_step(deltas, step, state, sidetrack.loss);
      });
    }
    path[0] = static_cast<int>(state);
  }

  /// Returns the best predecessor of `state` at `step`, and pushes the other incoming arcs as sidetracks of a
  /// path that is `path_loss` below the best.
  template <class Delta>
  HMMKIT_INLINE Index trace_step(const Delta* deltas, Index step, Index state, Sum path_loss) {
    const auto margin = static_cast<Delta>(std::max<Sum>(max_loss_ - path_loss, 0));
    if (deltas_.get_self_loop_test().is_self_loop_best(deltas, 1, state, margin)) return state;
    const StepArcWeights<Scalar> weights = weights_.get_weights_into(step);
    const Index predecessor = find_predecessor(op_, deltas, 1, state, weights);
    Delta best_score = 0;
    for_each_incoming<MaxPlus<Scalar>>(op_, state, weights, [&](Index source, Scalar weight) {
      best_score = source == predecessor ? deltas[source] + weight : best_score;
    });
    for_each_incoming<MaxPlus<Scalar>>(op_, state, weights, [&](Index source, Scalar weight) {
      const Sum loss = path_loss + (Sum{best_score} - (deltas[source] + weight));
      if (loss < max_loss_ && source != predecessor)
        push_sidetrack({loss, std::ssize(paths_) - 1, step - 1, source});
    });
    return predecessor;
  }

  /// Prunes the heap whenever it has twice as many as needed.
  void push_sidetrack(const Sidetrack& sidetrack) {
    if (!(sidetrack.loss < max_loss_)) return;
    heap_.push_back(sidetrack);
    std::push_heap(heap_.begin(), heap_.end(), std::greater{});
    if (std::ssize(heap_) / 2 <= remaining_count_) return;
    const auto end = heap_.begin() + remaining_count_;
    std::nth_element(heap_.begin(), end, heap_.end());
    max_loss_ = end->loss;
    heap_.erase(end, heap_.end());
    std::make_heap(heap_.begin(), heap_.end(), std::greater{});
  }

  Operator<Scalar> op_;
  const DeltaTable<Scalar>& deltas_;
  IncomingWeightCache<Scalar> weights_;
  Index start_;
  Index length_;
  Index remaining_count_;
  Sum max_loss_ = infinity<Sum>;  // the heap has enough sidetracks with no greater loss
  std::vector<Sidetrack> heap_;
  CheckedVector<const int*> paths_;
};

}  // namespace hmmkit::detail

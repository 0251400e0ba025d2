// One pass over a group of chunks, from their input vectors to their output vectors.
#pragma once

#include <hmmkit/detail/kernel/chunk_boundaries.hpp>
#include <hmmkit/detail/kernel/schedule.hpp>
#include <hmmkit/detail/kernel/tasks.hpp>
#include <hmmkit/detail/kernel/window_scoring.hpp>

namespace hmmkit::detail {

/// Loads and stores the boundary vectors. Its user advances `chains` over `window` after each
/// `move_to_next_window`.
template <class Chains>
class Pass {
  using Scalar = typename Chains::Scalar;
  using Sum = Total<Scalar>;

 public:
  /// Unless `chunk_scores` is empty, it receives each chunk's term of its sequence's log-probability.
  Pass(const Problem<Scalar>& problem, const Group& group, Direction direction,
       const BoundaryVectors<Scalar>& boundaries, Span<Sum> chunk_scores, Scratch& scratch)
      : chains{problem.transition, problem.varying, direction, group.width, scratch},
        problem_{problem},
        group_{group},
        direction_{direction},
        boundaries_{boundaries},
        chunk_scores_{chunk_scores} {
    assert(problem.semiring == Chains::semiring && group.chunks.size() <= group.width);
  }

  /// Returns false once every chunk is done.
  bool move_to_next_window() {
    const bool is_forward = direction_ == Direction::forward;
    const bool is_first = loaded_lane_count_ == 0;
    Index step = is_forward ? 0 : group_.get_length() - 1;
    if (is_first) {
      chains.load_all_lanes(get_input_vector(loaded_lane_count_++));
    } else {
      step = is_forward ? window.get_end_step() : window.first_step - 1;
      Index running_count = step >= 0 ? window.active_count : 0;
      while (is_forward && running_count > 0 && group_.chunks[running_count - 1].length == step)
        --running_count;
      if (running_count < window.active_count) finish_lanes(running_count, window.active_count);
      if (running_count == 0) return false;
    }
    window = group_.get_window(step);
    for (; loaded_lane_count_ < window.active_count; ++loaded_lane_count_) {
      if (is_first && get_input_boundary(loaded_lane_count_) == get_input_boundary(0)) continue;
      chains.load_lane(loaded_lane_count_, get_input_vector(loaded_lane_count_));
    }
    return true;
  }

  Window window;
  Chains chains;

 private:
  [[nodiscard]] Index get_input_boundary(Index lane) const {
    return group_.chunks[lane].get_input_boundary(direction_);
  }
  [[nodiscard]] Snapshot<Sum> get_input_vector(Index lane) const {
    const Index boundary = get_input_boundary(lane);
    return boundary == no_boundary ? problem_.get_input_weights(direction_).snapshot
                                   : boundaries_.get_input_vector(boundary);
  }

  void finish_lanes(Index first_lane, Index end_lane) {
    CheckedArray<Sum, lane_count<Scalar>> end_logs;
    if (!chunk_scores_.empty())
      chains.compute_end_logs(problem_.get_output_weights(direction_).arcs, end_logs.data());
    for (Index lane = first_lane; lane < end_lane; ++lane) {
      const Index boundary = group_.chunks[lane].get_output_boundary(direction_);
      if (boundary != no_boundary) chains.store_lane(lane, boundaries_.get_output_vector(boundary));
      if (chunk_scores_.empty()) continue;
      Sum score = boundary == no_boundary ? end_logs[lane]
                                          : boundaries_.get_output_vector(boundary).compute_log_norm();
      if (score > -infinity<Scalar>) {
        score += chains.get_log_scale(lane);
        if (get_input_boundary(lane) != no_boundary) score -= get_input_vector(lane).compute_log_norm();
      }
      chunk_scores_[lane] = score;
    }
  }

  const Problem<Scalar>& problem_;
  const Group& group_;
  Direction direction_;
  const BoundaryVectors<Scalar>& boundaries_;
  Span<Sum> chunk_scores_;
  Index loaded_lane_count_ = 0;
};

/// A pass that records no tables.
template <class Scalar>
void run_scoring_pass(const Problem<Scalar>& problem, const Group& group, Direction direction,
                      const BoundaryVectors<Scalar>& boundaries, Span<Total<Scalar>> chunk_scores,
                      Scratch& scratch) {
  const auto run_pass = [&]<class Chains>(std::type_identity<Chains>) {
    const Scratch::Scope scope{scratch};
    for (Pass<Chains> pass{problem, group, direction, boundaries, chunk_scores, scratch};
         pass.move_to_next_window();) {
      const Scratch::Scope window_scope{scratch};
      auto scores = score_window(problem, pass.window, pass.chains, scratch);
      pass.chains.advance(pass.window, scores, {}, scratch);
    }
  };
  problem.semiring == Semiring::max_plus ? run_pass(std::type_identity<MaxPlusChains<Scalar>>{})
                                         : run_pass(std::type_identity<SumProductChains<Scalar>>{});
}

/// Computes the output vectors of `chunks` from their input vectors.
template <class Scalar>
void propagate_boundary_vectors(const Problem<Scalar>& problem, Span<Chunk> chunks, Direction direction,
                                const BoundaryVectors<Scalar>& boundaries) {
  const Scratch::Scope scope{problem.get_scratch()};
  const Schedule<Scalar> schedule{problem, {}, chunks};
  run_tasks(problem.workspace, problem.thread_count, schedule.get_task_count(),
            [&](Index task, Scratch& scratch) {
              schedule.for_each_group(task, [&](const Group& group) {
                run_scoring_pass<Scalar>(problem, group, direction, boundaries, {}, scratch);
              });
            });
}

/// The first step of `sequence` that no path explains, or its length if there is none.
template <class Scalar>
Index find_first_impossible_step(const Problem<Scalar>& problem, Index sequence) {
  // Bisects on the likelihood of a prefix, and resumes each time from the longest possible one.
  const Index length = problem.get_sequence_length(sequence);
  const BoundaryVectors<Scalar> boundaries{problem, 1};
  boundaries.get_input_vector(0).copy_from(problem.initial.snapshot);
  Index prefix_length = 0;
  for (Index step_count = length / 2; prefix_length < length;) {
    step_count = std::clamp<Index>(step_count, 1, length - prefix_length);
    Chunk chunk{sequence, prefix_length, step_count, 0, 0};
    propagate_boundary_vectors<Scalar>(problem, {&chunk, 1}, Direction::forward, boundaries);
    if (boundaries.get_output_vector(0).compute_log_norm() > -infinity<Scalar>) {
      boundaries.copy_output_to_input(0);
      prefix_length += step_count;
    } else if (step_count == 1) {
      break;
    } else {
      step_count /= 2;
    }
  }
  return prefix_length;
}

}  // namespace hmmkit::detail

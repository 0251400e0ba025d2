// Runs a `Job` on every chunk of every sequence, and verifies each chunk's input vector against the preceding
// chunk's output vector.
#pragma once

#include <hmmkit/detail/kernel/chunking.hpp>
#include <utility>

namespace hmmkit::detail {

/// Work that is done group by group. A group may be rerun, and must then replace its earlier results.
template <class Scalar>
class Job {
 public:
  /// Whether a task sums over its chunks, so that none can be rerun alone.
  [[nodiscard]] virtual bool has_task_results() const { return false; }
  virtual void begin_task(Index /*task*/) {}
  /// Makes a pass that fills `chunk_scores`, and whatever else the job needs.
  virtual void run_group(Index task, const Group& group, Span<Total<Scalar>> chunk_scores,
                         Scratch& scratch) = 0;

 protected:
  Job() = default;
  Job(const Job&) = default;
  Job& operator=(const Job&) = default;
  ~Job() = default;
};

/// Chunks run independently, from input vectors that a warm-up over the neighbouring steps has guessed. Each
/// guess is then compared with the neighbour's output vector. Where they differ, the exact vector is
/// propagated until they agree again, and the chunks in between are rerun. With no guesses this is
/// checkpointing.
template <class Scalar>
class Solver {
  using Sum = Total<Scalar>;

 public:
  Solver(const Problem<Scalar>& problem, const JobCost& cost)
      : Solver{problem, cost, choose_chunking(problem, cost)} {}
  Solver(const Problem<Scalar>& problem, const JobCost& cost, const ChunkingPlan& plan)
      : problem_{problem},
        overlap_{plan.overlap},
        schedule_{problem, cost, divide_sequences(plan.chunk_length)},
        chunk_scores_{allocate_span<Sum>(get_chunks().size())},
        neighbours_{allocate_span<Neighbours>(boundary_count_)} {
    for (Index index = 0; boundary_count_ > 0 && index < get_chunks().size(); ++index) {
      const Chunk& chunk = get_chunks()[index];
      if (chunk.boundary_after != no_boundary) neighbours_[chunk.boundary_after].before = index;
      if (chunk.boundary_before != no_boundary) neighbours_[chunk.boundary_before].after = index;
    }
  }

  [[nodiscard]] Index get_task_count() const { return schedule_.get_task_count(); }
  [[nodiscard]] Index get_boundary_count() const { return boundary_count_; }
  [[nodiscard]] bool has_guesses() const { return overlap_ > 0; }
  [[nodiscard]] const BoundaryVectors<Scalar>& get_boundaries(Direction direction) const {
    return boundaries_[static_cast<Index>(direction)];
  }

  /// Gives every chunk an input vector in `direction`: a guess if `has_guesses()`, and otherwise the exact
  /// one.
  void prepare_inputs(Direction direction) {
    if (boundary_count_ == 0) return;
    BoundaryVectors<Scalar>& boundaries =
        boundaries_[static_cast<Index>(direction)] = {problem_, boundary_count_};
    if (!has_guesses()) return make_inputs_exact(direction);
    const Scratch::Scope scope{problem_.get_scratch()};
    const Span<Chunk> warm_ups = allocate_span<Chunk>(boundary_count_);
    for (Index boundary = 0; boundary < boundary_count_; ++boundary) {
      const Chunk& after = get_chunks()[neighbours_[boundary].after];
      const bool is_forward = direction == Direction::forward;
      const Index step_count = std::min(
          overlap_, is_forward ? after.begin : problem_.get_sequence_length(after.sequence) - after.begin);
      warm_ups[boundary] = {after.sequence, is_forward ? after.begin - step_count : after.begin, step_count,
                            boundary, boundary};
    }
    propagate_boundary_vectors<Scalar>(problem_, warm_ups, direction, boundaries);
    boundaries.swap_inputs_and_outputs();
  }

  /// Runs `job`, verifies the guesses in `direction` and if `has_backward_pass` backward too, and reruns the
  /// chunks whose guesses were wrong.
  void run_job(Job<Scalar>& job, Direction direction, bool has_backward_pass = false) {
    run_job_unverified(job);
    if (boundary_count_ == 0 || !has_guesses()) return;
    needs_rerun_ = problem_.get_scratch().take_span(get_chunks().size(), false);
    make_inputs_exact(direction);
    // An impossible chunk makes no backward pass, and the job's results are then unspecified.
    if (has_backward_pass && are_all_possible(chunk_scores_)) make_inputs_exact(Direction::backward);
    CheckedArray<Index, heuristics::max_task_count> tasks;
    Index task_count = 0;
    for (Index task = 0; task < get_task_count(); ++task) {
      constexpr Index single_chain_cost = 3;  // of a chunk that runs alone, in chunks of a group
      const Index first = schedule_.get_first_chunk_index(task);
      const Index end = schedule_.get_first_chunk_index(task + 1);
      const Index rerun_count = std::count(needs_rerun_.begin() + first, needs_rerun_.begin() + end, true);
      if (rerun_count == 0) continue;
      if (job.has_task_results() || single_chain_cost * rerun_count > end - first) {
        tasks[task_count++] = task;
        continue;
      }
      for (Index index = first; index < end; ++index) {
        if (needs_rerun_[index]) run_single_chunk(job, index);
      }
    }
    run_selected_tasks(job, tasks.data(), task_count);
  }

  /// Runs `job` from the current input vectors, which are exact after `run_job`.
  void run_job_unverified(Job<Scalar>& job) { run_selected_tasks(job, nullptr, get_task_count()); }

  void run_chunk_before(Job<Scalar>& job, Index boundary) {
    run_single_chunk(job, neighbours_[boundary].before);
  }

  /// After `run_job`: for each boundary, the logarithm of the factor by which the unscaled vector exceeds the
  /// input vector.
  [[nodiscard]] Span<const Sum> compute_boundary_log_scales(Direction direction) const {
    const Span<Sum> log_scales = allocate_span<Sum>(boundary_count_);
    const bool is_forward = direction == Direction::forward;
    Sum prefix_score = 0;
    for (Index i = 0; i < boundary_count_; ++i) {
      const Index boundary = is_forward ? i : boundary_count_ - 1 - i;
      const Index previous = is_forward ? neighbours_[boundary].before : neighbours_[boundary].after;
      prefix_score = chunk_scores_[previous] +
                     (get_chunks()[previous].get_input_boundary(direction) == no_boundary ? 0 : prefix_score);
      log_scales[boundary] =
          prefix_score > -infinity<Sum>
              ? prefix_score - get_boundaries(direction).get_input_vector(boundary).compute_log_norm()
              : 0;
    }
    return log_scales;
  }

  /// Each sequence's log-probability. That of an empty one is 0.
  [[nodiscard]] Span<const Sum> sum_sequence_scores() const {
    const Span<Sum> sums = problem_.get_scratch().take_span(problem_.get_sequence_count(), Sum{0});
    for (Index index = 0; index < get_chunks().size(); ++index)
      sums[get_chunks()[index].sequence] += chunk_scores_[index];
    return sums;
  }

  [[nodiscard]] static bool are_all_possible(Span<const Sum> scores) {
    return std::find(scores.begin(), scores.end(), -infinity<Sum>) == scores.end();
  }

 private:
  /// The indices of the chunks on either side of a boundary.
  struct Neighbours {
    Index before;
    Index after;
  };

  [[nodiscard]] Span<const Chunk> get_chunks() const { return schedule_.get_chunks(); }
  template <class T>
  [[nodiscard]] Span<T> allocate_span(Index size) const {
    return problem_.get_scratch().template take_span<T>(size);
  }

  /// Numbers the boundaries along each sequence in turn.
  Span<Chunk> divide_sequences(Index chunk_length) {
    const auto count_chunks = [&](Index length) {
      return length <= chunk_length ? std::min<Index>(length, 1) : divide_round_up(length, chunk_length);
    };
    Index chunk_count = 0;
    for (Index s = 0; s < problem_.get_sequence_count(); ++s)
      chunk_count += count_chunks(problem_.get_sequence_length(s));
    const Span<Chunk> chunks = allocate_span<Chunk>(chunk_count);
    Index index = 0;
    for (Index s = 0; s < problem_.get_sequence_count(); ++s) {
      const Index length = problem_.get_sequence_length(s);
      Index begin = 0;
      for (Index remaining = count_chunks(length); remaining > 0; --remaining) {
        const Index step_count = remaining == 1 ? length - begin : divide_round_up(length - begin, remaining);
        const Index boundary_before = begin == 0 ? no_boundary : boundary_count_ - 1;
        chunks[index++] = {s, begin, step_count, boundary_before,
                           remaining == 1 ? no_boundary : boundary_count_++};
        begin += step_count;
      }
    }
    return chunks;
  }

  /// If `tasks` is null, it runs the first `task_count`.
  void run_selected_tasks(Job<Scalar>& job, const Index* tasks, Index task_count) {
    run_tasks(problem_.workspace, problem_.thread_count, task_count, [&](Index i, Scratch& scratch) {
      const Index task = tasks == nullptr ? i : tasks[i];
      job.begin_task(task);
      schedule_.for_each_group(task, [&](const Group& group) { run_group(job, task, group, scratch); });
    });
  }

  void run_single_chunk(Job<Scalar>& job, Index index) {
    assert(!job.has_task_results());
    run_group(job, 0, schedule_.make_group(index, 1, 1), problem_.get_scratch());
  }

  void run_group(Job<Scalar>& job, Index task, const Group& group, Scratch& scratch) {
    const Scratch::Scope scope{scratch};
    job.run_group(task, group,
                  chunk_scores_.subspan(group.chunks.data() - get_chunks().data(), group.chunks.size()),
                  scratch);
  }

  /// Each round propagates one chunk of each sequence that needs it. With guesses, the job has already
  /// computed an output vector from each, which stands if the guess proves right.
  void make_inputs_exact(Direction direction) {
    const Scratch::Scope scope{problem_.get_scratch()};
    const BoundaryVectors<Scalar>& boundaries = get_boundaries(direction);
    const Span<Chunk> pending =
        allocate_span<Chunk>(std::min(problem_.get_sequence_count(), boundary_count_));
    Index pending_count = 0;
    // Starts at a boundary whose output vector is exact, and stops at the first chunk that must be
    // propagated.
    const auto verify_from = [&](Index boundary) {
      while (boundary != no_boundary) {
        const Index next_index =
            direction == Direction::forward ? neighbours_[boundary].after : neighbours_[boundary].before;
        const Chunk& next = get_chunks()[next_index];
        if (has_guesses() && boundaries.are_proportional(boundaries.get_output_vector(boundary),
                                                         boundaries.get_input_vector(boundary), overlap_)) {
          boundary = next.get_output_boundary(direction);
          continue;
        }
        boundaries.copy_output_to_input(boundary);
        if (has_guesses()) needs_rerun_[next_index] = true;
        if (next.get_output_boundary(direction) != no_boundary) pending[pending_count++] = next;
        return;
      }
    };
    for (const Chunk& first : get_chunks()) {
      if (first.get_input_boundary(direction) != no_boundary ||
          first.get_output_boundary(direction) == no_boundary)
        continue;
      if (has_guesses()) {
        verify_from(first.get_output_boundary(direction));
      } else {
        pending[pending_count++] = first;
      }
    }
    while (pending_count > 0) {
      const Span<Chunk> chunks = pending.subspan(0, std::exchange(pending_count, 0));
      propagate_boundary_vectors<Scalar>(problem_, chunks, direction, boundaries);
      for (const Chunk& chunk : chunks) verify_from(chunk.get_output_boundary(direction));
    }
  }

  const Problem<Scalar>& problem_;
  Index overlap_;
  Index boundary_count_ = 0;
  Schedule<Scalar> schedule_;
  Span<Sum> chunk_scores_;
  Span<Neighbours> neighbours_;
  CheckedArray<BoundaryVectors<Scalar>, 2> boundaries_;
  Span<bool> needs_rerun_;  // whether each chunk started from a wrong guess
};

/// The job of a callable `(group, chunk_scores, scratch)` that has no task results.
template <class Scalar, class RunGroup>
class CallableJob final : public Job<Scalar> {
 public:
  explicit CallableJob(RunGroup run_group) : run_group_{std::move(run_group)} {}
  void run_group(Index /*task*/, const Group& group, Span<Total<Scalar>> chunk_scores,
                 Scratch& scratch) override {
    run_group_(group, chunk_scores, scratch);
  }

 private:
  RunGroup run_group_;
};

/// Runs such a callable on whole sequences, and returns their scores.
template <class Scalar, class RunGroup>
Span<const Total<Scalar>> run_unchunked(const Problem<Scalar>& problem, const JobCost& cost,
                                        const RunGroup& run_group) {
  Solver<Scalar> solver{problem, cost, {problem.get_step_count(), 0}};
  CallableJob<Scalar, RunGroup> job{run_group};
  solver.run_job_unverified(job);
  return solver.sum_sequence_scores();
}

/// Computes only the chunks' scores and the exact boundary vectors.
template <class Scalar>
void run_scoring_job(const Problem<Scalar>& problem, Solver<Scalar>& solver, Direction direction) {
  const auto run_group = [&](const Group& group, Span<Total<Scalar>> chunk_scores, Scratch& scratch) {
    run_scoring_pass(problem, group, direction, solver.get_boundaries(direction), chunk_scores, scratch);
  };
  CallableJob<Scalar, decltype(run_group)> job{run_group};
  solver.prepare_inputs(direction);
  solver.run_job(job, direction);
}

/// Each sequence's log-likelihood, in memory that does not grow with its length.
template <class Scalar>
Span<const Total<Scalar>> compute_log_likelihoods(const Problem<Scalar>& problem) {
  Solver<Scalar> solver{problem, {}};
  run_scoring_job(problem, solver, Direction::forward);
  return solver.sum_sequence_scores();
}

}  // namespace hmmkit::detail

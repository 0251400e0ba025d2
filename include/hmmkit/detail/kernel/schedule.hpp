// Sorts chunks into groups for the vector lanes, and groups into tasks for the threads. None of it depends on
// the number of threads, so neither does any result.
#pragma once

#include <hmmkit/detail/kernel/problem.hpp>

namespace hmmkit::detail {

/// A job's memory and time, which determine its schedule.
struct JobCost {
  Index table_count = 0;        // numbers stored per step and state until a chunk is done, in extended range
  Index sweep_count = 1;        // the job's time, in forward passes
  Index task_result_count = 0;  // numbers that each task must clear, and the caller then merge
};

template <class Scalar>
Index compute_bytes_per_step(const Problem<Scalar>& problem, const JobCost& cost) {
  constexpr Index row_overhead = 2;  // a log-factor and a shift
  if (cost.table_count == 0) return 0;
  return (cost.table_count * problem.get_state_count() + problem.scorer.dimension + row_overhead) *
         Index{sizeof(Scalar)};
}

/// A stable sort, longest first. `buffer` has the size of `chunks`.
inline void sort_by_length(Span<Chunk> chunks, Span<Chunk> buffer) {
  if (std::is_sorted(chunks.begin(), chunks.end(),
                     [](const Chunk& a, const Chunk& b) { return a.length > b.length; }))
    return;
  // A radix sort: comparisons would cost as much as the recursion on the short sequences of `text4`.
  constexpr int digit_bits = 6;
  constexpr Index radix = Index{1} << digit_bits;
  Index max_length = 0;
  for (const Chunk& chunk : chunks) max_length = std::max(max_length, chunk.length);
  for (int shift = 0; shift < std::numeric_limits<Index>::digits && (max_length >> shift) > 0;
       shift += digit_bits) {
    CheckedArray<Index, radix + 1> offsets{};
    const auto get_digit = [&](const Chunk& chunk) { return ~(chunk.length >> shift) & (radix - 1); };
    for (const Chunk& chunk : chunks) ++offsets[get_digit(chunk) + 1];
    std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
    for (const Chunk& chunk : chunks) buffer[offsets[get_digit(chunk)]++] = chunk;
    std::copy(buffer.begin(), buffer.end(), chunks.begin());
  }
}

template <class Scalar>
class Schedule {
  static constexpr Index lanes = lane_count<Scalar>;

 public:
  /// Reorders `chunks`, none of which is empty.
  Schedule(const Problem<Scalar>& problem, const JobCost& cost, Span<Chunk> chunks)
      : chunks_{chunks},
        window_row_count_{choose_window_row_count(problem)},
        forces_lanes_{problem.workspace.get_tuning().lanes == Lanes::many},
        group_starts_{problem.get_scratch().template take_span<Index>(chunks.size() + 1)} {
    Scratch& scratch = problem.get_scratch();
    const Index step_bytes = compute_bytes_per_step(problem, cost);
    group_starts_[0] = 0;
    for (Index first = 0; first < chunks.size(); first += heuristics::sort_batch_size) {
      const Index end = std::min(chunks.size(), first + heuristics::sort_batch_size);
      const Scratch::Scope scope{scratch};
      sort_by_length(chunks.subspan(first, end - first), scratch.take_span<Chunk>(end - first));
      for (Index index = first; index < end;) {
        index += choose_group_size(problem, chunks.subspan(index, std::min(lanes, end - index)), step_bytes);
        group_starts_[++group_count_] = index;
      }
    }
    divide_into_tasks(problem, cost);
  }

  [[nodiscard]] Span<const Chunk> get_chunks() const { return chunks_; }
  [[nodiscard]] Index get_task_count() const { return task_count_; }
  /// `task` may be `get_task_count()`, for the end of the last.
  [[nodiscard]] Index get_first_chunk_index(Index task) const { return group_starts_[task_starts_[task]]; }

  template <class Visit>
  void for_each_group(Index task, const Visit& visit) const {
    for (Index group = task_starts_[task]; group < task_starts_[task + 1]; ++group) {
      const Index chunk_count = group_starts_[group + 1] - group_starts_[group];
      visit(make_group(group_starts_[group], chunk_count, chunk_count > 1 || forces_lanes_ ? lanes : 1));
    }
  }

  [[nodiscard]] Group make_group(Index first_chunk, Index chunk_count, Index width) const {
    return {chunks_.subspan(first_chunk, chunk_count), width,
            width == 1 ? window_row_count_ : window_row_count_ / lanes, lanes};
  }

 private:
  static Index get_min_busy_eighths(const Problem<Scalar>& problem) {
    const LoweredTransition<Scalar>& transition = problem.transition;
    const bool has_diagonals = transition.get_form_selection().extended_single_chain == FormKind::diagonals;
    const bool is_single_chain_vectorized =
        !transition.is_sparse() || (has_diagonals && problem.semiring == Semiring::sum_product);
    return is_single_chain_vectorized &&
                   problem.get_state_count() >= heuristics::min_vectorized_chain_states &&
                   transition.get_weight_count() * Index{sizeof(Scalar)} <=
                       heuristics::max_cached_matrix_bytes
               ? heuristics::min_busy_eighths_for_many_states
               : heuristics::min_busy_eighths;
  }

  /// How many of `candidates` advance together: all, or one if too many lanes would be idle.
  static Index choose_group_size(const Problem<Scalar>& problem, Span<const Chunk> candidates,
                                 Index step_bytes) {
    const Lanes forced_lanes = problem.workspace.get_tuning().lanes;
    if (forced_lanes != Lanes::automatic) return forced_lanes == Lanes::one ? 1 : candidates.size();
    Index step_count = 0;
    for (const Chunk& chunk : candidates) step_count += chunk.length;
    const Index row_count = candidates.front().length * lanes;
    return 8 * step_count >= get_min_busy_eighths(problem) * row_count &&
                   row_count * step_bytes <= heuristics::max_group_bytes
               ? candidates.size()
               : 1;
  }

  /// A power of two.
  static Index choose_task_count(const Problem<Scalar>& problem, const JobCost& cost, Index step_count) {
    // A rough count of vector operations: one per weight, 6 per state and 2 per state and dimension, and 4 to
    // read a step.
    const Index step_cycles = 4 + (problem.transition.get_weight_count() +
                                   problem.get_state_count() * (6 + 2 * problem.scorer.dimension)) /
                                      lanes;
    const Index task_cycles =
        heuristics::task_overhead_cycles + heuristics::cycles_per_task_result * cost.task_result_count;
    const Index limit_by_time =
        step_count / std::max<Index>(1, task_cycles / (step_cycles * cost.sweep_count));
    const Index limit_by_memory =
        std::max<Index>(2, heuristics::max_total_task_results / (cost.task_result_count + 1));
    const Index limit =
        std::clamp<Index>(std::min(limit_by_time, limit_by_memory), 1, heuristics::max_task_count);
    return static_cast<Index>(std::bit_floor(static_cast<std::size_t>(limit)));
  }

  void divide_into_tasks(const Problem<Scalar>& problem, const JobCost& cost) {
    task_starts_[0] = 0;
    task_starts_[1] = group_count_;
    if (group_count_ <= 1) return;
    Index step_count = 0;
    for (const Chunk& chunk : chunks_) step_count += chunk.length;
    const Index target_count = choose_task_count(problem, cost, step_count);
    task_count_ = 0;
    Index end_step = 0;
    for (Index group = 0; group < group_count_; ++group) {
      const Index first_step = end_step;
      for (Index index = group_starts_[group]; index < group_starts_[group + 1]; ++index)
        end_step += chunks_[index].length;
      // A group starts a task if its midpoint is past the previous tasks' fraction of the steps.
      if (group == 0 || (task_count_ < target_count &&
                         (first_step + end_step) * target_count >= 2 * task_count_ * step_count)) {
        task_starts_[task_count_++] = group;
      }
    }
    task_starts_[task_count_] = group_count_;
  }

  Span<const Chunk> chunks_;
  Index window_row_count_;
  bool forces_lanes_;
  Span<Index> group_starts_;
  Index group_count_ = 0;
  Index task_count_ = 1;
  CheckedArray<Index, heuristics::max_task_count + 1> task_starts_;
};

}  // namespace hmmkit::detail

// Chooses how to divide long sequences into chunks, to fill the vector lanes and the threads and to bound
// memory.
#pragma once

#include <hmmkit/detail/kernel/pass.hpp>

namespace hmmkit::detail {

struct ChunkingPlan {
  Index chunk_length;  // longer sequences are divided
  Index overlap;       // the steps of warm-up that guess a boundary vector; 0 if it must be propagated there
};

/// Makes the prediction of `snapshot` differ from equal weights in every entry.
template <class Scalar>
void perturb_prediction(const Problem<Scalar>& problem, const Snapshot<Total<Scalar>>& snapshot) {
  const Index state_count = problem.get_state_count();
  for (Index j = 0; j < state_count; ++j) {
    const Total<Scalar> weight =
        static_cast<Scalar>(1 + static_cast<double>(j) / static_cast<double>(state_count));
    const auto offset = static_cast<Total<Scalar>>(3 * (j % 3));
    if (problem.semiring == Semiring::max_plus) {
      snapshot.get_max_plus().prediction[j] = weight + offset;
    } else {
      snapshot.get_extended().mantissas.prediction[j] = weight;
      snapshot.get_extended().exponents.prediction[j] = offset;
    }
  }
}

/// The number of steps after which pairs of chains with different starts agree, at a few positions in
/// `sequence`; 0 if `max_step_count` is not enough.
template <class Scalar>
Index measure_forgetting_length(const Problem<Scalar>& problem, Index sequence, Direction direction,
                                Index max_step_count) {
  constexpr Index chain_count = std::max(2, lane_count<Scalar>);
  const Scratch::Scope scope{problem.get_scratch()};
  BoundaryVectors<Scalar> boundaries{problem, chain_count};
  for (Index chain = 1; chain < chain_count; chain += 2)
    perturb_prediction(problem, boundaries.get_input_vector(chain));
  const Index spacing = (problem.get_sequence_length(sequence) - max_step_count) / (chain_count / 2);
  for (Index total = 0; total < max_step_count;) {
    const Index step_count = std::min(heuristics::probe_round_steps + total / heuristics::probe_round_steps,
                                      max_step_count - total);
    const Index offset = direction == Direction::forward ? total : max_step_count - total - step_count;
    CheckedArray<Chunk, chain_count> chunks;
    for (Index chain = 0; chain < chain_count; ++chain) {
      chunks[chain] = {sequence, chain / 2 * spacing + spacing / 2 + offset, step_count, chain, chain};
    }
    propagate_boundary_vectors<Scalar>(problem, chunks, direction, boundaries);
    boundaries.swap_inputs_and_outputs();
    total += step_count;
    Index chain = 0;
    while (chain < chain_count &&
           boundaries.are_proportional(boundaries.get_input_vector(chain),
                                       boundaries.get_input_vector(chain + 1), total)) {
      chain += 2;
    }
    if (chain == chain_count) return total;
  }
  return 0;
}

/// The length of a warm-up, from the forgetting length in `sequence`; 0 if that exceeds `max_step_count`.
template <class Scalar>
Index choose_overlap(const Problem<Scalar>& problem, const JobCost& cost, Index sequence,
                     Index max_step_count) {
  if (max_step_count < heuristics::probe_round_steps) return 0;
  Index length = measure_forgetting_length(problem, sequence, Direction::forward, max_step_count);
  if (length > 0 && problem.transition.has_arcs()) {  // with zeros, a chain may forget in one direction only
    const Index backward_length =
        measure_forgetting_length(problem, sequence, Direction::backward, max_step_count);
    length = backward_length > 0 ? std::max(length, backward_length) : 0;
  }
  const Index percent = problem.semiring == Semiring::max_plus ? heuristics::max_plus_overlap_percent
                        : cost.task_result_count > 0           ? heuristics::pooled_overlap_percent
                                                               : heuristics::overlap_percent;
  return length > 0 ? length * percent / 100 + heuristics::overlap_margin_steps : 0;
}

template <class Scalar>
ChunkingPlan choose_chunking(const Problem<Scalar>& problem, const JobCost& cost) {
  constexpr Index lanes = lane_count<Scalar>;
  const Tuning tuning = problem.workspace.get_tuning();
  const Index step_count = problem.get_step_count();
  Index longest_sequence = 0;
  for (Index s = 1; s < problem.get_sequence_count(); ++s) {
    if (problem.get_sequence_length(s) > problem.get_sequence_length(longest_sequence)) longest_sequence = s;
  }
  const Index max_length = step_count > 0 ? problem.get_sequence_length(longest_sequence) : 0;
  const Index step_bytes = compute_bytes_per_step(problem, cost);
  constexpr Index concurrent_sequence_count = 4;  // assumed, since the plan may not depend on the threads
  const bool exceeds_memory =
      max_length * step_bytes * std::min(concurrent_sequence_count, problem.get_sequence_count()) >
      heuristics::max_unchunked_bytes;
  if (tuning.chunk_length >= max_length ||
      (tuning.chunk_length == 0 && max_length < heuristics::min_chunked_length && !exceeds_memory)) {
    return {max_length, 0};
  }

  // Shorter chunks would spend more memory on boundaries, at 4 numbers per state, than they save on tables.
  auto min_chunk_length = static_cast<Index>(std::sqrt(4.0 * static_cast<double>(step_count) / lanes)) + 1;
  if (min_chunk_length * lanes * step_bytes > heuristics::max_group_bytes)
    min_chunk_length = static_cast<Index>(std::sqrt(4.0 * static_cast<double>(step_count)));
  const auto get_length_for = [&](Index group_bytes) {
    return std::max(min_chunk_length, group_bytes / (lanes * step_bytes));
  };
  const Index max_chunk_length =
      step_bytes == 0 ? max_length : get_length_for(heuristics::max_chunk_group_bytes);
  const Index cached_length = step_bytes == 0 ? step_count / (heuristics::score_group_count * lanes)
                                              : get_length_for(heuristics::cached_group_bytes);

  Index overlap = tuning.overlap;
  if (overlap < 0) {
    const bool has_idle_lanes = 2 * lanes * max_length > step_count;
    const bool overflows_cache = max_length > 4 * cached_length;
    const Index probe_length = has_idle_lanes
                                   ? std::min(max_length, step_count / lanes) / heuristics::idle_probe_divisor
                               : overflows_cache ? max_length / heuristics::busy_probe_divisor
                                                 : 0;
    overlap = choose_overlap(problem, cost, longest_sequence, std::min(2 * max_chunk_length, probe_length));
  }
  if (tuning.chunk_length > 0) return {tuning.chunk_length, overlap};
  if (overlap == 0) return {exceeds_memory ? std::min(cached_length, max_chunk_length) : max_length, 0};

  // An even number of full groups of equal chunks, long enough to amortize the warm-up unless their tables
  // are large.
  const Index amortized_length =
      std::clamp(heuristics::amortized_group_bytes / (lanes * step_bytes + 1),
                 heuristics::min_chunk_overlaps * overlap, heuristics::max_chunk_overlaps * overlap);
  const Index balanced_length = std::min(cached_length, step_count / (heuristics::min_group_count * lanes));
  const Index target_length = std::min(max_chunk_length, std::max(balanced_length, amortized_length));
  Index group_count = divide_round_up(step_count, target_length * lanes);
  if (group_count > 1) group_count = round_up(group_count, 2);
  return {divide_round_up(step_count, group_count * lanes), overlap};
}

}  // namespace hmmkit::detail

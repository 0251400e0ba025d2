// The kernel's input for one call.
#pragma once

#include <hmmkit/core/execution.hpp>
#include <hmmkit/detail/kernel/end_weights.hpp>
#include <hmmkit/detail/kernel/scorer.hpp>
#include <hmmkit/detail/kernel/varying.hpp>

namespace hmmkit::detail {

/// A *position* indexes the steps of all sequences, end to end.
template <class Scalar>
struct Problem {
  Semiring semiring;
  const LoweredTransition<Scalar>& transition;
  EndWeights<Scalar> initial;
  EndWeights<Scalar> final;
  const Scorer<Scalar>& scorer;
  Span<const Index> sequence_starts;  // the position of each sequence, and then the total step count
  Workspace& workspace;
  int thread_count;
  const VaryingWeights<Scalar>* varying = nullptr;  // if not null, `transition` only lists the arcs

  [[nodiscard]] Index get_state_count() const { return transition.get_state_count(); }
  [[nodiscard]] Index get_sequence_count() const { return sequence_starts.size() - 1; }
  [[nodiscard]] Index get_sequence_start(Index sequence) const { return sequence_starts[sequence]; }
  [[nodiscard]] Index get_sequence_length(Index sequence) const {
    return sequence_starts[sequence + 1] - sequence_starts[sequence];
  }
  [[nodiscard]] Index get_step_count() const { return sequence_starts.back(); }
  /// Memory that lasts until the call returns. Not for use within `run_tasks`.
  [[nodiscard]] Scratch& get_scratch() const { return workspace.get_scratch(); }

  /// The weights from which a pass in `direction` starts, and those at which it stops.
  [[nodiscard]] const EndWeights<Scalar>& get_input_weights(Direction direction) const {
    return direction == Direction::forward ? initial : final;
  }
  [[nodiscard]] const EndWeights<Scalar>& get_output_weights(Direction direction) const {
    return direction == Direction::forward ? final : initial;
  }

  /// The position of the window's first step in `lane`.
  [[nodiscard]] Index get_position(const Window& window, Index lane) const {
    return get_sequence_start(window.get_chunk(lane).sequence) + window.get_sequence_step(lane);
  }
  [[nodiscard]] bool is_sequence_end(const Window& window, Index lane) const {
    return window.get_sequence_step(lane) + window.step_count ==
           get_sequence_length(window.get_chunk(lane).sequence);
  }

  [[nodiscard]] bool is_mixing() const {
    return transition.get_min_probability() >= ScaledSum<Scalar>::min_mixing_probability;
  }
  /// Whether the weights into and out of every step of `window` are mixing.
  [[nodiscard]] bool is_mixing(const Window& window) const {
    bool result = is_mixing();
    for (Index lane = 0; result && lane < window.active_count && !(initial.is_mixing && final.is_mixing);
         ++lane) {
      result = (initial.is_mixing || window.get_sequence_step(lane) > 0) &&
               (final.is_mixing || !is_sequence_end(window, lane));
    }
    return result;
  }
  /// Whether `window` ends a sequence, under final weights of which some are far below others.
  [[nodiscard]] bool has_selective_end(const Window& window) const {
    for (Index lane = 0; !final.is_mixing && lane < window.active_count; ++lane) {
      if (is_sequence_end(window, lane)) return true;
    }
    return false;
  }
};

/// A power of two: large enough to amortize a window's fixed costs, and small enough for its tables to stay
/// in cache.
template <class Scalar>
Index choose_window_row_count(const Problem<Scalar>& problem) {
  const Index weight_count = problem.varying != nullptr ? problem.transition.get_weight_count() : 0;
  const Index row_bytes =
      (problem.get_state_count() + problem.scorer.dimension + weight_count) * Index{sizeof(Scalar)};
  const Index max_bytes =
      problem.transition.is_sparse() ? heuristics::max_sparse_window_bytes : heuristics::max_window_bytes;
  Index row_count = std::max(heuristics::min_window_rows, heuristics::min_window_packs * lane_count<Scalar>);
  if (row_bytes <= heuristics::max_short_row_bytes) row_count *= 2;
  while (row_count > lane_count<Scalar> && row_count * row_bytes > max_bytes) row_count /= 2;
  return row_count;
}

template <class Scalar>
Group make_single_group(const Problem<Scalar>& problem, const Chunk& chunk) {
  return {{&chunk, 1}, 1, choose_window_row_count(problem), lane_count<Scalar>};
}

}  // namespace hmmkit::detail

// Reduces each step's posterior probabilities to the most probable state.
#pragma once

#include <cassert>
#include <hmmkit/detail/core/span.hpp>
#include <hmmkit/detail/kernel/state_probabilities.hpp>

namespace hmmkit::detail {

/// Writes the argmax of each step's probabilities to `path`. A tie resolves to the lowest state.
template <class Scalar>
class PosteriorArgmaxWriter final : public ProbabilityConsumer<Scalar> {
 public:
  PosteriorArgmaxWriter(const Problem<Scalar>& problem, Span<int> path) : problem_{problem}, path_{path} {
    assert(path.size() == problem.get_step_count());
  }

  void consume_probabilities(Index /*task*/, const Window& window, Block<const Scalar> probabilities,
                             const void* /*observations*/, Scratch& /*scratch*/) override {
    for (Index lane = 0; lane < window.active_count; ++lane) {
      const Span<int> states = path_.subspan(problem_.get_position(window, lane), window.step_count);
      for (Index k = 0; k < window.step_count; ++k) {
        int best_state = 0;
        Scalar max_probability = 0;
        for (int j = 0; j < probabilities.cols(); ++j) {
          const Scalar probability = probabilities(k * window.width + lane, j);
          best_state = probability > max_probability ? j : best_state;
          max_probability = std::max(max_probability, probability);
        }
        states[k] = best_state;
      }
    }
  }

 private:
  const Problem<Scalar>& problem_;
  Span<int> path_;
};

}  // namespace hmmkit::detail

// Sampling paths from the posterior, by forward filtering and backward sampling.
#pragma once

#include <hmmkit/detail/inference/backward_sampler.hpp>
#include <hmmkit/inference/path.hpp>
#include <random>

namespace hmmkit {

/// Draws `count` independent paths, each with its probability given `data`, using `engine`. Each has the type
/// of `viterbi`'s result. It stores a probability for every step and state. Throws
/// `ImpossibleSequence`.
template <AnyModel M, Data D, std::uniform_random_bit_generator Engine>
[[nodiscard]] std::vector<Decoded<M, D>> sample_paths(const M& model, const D& data, Index count,
                                                      Engine& engine, const Execution& execution = {}) {
  using Scalar = typename M::Scalar;
  if (count < 0) detail::throw_error<InvalidOption>("count is ", count, ", below 0");
  const detail::Call<M> call{model, data, detail::Semiring::sum_product, execution};
  const detail::Problem<Scalar>& problem = call.get_problem();
  detail::BackwardSampler<Scalar> sampler{problem};
  std::vector<Decoded<M, D>> samples(static_cast<std::size_t>(count));
  const detail::Span results{samples};
  const detail::Span<int*> paths = problem.get_scratch().template take_span<int*>(count);
  for (Index k = 0; k < count; ++k) {
    results[k].states.resize(static_cast<std::size_t>(problem.get_step_count()));
    paths[k] = results[k].states.data();
  }
  for (Index sequence = 0; sequence < problem.get_sequence_count(); ++sequence) {
    detail::draw_sequence_paths(problem, sequence, sampler, paths, engine, [&](Index k, Total<Scalar> score) {
      results[k].log_probability += score;
      if constexpr (Batch<D>) results[k].log_probabilities.push_back(score);
    });
  }
  return samples;
}

}  // namespace hmmkit

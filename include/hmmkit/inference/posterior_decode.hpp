// Decoding: the most probable state at each step.
#pragma once

#include <hmmkit/detail/inference/posterior_argmax.hpp>
#include <hmmkit/inference/path.hpp>

namespace hmmkit {

/// The state of highest posterior probability at each step; a tie resolves to the lowest state. The path may
/// contain a transition of probability zero, and its log-probability is then -infinity. Throws
/// `ImpossibleSequence`.
template <AnyModel M, Data D>
[[nodiscard]] Decoded<M, D> posterior_decode(const M& model, const D& data, const Execution& execution = {}) {
  const detail::Call<M> call{model, data, detail::Semiring::sum_product, execution};
  Decoded<M, D> result;
  result.states.resize(static_cast<std::size_t>(call.get_problem().get_step_count()));
  detail::PosteriorArgmaxWriter<typename M::Scalar> consumer{call.get_problem(), result.states};
  detail::require_possible(
      call.get_problem(),
      detail::compute_state_probabilities(call.get_problem(), detail::Conditioning::smoothed, consumer));
  detail::score_decoded_path(result, model, call.get_problem());
  return result;
}

}  // namespace hmmkit

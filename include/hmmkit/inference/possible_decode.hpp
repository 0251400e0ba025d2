// Decoding: the possible path that maximises the expected number of correct states.
#pragma once

#include <hmmkit/detail/inference/possible_path.hpp>
#include <hmmkit/inference/posterior_decode.hpp>

namespace hmmkit {

/// Among the paths of positive probability, the one whose states have the highest sum of posterior
/// probabilities. It equals the path of `posterior_decode` if that has positive probability. Throws
/// `ImpossibleSequence`.
template <AnyModel M, Data D>
[[nodiscard]] Decoded<M, D> possible_decode(const M& model, const D& data, const Execution& execution = {}) {
  Decoded<M, D> result = posterior_decode(model, data, execution);
  if (result.log_probability > -detail::infinity<typename M::Scalar>) return result;
  const detail::Call<M> call{model, data, detail::Semiring::sum_product, execution};
  detail::decode_possible_path<!ConstantModel<M>>(call.get_problem(), result.states);
  detail::score_decoded_path(result, model, call.get_problem());
  return result;
}

}  // namespace hmmkit

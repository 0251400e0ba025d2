// Drawing a sequence from a model.
#pragma once

#include <hmmkit/detail/inference/draw_sequence.hpp>

namespace hmmkit {

template <class Observation>
struct Sample {
  std::vector<int> states;
  StepMatrix<Observation> observations;  ///< a row per step
};

/// Draws `length` steps with `engine`. The final weights are ignored.
template <AnyModel M, std::uniform_random_bit_generator Engine>
  requires SampleableEmission<typename M::Emission>
[[nodiscard]] Sample<typename M::Emission::Observation> sample(const M& model, Index length, Engine& engine) {
  using Result = Sample<typename M::Emission::Observation>;
  if (length < 0) detail::throw_error<InvalidOption>("length is ", length, ", below 0");
  if constexpr (ConstantModel<M>) {
    return detail::draw_constant_sequence<Result>(model, length, engine);
  } else {
    if (model.get_transition_policy().get_input_dimension() > 0) {
      detail::throw_error<InvalidData>("the model's transitions take ",
                                       model.get_transition_policy().get_input_dimension(),
                                       " input columns; expected inputs instead of length");
    }
    return detail::draw_varying_sequence<Result>(model, length, {}, engine);
  }
}

/// Draws a step for each row of `inputs`, the inputs of the model's transitions.
template <AnyModel M, Sequence InputData, std::uniform_random_bit_generator Engine>
  requires SampleableEmission<typename M::Emission> && (!ConstantModel<M>)
[[nodiscard]] Sample<typename M::Emission::Observation> sample(const M& model, const InputData& inputs,
                                                               Engine& engine) {
  using Result = Sample<typename M::Emission::Observation>;
  const detail::Inputs view{inputs};
  return detail::draw_varying_sequence<Result>(model, detail::make_strided_view(inputs).step_count,
                                               {.inputs = &view}, engine);
}

}  // namespace hmmkit

// Data with state constraints or transition inputs attached. Every call that takes data accepts these.
#pragma once

#include <hmmkit/core/allowed_states.hpp>
#include <hmmkit/detail/core/inputs.hpp>

namespace hmmkit {

/// Rvalue data are moved into it; lvalue data must outlive it.
template <class D, class Annotation>
struct Annotated {
  D data;
  Annotation annotation;
};

template <class D, class Annotation>
struct detail::RemoveAnnotations<Annotated<D, Annotation>>
    : detail::RemoveAnnotations<std::remove_cvref_t<D>> {};

/// `data`, restricted to the paths that satisfy `allowed`. A likelihood is then the joint probability of the
/// data and the constraints.
template <class D>
  requires Data<std::remove_cvref_t<D>>
[[nodiscard]] Annotated<D, AllowedStates> constrained(D&& data, AllowedStates allowed) {
  return {std::forward<D>(data), std::move(allowed)};
}

/// `data`, with a row of `inputs` for each step. A row determines the transition into its step, so the first
/// row of each sequence is unused. `inputs` may have any type that data may, and must outlive the result.
template <class D, class InputData>
  requires Data<std::remove_cvref_t<D>> && UnannotatedData<std::remove_cvref_t<InputData>>
[[nodiscard]] Annotated<D, detail::Inputs> with_inputs(D&& data, InputData&& inputs) {
  static_assert(detail::Borrowed<InputData> || detail::is_sequences<InputData>,
                "the inputs are read in place, so they cannot be a temporary container");
  return {std::forward<D>(data), detail::Inputs{inputs}};
}

}  // namespace hmmkit

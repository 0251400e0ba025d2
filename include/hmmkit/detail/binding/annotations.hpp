// The state constraints and transition inputs that are attached to data.
#pragma once

#include <hmmkit/core/allowed_states.hpp>
#include <hmmkit/detail/core/inputs.hpp>

namespace hmmkit::detail {

/// Step t of the data's sequence s is step `origins[s] + t * stride` of `allowed` and of `inputs`.
struct SequenceAnnotations {
  const AllowedStates* allowed = nullptr;
  const Inputs* inputs = nullptr;
  /// If null, the step indices are those of the data, and `check_compatible` has yet to be called.
  const Index* origins = nullptr;
  Index stride = 1;
  /// The index that a callable transition gets for the first sequence, if the data are one batch of several.
  Index first_sequence = 0;

  void add_annotation(const AllowedStates& annotation) {
    if (!annotation.has_value()) return;
    if (allowed != nullptr) throw_error<InvalidData>("labels are specified twice; combine them in one mask");
    allowed = &annotation;
  }
  void add_annotation(const Inputs& annotation) {
    if (inputs != nullptr)
      throw_error<InvalidData>("inputs are specified twice; combine them as the columns of one matrix");
    inputs = &annotation;
  }

  /// Throws `InvalidData` unless these match a model's counts, and sequences that begin at `offsets`.
  void check_compatible(Index state_count, Index input_column_count, std::span<const Index> offsets) const {
    if (allowed != nullptr) allowed->check_compatible(state_count, offsets);
    if (inputs != nullptr) return inputs->check_compatible(input_column_count, offsets);
    if (input_column_count > 0)
      throw_error<InvalidData>(
          "the model's transitions need inputs: pass with_inputs(data, inputs), or push(observation, input)");
  }
};

template <class D>
concept HasAnnotations = IsAnnotated<D> || requires(const D& data) { data.get_annotations(); };

template <Data D>
SequenceAnnotations collect_annotations(const D& data) {
  if constexpr (IsAnnotated<D>) {
    SequenceAnnotations annotations = collect_annotations(data.data);
    annotations.add_annotation(data.annotation);
    return annotations;
  } else if constexpr (HasAnnotations<D>) {
    return data.get_annotations();
  } else {
    return {};
  }
}

}  // namespace hmmkit::detail

// Ancestral sampling of states and observations, with constant or time-varying transitions.
#pragma once

#include <hmmkit/detail/binding/transition_binding.hpp>
#include <hmmkit/detail/core/span.hpp>
#include <hmmkit/detail/emission/row_layout.hpp>
#include <hmmkit/detail/math/categorical_sampler.hpp>
#include <hmmkit/model.hpp>
#include <optional>

namespace hmmkit::detail {

/// `get_transition_sampler(step, previous_state)` returns the sampler of the state at each step after the
/// first. `Result` is a `Sample`.
template <class Result, AnyModel M, class Engine, class GetSampler>
Result draw_sequence(const M& model, Index length, Engine& engine, const GetSampler& get_transition_sampler) {
  assert(length >= 0);
  using Observation = typename M::Emission::Observation;
  // A state's sampler is constructed when the chain first reaches it.
  CheckedVector<std::optional<decltype(model.emission().sampler(0))>> emission_samplers(model.states());
  CategoricalSampler initial_sampler;
  for (Index j = 0; j < model.states(); ++j) initial_sampler.add(j, static_cast<double>(model.initial()(j)));

  Result result;
  result.states.reserve(static_cast<std::size_t>(length));
  const Index dimension = model.emission().dimension();
  result.observations.resize(length, dimension);
  // For an emission with a lookback: the current step, then the preceding steps.
  const Index lookback = get_emission_lookback(model.emission());
  std::vector row(static_cast<std::size_t>(lookback > 0 ? (1 + lookback) * dimension : 0),
                  missing_as<Observation>);
  for (Index t = 0, state = 0; t < length; ++t) {
    state = t == 0 ? initial_sampler(engine) : get_transition_sampler(t, state)(engine);
    auto& sampler = emission_samplers[state];
    if (!sampler) sampler.emplace(model.emission().sampler(state));
    result.states.push_back(static_cast<int>(state));
    if (row.empty()) {
      (*sampler)(engine, &result.observations(t, 0));
    } else {
      std::copy_backward(row.begin(), row.end() - dimension, row.end());
      (*sampler)(engine, row.data());
      std::copy_n(row.begin(), dimension, &result.observations(t, 0));
    }
  }
  return result;
}

template <class Result, ConstantModel M, class Engine>
Result draw_constant_sequence(const M& model, Index length, Engine& engine) {
  CheckedVector<CategoricalSampler> row_samplers(model.states());
  return draw_sequence<Result>(model, length, engine,
                               [&](Index /*step*/, Index state) -> const CategoricalSampler& {
                                 CategoricalSampler& sampler = row_samplers[state];
                                 if (!sampler.empty()) return sampler;
                                 model.get_transition_policy().for_each_row_entry(
                                     state, [&](Index to, auto probability, auto /*log*/) {
                                       sampler.add(to, static_cast<double>(probability));
                                     });
                                 return sampler;
                               });
}

template <class Result, AnyModel M, class Engine>
Result draw_varying_sequence(const M& model, Index length, const SequenceAnnotations& annotations,
                             Engine& engine) {
  using Scalar = typename M::Scalar;
  const auto& transition = model.get_transition_policy();
  const std::array<Index, 2> sequence_offsets{0, length};
  annotations.check_compatible(model.states(), transition.get_input_dimension(), sequence_offsets);
  Scratch scratch;
  const BoundTransition<typename M::Transition> bound_transition{transition, annotations, sequence_offsets, 0,
                                                                 scratch};
  constexpr Index batch_size =
      lane_count<Scalar>;  // `bound_transition` computes one vector of steps at a time
  const Block<Scalar> logs = scratch.block<Scalar>(batch_size, transition.get_pattern().get_arc_count());
  const Chunk chunk{0, 0, length};
  CategoricalSampler sampler;
  return draw_sequence<Result>(
      model, length, engine, [&](Index step, Index state) -> const CategoricalSampler& {
        const Index row = (step - 1) % batch_size;
        if (row == 0)
          bound_transition.fill_weights(
              make_single_window(chunk, step, std::min(batch_size, length - step), batch_size),
              Direction::backward, false, logs, scratch);
        sampler.clear();
        for (const Arc<Scalar>& arc : transition.get_pattern().get_outgoing_arcs(state)) {
          sampler.add(arc.source, std::exp(static_cast<double>(logs(row, arc.index))));
        }
        return sampler;
      });
}

}  // namespace hmmkit::detail

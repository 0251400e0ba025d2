// Converts between the fields of a `FilterState` and the snapshot of a stream's chain.
#pragma once

#include <cassert>
#include <hmmkit/detail/streaming/stream.hpp>

namespace hmmkit::detail {

/// The maximum of `log_values` must be near 0: it is not subtracted first.
template <class Sum>
Sum compute_unshifted_log_sum(const Vector<Sum>& log_values) {
  Sum total = 0;
  for (const Sum log_value : log_values) total += std::exp(log_value);
  return std::log(total);
}

/// Writes the normalized logarithms of the updated vector of `stream`.
template <AnyModel M, class Sum>
void write_log_probabilities(const SumProductStream<M>& stream, Vector<Sum>& log_probabilities) {
  const Index state_count = stream.get_state_count();
  assert(stream.get_step_count() > 0 && log_probabilities.size() == state_count);
  Scratch scratch;
  const Snapshot<Sum> snapshot{state_count, Semiring::sum_product, scratch};
  stream.get_chains().store_lane(0, snapshot);
  const Span<Sum> mantissas = snapshot.get_extended().mantissas.updated;
  const Span<Sum> exponents = snapshot.get_extended().exponents.updated;
  const Sum max_exponent = *std::max_element(exponents.begin(), exponents.end());
  for (Index j = 0; j < state_count; ++j)
    log_probabilities(j) = compute_extended_log<Sum>({mantissas[j], exponents[j] - max_exponent});
  const Sum log_total = compute_unshifted_log_sum(log_probabilities);
  for (Index j = 0; j < state_count; ++j) log_probabilities(j) -= log_total;
}

/// Throws `InvalidData` unless `state` is valid for the model of `stream`.
template <AnyModel M, class State>
void check_filter_state(const SumProductStream<M>& stream, const State& state) {
  const std::size_t history_size = stream.get_history().size();
  if (state.log_probabilities.size() != stream.get_state_count() || state.recent.size() != history_size) {
    throw_error<InvalidData>("state.log_probabilities has ", state.log_probabilities.size(),
                             " states and state.recent has ", state.recent.size(), " values; expected ",
                             stream.get_state_count(), " and ", history_size);
  }
  const auto log_total = compute_unshifted_log_sum(state.log_probabilities);
  if (!(std::abs(log_total) <= sum_tolerance) || !std::isfinite(state.log_likelihood)) {
    throw_error<InvalidData>("the probabilities in state.log_probabilities sum to ", std::exp(log_total),
                             " and state.log_likelihood is ", state.log_likelihood,
                             "; expected 1 and a finite value");
  }
  for (Index index = 0; index < std::ssize(state.recent); ++index) {
    const auto support = get_emission_support(stream.get_model().emission(), index % stream.get_dimension());
    const auto value = Span{state.recent}[index];
    if (is_missing(value) || (value >= support.lowest && value <= support.highest)) continue;
    throw_error<InvalidData>("state.recent[", index, "] is ", value, ", outside the emission's support");
  }
}

/// Loads a valid `state` into `stream`, and writes its normalized `probabilities`.
template <AnyModel M, class State, class Scalar>
void restore_filter_state(SumProductStream<M>& stream, const State& state, Vector<Scalar>& probabilities) {
  using Sum = Total<Scalar>;
  const Index state_count = stream.get_state_count();
  const Sum log_total = compute_unshifted_log_sum(state.log_probabilities);
  const Scratch::Scope scope{stream.get_scratch()};
  const Snapshot<Sum> snapshot{state_count, Semiring::sum_product, stream.get_scratch()};
  snapshot.fill_with_ones();
  for (Index j = 0; j < state_count; ++j) {
    const auto entry = compute_extended_exp<Sum>(Pack<Sum, 1>{state.log_probabilities(j)});
    snapshot.get_extended().mantissas.updated[j] = entry.mantissa.get_value();
    snapshot.get_extended().exponents.updated[j] = entry.exponent.get_value();
    probabilities(j) = static_cast<Scalar>(std::exp(state.log_probabilities(j) - log_total));
  }
  stream.restore_snapshot(state.steps, snapshot, state.recent);
}

}  // namespace hmmkit::detail

// The weights at one end of every sequence: the start distribution, or the final weights.
#pragma once

#include <hmmkit/detail/kernel/state_vectors.hpp>

namespace hmmkit::detail {

/// The arcs between every state and one node outside the chain. They are a fan-in for a chain that stops
/// there, and a fan-out for one that starts there.
template <class Scalar>
struct EndWeights {
  HMMKIT_KERNEL EndWeights(Index state_count, const Scalar* weights, const Scalar* log_weights,
                           Semiring semiring, Scratch& scratch)
      : snapshot{state_count, semiring, scratch} {
    const Span<Arc<Scalar>> new_arcs = scratch.take_span<Arc<Scalar>>(state_count);
    const bool is_sum_product = semiring == Semiring::sum_product;
    Scalar minimum = weights[0];
    Scalar maximum = minimum;
    for (Index j = 0; j < state_count; ++j) {
      std::construct_at(
          &new_arcs[j], j, weights[j], log_weights[j],
          is_sum_product ? make_extended_probability(weights[j], log_weights[j]) : ExtendedRange<Scalar>{});
      minimum = std::min(minimum, weights[j]);
      maximum = std::max(maximum, weights[j]);
    }
    // No step precedes an end, so the updated vector is zero.
    if (is_sum_product) {
      const auto [mantissas, exponents] = snapshot.get_extended();
      for (Index j = 0; j < mantissas.prediction.size(); ++j) {
        mantissas.prediction[j] = new_arcs[j].extended_probability.mantissa;
        exponents.prediction[j] = new_arcs[j].extended_probability.exponent;
        mantissas.updated[j] = 1;
        exponents.updated[j] = -infinity<Scalar>;
      }
    } else {
      const MaxPlusVectors<Total<Scalar>> logs = snapshot.get_max_plus();
      for (Index j = 0; j < logs.prediction.size(); ++j) {
        logs.prediction[j] = log_weights[j];
        logs.updated[j] = -infinity<Scalar>;
      }
    }
    arcs = new_arcs;
    is_mixing = minimum > maximum * ScaledSum<Scalar>::min_mixing_probability;
  }

  Span<const Arc<Scalar>> arcs;      // the fan-in; `extended_probability` is set only in sum-product
  Snapshot<Total<Scalar>> snapshot;  // the fan-out, as the first prediction
  bool is_mixing;                    // whether no weight is far below another
};

}  // namespace hmmkit::detail

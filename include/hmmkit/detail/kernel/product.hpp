// The product of an operator and the state vectors of some chains, for each operator form. Entry
// `state * width + lane` of a state vector belongs to the chain in that lane.
#pragma once

#include <hmmkit/detail/kernel/semiring.hpp>

namespace hmmkit::detail {

/// Selects the weights that the arcs store. Transitions that vary pass a block instead, with a column per
/// arc.
struct ConstantWeights {};

/// The sum over `arcs` of the weight times the source's entry of `input`. The first rows of a block of
/// `weights` hold this step's. `P` may have more digits than the weights.
template <class Ring, class P, class Scalar, class Weights = ConstantWeights>
HMMKIT_INLINE P sum_arcs(Span<const Arc<Scalar>> arcs, const typename P::Scalar* input,
                         const Weights& weights = {}) {
  const auto load_weight = [&](const Arc<Scalar>& arc) HMMKIT_LAMBDA {
    if constexpr (std::same_as<Weights, ConstantWeights>) {
      return P{Ring::get_weight(arc)};
    } else {
      return convert_pack<typename P::Scalar>(Pack<Scalar, P::width>::load(weights.data(arc.index)));
    }
  };
  P sum = Ring::zero;
  for (const Arc<Scalar>& arc : arcs) {
    sum = Ring::add(sum, Ring::multiply(P::load(input + Index{arc.source} * P::width), load_weight(arc)));
  }
  return sum;
}

// For a chain in each lane: calls `consume(pack)` with each state's entry of the product in order, directly
// from registers.

template <class Ring, class Scalar, class Consume>
HMMKIT_INLINE void multiply_lanes(const DenseForm<Scalar>& form, const Scalar* input,
                                  const Consume& consume) {
  multiply_panel(Ring{form}, input, lane_count<Scalar>, form.by_target, form.stride, form.state_count,
                 form.tiling, consume);
}
template <class Ring, class Scalar, class Consume>
HMMKIT_INLINE void multiply_lanes(const ArcForm<Scalar>& form, const Scalar* input, const Consume& consume) {
  for (Index j = 0; j < form.state_count; ++j)
    consume(sum_arcs<Ring, Pack<Scalar>>(form.get_arcs_into(j), input));
}

// For a single chain: writes the product to `output`, whose capacity is a whole number of packs.

/// Has a state in each lane.
template <class Ring, class Scalar>
HMMKIT_INLINE void multiply_single_chain(const DenseForm<Scalar>& form, const Scalar* input, Scalar* output) {
  constexpr Index lanes = lane_count<Scalar>;
  Index j = 0;
  const auto multiply_packs = [&]<int PackCount>() HMMKIT_LAMBDA {
    multiply_tile<PackCount, 1>(Ring{form}, form.by_source + j, form.stride, input, 0, form.state_count,
                                [&](const Pack<Scalar>& sum)
                                    HMMKIT_LAMBDA { sum.store(std::exchange(output, output + lanes)); });
    j += PackCount * lanes;
  };
  while (form.state_count - j > 3 * lanes) multiply_packs.template operator()<4>();
  if (form.state_count - j > 2 * lanes) multiply_packs.template operator()<3>();
  if (form.state_count - j > lanes) multiply_packs.template operator()<2>();
  if (form.state_count - j > 0) multiply_packs.template operator()<1>();
}
template <class Ring, class Scalar>
HMMKIT_INLINE void multiply_single_chain(const ArcForm<Scalar>& form, const Scalar* input, Scalar* output) {
  for (Index j = 0; j < form.state_count; ++j)
    sum_arcs<Ring, Pack<Scalar, 1>>(form.get_arcs_into(j), input).store(output + j);
}

/// output = op * input, for `P::width` chains. The capacity of `output` is a whole number of packs.
template <class Ring, class P, class Scalar>
HMMKIT_KERNEL void apply_operator(const Operator<Scalar>& op, const Scalar* const input, Scalar* output) {
  // Each callable takes its form by value, so that no store can alias it.
  if constexpr (P::width == lane_count<Scalar>) {
    op.visit_form([&](const auto form) HMMKIT_LAMBDA {
      multiply_lanes<Ring>(form, input, [&](const P& sum) HMMKIT_LAMBDA {
        sum.store(std::exchange(output, output + P::width));
      });
    });
  } else {
    op.visit_single_chain_form([&](const auto form)
                                   HMMKIT_LAMBDA { multiply_single_chain<Ring>(form, input, output); });
  }
}

}  // namespace hmmkit::detail

// prediction = operator * updated in extended range, for each operator form. `Cell` is the pack of one
// state's entries in all chains.
#pragma once

#include <hmmkit/detail/kernel/product.hpp>

namespace hmmkit::detail {

/// The weight of `arc`, or with a table of `weights` the one in its `row`.
template <class P, class Scalar, class Weights>
HMMKIT_INLINE ExtendedRange<P> load_extended_weight(const Arc<Scalar>& arc, const Weights& weights,
                                                    Index row) {
  if constexpr (std::same_as<Weights, ConstantWeights>) {
    return {arc.extended_probability.mantissa, arc.extended_probability.exponent};
  } else {
    return load_extended<P>(weights, row, arc.index);
  }
}

/// The sum over `arcs` of the weight times the source's entry of `input`.
template <class Cell, class Scalar, class Weights = ConstantWeights>
HMMKIT_INLINE ExtendedRange<Cell> sum_extended_arcs(Span<const Arc<Scalar>> arcs,
                                                    const ExtendedRange<Scalar*>& input,
                                                    const Weights& weights = {}, Index row = 0) {
  return sum_extended_terms<Cell>(arcs, [&](const Arc<Scalar>& arc) HMMKIT_LAMBDA {
    return load_extended<Cell>(input, Index{arc.source} * Cell::width) *
           load_extended_weight<Cell>(arc, weights, row);
  });
}

template <class Cell, class Scalar, class Weights = ConstantWeights>
HMMKIT_INLINE void multiply_extended(const ArcForm<Scalar>& form, const ExtendedRange<Scalar*>& input,
                                     const ExtendedRange<Scalar*>& output, const Weights& weights = {},
                                     Index row = 0) {
  for (Index j = 0; j < form.state_count; ++j) {
    store_extended(sum_extended_arcs<Cell>(form.get_arcs_into(j), input, weights, row), output,
                   j * Cell::width);
  }
}

/// Has a state in each lane. `input` must have a pack of finite mantissas on either side.
template <class Cell, class Scalar>
  requires(Cell::width == 1)
HMMKIT_INLINE void multiply_extended(const DiagonalForm<Scalar>& form, const ExtendedRange<Scalar*>& input,
                                     const ExtendedRange<Scalar*>& output) {
  using P = Pack<Scalar>;
  for (Index first = 0; first < form.state_count; first += P::width) {
    const Diagonal<Scalar>* begin = form.diagonals.begin();
    const Diagonal<Scalar>* end = form.diagonals.end();
    while (begin != end && first + begin->offset <= -P::width) ++begin;
    while (begin != end && first + end[-1].offset >= form.state_count) --end;
    const auto compute_term = [&](const Diagonal<Scalar>& diagonal) HMMKIT_LAMBDA {
      return load_extended<P>(input, first + diagonal.offset) *
             ExtendedRange<P>{P::load(diagonal.mantissas.data() + first),
                              Exponent<P>::load(diagonal.exponents.data() + first)};
    };
    store_extended(sum_extended_terms<P>(Span{begin, end - begin}, compute_term), output, first);
  }
}

/// For the dense form: one product of scaled numbers, and then a sum over arcs for each entry that is too
/// small to be exact. `max_exponent` is that of `input` in each chain. `buffer` has the capacity of one
/// vector.
template <class Cell, class Scalar>
HMMKIT_INLINE void multiply_extended_as_scaled(const Operator<Scalar>& op,
                                               const ExtendedRange<Scalar*>& input,
                                               const Exponent<Pack<Scalar>>& max_exponent,
                                               const ExtendedRange<Scalar*>& output, Scalar* buffer) {
  using P = Pack<Scalar>;
  using Ring = ScaledSum<Scalar>;
  constexpr Scalar unit_exponent = scaled_unit_exponent<Scalar>;
  const Index size = round_up(op.get_state_count() * Cell::width, P::width);
  for (Index offset = 0; offset < size; offset += P::width) {
    const ExtendedRange<P> entry = load_extended<P>(input, offset);
    convert_to_linear(entry.mantissa, (entry.exponent - max_exponent) + unit_exponent).store(buffer + offset);
  }
  apply_operator<Ring, Cell>(op, buffer, output.mantissa);
  P minimum = infinity<Scalar>;
  for (Index offset = 0; offset < size; offset += P::width) {
    const P sum = P::load(output.mantissa + offset);
    sum.store(buffer + offset);
    minimum = min(minimum, sum);
    const ExtendedRange<P> entry = convert_to_extended(sum);
    store_extended(ExtendedRange<P>{entry.mantissa, entry.exponent + (max_exponent - unit_exponent)}, output,
                   offset);
  }
  if (!op.has_arcs() || minimum.reduce_min() >= Ring::floor) return;
  for (Index j = 0; j < op.get_state_count(); ++j) {
    if (Cell::load(buffer + j * Cell::width).reduce_min() >= Ring::floor) continue;
    store_extended(sum_extended_arcs<Cell>(op.get_arc_form().get_arcs_into(j), input), output,
                   j * Cell::width);
  }
}

}  // namespace hmmkit::detail

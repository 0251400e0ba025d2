// The max-plus recursion in `Total<Scalar>`, for windows in which a state lags too far for `Scalar`
// logarithms.
#pragma once

#include <hmmkit/detail/kernel/product.hpp>
#include <hmmkit/detail/kernel/sweep_arguments.hpp>

namespace hmmkit::detail {

// prediction = operator * updated, for the chains of one `Cell`.

template <class Cell, class Scalar>
HMMKIT_INLINE void multiply_extended_max_plus(const DenseForm<Scalar>& form, const Total<Scalar>* updated,
                                              Total<Scalar>* prediction) {
  using Sum = Total<Scalar>;
  using P = Pack<Scalar>;
  for (Index j = 0; j < form.state_count; j += P::width / Cell::width) {
    Exponent<P> best = -infinity<Sum>;
    for (Index source = 0; source < form.state_count; ++source) {
      if constexpr (Cell::width == 1) {  // a state in each lane
        best = max(best, convert_pack<Sum>(P::load(form.get_weights_from(source) + j)) + updated[source]);
      } else {
        best = max(best, Exponent<P>::load(updated + source * P::width) + form.get_weights_into(j)[source]);
      }
    }
    best.store(prediction + j * Cell::width);
  }
}

template <class Cell, class Scalar, class Weights = ConstantWeights>
HMMKIT_INLINE void multiply_extended_max_plus(const ArcForm<Scalar>& form, const Total<Scalar>* updated,
                                              Total<Scalar>* prediction, const Weights& weights = {}) {
  for (Index j = 0; j < form.state_count; ++j) {
    sum_arcs<MaxPlus<Scalar>, Exponent<Cell>>(form.get_arcs_into(j), updated, weights)
        .store(prediction + j * Cell::width);
  }
}

/// As `sweep_states` in max-plus, with a shift at every step. `weights` is empty unless the transitions vary.
template <class Cell, class Scalar>
HMMKIT_KERNEL void sweep_extended_max_plus(const Operator<Scalar> op,
                                           const Sweep<Scalar, Total<Scalar>> sweep,
                                           const Block<Scalar> weights,
                                           const MaxPlusVectors<Total<Scalar>>& vectors) {
  using Sum = Total<Scalar>;
  using SumCell = Exponent<Cell>;
  constexpr Index width = Cell::width;
  const Index state_count = op.get_state_count();
  Sum* const prediction = vectors.prediction.data();
  Sum* const updated = vectors.updated.data();
  for (Index i = 0; i < sweep.order.step_count; ++i) {
    const Index step = sweep.order.get_step(i);
    const auto load_score = [&](Index j) HMMKIT_LAMBDA {
      return convert_pack<Sum>(Cell::load(sweep.scores.get_pack(step, j)));
    };
    SumCell shift = std::numeric_limits<Sum>::lowest();
    for (Index j = 0; j < state_count; ++j)
      shift = max(shift, load_score(j) + SumCell::load(prediction + j * width));
    shift.store(sweep.shifts + i * width);
    SumCell maximum = -infinity<Sum>;
    for (Index j = 0; j < state_count; ++j) {
      // The shift applies to the score first, or an outlier's would absorb the prediction.
      const SumCell delta = (load_score(j) - shift) + SumCell::load(prediction + j * width);
      delta.store(updated + j * width);
      if (!sweep.updated.empty()) delta.store(sweep.updated.get_pack(step, j));
      maximum = max(maximum, delta);
    }
    if (!sweep.updated.empty()) maximum.store(sweep.updated.get_pack(step, state_count));
    if (weights.empty()) {
      op.visit_form([&](const auto& form)
                        HMMKIT_LAMBDA { multiply_extended_max_plus<Cell>(form, updated, prediction); });
    } else {
      multiply_extended_max_plus<Cell>(op.get_arc_form(), updated, prediction,
                                       weights.middle_rows(step * width, width));
    }
  }
}

}  // namespace hmmkit::detail

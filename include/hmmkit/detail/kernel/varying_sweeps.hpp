// The sweeps and the expected transitions, with per-step arc weights.
#pragma once

#include <hmmkit/detail/kernel/extended_sweep.hpp>
#include <hmmkit/detail/kernel/pair_posteriors.hpp>
#include <hmmkit/detail/kernel/sweep.hpp>
#include <hmmkit/detail/kernel/varying.hpp>

namespace hmmkit::detail {

/// Implements all of `VaryingWeights` but `fill_weights`.
template <class Scalar>
class VaryingSweeps : public VaryingWeights<Scalar> {
  using P = Pack<Scalar>;

 public:
  bool run_sweep(Semiring semiring, const Window& window, const Sweep<Scalar>& sweep,
                 const SweepVectors<Scalar>& vectors, Scratch& scratch) const final {
    const Scratch::Scope scope{scratch};
    const Direction direction = sweep.order.direction;
    const Block<Scalar> weights = this->allocate_weights(window, scratch);
    if (!this->fill_weights(window, direction, semiring == Semiring::sum_product, weights, scratch))
      return false;
    return visit_pack_type<Scalar>(window.width, [&]<class Cell>(std::type_identity<Cell>) {
      auto* kernel = sweep_states<MaxPlus<Scalar>, Cell, dynamic_state_count, Scalar, Block<Scalar>>;
      if constexpr (is_vectorized<Scalar>) {
        if (semiring == Semiring::sum_product)
          kernel = sweep_states<ScaledSum<Scalar>, Cell, dynamic_state_count, Scalar, Block<Scalar>>;
      }
      return kernel(this->pattern.get_operator(direction, semiring), sweep, vectors, weights);
    });
  }

  void run_extended_sweep(const ExtendedSweep<Scalar>& sweep, const ExtendedVectors<Scalar>& vectors,
                          Scratch& scratch) const final {
    const Scratch::Scope scope{scratch};
    const Operator<Scalar> op = this->pattern.get_operator(sweep.direction, Semiring::sum_product);
    Table<Scalar> weights = compute_exact_weights(sweep.window, sweep.direction, scratch);
    make_extended(weights, scratch);
    visit_pack_type<Scalar>(sweep.window.width, [&]<class Cell>(std::type_identity<Cell>) {
      sweep_extended<Cell>(op, sweep, vectors, scratch, weights);
    });
  }

  void count_transitions(const Window& window, Block<const Scalar> gamma, Table<Scalar> next_updated,
                         Total<Scalar>* sums, Scratch& scratch) const final {
    const ArcForm<Scalar> arcs = this->pattern.get_arc_storage().get_arc_form(Direction::backward);
    Table<Scalar> weights = compute_exact_weights(window, Direction::forward, scratch);
    const Block<Scalar> pair_posteriors = this->allocate_weights(window, scratch);
    if (is_extended(weights) || is_extended(next_updated)) {
      make_extended(weights, scratch);
      make_extended(next_updated, scratch);
      write_pair_posteriors<true>(arcs, gamma, weights, next_updated, pair_posteriors);
      convert_weights_to_linear(weights);
    } else {
      write_pair_posteriors<false>(arcs, gamma, weights, next_updated, pair_posteriors);
    }
    accumulate_pairs(window, pair_posteriors, weights.mantissa, sums, scratch);
  }

 protected:
  using VaryingWeights<Scalar>::VaryingWeights;
  ~VaryingSweeps() = default;

  /// Receives each arc's posterior and prior probability out of each step. It may overwrite the latter.
  virtual void accumulate_pairs(const Window& /*window*/, Block<const Scalar> /*pair_posteriors*/,
                                Block<Scalar> /*probabilities*/, Total<Scalar>* /*sums*/,
                                Scratch& /*scratch*/) const {}

 private:
  /// In the linear domain if that holds every weight, and otherwise in extended range.
  Table<Scalar> compute_exact_weights(const Window& window, Direction direction, Scratch& scratch) const {
    Table<Scalar> weights{this->allocate_weights(window, scratch), {}};
    if (this->fill_weights(window, direction, true, weights.mantissa, scratch)) return weights;
    weights.exponent = scratch.block<Total<Scalar>>(window.row_count, weights.mantissa.cols());
    this->fill_weights(window, direction, false, weights.mantissa, scratch);
    exponentiate_weights(weights);
    return weights;
  }

  HMMKIT_KERNEL static void exponentiate_weights(const Table<Scalar> weights) {
    for (Index arc = 0; arc < weights.mantissa.cols(); ++arc) {
      for (Index r = 0; r < weights.mantissa.rows(); r += P::width) {
        store_extended(compute_extended_exp<Scalar>(P::load(&weights.mantissa(r, arc))), weights, r, arc);
      }
    }
  }

  HMMKIT_KERNEL static void convert_weights_to_linear(const Table<Scalar> weights) {
    for (Index arc = 0; arc < weights.mantissa.cols(); ++arc) {
      for (Index r = 0; r < weights.mantissa.rows(); r += P::width) {
        const ExtendedRange<P> weight = load_extended<P>(weights, r, arc);
        convert_to_linear(weight.mantissa, weight.exponent).store(&weights.mantissa(r, arc));
      }
    }
  }
};

}  // namespace hmmkit::detail

// The recursion. Forward, backward and Viterbi all repeat one step:
//
//   updated = prediction * scores
//   prediction = operator * updated
//
// Going forward, `updated` is alpha. Going backward, `prediction` is beta. In max-plus, `updated` is delta.
#pragma once

#include <hmmkit/detail/kernel/lowered_transition.hpp>
#include <hmmkit/detail/kernel/product.hpp>
#include <hmmkit/detail/kernel/sweep_arguments.hpp>
#include <hmmkit/detail/kernel/sweep_guards.hpp>

namespace hmmkit::detail {

inline constexpr int dynamic_state_count = 0;

/// A pack per state, in registers.
template <class P, int StateCount>
class SweepVector {
 public:
  HMMKIT_INLINE SweepVector(typename P::Scalar* /*memory*/, [[maybe_unused]] Index state_count) {
    assert(state_count == StateCount);
    for_each_state([&](Index j) HMMKIT_LAMBDA { packs_[j] = typename P::Scalar{0}; });
  }

  [[nodiscard]] HMMKIT_INLINE static Index size() { return StateCount; }
  template <int First = 0, class Visit>
  HMMKIT_INLINE static void for_each_state(const Visit& visit) {
    for_each_unrolled<StateCount - First>([&](std::size_t j)
                                              HMMKIT_LAMBDA { visit(First + static_cast<Index>(j)); });
  }
  HMMKIT_INLINE const P& operator[](Index j) const { return packs_[j]; }
  HMMKIT_INLINE void set_entry(Index j, const P& pack) { packs_[j] = pack; }

 private:
  P packs_[StateCount];
};

/// A pack per state, in `memory`.
template <class P>
struct SweepVector<P, dynamic_state_count> {
  typename P::Scalar* memory;
  Index state_count;

  [[nodiscard]] HMMKIT_INLINE Index size() const { return state_count; }
  template <int First = 0, class Visit>
  HMMKIT_INLINE void for_each_state(const Visit& visit) const {
    for (Index j = First; j < state_count; ++j) visit(j);
  }
  HMMKIT_INLINE P operator[](Index j) const { return P::load(memory + j * P::width); }
  HMMKIT_INLINE void set_entry(Index j, const P& pack) { pack.store(memory + j * P::width); }
};

/// The two halves of a step, for `P::width` chains. It copies its arguments, so that no store can alias them.
template <class Ring, class P, int StateCount, class Weights>
class Recursion {
  using Scalar = typename P::Scalar;
  static constexpr bool is_sum_product = Ring::semiring == Semiring::sum_product;
  static constexpr bool is_in_registers = StateCount != dynamic_state_count;
  static constexpr bool is_varying = !std::same_as<Weights, ConstantWeights>;
  /// With many states and chains, `predict` defers a product to the next `update` unless that one rescales.
  /// Each entry is then updated while it is in registers.
  static constexpr bool is_fused = !is_in_registers && P::width > 1 && !is_varying;

 public:
  HMMKIT_INLINE Recursion(const Operator<Scalar>& op, const Sweep<Scalar>& sweep,
                          const SweepVectors<Scalar>& vectors, const Weights& weights)
      : original_op_{op},
        op_{op},
        sweep_{sweep},
        weights_{weights},
        dense_weights_{is_in_registers ? op.get_dense_form().by_target : nullptr},
        output_{vectors.output},
        buffer_{vectors.buffer},
        prediction_{output_.prediction.data(), op.get_state_count()},
        updated_{output_.updated.data(), op.get_state_count()},
        guard_{sweep.floor} {
    assert(output_.prediction.size() >= round_up(op.get_state_count() * P::width, lane_count<Scalar>));
    assert(!is_in_registers || op.get_dense_form().stride == register_stride);
    prediction_.for_each_state([&, input = vectors.input](Index j) HMMKIT_LAMBDA {
      prediction_.set_entry(j, P::load(input + j * P::width));
    });
  }

  /// updated = prediction * scores, at the i-th step of the sweep. Returns false if the guard fails.
  HMMKIT_INLINE bool update(Index i) {
    const Index step = sweep_.order.get_step(i);
    const auto read_prediction = [&](const auto& consume) HMMKIT_LAMBDA {
      prediction_.for_each_state([&](Index j) HMMKIT_LAMBDA { consume(prediction_[j]); });
    };
    const auto keep_score = [](const P& score) HMMKIT_LAMBDA { return score; };
    if (is_rescaled(i)) {
      // The factor applies to the scores first, or an outlier's would absorb the prediction.
      const P factor = compute_rescaling_factor(step);
      update_entries(step, read_prediction,
                     [&](const P& score) HMMKIT_LAMBDA { return Ring::multiply(score, factor); });
    } else if constexpr (is_fused) {
      const Scalar* const previous = updated_.memory;
      std::swap(updated_.memory, buffer_);
      op_.visit_form([&](const auto& form) HMMKIT_LAMBDA {
        update_entries(
            step, [&](const auto& consume) HMMKIT_LAMBDA { multiply_lanes<Ring>(form, previous, consume); },
            keep_score);
      });
    } else {
      update_entries(step, read_prediction, keep_score);
    }
    return guard_.finish_step(
        i, sweep_.updated.empty() ? nullptr : sweep_.updated.get_pack(step, updated_.size()));
  }

  /// prediction = operator * updated, after the i-th step.
  HMMKIT_INLINE void predict(Index i) {
    if constexpr (is_varying) {
      const Weights step_weights = weights_.middle_rows(sweep_.order.get_step(i) * P::width, P::width);
      prediction_.for_each_state([&, &form = op_.get_arc_form()](Index j) HMMKIT_LAMBDA {
        prediction_.set_entry(j, sum_arcs<Ring, P>(form.get_arcs_into(j), updated_.memory, step_weights));
      });
    } else if constexpr (is_in_registers) {
      prediction_.for_each_state([&](Index j) HMMKIT_LAMBDA {
        const Scalar* const weights = dense_weights_ + j * register_stride;
        P sum = Ring::multiply(updated_[0], P{weights[0]});
        updated_.template for_each_state<1>([&](Index source) HMMKIT_LAMBDA {
          sum = Ring::add(sum, Ring::multiply(updated_[source], P{weights[source]}));
        });
        prediction_.set_entry(j, sum);
      });
    } else if (!is_fused || i + 1 == sweep_.order.step_count || is_rescaled(i + 1)) {
      apply_operator<Ring, P>(original_op_, updated_.memory, prediction_.memory);
    }
  }

  /// Writes the output vectors. Returns false if the guard fails.
  HMMKIT_INLINE bool write_outputs() {
    updated_.for_each_state([&](Index j) HMMKIT_LAMBDA {
      updated_[j].store(output_.updated.data() + j * P::width);
      if constexpr (is_in_registers) prediction_[j].store(output_.prediction.data() + j * P::width);
    });
    return guard_.finish_sweep(prediction_);
  }

 private:
  static constexpr Index register_stride = round_up(StateCount, lane_count<Scalar>);

  [[nodiscard]] HMMKIT_INLINE bool is_rescaled(Index i) const {
    return (i & (sweep_.rescale_interval - 1)) == 0;
  }

  /// Appends the shift that normalizes the updated vector of `step`, and returns the factor that applies it.
  HMMKIT_INLINE P compute_rescaling_factor(Index step) {
    guard_.observe_rescaling(prediction_);
    const auto compute_entry = [&](Index j) HMMKIT_LAMBDA {
      return Ring::multiply(prediction_[j], P::load(sweep_.scores.get_pack(step, j)));
    };
    P maximum = compute_entry(0);
    prediction_.template for_each_state<1>([&](Index j)
                                               HMMKIT_LAMBDA { maximum = max(maximum, compute_entry(j)); });
    const P shift = Ring::compute_shift(maximum);
    shift.store(std::exchange(sweep_.shifts, sweep_.shifts + P::width));
    return Ring::compute_factor(shift);
  }

  /// `for_each_prediction(consume)` passes each state's prediction in order. One running pointer per table
  /// fits in registers, where a pointer for each state of a tile would not.
  template <class ForEachPrediction, class AdjustScore>
  HMMKIT_INLINE void update_entries(Index step, const ForEachPrediction& for_each_prediction,
                                    const AdjustScore& adjust_score) {
    const bool keeps_predictions = is_sum_product && !sweep_.predictions.empty();
    const bool keeps_updated = !sweep_.updated.empty();
    const Scalar* scores = sweep_.scores.get_pack(step);
    Scalar* predictions = keeps_predictions ? sweep_.predictions.get_pack(step) : nullptr;
    Scalar* updated = keeps_updated ? sweep_.updated.get_pack(step) : nullptr;
    Index j = 0;
    for_each_prediction([&](const P& prediction) HMMKIT_LAMBDA {
      const P entry = Ring::multiply(adjust_score(P::load(scores)), prediction);
      scores += sweep_.scores.column_stride;
      updated_.set_entry(j++, entry);
      guard_.observe_entry(prediction, entry);
      if (keeps_predictions)
        prediction.store(std::exchange(predictions, predictions + sweep_.predictions.column_stride));
      if (keeps_updated) entry.store(std::exchange(updated, updated + sweep_.updated.column_stride));
    });
  }

  const Operator<Scalar>& original_op_;  // passing the copy to a call would force it into memory
  const std::conditional_t<is_in_registers, const Operator<Scalar>&, Operator<Scalar>> op_;
  Sweep<Scalar> sweep_;
  Weights weights_;
  const Scalar* dense_weights_;
  VectorPair<Scalar> output_;
  Scalar* buffer_;
  SweepVector<P, StateCount> prediction_;
  SweepVector<P, StateCount> updated_;
  std::conditional_t<is_sum_product, ScaledGuard<P>, MaxPlusGuard<P>> guard_;
};

/// Takes the steps of `sweep`. Returns false if the guard fails; the outputs are then unspecified. A block of
/// `weights` has the transitions that follow each row of the window, in a column per arc.
template <class Ring, class P, int StateCount, class Scalar, class Weights = ConstantWeights>
HMMKIT_KERNEL bool sweep_states(const Operator<Scalar>& op, const Sweep<Scalar>& sweep,
                                const SweepVectors<Scalar>& vectors, const Weights weights) {
  Recursion<Ring, P, StateCount, Weights> recursion{op, sweep, vectors, weights};
  for (Index i = 0, step_count = sweep.order.step_count; i < step_count; ++i) {
    if (!recursion.update(i)) return false;  // updated = prediction * scores
    recursion.predict(i);                    // prediction = operator * updated
  }
  return recursion.write_outputs();
}

/// Calls the `sweep_states` that suits a constant `op`.
template <class Ring, class P, class Scalar>
bool dispatch_sweep(const Operator<Scalar>& op, const Sweep<Scalar>& sweep,
                    const SweepVectors<Scalar>& vectors) {
  static_assert(max_register_state_count == 4);
  auto* kernel = sweep_states<Ring, P, dynamic_state_count, Scalar>;
  if constexpr (is_vectorized<Scalar>) {
    if (op.is_dense() && op.get_state_count() == 2) kernel = sweep_states<Ring, P, 2, Scalar>;
    if (op.is_dense() && op.get_state_count() == 3) kernel = sweep_states<Ring, P, 3, Scalar>;
    if (op.is_dense() && op.get_state_count() == 4) kernel = sweep_states<Ring, P, 4, Scalar>;
  }
  return kernel(op, sweep, vectors, {});
}

}  // namespace hmmkit::detail

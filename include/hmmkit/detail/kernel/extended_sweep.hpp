// The sum-product recursion in extended range, which is exact however far one state lags behind another.
#pragma once

#include <hmmkit/detail/kernel/extended_product.hpp>
#include <hmmkit/detail/kernel/sweep_arguments.hpp>
#include <hmmkit/detail/simd/transpose.hpp>

namespace hmmkit::detail {

/// Column j holds pack j of a state vector: one state of every chain or, for a single chain, several states.
template <class Scalar>
struct ExtendedStepTable {
  using P = Pack<Scalar>;

  StepTable<Scalar> mantissas;
  StepTable<Total<Scalar>> exponents;

  [[nodiscard]] HMMKIT_INLINE ExtendedRange<P> load(Index step, Index j) const {
    return {P::load(mantissas.get_pack(step, j)), Exponent<P>::load(exponents.get_pack(step, j))};
  }
  /// Does nothing if the table is empty.
  HMMKIT_INLINE void store(const ExtendedRange<P>& value, Index step, Index j) const {
    if (mantissas.empty()) return;
    value.mantissa.store(mantissas.get_pack(step, j));
    value.exponent.store(exponents.get_pack(step, j));
  }
};

template <class Scalar>
struct ExtendedStepTables {
  ExtendedStepTable<Scalar> scores;
  ExtendedStepTable<Scalar> predictions;
  ExtendedStepTable<Scalar> updated;
};

/// Exponents are integers, so they need a shift only to stay small: at this interval, or when the largest is
/// below `min_unshifted_exponent`.
inline constexpr Index extended_rescale_interval = 1024;
inline constexpr int min_unshifted_exponent = -65536;

/// The prediction of a single chain must be padded with zeros to a whole pack, and `updated` must have a pack
/// of finite mantissas on either side.
template <class Cell, class Scalar, class Weights>
HMMKIT_KERNEL void take_extended_steps(const Operator<Scalar>& original_op, const StepOrder order,
                                       const ExtendedStepTables<Scalar>& original_tables,
                                       const ExtendedRange<Scalar*> prediction,
                                       const ExtendedRange<Scalar*> updated, Total<Scalar>* const shifts,
                                       Scalar* const buffer, const Weights weights) {
  using P = Pack<Scalar>;
  constexpr bool is_single_chain = Cell::width < P::width;
  const Operator<Scalar> op = original_op;  // local copies, which no store can alias
  const ExtendedStepTables<Scalar> tables = original_tables;
  const Index pack_count = divide_round_up(op.get_state_count() * Cell::width, P::width);

  // updated = prediction * scores / 2^shift. Returns the largest exponent of each chain.
  const auto update = [&](Index step, const Exponent<P>& shift) HMMKIT_LAMBDA {
    Exponent<P> max_exponent = std::numeric_limits<Total<Scalar>>::lowest();
    for (Index j = 0; j < pack_count; ++j) {
      const ExtendedRange<P> predicted = load_extended<P>(prediction, j * P::width);
      tables.predictions.store(predicted, step, j);
      // The shift applies to the score first, or an outlier's would absorb the prediction.
      const ExtendedRange<P> score = tables.scores.load(step, j);
      const ExtendedRange<P> entry = ExtendedRange<P>{score.mantissa, score.exponent - shift} * predicted;
      store_extended(entry, updated, j * P::width);
      tables.updated.store(entry, step, j);
      max_exponent = max(max_exponent, entry.exponent);
    }
    return is_single_chain ? Exponent<P>{max_exponent.reduce_max()} : max_exponent;
  };
  // prediction = operator * updated
  const auto predict = [&](Index step, const Exponent<P>& max_exponent) HMMKIT_LAMBDA {
    if constexpr (std::same_as<Weights, ConstantWeights>) {
      op.template visit_extended_form<is_single_chain>([&]<class Form>(const Form& form) HMMKIT_LAMBDA {
        if constexpr (std::same_as<Form, DenseForm<Scalar>>) {
          multiply_extended_as_scaled<Cell>(original_op, updated, max_exponent, prediction, buffer);
        } else {
          multiply_extended<Cell>(form, updated, prediction);
        }
      });
    } else {
      multiply_extended<Cell>(op.get_arc_form(), updated, prediction, weights, step * Cell::width);
    }
  };

  for (Index i = 0; i < order.step_count; ++i) {
    Exponent<P> shift = Scalar{0};
    Exponent<P> max_exponent;
    for (bool is_shifted = false;; is_shifted = true) {  // a loop, so that `update` is inlined once
      max_exponent = update(order.get_step(i), shift);
      if (is_shifted ||
          (i % extended_rescale_interval != 0 && max_exponent.reduce_min() > min_unshifted_exponent))
        break;
      shift = max_exponent;
    }
    if constexpr (is_single_chain) {
      shifts[i] = shift.reduce_min();
    } else {
      shift.store(shifts + i * P::width);
    }
    predict(order.get_step(i), max_exponent);
  }
}

/// The mantissas or the exponents of a single chain's tables, transposed so that each step is contiguous.
template <class T, Index Lanes>
class TransposedPart {
 public:
  /// `zero` is this part of the number zero, with which it pads the scores and both vectors.
  TransposedPart(Index step_count, Block<T> scores, Block<T> predictions, Block<T> updated,
                 const VectorPair<T>& vectors, T zero, Scratch& scratch)
      : step_count_{step_count},
        state_count_{scores.cols()},
        vector_size_{round_up(state_count_, Lanes)},
        scores_{allocate_table(scores, scratch)},
        predictions_{allocate_table(predictions, scratch)},
        updated_{allocate_table(updated, scratch)},
        padded_updated_vector_{scratch.take<T>(vector_size_ + 2 * Lanes, zero) + Lanes} {
    for (Index step = 0; step < step_count; ++step)
      Pack<T, Lanes>{zero}.store(scores_.get_pack(step + 1) - Lanes);
    scatter_rows<false, T>(scores, StridedRows<T>{scores_.data, vector_size_});
    std::fill(vectors.prediction.begin() + state_count_, vectors.prediction.end(), zero);
  }

  [[nodiscard]] const StepTable<T>& get_scores() const { return scores_; }
  [[nodiscard]] const StepTable<T>& get_predictions() const { return predictions_; }
  [[nodiscard]] const StepTable<T>& get_updated() const { return updated_; }
  [[nodiscard]] T* get_updated_vector() const { return padded_updated_vector_; }

  void copy_results(Block<T> predictions, Block<T> updated, const VectorPair<T>& vectors) const {
    std::copy_n(padded_updated_vector_, state_count_, vectors.updated.begin());
    copy_table(predictions_, predictions);
    copy_table(updated_, updated);
  }

 private:
  StepTable<T> allocate_table(Block<T> table, Scratch& scratch) const {
    return {table.empty() ? nullptr : scratch.take<T>(table.rows() * vector_size_), vector_size_, Lanes};
  }

  void copy_table(const StepTable<T>& transposed, Block<T> table) const {
    if (table.empty()) return;
    for (Index r = step_count_; r < table.rows(); ++r) {  // the padding keeps its values
      for (Index j = 0; j < state_count_; ++j) transposed.get_pack(r)[j] = table(r, j);
    }
    gather_rows(StridedRows<T>{transposed.data, vector_size_}, table);
  }

  Index step_count_;
  Index state_count_;
  Index vector_size_;
  StepTable<T> scores_;
  StepTable<T> predictions_;
  StepTable<T> updated_;
  T* padded_updated_vector_;
};

/// Takes the steps of `sweep`, for `Cell::width` chains. `weights` are as for `sweep_states`, in extended
/// range.
template <class Cell, class Scalar, class Weights = ConstantWeights>
HMMKIT_NOINLINE void sweep_extended(const Operator<Scalar>& op, const ExtendedSweep<Scalar>& sweep,
                                    const ExtendedVectors<Scalar>& vectors, Scratch& scratch,
                                    const Weights& weights = {}) {
  constexpr Index lanes = lane_count<Scalar>;
  const Scratch::Scope scope{scratch};
  const StepOrder order{sweep.window.step_count, sweep.direction};
  Scalar* const buffer = scratch.take<Scalar>(round_up(op.get_state_count() * Cell::width, lanes));
  const auto& [scores, predictions, updated] = std::tie(sweep.scores, sweep.predictions, sweep.updated);
  assert(is_extended(scores) && sweep.window.width == Cell::width);
  if constexpr (Cell::width == lanes) {
    const auto make_view = [&](const Table<Scalar>& table) {
      return ExtendedStepTable<Scalar>{make_step_table(table.mantissa, sweep.window, op.get_state_count()),
                                       make_step_table(table.exponent, sweep.window, op.get_state_count())};
    };
    take_extended_steps<Cell>(op, order, {make_view(scores), make_view(predictions), make_view(updated)},
                              vectors.get_prediction(), vectors.get_updated(), sweep.shifts, buffer, weights);
  } else {
    const TransposedPart<Scalar, lanes> mantissas{order.step_count, scores.mantissa,   predictions.mantissa,
                                                  updated.mantissa, vectors.mantissas, 0,
                                                  scratch};
    const TransposedPart<Total<Scalar>, lanes> exponents{
        order.step_count,  scores.exponent, predictions.exponent, updated.exponent, vectors.exponents,
        -infinity<Scalar>, scratch};
    take_extended_steps<Cell>(op, order,
                              {{mantissas.get_scores(), exponents.get_scores()},
                               {mantissas.get_predictions(), exponents.get_predictions()},
                               {mantissas.get_updated(), exponents.get_updated()}},
                              vectors.get_prediction(),
                              {mantissas.get_updated_vector(), exponents.get_updated_vector()}, sweep.shifts,
                              buffer, weights);
    mantissas.copy_results(predictions.mantissa, updated.mantissa, vectors.mantissas);
    exponents.copy_results(predictions.exponent, updated.exponent, vectors.exponents);
  }
}

}  // namespace hmmkit::detail

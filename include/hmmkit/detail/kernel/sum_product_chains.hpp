// Sum-product chains between windows, and the choice of scaled or extended-range steps for each window.
#pragma once

#include <hmmkit/detail/kernel/chains.hpp>
#include <hmmkit/detail/kernel/extended_sweep.hpp>
#include <hmmkit/detail/kernel/scores.hpp>

namespace hmmkit::detail {

/// What `SumProductChains::advance` records of a window. The tables that were not selected are empty.
template <class Scalar>
struct SumProductTrace {
  Table<Scalar> predictions;
  Table<Scalar> updated;
  Table<Scalar> next_updated;  // each row has `updated` of the following step; the two share their memory
  Shifts<Scalar> shifts;
};

template <class Scalar>
class SumProductChains : public ChainsBase<Scalar, ScaledSum<Scalar>> {
  using Ring = ScaledSum<Scalar>;
  using Base = ChainsBase<Scalar, Ring>;
  using Sum = Total<Scalar>;
  using Base::direction_, Base::log_scales_, Base::op_, Base::varying_, Base::width_;
  static constexpr Index lanes = lane_count<Scalar>;
  static constexpr Scalar unit_exponent = scaled_unit_exponent<Scalar>;

 public:
  using Trace = SumProductTrace<Scalar>;

  SumProductChains(const LoweredTransition<Scalar>& transition, const VaryingWeights<Scalar>* varying,
                   Direction direction, Index width, Scratch& scratch)
      : Base{transition, varying, direction, width},
        scaled_{this->template allocate_vectors<Scalar>(scratch)},
        trial_{this->template allocate_vectors<Scalar>(scratch)},
        extended_{this->template allocate_vectors<Scalar>(scratch),
                  this->template allocate_vectors<Sum>(scratch)},
        buffer_{scratch.take<Scalar>(this->get_vector_size())} {}

  void load_all_lanes(const Snapshot<Sum>& snapshot) {
    this->copy_to_all_lanes(snapshot.get_extended().mantissas, extended_.mantissas);
    this->copy_to_all_lanes(snapshot.get_extended().exponents, extended_.exponents);
    log_scales_.fill(0);
    is_scaled_ = false;
  }

  void load_lane(Index lane, const Snapshot<Sum>& snapshot) {
    switch_to_extended();
    this->copy_to_lane(snapshot.get_extended().mantissas, extended_.mantissas, lane);
    this->copy_to_lane(snapshot.get_extended().exponents, extended_.exponents, lane);
    log_scales_[lane] = 0;
  }

  void store_lane(Index lane, const Snapshot<Sum>& snapshot) const {
    const ExtendedVectors<Sum> output = snapshot.get_extended();
    this->copy_from_lane(is_scaled_ ? scaled_ : extended_.mantissas, lane, output.mantissas);
    if (!is_scaled_) return this->copy_from_lane(extended_.exponents, lane, output.exponents);
    for_each_vector(output.mantissas, output.exponents, [](Span<Sum> mantissas, Span<Sum> exponents) {
      for (Index j = 0; j < mantissas.size(); ++j) {
        const auto entry = convert_scaled_to_extended(Pack<Scalar, 1>{static_cast<Scalar>(mantissas[j])});
        mantissas[j] = entry.mantissa.get_value();
        exponents[j] = entry.exponent.get_value();
      }
    });
  }

  /// `other` has the same state count and width.
  void copy_vectors(const SumProductChains& other) {
    is_scaled_ = other.is_scaled_;
    if (is_scaled_) {
      scaled_.copy_from(other.scaled_);
    } else {
      extended_.mantissas.copy_from(other.extended_.mantissas);
      extended_.exponents.copy_from(other.extended_.exponents);
    }
    log_scales_ = other.log_scales_;
  }

  /// Makes the updated vector the prediction, as if the last transition had not been taken.
  void undo_prediction() {
    switch_to_extended();
    const Index size = this->get_state_count() * width_;
    std::copy_n(extended_.mantissas.updated.begin(), size, extended_.mantissas.prediction.begin());
    std::copy_n(extended_.exponents.updated.begin(), size, extended_.exponents.prediction.begin());
  }

  /// Whether the next window must take extended-range steps, because a state lags far behind.
  [[nodiscard]] bool has_lagging_state() const {
    return !is_scaled_ && visit_pack_type<Scalar>(width_, [&]<class P>(std::type_identity<P>) {
      return has_prediction_below<P>(Ring::floor, find_max_exponent<P>(false));
    });
  }

  /// One scaled step of a single chain with constant transitions, which spares a stream the setup of a sweep.
  /// Writes the normalized updated vector to `probabilities`, and returns the mean of `scores` under the
  /// prediction. If scaled numbers would not be exact, it returns 0 and changes nothing.
  HMMKIT_INLINE Sum try_single_step(const Scalar* scores, bool has_near_underflow_scores,
                                    Scalar* probabilities) {
    using P = Pack<Scalar, 1>;
    // Rescaling only below this keeps it out of the dependency chain of most steps.
    constexpr Scalar min_unscaled_sum =
        scaled_unit<Scalar> * power_of_two<Scalar, -scaled_unit_exponent<Scalar> / 4>;
    assert(width_ == 1 && varying_ == nullptr);
    if (!is_scaled_) return 0;
    const Index state_count = this->get_state_count();
    const Scalar floor = has_near_underflow_scores ? Ring::near_underflow_floor : Ring::floor;
    const Scalar* const prediction = scaled_.prediction.data();
    Scalar* const next_prediction = trial_.prediction.data();
    Scalar* const updated = trial_.updated.data();
    Scalar prediction_sum = 0;
    Scalar updated_sum = 0;
    Scalar minimum = floor;
    for (Index j = 0; j < state_count; ++j) {
      prediction_sum += prediction[j];
      minimum = std::min(minimum, prediction[j]);
      updated_sum += updated[j] = prediction[j] * scores[j];
    }
    P shift = Scalar{0};
    Scalar factor = 1;
    if (updated_sum < min_unscaled_sum) {
      shift = Ring::compute_shift(P{updated_sum});
      factor = Ring::compute_factor(shift).get_value();
      for (Index j = 0; j < state_count; ++j) updated[j] *= factor;
    }
    apply_operator<Ring, P>(op_, updated, next_prediction);
    if (minimum < floor || *std::min_element(next_prediction, next_prediction + state_count) < Ring::floor)
      return 0;
    std::swap(scaled_, trial_);
    log_scales_[0] += shift.get_value() * Ring::shift_unit;
    const Scalar inverse = 1 / (updated_sum * factor);
    for (Index j = 0; j < state_count; ++j) probabilities[j] = updated[j] * inverse;
    return Sum{updated_sum} / prediction_sum;
  }

  /// For each lane, writes the logarithm of the sum over `end_arcs` of the updated vector, without the
  /// log-scale.
  HMMKIT_KERNEL void compute_end_logs(Span<const Arc<Scalar>> end_arcs, Sum* logs) {
    visit_pack_type<Scalar>(width_, [&]<class P>(std::type_identity<P>) HMMKIT_LAMBDA {
      // The scaled sum is exact unless it is so small that denormal weights or products could matter.
      const P scaled_sum = is_scaled_ ? sum_arcs<Ring, P>(end_arcs, scaled_.updated.data()) : P{Scalar{0}};
      ExtendedRange<P> sum = convert_scaled_to_extended(scaled_sum);
      if (!(scaled_sum.reduce_min() >= Ring::floor &&
            scaled_sum.reduce_sum() < scaled_unit<Scalar> * scaled_unit<Scalar>)) {
        switch_to_extended();
        sum = sum_extended_arcs<P>(end_arcs, extended_.get_updated());
      }
      (sum.exponent * Ring::shift_unit).store(logs);
      add_to_totals(sum.mantissa.log(), logs);
    });
  }

  /// Takes the steps of `window`: scaled if that is exact, and otherwise in extended range, to which it then
  /// also converts `scores`.
  Trace advance(const Window& window, Scores<Scalar>& scores, TableSelection selection, Scratch& scratch) {
    assert(window.width == width_ && (!selection.next_updated || direction_ == Direction::backward));
    return visit_pack_type<Scalar>(width_, [&]<class P>(std::type_identity<P>) {
      return this->template advance_packs<P>(window, scores, selection, scratch);
    });
  }

 private:
  template <class P>
  HMMKIT_INLINE static ExtendedRange<P> convert_scaled_to_extended(const P& scaled) {
    const ExtendedRange<P> extended = convert_to_extended(scaled);
    return {extended.mantissa, extended.exponent - unit_exponent};
  }

  template <class P>
  HMMKIT_KERNEL Trace advance_packs(const Window& window, Scores<Scalar>& scores, TableSelection selection,
                                    Scratch& scratch) {
    Trace trace;
    allocate_tables<P, &Table<Scalar>::mantissa>(window, selection, 1, trace, scratch);
    if (scores.log_factors != nullptr)
      this->template add_to_log_scales<P>(scores.log_factors, window.step_count, 1);
    if constexpr (is_vectorized<Scalar>) {
      if (!is_extended(scores.table) && try_scaled_steps<P>(window, scores, trace, scratch)) return trace;
    }
    switch_to_extended();
    make_extended(scores.table, *scores.scratch);
    allocate_tables<Exponent<P>, &Table<Scalar>::exponent>(window, selection, 0, trace, scratch);
    write_last_step<P>(extended_.mantissas.updated, window, trace.next_updated.mantissa);
    write_last_step<Exponent<P>>(extended_.exponents.updated, window, trace.next_updated.exponent);
    Sum* const shifts = scratch.take<Sum>(window.step_count * P::width);
    const ExtendedSweep<Scalar> sweep{.window = window,
                                      .direction = direction_,
                                      .scores = scores.table,
                                      .predictions = trace.predictions,
                                      .updated = trace.updated,
                                      .shifts = shifts};
    if (varying_ == nullptr) {
      sweep_extended<P>(op_, sweep, extended_, scratch);
    } else {
      varying_->run_extended_sweep(sweep, extended_, scratch);
    }
    this->template add_to_log_scales<Exponent<P>>(shifts, window.step_count, Ring::shift_unit);
    trace.shifts = {.extended = shifts};
    return trace;
  }

  /// Allocates one `Part`, mantissas or exponents, of the selected tables. Their padding rows get `padding`.
  template <class P, auto Part>
  HMMKIT_INLINE void allocate_tables(const Window& window, TableSelection selection,
                                     typename P::Scalar padding, Trace& trace, Scratch& scratch) const {
    using T = typename P::Scalar;
    const auto allocate_table = [&](Index extra_row_count) HMMKIT_LAMBDA {
      const Block<T> table = scratch.block<T>(window.row_count + extra_row_count, this->get_state_count());
      for (Index j = 0; P::width < lanes && j < table.cols(); ++j) {
        Pack<T, lanes>{padding}.store(&table(window.row_count - lanes, j));
        if (extra_row_count > 0) table(window.row_count, j) = padding;
      }
      return table;
    };
    if (selection.predictions) trace.predictions.*Part = allocate_table(0);
    if (!selection.updated && !selection.next_updated) return;
    const Block<T> updated = allocate_table(selection.next_updated ? lanes : 0);
    trace.updated.*Part = updated.middle_rows(0, window.row_count);
    if (selection.next_updated) trace.next_updated.*Part = updated.middle_rows(P::width, window.row_count);
  }

  /// Copies `vector` to the rows of the window's last step, unless `table` is empty.
  template <class P, class T = typename P::Scalar>
  HMMKIT_INLINE static void write_last_step(Span<T> vector, const Window& window, const Block<T> table) {
    for (Index j = 0; j < table.cols(); ++j)
      P::load(&vector[j * P::width]).store(&table((window.step_count - 1) * P::width, j));
  }

  /// The largest exponent of the extended-range prediction, and if `includes_updated` of the updated vector.
  template <class P>
  HMMKIT_INLINE Exponent<P> find_max_exponent(bool includes_updated) const {
    Exponent<P> maximum = std::numeric_limits<Sum>::lowest();
    const auto scan_vector = [&](const Span<Sum> exponents) HMMKIT_LAMBDA {
      this->template for_each_offset<P>(
          [&](Index offset) HMMKIT_LAMBDA { maximum = max(maximum, Exponent<P>::load(&exponents[offset])); });
    };
    scan_vector(extended_.exponents.prediction);
    if (includes_updated) scan_vector(extended_.exponents.updated);
    return maximum;
  }

  /// Whether a nonzero extended-range prediction would be below `floor` if 2^`max_exponent` became
  /// `scaled_unit`.
  template <class P>
  HMMKIT_INLINE bool has_prediction_below(Scalar floor, const Exponent<P>& max_exponent) const {
    constexpr Scalar min_mantissa = 0.25;
    Exponent<P> minimum = Scalar{0};
    this->template for_each_offset<P>([&](Index offset) HMMKIT_LAMBDA {
      minimum = min(minimum, exclude_log_zero(Exponent<P>::load(&extended_.exponents.prediction[offset]) -
                                              max_exponent));
    });
    return convert_to_linear(P{min_mantissa}, minimum + unit_exponent).reduce_min() < floor;
  }

  /// Writes the extended-range prediction to `scaled_`, and if `includes_updated` the updated vector, divided
  /// by 2^`shift`. Returns false if a prediction would be below `floor`.
  template <class P>
  HMMKIT_INLINE bool try_convert_to_scaled(Scalar floor, bool includes_updated, Exponent<P>& shift) const {
    shift = find_max_exponent<P>(includes_updated);
    if (has_prediction_below<P>(floor, shift)) return false;
    const auto convert_vector = [&](const ExtendedRange<Scalar*> input,
                                    const Span<Scalar> output) HMMKIT_LAMBDA {
      this->template for_each_offset<P>([&](Index offset) HMMKIT_LAMBDA {
        const ExtendedRange<P> entry = load_extended<P>(input, offset);
        convert_to_linear(entry.mantissa, (entry.exponent - shift) + unit_exponent).store(&output[offset]);
      });
    };
    convert_vector(extended_.get_prediction(), scaled_.prediction);
    if (includes_updated) convert_vector(extended_.get_updated(), scaled_.updated);
    return true;
  }

  /// Sweeps into `trial_`, and adopts the result only if it is exact.
  template <class P>
  HMMKIT_INLINE bool try_scaled_steps(const Window& window, const Scores<Scalar>& scores, Trace& trace,
                                      Scratch& scratch) {
    const Scalar floor = scores.has_near_underflow_scores ? Ring::near_underflow_floor : Ring::floor;
    Exponent<P> conversion_shift = Scalar{0};
    if (!is_scaled_) {
      if (!try_convert_to_scaled<P>(floor, !trace.next_updated.mantissa.empty(), conversion_shift))
        return false;
    } else if (floor > Ring::floor) {  // the previous window may have had the lower floor
      P minimum = floor;
      this->template for_each_offset<P>(
          [&](Index offset) HMMKIT_LAMBDA { minimum = min(minimum, P::load(&scaled_.prediction[offset])); });
      if (minimum.reduce_min() < floor) return false;
    }
    write_last_step<P>(scaled_.updated, window, trace.next_updated.mantissa);
    const Index state_count = this->get_state_count();
    const Index shift_count = divide_round_up(window.step_count, Ring::rescale_interval);
    const Sweep<Scalar> sweep{.order = {window.step_count, direction_},
                              .scores = make_step_table(scores.table.mantissa, window, state_count),
                              .predictions = make_step_table(trace.predictions.mantissa, window, state_count),
                              .updated = make_step_table(trace.updated.mantissa, window, state_count),
                              .shifts = scratch.take<Scalar>(shift_count * P::width),
                              .rescale_interval = Ring::rescale_interval,
                              .floor = floor};
    if (!this->template run_sweep<P>(window, sweep, {scaled_.prediction.data(), trial_, buffer_}, scratch))
      return false;

    std::swap(scaled_, trial_);
    Sum* const initial_shifts = scratch.take<Sum>(P::width);
    conversion_shift.store(initial_shifts);
    if (!std::exchange(is_scaled_, true))
      this->template add_to_log_scales<Exponent<P>>(initial_shifts, 1, Ring::shift_unit);
    (conversion_shift - unit_exponent).store(initial_shifts);
    this->template add_to_log_scales<P>(sweep.shifts, shift_count, Ring::shift_unit);
    trace.shifts = {.native = sweep.shifts, .interval = Ring::rescale_interval, .initial = initial_shifts};
    return true;
  }

  HMMKIT_INLINE void switch_to_extended() {
    if (!std::exchange(is_scaled_, false)) return;
    visit_pack_type<Scalar>(width_,
                            [&]<class P>(std::type_identity<P>) { convert_vectors_to_extended<P>(); });
  }

  template <class P>
  HMMKIT_KERNEL void convert_vectors_to_extended() const {
    const auto convert_vector = [&](const Span<Scalar> input,
                                    const ExtendedRange<Scalar*> output) HMMKIT_LAMBDA {
      this->template for_each_offset<P>([&](Index offset) HMMKIT_LAMBDA {
        store_extended(convert_scaled_to_extended(P::load(&input[offset])), output, offset);
      });
    };
    convert_vector(scaled_.prediction, extended_.get_prediction());
    convert_vector(scaled_.updated, extended_.get_updated());
  }

  ScaledVectors<Scalar> scaled_;
  ScaledVectors<Scalar> trial_;  // receives a sweep that may fail
  ExtendedVectors<Scalar> extended_;
  Scalar* buffer_;
  bool is_scaled_ = false;  // whether `scaled_` is current, rather than `extended_`
};

}  // namespace hmmkit::detail

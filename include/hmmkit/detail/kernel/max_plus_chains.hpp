// Max-plus chains between windows, and the choice of precision for each window.
#pragma once

#include <hmmkit/detail/kernel/chains.hpp>
#include <hmmkit/detail/kernel/deltas.hpp>
#include <hmmkit/detail/kernel/extended_max_plus.hpp>
#include <hmmkit/detail/kernel/scores.hpp>

namespace hmmkit::detail {

/// What `MaxPlusChains::advance` records of a window. A traceback reads across states, so each step's deltas
/// are contiguous: a pack for each state, and one for their maximum.
template <class Scalar>
struct MaxPlusTrace {
  DeltaPointer<Scalar> deltas;  // null unless `updated` was selected
  Index step_stride;
  Shifts<Scalar> shifts;

  [[nodiscard]] DeltaPointer<Scalar> get_deltas(Index step, Index lane = 0) const {
    return deltas + (step * step_stride + lane);
  }
};

template <class Scalar>
class MaxPlusChains : public ChainsBase<Scalar, MaxPlus<Scalar>> {
  using Ring = MaxPlus<Scalar>;
  using Base = ChainsBase<Scalar, Ring>;
  using Sum = Total<Scalar>;
  using Base::direction_, Base::log_scales_, Base::op_, Base::varying_, Base::width_;

 public:
  using Trace = MaxPlusTrace<Scalar>;

  MaxPlusChains(const LoweredTransition<Scalar>& transition, const VaryingWeights<Scalar>* varying,
                Direction direction, Index width, Scratch& scratch)
      : Base{transition, varying, direction, width},
        vectors_{this->template allocate_vectors<Sum>(scratch)},
        trial_{has_extended_max_plus<Scalar> ? this->template allocate_vectors<Scalar>(scratch)
                                             : VectorPair<Scalar>{}},
        buffer_{scratch.take<Scalar>(this->get_vector_size())} {}

  void load_all_lanes(const Snapshot<Sum>& snapshot) {
    this->copy_to_all_lanes(snapshot.get_max_plus(), vectors_);
    log_scales_.fill(0);
    is_trial_current_ = false;
  }

  void load_lane(Index lane, const Snapshot<Sum>& snapshot) {
    this->copy_to_lane(snapshot.get_max_plus(), vectors_, lane);
    log_scales_[lane] = 0;
    is_trial_current_ = false;
  }

  void store_lane(Index lane, const Snapshot<Sum>& snapshot) const {
    this->copy_from_lane(vectors_, lane, snapshot.get_max_plus());
  }

  void copy_vectors(const MaxPlusChains& other) {
    vectors_.copy_from(other.vectors_);
    log_scales_ = other.log_scales_;
    is_trial_current_ = false;
  }

  void undo_prediction() {
    std::copy_n(vectors_.updated.begin(), this->get_state_count() * width_, vectors_.prediction.begin());
    is_trial_current_ = false;
  }

  HMMKIT_KERNEL void compute_end_logs(Span<const Arc<Scalar>> end_arcs, Sum* logs) const {
    visit_pack_type<Scalar>(width_, [&]<class P>(std::type_identity<P>) HMMKIT_LAMBDA {
      sum_arcs<Ring, Exponent<P>>(end_arcs, vectors_.updated.data()).store(logs);
    });
  }

  /// Takes the steps of `window`: in `Scalar`, unless a state lags so far that they need `Sum`.
  Trace advance(const Window& window, const LogScores<Scalar>& scores, TableSelection selection,
                Scratch& scratch) {
    assert(window.width == width_ && !selection.predictions && !selection.next_updated);
    return visit_pack_type<Scalar>(width_, [&]<class P>(std::type_identity<P>) {
      return this->template advance_packs<P>(window, scores, selection.updated, scratch);
    });
  }

 private:
  template <class P>
  HMMKIT_KERNEL Trace advance_packs(const Window& window, const LogScores<Scalar>& scores, bool keeps_deltas,
                                    Scratch& scratch) {
    if constexpr (has_extended_max_plus<Scalar>) {
      if (!std::exchange(is_trial_current_, false)) {
        if (has_lagging_entry<P>(vectors_.prediction))
          return advance_extended<P>(window, scores, keeps_deltas, scratch);
        convert_vector<P>(vectors_.prediction, trial_.prediction);
      }
    }
    Sweep<Scalar> sweep = make_sweep<P>(window, scores, keeps_deltas, scratch);
    sweep.rescale_interval = scores.is_bounded ? Ring::rescale_interval : 1;
    sweep.floor = scores.may_lag ? Ring::floor : 0;
    if constexpr (has_extended_max_plus<Scalar>) {
      if (!this->template run_sweep<P>(window, sweep, {trial_.prediction.data(), trial_, buffer_}, scratch) ||
          (scores.may_end_lagging && has_lagging_entry<P>(trial_.updated))) {
        return advance_extended<P>(window, scores, keeps_deltas, scratch);
      }
      convert_vector<P>(trial_.prediction, vectors_.prediction);
      convert_vector<P>(trial_.updated, vectors_.updated);
      is_trial_current_ = true;
    } else {
      this->template run_sweep<P>(window, sweep, {vectors_.prediction.data(), vectors_, buffer_}, scratch);
    }
    const Index shift_count =
        scores.is_bounded ? divide_round_up(window.step_count, Ring::rescale_interval) : window.step_count;
    this->template add_to_log_scales<P>(sweep.shifts, shift_count, 1);
    return {{.native = sweep.updated.data},
            sweep.updated.step_stride,
            {.native = sweep.shifts, .interval = sweep.rescale_interval}};
  }

  template <class P>
  HMMKIT_NOINLINE Trace advance_extended(const Window& window, const LogScores<Scalar>& scores,
                                         bool keeps_deltas, Scratch& scratch) {
    const Sweep<Scalar, Sum> sweep = make_sweep<Exponent<P>>(window, scores, keeps_deltas, scratch);
    const Scratch::Scope scope{scratch};
    sweep_extended_max_plus<P, Scalar>(
        op_, sweep,
        varying_ == nullptr ? Block<Scalar>{} : varying_->compute_log_weights(window, direction_, scratch),
        vectors_);
    this->template add_to_log_scales<Exponent<P>>(sweep.shifts, window.step_count, 1);
    return {{.extended = sweep.updated.data}, sweep.updated.step_stride, {.extended = sweep.shifts}};
  }

  template <class P, class Entry = typename P::Scalar>
  HMMKIT_INLINE Sweep<Scalar, Entry> make_sweep(const Window& window, const LogScores<Scalar>& scores,
                                                bool keeps_deltas, Scratch& scratch) const {
    const Index step_stride = (this->get_state_count() + 1) * P::width;
    return {.order = {window.step_count, direction_},
            .scores = make_step_table(scores.table, window, this->get_state_count()),
            .updated = {keeps_deltas ? scratch.take<Entry>(window.step_count * step_stride) : nullptr,
                        step_stride, P::width},
            .shifts = scratch.take<Entry>(window.step_count * P::width)};
  }

  template <class P, class From, class To>
  HMMKIT_INLINE void convert_vector(const Span<From> input, const Span<To> output) const {
    this->template for_each_offset<P>([&](Index offset) HMMKIT_LAMBDA {
      convert_pack<To>(Pack<From, P::width>::load(&input[offset])).store(&output[offset]);
    });
  }

  /// Whether `vector` has a finite entry below `MaxPlus::floor`.
  template <class P, class T>
  HMMKIT_INLINE bool has_lagging_entry(const Span<T> vector) const {
    using Cell = Pack<T, P::width>;
    Cell minimum = T{0};
    this->template for_each_offset<P>([&](Index offset) HMMKIT_LAMBDA {
      minimum = min(minimum, exclude_log_zero(Cell::load(&vector[offset])));
    });
    return minimum.reduce_min() < Ring::floor;
  }

  MaxPlusVectors<Sum> vectors_;
  MaxPlusVectors<Scalar> trial_;  // if `has_extended_max_plus`, for a sweep that may fail
  Scalar* buffer_;
  bool is_trial_current_ = false;  // whether the prediction of `trial_` equals that of `vectors_`
};

}  // namespace hmmkit::detail

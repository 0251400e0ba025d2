// What the chains of both semirings have in common.
#pragma once

#include <hmmkit/detail/kernel/sweep.hpp>
#include <hmmkit/detail/kernel/varying.hpp>

namespace hmmkit::detail {

/// The tables that `advance` records for a window.
struct TableSelection {
  bool predictions = false;
  bool updated = false;
  bool next_updated = false;  // going backward, in sum-product; implies `updated`
};

/// The shifts that a sweep applied: a pack for each `interval` steps, in the order of the sweep.
template <class Scalar>
struct Shifts {
  const Scalar* native = nullptr;
  const Total<Scalar>* extended = nullptr;  // used instead, after extended-range steps
  Index interval = 1;                       // a power of two
  const Total<Scalar>* initial = nullptr;   // if not null, one more pack, which preceded the first step

  Total<Scalar> operator[](Index index) const { return native != nullptr ? native[index] : extended[index]; }
};

/// One chain, or a chain in every lane. Each holds its vectors divided by `exp(get_log_scale(lane))`.
/// `SumProductChains` and `MaxPlusChains` add the vectors, and have the same members to load, advance and
/// store them.
template <class S, class Ring>
class ChainsBase {
 public:
  using Scalar = S;
  using Sum = Total<Scalar>;
  static constexpr Semiring semiring = Ring::semiring;
  static constexpr Sum shift_unit = Ring::shift_unit;

  /// `varying` is null unless the transitions vary with time.
  ChainsBase(const LoweredTransition<Scalar>& transition, const VaryingWeights<Scalar>* varying,
             Direction direction, Index width)
      : op_{transition.get_operator(direction, semiring)},
        varying_{varying},
        direction_{direction},
        width_{width} {}

  void set_varying_weights(const VaryingWeights<Scalar>* varying) { varying_ = varying; }
  [[nodiscard]] Sum get_log_scale(Index lane) const { return log_scales_[lane]; }

 protected:
  [[nodiscard]] Index get_state_count() const { return op_.get_state_count(); }
  /// The size of a vector, padded to a whole pack.
  [[nodiscard]] Index get_vector_size() const {
    return round_up(get_state_count() * width_, lane_count<Scalar>);
  }

  template <class T>
  VectorPair<T> allocate_vectors(Scratch& scratch) const {
    return VectorPair<T>::make_view(scratch.take<T>(2 * get_vector_size()), get_vector_size());
  }

  /// Calls `visit(offset)` for the pack of each state in a vector.
  template <class P, class Visit>
  HMMKIT_INLINE void for_each_offset(const Visit& visit) const {
    assert(P::width == width_);
    for (Index offset = 0, end = get_state_count() * P::width; offset < end; offset += P::width)
      visit(offset);
  }

  // These copy between the vectors of a snapshot and those in the lanes.

  template <class T>
  HMMKIT_INLINE void copy_to_all_lanes(const VectorPair<Sum>& snapshot, const VectorPair<T>& vectors) const {
    assert(snapshot.prediction.size() == get_state_count());
    visit_pack_type<Scalar>(width_, [&]<class P>(std::type_identity<P>) HMMKIT_LAMBDA {
      for_each_vector(snapshot, vectors, [](Span<Sum> input, Span<T> output) HMMKIT_LAMBDA {
        for (Index j = 0; j < input.size(); ++j)
          Pack<T, P::width>{static_cast<T>(input[j])}.store(&output[j * P::width]);
      });
    });
  }
  template <class T>
  HMMKIT_INLINE void copy_to_lane(const VectorPair<Sum>& snapshot, const VectorPair<T>& vectors,
                                  Index lane) const {
    for_each_vector(snapshot, vectors, [lane, width = width_](Span<Sum> input, Span<T> output) HMMKIT_LAMBDA {
      for (Index j = 0; j < input.size(); ++j) output[j * width + lane] = static_cast<T>(input[j]);
    });
  }
  template <class T>
  HMMKIT_INLINE void copy_from_lane(const VectorPair<T>& vectors, Index lane,
                                    const VectorPair<Sum>& snapshot) const {
    for_each_vector(vectors, snapshot, [lane, width = width_](Span<T> input, Span<Sum> output) HMMKIT_LAMBDA {
      for (Index j = 0; j < output.size(); ++j) output[j] = input[j * width + lane];
    });
  }

  /// Returns false if the guard fails.
  template <class P>
  HMMKIT_INLINE bool run_sweep(const Window& window, const Sweep<Scalar>& sweep,
                               const SweepVectors<Scalar>& vectors, Scratch& scratch) const {
    return varying_ == nullptr ? dispatch_sweep<Ring, P>(op_, sweep, vectors)
                               : varying_->run_sweep(semiring, window, sweep, vectors, scratch);
  }

  /// Adds `unit` times the sum of `pack_count` packs to the log-scales.
  template <class P>
  HMMKIT_INLINE void add_to_log_scales(const typename P::Scalar* packs, Index pack_count, Sum unit) {
    Sum sums[P::width]{};
    for (Index i = 0; i < pack_count; ++i) add_to_totals(P::load(packs + i * P::width), sums);
    for_each_unrolled<P::width>(
        [&](std::size_t lane) HMMKIT_LAMBDA { log_scales_[static_cast<Index>(lane)] += sums[lane] * unit; });
  }

  Operator<Scalar> op_;
  const VaryingWeights<Scalar>* varying_;
  Direction direction_;
  Index width_;
  CheckedArray<Sum, lane_count<Scalar>> log_scales_{};
};

}  // namespace hmmkit::detail

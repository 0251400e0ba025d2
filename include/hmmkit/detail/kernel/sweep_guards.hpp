// What a sweep tracks to prove that its fast arithmetic was exact. Both guards have the same members.
#pragma once

#include <hmmkit/detail/kernel/semiring.hpp>

namespace hmmkit::detail {

/// Checks that no prediction is below `floor`.
template <class P>
class ScaledGuard {
  using Scalar = typename P::Scalar;

 public:
  HMMKIT_INLINE explicit ScaledGuard(Scalar floor) : floor_{floor} {}

  HMMKIT_INLINE void observe_entry(const P& prediction, const P& /*updated*/) {
    minimum_ = min(minimum_, prediction);
  }
  template <class Vector>
  HMMKIT_INLINE void observe_rescaling(const Vector& /*prediction*/) {}

  /// Returns false if the sweep is bound to fail.
  HMMKIT_INLINE bool finish_step(Index i, Scalar* /*maximum_output*/) {
    if (i > 1) return true;
    // The zeros of the input prediction are exact. A chain that produces its own zeros fails at the next
    // step.
    if (i == 1 && minimum_.reduce_min() < floor_) return false;
    minimum_ = infinity<Scalar>;
    return true;
  }

  template <class Vector>
  HMMKIT_INLINE bool finish_sweep(const Vector& prediction) {
    prediction.for_each_state([&](Index j) HMMKIT_LAMBDA { minimum_ = min(minimum_, prediction[j]); });
    return minimum_.reduce_min() >= floor_;
  }

 private:
  Scalar floor_;
  P minimum_ = infinity<Scalar>;
};

/// Records the maximum of each updated vector. If `has_extended_max_plus` and `floor` is not 0, it also
/// checks that no finite prediction is below `floor`: only at rescalings, since the scores between them are
/// bounded.
template <class P>
class MaxPlusGuard {
  using Scalar = typename P::Scalar;

 public:
  HMMKIT_INLINE explicit MaxPlusGuard(Scalar floor) : floor_{floor} {}

  HMMKIT_INLINE void observe_entry(const P& /*prediction*/, const P& updated) {
    maximum_ = max(maximum_, updated);
  }
  template <class Vector>
  HMMKIT_INLINE void observe_rescaling(const Vector& prediction) {
    if constexpr (has_extended_max_plus<Scalar>) {
      if (floor_ == 0) return;
      prediction.for_each_state(
          [&](Index j) HMMKIT_LAMBDA { min_finite_ = min(min_finite_, exclude_log_zero(prediction[j])); });
    }
  }

  HMMKIT_INLINE bool finish_step(Index /*i*/, Scalar* maximum_output) {
    if (maximum_output != nullptr) maximum_.store(maximum_output);
    maximum_ = -infinity<Scalar>;
    return true;
  }

  template <class Vector>
  HMMKIT_INLINE bool finish_sweep(const Vector& prediction) {
    observe_rescaling(prediction);
    return !has_extended_max_plus<Scalar> || min_finite_.reduce_min() >= floor_;
  }

 private:
  Scalar floor_;
  P maximum_ = -infinity<Scalar>;
  P min_finite_ = Scalar{0};
};

}  // namespace hmmkit::detail

// The kernel's interface to transitions that vary with time.
#pragma once

#include <hmmkit/detail/kernel/lowered_transition.hpp>
#include <hmmkit/detail/kernel/sweep_arguments.hpp>

namespace hmmkit::detail {

/// Gives each step of a window a weight for every arc, and runs the sweeps that use them. Only a program with
/// such transitions compiles those sweeps.
template <class Scalar>
class VaryingWeights {
 public:
  /// Fills `weights`, which has a column per arc, for the transitions that a sweep in `direction` takes after
  /// each row: those out of its step going forward, and those into it going backward. They are logarithms
  /// unless `as_probabilities`. Returns false if such a probability would be below the normal range.
  virtual bool fill_weights(const Window& window, Direction direction, bool as_probabilities,
                            Block<Scalar> weights, Scratch& scratch) const = 0;

  /// As `sweep_states` and `sweep_extended`.
  virtual bool run_sweep(Semiring semiring, const Window& window, const Sweep<Scalar>& sweep,
                         const SweepVectors<Scalar>& vectors, Scratch& scratch) const = 0;
  virtual void run_extended_sweep(const ExtendedSweep<Scalar>& sweep, const ExtendedVectors<Scalar>& vectors,
                                  Scratch& scratch) const = 0;

  /// Adds the statistics of the transitions out of the window's steps to `sums`. `next_updated` is beta times
  /// the scores, of the next step.
  virtual void count_transitions(const Window& window, Block<const Scalar> gamma, Table<Scalar> next_updated,
                                 Total<Scalar>* sums, Scratch& scratch) const = 0;

  [[nodiscard]] Block<Scalar> allocate_weights(const Window& window, Scratch& scratch) const {
    return scratch.block<Scalar>(window.row_count, pattern.get_weight_count());
  }
  [[nodiscard]] Block<Scalar> compute_log_weights(const Window& window, Direction direction,
                                                  Scratch& scratch) const {
    const Block<Scalar> weights = allocate_weights(window, scratch);
    fill_weights(window, direction, false, weights, scratch);
    return weights;
  }

  const LoweredTransition<Scalar>& pattern;  // lists the arcs

  VaryingWeights(const VaryingWeights&) = delete;
  VaryingWeights& operator=(const VaryingWeights&) = delete;

 protected:
  explicit VaryingWeights(const LoweredTransition<Scalar>& arcs) : pattern{arcs} { assert(arcs.is_sparse()); }
  ~VaryingWeights() = default;
};

}  // namespace hmmkit::detail

// The kernel's interface to the emissions.
#pragma once

#include <hmmkit/detail/kernel/window.hpp>

namespace hmmkit::detail {

/// An emission policy bound to data. Behind this interface the kernel is compiled once per scalar type.
template <class Scalar>
class Scorer {
 public:
  /// Fills `scores` with logarithms, or with probabilities if `as_probabilities`, which requires `has_table`.
  /// Returns the observations that it read, which stay in `scratch`.
  virtual const void* score(const Window& window, bool as_probabilities, Block<Scalar> scores,
                            Scratch& scratch) const = 0;

  bool has_table = false;                  // whether it has probabilities that are all valid in a scaled step
  bool has_near_underflow_scores = false;  // in that table; see `ScaledSum`
  Index dimension = 1;

 protected:
  Scorer() = default;
  Scorer(const Scorer&) = default;
  Scorer& operator=(const Scorer&) = default;
  ~Scorer() = default;
};

}  // namespace hmmkit::detail

// The inputs and outputs of a sweep over the steps of one window.
#pragma once

#include <hmmkit/detail/kernel/state_vectors.hpp>
#include <hmmkit/detail/kernel/table.hpp>

namespace hmmkit::detail {

/// A view of a table that has a pack for each step and column, in any layout. It may be empty.
template <class T>
struct StepTable {
  T* data = nullptr;
  Index step_stride = 0;
  Index column_stride = 0;

  [[nodiscard]] HMMKIT_INLINE bool empty() const { return data == nullptr; }
  [[nodiscard]] HMMKIT_INLINE T* get_pack(Index step, Index column = 0) const {
    return data + step * step_stride + column * column_stride;
  }
};

/// Sweeps index their tables without checks, so this asserts that `block` covers the window.
template <class T>
StepTable<T> make_step_table(const Block<T>& block, [[maybe_unused]] const Window& window,
                             [[maybe_unused]] Index state_count) {
  assert(block.empty() || (block.rows() >= window.step_count * window.width && block.cols() == state_count));
  return {block.data(), window.width, block.stride()};
}

/// The order of a window's steps.
struct StepOrder {
  Index step_count;
  Direction direction;

  /// The step of the window that comes i-th.
  [[nodiscard]] HMMKIT_INLINE Index get_step(Index i) const {
    return direction == Direction::forward ? i : step_count - 1 - i;
  }
};

/// For scaled sums or max-plus, with vectors of `Entry`.
template <class Scalar, class Entry = Scalar>
struct Sweep {
  StepOrder order;
  StepTable<Scalar> scores;
  StepTable<Entry> predictions{};  // if not empty, receives each step's; never in max-plus
  StepTable<Entry> updated{};  // likewise; in max-plus it has one more column, for the maximum of the step
  Entry* shifts;               // receives a pack for each rescaling, in the order of the sweep
  Index rescale_interval = 1;  // a power of two
  Scalar floor = 0;            // for the predictions; in max-plus, `MaxPlus::floor` or 0 for none
};

template <class Scalar>
struct SweepVectors {
  const Scalar* input;        // the first prediction, which may be that of `output`
  VectorPair<Scalar> output;  // receives the last vectors
  Scalar* buffer;             // has the capacity of one vector
};

/// For sums in extended range.
template <class Scalar>
struct ExtendedSweep {
  const Window& window;
  Direction direction;
  Table<Scalar> scores;
  Table<Scalar> predictions;  // as in `Sweep`
  Table<Scalar> updated;
  Total<Scalar>* shifts;  // receives an exponent for every step and chain
};

}  // namespace hmmkit::detail

// Access to Viterbi's deltas in the precision in which the sweep computed them. A traceback must compare in
// that precision, so that it resolves ties as the sweep did.
#pragma once

#include <hmmkit/core/scratch.hpp>
#include <hmmkit/detail/kernel/semiring.hpp>

namespace hmmkit::detail {

/// Points to deltas: `extended` if it is not null, and otherwise `native`.
template <class Scalar>
struct DeltaPointer {
  const Scalar* native = nullptr;
  const Total<Scalar>* extended = nullptr;

  /// Calls `visit` with the pointer that is in use.
  template <class Visit>
  HMMKIT_INLINE auto visit_pointer(const Visit& visit) const {
    if constexpr (has_extended_max_plus<Scalar>) {
      if (extended != nullptr) return visit(extended);
    }
    assert(native != nullptr);
    return visit(native);
  }

  HMMKIT_INLINE Total<Scalar> operator[](Index index) const {
    return visit_pointer([index](const auto* deltas) HMMKIT_LAMBDA { return Total<Scalar>{deltas[index]}; });
  }
  DeltaPointer operator+(Index offset) const {
    return extended != nullptr ? DeltaPointer{.extended = extended + offset}
                               : DeltaPointer{.native = native + offset};
  }
};

/// A contiguous row for each step: the deltas of the states, and then their maximum. The rows are in a
/// `Scratch`. Different threads may write different rows.
template <class Scalar>
class DeltaRows {
  using Sum = Total<Scalar>;
  static constexpr bool may_extend = has_extended_max_plus<Scalar>;

 public:
  DeltaRows(Index row_count, Index state_count, Scratch& scratch)
      : row_size_{state_count + 1},
        native_{scratch.take_span<Scalar>(row_count * row_size_)},
        extended_{may_extend ? scratch.take_span<Sum>(row_count * row_size_) : Span<Sum>{}},
        is_extended_{may_extend ? scratch.take_span<bool>(row_count) : Span<bool>{}} {}

  /// Copies `row_count` consecutive rows, whose entries are `stride` apart in `source`.
  void write_rows(Index first_row, Index row_count, const DeltaPointer<Scalar>& source, Index stride = 1) {
    const auto copy_entries = [&]<class T>(const T* input, Span<T> rows) {
      const Span<T> output = rows.subspan(first_row * row_size_, row_count * row_size_);
      if (stride == 1) std::copy_n(input, output.size(), output.begin());
      for (Index index = 0; stride > 1 && index < output.size(); ++index)
        output[index] = input[index * stride];
    };
    if constexpr (may_extend) {
      std::ranges::fill(is_extended_.subspan(first_row, row_count), source.extended != nullptr);
      if (source.extended != nullptr) return copy_entries(source.extended, extended_);
    }
    copy_entries(source.native, native_);
  }

  [[nodiscard]] HMMKIT_INLINE DeltaPointer<Scalar> get_row(Index row) const {
    if (may_extend && is_extended_[row]) return {.extended = &extended_[row * row_size_]};
    return {.native = &native_[row * row_size_]};
  }

 private:
  Index row_size_;
  Span<Scalar> native_;
  Span<Sum> extended_;
  Span<bool> is_extended_;
};

/// An owning copy of one row of `DeltaRows`.
template <class Scalar>
class SavedDeltas {
  using Sum = Total<Scalar>;

 public:
  explicit SavedDeltas(Index state_count)
      : native_(state_count + 1), extended_(has_extended_max_plus<Scalar> ? state_count + 1 : 0) {}

  void save_row(const DeltaPointer<Scalar>& row) {
    is_extended_ = row.extended != nullptr;
    if (is_extended_) {
      std::copy_n(row.extended, extended_.size(), extended_.data());
    } else {
      std::copy_n(row.native, native_.size(), native_.data());
    }
  }

  [[nodiscard]] DeltaPointer<Scalar> get_row() const {
    return {native_.data(), is_extended_ ? extended_.data() : nullptr};
  }
  Sum operator[](Index index) const {
    return has_extended_max_plus<Scalar> && is_extended_ ? extended_[index] : native_[index];
  }

 private:
  CheckedVector<Scalar> native_;
  CheckedVector<Sum> extended_;
  bool is_extended_ = false;
};

}  // namespace hmmkit::detail

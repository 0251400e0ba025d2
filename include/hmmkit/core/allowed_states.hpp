// Constraints on the hidden states: at each step, the states that a path may be in.
#pragma once

#include <algorithm>
#include <hmmkit/core/block.hpp>
#include <hmmkit/core/sequences.hpp>
#include <hmmkit/detail/core/observation.hpp>
#include <hmmkit/detail/core/span.hpp>

namespace hmmkit {

/// Step indices refer to the concatenation of all sequences. Default-constructed, it allows every state.
class AllowedStates {
 public:
  AllowedStates() = default;

  /// `labels` has a state for each step, or `missing` where it is unknown. It may have any type that data
  /// may.
  template <UnannotatedData D>
  AllowedStates(const D& labels) : has_value_{true} {
    detail::for_each_sequence(labels, [&]<class Element>(const detail::StridedView<Element>& sequence) {
      if (sequence.dimension != 1 && sequence.step_count > 0) {
        detail::throw_error<InvalidData>("labels has ", sequence.dimension, " columns, not 1");
      }
      if (Batch<D>) lengths_.push_back(sequence.step_count);
      for (Index t = 0; t < sequence.step_count; ++t) {
        const Element value = sequence.data[t * sequence.step_stride];
        const bool is_unknown = !std::same_as<Element, bool> && value == missing_as<Element>;
        entries_.push_back(is_unknown ? missing : detail::to_observation<int>(value));
        if (entries_.back() >= missing) continue;
        detail::throw_error<InvalidData>("labels[", entries_.size() - 1, "] is ", +value,
                                         "; expected a state index or hmmkit::missing");
      }
    });
  }

  /// Deleted, so that the compiler quotes the next line: it does not explain a failed implicit conversion.
  AllowedStates(const detail::CStringData auto&) = delete;  // pass a std::string_view or a std::span

  /// `table` has a row per step and a column per state, and is nonzero where the state is allowed.
  template <class Table>
  static AllowedStates mask(const Eigen::DenseBase<Table>& table) {
    if (table.cols() == 0) detail::throw_error<InvalidData>("the mask of allowed states has no columns");
    AllowedStates result;
    result.has_value_ = true;
    result.mask_column_count_ = table.cols();
    const auto& entries = table.eval();
    for (Index t = 0; t < table.rows(); ++t) {
      for (Index j = 0; j < table.cols(); ++j) result.entries_.push_back(entries(t, j) != 0 ? 1 : 0);
    }
    return result;
  }

  /// False if default-constructed.
  [[nodiscard]] bool has_value() const { return has_value_; }
  [[nodiscard]] Index get_step_count() const {
    return std::ssize(entries_) / std::max<Index>(mask_column_count_, 1);
  }
  /// `missing` if `step` has no label.
  [[nodiscard]] int get_label(Index step) const { return is_mask() ? missing : entries_[step]; }
  [[nodiscard]] bool is_allowed(Index step, Index state) const {
    if (is_mask()) return entries_[step * mask_column_count_ + state] != 0;
    return get_label(step) == missing || get_label(step) == state;
  }

  /// Whether `step` excludes any state.
  [[nodiscard]] bool is_constrained(Index step) const {
    if (!is_mask()) return get_label(step) != missing;
    const auto row = detail::Span{entries_}.subspan(step * mask_column_count_, mask_column_count_);
    return std::find(row.begin(), row.end(), 0) != row.end();
  }

  /// Writes `excluded_score` into a `row` of scores for each state that `step` excludes.
  template <class Scalar>
  void mask_scores(Index step, const Block<Scalar>& row, Scalar excluded_score) const {
    if (!is_mask() && get_label(step) == missing) return;
    for (Index j = 0; j < row.cols(); ++j) row(0, j) = is_allowed(step, j) ? row(0, j) : excluded_score;
  }

  /// The minimum number of states of a compatible model.
  [[nodiscard]] Index get_min_state_count() const {
    Index count = mask_column_count_;
    for (Index t = 0; t < get_step_count(); ++t) count = std::max(count, Index{get_label(t)} + 1);
    return count;
  }

  /// Throws `InvalidData` unless this matches a model with `state_count` states and the data's sequences.
  /// `offsets` has the first step of each sequence, and then the total step count.
  void check_compatible(Index state_count, std::span<const Index> offsets) const {
    if (!has_value_) return;
    check_lengths(offsets);
    for (Index t = 0; t < get_step_count(); ++t) {
      if (get_label(t) < state_count) continue;
      detail::throw_error<InvalidData>("labels[", t, "] is ", get_label(t), ", but the model has ",
                                       state_count, " states");
    }
    if (is_mask() && mask_column_count_ != state_count) {
      detail::throw_error<InvalidData>("labels are for ", mask_column_count_, " states, but the model has ",
                                       state_count);
    }
  }

 private:
  [[nodiscard]] bool is_mask() const { return mask_column_count_ > 0; }

  void check_lengths(detail::Span<const Index> offsets) const {
    for (Index s = 0; s < std::ssize(lengths_) && s + 1 < offsets.size(); ++s) {
      if (lengths_[s] == offsets[s + 1] - offsets[s]) continue;
      detail::throw_error<InvalidData>("labels: sequence ", s, " has ", lengths_[s],
                                       " steps, but that sequence of the data has ",
                                       offsets[s + 1] - offsets[s]);
    }
    if (get_step_count() == offsets.back()) return;
    detail::throw_error<InvalidData>(
        "labels has ", get_step_count(), " steps, but the data have ", offsets.back(),
        is_mask() && mask_column_count_ == offsets.back() ? "; the mask looks transposed: a row is a step"
                                                          : "");
  }

  bool has_value_ = false;
  Index mask_column_count_ = 0;           // 0 for labels
  detail::CheckedVector<int> entries_;    // the labels, or the mask in row-major order
  detail::CheckedVector<Index> lengths_;  // of each sequence, if the labels are a `Batch`
};

}  // namespace hmmkit

// Transitions stored as a sparse matrix.
#pragma once

#include <Eigen/SparseCore>
#include <hmmkit/detail/kernel/lowered_transition.hpp>
#include <hmmkit/detail/transition/sparse_distributions.hpp>

namespace hmmkit {

/// Transitions that never allocate an N x N array. An entry that is not stored has probability zero, also in
/// a matrix of logarithms. Training preserves the pattern of stored entries.
template <std::floating_point S>
class SparseTransition {
 public:
  using Scalar = S;
  using Storage = Eigen::SparseMatrix<Scalar, Eigen::RowMajor>;
  using Counts = Eigen::SparseMatrix<Total<Scalar>, Eigen::RowMajor>;

  explicit SparseTransition(const Storage& probabilities)
      : SparseTransition{make_entries(probabilities, false)} {}
  SparseTransition(FromLogs, const Storage& log_probabilities)
      : SparseTransition{make_entries(log_probabilities, true)} {}

  [[nodiscard]] Index states() const { return entries_.values.rows(); }
  [[nodiscard]] const Storage& probabilities() const& { return entries_.values; }
  [[nodiscard]] Storage probabilities() const&& { return probabilities(); }
  [[nodiscard]] const Storage& log_probabilities() const& { return entries_.logs; }
  [[nodiscard]] Storage log_probabilities() const&& { return log_probabilities(); }
  [[nodiscard]] const detail::LoweredTransition<Scalar>& get_lowered() const& { return lowered_; }
  [[nodiscard]] detail::LoweredTransition<Scalar> get_lowered() const&& { return get_lowered(); }

  [[nodiscard]] Scalar get_log_probability(Index from_state, Index to_state) const {
    const auto* const columns = entries_.logs.innerIndexPtr();
    const auto* const end = columns + entries_.get_row_offset(from_state + 1);
    const auto* const match = std::lower_bound(columns + entries_.get_row_offset(from_state), end, to_state);
    return match != end && *match == to_state ? entries_.logs.valuePtr()[match - columns]
                                              : -detail::infinity<Scalar>;
  }

  /// Calls `visit(column, probability, its logarithm)` for each stored entry of `row`, in order.
  template <class Visit>
  void for_each_row_entry(Index row, const Visit& visit) const {
    for (Index k = entries_.get_row_offset(row); k < entries_.get_row_offset(row + 1); ++k) {
      visit(Index{entries_.values.innerIndexPtr()[k]}, entries_.values.valuePtr()[k],
            entries_.logs.valuePtr()[k]);
    }
  }

  /// Sets `table` to zeros in the pattern of the matrix, without allocating if it has that pattern.
  template <class T>
  void assign_zeros(Eigen::SparseMatrix<T, Eigen::RowMajor>& table) const {
    if (!entries_.has_same_pattern(table)) table = entries_.values.template cast<T>();
    std::fill_n(table.valuePtr(), table.nonZeros(), T{0});
  }

  /// Normalises each row of the expected `counts`. A row whose counts are all zero is unchanged.
  [[nodiscard]] SparseTransition updated(const Counts& counts) const {
    return SparseTransition{entries_.updated(counts)};
  }

 private:
  template <class>
  friend struct Form;

  using Entries = detail::SparseDistributions<Scalar>;

  explicit SparseTransition(Entries entries)
      : entries_{std::move(entries)},
        lowered_{states(), entries_.values.nonZeros(),
                 [this](Index row, const auto& add) { this->for_each_row_entry(row, add); }} {}

  static Entries make_entries(const Storage& input, bool is_log_input) {
    return Entries::make_validated(input, is_log_input);
  }

  Entries entries_;
  detail::LoweredTransition<Scalar> lowered_;
};

}  // namespace hmmkit

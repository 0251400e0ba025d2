// Transitions stored as a dense matrix.
#pragma once

#include <hmmkit/detail/kernel/lowered_transition.hpp>
#include <hmmkit/detail/math/distributions.hpp>

namespace hmmkit {

/// Entry (i, j) is the probability of a transition from state i to state j. Zeros are detected and skipped,
/// so the time for a banded or sparse matrix is proportional to its nonzero entries.
template <std::floating_point S>
class DenseTransition {
 public:
  using Scalar = S;
  using Storage = Matrix<Scalar>;
  using Counts = Matrix<Total<Scalar>>;

  explicit DenseTransition(Storage probabilities)
      : DenseTransition{Rows{"transition", require_square(std::move(probabilities))}} {}
  DenseTransition(FromLogs, Storage log_probabilities)
      : DenseTransition{Rows{"transition", from_logs, require_square(std::move(log_probabilities))}} {}

  [[nodiscard]] Index states() const { return probabilities().rows(); }
  [[nodiscard]] const Storage& probabilities() const& { return rows_.get_probabilities(); }
  [[nodiscard]] Storage probabilities() const&& { return probabilities(); }
  [[nodiscard]] const Storage& log_probabilities() const& { return rows_.get_log_probabilities(); }
  [[nodiscard]] Storage log_probabilities() const&& { return log_probabilities(); }
  [[nodiscard]] const detail::LoweredTransition<Scalar>& get_lowered() const& { return lowered_; }
  [[nodiscard]] detail::LoweredTransition<Scalar> get_lowered() const&& { return get_lowered(); }

  [[nodiscard]] Scalar get_log_probability(Index from_state, Index to_state) const {
    return log_probabilities()(from_state, to_state);
  }

  /// Calls `visit(column, probability, its logarithm)` for each entry of `row`, in order.
  template <class Visit>
  void for_each_row_entry(Index row, const Visit& visit) const {
    for (Index j = 0; j < states(); ++j) visit(j, probabilities()(row, j), log_probabilities()(row, j));
  }

  /// Sets `table` to zeros in the shape of the matrix, without allocating if it has that shape.
  template <class T>
  void assign_zeros(Matrix<T>& table) const {
    table.setZero(states(), states());
  }

  /// Normalises each row of the expected `counts`. A row whose counts are all zero is unchanged.
  [[nodiscard]] DenseTransition updated(const Counts& counts) const {
    return DenseTransition{rows_.updated(counts)};
  }

 private:
  template <class>
  friend struct Form;

  using Rows = detail::Distributions<Storage>;

  explicit DenseTransition(Rows rows)
      : rows_{std::move(rows)}, lowered_{rows_.get_probabilities(), rows_.get_log_probabilities()} {}

  static Storage require_square(Storage matrix) {
    if (matrix.rows() != matrix.cols()) {
      detail::throw_error<InvalidModel>("transition is ", matrix.rows(), " x ", matrix.cols(),
                                        ", not square");
    }
    return matrix;
  }

  Rows rows_;
  detail::LoweredTransition<Scalar> lowered_;
};

}  // namespace hmmkit

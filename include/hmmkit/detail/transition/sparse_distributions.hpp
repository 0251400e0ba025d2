// The sparse counterpart of `Distributions`, for a square transition matrix.
#pragma once

#include <Eigen/SparseCore>
#include <hmmkit/detail/math/distributions.hpp>
#include <numeric>

namespace hmmkit::detail {

/// Two compressed matrices with the same sparsity pattern.
template <class Scalar>
struct SparseDistributions {
  using Storage = Eigen::SparseMatrix<Scalar, Eigen::RowMajor>;
  using Sum = Total<Scalar>;

  Storage values;
  Storage logs;

  /// Throws `InvalidModel` unless `input` is a transition matrix, of logarithms if `is_log_input`.
  static SparseDistributions make_validated(const Storage& input, bool is_log_input) {
    const Index state_count = input.rows();
    if (state_count != input.cols() || state_count == 0) {
      throw_error<InvalidModel>("transition is ", state_count, " x ", input.cols(),
                                state_count == input.cols() ? ", so it has no states" : ", not square");
    }
    SparseDistributions result{input, input};
    result.values.makeCompressed();
    result.logs.makeCompressed();
    Scalar* const probabilities = result.values.valuePtr();
    Scalar* const log_values = result.logs.valuePtr();
    const auto* const columns = result.values.innerIndexPtr();
    Vector<Sum> row_sums = Vector<Sum>::Zero(state_count);
    Vector<Sum> column_totals = row_sums;
    for (Index i = 0; i < state_count; ++i) {
      for (Index k = result.get_row_offset(i); k < result.get_row_offset(i + 1); ++k) {
        if (is_log_input) probabilities[k] = std::exp(log_values[k]);
        check_weight(probabilities[k], log_values[k], "transition(", i, ", ", columns[k], ")");
        row_sums(i) += probabilities[k];
        column_totals(columns[k]) += probabilities[k];
      }
    }
    for (Index i = 0; i < state_count; ++i) {
      if (!is_unit_sum(row_sums(i))) {
        reject_row_sum(
            "transition", i, row_sums(i),
            std::all_of(column_totals.data(), column_totals.data() + state_count, is_unit_sum<Sum>));
      }
      const Index offset = result.get_row_offset(i);
      renormalize_row<Scalar>(row_sums(i), result.get_row_offset(i + 1) - offset, 1, probabilities + offset,
                              is_log_input ? log_values + offset : nullptr);
    }
    if (!is_log_input) compute_logs(probabilities, input.nonZeros(), log_values);
    return result;
  }

  /// The index of the first stored entry of `row`, or for the row count the number of stored entries.
  [[nodiscard]] Index get_row_offset(Index row) const {
    assert(row >= 0 && row <= values.rows());
    return values.outerIndexPtr()[row];
  }

  template <class Table>
  [[nodiscard]] bool has_same_pattern(const Table& table) const {
    return table.rows() == values.rows() && table.cols() == values.cols() && table.isCompressed() &&
           std::equal(values.outerIndexPtr(), values.outerIndexPtr() + values.rows() + 1,
                      table.outerIndexPtr()) &&
           std::equal(values.innerIndexPtr(), values.innerIndexPtr() + values.nonZeros(),
                      table.innerIndexPtr());
  }

  /// Normalises each row of `counts`, which has this pattern. A row whose counts are all zero is unchanged.
  [[nodiscard]] SparseDistributions updated(const Eigen::SparseMatrix<Sum, Eigen::RowMajor>& counts) const {
    if (!has_same_pattern(counts)) {
      throw_error<InvalidData>("the transition counts are ", counts.rows(), " x ", counts.cols(), " with ",
                               counts.nonZeros(),
                               " stored entries; expected the model's compressed pattern, ", values.rows(),
                               " x ", values.cols(), " with ", values.nonZeros());
    }
    SparseDistributions result = *this;
    for (Index i = 0; i < values.rows(); ++i) {
      const Index offset = get_row_offset(i);
      const Span<const Sum> row{counts.valuePtr() + offset, get_row_offset(i + 1) - offset};
      const Sum sum = std::accumulate(row.begin(), row.end(), Sum{0});
      const Sum min_count = *std::min_element(row.begin(), row.end());
      if (!(min_count >= 0 && sum < infinity<Sum>)) reject_count_row(i, min_count, sum);
      if (sum == 0) continue;
      const Span<Scalar> probabilities{result.values.valuePtr() + offset, row.size()};
      for (Index k = 0; k < row.size(); ++k) probabilities[k] = static_cast<Scalar>(row[k] / sum);
      compute_logs(probabilities.data(), row.size(), result.logs.valuePtr() + offset);
    }
    return result;
  }
};

}  // namespace hmmkit::detail

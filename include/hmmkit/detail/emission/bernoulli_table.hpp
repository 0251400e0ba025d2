// The probability of every bit pattern of a few Bernoulli columns.
#pragma once

#include <bit>
#include <cassert>
#include <hmmkit/detail/emission/row_layout.hpp>
#include <hmmkit/detail/simd/transpose.hpp>

namespace hmmkit::detail {

/// A table with a row per state and a column per bit pattern. Bit d of a pattern is the value in column d.
template <std::floating_point S>
class BernoulliTable {
 public:
  /// The table has 2^dimension columns, so it stays empty for a larger dimension.
  static constexpr Index max_dimension = 12;

  /// `probabilities` has the probability of a 1, with a row per state and a column per coordinate.
  explicit BernoulliTable(const Matrix<S>& probabilities) {
    if (probabilities.cols() > max_dimension) return;
    table_.resize(probabilities.rows(), Index{1} << probabilities.cols());
    min_log_probability_ = 0;
    for (Index j = 0; j < table_.rows(); ++j) {
      table_(j, 0) = 1;
      S state_minimum = 0;
      for (Index d = 0, bit = 1; d < probabilities.cols(); ++d, bit *= 2) {
        const S p = probabilities(j, d);
        for (Index pattern = 0; pattern < bit; ++pattern) {
          table_(j, bit + pattern) = table_(j, pattern) * p;
          table_(j, pattern) *= 1 - p;
        }
        if (const S smaller = std::min(p, 1 - p); smaller > 0) state_minimum += std::log(smaller);
      }
      min_log_probability_ = std::min(min_log_probability_, state_minimum);
    }
  }

  [[nodiscard]] bool empty() const { return table_.size() == 0; }
  /// The logarithm of the smallest nonzero probability, or -infinity if the table is empty.
  [[nodiscard]] S get_min_log_probability() const { return min_log_probability_; }

  /// Writes the probability of each row of `x` in each state. Rows that the table does not cover are computed
  /// from `probabilities`, the argument of the constructor.
  void compute_probabilities(const Matrix<S>& probabilities, Observations<int> x, Block<S> output,
                             Scratch& scratch) const {
    if (!empty()) {
      const int* const patterns = compute_patterns(x, scratch);
      const Block<const S> table = table_;
      gather_rows([=](Index r) { return table.data(patterns[r]); }, output);
    }
    for (Index r = 0; (x.any_missing || empty()) && r < x.rows(); ++r) {
      if (!empty() && count_missing<int>(x, r) == 0) continue;
      for (Index j = 0; j < output.cols(); ++j) {
        output(r, j) = 1;
        for (Index d = 0; d < x.cols(); ++d) {
          if (!is_missing(x(r, d)))
            output(r, j) *= x(r, d) == 1 ? probabilities(j, d) : 1 - probabilities(j, d);
        }
      }
    }
  }

  /// If few rows of `x` contain a 1, adds the weight of each 1 in column d to column d of `statistics`, and
  /// returns true. Otherwise it adds nothing and returns false.
  bool try_accumulate_sparse(Observations<int> x, Block<const S> weights, Block<Total<S>> statistics,
                             Scratch& scratch) const {
    if (x.any_missing || empty() || x.cols() < min_sparse_dimension) return false;
    const int* const patterns = compute_patterns(x, scratch);
    const Span<Index> nonzero_rows = scratch.take_span<Index>(x.rows());
    Index nonzero_count = 0;
    for (Index r = 0; r < x.rows(); ++r) {
      nonzero_rows[nonzero_count] = r;
      nonzero_count += patterns[r] != 0 ? 1 : 0;
    }
    if (min_rows_per_nonzero * nonzero_count > x.rows()) return false;
    for (const Index r : nonzero_rows.subspan(0, nonzero_count)) {
      for (auto bits = static_cast<unsigned>(patterns[r]); bits != 0; bits &= bits - 1) {
        Total<S>* const sums = statistics.data(std::countr_zero(bits));
        for (Index j = 0; j < weights.cols(); ++j) sums[j] += weights(r, j);
      }
    }
    return true;
  }

 private:
  // With fewer columns, or with a 1 in more of the rows, the dense matrix product is used.
  static constexpr Index min_sparse_dimension = 6;
  static constexpr Index min_rows_per_nonzero = 4;

  /// The bit pattern of each row. A missing value counts as 1.
  HMMKIT_KERNEL static const int* compute_patterns(const Block<const int> x, Scratch& scratch) {
    assert(x.cols() <= max_dimension);
    constexpr int lanes = lane_count<S>;
    int* const patterns = scratch.take<int>(x.rows(), 0);
    for (Index d = 0; d < x.cols(); ++d) {
      for (Index r = 0; r < x.rows(); r += lanes) {
        store_generated<lanes>(patterns + r, [&](std::size_t k) HMMKIT_LAMBDA {
          return (patterns + r)[k] | ((&x(r, d))[k] & 1) << d;
        });
      }
    }
    return patterns;
  }

  Matrix<S> table_;
  S min_log_probability_ = -infinity<S>;
};

}  // namespace hmmkit::detail

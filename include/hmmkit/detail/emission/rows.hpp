// Passes rows to an emission policy, so that a policy without `handles_missing` receives no missing values.
#pragma once

#include <hmmkit/core/error.hpp>
#include <hmmkit/detail/emission/row_layout.hpp>

namespace hmmkit::detail {

/// The rows of a block that count as fully missing, and a copy of the block in which a complete row
/// replaces each of them.
template <class T>
class MissingRows {
 public:
  MissingRows(Block<const T> x, Index dimension, Scratch& scratch)
      : row_indices_{scratch.take_span<Index>(x.rows())}, substituted_{scratch.block<T>(x.rows(), x.cols())} {
    Index complete_row = 0;
    for (Index r = 0; r < x.rows(); ++r) {
      if (count_missing(x, r) == 0) {
        complete_row = r;
        continue;
      }
      const Index missing_count = count_missing(x.middle_cols(0, dimension), r);
      if (missing_count > 0 && missing_count < dimension) {
        throw_error<InvalidData>("data: a step has ", missing_count, " of its ", dimension,
                                 " values missing; expected none or all, since the emission policy does not "
                                 "handle partly missing steps");
      }
      row_indices_[missing_row_count_++] = r;
    }
    for (Index d = 0; d < x.cols(); ++d) {
      std::copy_n(x.data(d), x.rows(), substituted_.data(d));
      for (Index k = 0; k < missing_row_count_; ++k) substituted_(row_indices_[k], d) = x(complete_row, d);
    }
  }

  [[nodiscard]] bool has_all_rows() const { return missing_row_count_ == substituted_.rows(); }
  [[nodiscard]] Observations<T> get_substituted_block() const { return {substituted_}; }

  template <class Scalar>
  void overwrite_rows(Block<Scalar> block, Scalar value) const {
    for (Index j = 0; j < block.cols(); ++j) {
      for (Index k = 0; k < missing_row_count_; ++k) block(row_indices_[k], j) = value;
    }
  }

 private:
  Span<Index> row_indices_;
  Index missing_row_count_ = 0;
  Block<T> substituted_;
};

/// Calls `fill(rows)` to write `output`. Without `handles_missing`, a missing row gets `neutral_value`.
template <EmissionPolicy E, class Fill>
void fill_observed_rows(const E& emission, Observations<typename E::Observation> x,
                        Block<typename E::Scalar> output, typename E::Scalar neutral_value, Scratch& scratch,
                        const Fill& fill) {
  if constexpr (!HandlesMissing<E>) {
    if (x.any_missing) {
      const MissingRows<typename E::Observation> missing_rows{x, emission.dimension(), scratch};
      if (!missing_rows.has_all_rows()) fill(missing_rows.get_substituted_block());
      return missing_rows.overwrite_rows(output, neutral_value);
    }
  }
  fill(x);
}

/// `score`, `look_up` and `accumulate`, for rows that may have missing values.
template <EmissionPolicy E, class T = typename E::Observation>
void score_rows(const E& emission, Observations<T> x, Block<typename E::Scalar> scores, Scratch& scratch) {
  fill_observed_rows(emission, x, scores, 0, scratch,
                     [&](Observations<T> rows) { emission.score(rows, scores, scratch); });
}

template <TableEmission E, class T = typename E::Observation>
void look_up_rows(const E& emission, Observations<T> x, Block<typename E::Scalar> probabilities,
                  Scratch& scratch) {
  fill_observed_rows(emission, x, probabilities, 1, scratch,
                     [&](Observations<T> rows) { emission.look_up(rows, probabilities, scratch); });
}

template <class T>
Block<T> copy_to_scratch(Block<const T> block, Scratch& scratch) {
  const Block<T> copy = scratch.block<T>(block.rows(), block.cols());
  for (Index j = 0; j < block.cols(); ++j) std::copy_n(block.data(j), block.rows(), copy.data(j));
  return copy;
}

template <LearnableEmission E>
void accumulate_rows(const E& emission, Observations<typename E::Observation> x,
                     Block<const typename E::Scalar> weights, Block<Total<typename E::Scalar>> statistics,
                     Scratch& scratch) {
  if constexpr (!HandlesMissing<E>) {
    if (x.any_missing) {
      const MissingRows<typename E::Observation> missing_rows{x, emission.dimension(), scratch};
      if (missing_rows.has_all_rows()) return;
      const Block<typename E::Scalar> masked_weights = copy_to_scratch(weights, scratch);
      missing_rows.overwrite_rows(masked_weights, typename E::Scalar{0});
      weights = masked_weights;
      x = missing_rows.get_substituted_block();
    }
  }
  emission.accumulate(x, weights, statistics, scratch);
}

}  // namespace hmmkit::detail

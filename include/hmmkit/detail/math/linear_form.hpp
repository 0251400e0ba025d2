// Log-densities that are linear in some terms of the observation, as those of exponential families are.
#pragma once

#include <hmmkit/detail/math/column_products.hpp>
#include <vector>

namespace hmmkit::detail {

template <class To, class From>
HMMKIT_KERNEL void copy_converted(const Block<const From> input, const Block<To> output) {
  constexpr int lanes = lane_count<std::common_type_t<To, From, double>>;
  for (Index j = 0; j < input.cols(); ++j) {
    for (Index r = 0; r < input.rows(); r += lanes) {
      store_generated<lanes>(&output(r, j),
                             [&](std::size_t k) HMMKIT_LAMBDA { return static_cast<To>((&input(r, j))[k]); });
    }
  }
}

/// Returns `block` itself if `To` is its type, and otherwise a converted copy in `scratch`.
template <class To, class From>
Block<const To> convert_block(Block<const From> block, Scratch& scratch) {
  if constexpr (std::same_as<To, From>) {
    return block;
  } else {
    const Block<To> copy = scratch.block<To>(block.rows(), block.cols());
    copy_converted(block, copy);
    return copy;
  }
}

/// Calls `fill_scores` with a block of at least `double` precision, for terms that nearly cancel.
template <class Scalar, class FillScores>
void score_in_total_precision(Block<Scalar> scores, Scratch& scratch, const FillScores& fill_scores) {
  if constexpr (std::same_as<Scalar, Total<Scalar>>) {
    fill_scores(scores);
  } else {
    const Block<Total<Scalar>> total_scores = scratch.block<Total<Scalar>>(scores.rows(), scores.cols());
    fill_scores(total_scores);
    copy_converted<Scalar, Total<Scalar>>(total_scores, scores);
  }
}

/// output += terms. A single column of `terms` is added to every column.
template <class Scalar>
HMMKIT_KERNEL void add_block(const Block<const Scalar> terms, const Block<Scalar> output) {
  using P = Pack<Scalar>;
  for (Index j = 0; j < output.cols(); ++j) {
    const Scalar* const input = terms.data(terms.cols() == 1 ? 0 : j);
    for (Index r = 0; r < output.rows(); r += P::width)
      (P::load(&output(r, j)) + P::load(input + r)).store(&output(r, j));
  }
}

/// A matrix of coefficients with a row per term and a column per state. A coefficient of -infinity gives
/// -infinity where its term is positive, and adds nothing where it is 0.
template <class Real>
class LinearForm {
 public:
  LinearForm() = default;
  explicit LinearForm(Matrix<Real> coefficients) : coefficients_{std::move(coefficients)} {
    for (Index index = 0; index < coefficients_.size(); ++index) {
      if (coefficients_(index) > -infinity<Real>) continue;
      coefficients_(index) = 0;
      infinite_indices_.push_back(index);
    }
  }

  /// values = terms * coefficients.
  HMMKIT_KERNEL void evaluate(const Block<const Real> terms, const Block<Real> values) const {
    using P = Pack<Real>;
    const Index depth = coefficients_.rows();
    const Tiling tiling{values.cols()};
    for (Index r = 0; r < terms.rows(); r += P::width) {
      Real* output = &values(r, 0);
      multiply_panel(Arithmetic{}, &terms(r, 0), terms.stride(), coefficients_.data(), depth, depth, tiling,
                     [&](const P& sum)
                         HMMKIT_LAMBDA { sum.store(std::exchange(output, output + values.stride())); });
    }
    for (const Index index : infinite_indices_) {
      const Real* const term = terms.data(index % depth);
      Real* const value = values.data(index / depth);
      for (Index r = 0; r < terms.rows(); ++r) value[r] = term[r] > 0 ? -infinity<Real> : value[r];
    }
  }

 private:
  Matrix<Real> coefficients_;
  std::vector<Index> infinite_indices_;
};

}  // namespace hmmkit::detail

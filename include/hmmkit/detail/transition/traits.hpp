// Distinguishes constant from time-varying transitions, and states what the library requires of the latter.
#pragma once

#include <hmmkit/core/support.hpp>
#include <hmmkit/detail/transition/pattern.hpp>
#include <hmmkit/transition/dense.hpp>
#include <hmmkit/transition/sparse.hpp>

namespace hmmkit::detail {

/// The constant transition type for a dense or sparse Eigen matrix.
template <class Storage, class Scalar = typename Storage::Scalar>
using TransitionFor = std::conditional_t<std::derived_from<Storage, Eigen::SparseMatrixBase<Storage>>,
                                         SparseTransition<Scalar>, DenseTransition<Scalar>>;

/// A summary of one column of the inputs, over the steps that use it.
struct InputRange {
  double centre = 0;  // a typical value, robust to outliers
  double lowest = infinity<double>;
  double highest = -infinity<double>;
};

/// Transitions whose matrix depends on a row of inputs. `Base` is the constant transition type of one step.
///
/// - `get_input_dimension()` is the number of input columns, each within `support(column)`. If it is 0, a row
///   is the sequence index and the step index, or zeros where its weights will not be used.
/// - `compute_weights(input_rows, as_probabilities, weights)` is `VaryingWeights::fill_weights` for a block
/// of rows.
/// - `accumulate` adds to a table of sums, with a row per arc and `get_sum_column_count()` columns.
///   `collect_counts()` converts that table to `Counts`, and `updated` is the M-step.
template <class T>
concept VaryingTransition = requires(const T& transition) {
  typename T::Base;
  typename T::Input;
  transition.get_pattern();
};

template <class T>
struct InputType : std::type_identity<Index> {};
template <VaryingTransition T>
struct InputType<T> : std::type_identity<typename T::Input> {};
template <class T>
using InputOf = typename InputType<T>::type;

/// The value of `transition` for one `row` of inputs.
template <VaryingTransition T>
typename T::Base make_constant_transition(const T& transition, const typename T::Input* row,
                                          Index column_count) {
  using Scalar = typename T::Scalar;
  Scratch scratch;
  const auto input_rows = scratch.block<typename T::Input>(lane_count<Scalar>, column_count);
  for (Index d = 0; d < column_count; ++d) {
    std::fill_n(input_rows.data(d), input_rows.rows(), 0);
    input_rows(0, d) = row[d];
  }
  const ArcPattern<Scalar>& pattern = transition.get_pattern();
  const Block<Scalar> log_weights = scratch.block<Scalar>(input_rows.rows(), pattern.get_arc_count());
  transition.compute_weights(input_rows, false, log_weights);
  return {from_logs, pattern.template make_matrix<typename T::Base::Storage>(
                         log_weights.data(), log_weights.stride(), -infinity<Scalar>)};
}

}  // namespace hmmkit::detail

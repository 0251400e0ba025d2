// The requirements of fitting on an emission policy, beyond `LearnableEmission`. Only `blank` is mandatory.
#pragma once

#include <hmmkit/detail/core/span.hpp>
#include <hmmkit/detail/emission/blank_arguments.hpp>
#include <hmmkit/emission/concepts.hpp>
#include <span>
#include <string_view>

namespace hmmkit {

/// Statistics of the finite values in one column of the data. If there are none, every member is 0.
struct ColumnSummary {
  Index count = 0;
  double mean = 0;
  double variance = 0;
  double lowest = 0;
  double highest = 0;
  double held_out_highest = 0;  ///< of any other data that the model must be able to score
};

/// An entry for each column. The data have not yet been checked against the policy's support.
using DataSummary = std::span<const ColumnSummary>;

/// The options of a policy that declares none.
struct NoOptions {};

/// `E::Options`, an aggregate with defaults, if the policy has one.
template <class E>
using EmissionOptions = typename detail::OptionsOrDefault<E, NoOptions>::type;

/// Can be fitted from data alone. `E::blank(states, summary, options)` returns a policy that fits the data
/// roughly and gives no observation probability 0. Its states may be identical: the library makes them differ
/// by partitioning the observations among them and calling `accumulate` and `updated`.
template <class E>
concept FittableEmission =
    LearnableEmission<E> && requires(Index states, DataSummary summary, const EmissionOptions<E>& options) {
      { E::blank(states, summary, options) } -> std::same_as<E>;
    };

/// Declares by `static constexpr bool categorical = true` that its values are unordered labels.
template <class E>
concept CategoricalEmission = EmissionPolicy<E> && E::categorical;

/// Can have its states sorted. `locations()` has a row per state, and rows are compared column by column.
/// State j of `reordered(order)` is state `order[j]` of this policy; `order` may repeat a state.
template <class E>
concept SortableEmission = EmissionPolicy<E> && requires(const E& emission, std::span<const Index> order) {
  { emission.locations() } -> std::convertible_to<Matrix<typename E::Scalar>>;
  { emission.reordered(order) } -> std::same_as<E>;
};

/// The matrix whose row j is row `order[j]` of `matrix`, as `reordered` needs it.
template <class Scalar>
Matrix<Scalar> reorder_rows(const Matrix<Scalar>& matrix, std::span<const Index> order) {
  Matrix<Scalar> result(std::ssize(order), matrix.cols());
  for (Index k = 0; k < result.cols(); ++k) {
    for (Index j = 0; j < result.rows(); ++j) result(j, k) = matrix(detail::Span{order}[j], k);
  }
  return result;
}

/// Parameters of one kind in one state.
struct ParameterGroup {
  std::string_view name;  ///< identifies the group in `frozen`
  Index free = 0;         ///< the number of free parameters
  bool shared = false;    ///< whether the group is tied across all states
};

/// Can count its parameters, for AIC and BIC. `parameters(state)` lists the same groups for every state.
template <class E>
concept CountableEmission = EmissionPolicy<E> && requires(const E& emission, Index state) {
  { emission.parameters(state) } -> std::convertible_to<std::vector<ParameterGroup>>;
};

/// The constraints on an update. `held(state, group)` is true if that group of `parameters` is frozen.
struct Held {
  Block<const int> flags{};
  std::span<const ColumnConstraint> columns{};  ///< one for each column, or none
  /// Empty, or a variance for each `SpreadEstimate` that the update must reach even if the likelihood
  /// decreases. Fits with collapsed states are ranked by the result.
  Block<const double> forced_variances{};

  [[nodiscard]] bool operator()(Index state, Index group) const {
    return !flags.empty() && flags(state, group) != 0;
  }
  [[nodiscard]] double get_forced_variance(Index row, Index column) const {
    return row < forced_variances.rows() && column < forced_variances.cols() ? forced_variances(row, column)
                                                                             : 0;
  }
  [[nodiscard]] Held with_flags(Block<const int> new_flags) const {
    return {new_flags, columns, forced_variances};
  }
  [[nodiscard]] const ColumnConstraint& get_constraint(Index column) const {
    static const ColumnConstraint unconstrained;
    return column < std::ssize(columns) ? detail::Span{columns}[column] : unconstrained;
  }
};

/// Takes a `Held` as the third argument of `updated`.
template <class E>
concept ConstrainableEmission =
    LearnableEmission<E> &&
    requires(const E& emission, Block<const Total<typename E::Scalar>> statistics, UpdateReport& report) {
      { emission.updated(statistics, report, Held{}) } -> std::same_as<E>;
    };

/// Can freeze some groups of a state while it fits the others. Any policy can have entire states frozen.
template <class E>
concept FreezableEmission = ConstrainableEmission<E> && CountableEmission<E>;

/// Could estimate a probability of 0 for a value only because it was never observed. `outcomes()` has a row
/// for each of a few pseudo-observations that prevent this if every state gives them a small weight.
template <class E>
concept SmoothableEmission = LearnableEmission<E> && requires(const E& emission) {
  { emission.outcomes() } -> std::convertible_to<Matrix<double>>;
};

}  // namespace hmmkit

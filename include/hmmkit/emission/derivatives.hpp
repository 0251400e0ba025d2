// The requirements of gradients, standard errors and Baum's Q function on an emission policy.
#pragma once

#include <hmmkit/detail/emission/sensitivities.hpp>
#include <hmmkit/emission/concepts.hpp>
#include <numbers>
#include <span>
#include <string>

namespace hmmkit {

/// The values that a table of parameters may take.
enum class Domain {
  any,
  positive,
  not_negative,
  distribution,  ///< Each row sums to one.
  covariance,    ///< Symmetric, positive definite matrices, stacked vertically.
  fixed,         ///< Any values, which training does not change.
};

/// Parameters of one kind. Unless they are `shared`, each state has an equal number of consecutive rows.
template <std::floating_point Real>
struct ParameterTable {
  std::string name;  ///< identifies the table in `frozen`
  Domain domain = Domain::any;
  Matrix<Real> values{};
  Matrix<Real> logs{};  ///< Optional, for distributions: exact where `values` underflow.
  /// Optional, for `Domain::any`: the scale of each parameter, such as a standard deviation.
  Matrix<Real> units{};
  bool shared = false;
};

/// Has parameters with derivatives.
///
/// - `parameter_tables()` lists them, and `with_parameters(tables)` is the policy with other values.
/// - `derivatives(statistics)` gives a matrix for each table: the derivatives of the weighted log-scores
///   of the data that `statistics` summarises. They are with respect to the logarithm where the domain is
///   `positive`, `not_negative` or `distribution`. For a distribution they are thus the expected counts.
template <class E>
concept DifferentiableEmission =
    LearnableEmission<E> && requires(const E& emission, Block<const Total<typename E::Scalar>> statistics,
                                     const std::vector<ParameterTable<Total<typename E::Scalar>>>& tables) {
      { emission.parameter_tables() } -> std::same_as<std::remove_cvref_t<decltype(tables)>>;
      { emission.with_parameters(tables) } -> std::same_as<E>;
      { emission.derivatives(statistics) } -> std::same_as<std::vector<Matrix<Total<typename E::Scalar>>>>;
    };

/// Whether a probability or a rate is so small that its expected counts may not determine its derivative.
template <std::floating_point Scalar>
bool is_near_zero(Total<Scalar> parameter) {
  return parameter < std::numeric_limits<Scalar>::epsilon();
}

/// The derivatives of the log-likelihood with respect to each row's probability in each state.
template <std::floating_point Scalar>
struct Sensitivities {
  using Sum = Total<Scalar>;

  /// One derivative times exp(`log_factor`). Either factor alone may overflow. It is 0 for a padding row.
  Sum operator()(Index row, Index state, Sum log_factor = 0) const {
    if (log_divisors != nullptr) log_factor -= log_divisors[row];
    return mantissas(row, state) * std::exp(exponents(row, state) * std::numbers::ln2_v<Sum> + log_factor);
  }

  /// All the derivatives in the linear domain, or an empty block if some are too large for it.
  Block<const Scalar> convert_to_linear_domain(Scratch& scratch) const {
    if (log_divisors != nullptr) return {};
    return detail::convert_sensitivities(mantissas, exponents, scratch);
  }

  Block<const Scalar> mantissas;
  Block<const Scalar> exponents;
  const Scalar* log_divisors;
};

/// Has derivatives for parameters that may be 0. `add_faint_derivatives(x, sensitivities, sums, scratch)`
/// adds the contribution of the rows of `x` to `sums`, a matrix for each table, at least for the parameters
/// that satisfy `is_near_zero`.
template <class E>
concept NearZeroDifferentiableEmission =
    DifferentiableEmission<E> &&
    requires(const E& emission, Observations<typename E::Observation> x,
             const Sensitivities<typename E::Scalar>& sensitivities,
             std::span<Matrix<Total<typename E::Scalar>>> sums,
             Scratch& scratch) { emission.add_faint_derivatives(x, sensitivities, sums, scratch); };

/// Can score data from their statistics: `expected_score(statistics)` is the weighted sum of their
/// log-scores, without any term that does not depend on the parameters.
template <class E>
concept SufficientEmission =
    LearnableEmission<E> && requires(const E& emission, Block<const Total<typename E::Scalar>> statistics) {
      { emission.expected_score(statistics) } -> std::convertible_to<Total<typename E::Scalar>>;
    };

}  // namespace hmmkit

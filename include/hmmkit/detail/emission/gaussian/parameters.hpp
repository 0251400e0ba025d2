// The validated parameters of a Gaussian emission, and the layout of its statistics.
#pragma once

#include <hmmkit/core/error.hpp>
#include <hmmkit/detail/emission/gaussian/density.hpp>
#include <hmmkit/emission/covariance_type.hpp>
#include <hmmkit/emission/fitting_concepts.hpp>

namespace hmmkit::detail {

/// Indices of the parameter groups, in the order of `Gaussian::parameters`.
inline constexpr Index gaussian_mean_group = 0;
inline constexpr Index gaussian_covariance_group = 1;

/// The members are read-only after construction, which derives `density` from the others.
template <class Scalar>
struct GaussianParameters {
  using Sum = Total<Scalar>;

  /// Reads `input_covariances` for a full or tied `input_type`, else `input_variances`. Throws
  /// `InvalidModel`.
  GaussianParameters(Covariance input_type, Matrix<Scalar> input_means, Matrix<Scalar> input_variances,
                     std::vector<Matrix<Scalar>> input_covariances)
      : type{input_type},
        means{std::move(input_means)},
        variances{std::move(input_variances)},
        covariances{std::move(input_covariances)} {
    if (means.size() == 0) throw_error<InvalidModel>("means is empty");
    check_entries("means", means, -infinity<Scalar>, ", but it must be finite");
    if (!is_correlated()) {
      check_shape("variances", variances, get_state_count());
      check_entries("variances", variances, 0, ", but a variance must be positive and finite");
      density = {means, variances};
      return;
    }
    std::vector<Matrix<Sum>> factors(covariances.size());
    for (Index j = 0; j < std::ssize(factors); ++j) Span{factors}[j] = check_and_factorize(j);
    variances.resize(get_state_count(), get_dimension());
    for (Index j = 0; j < get_state_count(); ++j) {
      for (Index d = 0; d < get_dimension(); ++d) variances(j, d) = get_covariance(j)(d, d);
    }
    density = {means, factors};
  }

  [[nodiscard]] Index get_state_count() const { return means.rows(); }
  [[nodiscard]] Index get_dimension() const { return means.cols(); }
  [[nodiscard]] bool is_correlated() const { return type == Covariance::full || type == Covariance::tied; }

  /// Requires `is_correlated()`.
  [[nodiscard]] const Matrix<Scalar>& get_covariance(Index state) const {
    return Span{covariances}[type == Covariance::tied ? 0 : state];
  }
  /// The covariance matrix of `state`, for any type.
  [[nodiscard]] Matrix<Scalar> make_covariance(Index state) const {
    if (is_correlated()) return get_covariance(state);
    Matrix<Scalar> matrix = Matrix<Scalar>::Zero(get_dimension(), get_dimension());
    for (Index d = 0; d < get_dimension(); ++d) matrix(d, d) = variances(state, d);
    return matrix;
  }

  /// The parameters of an emission whose state j is `states[j]`.
  [[nodiscard]] GaussianParameters select_states(std::span<const Index> states) const {
    std::vector<Matrix<Scalar>> matrices;
    if (type == Covariance::tied) matrices = covariances;
    if (type == Covariance::full) {
      for (const Index state : states) matrices.push_back(get_covariance(state));
    }
    return {type, reorder_rows(means, states), reorder_rows(variances, states), std::move(matrices)};
  }

  /// One `Moments` of all coordinates if they are correlated, else one for each coordinate.
  [[nodiscard]] MomentColumns get_moment_columns() const {
    return {0, is_correlated() ? get_dimension() : 1, is_correlated() ? 1 : get_dimension()};
  }
  /// The `Moments` in `row` of `statistics` that contain coordinate d.
  template <class T>
  [[nodiscard]] Moments<T> get_moments(Block<T> statistics, Index row, Index d) const {
    return {statistics, row, is_correlated() ? 0 : d * Moments<T>::size(1), get_moment_columns().dimension};
  }

  Covariance type;
  Matrix<Scalar> means;
  Matrix<Scalar> variances;                 // in the shape of `means`, for every type
  std::vector<Matrix<Scalar>> covariances;  // one per state, one for all, or none
  GaussianDensity<Scalar> density;

 private:
  /// The asymmetry of a covariance that is accepted, in units of correlation. It allows for decimal input.
  static constexpr double symmetry_tolerance = 1e-5;

  void check_shape(const char* name, const Matrix<Scalar>& matrix, Index row_count) const {
    if (matrix.rows() == row_count && matrix.cols() == get_dimension()) return;
    throw_error<InvalidModel>(name, " is ", matrix.rows(), " x ", matrix.cols(), ", but means is ",
                              get_state_count(), " x ", get_dimension(), ", so it must be ", row_count, " x ",
                              get_dimension());
  }

  /// Throws unless every entry is finite and greater than `lower_bound`.
  static void check_entries(const char* name, const Matrix<Scalar>& matrix, Scalar lower_bound,
                            const char* requirement) {
    for (Index i = 0; i < matrix.rows(); ++i) {
      for (Index d = 0; d < matrix.cols(); ++d) {
        if (matrix(i, d) > lower_bound && matrix(i, d) < infinity<Scalar>) continue;
        throw_error<InvalidModel>(name, "(", i, ", ", d, ") is ", matrix(i, d), requirement);
      }
    }
  }

  /// Checks `covariances[index]`, makes it exactly symmetric, and returns its Cholesky factor.
  Matrix<Sum> check_and_factorize(Index index) {
    Matrix<Scalar>& matrix = Span{covariances}[index];
    const std::string name =
        type == Covariance::tied ? "covariance" : "covariances[" + std::to_string(index) + "]";
    check_shape(name.c_str(), matrix, get_dimension());
    check_entries(name.c_str(), matrix, -infinity<Scalar>, ", but it must be finite");
    for (Index d = 0; d < get_dimension(); ++d) {
      for (Index e = 0; e < d; ++e) {
        const Scalar asymmetry = matrix(e, d) - matrix(d, e);
        if (std::abs(asymmetry) >
            static_cast<Scalar>(symmetry_tolerance) * std::sqrt(matrix(d, d)) * std::sqrt(matrix(e, e))) {
          throw_error<InvalidModel>(name, " is not symmetric: entry (", d, ", ", e, ") is ", matrix(d, e),
                                    " and entry (", e, ", ", d, ") is ", matrix(e, d));
        }
        matrix(e, d) = matrix(d, e) += asymmetry / 2;
      }
    }
    Matrix<Sum> factor = compute_cholesky_factor(matrix);
    if (factor.size() == 0) throw_error<InvalidModel>(name, " is not positive definite");
    return factor;
  }
};

}  // namespace hmmkit::detail

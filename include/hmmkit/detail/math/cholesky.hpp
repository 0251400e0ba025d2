// Cholesky factors of small covariance matrices, with a callback that may replace each pivot.
#pragma once

#include <cassert>
#include <cmath>
#include <hmmkit/core/block.hpp>

namespace hmmkit::detail {

/// Overwrites the lower triangle of `matrix` with its Cholesky factor. Pivot d, the variance of coordinate
/// d given those before it, is replaced by `adjust_pivot(d, pivot)`. Returns false if a pivot is not positive
/// and finite.
template <class Real, class AdjustPivot>
bool factorize_in_place(Block<Real> matrix, const AdjustPivot& adjust_pivot) {
  assert(matrix.rows() <= matrix.cols());
  for (Index d = 0; d < matrix.rows(); ++d) {
    for (Index k = 0; k < d; ++k) {
      const Real factor = matrix(d, k);
      for (Index e = d; e < matrix.rows(); ++e) matrix(e, d) -= matrix(e, k) * factor;
    }
    const Real pivot = adjust_pivot(d, matrix(d, d));
    if (!(pivot > 0 && pivot < infinity<Real>)) return false;
    matrix(d, d) = std::sqrt(pivot);
    for (Index e = d + 1; e < matrix.rows(); ++e) matrix(e, d) /= matrix(d, d);
  }
  return true;
}

/// The Cholesky factor of `covariance`, in at least double precision; empty if it is not positive definite.
template <class Scalar>
Matrix<Total<Scalar>> compute_cholesky_factor(const Matrix<Scalar>& covariance) {
  Matrix<Total<Scalar>> factor = covariance.template cast<Total<Scalar>>();
  if (!factorize_in_place<Total<Scalar>>(factor, [](Index, Total<Scalar> pivot) { return pivot; }))
    factor.resize(0, 0);
  return factor;
}

/// Forward substitution on `values`, in place, with the leading `size` rows and columns of `factor`.
template <class Real>
void solve_lower_triangular(std::type_identity_t<Block<const Real>> factor, Index size, Real* values) {
  assert(size <= factor.rows() && size <= factor.cols());
  for (Index d = 0; d < size; ++d) {
    values[d] /= factor(d, d);
    for (Index e = d + 1; e < size; ++e) values[e] -= factor(e, d) * values[d];
  }
}

/// Overwrites `values` with the solution x of `factor` * transpose(`factor`) * x = `values`.
template <class Real>
void solve_factorized_system(std::type_identity_t<Block<const Real>> factor, Real* values) {
  solve_lower_triangular(factor, factor.rows(), values);
  for (Index d = factor.rows() - 1; d >= 0; --d) {
    for (Index e = d + 1; e < factor.rows(); ++e) values[d] -= factor(e, d) * values[e];
    values[d] /= factor(d, d);
  }
}

/// The dot product of two rows or columns. Eigen's is slower to compile, and triggers false warnings in GCC
/// 12 with AVX-512.
template <class A, class B>
typename A::Scalar compute_dot_product(const A& a, const B& b) {
  assert(a.size() <= b.size());
  typename A::Scalar sum = 0;
  for (Index k = 0; k < a.size(); ++k) sum += a.coeff(k) * b.coeff(k);
  return sum;
}

/// The inverse of a covariance's Cholesky factor.
template <class Scalar>
Matrix<Total<Scalar>> compute_whitening_matrix(const Matrix<Scalar>& covariance) {
  const Matrix<Total<Scalar>> factor = compute_cholesky_factor(covariance);
  Matrix<Total<Scalar>> inverse = Matrix<Total<Scalar>>::Identity(factor.rows(), factor.rows());
  for (Index e = 0; e < factor.rows(); ++e) solve_lower_triangular(factor, factor.rows(), &inverse(0, e));
  return inverse;
}

/// transpose(`outer`) * `inner` * `outer`, for a symmetric `inner`.
template <class Real>
Matrix<Real> apply_congruence(const Matrix<Real>& inner, const Matrix<Real>& outer) {
  const Index size = inner.rows();
  const auto multiply_transposed = [size](const Matrix<Real>& a, const Matrix<Real>& b) {
    Matrix<Real> product(size, size);
    for (Index e = 0; e < size; ++e) {
      for (Index d = 0; d < size; ++d) product(d, e) = compute_dot_product(a.col(d), b.col(e));
    }
    return product;
  };
  return multiply_transposed(outer, multiply_transposed(inner, outer));
}

}  // namespace hmmkit::detail

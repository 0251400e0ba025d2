// The long-run mean of the observations in each state, by which `fit` sorts the states.
#pragma once

#include <hmmkit/detail/emission/marginals.hpp>
#include <hmmkit/detail/emission/row_layout.hpp>
#include <hmmkit/emission/marginals.hpp>

namespace hmmkit::detail {

/// Replaces the intercepts c in `means` by the solution m of m = c + slopes * (m, ..., m). With a unit root
/// there is none, and they become NaN.
template <class Sum, class Scalar>
void solve_fixed_point(const Matrix<Scalar>& slopes, Vector<Sum>& means) {
  const Index size = means.size();
  assert(slopes.rows() == size);
  Matrix<Sum> system = Matrix<Sum>::Identity(size, size);
  for (Index index = 0; index < slopes.size(); ++index) system(index % (size * size)) -= slopes(index);
  // Gauss-Jordan elimination with partial pivoting. Eigen's LU would add to every program's compile time.
  for (Index d = 0; d < size; ++d) {
    Index pivot_row = d;
    for (Index e = d; e < size; ++e)
      pivot_row = std::abs(system(e, d)) > std::abs(system(pivot_row, d)) ? e : pivot_row;
    for (Index k = 0; k < size; ++k) std::swap(system(d, k), system(pivot_row, k));
    std::swap(means(d), means(pivot_row));
    for (Index e = 0; e < size; ++e) {
      if (e == d) continue;
      const Sum factor = system(e, d) / system(d, d);
      for (Index k = d; k < size; ++k) system(e, k) -= factor * system(d, k);
      means(e) -= factor * means(d);
    }
  }
  for (Index d = 0; d < size; ++d) means(d) = system(d, d) != 0 ? means(d) / system(d, d) : missing_as<Sum>;
}

/// A row per state: the limiting means of the observations while the chain stays in it. They are taken from
/// `fallback` if `E` is not a `ForecastableEmission`, and where they do not exist.
template <EmissionPolicy E, class Scalar = typename E::Scalar>
Matrix<Scalar> compute_process_means(const E& emission, Matrix<Scalar> fallback) {
  if constexpr (ForecastableEmission<E>) {
    constexpr Total<Scalar> max_value = std::numeric_limits<Scalar>::max();
    Vector<Total<Scalar>> means(emission.dimension());
    for (Index j = 0; j < emission.states() && fallback.cols() == means.size(); ++j) {
      for (Index d = 0; d < means.size(); ++d) means(d) = emission.marginal(j, d).mean;
      if (get_emission_lookback(emission) > 0) solve_fixed_point(get_emission_slopes(emission, j), means);
      for (Index d = 0; d < means.size(); ++d) {
        if (!std::isnan(means(d)))
          fallback(j, d) = static_cast<Scalar>(std::clamp(means(d), -max_value, max_value));
      }
    }
  }
  return fallback;
}

}  // namespace hmmkit::detail

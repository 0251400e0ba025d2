// A mixture's scores and responsibilities, from the scores of the components of one state.
#pragma once

#include <hmmkit/detail/emission/row_layout.hpp>
#include <hmmkit/detail/math/special.hpp>
#include <hmmkit/emission/fitting_concepts.hpp>

namespace hmmkit::detail {

/// `component_scores` has a column per component of `state`. With `ComputeResponsibilities`, overwrites it
/// with the responsibilities times `row_weights`. Otherwise writes its log-sum-exp to `scores`.
template <bool ComputeResponsibilities, class Scalar>
HMMKIT_KERNEL void combine_components(const Matrix<Scalar>& log_weights, Index state,
                                      const Block<Scalar> component_scores, const Scalar* row_weights,
                                      Scalar* scores, Scratch& scratch) {
  using P = Pack<Scalar>;
  assert(component_scores.cols() == log_weights.cols());
  const Index row_count = component_scores.rows();
  Scalar* const maxima = scratch.take<Scalar>(row_count, -infinity<Scalar>);
  Scalar* const sums = scratch.take<Scalar>(row_count, 0);
  for (Index m = 0; m < component_scores.cols(); ++m) {
    const P log_weight = log_weights(state, m);
    for (Index r = 0; r < row_count; r += P::width) {
      const P joint_score = P::load(&component_scores(r, m)) + log_weight;
      joint_score.store(&component_scores(r, m));
      max(joint_score, P::load(maxima + r)).store(maxima + r);
    }
  }
  for (Index m = 0; m < component_scores.cols(); ++m) {
    for (Index r = 0; r < row_count; r += P::width) {
      const P shifted_score = P::load(&component_scores(r, m)) - detail::clamp_to_finite(P::load(maxima + r));
      const MantissaExponent<P> extended_term =
          compute_split_exp(max(shifted_score, -max_reducible_log<Scalar>));
      const P term = detail::convert_to_linear(extended_term.mantissa, extended_term.exponent);
      if constexpr (ComputeResponsibilities) term.store(&component_scores(r, m));
      (P::load(sums + r) + term).store(sums + r);
    }
  }
  for (Index r = 0; r < row_count; r += P::width) {
    const P sum = max(P::load(sums + r), Scalar{1});  // it is less only if no component is possible
    if constexpr (ComputeResponsibilities) {
      const P factor = P::load(row_weights + r) / sum;
      for (Index m = 0; m < component_scores.cols(); ++m)
        (P::load(&component_scores(r, m)) * factor).store(&component_scores(r, m));
    } else {
      (P::load(maxima + r) + compute_shifted_log<0>(sum)).store(scores + r);
    }
  }
}

/// Sets a row of `output` to zero if the first `dimension` values in that row of `x` are all missing.
template <class Observation, class Scalar>
void clear_unobserved_rows(Observations<Observation> x, Index dimension, Block<Scalar> output) {
  for (Index r = 0; x.any_missing && r < x.rows(); ++r) {
    if (!is_missing(x(r, 0)) || count_missing(x.middle_cols(0, dimension), r) < dimension) continue;
    for (Index j = 0; j < output.cols(); ++j) output(r, j) = 0;
  }
}

/// Scores the rows of `x` as if each component were a Gaussian with a different center. The centers are
/// evenly spaced in the first non-constant column, and follow a golden-ratio sequence in the others.
template <class Observation, class Scalar>
void compute_symmetry_breaking_scores(Span<const ColumnSummary> columns, Observations<Observation> x,
                                      Block<Scalar> component_scores) {
  constexpr double center_range = 3;  // in standard deviations, so that the centers cover most of the data
  constexpr double max_z_score = 3;   // limits the influence of outliers
  constexpr double inverse_golden_ratio = 0.618034;
  const auto varying_count = static_cast<double>(
      std::ranges::count_if(columns, [](const ColumnSummary& column) { return column.variance > 0; }));
  for (Index m = 0; m < component_scores.cols(); ++m) {
    std::fill_n(component_scores.data(m), x.rows(), Scalar{0});
    double phase = (static_cast<double>(m) + 0.5) / static_cast<double>(component_scores.cols());
    for (Index d = 0; d < columns.size(); ++d) {
      const ColumnSummary& column = columns[d];
      if (!(column.variance > 0)) continue;
      const double center = center_range * (std::fmod(phase, 1.0) - 0.5) / std::sqrt(varying_count);
      phase += inverse_golden_ratio * static_cast<double>(m + 1);
      for (Index r = 0; r < x.rows(); ++r) {
        if (is_missing(x(r, d))) continue;
        const double z = std::clamp((static_cast<double>(x(r, d)) - column.mean) / std::sqrt(column.variance),
                                    -max_z_score, max_z_score);
        component_scores(r, m) += static_cast<Scalar>(center * (z - center / 2));
      }
    }
  }
}

}  // namespace hmmkit::detail

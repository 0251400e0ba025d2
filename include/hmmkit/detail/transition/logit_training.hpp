// The E-step and the M-step of a `LogitTransition`.
#pragma once

#include <hmmkit/detail/math/column_products.hpp>
#include <hmmkit/detail/transition/logit_counts.hpp>
#include <hmmkit/detail/transition/traits.hpp>

namespace hmmkit::detail {

/// Stores the index of each state's outgoing arc with the largest `get_weight(arc_index)`. The M-step moves
/// the other arcs relative to it: the bound on the curvature is tightest for the most probable arc.
template <class Scalar, class GetWeight>
void select_reference_arcs(const ArcPattern<Scalar>& pattern, const GetWeight& get_weight,
                           std::vector<Index>& reference_arcs) {
  const auto has_smaller_weight = [&](const Arc<Scalar>& left, const Arc<Scalar>& right) {
    return get_weight(left.index) < get_weight(right.index);
  };
  reference_arcs.clear();
  for (Index i = 0; i < pattern.get_state_count(); ++i) {
    const auto arcs = pattern.get_outgoing_arcs(i);
    reference_arcs.push_back(std::max_element(arcs.begin(), arcs.end(), has_smaller_weight)->index);
  }
}

/// Fills `terms` with 1, the centred covariates and their pairwise products, in the order of `Moments`.
template <class Scalar>
HMMKIT_KERNEL void compute_covariate_terms(const Block<const Scalar> input_rows, const InputRange* ranges,
                                           const Block<Scalar> terms) {
  using P = Pack<Scalar>;
  for (Index r = 0; r < input_rows.rows(); r += P::width) {
    P{Scalar{1}}.store(&terms(r, 0));
    for (Index d = 0, column = 1 + input_rows.cols(); d < input_rows.cols(); ++d) {
      const P deviation = P::load(&input_rows(r, d)) - static_cast<Scalar>(ranges[d].centre);
      deviation.store(&terms(r, 1 + d));
      for (Index e = 0; e <= d; ++e) (deviation * P::load(&terms(r, 1 + e))).store(&terms(r, column++));
    }
  }
}

/// Writes the derivative with respect to each logit to `gradients`, and adds the `posteriors` to
/// `expected_counts`. Replaces each of `probabilities` by a bound on the curvature: the diagonal entry of the
/// Hessian plus the magnitudes of the entries for the other non-reference arcs.
template <class Scalar>
HMMKIT_KERNEL void differentiate_logits(const ArcPattern<Scalar>& pattern, Span<const Index> reference_arcs,
                                        const Block<const Scalar> posteriors,
                                        const Block<Scalar> probabilities, const Block<Scalar> gradients,
                                        Total<Scalar>* expected_counts) {
  using P = Pack<Scalar>;
  for (Index i = 0; i < pattern.get_state_count(); ++i) {
    const auto arcs = pattern.get_outgoing_arcs(i);
    for (Index r = 0; r < posteriors.rows(); r += P::width) {
      P state_posterior = Scalar{0};
      for (const auto& arc : arcs) state_posterior = state_posterior + P::load(&posteriors(r, arc.index));
      const P reference = P::load(&probabilities(r, reference_arcs[i]));
      for (const auto& arc : arcs) {
        const P probability = P::load(&probabilities(r, arc.index));
        const P expected = probability * state_posterior;
        const P complement = Scalar{1} - probability;
        (P::load(&posteriors(r, arc.index)) - expected).store(&gradients(r, arc.index));
        (expected * max(complement + complement - reference, reference)).store(&probabilities(r, arc.index));
      }
    }
    for (const auto& arc : arcs)
      expected_counts[arc.index] += sum_column(posteriors.data(arc.index), posteriors.rows());
  }
}

/// Adds to `sums` the columns of `LogitCounts::table`, as raw sums over the centred covariates. Overwrites
/// `probabilities`.
template <class Scalar, class Sum = Total<Scalar>>
void accumulate_logit_sums(const ArcPattern<Scalar>& pattern, Span<const Index> reference_arcs,
                           Block<const Scalar> input_rows, const InputRange* ranges,
                           Block<const Scalar> posteriors, Block<Scalar> probabilities, Block<Sum> sums,
                           Scratch& scratch) {
  using Counts = LogitCounts<Sum>;
  const Index covariate_count = input_rows.cols();
  assert(sums.cols() == Counts::get_column_count(covariate_count));
  const Block<Scalar> terms = scratch.block<Scalar>(input_rows.rows(), Moments<Sum>::size(covariate_count));
  const Block<Scalar> gradients = scratch.block<Scalar>(posteriors.rows(), posteriors.cols());
  compute_covariate_terms(input_rows, ranges, terms);
  differentiate_logits(pattern, reference_arcs, posteriors, probabilities, gradients, sums.data());
  add_column_products<Scalar>(gradients, terms.middle_cols(0, 1 + covariate_count),
                              sums.middle_cols(Counts::gradient_column, 1 + covariate_count), scratch);
  add_column_products<Scalar>(probabilities, terms,
                              sums.middle_cols(Counts::get_moments_column(covariate_count), terms.cols()),
                              scratch);
}

/// Converts the `sums` of `accumulate_logit_sums` to `counts`, which already has their shape, and undoes the
/// centring.
template <class Scalar, class Sum>
void convert_logit_sums(Block<const Sum> sums, const InputRange* ranges, LogitCounts<Sum>& counts) {
  constexpr Index gradient_column = LogitCounts<Sum>::gradient_column;
  const Index covariate_count = counts.get_covariate_count();
  const Index moments_column = LogitCounts<Sum>::get_moments_column(covariate_count);
  assert(sums.rows() == counts.table.rows() && sums.cols() == counts.table.cols());
  std::copy_n(sums.data(), counts.table.size(), counts.table.data());
  for (Index d = covariate_count - 1; d >= 0; --d) {
    counts.lowest(d) = ranges[d].lowest;
    counts.highest(d) = ranges[d].highest;
    const Sum centre = static_cast<Scalar>(ranges[d].centre);
    for (Index arc_index = 0; arc_index < sums.rows(); ++arc_index) {
      counts.table(arc_index, gradient_column + 1 + d) += centre * sums(arc_index, gradient_column);
      const Moments<Sum> moments{counts.table, arc_index, moments_column, covariate_count};
      if (moments.weight() <= 0) continue;
      const Sum offset = moments.mean(d) / moments.weight();
      for (Index e = 0; e <= d; ++e) moments.scatter(d, e) -= offset * moments.mean(e);
      moments.mean(d) = centre + offset;
    }
  }
}

/// Applies one damped Newton step to the `coefficients` of the arcs out of `state`, unless their counts are
/// zero. Then normalises the intercepts, and makes the slopes relative to the self-loop or else the first
/// arc.
template <class Scalar, class Sum>
void update_logit_row(const ArcPattern<Scalar>& pattern, Index state, Index reference_arc,
                      const LogitCounts<Sum>& counts, Matrix<Scalar>& coefficients) {
  const auto arcs = pattern.get_outgoing_arcs(state);
  const Index first_arc = arcs.front().index;
  const Index arc_count = std::ssize(arcs);
  const auto row_counts = Span{counts}.subspan(first_arc, arc_count);
  if (std::accumulate(row_counts.begin(), row_counts.end(), Sum{0}) == 0) return;
  Matrix<Sum> row =
      counts.compute_damped_step(first_arc, arc_count, reference_arc, std::numeric_limits<Scalar>::epsilon());
  for (Index k = 0; k < row.size(); ++k) row(k) += coefficients(first_arc * row.rows() + k);
  Sum max_intercept = -infinity<Sum>;
  for (Index k = 0; k < arc_count; ++k) max_intercept = std::max(max_intercept, row(0, k));
  Sum odds_sum = 0;
  for (Index k = 0; k < arc_count; ++k) odds_sum += std::exp(row(0, k) - max_intercept);
  const Index baseline = std::max(pattern.find_arc_index(state, state), first_arc) - first_arc;
  for (Index k = 0; k < arc_count; ++k) {
    coefficients(0, first_arc + k) = static_cast<Scalar>(row(0, k) - max_intercept - std::log(odds_sum));
    for (Index d = 1; d < row.rows(); ++d)
      coefficients(d, first_arc + k) = static_cast<Scalar>(row(d, k) - row(d, baseline));
  }
}

}  // namespace hmmkit::detail

// The coefficients of a `LogitTransition`, and the arc weights that they give at each step.
#pragma once

#include <hmmkit/core/block.hpp>
#include <hmmkit/detail/transition/pattern.hpp>
#include <numbers>

namespace hmmkit::detail {

/// A column per arc: its log-probability in `base`, and then its entry in each of `slopes`.
template <class Base, class Scalar>
Matrix<Scalar> make_logit_coefficients(const Base& base, const ArcPattern<Scalar>& pattern,
                                       Span<const typename Base::Storage> slopes) {
  if (slopes.empty()) throw_error<InvalidModel>("there are no covariates");
  Matrix<Scalar> result(1 + slopes.size(), pattern.get_arc_count());
  for (Index d = 0; d < slopes.size(); ++d) {
    const typename Base::Storage& matrix = slopes[d];
    if (matrix.rows() != base.states() || matrix.cols() != base.states()) {
      throw_error<InvalidModel>("slopes[", d, "] is ", matrix.rows(), " x ", matrix.cols(),
                                ", but the base has ", base.states(), " states");
    }
    pattern.for_each_arc([&](Index i, Index j, Index arc_index) {
      result(0, arc_index) = base.get_log_probability(i, j);
      result(1 + d, arc_index) = matrix.coeff(i, j);
      if (std::isfinite(result(1 + d, arc_index))) return;
      throw_error<InvalidModel>("slopes[", d, "](", i, ", ", j, ") is ", matrix.coeff(i, j),
                                ", but it must be finite");
    });
  }
  return result;
}

/// Writes the softmax of each state's logits, or its logarithm, to a column of `weights` per arc. Returns
/// false if `as_probabilities` and a probability may be below the normal range.
template <class Scalar>
HMMKIT_KERNEL bool compute_logit_weights(const ArcPattern<Scalar>& pattern,
                                         const Block<const Scalar> coefficients,
                                         const Block<const Scalar> input_rows, bool as_probabilities,
                                         const Block<Scalar> weights) {
  using P = Pack<Scalar>;
  constexpr int margin_bits = 32;  // for the division by the sum of the odds
  assert(coefficients.rows() == 1 + input_rows.cols());
  P min_log_odds = Scalar{0};
  for (Index i = 0; i < pattern.get_state_count(); ++i) {
    const auto arcs = pattern.get_outgoing_arcs(i);
    const Index first_arc = arcs.front().index;
    const Index end_arc = first_arc + std::ssize(arcs);
    for (Index r = 0; r < weights.rows(); r += P::width) {
      P max_logit = -infinity<Scalar>;
      for (Index k = first_arc; k < end_arc; ++k) {
        P logit = coefficients(0, k);
        for (Index d = 0; d < input_rows.cols(); ++d)
          logit = logit + P::load(&input_rows(r, d)) * coefficients(1 + d, k);
        logit.store(&weights(r, k));
        max_logit = max(max_logit, logit);
      }
      P odds_sum = Scalar{0};
      for (Index k = first_arc; k < end_arc; ++k) {
        const P log_odds = P::load(&weights(r, k)) - max_logit;
        const P odds = compute_linear_exp(log_odds);
        (as_probabilities ? odds : log_odds).store(&weights(r, k));
        odds_sum = odds_sum + odds;
        min_log_odds = min(min_log_odds, log_odds);
      }
      const P normalizer = as_probabilities ? Scalar{1} / odds_sum : odds_sum.log();
      for (Index k = first_arc; k < end_arc; ++k) {
        const P weight = P::load(&weights(r, k));
        (as_probabilities ? weight * normalizer : weight - normalizer).store(&weights(r, k));
      }
    }
  }
  return !as_probabilities ||
         min_log_odds.reduce_min() >= (zero_exponent<Scalar> + margin_bits) * std::numbers::ln2_v<Scalar>;
}

}  // namespace hmmkit::detail

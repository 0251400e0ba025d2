// The log-probabilities and expected counts of multinomial rows, which may have missing counts.
#pragma once

#include <hmmkit/detail/emission/row_layout.hpp>
#include <hmmkit/detail/math/linear_form.hpp>
#include <hmmkit/detail/math/special.hpp>

namespace hmmkit::detail {

/// The computations of `Multinomial`, on a view of its probabilities: a row per state and a column per
/// outcome.
template <std::floating_point S>
class MultinomialDensity {
  using Sum = Total<S>;

 public:
  explicit MultinomialDensity(const Matrix<S>& probabilities) : probabilities_{probabilities} {}

  /// The part of the log-probability that is linear in the counts.
  [[nodiscard]] LinearForm<Sum> make_linear_form() const {
    // Large totals would magnify the rounding error in a row's sum.
    Matrix<Sum> logs(probabilities_.cols(), probabilities_.rows());
    for (Index j = 0; j < probabilities_.rows(); ++j) {
      Sum sum = 0;
      for (Index d = 0; d < probabilities_.cols(); ++d) sum += probabilities_(j, d);
      for (Index d = 0; d < probabilities_.cols(); ++d) logs(d, j) = std::log(probabilities_(j, d) / sum);
    }
    return LinearForm{std::move(logs)};
  }

  /// `form` is the result of `make_linear_form`.
  void compute_scores(const LinearForm<Sum>& form, Observations<int> x, Block<S> scores,
                      Scratch& scratch) const {
    const Block<const Sum> counts = convert_counts(x, scratch);
    const Span<const Sum> totals = compute_totals(counts, scratch);
    const Span<Sum> log_coefficients = scratch.take_span<Sum>(x.rows());
    for (Index r = 0; r < x.rows(); ++r)
      log_coefficients[r] =
          is_large_total(totals[r]) ? 0 : compute_log_factorial<Sum>(static_cast<int>(totals[r]));
    for (Index d = 0; d < probabilities_.cols(); ++d) {
      for (Index r = 0; r < x.rows(); ++r)
        log_coefficients[r] -= compute_log_factorial<Sum>(std::max(x(r, d), 0));
    }
    score_in_total_precision(scores, scratch, [&](Block<Sum> precise_scores) {
      form.evaluate(counts, precise_scores);
      add_block<Sum>({log_coefficients.data(), x.rows(), 1, 0}, precise_scores);
      for_each_incomplete_row(x, totals, [&](Index r, Index j, Sum observed_probability) {
        precise_scores(r, j) -= totals[r] * std::log(observed_probability);
      });
      for (Index r = 0; r < x.rows(); ++r) {
        if (is_large_total(totals[r])) score_large_total(x, r, totals[r], precise_scores);
      }
    });
  }

  void add_expected_counts(Observations<int> x, Block<const S> weights, Block<Sum> statistics,
                           Scratch& scratch) const {
    const Block<const Sum> counts = convert_counts(x, scratch);
    add_column_products(convert_block<Sum>(weights, scratch), counts, statistics, scratch);
    if (!x.any_missing) return;
    // The expectation of a missing count is the observed total * its probability / the observed probability.
    const Span<const Sum> totals = compute_totals(counts, scratch);
    for_each_incomplete_row(x, totals, [&](Index r, Index j, Sum observed_probability) {
      for (Index d = 0; d < probabilities_.cols(); ++d) {
        if (is_missing(x(r, d)))
          statistics(j, d) += weights(r, j) * totals[r] * probabilities_(j, d) / observed_probability;
      }
    });
  }

 private:
  static bool is_large_total(Sum total) { return total > saddle_point_threshold; }

  /// Overwrites the scores of row `r` with their saddle-point form: that of independent Poisson counts, given
  /// their total.
  void score_large_total(Observations<int> x, Index r, Sum total, Block<Sum> scores) const {
    Sum constant = compute_log_factorial_remainder(total);
    for (Index d = 0; d < probabilities_.cols(); ++d)
      constant -= compute_log_factorial_remainder<Sum>(std::max(x(r, d), 0));
    for (Index j = 0; j < probabilities_.rows(); ++j) {
      if (std::isinf(scores(r, j))) continue;
      const Sum observed_probability = sum_observed_probabilities(x, r, j);
      Sum deviance = 0;
      for (Index d = 0; d < probabilities_.cols(); ++d) {
        if (is_missing(x(r, d))) continue;
        deviance += compute_count_deviance<Sum>(x(r, d), probabilities_(j, d) / observed_probability * total);
      }
      scores(r, j) = constant - deviance;
    }
  }

  [[nodiscard]] Sum sum_observed_probabilities(Observations<int> x, Index r, Index state) const {
    Sum sum = 0;
    for (Index d = 0; d < probabilities_.cols(); ++d)
      sum += is_missing(x(r, d)) ? 0 : probabilities_(state, d);
    return sum;
  }

  /// The counts as `Sum`, with 0 for a missing one.
  static Block<Sum> convert_counts(Observations<int> x, Scratch& scratch) {
    const Block<Sum> counts = scratch.block<Sum>(x.rows(), x.cols());
    copy_converted<Sum, int>(x, counts);
    for (Index d = 0; x.any_missing && d < x.cols(); ++d) {
      for (Index r = 0; r < x.rows(); ++r) counts(r, d) = std::max(x(r, d), 0);
    }
    return counts;
  }

  static Span<Sum> compute_totals(Block<const Sum> counts, Scratch& scratch) {
    const Span<Sum> totals = scratch.take_span<Sum>(counts.rows(), 0);
    for (Index d = 0; d < counts.cols(); ++d)
      add_block(counts.middle_cols(d, 1), {totals.data(), counts.rows(), 1, 0});
    return totals;
  }

  /// Calls `visit(row, state, observed_probability)` for each row with a missing count and a positive total.
  template <class Visit>
  void for_each_incomplete_row(Observations<int> x, Span<const Sum> totals, const Visit& visit) const {
    for (Index r = 0; x.any_missing && r < x.rows(); ++r) {
      if (totals[r] == 0 || count_missing<int>(x, r) == 0) continue;
      for (Index j = 0; j < probabilities_.rows(); ++j) {
        const Sum observed_probability = sum_observed_probabilities(x, r, j);
        if (observed_probability > 0) visit(r, j, observed_probability);
      }
    }
  }

  const Matrix<S>& probabilities_;
};

}  // namespace hmmkit::detail

// Counts with a multinomial distribution in each state.
#pragma once

#include <hmmkit/detail/emission/multinomial_density.hpp>
#include <hmmkit/detail/emission/tail_probabilities.hpp>
#include <hmmkit/detail/math/distributions.hpp>
#include <hmmkit/detail/math/random_variates.hpp>
#include <hmmkit/emission/fitting_concepts.hpp>
#include <hmmkit/emission/marginals.hpp>

namespace hmmkit {

/// A row holds a count for each outcome. Its score is conditional on its total, which may differ by step. If
/// some counts are missing, the others are scored given the observed total. The statistics are expected
/// counts.
template <std::floating_point S>
class Multinomial {
  using Sum = Total<S>;
  using Rows = detail::Distributions<Matrix<S>>;

 public:
  using Scalar = S;
  using Observation = int;
  static constexpr bool handles_missing = true;

  /// From a row of probabilities per state. `trials` is the total of a row that is sampled or forecast.
  explicit Multinomial(Matrix<S> probabilities, int trials = 1)
      : Multinomial{Rows{"probabilities", std::move(probabilities)}, trials} {}

  /// `trials` is the average total.
  static Multinomial blank(Index state_count, DataSummary columns, NoOptions /*options*/) {
    constexpr double max_trial_count = 2e9;  // fits an `int`
    double total = 0;
    for (const ColumnSummary& column : columns) total += column.mean;
    return Multinomial{
        Matrix<S>::Constant(state_count, std::ssize(columns), 1 / static_cast<S>(columns.size())),
        static_cast<int>(std::clamp(std::round(total), 1.0, max_trial_count))};
  }

  [[nodiscard]] Index states() const { return probabilities().rows(); }
  [[nodiscard]] Index dimension() const { return probabilities().cols(); }
  [[nodiscard]] const Matrix<S>& probabilities() const& { return rows_.get_probabilities(); }
  [[nodiscard]] Matrix<S> probabilities() const&& { return rows_.get_probabilities(); }
  [[nodiscard]] int trials() const { return trial_count_; }

  void score(Observations<int> x, Block<S> scores, Scratch& scratch) const {
    detail::MultinomialDensity<S>{probabilities()}.compute_scores(form_, x, scores, scratch);
  }

  [[nodiscard]] StatisticsLayout statistics_layout() const { return {dimension()}; }

  void accumulate(Observations<int> x, Block<const S> weights, Block<Sum> statistics,
                  Scratch& scratch) const {
    detail::MultinomialDensity<S>{probabilities()}.add_expected_counts(x, weights, statistics, scratch);
  }

  [[nodiscard]] Multinomial updated(Block<const Sum> counts, UpdateReport& /*report*/) const {
    return {rows_.updated(counts), trial_count_};
  }

  [[nodiscard]] auto sampler(Index state) const {
    Vector<double> conditional_probabilities(dimension());  // of outcome d, given one of 0 to d
    double cumulative_probability = 0;
    for (Index d = 0; d < dimension(); ++d) {
      const auto probability = static_cast<double>(probabilities()(state, d));
      cumulative_probability += probability;
      conditional_probabilities(d) = probability > 0 ? probability / cumulative_probability : 0;
    }
    return [conditional_probabilities = std::move(conditional_probabilities), trials = trial_count_](
               auto& engine, int* counts) {
      int remaining_trials = trials;
      for (Index d = conditional_probabilities.size() - 1; d >= 0; --d)
        remaining_trials -= counts[d] =
            detail::draw_binomial(engine, remaining_trials, conditional_probabilities(d));
    };
  }

  [[nodiscard]] const Matrix<S>& locations() const& { return probabilities(); }
  [[nodiscard]] Matrix<S> locations() const&& { return probabilities(); }
  [[nodiscard]] Multinomial reordered(std::span<const Index> order) const {
    return Multinomial{reorder_rows(probabilities(), order), trial_count_};
  }
  [[nodiscard]] std::vector<ParameterGroup> parameters(Index state) const {
    Index possible_outcome_count = 0;
    for (Index d = 0; d < dimension(); ++d) possible_outcome_count += probabilities()(state, d) > 0 ? 1 : 0;
    return {{"probabilities", possible_outcome_count - 1}};
  }
  [[nodiscard]] Matrix<double> outcomes() const { return Matrix<double>::Ones(1, dimension()); }

  /// For a row whose total is `trials()`.
  [[nodiscard]] Marginal<Sum> marginal(Index state, Index d) const {
    const Sum p = probabilities()(state, d);
    return {trial_count_ * p, trial_count_ * p * (1 - p)};
  }
  /// Conditional on the total of the observed counts.
  [[nodiscard]] Tails<Sum> tails(Index state, Index d, const auto& row) const {
    const Sum probability = probabilities()(state, d);
    Sum total = 0;
    Sum other_probability = 0;
    for (Index e = 0; e < dimension(); ++e) {
      total += std::max(row(e), 0);
      other_probability += e == d || is_missing(row(e)) ? 0 : probabilities()(state, e);
    }
    return detail::compute_binomial_tails<Sum>(
        total, probability > 0 ? probability / (probability + other_probability) : 0,
        other_probability / (probability + other_probability), row(d));
  }

 private:
  Multinomial(Rows rows, int trials) : rows_{std::move(rows)}, trial_count_{trials} {
    if (trials < 0) detail::throw_error<InvalidModel>("trials is ", trials, ", below 0");
    form_ = detail::MultinomialDensity<S>{probabilities()}.make_linear_form();
  }

  Rows rows_;
  int trial_count_;
  detail::LinearForm<Sum> form_;
};

}  // namespace hmmkit

// Vectors of binary values.
#pragma once

#include <hmmkit/detail/emission/bernoulli_table.hpp>
#include <hmmkit/detail/emission/independent.hpp>
#include <hmmkit/detail/math/random_variates.hpp>

namespace hmmkit {

/// Each column is 0 or 1, independent of the others given the state.
template <std::floating_point S>
class Bernoulli : public detail::IndependentColumns<Bernoulli<S>, S, int, 1, 1> {
  using Base = typename Bernoulli::IndependentColumns;
  using Sum = Total<S>;
  using typename Base::CellParameters;
  friend Base;

 public:
  /// From the probability of a 1: a row per state and a column per coordinate.
  explicit Bernoulli(Matrix<S> probabilities)
      : Base{{std::move(probabilities)}}, table_{this->get_matrix(0)} {}

  [[nodiscard]] const Matrix<S>& probabilities() const& { return this->get_matrix(0); }
  [[nodiscard]] Matrix<S> probabilities() const&& { return this->get_matrix(0); }
  [[nodiscard]] static Support<int> support(Index /*coordinate*/) { return {0, 1}; }

  /// Unbounded if there are too many columns for a table, so that `look_up` is not used.
  [[nodiscard]] Support<S> log_probability_range() const { return {table_.get_min_log_probability(), 0}; }

  void look_up(Observations<int> x, Block<S> output, Scratch& scratch) const {
    table_.compute_probabilities(probabilities(), x, output, scratch);
  }

  /// If most rows contain only zeros, it skips those rows.
  void accumulate(Observations<int> x, Block<const S> weights, Block<Sum> statistics,
                  Scratch& scratch) const {
    if (!table_.try_accumulate_sparse(x, weights, statistics, scratch))
      return Base::accumulate(x, weights, statistics, scratch);
    this->add_complete_weights(detail::convert_block<Sum>(weights, scratch), statistics);
  }

  /// A row of zeros and a row of ones.
  [[nodiscard]] Matrix<double> outcomes() const {
    Matrix<double> result(2, this->dimension());
    for (Index k = 0; k < result.size(); ++k) result(k) = static_cast<double>(k % 2);
    return result;
  }

 private:
  static constexpr std::array parameter_specs{
      detail::ParameterSpec{"probabilities", detail::Bounds::probability}};

  /// Keeps the probability away from 0 and 1, so that both values stay possible.
  static constexpr double min_initial_probability = 0.01;

  static CellParameters make_initial_parameters(const ColumnSummary& column) {
    return {std::clamp(column.mean, min_initial_probability, 1 - min_initial_probability)};
  }

  static std::array<Sum, 2> compute_coefficients(CellParameters cell) {
    const auto [p] = cell;
    if (p == 1) return {0, 0};
    return {std::log(p) - std::log1p(-p), std::log1p(-p)};
  }

  /// Sets the score of a 0 to -infinity where the probability of a 1 is 1.
  void add_nonlinear_scores(Observations<int> x, Block<Sum> scores, Scratch& /*scratch*/) const {
    for (Index d = 0; d < x.cols(); ++d) {
      for (Index j = 0; j < scores.cols(); ++j) {
        if (probabilities()(j, d) < 1) continue;
        for (Index r = 0; r < x.rows(); ++r)
          scores(r, j) = x(r, d) == 0 ? -detail::infinity<Sum> : scores(r, j);
      }
    }
  }

  static CellParameters estimate_parameters(const typename Base::UpdateInput& input,
                                            UpdateReport& /*report*/) {
    if (input.frozen_mask[0]) return input.previous;
    return {detail::round_estimated_probability<S>(input.averages[0], input.previous[0])};
  }

  static Marginal<Sum> compute_marginal(CellParameters cell) { return {cell[0], cell[0] * (1 - cell[0])}; }
  static Tails<Sum> compute_tails(CellParameters cell, Sum x) {
    const auto [p] = cell;
    return x == 0 ? Tails<Sum>{{}, 1 - p, p} : Tails<Sum>{1 - p, p, {}};
  }

  static auto make_sampler(CellParameters cell) {
    return detail::BernoulliSampler{static_cast<double>(cell[0])};
  }

  detail::BernoulliTable<S> table_;
};

}  // namespace hmmkit

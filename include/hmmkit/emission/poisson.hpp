// Counts with a Poisson distribution in each state.
#pragma once

#include <hmmkit/core/error.hpp>
#include <hmmkit/detail/emission/parameter.hpp>
#include <hmmkit/detail/emission/poisson_density.hpp>
#include <hmmkit/detail/emission/tail_probabilities.hpp>
#include <hmmkit/detail/math/random_variates.hpp>
#include <hmmkit/emission/derivatives.hpp>
#include <hmmkit/emission/fitting_concepts.hpp>
#include <hmmkit/emission/marginals.hpp>

namespace hmmkit {

/// Each column is a count, independent of the others given the state. The statistics are, for each column,
/// the weight of the observed values and their weighted sum.
template <std::floating_point S>
class Poisson {
  using Sum = Total<S>;

 public:
  using Scalar = S;
  using Observation = int;
  static constexpr bool handles_missing = true;
  static constexpr bool independent_columns = true;

  /// From the mean counts: a row per state and a column per coordinate. A rate of 0 gives only zeros.
  explicit Poisson(Matrix<Scalar> rates)
      : rates_{std::move(rates)}, log_rates_(rates_.rows(), rates_.cols()) {
    detail::ParameterSpec{"rates", detail::Bounds::not_negative}.check(rates_, rates_.rows(), rates_.cols());
    for (Index k = 0; k < rates_.size(); ++k) log_rates_(k) = std::log(Sum{rates_(k)});
  }

  static Poisson blank(Index state_count, DataSummary columns, NoOptions /*options*/) {
    Matrix<Scalar> rates(state_count, std::ssize(columns));
    for (Index d = 0; d < rates.cols(); ++d) {
      const double mean = detail::Span{columns}[d].mean;
      std::fill_n(&rates(0, d), state_count, static_cast<Scalar>(mean > 0 ? mean : 1));
    }
    return Poisson{std::move(rates)};
  }

  [[nodiscard]] Index states() const { return rates_.rows(); }
  [[nodiscard]] Index dimension() const { return rates_.cols(); }
  [[nodiscard]] const Matrix<Scalar>& rates() const& { return rates_; }
  [[nodiscard]] Matrix<Scalar> rates() const&& { return rates_; }

  void score(Observations<int> x, Block<Scalar> scores, Scratch& scratch) const {
    detail::compute_poisson_scores(rates_, log_rates_, x, scores, scratch);
  }

  [[nodiscard]] StatisticsLayout statistics_layout() const { return {2 * dimension()}; }

  void accumulate(Observations<int> x, Block<const Scalar> weights, Block<Sum> statistics,
                  Scratch& scratch) const {
    const detail::PoissonCounts<Sum> counts{x, scratch};
    for (Index j = 0; j < states(); ++j) {
      for (Index d = 0; d < dimension(); ++d) {
        statistics(j, 2 * d) += (weights.col(j).template cast<Sum>() * counts.observed_mask.col(d)).sum();
        statistics(j, 2 * d + 1) += (weights.col(j).template cast<Sum>() * counts.values.col(d)).sum();
      }
    }
  }

  [[nodiscard]] Poisson updated(Block<const Sum> statistics, UpdateReport& /*report*/) const {
    Matrix<Scalar> rates = rates_;
    for (Index j = 0; j < states(); ++j) {
      for (Index d = 0; d < dimension(); ++d) {
        const Sum weight = statistics(j, 2 * d);
        if (weight > 0) rates(j, d) = static_cast<Scalar>(statistics(j, 2 * d + 1) / weight);
      }
    }
    return Poisson{std::move(rates)};
  }

  [[nodiscard]] auto sampler(Index state) const {
    std::vector<detail::PoissonSampler> samplers;
    for (Index d = 0; d < dimension(); ++d) {
      const auto rate = static_cast<double>(rates_(state, d));
      if (rate > detail::PoissonSampler::max_rate) {
        detail::throw_error<InvalidModel>("rates(", state, ", ", d, ") is ", rate,
                                          ", too large to draw as an int; expected at most ",
                                          detail::PoissonSampler::max_rate);
      }
      samplers.emplace_back(rate);
    }
    return [samplers = std::move(samplers)](auto& engine, int* counts) {
      for (const auto& column_sampler : samplers) *counts++ = column_sampler(engine);
    };
  }

  [[nodiscard]] const Matrix<Scalar>& locations() const& { return rates_; }
  [[nodiscard]] Matrix<Scalar> locations() const&& { return rates_; }
  [[nodiscard]] Poisson reordered(std::span<const Index> order) const {
    return Poisson{reorder_rows(rates_, order)};
  }
  [[nodiscard]] std::vector<ParameterGroup> parameters(Index state) const {
    return {{"rates", (rates_.row(state).array() > 0).count()}};
  }
  [[nodiscard]] Matrix<double> outcomes() const { return Matrix<double>::Ones(1, dimension()); }

  [[nodiscard]] Marginal<Sum> marginal(Index state, Index d) const {
    return {rates_(state, d), rates_(state, d)};
  }
  [[nodiscard]] Tails<Sum> tails(Index state, Index d, const auto& row) const {
    return detail::compute_poisson_tails<Sum>(rates_(state, d), row(d));
  }

  [[nodiscard]] std::vector<ParameterTable<Sum>> parameter_tables() const {
    return {{"rates", Domain::not_negative, rates_.template cast<Sum>()}};
  }
  [[nodiscard]] static Poisson with_parameters(const std::vector<ParameterTable<Sum>>& tables) {
    return Poisson{tables.at(0).values.template cast<Scalar>()};
  }
  [[nodiscard]] std::vector<Matrix<Sum>> derivatives(Block<const Sum> statistics) const {
    std::vector result(1, Matrix<Sum>(states(), dimension()));
    for (Index d = 0; d < dimension(); ++d) {
      for (Index j = 0; j < states(); ++j)
        result[0](j, d) = statistics(j, 2 * d + 1) - statistics(j, 2 * d) * rates_(j, d);
    }
    return result;
  }
  void add_faint_derivatives(Observations<int> x, const Sensitivities<Scalar>& sensitivities,
                             std::span<Matrix<Sum>> sums, Scratch& /*scratch*/) const {
    detail::add_near_zero_rate_derivatives(rates_, x, sensitivities, sums[0]);
  }
  /// Without the logarithms of the factorials.
  [[nodiscard]] Sum expected_score(Block<const Sum> statistics) const {
    Sum score = 0;
    for (Index d = 0; d < dimension(); ++d) {
      for (Index j = 0; j < states(); ++j)
        score += detail::compute_weighted_log(statistics(j, 2 * d + 1), log_rates_(j, d)) -
                 statistics(j, 2 * d) * rates_(j, d);
    }
    return score;
  }

 private:
  Matrix<Scalar> rates_;
  Matrix<Sum> log_rates_;
};

}  // namespace hmmkit

// Overdispersed counts, with a negative binomial distribution in each state.
#pragma once

#include <hmmkit/detail/emission/independent.hpp>
#include <hmmkit/detail/emission/negative_binomial_density.hpp>
#include <hmmkit/detail/emission/negative_binomial_shape.hpp>
#include <hmmkit/detail/emission/tail_probabilities.hpp>
#include <hmmkit/detail/math/random_variates.hpp>

namespace hmmkit {

/// Each column is a count, independent of the others given the state. Its variance is mean + mean^2 / shape.
template <std::floating_point S>
class NegativeBinomial
    : public detail::IndependentColumns<NegativeBinomial<S>, S, int, 2, 1,
                                        detail::NegativeBinomialDensity<S>::statistic_count> {
  using Base = typename NegativeBinomial::IndependentColumns;
  using Sum = Total<S>;
  using Density = detail::NegativeBinomialDensity<S>;
  using typename Base::CellParameters;
  friend Base;

 public:
  /// Counts without overdispersion have no optimal shape. Training gives them this one, at which the variance
  /// exceeds the Poisson's by a factor of at most 1 + 2e-11 for any mean that fits an `int`.
  static constexpr S max_shape = static_cast<S>(1e20);

  /// Both have a row per state and a column per coordinate. A mean of 0 gives only zeros.
  NegativeBinomial(Matrix<S> means, Matrix<S> shapes)
      : Base{{std::move(means), std::move(shapes)}}, density_{this->get_matrix(0), this->get_matrix(1)} {}

  [[nodiscard]] const Matrix<S>& means() const& { return this->get_matrix(0); }
  [[nodiscard]] Matrix<S> means() const&& { return this->get_matrix(0); }
  [[nodiscard]] const Matrix<S>& shapes() const& { return this->get_matrix(1); }
  [[nodiscard]] Matrix<S> shapes() const&& { return this->get_matrix(1); }
  [[nodiscard]] Matrix<double> outcomes() const { return Matrix<double>::Ones(1, this->dimension()); }

  /// The extra statistics are the weighted sums that `detail::ShapeStatistics` averages, in its order.
  void accumulate(Observations<int> x, Block<const S> weights, Block<Sum> statistics,
                  Scratch& scratch) const {
    Base::accumulate(x, weights, statistics, scratch);
    const Block<Sum> extras =
        statistics.middle_cols(this->get_extra_index(0, 0), Density::statistic_count * x.cols());
    density_.add_shape_statistics(means(), shapes(), x, weights, extras, scratch);
  }

 private:
  static constexpr std::array parameter_specs{detail::ParameterSpec{"means", detail::Bounds::not_negative},
                                              detail::ParameterSpec{"shapes", detail::Bounds::positive}};

  /// The method of moments, with bounds that keep the shape away from 0 and infinity.
  static CellParameters make_initial_parameters(const ColumnSummary& column) {
    constexpr double min_overdispersion = 0.25;  // of the variance above the mean, relative to the mean
    constexpr double min_shape = 0.01;
    const double mean = column.mean > 0 ? column.mean : 1;
    return {mean,
            std::max(mean * mean / std::max(column.variance - mean, mean * min_overdispersion), min_shape)};
  }

  static std::array<Sum, 2> compute_coefficients(CellParameters cell) {
    const auto [mean, shape] = cell;
    return Density::compute_linear_coefficients(mean, shape);
  }

  void add_nonlinear_scores(Observations<int> x, Block<Sum> scores, Scratch& scratch) const {
    density_.add_nonlinear_scores(means(), shapes(), x, scores, scratch);
  }

  static CellParameters estimate_parameters(const typename Base::UpdateInput& input,
                                            UpdateReport& /*report*/) {
    const auto [average, scaled_remainder, squared_deviation, inverse_shape, center] = input.averages;
    const auto [previous_mean, shape] = input.previous;
    const Sum mean = input.frozen_mask[0] ? previous_mean : average;
    if (input.frozen_mask[1] || !(average > 0)) return {mean, shape};
    const detail::ShapeStatistics<Sum> statistics{scaled_remainder, squared_deviation, inverse_shape, center};
    const detail::ShapeLowerBound<Sum> bound{statistics, average, mean};
    return {mean, Base::round_positive_parameter(bound.find_maximum(std::max<Sum>(max_shape, shape)))};
  }

  static Marginal<Sum> compute_marginal(CellParameters cell) {
    return {cell[0], cell[0] + cell[0] * cell[0] / cell[1]};
  }
  static Tails<Sum> compute_tails(CellParameters cell, Sum x) {
    return detail::compute_negative_binomial_tails(cell[0], cell[1], x);
  }

  static auto make_sampler(CellParameters cell) {
    return [mean = cell[0], shape = cell[1],
            gamma = detail::GammaSampler<Sum>{cell[1], 1}](auto& engine) mutable {
      const auto rate = static_cast<double>(mean * (gamma(engine) / shape));
      if (rate > detail::PoissonSampler::max_rate) {
        detail::throw_error<InvalidModel>("mean ", mean, " and shape ", shape, " gave a count near ", rate,
                                          ", too large to draw as an int; expected at most ",
                                          detail::PoissonSampler::max_rate);
      }
      return detail::PoissonSampler{rate}(engine);
    };
  }

  Density density_;
};

}  // namespace hmmkit

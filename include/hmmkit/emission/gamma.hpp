// Positive values with a gamma distribution in each state.
#pragma once

#include <hmmkit/detail/emission/gaussian/floor.hpp>
#include <hmmkit/detail/emission/independent.hpp>
#include <hmmkit/detail/emission/tail_probabilities.hpp>
#include <hmmkit/detail/math/random_variates.hpp>
#include <hmmkit/detail/math/root_finding.hpp>
#include <hmmkit/detail/math/special.hpp>

namespace hmmkit {

/// Each column is positive, and independent of the others given the state. Its variance is mean^2 / shape.
template <std::floating_point S>
class Gamma : public detail::IndependentColumns<Gamma<S>, S, S, 2, 2> {
  using Base = typename Gamma::IndependentColumns;
  using Sum = Total<S>;
  using typename Base::CellParameters;
  friend Base;

 public:
  static constexpr bool is_differentiable = true;

  /// Both have a row per state and a column per coordinate.
  Gamma(Matrix<S> means, Matrix<S> shapes) : Base{{std::move(means), std::move(shapes)}} {}

  [[nodiscard]] const Matrix<S>& means() const& { return this->get_matrix(0); }
  [[nodiscard]] Matrix<S> means() const&& { return this->get_matrix(0); }
  [[nodiscard]] const Matrix<S>& shapes() const& { return this->get_matrix(1); }
  [[nodiscard]] Matrix<S> shapes() const&& { return this->get_matrix(1); }
  [[nodiscard]] static Support<S> support(Index /*coordinate*/) { return Support<S>::positive(); }

 private:
  static constexpr std::array parameter_specs{detail::ParameterSpec{"means", detail::Bounds::positive},
                                              detail::ParameterSpec{"shapes", detail::Bounds::positive}};

  static CellParameters make_initial_parameters(const ColumnSummary& column) {
    return {Base::round_positive_parameter(column.mean > 0 ? column.mean : 1), 1};
  }

  /// The value and its logarithm.
  static void fill_terms(Block<Sum> terms) {
    detail::compute_positive_logs(terms.data(0), terms.rows(), terms.data(1));
  }

  static std::array<Sum, 3> compute_coefficients(CellParameters cell) {
    const auto [mean, shape] = cell;
    return {-shape / mean, shape - 1,
            shape * (1 - std::log(mean)) + std::log(shape / detail::two_pi<Sum>) / 2 -
                detail::compute_stirling_error(shape)};
  }

  static CellParameters estimate_parameters(const typename Base::UpdateInput& input, UpdateReport& report) {
    const auto [average, average_log] = input.averages;
    auto [mean, shape] = input.previous;
    if (!input.frozen_mask[0]) mean = Base::round_positive_parameter(average);
    if (input.frozen_mask[1]) return {mean, shape};
    const Sum gap = (average / mean - 1) + (std::log(mean) - average_log);
    // The gap is about half the squared coefficient of variation.
    const Sum magnitude = input.constraint->typical_magnitude;
    const Sum previous = detail::compute_digamma_gap(shape);
    const Sum spread = detail::apply_spread_floors<S, Sum>(
        gap, 1 + std::abs(average_log), input.constraint->min_variance / magnitude / magnitude / 2, previous,
        report);
    if (spread == previous) return {mean, shape};
    return {mean, detail::solve_decreasing(detail::compute_digamma_gap<Sum>, spread, shape,
                                           Sum{std::numeric_limits<S>::max()})};
  }

  static Sum compute_variance(CellParameters cell) { return cell[0] / cell[1] * cell[0]; }

  static CellParameters match_variance(CellParameters cell, Sum variance) {
    return {cell[0], Base::round_positive_parameter(cell[0] / variance * cell[0])};
  }

  static Marginal<Sum> compute_marginal(CellParameters cell) { return {cell[0], compute_variance(cell)}; }
  static Tails<Sum> compute_tails(CellParameters cell, Sum x) {
    return detail::compute_gamma_tails(cell[1], x / cell[0] * cell[1]);
  }
  static CellParameters compute_log_derivatives(CellParameters cell, std::array<Sum, 3> sums) {
    const auto [mean, shape] = cell;
    const auto [sum, sum_of_logs, weight] = sums;
    const Sum excess = sum / mean - weight;
    return {shape * excess,
            shape * (weight * (detail::compute_digamma_gap(shape) - std::log(mean)) + sum_of_logs - excess)};
  }

  static auto make_sampler(CellParameters cell) {
    return [gamma = detail::GammaSampler<Sum>{cell[1], cell[0] / cell[1]}](auto& engine) mutable {
      return Base::round_positive_parameter(gamma(engine));
    };
  }
};

}  // namespace hmmkit

// Nonnegative values with an exponential distribution in each state.
#pragma once

#include <hmmkit/detail/emission/gaussian/floor.hpp>
#include <hmmkit/detail/emission/independent.hpp>
#include <hmmkit/detail/math/random_variates.hpp>

namespace hmmkit {

/// Each column is nonnegative and exponentially distributed, independent of the others given the state.
template <std::floating_point S>
class Exponential : public detail::IndependentColumns<Exponential<S>, S, S, 1, 1> {
  using Base = typename Exponential::IndependentColumns;
  using Sum = Total<S>;
  using typename Base::CellParameters;
  friend Base;

 public:
  static constexpr bool is_differentiable = true;

  /// From the means, the reciprocals of the rates: a row per state and a column per coordinate.
  explicit Exponential(Matrix<S> means) : Base{{std::move(means)}} {}

  [[nodiscard]] const Matrix<S>& means() const& { return this->get_matrix(0); }
  [[nodiscard]] Matrix<S> means() const&& { return this->get_matrix(0); }
  [[nodiscard]] static Support<S> support(Index /*coordinate*/) { return {.lowest = 0}; }

 private:
  static constexpr std::array parameter_specs{detail::ParameterSpec{"means", detail::Bounds::positive}};

  static CellParameters make_initial_parameters(const ColumnSummary& column) {
    return {Base::round_positive_parameter(column.mean > 0 ? column.mean : 1)};
  }

  static std::array<Sum, 2> compute_coefficients(CellParameters cell) {
    return {-1 / cell[0], -std::log(cell[0])};
  }

  static CellParameters estimate_parameters(const typename Base::UpdateInput& input, UpdateReport& report) {
    if (input.frozen_mask[0]) return input.previous;
    const Sum previous = input.previous[0];
    const Sum scale =
        std::min(input.pooled_average,
                 std::sqrt(detail::limit_data_variance(detail::infinity<Sum>, *input.constraint)));
    const Sum mean = detail::apply_variance_floor<S>(input.averages[0], previous, scale, report);
    // The only constant column without an optimal mean is one of zeros, which the floor above handles.
    const Sum min_variance = input.constraint->min_variance;
    if (std::isinf(min_variance)) return {mean};
    return {detail::apply_min_spread(mean, std::sqrt(min_variance), previous, report)};
  }

  static Sum compute_variance(CellParameters cell) { return cell[0] * cell[0]; }

  static CellParameters match_variance(CellParameters /*cell*/, Sum variance) {
    return {Base::round_positive_parameter(std::sqrt(variance))};
  }

  static Marginal<Sum> compute_marginal(CellParameters cell) { return {cell[0], compute_variance(cell)}; }
  static Tails<Sum> compute_tails(CellParameters cell, Sum x) {
    return {-std::expm1(-x / cell[0]), {}, {from_logs, -x / cell[0]}};
  }
  static CellParameters compute_log_derivatives(CellParameters cell, std::array<Sum, 2> sums) {
    return {sums[0] / cell[0] - sums[1]};
  }

  static auto make_sampler(CellParameters cell) { return detail::ExponentialSampler<Sum>{cell[0]}; }
};

}  // namespace hmmkit

// Angles with a von Mises distribution in each state.
#pragma once

#include <hmmkit/detail/emission/gaussian/floor.hpp>
#include <hmmkit/detail/emission/independent.hpp>
#include <hmmkit/detail/emission/tail_probabilities.hpp>
#include <hmmkit/detail/math/random_variates.hpp>
#include <hmmkit/detail/math/root_finding.hpp>
#include <hmmkit/detail/math/special.hpp>

namespace hmmkit {

/// Each column is an angle in radians, from -2 pi to 2 pi, independent of the others given the state. The
/// density is proportional to exp(concentration * cos(angle - mean)). Estimated means and sampled angles
/// range from -pi to pi.
template <std::floating_point S>
class VonMises : public detail::IndependentColumns<VonMises<S>, S, S, 2, 2> {
  using Base = typename VonMises::IndependentColumns;
  using Sum = Total<S>;
  using typename Base::CellParameters;
  friend Base;

 public:
  /// Both have a row per state and a column per coordinate. A concentration of 0 is the uniform distribution.
  VonMises(Matrix<S> means, Matrix<S> concentrations) : Base{{std::move(means), std::move(concentrations)}} {}

  [[nodiscard]] const Matrix<S>& means() const& { return this->get_matrix(0); }
  [[nodiscard]] Matrix<S> means() const&& { return this->get_matrix(0); }
  [[nodiscard]] const Matrix<S>& concentrations() const& { return this->get_matrix(1); }
  [[nodiscard]] Matrix<S> concentrations() const&& { return this->get_matrix(1); }
  /// From -2 pi to 2 pi, rounded outwards to one decimal. Angles in degrees are thus rejected.
  [[nodiscard]] static Support<S> support(Index /*coordinate*/) {
    return {static_cast<S>(-6.3), static_cast<S>(6.3)};
  }

 private:
  static constexpr std::array parameter_specs{
      detail::ParameterSpec{"means", detail::Bounds::any},
      detail::ParameterSpec{"concentrations", detail::Bounds::not_negative}};

  static CellParameters make_initial_parameters(const ColumnSummary& /*column*/) { return {0, 0}; }

  static void fill_terms(Block<Sum> terms) {
    detail::compute_cosines_and_sines(terms.data(0), terms.rows(), terms.data(1));
  }

  static std::array<Sum, 3> compute_coefficients(CellParameters cell) {
    const auto [mean, concentration] = cell;
    return {concentration * std::cos(mean), concentration * std::sin(mean),
            -concentration - std::log(detail::two_pi<Sum> * detail::ScaledBessel{concentration}.i0)};
  }

  /// (1 - R) / R, where R is the expected cosine of the angle from the mean.
  static Sum compute_spread(Sum concentration) {
    const detail::ScaledBessel bessel{concentration};
    return bessel.difference / bessel.i1;
  }

  static CellParameters estimate_parameters(const typename Base::UpdateInput& input, UpdateReport& report) {
    const auto [cosine, sine] = input.averages;
    auto [mean, concentration] = input.previous;
    if (!input.frozen_mask[0]) mean = Base::round_parameter(std::atan2(sine, cosine));
    if (input.frozen_mask[1]) return {mean, concentration};
    const Sum resultant = cosine * std::cos(mean) + sine * std::sin(mean);
    if (resultant < std::numeric_limits<Sum>::epsilon()) return {mean, 0};
    const Sum previous = compute_spread(concentration);
    const Sum spread = detail::apply_spread_floors<S, Sum>(
        (1 - resultant) / resultant, 1, input.constraint->min_variance / 2, previous, report);
    if (spread == previous) return {mean, concentration};
    return {mean, detail::solve_decreasing(compute_spread, spread, concentration,
                                           Sum{std::numeric_limits<S>::max()})};
  }

  /// At concentration 0, this Gaussian has the entropy of the uniform distribution.
  static Sum compute_variance(CellParameters cell) {
    return 1 / (cell[1] + std::numbers::e_v<Sum> / detail::two_pi<Sum>);
  }

  static CellParameters match_variance(CellParameters cell, Sum variance) {
    return {cell[0], std::max<Sum>(1 / variance - 1 / compute_variance({}), 0)};
  }

  static Marginal<Sum> compute_marginal(CellParameters cell) {
    const detail::ScaledBessel bessel{cell[1]};
    return {cell[0], bessel.difference / bessel.i0, true};
  }
  static Tails<Sum> compute_tails(CellParameters cell, Sum x) {
    return detail::compute_von_mises_tails(cell[0], cell[1], x);
  }

  /// Rejection from a wrapped Cauchy distribution (Best and Fisher 1979). It is written in the tangent of
  /// half the angle, which keeps its precision at any concentration.
  static auto make_sampler(CellParameters cell) {
    const auto [mean, concentration] = cell;
    const Sum root = std::hypot(Sum{1}, 2 * concentration);
    const Sum width = 1 / std::sqrt(root + 2 * concentration);
    const Sum min_envelope = (1 + 1 / (root + 2 * concentration)) / 2;
    return [center = mean, twice_concentration = 2 * concentration, width, min_envelope](auto& engine) {
      for (;;) {
        const Sum half_angle = std::atan(detail::CauchySampler<Sum>{width}(engine));
        const Sum c = min_envelope + twice_concentration * std::sin(half_angle) * std::sin(half_angle);
        if (detail::draw_uniform(engine) <= c * std::exp(1 - c)) {
          return std::remainder(center + 2 * half_angle, detail::two_pi<Sum>);
        }
      }
    };
  }
};

}  // namespace hmmkit

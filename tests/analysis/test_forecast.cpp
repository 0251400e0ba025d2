// Forecasts of Gaussian, autoregressive and user-defined emissions.
#include <hmmkit/hmmkit.hpp>

#include <cmath>
#include <numbers>
#include <vector>

#include "support/analysis_helpers.hpp"
#include "support/catch.hpp"
#include "support/deviation.hpp"
#include "support/models.hpp"
#include "support/thrown.hpp"

namespace test_forecast {

using namespace support;
using analysis_helpers::compute_normal_log_tail;
using analysis_helpers::make_1x1;
using analysis_helpers::make_2x1;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using hmmkit::Given;
using Gaussian = hmmkit::Gaussian<double>;

TEST_CASE("forecast matches the closed form for two Gaussian states and rejects invalid arguments") {
  const GaussianModel model = make_sticky_model(2, Gaussian::diagonal(make_2x1(0, 10), make_2x1(1, 1)));
  const auto prediction = hmmkit::forecast(model, std::vector(20, 0.0), 200);
  CHECK(compute_deviation(prediction.probabilities.row(0), Matrix{{0.9L, 0.1L}}) <= 1e-14L);
  CHECK(compute_deviation(prediction.means.topRows(2), make_column({1, 1.8L})) <= 1e-14L);
  CHECK(compute_deviation(prediction.variances(0, 0), 1 + 100 * 0.9L * 0.1L) <= 1e-14L);
  CHECK(compute_deviation(prediction.means(199, 0), 5) <= 1e-14L);
  CHECK(prediction.symbol_probabilities.size() == 0);
  CHECK(compute_deviation(hmmkit::forecast_from(model, VectorXd{{1.0, 0.0}}, 200).means, prediction.means) <=
        1e-14L);
  CHECK(hmmkit::forecast(model, std::vector{0.0}, 0).probabilities.rows() == 0);
  CHECK(compute_deviation(hmmkit::forecast(hmmkit::Filter{model}, 1).means(0), 5) <= 1e-14L);

  const std::vector<double> zero{0};
  const std::vector label{1};
  CHECK(compute_deviation(hmmkit::forecast(model, hmmkit::constrained(zero, label), 1).means(0), 9) <=
        1e-14L);
  CHECK(compute_deviation(hmmkit::pseudo_residuals(model, hmmkit::constrained(zero, label)).normal(0), -10) <=
        1e-14L);

  using hmmkit::InvalidData;
  check_message<hmmkit::InvalidOption>([&] { return hmmkit::forecast(model, std::vector{0.0}, -1); },
                                       {"horizon is -1"});
  check_message<InvalidData>([&] { return hmmkit::forecast_from(model, make_1x1(1), 1); },
                             {"1 x 1", "vector of 2"});
  check_message<InvalidData>([&] { return hmmkit::forecast_from(model, make_2x1(0.5, 0.6), 1); },
                             {"sums to 1.1"});
  check_message<InvalidData>([&] { return hmmkit::forecast_from(model, make_2x1(1.5, -0.5), 1); },
                             {"probabilities(1)"});
}

TEST_CASE("Autoregressive forecasts match path enumeration and residuals condition on the past") {
  const std::vector coefficients{MatrixXd{{0.5, -0.3}}, MatrixXd{{-0.8, 0.1}}};
  const hmmkit::Autoregressive<double> regression{coefficients,
                                                  Gaussian::diagonal(make_2x1(1, -2), make_2x1(1, 4))};
  // The first column gives the autoregressive column a nonzero index.
  const auto model =
      make_sticky_model(2, hmmkit::Product{hmmkit::Poisson<double>{make_2x1(1, 3)}, regression});
  MatrixXd x{{0.0, 0.4}, {2.0, -1.0}, {1.0, 2.0}, {3.0, 0.5}};
  const MatrixXd filtered = hmmkit::filtered(model, x).probabilities;
  Vector expected = Vector::Zero(4);
  for (int path = 0; path < 32; ++path) {
    Real probability = filtered(3, path & 1);
    std::vector<Real> means{x(2, 1), x(3, 1)};
    for (int h = 1; h <= 4; ++h) {
      const int state = path >> h & 1;
      probability *= model.transition()(path >> (h - 1) & 1, state);
      const MatrixXd& a = coefficients.data()[state];
      means.push_back(regression.noise().means()(state) + a(0) * means.end()[-1] + a(1) * means.end()[-2]);
    }
    expected += probability * make_column(means).tail(4);
  }
  const auto prediction = hmmkit::forecast(model, x, 4);
  CHECK(compute_deviation(prediction.means.col(1), expected) <= 1e-14L);
  CHECK(compute_deviation(prediction.means(3, 0),
                          prediction.probabilities(3, 0) + 3 * prediction.probabilities(3, 1)) <= 1e-14L);
  CHECK(prediction.variances.size() == 0);
  hmmkit::Filter filter{model};
  filter.push_block(x);
  CHECK(compute_deviation(hmmkit::forecast(filter, 4).means, prediction.means) <= 1e-14L);
  CHECK(compute_deviation(hmmkit::forecast_from(model, filtered.row(3), 4, x).means, prediction.means) <=
        1e-14L);
  check_message<hmmkit::InvalidData>([&] { return hmmkit::forecast_from(model, filtered.row(3), 4); },
                                     {"recent", "2 steps"});

  const auto residuals = hmmkit::pseudo_residuals(model, x);
  CHECK((std::isnan(residuals.normal(1, 1)) && std::isfinite(residuals.normal(1, 0))));
  const double state_0_probability = filtered(2, 0) * 0.9 + filtered(2, 1) * 0.1;
  CHECK(compute_deviation(
            residuals.lower(3, 1),
            state_0_probability * std::exp(compute_normal_log_tail(1 + 0.5L * 2 + 0.3L - 0.5L)) +
                (1 - state_0_probability) *
                    std::exp(compute_normal_log_tail((-2 - 0.8L * 2 - 0.1L - 0.5L) / 2))) <= 1e-14L);
  check_message<hmmkit::InvalidOption>([&] { return hmmkit::pseudo_residuals(model, x, Given::others); },
                                       {"Given::others", "lookback of 2 steps"});

  x(2, 1) = NAN;
  const auto prediction_after_missing = hmmkit::forecast(model, x, 2);
  CHECK((std::isnan(prediction_after_missing.means(0, 1)) &&
         std::isfinite(prediction_after_missing.means(1, 0))));
  const hmmkit::Mixture mixture{MatrixXd{{0.25, 0.75}}, std::vector{regression}};
  CHECK(compute_deviation(mixture.slopes(0), 0.25 * coefficients[0] + 0.75 * coefficients[1]) <= 1e-15L);
}

/// A user-defined policy: Laplace distributions of scale 1.
struct Laplace {
  using Scalar = double;
  using Observation = double;

  [[nodiscard]] static Index states() { return 2; }
  [[nodiscard]] static Index dimension() { return 1; }
  static double get_location(Index state) { return 3 * static_cast<double>(state); }
  static void score(hmmkit::Observations<double> x, hmmkit::Block<double> scores,
                    hmmkit::Scratch& /*scratch*/) {
    for (Index j = 0; j < 2; ++j) scores.col(j) = -(x.col(0) - get_location(j)).abs() - std::numbers::ln2;
  }
};

struct LaplaceWithMarginals : Laplace {
  static hmmkit::Marginal<double> marginal(Index state, Index /*column*/) { return {get_location(state), 2}; }
  static hmmkit::Tails<double> tails(Index state, Index column, const auto& row) {
    const double offset = row(column) - get_location(state);
    const hmmkit::Probability<double> outer_tail{hmmkit::from_logs, -std::abs(offset) - std::numbers::ln2};
    return offset < 0 ? hmmkit::Tails<double>{outer_tail, 0, 1 - outer_tail.value()}
                      : hmmkit::Tails<double>{1 - outer_tail.value(), 0, outer_tail};
  }
};

TEST_CASE("forecast and gradient return only the fields that a user-defined policy supports") {
  const std::vector<double> x{1.5, NAN, -2000};
  const auto minimal_model = make_sticky_model(2, Laplace{});
  CHECK(hmmkit::forecast(minimal_model, x, 1).means.size() == 0);
  const auto gradient = hmmkit::gradient(minimal_model, x);
  CHECK(gradient.emission.empty());
  CHECK(compute_deviation(gradient.initial(0),
                          2 * (0.82L + 0.18L * std::exp(-3.0L)) / (1 + std::exp(-3.0L))) <= 1e-12L);

  const auto marginal_model = make_sticky_model(2, LaplaceWithMarginals{});
  CHECK(compute_deviation(hmmkit::forecast(marginal_model, std::vector{1.5}, 1).variances(0), 2 + 2.25L) <=
        1e-15L);
  const auto residuals = hmmkit::pseudo_residuals(marginal_model, x);
  CHECK(compute_deviation(residuals.normal(0), 0) <= 1e-15L);
  CHECK(std::isnan(residuals.normal(1)));
  CHECK(compute_deviation(compute_normal_log_tail(-residuals.normal(2)),
                          -2000 + std::log((1 + std::exp(-3.0L)) / 4)) <= 1e-14L);
}

}  // namespace test_forecast

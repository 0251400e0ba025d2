// Unconstrained coordinates, and gradients in them.
#include <hmmkit/hmmkit.hpp>

#include <cmath>

#include "analysis/gradient_problems.hpp"
#include "support/catch.hpp"
#include "support/deviation.hpp"
#include "support/models.hpp"
#include "support/thrown.hpp"
#include "support/with_model.hpp"

namespace test_coordinates {

using namespace support;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using gradient_problems::make_small_problems;

/// Checks the round trip between `model` and its coordinates, and the gradient against central differences.
template <class Model, class Observations>
void check_coordinates(const Model& model, const Observations& x) {
  const hmmkit::Coordinates coordinates{model};
  VectorXd point = coordinates.point(model);
  const auto evaluate_at = [&](const VectorXd& trial_point) {
    return hmmkit::log_likelihood(coordinates.model(trial_point), x);
  };
  CHECK(compute_deviation(evaluate_at(point), hmmkit::log_likelihood(model, x)) <= 1e-13L);
  point += VectorXd::LinSpaced(point.size(), -0.3, 0.4);
  CHECK(compute_deviation(coordinates.point(coordinates.model(point)), point) <= 1e-12L);
  const auto actual = coordinates.gradient(point, x);
  CHECK(compute_deviation(actual.log_likelihood, evaluate_at(point)) <= 1e-13L);
  VectorXd expected = point;
  for (Index k = 0; k < point.size(); ++k) {
    const VectorXd step = 1e-5 * VectorXd::Unit(point.size(), k);
    expected(k) = (evaluate_at(point + step) - evaluate_at(point - step)) / 2e-5;
  }
  CHECK(compute_deviation(actual.derivatives, expected) <= 1e-7L);
}

TEST_CASE("Coordinates round-trips a model and its gradient matches central differences") {
  for (const auto& [parameters, data] : make_small_problems()) {
    INFO("family " << static_cast<int>(parameters.family));
    const auto check_model = [](const auto& model, const auto& x) { check_coordinates(model, x); };
    with_model<double, false>(parameters, data, check_model);
    with_model<double, true>(parameters, data, check_model);
  }
  const MatrixXd means{{1.0, 3.0}, {4.0, 0.5}};
  const auto poisson = make_sticky_model(2, hmmkit::Poisson<double>{means});
  check_coordinates(poisson, draw(poisson, 20));
  const auto gamma = make_sticky_model(2, hmmkit::Gamma<double>{means, MatrixXd{{2.0, 0.7}, {30.0, 5.0}}});
  check_coordinates(gamma, draw(gamma, 20));
}

TEST_CASE("Coordinates counts the free parameters and preserves the frozen ones") {
  const GaussianModel model = make_sticky_gaussian_model(3);
  CHECK(hmmkit::Coordinates{model}.size() == 2 + 3 * 2 + 3 * 2 + 3 * 3);
  const hmmkit::Coordinates constrained_coordinates{
      model, {{"initial"}, {"transition", {1}}, {"covariances"}, {"emission", {0}}}};
  REQUIRE(constrained_coordinates.size() == 2 * 2 + 2 * 2);
  const GaussianModel shifted_model =
      constrained_coordinates.model(constrained_coordinates.point(model).array() + 1);
  CHECK(compute_deviation(shifted_model.transition().row(1), model.transition().row(1)) <= 1e-15L);
  CHECK(shifted_model.transition()(0, 0) < 0.8);
  CHECK(shifted_model.emission().covariance(2) == model.emission().covariance(2));
  CHECK(compute_deviation(shifted_model.emission().means().row(0), model.emission().means().row(0)) <= 0);
  CHECK(shifted_model.emission().means()(1, 0) > 3);

  using hmmkit::InvalidOption;
  check_message<InvalidOption>([&] { return hmmkit::Coordinates{model, {{"rates"}}}; },
                               {"rates", "covariances"});
  check_message<InvalidOption>([&] { return constrained_coordinates.model(VectorXd::Zero(3)); },
                               {"point has 3", "8"});
  check_message<InvalidOption>([&] { return constrained_coordinates.model(VectorXd::Constant(8, NAN)); },
                               {"point(0)"});
  check_message<hmmkit::InvalidModel>(
      [&] { return constrained_coordinates.point(make_sticky_gaussian_model(2)); }, {"shape"});
  const GaussianModel deterministic_start{VectorXd{{1.0, 0.0, 0.0}}, model.transition(), model.emission()};
  check_message<hmmkit::InvalidModel>([&] { return constrained_coordinates.point(deterministic_start); },
                                      {"initial(1) is 0"});
}

}  // namespace test_coordinates

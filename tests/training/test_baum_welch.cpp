// Baum-Welch and accelerated EM: parameter recovery, the history and the stop reason.
#include <hmmkit/hmmkit.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

#include "support/catch.hpp"
#include "support/deviation.hpp"
#include "support/models.hpp"
#include "support/training_models.hpp"

namespace test_baum_welch {

using namespace support;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using hmmkit::baum_welch;
using hmmkit::Covariance;
using training_models::make_asymmetric_discrete_model;
using training_models::make_asymmetric_model;
using Gaussian = hmmkit::Gaussian<double>;
using Discrete = hmmkit::Discrete<double>;

/// Two Gaussians of the given type, with the entries of `a` and `b` that it stores as covariances.
Gaussian make_gaussians(Covariance type, const MatrixXd& means, const MatrixXd& a, const MatrixXd& b) {
  if (type == Covariance::full) return Gaussian::full(means, std::vector{a, b});
  if (type == Covariance::tied) return Gaussian::tied(means, a);
  if (type == Covariance::spherical) {
    return Gaussian::spherical(means, Eigen::Vector2d{a(0, 0), b(0, 0)});
  }
  return Gaussian::diagonal(means, MatrixXd{{a(0, 0), a(1, 1)}, {b(0, 0), b(1, 1)}});
}

TEST_CASE("accelerated_em reaches the baum_welch maximum monotonically in fewer iterations") {
  // Overlapping states and a chain with a short memory make EM converge slowly.
  const GaussianModel true_model{VectorXd{{0.5, 0.5}}, MatrixXd{{0.7, 0.3}, {0.4, 0.6}},
                                 Gaussian::diagonal(MatrixXd{{0.0}, {1.5}}, MatrixXd::Ones(2, 1))};
  const auto data = draw(true_model, 2000);
  const auto unaccelerated = baum_welch(true_model, data);
  const auto accelerated = hmmkit::accelerated_em(true_model, data);
  CHECK(std::abs(accelerated.log_likelihood - unaccelerated.log_likelihood) < 1e-4);
  CHECK(4 * accelerated.iterations < unaccelerated.iterations);
  CHECK(std::ranges::is_sorted(accelerated.history));
}

// The tolerances on estimates below are about five standard errors.

TEST_CASE("baum_welch recovers Discrete parameters from sampled data") {
  const auto true_model = make_asymmetric_discrete_model();
  const auto start =
      support::make_sticky_model(2, Discrete{MatrixXd{{0.4, 0.2, 0.2, 0.2}, {0.2, 0.2, 0.2, 0.4}}});
  const auto data = support::draw(true_model, 50'000);
  const auto fit = hmmkit::baum_welch(start, data, {.tolerance = 1e-3});
  CHECK(compute_deviation(fit.model.transition(), true_model.transition()) <= 0.02L);
  CHECK(compute_deviation(fit.model.emission().probabilities(), true_model.emission().probabilities()) <=
        0.025L);
  CHECK(hmmkit::fit<Discrete>(support::draw(true_model, 3000), {.states = 2}).log_likelihood >
        hmmkit::log_likelihood(true_model, support::draw(true_model, 3000)));
}

TEST_CASE("baum_welch recovers Gaussian parameters for every covariance type") {
  const MatrixXd means{{0.0, 1.0}, {3.0, -2.0}};
  const MatrixXd identity = MatrixXd::Identity(2, 2);
  for (const Covariance type :
       {Covariance::full, Covariance::diagonal, Covariance::spherical, Covariance::tied}) {
    CAPTURE(type);
    const auto true_model = make_asymmetric_model(
        make_gaussians(type, means, MatrixXd{{0.7, 0.5}, {0.5, 1.5}}, MatrixXd{{1.3, -0.4}, {-0.4, 0.6}}));
    const auto start = support::make_sticky_model(2, make_gaussians(type, means / 2, identity, identity));
    const auto fit = hmmkit::baum_welch(start, support::draw(true_model, 40'000));
    const Gaussian& estimated = fit.model.emission();
    CHECK(fit.stop == hmmkit::Stop::converged);
    CHECK_FALSE(fit.floored);
    CHECK(estimated.covariance_type() == type);
    CHECK(compute_deviation(fit.model.transition(), true_model.transition()) <= 0.018L);
    CHECK(compute_deviation(estimated.means(), means) <= 0.04L);
    CHECK(compute_deviation(estimated.covariance(0), true_model.emission().covariance(0)) <= 0.04L);
    CHECK(compute_deviation(estimated.covariance(1), true_model.emission().covariance(1)) <= 0.07L);
  }
}

TEST_CASE("baum_welch reports its stop reason and returns the last model that it scored") {
  const auto start = support::make_sticky_discrete_model(2);
  const auto data = support::draw(make_asymmetric_discrete_model(), 500);
  const auto check_history = [&](const auto& fit) {
    REQUIRE(std::ssize(fit.history) == fit.iterations + 1);
    CHECK(std::ranges::is_sorted(fit.history));
    CHECK(compute_deviation(fit.history.front(), hmmkit::log_likelihood(start, data)) <= 1e-13L);
    CHECK(fit.history.back() == fit.log_likelihood);
    CHECK(compute_deviation(fit.log_likelihood, hmmkit::log_likelihood(fit.model, data)) <= 1e-13L);
  };

  SECTION("converged at the first improvement below the tolerance") {
    const auto fit = hmmkit::baum_welch(start, data, {.tolerance = 1e-3});
    check_history(fit);
    CHECK(fit.stop == hmmkit::Stop::converged);
    REQUIRE(fit.iterations > 3);
    const auto reversed_history = fit.history.rbegin();
    CHECK(reversed_history[0] - reversed_history[1] < 1e-3);
    CHECK(reversed_history[1] - reversed_history[2] >= 1e-3);
  }
  SECTION("max_iterations reached") {
    auto stepped = start;
    for (const int iteration_limit : {0, 1, 2, 3}) {
      const auto fit = hmmkit::baum_welch(start, data, {.max_iterations = iteration_limit});
      check_history(fit);
      CHECK(fit.stop == hmmkit::Stop::max_iterations);
      CHECK(fit.iterations == iteration_limit);
      CHECK(support::have_same_parameters(fit.model, stepped));
      stepped = hmmkit::maximization(stepped, hmmkit::expectation(stepped, data));
    }
  }
  SECTION("cancelled") {
    std::vector<hmmkit::Progress> reports;
    const auto cancel_at_third_iteration = [&](const hmmkit::Progress& progress) {
      reports.push_back(progress);
      return progress.iteration < 3;
    };
    const auto fit = hmmkit::baum_welch(start, data, {.progress = cancel_at_third_iteration});
    check_history(fit);
    CHECK(fit.stop == hmmkit::Stop::cancelled);
    CHECK(fit.iterations == 3);
    REQUIRE(reports.size() >= 3);
    for (const hmmkit::Progress& progress : reports) {
      CHECK(progress.log_likelihood == fit.history.at(static_cast<std::size_t>(progress.iteration)));
    }
  }
}

}  // namespace test_baum_welch

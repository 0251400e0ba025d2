// Standard errors from the observed information.
#include <hmmkit/hmmkit.hpp>

#include <cmath>
#include <random>
#include <vector>

#include "support/catch.hpp"
#include "support/deviation.hpp"
#include "support/models.hpp"
#include "support/thrown.hpp"

namespace test_standard_errors {

using namespace support;
using Eigen::MatrixXd;
using hmmkit::Standing;
using Gaussian = hmmkit::Gaussian<double>;

Gaussian make_two_gaussians(double first, double second) {
  return Gaussian::diagonal(MatrixXd{{first}, {second}}, MatrixXd{{1.0}, {2.0}});
}

TEST_CASE("standard_errors of one Gaussian match the closed form at any offset and scale") {
  for (const auto& [offset, unit] : {std::pair{0.0, 1.0}, {1e9, 1.0}, {0.0, 1e-9}}) {
    const MatrixXd x = draw(make_sticky_gaussian_model(2), 400).array() * unit + offset;
    const GaussianModel model = hmmkit::fit<Gaussian>(x, {.states = 1}).model;
    const MatrixXd s = model.emission().covariance(0);
    const auto errors = hmmkit::standard_errors(model, x);
    CHECK(compute_deviation(errors.at("means(0, 1)").error, std::sqrt(s(1, 1) / 400), 0) <= 1e-3L);
    CHECK(compute_deviation(errors.at("covariances(0, 0)").error, s(0, 0) * std::sqrt(2.0 / 400), 0) <=
          1e-3L);
    CHECK(compute_deviation(errors.at("covariances(0, 1)").error,
                            std::sqrt((s(0, 0) * s(1, 1) + s(0, 1) * s(0, 1)) / 400), 0) <= 1e-3L);
    CHECK(compute_deviation(errors.covariance(2, 3), s(0, 1) / 400, 0) <= 1e-3L);
  }
}

TEST_CASE("standard_errors matches a parametric bootstrap") {
  const GaussianModel true_model = make_sticky_model(2, make_two_gaussians(0, 3));
  const auto x = draw(true_model, 2000);
  const GaussianModel fitted = hmmkit::baum_welch(true_model, x).model;
  const auto errors = hmmkit::standard_errors(fitted, x);
  // With one sequence, the maximum-likelihood initial distribution is a point mass.
  for (const char* name : {"initial(0)", "initial(1)"}) {
    CHECK(errors.at(name).standing == Standing::boundary);
    CHECK(std::isnan(errors.at(name).error));
  }
  constexpr int replicate_count = 400;
  std::mt19937_64 random{3};
  MatrixXd estimates(replicate_count, 8);
  for (Index k = 0; k < replicate_count; ++k) {
    const GaussianModel refitted =
        hmmkit::baum_welch(fitted, hmmkit::sample(fitted, 2000, random).observations).model;
    estimates.row(k) << refitted.transition().row(0), refitted.transition().row(1),
        refitted.emission().means().transpose(), refitted.emission().variances().transpose();
  }
  for (Index k = 0; k < 8; ++k) {
    const auto& parameter = errors.parameters.data()[2 + k];
    INFO(parameter.name);
    const double standard_deviation = std::sqrt(
        (estimates.col(k).array() - estimates.col(k).mean()).square().sum() / (replicate_count - 1));
    CHECK(parameter.standing == Standing::estimated);
    CHECK(compute_deviation(parameter.error, standard_deviation, 0) <=
          0.15L);  // 400 replicates give a 3.5% error
  }

  const hmmkit::Model float_model{
      fitted.initial().cast<float>(), Eigen::MatrixXf{fitted.transition().cast<float>()},
      hmmkit::Gaussian<float>::diagonal(fitted.emission().means().cast<float>(),
                                        fitted.emission().variances().cast<float>())};
  const auto float_errors = hmmkit::standard_errors(float_model, x);
  CHECK(compute_deviation(float_errors.covariance.diagonal(), errors.covariance.diagonal(), 1e-9L) <= 5e-3L);
}

TEST_CASE("standard_errors reports boundary parameters and rejects a model that is not a maximum") {
  // The chain switches once from state 0 to state 1, and no observation is near the mean of state 2.
  const Gaussian three_gaussians = Gaussian::diagonal(MatrixXd{{0.0}, {4.0}, {1e3}}, MatrixXd::Ones(3, 1));
  MatrixXd x = draw(make_sticky_model(2, make_two_gaussians(0, 0)), 200);
  x.bottomRows(100).array() += 4;
  const GaussianModel fitted = hmmkit::baum_welch(make_sticky_model(3, three_gaussians), x).model;
  const auto errors = hmmkit::standard_errors(fitted, x, {.frozen = {{"covariances", {1}}}});
  for (const char* name : {"transition(0, 2)", "transition(1, 0)", "transition(1, 1)"})
    CHECK(errors.at(name).standing == Standing::boundary);
  for (const char* name : {"transition(2, 0)", "transition(2, 2)", "means(2, 0)"})
    CHECK(errors.at(name).standing == Standing::undetermined);
  CHECK(errors.at("means(2, 0)").error == infinity);
  CHECK(errors.at("covariances(1, 0)").standing == Standing::frozen);
  CHECK(compute_deviation(errors.at("transition(0, 1)").error, std::sqrt(0.01L * 0.99L / 100), 0) <= 0.02L);

  x.bottomRows(100).setConstant(4);
  const auto collapsed = hmmkit::baum_welch(make_sticky_model(2, make_two_gaussians(0, 4)), x);
  REQUIRE(collapsed.floored);
  CHECK(hmmkit::standard_errors(collapsed.model, x).at("covariances(1, 0)").standing == Standing::boundary);

  const GaussianModel true_model = make_sticky_model(2, make_two_gaussians(0, 3));
  const auto y = draw(true_model, 500);
  check_message<hmmkit::InvalidModel>(
      [&] {
        return hmmkit::standard_errors(make_sticky_model(2, make_two_gaussians(0.5, 3)), y, {{{"initial"}}});
      },
      {"standard errors from a maximum"});
  const GaussianModel identical_states =
      hmmkit::baum_welch(make_sticky_model(2, Gaussian::diagonal(MatrixXd::Ones(2, 1), MatrixXd::Ones(2, 1))),
                         y)
          .model;
  check_message<hmmkit::InvalidModel>([&] { return hmmkit::standard_errors(identical_states, y); },
                                      {"tied states {0, 1}", "not at a maximum"});
  check_message<hmmkit::InvalidModel>(
      [&] {
        return hmmkit::standard_errors(
            make_sticky_model(80, Gaussian::diagonal(MatrixXd::Ones(80, 1), MatrixXd::Ones(80, 1))), y);
      },
      {"at most 5000"});
  check_message<hmmkit::InvalidOption>([&] { return errors.at("rates(0, 0)"); },
                                       {"rates(0, 0)", "initial(0)"});
}

/// States 0 and 1 have one emission and very different durations, which identifies the transitions.
template <class Emission>
hmmkit::Model<double, Emission> make_tied_model(const Emission& emission) {
  return {Eigen::Vector3d{0, 0, 1}, MatrixXd{{0.99, 0.01, 0}, {0.02, 0.78, 0.2}, {0, 0.1, 0.9}}, emission};
}

/// State 2 is distinguishable at every step, so the errors of `name` are those of independent observations:
/// the square root of `compute_variance(fitted emission)` over the number of steps in the tied states.
template <class Emission>
void check_tied_errors(const Emission& emission, const std::string& name, const auto& compute_variance) {
  CAPTURE(name);
  const auto true_model = make_tied_model(emission);
  std::mt19937_64 random{1};
  const auto sampled = hmmkit::sample(true_model, 4000, random);
  const auto step_count = static_cast<double>(4000 - std::ranges::count(sampled.states, 2));
  const auto fitted = hmmkit::baum_welch(true_model, sampled.observations, {.tied = {{0, 1}}}).model;
  const auto errors = hmmkit::standard_errors(fitted, sampled.observations);
  const double expected = std::sqrt(compute_variance(fitted.emission()) / step_count);
  for (const char* position : {"(0, 0)", "(1, 0)"})
    CHECK(compute_deviation(errors.at(name + position).error, expected, 0) <= 0.01L);
  const auto frozen = hmmkit::standard_errors(fitted, sampled.observations, {.frozen = {{name, {1}}}});
  CHECK(frozen.at(name + "(0, 0)").standing == Standing::frozen);
}

TEST_CASE("standard_errors of tied states equal those of their pooled observations") {
  using hmmkit::Discrete, hmmkit::Exponential, hmmkit::Gamma, hmmkit::LogNormal, hmmkit::Poisson;
  const MatrixXd means{{1.0}, {1.0}, {30.0}};
  const MatrixXd ones = MatrixXd::Ones(3, 1);
  const auto get_variance = [](const Gaussian& fitted) { return fitted.variances()(0, 0); };
  check_tied_errors(Gaussian::diagonal(means, ones), "means", get_variance);
  check_tied_errors(Gaussian::spherical(means, ones), "covariances",
                    [&](auto& e) { return 2 * std::pow(get_variance(e), 2); });
  const MatrixXd covariance{{1, 0.5}, {0.5, 2}};
  check_tied_errors(Gaussian::full(means.replicate(1, 2), {3, covariance}), "means", get_variance);
  check_tied_errors(Gaussian::tied(means.replicate(1, 2), covariance), "means", get_variance);
  check_tied_errors(LogNormal{Gaussian::diagonal(means, ones)}, "means",
                    [&](auto& e) { return get_variance(e.of_logs()); });
  check_tied_errors(Poisson{means}, "rates", [](auto& e) { return e.rates()(0, 0); });
  const MatrixXd distant_means{{1.0}, {1.0}, {1e6}};
  check_tied_errors(Exponential{distant_means}, "means",
                    [](auto& e) { return std::pow(e.means()(0, 0), 2); });
  check_tied_errors(Gamma{distant_means, MatrixXd{{2.0}, {3.0}, {4.0}}}, "means",
                    [](auto& e) { return std::pow(e.means()(0, 0), 2) / e.shapes()(0, 0); });
  check_tied_errors(Discrete<double>{MatrixXd{{0.3, 0.7, 0}, {0.3, 0.7, 0}, {0, 0, 1}}}, "probabilities",
                    [](auto& e) { return e.probabilities()(0, 0) * e.probabilities()(0, 1); });
}

TEST_CASE("standard_errors names the tied states if their transitions are not identified") {
  const GaussianModel true_model{Eigen::Vector3d{0, 0, 1},
                                 MatrixXd{{0.95, 0.03, 0.02}, {0.1, 0.6, 0.3}, {0.05, 0.1, 0.85}},
                                 Gaussian::diagonal(MatrixXd{{0.0}, {0.0}, {4.0}}, MatrixXd::Ones(3, 1))};
  std::mt19937_64 random{1};
  for (int trial = 0; trial < 8; ++trial) {
    const auto x = hmmkit::sample(true_model, 3000, random).observations;
    const GaussianModel fitted = hmmkit::baum_welch(true_model, x, {.tied = {{0, 1}}}).model;
    check_message<hmmkit::InvalidModel>([&] { return hmmkit::standard_errors(fitted, x); },
                                        {"tied states {0, 1}"});
    CHECK(hmmkit::standard_errors(fitted, x, {.frozen = {{"transition"}}}).at("means(1, 0)").error < 0.03);
  }
}

TEST_CASE("standard_errors of a stationary fit match the delta method") {
  // Sequences of two observed states are multinomial, with probabilities u, w / 2, w / 2 and v for 00, 01, 10
  // and 11.
  std::vector<std::vector<int>> data;
  data.insert(data.end(), 500, {0, 0});
  data.insert(data.end(), 160, {0, 1});
  data.insert(data.end(), 40, {1, 0});
  data.insert(data.end(), 300, {1, 1});
  const DiscreteModel start = make_sticky_model(2, hmmkit::Discrete<double>{MatrixXd::Identity(2, 2)});
  const auto errors =
      hmmkit::standard_errors(hmmkit::baum_welch(start, data, {.stationary = true}).model, data);
  // By the delta method, for initial(0) = u + w / 2 and transition(0, 0) = u / (u + w / 2).
  CHECK(compute_deviation(errors.at("initial(0)").value, 0.6) <= 1e-6L);
  CHECK(compute_deviation(errors.at("initial(0)").error, std::sqrt((0.5 + 0.2 / 4 - 0.36) / 1000), 0) <=
        1e-4L);
  CHECK(compute_deviation(errors.at("transition(0, 0)").error,
                          std::sqrt((0.5 * 0.01 + 0.2 * 0.0625) / 1000) / 0.36, 0) <= 1e-4L);
}

TEST_CASE("StandardErrors::at returns a value from a temporary") {
  STATIC_REQUIRE(!std::is_reference_v<decltype(hmmkit::StandardErrors<double>{}.at(""))>);
}

}  // namespace test_standard_errors

// Inference and training with multinomial logit transitions.
#include <hmmkit/hmmkit.hpp>

#include <cmath>
#include <random>
#include <vector>

#include "support/catch.hpp"
#include "support/deviation.hpp"
#include "support/lattice_models.hpp"
#include "support/models.hpp"
#include "support/varying_models.hpp"

namespace test_logit {

using namespace support;
using Eigen::Matrix2d;
using Eigen::MatrixXd;
using Eigen::Vector2d;
using varying_models::check_against_paths;
using varying_models::check_nondecreasing;
using Dense = hmmkit::DenseTransition<double>;
using Logit = hmmkit::LogitTransition<double>;

TEST_CASE("LogitTransition matches path enumeration for slopes up to 900") {
  Generator generator{21};
  for_each_tiny_lattice(false, [&](Lattice lattice) {
    const Index states = lattice.states();
    const Real max_slope = generator.draw_index(2) == 0 ? 1 : 900;
    const auto draw_matrix = [&](Index rows, Index cols, Real size) -> MatrixXd {
      return MatrixXd::NullaryExpr(rows, cols,
                                   [&] { return static_cast<double>(generator.draw_uniform(-size, size)); });
    };
    const std::vector<MatrixXd> slopes{draw_matrix(states, states, max_slope),
                                       draw_matrix(states, states, 1)};
    const MatrixXd covariates = draw_matrix(lattice.steps(), 2, 2);
    const Matrix base = lattice.get_log_transition(0);
    lattice.log_transitions.clear();
    for (Index t = 0; t < lattice.steps(); ++t) {
      Matrix logits =
          base + cast_to_real(slopes[0]) * covariates(t, 0) + cast_to_real(slopes[1]) * covariates(t, 1);
      for (Index i = 0; i < states; ++i) logits.row(i).array() -= log_total(logits.row(i));
      lattice.log_transitions.push_back(logits);
    }
    const Logit logit{make_transition_from_logs<Dense>(base), slopes};
    CHECK(compute_deviation(logit.at(covariates.row(0).transpose()),
                            apply_exp(lattice.get_log_transition(0))) <= 1e-11L);
    check_against_paths(make_lattice_model(lattice, logit),
                        hmmkit::with_inputs(cast_scores<double>(lattice), covariates), lattice, 1e-11L);
  });
}

struct LogitProblem {
  MatrixXd covariates;
  hmmkit::Model<double, hmmkit::Discrete<double>, Logit> true_model;
  hmmkit::Sample<int> drawn;
};

/// Three sticky states, one transition impossible, and two covariates.
LogitProblem draw_problem(Index steps) {
  std::mt19937_64 random{4};
  const MatrixXd covariates =
      MatrixXd::NullaryExpr(steps, 2, [&] { return std::normal_distribution<double>{}(random); });
  const Logit logit{
      MatrixXd{{0.9, 0.1, 0}, {0.05, 0.9, 0.05}, {0.1, 0.05, 0.85}},
      {MatrixXd{{0, 1, 0}, {-1, 0, 0.5}, {0, 0, 0}}, MatrixXd{{0, 0, 0}, {0, 0, 1}, {-0.7, 0.3, 0}}}};
  const hmmkit::Model true_model{Eigen::Vector3d{0.2, 0.3, 0.5}, logit,
                                 make_sticky_discrete_model(3).emission()};
  return {covariates, true_model, hmmkit::sample(true_model, covariates, random)};
}

auto make_zero_slope_model(const LogitProblem& problem, Index covariates) {
  const MatrixXd base{{0.5, 0.5, 0}, {0.3, 0.4, 0.3}, {0.3, 0.3, 0.4}};
  return hmmkit::Model{problem.true_model.initial(), Logit{base, covariates}, problem.true_model.emission()};
}

TEST_CASE("baum_welch converges to LogitTransition slopes with zero log-likelihood gradient") {
  const LogitProblem problem = draw_problem(20'000);
  const auto data = hmmkit::with_inputs(problem.drawn.observations, problem.covariates);
  const auto fit = hmmkit::baum_welch(make_zero_slope_model(problem, 2), data, {.tolerance = 1e-8});
  check_nondecreasing(fit.history);
  CHECK(fit.stop == hmmkit::Stop::converged);
  CHECK(fit.log_likelihood > hmmkit::log_likelihood(problem.true_model, data));
  CHECK(fit.free_parameters == 2 + 5 * 3 + 9);
  const Logit& fitted = fit.model.transition();
  CHECK(fitted.base()(0, 2) == 0);
  for (Index d = 0; d < 2; ++d) {
    CHECK(compute_deviation(fitted.slopes(d), problem.true_model.transition().slopes(d)) <= 0.3L);
    for (Index index = 0; index < 9; ++index) {
      const auto score_perturbed = [&](double offset) {
        std::vector<MatrixXd> slopes{fitted.slopes(0), fitted.slopes(1)};
        slopes.data()[d](index) += offset;
        return hmmkit::log_likelihood(
            hmmkit::Model{fit.model.initial(), Logit{fitted.base(), slopes}, fit.model.emission()}, data);
      };
      CHECK(std::abs(score_perturbed(1e-4) - score_perturbed(-1e-4)) / 2e-4 < 0.01);
    }
  }
  const auto accelerated =
      hmmkit::accelerated_em(make_zero_slope_model(problem, 2), data, {.tolerance = 1e-8});
  CHECK(std::abs(accelerated.log_likelihood - fit.log_likelihood) < 1e-4);
  CHECK(accelerated.iterations < fit.iterations);
}

TEST_CASE("a LogitTransition fit is invariant to rescaled or constant or collinear covariates") {
  const LogitProblem problem = draw_problem(3000);
  const auto train = [&](const MatrixXd& covariates) {
    const auto fit =
        hmmkit::baum_welch(make_zero_slope_model(problem, covariates.cols()),
                           hmmkit::with_inputs(problem.drawn.observations, covariates), {.tolerance = 1e-9});
    check_nondecreasing(fit.history);
    CHECK(fit.stop == hmmkit::Stop::converged);
    return fit.log_likelihood;
  };
  const auto first = problem.covariates.col(0).array();
  MatrixXd ill_conditioned(3000, 4);
  ill_conditioned << MatrixXd::Constant(3000, 1, 0.1), 2000 + 10 * first, 1e-9 * problem.covariates.col(1),
      3 * first;
  CHECK(std::abs(train(ill_conditioned) - train(problem.covariates)) < 1e-5);
}

TEST_CASE("LogitTransition training converges monotonically with outlying covariates") {
  std::mt19937_64 random{9};
  const auto emission = hmmkit::Discrete<double>{MatrixXd{{0.97, 0.03}, {0.03, 0.97}}};
  const Matrix2d sticky{{0.95, 0.05}, {0.05, 0.95}};
  const hmmkit::Model true_model{Vector2d{0.5, 0.5}, Logit{sticky, Matrix2d{{0, 1}, {-1, 0}}}, emission};
  for (const double outlier : {0.0, 0.0, 1e3, 1e9, -1e9}) {
    CAPTURE(outlier);
    std::vector<double> covariate(2000);
    for (double& x : covariate)
      x = outlier == 0 ? std::cauchy_distribution<double>{}(random)
                       : std::normal_distribution<double>{}(random);
    covariate[700] = covariate[701] = outlier;
    const auto data =
        hmmkit::with_inputs(hmmkit::sample(true_model, covariate, random).observations, covariate);
    auto model = hmmkit::Model{true_model.initial(), Logit{sticky, 1}, emission};
    const auto fit = hmmkit::baum_welch(model, data);
    CHECK(fit.stop == hmmkit::Stop::converged);
    CHECK(fit.iterations < 40);

    CHECK(fit.log_likelihood > hmmkit::log_likelihood(true_model, data));

    std::vector<double> history;
    while (history.size() < 30) {
      const auto statistics = hmmkit::expectation(model, data);
      history.push_back(statistics.log_likelihood);
      model = hmmkit::maximization(model, statistics);
    }
    check_nondecreasing(history);
  }
}

TEST_CASE("LogitTransition statistics are additive and scale with sequence weights") {
  const LogitProblem problem = draw_problem(900);
  const auto model = make_zero_slope_model(problem, 2);
  const std::vector<int> lengths{500, 100, 300};
  const auto rows = [](const auto& table) {
    return std::vector{table.middleRows(0, 500), table.middleRows(0, 500), table.middleRows(600, 300)};
  };
  const auto observations = rows(problem.drawn.observations);
  const auto covariates = rows(problem.covariates);
  const auto repeated = hmmkit::with_inputs(observations, covariates);
  const Vector2d test_covariates{1, -1};

  auto sum = hmmkit::expectation(model, hmmkit::with_inputs(observations[0], covariates[0]));
  sum *= 2;
  sum += hmmkit::expectation(model, hmmkit::with_inputs(observations[2], covariates[2]));
  const Logit added = hmmkit::maximization(model, sum).transition();
  CHECK(compute_deviation(added.at(test_covariates),
                          hmmkit::maximization(model, hmmkit::expectation(model, repeated))
                              .transition()
                              .at(test_covariates)) <= 1e-11L);
  CHECK(added.slopes(0).norm() > 0.01);

  const auto data =
      hmmkit::with_inputs(hmmkit::Sequences{problem.drawn.observations, lengths}, problem.covariates);
  const Logit weighted =
      hmmkit::baum_welch(model, data, {.weights = {2, 0, 1}, .max_iterations = 2}).model.transition();
  CHECK(compute_deviation(weighted.at(test_covariates),
                          hmmkit::baum_welch(model, repeated, {.max_iterations = 2})
                              .model.transition()
                              .at(test_covariates)) <= 1e-11L);
}

}  // namespace test_logit

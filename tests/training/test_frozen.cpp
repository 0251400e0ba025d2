// Training with frozen parameters.
#include <hmmkit/hmmkit.hpp>

#include <vector>

#include "support/catch.hpp"
#include "support/models.hpp"
#include "support/training_models.hpp"

namespace test_frozen {

using namespace support;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using hmmkit::baum_welch;
using hmmkit::InvalidOption;
using training_models::compute_max_difference;
using training_models::draw_step_series;
using training_models::make_one_state_model;
using Gaussian = hmmkit::Gaussian<double>;

TEST_CASE("baum_welch rejects tied states that are frozen at different values") {
  const std::vector<double> series = draw_step_series({{0, 20}, {4, 20}});
  const hmmkit::Model initial_model{Eigen::Vector2d{0.5, 0.5}, Eigen::Matrix2d{{0.9, 0.1}, {0.1, 0.9}},
                                    Gaussian::diagonal(MatrixXd{{0.0}, {4.0}}, MatrixXd::Ones(2, 1))};
  CHECK_THROWS_AS(hmmkit::baum_welch(initial_model, series, {.tied = {{0, 1}}, .frozen = {{"means", {1}}}}),
                  InvalidOption);
  const auto means =
      hmmkit::baum_welch(initial_model, series, {.tied = {{0, 1}}, .frozen = {{"covariances"}}})
          .model.emission()
          .means();
  CHECK(compute_max_difference(
            means, VectorXd::Constant(2, Eigen::Map<const VectorXd>(series.data(), 40).mean())) < 1e-12);
}

TEST_CASE("baum_welch estimates the variance about a frozen mean") {
  const MatrixXd zero{{0.0}};
  const MatrixXd one{{1.0}};
  const std::vector<double> data{1, 3};
  for (const Gaussian& emission : {Gaussian::diagonal(zero, one), Gaussian::full(zero, {one}),
                                   Gaussian::tied(zero, one), Gaussian::spherical(zero, one)}) {
    const auto fit = baum_welch(make_one_state_model(emission), data, {.frozen = {{"means"}}});
    CHECK(fit.model.emission().means() == zero);
    CHECK(fit.model.emission().variances()(0, 0) == 5);
    CHECK(fit.free_parameters == 1);
  }
  const auto frozen_covariance_fit =
      baum_welch(make_one_state_model(Gaussian::full(zero, {7 * one})), data, {.frozen = {{"covariances"}}});
  CHECK(frozen_covariance_fit.model.emission().means()(0, 0) == 2);
  CHECK(frozen_covariance_fit.model.emission().variances()(0, 0) == 7);
}

TEST_CASE("baum_welch leaves frozen groups and states bitwise unchanged and updates the rest") {
  const auto model = make_sticky_gaussian_model(3);
  const MatrixXd data = 1.2 * draw(model, 600);
  const auto fit = baum_welch(
      model, data, {.frozen = {{"initial"}, {"transition", {1}}, {"emission", {0}}, {"means", {2}}}});
  const Gaussian& emission = fit.model.emission();
  CHECK(fit.stop == hmmkit::Stop::converged);
  CHECK(fit.model.initial() == model.initial());
  for (Index j = 0; j < 3; ++j) {
    CHECK((fit.model.transition().row(j) == model.transition().row(j)) == (j == 1));
    CHECK((emission.means().row(j) == model.emission().means().row(j)) == (j != 1));
    CHECK((emission.covariance(j) == model.emission().covariance(j)) == (j == 0));
  }
  CHECK(fit.free_parameters == 2 * 2 + 5 + 3);

  const auto symbols = make_sticky_discrete_model(2);
  const auto table = baum_welch(symbols, draw_symbols(symbols, 200),
                                {.frozen = {{"emission", {1}}}, .prior = {.emission = 1}})
                         .model.emission()
                         .probabilities();
  CHECK(table.row(1) == symbols.emission().probabilities().row(1));
  CHECK(table.row(0) != symbols.emission().probabilities().row(0));
}

}  // namespace test_frozen

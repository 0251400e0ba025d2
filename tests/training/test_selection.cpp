// Choosing the number of states.
#include <hmmkit/hmmkit.hpp>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <vector>

#include "support/catch.hpp"
#include "support/models.hpp"
#include "support/training_models.hpp"

namespace test_selection {

using namespace support;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using hmmkit::Covariance;
using hmmkit::fit;
using hmmkit::InvalidData;
using training_models::draw_step_series;
using Gaussian = hmmkit::Gaussian<double>;

TEST_CASE("choose_states selects the state count by BIC or AIC or held-out likelihood") {
  const MatrixXd full_data = draw(make_sticky_gaussian_model(2), 1000);
  const MatrixXd data = full_data.topRows(500);
  const auto by_bic = hmmkit::choose_states<Gaussian>(data, {1, 3});
  const auto& best = by_bic.best();
  CHECK(best.model.states() == 2);
  CHECK(by_bic.scores.at(1) == (1 + 2 + 4 + 6) * std::log(500) - 2 * best.log_likelihood);
  CHECK(hmmkit::choose_states<Gaussian>(data, {2, 2}, {}, hmmkit::Criterion::aic).scores.at(0) ==
        26 - 2 * best.log_likelihood);

  const MatrixXd held_out = full_data.bottomRows(500);
  const auto by_held_out = hmmkit::choose_states<Gaussian>(data, held_out, {1, 2});
  CHECK(by_held_out.chosen == 1);
  CHECK(by_held_out.scores.at(1) == -hmmkit::log_likelihood(best.model, held_out));

  const auto count_free_parameters = [&](Covariance type) {
    return fit<Gaussian>(data, {.states = 2, .starts = 1, .emission = {type}}).free_parameters;
  };
  CHECK(count_free_parameters(Covariance::diagonal) == 3 + 4 + 4);
  CHECK(count_free_parameters(Covariance::spherical) == 3 + 4 + 2);
  CHECK(count_free_parameters(Covariance::tied) == 3 + 4 + 3);
}

TEST_CASE("choose_states is unaffected by a constant column or missing steps") {
  std::vector<double> series(8, 0.0);
  std::ranges::copy(draw_step_series({{0, 10}, {6, 10}, {0, 10}, {6, 10}}), std::back_inserter(series));
  series.resize(56, 12);
  const auto baseline = hmmkit::choose_states<Gaussian>(series, {1, 3}, {.starts = 2});
  MatrixXd with_constant_column(56, 2);
  with_constant_column << Eigen::Map<const VectorXd>(series.data(), 56), VectorXd::Ones(56);
  CHECK(hmmkit::choose_states<Gaussian>(with_constant_column, {1, 3}, {.starts = 2}).chosen ==
        baseline.chosen);

  series.resize(2000, hmmkit::missing_as<double>);
  const auto padded = fit<Gaussian>(series, {.states = 1});
  CHECK(padded.steps == 56);
  CHECK(std::abs(padded.bic() - baseline.fits[0].bic()) < 1e-6);
  CHECK_THROWS_AS(hmmkit::choose_states<Gaussian>(series, std::vector<double>{}, {1, 2}), InvalidData);
}

}  // namespace test_selection

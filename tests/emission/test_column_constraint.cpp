// Columns that are constant, duplicates of others, or indicators of rare events.
#include <hmmkit/hmmkit.hpp>

#include <cmath>
#include <functional>
#include <vector>

#include "support/catch.hpp"
#include "support/models.hpp"
#include "support/regimes.hpp"

namespace test_column_constraint {

using namespace support;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using hmmkit::fit;
using Gaussian = hmmkit::Gaussian<double>;
using ColumnFunction = std::function<double(double first, Index step)>;

struct Sample {
  std::vector<int> path;
  MatrixXd data;
};

/// Column 0 has regimes `separation` apart. Column 1 is `derive_value` of it, missing with probability
/// `missing_rate`.
Sample generate_sample(int seed, double separation, double missing_rate, const ColumnFunction& derive_value) {
  RegimeGenerator random{seed};
  Sample sample{random.draw_path(600, 2), MatrixXd(600, 2)};
  for (Index t = 0; t < 600; ++t) {
    sample.data(t, 0) = 10 + separation * sample.path.data()[t] + random.draw_normal();
    sample.data(t, 1) = random.draw_uniform() < missing_rate ? NAN : derive_value(sample.data(t, 0), t);
  }
  return sample;
}

template <class Emission>
void check_second_column(double separation) {
  const std::vector<std::pair<double, ColumnFunction>> columns{
      {0.1, [](double, Index) { return 3.25; }},
      {0.2, [](double first, Index) { return 2 * first; }},
      {0.0, [](double, Index step) { return step == 311 ? 2.0 : 1.0; }}};
  int seed = 0;
  for (const auto& [missing_rate, derive_value] : columns) {
    CAPTURE(++seed);
    const auto [path, data] = generate_sample(seed, separation, missing_rate, derive_value);
    CHECK(compute_accuracy(fit<Emission>(data, {.states = 2}).model, data, path) >= 0.95);
  }
}

TEST_CASE("fit recovers the regimes despite a constant or duplicated or indicator column") {
  check_second_column<Gaussian>(3);
  check_second_column<hmmkit::Gaussian<float>>(3);
  check_second_column<hmmkit::StudentT<double>>(3);
  check_second_column<hmmkit::Gamma<double>>(3);
  check_second_column<hmmkit::LogNormal<double>>(3);
  check_second_column<hmmkit::Autoregressive<double>>(6);
  check_second_column<hmmkit::Autoregressive<float>>(6);
}

TEST_CASE("A linearly dependent column with missing values does not change the fit of column 0") {
  const auto [path, data] =
      generate_sample(1, 2.5, 0.3, [](double first, Index) { return 32 + 1.8 * first; });
  const auto single_column_model = fit<Gaussian>(MatrixXd{data.col(0)}, {.states = 2}).model;
  const auto start =
      make_sticky_model(2, Gaussian::full(MatrixXd{{9, 50}, {13, 55}}, {2, MatrixXd::Identity(2, 2)}));
  for (const auto& fitted : {fit<Gaussian>(data, {.states = 2}), hmmkit::baum_welch(start, data),
                             hmmkit::baum_welch_batches(start, std::vector{data})}) {
    const MatrixXd& means = fitted.model.emission().means();
    CHECK((means.col(0) - single_column_model.emission().means()).norm() < 1e-3);
    CHECK((means.col(1).array() - 32 - 1.8 * means.col(0).array()).abs().maxCoeff() < 1e-9);
    CHECK((fitted.model.transition() - single_column_model.transition()).norm() < 1e-3);
    CHECK(fitted.stop == hmmkit::Stop::converged);
    CHECK(fitted.floored);
    CHECK(fitted.flaws == 0);
  }
}

TEST_CASE("A column that differs from a duplicate at one step keeps its maximum-likelihood variance") {
  const auto [path, data] =
      generate_sample(1, 0, 0, [](double first, Index step) { return first + (step == 311 ? 6 : 0); });
  const MatrixXd centred = data.rowwise() - data.colwise().mean();
  const auto fitted = fit<Gaussian>(data, {.states = 1});
  CHECK((fitted.model.emission().covariance(0) - centred.transpose() * centred / 600).norm() < 1e-12);
  CHECK(fitted.sound);
}

TEST_CASE("An indicator column does not change the state count of choose_states") {
  const auto [path, data] =
      generate_sample(1, 3, 0, [](double, Index step) { return step == 311 ? 1.0 : 0.0; });
  CHECK(hmmkit::choose_states<Gaussian>(data, {1, 3}).best().model.states() == 2);
}

}  // namespace test_column_constraint

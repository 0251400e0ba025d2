// How online EM weights its starting model and retains unvisited states.
#include <hmmkit/hmmkit.hpp>

#include <cmath>

#include "support/catch.hpp"
#include "support/regimes.hpp"

namespace test_online_starting_model {

using namespace support;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using Gaussian = hmmkit::Gaussian<double>;
using Discrete = hmmkit::Discrete<double>;

template <class Emission>
hmmkit::Model<double, Emission> make_model(const Emission& emission) {
  return {VectorXd{{0.5, 0.5}}, MatrixXd{{0.98, 0.02}, {0.02, 0.98}}, emission};
}

/// 64 steps from N(`mean`, 1).
MatrixXd draw_batch(RegimeGenerator& random, double mean) {
  return VectorXd::NullaryExpr(64, [&] { return mean + random.draw_normal(); });
}

/// A Gaussian of variance 1 that cannot sample, so online EM has no observations from the starting model.
struct UnitGaussian {
  using Scalar = double;
  using Observation = double;
  Eigen::ArrayXd means;

  [[nodiscard]] Index states() const { return means.size(); }
  [[nodiscard]] static Index dimension() { return 1; }
  void score(hmmkit::Observations<double> x, hmmkit::Block<double> scores,
             hmmkit::Scratch& /*scratch*/) const {
    for (Index j = 0; j < states(); ++j) scores.col(j) = -(x.col(0) - means(j)).square() / 2;
  }
  [[nodiscard]] static hmmkit::StatisticsLayout statistics_layout() { return {2}; }
  void accumulate(hmmkit::Observations<double> x, hmmkit::Block<const double> weights,
                  hmmkit::Block<double> sums, hmmkit::Scratch& /*scratch*/) const {
    for (Index j = 0; j < states(); ++j) {
      sums(j, 0) += weights.col(j).sum();
      sums(j, 1) += (weights.col(j) * x.col(0)).sum();
    }
  }
  [[nodiscard]] UnitGaussian updated(hmmkit::Block<const double> sums,
                                     hmmkit::UpdateReport& /*report*/) const {
    return {(sums.col(0) > 0).select(sums.col(1) / sums.col(0), means)};
  }
};

TEST_CASE("OnlineEm keeps a state that its first batch does not visit") {
  RegimeGenerator random{1};
  const MatrixXd batch = draw_batch(random, 0.5);
  hmmkit::OnlineEm online{make_model(Gaussian::diagonal(VectorXd{{0, 10}}, VectorXd::Ones(2)))};
  online.update(batch);
  CHECK(std::abs(online.model().emission().means()(0, 0) - batch.mean()) < 0.03);
  CHECK(online.model().emission().means()(1, 0) == 10);
  CHECK(online.model().transition()(0, 1) > 0.002);

  hmmkit::OnlineEm without_sampler{make_model(UnitGaussian{Eigen::Array2d{0, 10}})};
  without_sampler.update(batch);
  CHECK(std::abs(without_sampler.model().emission().means(0) - batch.mean()) < 1e-9);
  CHECK(without_sampler.model().emission().means(1) == 10);

  const MatrixXd table{{0.7, 0.2, 0.1, 0.0}, {0.0, 0.1, 0.1, 0.8}};
  hmmkit::OnlineEm symbols{make_model(Discrete{table})};
  symbols.update(MatrixXd{MatrixXd::Zero(64, 1)});
  CHECK(symbols.model().emission().probabilities().row(1) == table.row(1));
  CHECK(symbols.model().emission().probabilities()(0, 2) > 1e-3);
}

TEST_CASE("OnlineEm replaces the starting model and retains a state unvisited for many batches") {
  RegimeGenerator random{2};
  hmmkit::OnlineEm online{make_model(Gaussian::diagonal(VectorXd{{1, 8}}, VectorXd{{4, 4}})),
                          {.min_share = 0.2}};
  for (int index = 0; index < 600; ++index)
    online.update(draw_batch(random, index < 40 && index % 2 == 1 ? 10 : 0));
  const Gaussian& emission = online.model().emission();
  CHECK((emission.means() - MatrixXd{{0.0}, {10.0}}).cwiseAbs().maxCoeff() < 0.2);
  CHECK((emission.variances().array() - 1).abs().maxCoeff() < 0.3);
}

TEST_CASE("OnlineEm weighs a few flushed steps against the starting model") {
  hmmkit::OnlineEm online{make_model(Gaussian::diagonal(VectorXd{{0, 10}}, VectorXd::Ones(2)))};
  online.update(MatrixXd{{1.0}});
  online.flush();
  const Gaussian& emission = online.model().emission();
  CHECK(std::abs(emission.means()(0, 0) - 0.1) < 0.1);
  CHECK(std::abs(emission.variances()(0, 0) - 1) < 0.2);
}

}  // namespace test_online_starting_model

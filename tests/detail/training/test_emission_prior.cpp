// The pseudo-observations that `prior.emission` adds to each state.
#include <hmmkit/hmmkit.hpp>

#include <cmath>
#include <vector>

#include "support/catch.hpp"
#include "support/models.hpp"

namespace test_emission_prior {

using namespace support;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using hmmkit::fit;
using hmmkit::supervised;
using Gaussian = hmmkit::Gaussian<double>;
using Labels = std::vector<int>;

TEST_CASE("prior.emission subsamples the data according to the sequence weights") {
  const std::vector<MatrixXd> sequences{VectorXd{{0, 2}}, VectorXd{{10, 12}}};
  const auto fitted = fit<Gaussian>(sequences, {.states = 1, .prior = {.emission = 8}, .weights = {3, 1}});
  CHECK(std::abs(fitted.model.emission().means()(0, 0) - (3 * 2 + 22) / 8.0) < 1e-12);
}

TEST_CASE("prior.emission has the weighted mean of long data") {
  const std::vector<MatrixXd> sequences{VectorXd::LinSpaced(5000, -1, 1), VectorXd::LinSpaced(3000, 9, 11)};
  const auto fitted =
      fit<Gaussian>(sequences, {.states = 1, .prior = {.emission = 1e9}, .weights = {0.2, 3}});
  CHECK(std::abs(fitted.model.emission().means()(0, 0) - 9) < 0.03);
}

TEST_CASE("Missing values do not reduce the weight of prior.emission in any column") {
  // The columns have the means 6 and 20.
  const MatrixXd data{{1, 10}, {3, NAN}, {9, NAN}, {11, 30}, {NAN, NAN}, {NAN, NAN}};
  const auto fitted = supervised<Gaussian>(
      data, Labels{0, 0, 1, 1, 1, 1}, {.prior = {.emission = 4}, .emission = {hmmkit::Covariance::diagonal}});
  CHECK(std::abs(fitted.model.emission().means()(0, 0) - (1 + 3 + 4 * 6) / 6.0) < 1e-12);
  CHECK(std::abs(fitted.model.emission().means()(0, 1) - (10 + 4 * 20) / 5.0) < 1e-12);
}

TEST_CASE("prior.emission applies to each part of a Product as to that part alone") {
  // The first column has the mean 6 and the variance 11.
  const MatrixXd data{{3, 0}, {3, 0}, {7, 0}, {11, 1}};
  const auto emission = supervised<hmmkit::Product<Gaussian, hmmkit::Discrete<double>>>(
                            data, Labels{0, 0, 1, 1}, {.prior = {.emission = 2}})
                            .model.emission();
  CHECK(std::abs(emission.part<0>().means()(0, 0) - 4.5) < 1e-12);
  CHECK(std::abs(emission.part<0>().variances()(0, 0) - 7.75) < 1e-12);
  CHECK(std::abs(emission.part<1>().probabilities()(0, 1) - 2.0 / 6) < 1e-12);
}

TEST_CASE("prior.emission adds zero counts and nonzero pseudo-observations to ZeroInflated") {
  const MatrixXd data = VectorXd{{0, 2, 2, 0, 5, 11}};
  const auto emission = supervised<hmmkit::ZeroInflated<hmmkit::Gamma<double>>>(
                            data, Labels{0, 0, 0, 1, 1, 1}, {.prior = {.emission = 2}})
                            .model.emission();
  CHECK(std::abs(emission.inner().means()(0, 0) - (2 + 2 + 2 * 5) / 4.0) < 1e-12);
  CHECK(std::abs(emission.zero_probabilities()(0, 0) - 3.0 / 7) < 1e-12);
}

TEST_CASE("prior.emission of Autoregressive takes no lag across a sequence boundary") {
  const std::vector<MatrixXd> sequences{VectorXd{{0, 1, 0, 1, 0}}, VectorXd{{500, 501, 500, 501, 500}}};
  const auto fitted = fit<hmmkit::Autoregressive<double>>(sequences, {.states = 1, .prior = {.emission = 1}});
  CHECK(std::abs(fitted.model.emission().noise().variances()(0, 0) - 1) < 1e-4);
}

TEST_CASE("baum_welch_batches subsamples prior.emission from all batches") {
  const auto start = make_sticky_model(2, Gaussian::diagonal(VectorXd{{0, 50}}, VectorXd::Ones(2)));
  for (const Index length : {100, 3000}) {
    const std::vector<MatrixXd> batches{VectorXd::LinSpaced(length, -1, 1),
                                        VectorXd::LinSpaced(length, 49, 51)};
    const hmmkit::BaumWelchOptions options{.prior = {.emission = 5}};
    const double mean = hmmkit::baum_welch_batches(start, batches, options).model.emission().means()(1, 0);
    CHECK(std::abs(mean - hmmkit::baum_welch(start, batches, options).model.emission().means()(1, 0)) <
          1e-10);
    CHECK(std::abs(mean - (50.0 * static_cast<double>(length) + 5 * 25) / static_cast<double>(length + 5)) <
          1e-3);
  }
}

TEST_CASE("OnlineEm subsamples prior.emission from all batches processed so far") {
  hmmkit::OnlineEm online{
      hmmkit::Model{MatrixXd{{1.0}}, MatrixXd{{1.0}}, Gaussian::diagonal(MatrixXd{{0.0}}, MatrixXd{{1.0}})},
      {.decay = 1, .prior = {.emission = 100}}};
  for (const double centre : {0, 50})
    online.update(MatrixXd{VectorXd::LinSpaced(40, centre - 1, centre + 1)});
  CHECK(std::abs(online.model().emission().means()(0, 0) - 25) < 1e-10);
}

}  // namespace test_emission_prior

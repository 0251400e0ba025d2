// Accessors of emissions and training results, called on temporaries.
#include <hmmkit/hmmkit.hpp>

#include <utility>
#include <vector>

#include "support/catch.hpp"
#include "support/models.hpp"

namespace test_families_temporaries {

using namespace support;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using Gaussian = hmmkit::Gaussian<double>;
using Autoregressive = hmmkit::Autoregressive<double>;

TEST_CASE("The accessors of emissions and training results return values from temporaries") {
  const auto make_gaussian = [] { return Gaussian::diagonal(VectorXd{{1, 2}}, VectorXd{{3, 4}}); };
  using Product = hmmkit::Product<Gaussian, hmmkit::Discrete<double>>;
  STATIC_REQUIRE(std::same_as<decltype(make_gaussian().means()), MatrixXd>);
  STATIC_REQUIRE(std::same_as<decltype(std::declval<const Gaussian&>().means()), const MatrixXd&>);
  STATIC_REQUIRE(std::same_as<decltype(std::declval<Product>().part<1>().probabilities()), MatrixXd>);
  STATIC_REQUIRE(std::same_as<decltype(std::declval<Autoregressive>().noise()), Gaussian>);
  STATIC_REQUIRE(
      std::same_as<decltype(std::declval<hmmkit::Mixture<Gaussian>>().components()), std::vector<Gaussian>>);
  STATIC_REQUIRE(
      std::same_as<decltype(std::declval<hmmkit::Selection<Gaussian>>().best()), hmmkit::FitOf<Gaussian>>);
  STATIC_REQUIRE(
      std::same_as<decltype(std::declval<hmmkit::OnlineEm<GaussianModel>>().model()), GaussianModel>);
  const auto& variances = make_gaussian().variances();
  CHECK(variances == MatrixXd{{3.0}, {4.0}});
}

}  // namespace test_families_temporaries

// The optional members of an emission policy that `fit` calls.
#include <hmmkit/hmmkit.hpp>

#include <cmath>

#include "support/catch.hpp"

namespace test_fitting_concepts {

using Eigen::MatrixXd;
using Gaussian = hmmkit::Gaussian<double>;
using Autoregressive = hmmkit::Autoregressive<double>;

TEST_CASE("locations returns the mean of each state's observations") {
  const auto make_column = [](double first, double second) { return MatrixXd{{first}, {second}}; };
  const hmmkit::LogNormal log_normal{Gaussian::diagonal(make_column(0, 1), make_column(4, 0.02))};
  CHECK(log_normal.locations().isApprox(make_column(std::exp(2), std::exp(1.01))));
  const hmmkit::ZeroInflated inflated{make_column(0.9, 0),
                                      hmmkit::Gamma<double>{make_column(30, 12), make_column(5, 5)}};
  CHECK(inflated.locations().isApprox(make_column(3, 12)));
  CHECK(hmmkit::Product{inflated, log_normal}.locations().isApprox(
      MatrixXd{{3, std::exp(2)}, {12, std::exp(1.01)}}));
  // (4, 2) is the fixed point of state 0. State 1 has a unit root, and so keeps its intercepts.
  const Autoregressive process{
      {MatrixXd{{0, 1, 0.25, 0}, {0.25, 0, 0, 0}}, MatrixXd{{1, 0, 0, 0}, {0, 1, 0, 0}}},
      Gaussian::diagonal(MatrixXd{{1, 1}, {7, 8}}, MatrixXd::Ones(2, 2))};
  CHECK(process.locations().isApprox(MatrixXd{{4, 2}, {7, 8}}));
}

}  // namespace test_fitting_concepts

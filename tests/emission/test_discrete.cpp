// Discrete emissions with unnormalised scores.
#include <hmmkit/hmmkit.hpp>

#include <cmath>

#include "support/catch.hpp"
#include "support/models.hpp"

namespace test_discrete {

using Eigen::MatrixXd;
using Eigen::Vector2d;
using hmmkit::Coordinates;
using hmmkit::Discrete;

TEST_CASE("Discrete::unnormalised samples proportionally and round-trips through Coordinates") {
  const support::DiscreteModel model{
      Vector2d{1, 0}, MatrixXd::Identity(2, 2),
      Discrete<double>::unnormalised(MatrixXd{{900, 900 + std::log(3)}, {0, 0}})};
  CHECK(std::abs(support::draw(model, 10'000).cast<double>().mean() - 0.75) < 0.02);
  const Coordinates coordinates{model};
  CHECK((coordinates.model(coordinates.point(model)).emission().log_probabilities() ==
         model.emission().log_probabilities()));
}

}  // namespace test_discrete

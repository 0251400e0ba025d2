// `expectation` and `maximization`: mismatched statistics and the update report.
#include <hmmkit/hmmkit.hpp>

#include <vector>

#include "support/catch.hpp"
#include "support/model_parts.hpp"
#include "support/models.hpp"

namespace test_expectation {

using Eigen::MatrixXd;
using hmmkit::InvalidData;
using model_parts::Parts;

TEST_CASE("maximization and operator+= reject statistics of a different shape") {
  const std::vector<int> data(5);
  auto statistics = hmmkit::expectation(Parts{}(), data);
  for (const int states : {2, 3}) {  // With 3 only the alphabets differ.
    const auto other = support::make_sticky_discrete_model(states);
    CHECK_THROWS_AS(statistics += hmmkit::expectation(other, data), InvalidData);
    CHECK_THROWS_AS(hmmkit::maximization(other, statistics), InvalidData);
  }
}

TEST_CASE("maximization reports the variance floor in UpdateReport") {
  const auto model = support::make_sticky_gaussian_model(2);
  const auto is_floored = [&](const MatrixXd& data) {
    hmmkit::UpdateReport report;
    static_cast<void>(hmmkit::maximization(model, hmmkit::expectation(model, data), report));
    return report.floored;
  };
  CHECK(is_floored(MatrixXd::Ones(100, 2)));
  CHECK_FALSE(is_floored(support::draw(model, 100)));
}

}  // namespace test_expectation

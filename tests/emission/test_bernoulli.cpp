// Bernoulli scores and counts.
#include <hmmkit/hmmkit.hpp>

#include <cmath>
#include <cstdint>
#include <random>

#include "emission/direct_policy.hpp"
#include "emission/family_json.hpp"
#include "support/catch.hpp"
#include "support/deviation.hpp"

namespace test_bernoulli {

using namespace hmmkit;
using direct_policy::make_column_matrix;
using direct_policy::missing_value;
using support::compute_deviation;
using support::make_two_state_model;
using Table = hmmkit::Matrix<double>;

TEST_CASE("Bernoulli scores rows with missing values with and without a lookup table") {
  for (const Index dimension : {3, 13}) {
    Table probabilities(2, dimension);
    probabilities << Table::Constant(1, dimension, 0.25), Table::Constant(1, dimension, 0.625);
    Table rows = Table::Ones(2, dimension);
    rows(0, 1) = 0;
    rows(1, 2) = missing_value;
    const Model model{make_column_matrix({0.5, 0.5}), Table{{1, 0}, {0, 1}}, Bernoulli{probabilities}};
    const auto compute_joint_probability = [&](double p) {
      return std::pow(p, 2 * dimension - 2) * (1 - p) / 2;
    };
    CHECK(compute_deviation(log_likelihood(model, rows),
                            std::log(compute_joint_probability(0.25) + compute_joint_probability(0.625))) <=
          1e-14L);
  }
}

TEST_CASE("The Bernoulli M-step on sparse uint8 rows gives the posterior-weighted means") {
  Table probabilities(2, 10);
  probabilities << Table::Constant(1, 10, 0.002), Table::Constant(1, 10, 0.05);
  const auto model = make_two_state_model(Bernoulli{probabilities});
  std::mt19937 engine{2};
  const Table flags = sample(model, 3000, engine).observations.cast<double>();
  const StepMatrix<std::uint8_t> bytes = flags.cast<std::uint8_t>();
  Workspace lane_workspace{{.chunk_length = 100, .lanes = detail::Lanes::many}};
  const auto updated_model = maximization(model, expectation(model, bytes, {.workspace = &lane_workspace}));
  const Table responsibilities = posterior(model, flags).probabilities;
  for (Index index = 0; index < probabilities.size(); ++index) {
    const double expected =
        responsibilities.col(index % 2).dot(flags.col(index / 2)) / responsibilities.col(index % 2).sum();
    CHECK(compute_deviation(updated_model.emission().probabilities()(index), expected, 0) <= 1e-10L);
  }
}

}  // namespace test_bernoulli

// Sampling states and observations from a model.
#include <hmmkit/hmmkit.hpp>

#include <cstddef>
#include <random>

#include "support/catch.hpp"
#include "support/deviation.hpp"
#include "support/models.hpp"
#include "support/training_models.hpp"

namespace test_sample {

using Eigen::MatrixXd;
using support::compute_deviation;
using training_models::make_asymmetric_discrete_model;

// The tolerances on estimates below are about five standard errors.

TEST_CASE("Sampled states and symbols have the model's frequencies") {
  const auto model = make_asymmetric_discrete_model();
  std::mt19937 random{1};
  Eigen::Vector2d initial_counts = Eigen::Vector2d::Zero();
  MatrixXd transition_counts = MatrixXd::Zero(2, 2);
  MatrixXd symbol_counts = MatrixXd::Zero(2, 4);
  for (int run = 0; run < 10'000; ++run) {
    const auto drawn = hmmkit::sample(model, 10, random);
    initial_counts(drawn.states.at(0)) += 1;
    for (std::size_t t = 0; t < 10; ++t) {
      symbol_counts(drawn.states.at(t), drawn.observations(static_cast<Eigen::Index>(t), 0)) += 1;
      if (t > 0) transition_counts(drawn.states[t - 1], drawn.states[t]) += 1;
    }
  }
  const auto normalise_rows = [](const MatrixXd& counts) -> MatrixXd {
    return counts.array().colwise() / counts.array().rowwise().sum();
  };
  CHECK(compute_deviation(initial_counts / initial_counts.sum(), model.initial()) <= 0.022L);
  CHECK(compute_deviation(normalise_rows(transition_counts), model.transition()) <= 0.009L);
  CHECK(compute_deviation(normalise_rows(symbol_counts), model.emission().probabilities()) <= 0.012L);
  CHECK(symbol_counts(0, 3) == 0);
}

TEST_CASE("sample depends only on the caller's random engine") {
  const auto model = support::make_sticky_gaussian_model(3);
  std::mt19937_64 random{1};
  std::mt19937_64 copy = random;
  const auto first = hmmkit::sample(model, 50, random);
  CHECK(hmmkit::sample(model, 50, random).observations != first.observations);
  CHECK(hmmkit::sample(model, 50, copy).observations == first.observations);
  CHECK(hmmkit::sample(model, 0, random).states.empty());
}

}  // namespace test_sample

// `supervised`, and `fit` on partly labelled data.
#include <hmmkit/hmmkit.hpp>

#include <cstddef>
#include <cstdint>
#include <random>
#include <span>
#include <vector>

#include "support/catch.hpp"
#include "support/models.hpp"
#include "support/thrown.hpp"
#include "support/training_models.hpp"

namespace test_fit_labels {

using namespace support;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using hmmkit::Topology;
using training_models::compute_max_difference;
using training_models::draw_step_series;
using Discrete = hmmkit::Discrete<double>;
using Gaussian = hmmkit::Gaussian<double>;
using Symbols = std::vector<int>;

TEST_CASE("supervised estimates parameters from counts plus pseudo-counts") {
  const std::vector<Symbols> data{{0, 1, 1, 2}, {2, hmmkit::missing}};
  const std::vector<Symbols> labels{{1, 1, 0, 0}, {0, 0}};
  const auto discrete_fit = hmmkit::supervised<Discrete>(
      data, labels, {.prior = {.emission = 1}, .smoothing = 0, .weights = {1, 2}});
  CHECK(compute_max_difference(discrete_fit.model.initial(), VectorXd{{2, 1}} / 3) < 1e-15);
  CHECK(compute_max_difference(discrete_fit.model.transition(), MatrixXd{{1, 0}, {0.5, 0.5}}) < 1e-15);
  CHECK(compute_max_difference(discrete_fit.model.emission().probabilities(),
                               MatrixXd{{1 / 7.0, 2 / 7.0, 4 / 7.0}, {0.4, 0.4, 0.2}}) < 1e-15);

  const std::vector<double> values{10, 14, 1, 3};
  const auto without_prior = hmmkit::supervised<Gaussian>(values, Symbols{0, 0, 1, 1});
  CHECK(compute_max_difference(without_prior.model.emission().means(), MatrixXd{{12.0}, {2.0}}) < 1e-14);
  CHECK(compute_max_difference(without_prior.model.emission().variances(), MatrixXd{{4.0}, {1.0}}) < 1e-14);
  const auto with_prior =
      hmmkit::supervised<Gaussian>(values, Symbols{0, 0, 1, 1}, {.prior = {.emission = 2}});
  CHECK(compute_max_difference(with_prior.model.emission().means(), MatrixXd{{9.5}, {4.5}}) < 1e-14);

  const auto train_with_backward_arc = [&] {
    return hmmkit::supervised<Gaussian>(values, Symbols{0, 1, 0, 1}, {.topology = Topology::left_to_right()});
  };
  CHECK(capture_exception<hmmkit::ImpossibleSequence>(train_with_backward_arc).step() == 2);
}

TEST_CASE("Sparse labels determine the state indices in supervised") {
  const auto data = draw_step_series({{0, 50}, {8, 50}, {4, 50}, {0, 50}, {8, 50}});
  Symbols labels(data.size(), hmmkit::missing);
  labels[10] = 2;
  labels[60] = 0;
  const auto fitted = hmmkit::supervised<Gaussian>(data, labels);
  CHECK(compute_max_difference(fitted.model.emission().means(), MatrixXd{{8.0}, {4.0}, {0.0}}) < 0.5);
}

TEST_CASE("Sparse labels in long data determine the state indices in fit") {
  const auto true_model = support::make_sticky_model(
      4, hmmkit::Gaussian<double>::diagonal(Eigen::Vector4d{8, 0, 12, 4}, Eigen::Vector4d::Ones()));
  std::mt19937_64 random{1};
  const auto sampled = hmmkit::sample(true_model, 100'000, random);
  std::vector<int> labels(sampled.states.size(), hmmkit::missing);
  for (std::size_t t = 4000; t < labels.size(); t += 8000) labels[t] = sampled.states[t];
  const auto data = hmmkit::constrained(sampled.observations, labels);
  for (const std::uint64_t seed : {0U, 1U, 2U}) {
    CHECK(hmmkit::fit<hmmkit::Gaussian<double>>(data, {.states = 4, .seed = seed}).log_likelihood >
          hmmkit::log_likelihood(true_model, data));
  }
  const auto labelled_prefix =
      hmmkit::constrained(sampled.observations.topRows(300), std::span{sampled.states}.first(300));
  CHECK(hmmkit::choose_states<hmmkit::Gaussian<double>>(labelled_prefix, {1, 4}).fits.size() == 1);
}

}  // namespace test_fit_labels

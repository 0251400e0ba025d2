// Baum-Welch with tied states, priors, a stationary initial distribution and sequence weights.
#include <hmmkit/hmmkit.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

#include "support/catch.hpp"
#include "support/models.hpp"
#include "support/thrown.hpp"
#include "support/training_models.hpp"

namespace test_baum_welch_options {

using namespace support;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using hmmkit::baum_welch;
using hmmkit::InvalidOption;
using training_models::compute_max_difference;
using training_models::make_starting_model;
using training_models::split_sequence;
using Discrete = hmmkit::Discrete<double>;
using Gaussian = hmmkit::Gaussian<double>;
using Symbols = std::vector<int>;

/// Each state emits its own index, so expected counts equal observed counts.
DiscreteModel make_fully_observed_model(const MatrixXd& transition) {
  const Index states = transition.rows();
  return {VectorXd::Constant(states, 1 / static_cast<double>(states)), transition,
          Discrete{MatrixXd::Identity(states, states)}};
}

TEST_CASE("Tied states share the estimate of their pooled observations") {
  const std::vector<double> data{1, 3, 10, 14, 5, 7};
  const Symbols labels{0, 0, 1, 1, 2, 2};
  const MatrixXd means{{0.0}, {1.0}, {2.0}};
  const auto diagonal_fit = baum_welch(make_sticky_model(3, Gaussian::diagonal(means, MatrixXd::Ones(3, 1))),
                                       data, {.tied = {{2, 0}}, .labels = labels});
  CHECK(compute_max_difference(diagonal_fit.model.emission().means(), MatrixXd{{4.0}, {12.0}, {4.0}}) <
        1e-12);
  CHECK(compute_max_difference(diagonal_fit.model.emission().variances(), MatrixXd{{5.0}, {4.0}, {5.0}}) <
        1e-12);
  CHECK(diagonal_fit.free_parameters == 2 + 6 + 4);
  const auto tied_covariance_fit = baum_welch(make_sticky_model(3, Gaussian::tied(means, MatrixXd{{1.0}})),
                                              data, {.tied = {{0, 2}}, .labels = labels});
  CHECK(std::abs(tied_covariance_fit.model.emission().variances()(1, 0) - 28.0 / 6) < 1e-12);
  CHECK(tied_covariance_fit.free_parameters == 2 + 6 + 3);
}

TEST_CASE("Prior adds pseudo-counts to initial and transition counts except at structural zeros") {
  const auto model = make_fully_observed_model(MatrixXd{{0.5, 0.5, 0}, {0.3, 0.3, 0.4}, {0.3, 0.3, 0.4}});
  const hmmkit::Prior prior{.initial = 1,
                            .transition = 1,
                            .stay = 4,
                            .initial_counts = VectorXd{{0, 0, 2}},
                            .transition_counts = MatrixXd{{0, 2, 9}, {0, 0, 0}, {0, 0, 0}}};
  const Symbols data{0, 0, 1, 2, 0};
  const MatrixXd expected{{0.6, 0.4, 0}, {0.125, 0.625, 0.25}, {0.25, 0.125, 0.625}};
  const auto fit = baum_welch(model, data, {.prior = prior});
  CHECK(compute_max_difference(fit.model.initial(), VectorXd{{2, 1, 3}} / 6) < 1e-14);
  CHECK(compute_max_difference(fit.model.transition(), expected) < 1e-14);
  CHECK(fit.free_parameters == 2 + 5);

  const hmmkit::Model sparse{model.initial(), Eigen::SparseMatrix<double>{model.transition().sparseView()},
                             model.emission()};
  CHECK(compute_max_difference(MatrixXd{baum_welch(sparse, data, {.prior = prior}).model.transition()},
                               expected) < 1e-14);
}

TEST_CASE("With a strong prior the objective increases while the log-likelihood decreases") {
  const auto data = draw(make_sticky_gaussian_model(2), 300);
  const auto best = baum_welch(make_sticky_gaussian_model(2), data);
  const auto fit = baum_welch(best.model, data, {.prior = {.transition = 30, .emission = 50}});
  CHECK(fit.stop == hmmkit::Stop::converged);
  CHECK(fit.iterations > 2);
  CHECK(std::ranges::is_sorted(fit.history));
  CHECK(fit.log_likelihood < best.log_likelihood - 10);
}

TEST_CASE("baum_welch with stationary matches a grid search over stationary chains") {
  const std::vector<Symbols> data{{0, 0, 1}, {0, 1, 1, 1}, {0}, {0, 0}, {1, 0}};
  const auto fit = baum_welch(make_fully_observed_model(MatrixXd{{0.5, 0.5}, {0.9, 0.1}}), data,
                              {.stationary = true, .tolerance = 1e-12});
  double best = -HUGE_VAL;
  for (int i = 1; i < 1000; ++i) {
    for (int j = 1; j < 1000; ++j) {
      const double up = i / 1000.0;
      const double down = j / 1000.0;
      best = std::max(best, std::log(std::pow(down, 5) * std::pow(up, 3) *
                                     std::pow((1 - up) * (1 - down), 2) / std::pow(up + down, 5)));
    }
  }
  CHECK(fit.log_likelihood >= best);
  CHECK(fit.log_likelihood < best + 1e-5);
  CHECK(compute_max_difference(fit.model.transition().transpose() * fit.model.initial(),
                               fit.model.initial()) < 1e-14);
  CHECK(fit.free_parameters == 2);
  check_message<InvalidOption>(
      [&] {
        return baum_welch(make_fully_observed_model(MatrixXd{{0.5, 0.5}, {0, 1}}), Symbols{0, 1},
                          {.stationary = true});
      },
      {"stationary", "reach"});
}

TEST_CASE("An integer sequence weight is equivalent to that many copies of the sequence") {
  auto sequences = split_sequence(draw_symbols(make_sticky_discrete_model(2), 1100), 100);
  sequences.push_back({9});  // outside the alphabet, but its weight is 0
  const std::vector<double> weights{3, 1, 0, 2, 1, 1, 4, 1, 2, 1, 1, 0};
  std::vector<Symbols> copies;
  for (std::size_t s = 0; s < sequences.size(); ++s)
    copies.insert(copies.end(), static_cast<std::size_t>(weights[s]), sequences[s]);
  const auto weighted =
      baum_welch(make_starting_model(), sequences, {.weights = weights, .max_iterations = 8});
  const auto copied = baum_welch(make_starting_model(), copies, {.max_iterations = 8});
  CHECK(compute_max_difference(weighted.model, copied.model) < 1e-12);
  CHECK(std::abs(weighted.log_likelihood - copied.log_likelihood) < 1e-9);
  CHECK(weighted.steps == 1700);
  CHECK(compute_max_difference(
            hmmkit::viterbi_training(make_sticky_discrete_model(2), sequences, {.weights = weights}).model,
            hmmkit::viterbi_training(make_sticky_discrete_model(2), copies).model) < 1e-12);
}

}  // namespace test_baum_welch_options

// User-defined emission policies.
#include <hmmkit/hmmkit.hpp>

#include <cmath>
#include <numbers>
#include <random>
#include <utility>
#include <vector>

#include "support/catch.hpp"
#include "support/deviation.hpp"
#include "support/problem.hpp"
#include "support/reference.hpp"
#include "support/thrown.hpp"

namespace test_concepts {

using hmmkit::Block;
using hmmkit::Index;
using support::compute_deviation;

/// Gaussians of variance 1, with only the members that `EmissionPolicy` requires.
struct MinimalPolicy {
  using Scalar = double;
  using Observation = double;

  Eigen::VectorXd means;

  [[nodiscard]] Index states() const { return means.size(); }
  [[nodiscard]] static Index dimension() { return 1; }

  void score(hmmkit::Observations<double> x, Block<double> scores, hmmkit::Scratch& /*scratch*/) const {
    for (Index state = 0; state < states(); ++state) {
      for (Index r = 0; r < x.rows(); ++r) {
        const double offset = x(r, 0) - means(state);
        const double log_density = -(offset * offset + std::log(2 * std::numbers::pi)) / 2;
        scores(r, state) = hmmkit::is_missing(x(r, 0)) ? 0 : log_density;
      }
    }
  }
};

/// Adds the optional members: a support, an M-step for the means, and a sampler.
struct LearnablePolicy : MinimalPolicy {
  [[nodiscard]] static hmmkit::Support<double> support(Index /*coordinate*/) { return {-50, 50}; }

  /// Column 0 sums the weights and column 1 the weighted values.
  [[nodiscard]] static hmmkit::StatisticsLayout statistics_layout() { return {2}; }

  void accumulate(hmmkit::Observations<double> x, Block<const double> weights, Block<double> sums,
                  hmmkit::Scratch& /*scratch*/) const {
    for (Index r = 0; r < x.rows(); ++r) {
      if (hmmkit::is_missing(x(r, 0))) continue;
      for (Index state = 0; state < states(); ++state) {
        sums(state, 0) += weights(r, state);
        sums(state, 1) += weights(r, state) * x(r, 0);
      }
    }
  }

  [[nodiscard]] LearnablePolicy updated(Block<const double> sums, hmmkit::UpdateReport& /*report*/) const {
    return {{(sums.col(0) > 0).select(sums.col(1) / sums.col(0), means.array())}};
  }

  [[nodiscard]] auto sampler(Index state) const {
    return [mean = means(state)](auto& engine, double* x) { *x = std::normal_distribution{mean}(engine); };
  }
};

/// A policy whose M-step lowers the likelihood.
struct DivergingPolicy : LearnablePolicy {
  [[nodiscard]] DivergingPolicy updated(Block<const double> /*sums*/,
                                        hmmkit::UpdateReport& /*report*/) const {
    return {{{means.array() + 10}}};
  }
};

static_assert(hmmkit::EmissionPolicy<MinimalPolicy>);
static_assert(!hmmkit::LearnableEmission<MinimalPolicy> && !hmmkit::SampleableEmission<MinimalPolicy>);
static_assert(hmmkit::LearnableEmission<LearnablePolicy> && hmmkit::SampleableEmission<LearnablePolicy>);
static_assert(!hmmkit::EmissionPolicy<Eigen::VectorXd>);

template <class Emission>
hmmkit::Model<double, Emission> make_policy_model(Emission emission) {
  return {Eigen::Vector2d{0.25, 0.75}, Eigen::Matrix2d{{0.875, 0.125}, {0.25, 0.75}}, std::move(emission)};
}

template <class Model>
support::Reference compute_reference(const Model& model, const std::vector<double>& values) {
  return {support::make_univariate_parameters(model.initial().template cast<long double>(),
                                              model.transition().template cast<long double>(),
                                              model.emission().means.template cast<long double>()),
          support::make_series_data({values.begin(), values.end()})};
}

TEST_CASE("A policy with only score supports inference") {
  const auto model = make_policy_model(MinimalPolicy{Eigen::Vector2d{0.0, 2.0}});
  const std::vector<double> values{0.3, -1.0, 2.5, std::nan(""), 1.9, 60.0, 0.1, 0.0};
  const support::Reference reference = compute_reference(model, values);
  CHECK(compute_deviation(hmmkit::log_likelihood(model, values), reference.log_likelihoods(0)) <= 1e-13L);
  CHECK(compute_deviation(hmmkit::posterior(model, values).probabilities, reference.posterior) <= 1e-13L);
  CHECK(compute_deviation(reference.path_log_probabilities(hmmkit::viterbi(model, values).states),
                          reference.best_log_probabilities) <= 1e-13L);
}

TEST_CASE("A policy with the optional members supports sampling and training and support checks") {
  const auto model = make_policy_model(LearnablePolicy{{Eigen::Vector2d{0.0, 2.0}}});
  std::mt19937 random{1};
  const auto sampled = hmmkit::sample(model, 3000, random).observations;
  std::vector<double> values(sampled.data(), sampled.data() + sampled.size());
  values[7] = std::nan("");

  const auto updated_model = hmmkit::baum_welch(model, values, {.max_iterations = 1}).model;
  const support::Parameters expected = compute_reference(model, values).em_step();
  CHECK(compute_deviation(updated_model.emission().means, expected.means) <= 1e-11L);
  CHECK(compute_deviation(updated_model.transition(), expected.transition) <= 1e-11L);
  CHECK(compute_deviation(updated_model.emission().means, model.emission().means) <= 0.1L);

  values[2345] = 50.5;
  support::check_message<hmmkit::InvalidData>([&] { return hmmkit::log_likelihood(model, values); },
                                              {"step 2345", "50.5"});
}

TEST_CASE("baum_welch reverts an update that lowers the likelihood and reports Stop::stalled") {
  const auto model = make_policy_model(DivergingPolicy{{{Eigen::Vector2d{0.0, 2.0}}}});
  const std::vector<double> values{0.3, -1.0, 2.5, 1.9};
  const auto fit = hmmkit::baum_welch(model, values);
  CHECK(fit.stop == hmmkit::Stop::stalled);
  CHECK(fit.model.emission().means == model.emission().means);
  CHECK(compute_deviation(fit.log_likelihood, compute_reference(model, values).log_likelihoods(0)) <= 1e-13L);
}

TEST_CASE("log_likelihood rejects a NaN emission score") {
  const auto model = make_policy_model(MinimalPolicy{Eigen::Vector2d{0.0, std::nan("")}});
  const std::vector<double> values{0.3, -1.0};
  support::check_message<hmmkit::InvalidData>([&] { return hmmkit::log_likelihood(model, values); },
                                              {"step 0", "nan", "state 1"});
}

}  // namespace test_concepts

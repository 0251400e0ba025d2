// Negative binomial scores, tails, samples and fits at large means and shapes, with their Poisson limit.
#include <hmmkit/hmmkit.hpp>

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include "emission/count_models.hpp"
#include "support/catch.hpp"
#include "support/deviation.hpp"

namespace test_negative_binomial {

using namespace hmmkit;
using count_models::make_entry;
using count_models::make_model;
using count_models::Reference;
using count_models::references;
using support::compute_deviation;

template <class S = double>
auto make_negative_binomial(double mean, double shape) {
  return make_model(NegativeBinomial<S>{make_entry<S>(mean), make_entry<S>(shape)});
}

std::vector<int> draw_counts(double mean, double shape, Index length) {
  std::mt19937_64 engine{1};
  const auto counts = sample(make_negative_binomial(mean, shape), length, engine).observations;
  return {counts.data(), counts.data() + counts.size()};
}

long double compute_average(const std::vector<int>& counts) {
  return std::accumulate(counts.begin(), counts.end(), 0.0L) / static_cast<long double>(counts.size());
}

/// The highest log-likelihood of the Poisson limit and of a grid of shapes, at which `lgamma` is precise
/// enough.
long double search_maximum(const std::vector<int>& counts) {
  const long double mean = compute_average(counts);
  long double poisson = 0;
  long double log_factorials = 0;
  for (const int count : counts) {
    poisson += count * std::log(mean) - mean;
    log_factorials += std::lgamma(count + 1.0L);
  }
  long double best = poisson;
  for (int k = 0; k < 620; ++k) {
    const long double shape = 0.01L * std::pow(1.05L, k);
    long double sum = 0;
    for (const int count : counts)
      sum += std::lgamma(count + shape) - std::lgamma(shape) - count * std::log1p(shape / mean) -
             shape * std::log1p(mean / shape);
    best = std::max(best, sum);
  }
  return best - log_factorials;
}

TEST_CASE("Poisson and negative binomial scores and tails are accurate at large counts") {
  for (const Reference& reference : references) {
    CAPTURE(reference.mean, reference.shape, reference.count);
    const auto check_model = [&](const auto& model) {
      CHECK(compute_deviation(log_likelihood(model, std::vector{reference.count, missing}),
                              reference.log_probability) <= 1e-11L);
      if (reference.log_probability < -100) return;
      const auto tails = model.emission().tails(0, 0, [&](Index) { return reference.count; });
      CHECK(compute_deviation(tails.at.value(), std::exp(reference.log_probability), 0) <= 1e-9L);
      CHECK(compute_deviation((tails.below + tails.at + tails.above).value(), 1) <= 1e-9L);
    };
    if (reference.shape == 0) {
      check_model(make_model(Poisson{make_entry(reference.mean)}));
    } else {
      check_model(make_negative_binomial(reference.mean, reference.shape));
    }
  }
}

TEST_CASE("negative binomial tails at max_shape equal the Poisson's") {
  for (const double mean : {0.5, 40.0, 1e6, 2e9}) {
    for (const double z : {0.0, 1.0, 9.0}) {
      CAPTURE(mean, z);
      const double count = std::ceil(mean + z * std::sqrt(mean));
      const auto actual =
          detail::compute_negative_binomial_tails(mean, NegativeBinomial<double>::max_shape, count);
      const auto expected = detail::compute_poisson_tails(mean, count);
      CHECK(compute_deviation(actual.below.value(), expected.below.value(), 0) <= 1e-8L);
      CHECK(compute_deviation(actual.above.value(), expected.above.value(), 0) <= 1e-8L);
    }
  }
}

TEMPLATE_TEST_CASE("negative binomial fits reach the maximum for any mean and shape", "", double, float) {
  const long double tolerance = std::same_as<TestType, float> ? 2e-3L : 1e-4L;
  for (const double mean : {0.2, 5.0, 300.0, 1e6, 3e8, 2e9}) {
    for (const double shape : {mean / 1000, mean, 10 * mean, 1e20}) {
      if (shape < 0.1) continue;
      CAPTURE(mean, shape);
      const std::vector<int> counts = draw_counts(mean, shape, 100);
      const long double expected = search_maximum(counts);
      CHECK(fit<NegativeBinomial<TestType>>(counts, {.states = 1, .smoothing = 0}).log_likelihood >
            expected - tolerance);
      // The default smoothing adds a pseudo-observation of 1 with weight 1e-9, which widens a distribution
      // whose mean is 2e9.
      CHECK(fit<NegativeBinomial<TestType>>(counts, {.states = 1}).log_likelihood > expected - 0.02L);
      for (const double initial_shape : {1.0, 1e20}) {
        CAPTURE(initial_shape);
        const auto trained = baum_welch(make_negative_binomial<TestType>(1, initial_shape), counts);
        CHECK(trained.log_likelihood > expected - tolerance);
        CHECK(trained.stop == Stop::converged);
        CHECK(trained.iterations <= (mean < 1 ? 100 : 20));
      }
    }
  }
}

TEST_CASE("OnlineEm recovers a NegativeBinomial shape from a distant initial mean") {
  OnlineEm online{make_negative_binomial(1, 1)};
  std::mt19937_64 engine{1};
  for (int batch = 0; batch < 200; ++batch)
    online.update(sample(make_negative_binomial(0.2, 1), 500, engine).observations);
  CHECK(compute_deviation(online.model().emission().shapes()(0, 0), 1) <= 0.25L);
}

TEST_CASE("negative binomial samples at large shapes have the expected mean and variance") {
  for (const double shape : {2e9, 1e20}) {
    const std::vector<int> counts = draw_counts(2e9, shape, 40'000);
    const double variance = 2e9 + 4e18 / shape;
    double squares = 0;
    for (const int count : counts) squares += (count - 2e9) * (count - 2e9);
    CHECK(std::abs(compute_average(counts) - 2e9) < 4 * std::sqrt(variance / 40'000));
    CHECK(compute_deviation(squares / 40'000, variance) <= 0.03L);
  }
}

}  // namespace test_negative_binomial

// The random variate generators, against exact probabilities.
#include <hmmkit/detail/math/random_variates.hpp>

#include <climits>
#include <cmath>
#include <cstdint>
#include <random>
#include <vector>

#include "support/catch.hpp"

namespace test_random_variates {

using namespace hmmkit::detail;

constexpr int draw_count = 200'000;

/// Pearson's test, at a significance level of about 1e-6 by Wilson and Hilferty's approximation. `edges` are
/// the inclusive upper limits of all bins but the last, and `cumulative` the probabilities up to them.
void check_chi_square(const std::vector<double>& edges, std::vector<double> cumulative, auto draw_value) {
  std::mt19937_64 engine{1};
  std::vector<double> counts(edges.size() + 1);
  for (int k = 0; k < draw_count; ++k)
    ++counts.data()[std::ranges::lower_bound(edges, static_cast<double>(draw_value(engine))) - edges.begin()];
  cumulative.push_back(1);
  double statistic = 0;
  for (std::size_t k = 0; k < counts.size(); ++k) {
    const double expected = draw_count * (cumulative[k] - (k > 0 ? cumulative[k - 1] : 0));
    statistic += (counts[k] - expected) * (counts[k] - expected) / expected;
  }
  REQUIRE(!edges.empty());
  const double variance = 2 / (9 * static_cast<double>(edges.size()));
  CHECK(std::cbrt(statistic / static_cast<double>(edges.size())) < 1 - variance + 4.75 * std::sqrt(variance));
}

/// Bins the values `get_edge(0)` to `get_edge(count - 1)` so that each bin has a probability of at least
/// 0.005.
void check_binned(int count, const auto& get_edge, const auto& compute_cumulative, const auto& draw_value) {
  std::vector<double> edges;
  std::vector<double> cumulative;
  for (int k = 0; k < count; ++k) {
    const auto probability = static_cast<double>(compute_cumulative(get_edge(k)));
    if (probability < (edges.empty() ? 0 : cumulative.back()) + 0.005 || probability > 0.995) continue;
    edges.push_back(get_edge(k));
    cumulative.push_back(probability);
  }
  check_chi_square(edges, cumulative, draw_value);
}

void check_counts(double mean, double standard_deviation, const auto& compute_log_probability,
                  const auto& draw_value) {
  const double first = std::max(0.0, std::floor(mean - 7 * standard_deviation));
  long double sum = 0;
  check_binned(
      static_cast<int>(mean + 4 * standard_deviation + 1 - first), [&](int k) { return first + k; },
      [&](long double count) { return sum += std::exp(compute_log_probability(count)); }, draw_value);
}

void check_continuous(double low, double high, const auto& compute_cumulative, const auto& draw_value) {
  check_binned(2000, [&](int k) { return low + (high - low) * k / 2000; }, compute_cumulative, draw_value);
}

double compute_normal_cumulative(double z) { return std::erfc(-z / std::sqrt(2.0)) / 2; }

/// A random engine with outputs from `Min` to `Max`.
template <unsigned Min, unsigned Max>
struct SmallEngine {
  using result_type = unsigned;
  static constexpr unsigned min() { return Min; }
  static constexpr unsigned max() { return Max; }
  unsigned operator()() { return Min + static_cast<unsigned>(source() % (Max - Min + 1)); }
  std::mt19937_64 source{2};
};

TEMPLATE_TEST_CASE("draw_bits and draw_uniform are uniform for any engine range", "", std::mt19937,
                   std::mt19937_64, std::minstd_rand, std::ranlux24_base, (SmallEngine<1, 6>),
                   (SmallEngine<5, 1004>)) {
  TestType engine;
  check_continuous(0, 1, [](double x) { return x; }, [&](auto&) { return draw_uniform(engine); });
  check_continuous(
      0, 255, [](double x) { return (std::floor(x) + 1) / 256; },
      [&](auto&) { return draw_bits(engine) % 256; });
}

TEST_CASE("draw_uniform depends only on the engine's outputs") {
  std::mt19937_64 engine;
  engine.discard(9999);  // the C++ standard specifies the next output
  CHECK(draw_uniform(engine) == (static_cast<double>(9981545732273789042U >> 12U) + 0.5) / 0x1p52);
}

TEST_CASE("Bernoulli and normal and exponential and Cauchy variates pass a chi-square test") {
  check_chi_square({0}, {0.7}, BernoulliSampler{0.3});
  check_continuous(-4, 4, compute_normal_cumulative, NormalSampler<double>{});
  check_continuous(0, 20, [](double x) { return -std::expm1(-x / 3); }, ExponentialSampler<double>{3});
  check_continuous(
      -99, 99, [](double x) { return 0.5 + std::atan(x / 2) / std::numbers::pi; }, CauchySampler<double>{2});
}

TEST_CASE("GammaSampler passes a chi-square test for any shape") {
  for (const double shape : {0.01, 0.5, 0.999, 1.0, 2.5, 100.0}) {
    CAPTURE(shape);
    const auto compute_cumulative = [shape](double log_x) {
      double sum = 0;
      for (int k = 0; k < 400; ++k)
        sum += std::exp((shape + k) * log_x - std::exp(log_x) - std::lgamma(shape + k + 1));
      return sum;
    };
    check_continuous(std::log(shape) - 6 / std::min(shape, std::sqrt(shape)), 5, compute_cumulative,
                     [gamma = GammaSampler<double>{shape, 2}](auto& engine) mutable {
                       return std::log(gamma(engine) / 2);
                     });
  }
  for (const double shape : {1e8, 1e16, 1e20}) {
    CAPTURE(shape);
    check_continuous(-4, 4, compute_normal_cumulative,
                     [shape, gamma = GammaSampler<double>{shape, 1}](auto& engine) mutable {
                       return (gamma(engine) - shape) / std::sqrt(shape);
                     });
  }
}

TEST_CASE("PoissonSampler passes a chi-square test for any rate") {
  for (const double rate : {0.01, 1.0, 9.999, 10.0, 14.05, 30.86, 1000.0, 1e6, 2e9}) {
    CAPTURE(rate);
    const long double log_rate = std::log(static_cast<long double>(rate));
    check_counts(
        rate, std::sqrt(rate), [&](long double k) { return k * log_rate - rate - std::lgamma(k + 1); },
        PoissonSampler{rate});
  }
}

TEST_CASE("draw_binomial passes a chi-square test for any trial count and probability") {
  const std::vector<std::pair<int, double>> cases{
      {1, 0.3},     {19, 0.5},   {20, 0.5},       {25, 0.6},       {1000, 0.00999}, {1000, 0.01},
      {1000, 0.99}, {1000, 0.4}, {INT_MAX, 1e-9}, {INT_MAX, 1e-8}, {INT_MAX, 0.5},  {INT_MAX, 1 - 1e-8}};
  for (const auto& parameters : cases) {
    const int trials = parameters.first;
    const double probability = parameters.second;
    CAPTURE(trials, probability);
    const long double n = trials;
    const long double p = probability;
    check_counts(
        trials * probability, std::sqrt(trials * probability * (1 - probability)),
        [&](long double k) {
          return std::lgamma(n + 1) - std::lgamma(k + 1) - std::lgamma(n - k + 1) + k * std::log(p) +
                 (n - k) * std::log1p(-p);
        },
        [&](auto& engine) { return draw_binomial(engine, trials, probability); });
  }
}

TEST_CASE("Samplers of degenerate distributions return their only value") {
  std::mt19937_64 engine{1};
  CHECK(PoissonSampler{0}(engine) == 0);
  CHECK(draw_binomial(engine, 0, 0.5) == 0);
  CHECK(draw_binomial(engine, INT_MAX, 0) == 0);
  CHECK(draw_binomial(engine, INT_MAX, 1) == INT_MAX);
  CHECK(!BernoulliSampler{0}(engine));
  CHECK(BernoulliSampler{1}(engine));
}

}  // namespace test_random_variates

// One sequence of more than 2^31 steps. It takes a minute and about 11 GB of memory.
#include <hmmkit/hmmkit.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "support/catch.hpp"
#include "support/deviation.hpp"
#include "support/problem.hpp"
#include "support/reference.hpp"

namespace test_forward_backward_long_sequence {

using namespace support;

// Only state 0 emits symbol 0, so each period, and the suffix, is independent of what came before.
// Every total is therefore linear in the number of periods, and two short sequences determine it.
// No power of two is a multiple of the period, and symbol 3 occurs only beyond step 2^31.
constexpr std::array<std::uint8_t, 7> period{0, 1, 2, 2, 2, 1, 1};
constexpr std::size_t period_count = ((std::size_t{1} << 31U) / period.size()) + 100;
constexpr std::size_t suffix_length = 5000;

std::vector<std::uint8_t> make_symbols(std::size_t repeats) {
  std::vector<std::uint8_t> all((repeats * period.size()) + suffix_length, 3);
  auto next = all.begin();
  for (std::size_t k = 0; k < repeats; ++k) next = std::ranges::copy(period, next).out;
  *next = 0;
  return all;
}

Reference compute_reference(const Parameters& parameters, std::size_t repeats) {
  const std::vector<std::uint8_t> short_sequence = make_symbols(repeats);
  return {parameters, make_series_data({short_sequence.begin(), short_sequence.end()})};
}

TEST_CASE("log_likelihood and expectation and viterbi handle more than 2^31 steps") {
  const Parameters parameters =
      make_discrete_parameters(make_column({0.5, 0.5}), Matrix{{0.75, 0.25}, {0.375, 0.625}},
                               Matrix{{0.25, 0.5, 0.125, 0.125}, {0, 0.125, 0.5, 0.375}});
  const Reference one_period = compute_reference(parameters, 1);
  const Reference two_periods = compute_reference(parameters, 2);
  const auto extrapolate = [](const Matrix& first, const Matrix& second) -> Matrix {
    return first + (second - first) * static_cast<Real>(period_count - 1);
  };
  const hmmkit::Model model{
      Eigen::VectorXd{parameters.initial.cast<double>()},
      Eigen::MatrixXd{parameters.transition.cast<double>()},
      hmmkit::Discrete<double>{Eigen::MatrixXd{parameters.symbol_probabilities.cast<double>()}}};
  const std::vector<std::uint8_t> data = make_symbols(period_count);
  constexpr Real limit = 1e-9L;

  const Real log_likelihood = extrapolate(one_period.log_likelihoods, two_periods.log_likelihoods)(0, 0);
  CHECK(compute_deviation(hmmkit::log_likelihood(model, data), log_likelihood) <= limit);

  const auto statistics = hmmkit::expectation(model, data);
  const Matrix visits =
      extrapolate(one_period.posterior.colwise().sum(), two_periods.posterior.colwise().sum());
  CHECK(compute_deviation(statistics.log_likelihood, log_likelihood) <= limit);
  CHECK(compute_deviation(statistics.visits, visits.transpose()) <= limit);
  CHECK(compute_deviation(statistics.transitions,
                          extrapolate(one_period.transition_counts, two_periods.transition_counts)) <= limit);
  const Matrix last_symbol =
      one_period.posterior.bottomRows(suffix_length - 1).colwise().sum().cwiseQuotient(visits);
  const auto next = hmmkit::maximization(model, statistics);
  CHECK(compute_deviation(next.emission().probabilities().col(3), last_symbol.transpose(), 0) <= limit);

  const auto best = hmmkit::viterbi(model, data);
  CHECK(compute_deviation(best.log_probability, extrapolate(one_period.best_log_probabilities,
                                                            two_periods.best_log_probabilities)(0, 0)) <=
        limit);
  REQUIRE(best.states.size() == data.size());
  // The best path is in state 1 for the symbols 2 and 3, as the reference confirms.
  const auto get_expected_state = [](std::uint8_t symbol) { return symbol >= 2 ? 1 : 0; };
  std::vector<int> short_path(static_cast<std::size_t>(two_periods.data.length(0)));
  std::ranges::transform(make_symbols(2), short_path.begin(), get_expected_state);
  REQUIRE(compute_deviation(two_periods.path_log_probabilities(short_path),
                            two_periods.best_log_probabilities) <= limit);
  CHECK(std::ranges::equal(best.states, data, {}, {}, get_expected_state));
}

}  // namespace test_forward_backward_long_sequence

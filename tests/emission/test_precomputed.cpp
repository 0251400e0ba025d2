// Precomputed and unnormalised scores.
#include <hmmkit/hmmkit.hpp>

#include <cmath>
#include <vector>

#include "emission/direct_policy.hpp"
#include "emission/family_json.hpp"
#include "support/catch.hpp"
#include "support/deviation.hpp"
#include "support/thrown.hpp"

namespace test_precomputed {

using namespace hmmkit;
using direct_policy::log_zero;
using direct_policy::make_scalar_matrix;
using direct_policy::missing_value;
using support::check_message;
using support::compute_deviation;
using support::make_two_state_model;
using Table = hmmkit::Matrix<double>;

TEST_CASE("Precomputed and Discrete::unnormalised use their scores without normalisation") {
  const Table log_scores{{800, -3, 0.5}, {802, log_zero, -900}};
  const std::vector<int> symbols{0, 1, missing, 2, 0};
  const Table scores{{800, 802}, {-3, log_zero}, {missing_value, missing_value}, {0.5, -900}, {800, 802}};
  // All but a fraction exp(-900) of the probability passes through state 0 at steps 1 and 3.
  const double expected = 1597.5 + std::log((0.25 * 0.875 + 0.75 * 0.25 * std::exp(2)) *
                                            (0.875 * 0.875 + 0.125 * 0.25) * (0.875 + 0.125 * std::exp(2)));
  const auto precomputed_model = make_two_state_model(Precomputed<double>{2});
  const auto discrete_table_model = make_two_state_model(Discrete<double>::unnormalised(log_scores));
  CHECK(compute_deviation(log_likelihood(precomputed_model, scores), expected) <= 1e-15L);
  CHECK(compute_deviation(log_likelihood(discrete_table_model, symbols), expected) <= 1e-15L);
  CHECK(viterbi(precomputed_model, scores).states == std::vector{1, 0, 0, 0, 1});
  CHECK(viterbi(discrete_table_model, symbols).states == std::vector{1, 0, 0, 0, 1});
  const auto trained = maximization(discrete_table_model, expectation(discrete_table_model, symbols));
  CHECK(trained.emission().log_probabilities() == log_scores);
  CHECK(log_likelihood(trained, symbols) > expected);
  CHECK(
      compute_deviation(maximization(precomputed_model, expectation(precomputed_model, scores)).transition(),
                        trained.transition()) <= 1e-12L);

  check_message<InvalidData>([&] { return log_likelihood(precomputed_model, Table{{0, -log_zero}}); },
                             {"column 1 is inf", "-infinity or a finite"});
  check_message<InvalidData>([&] { return log_likelihood(precomputed_model, Table{{0, missing_value}}); },
                             {"has 1 of its 2 values missing"});
  check_message<InvalidModel>(
      [&] { return Discrete<double>::unnormalised(make_scalar_matrix(missing_value)); }, {"(0, 0) is nan"});
}

}  // namespace test_precomputed

// Mixtures: agreement with hmmlearn, and training on several sequences.
#include <hmmkit/hmmkit.hpp>

#include <random>
#include <string_view>
#include <utility>
#include <vector>

#include "emission/direct_policy.hpp"
#include "emission/family_json.hpp"
#include "support/catch.hpp"
#include "support/deviation.hpp"

namespace test_mixture {

using namespace hmmkit;
using direct_policy::log_zero;
using support::compute_deviation;
using support::Json;
using support::make_two_state_model;
using Table = hmmkit::Matrix<double>;

void check_against_hmmlearn(const auto& emission, const Json& peer) {
  const auto model = make_two_state_model(emission);
  const Table rows = support::parse_matrix<double>(peer.at("data"));
  const std::vector<Table> data{rows.topRows(9), rows.bottomRows(7)};
  CHECK(compute_deviation(log_likelihood(model, data), support::to_real(peer.at("log_likelihood"))) <=
        1e-12L);
  CHECK(viterbi(model, data).states == peer.at("path").get<std::vector<int>>());
  CHECK(compute_deviation(posterior(model, data).probabilities, support::to_matrix(peer.at("posterior"))) <=
        1e-12L);
}

Mixture<Gaussian<double>> parse_hmmlearn_mixture(std::string_view covariance_type, const Json& states) {
  using G = Gaussian<double>;
  std::vector<G> components;
  for (const Json& state : states) {
    const Table means = support::parse_matrix<double>(state.at("means"));
    const Json& covars = state.at("covars");
    if (covariance_type == "full")
      components.push_back(G::full(means, support::parse_matrices<double>(covars)));
    if (covariance_type == "diag")
      components.push_back(G::diagonal(means, support::parse_matrix<double>(covars)));
    if (covariance_type == "tied")
      components.push_back(G::tied(means, support::parse_matrix<double>(covars)));
    if (covariance_type == "spherical")
      components.push_back(G::spherical(means, support::parse_matrix<double>(Json::array({covars}))));
  }
  return {support::parse_matrix<double>(support::collect_field(states, "weights")), components};
}

TEST_CASE("Mixture and Multinomial and Poisson models agree with hmmlearn") {
  const Json& peers = support::get_expected_values().at("hmmlearn");
  for (const char* covariance_type : {"full", "diag", "spherical", "tied"}) {
    CAPTURE(covariance_type);
    check_against_hmmlearn(parse_hmmlearn_mixture(covariance_type, peers.at(covariance_type).at("states")),
                           peers.at(covariance_type));
  }
  check_against_hmmlearn(support::parse_family<Multinomial<double>>(peers["multinomial"]["states"]),
                         peers["multinomial"]);
  check_against_hmmlearn(support::parse_family<Poisson<double>>(peers["poisson"]["states"]),
                         peers["poisson"]);
}

TEST_CASE("Mixture training pools sequences in any order for every covariance type") {
  for (const char* covariance_type : {"full", "diag", "spherical", "tied"}) {
    CAPTURE(covariance_type);
    const auto model = make_two_state_model(parse_hmmlearn_mixture(
        covariance_type, support::get_expected_values()["hmmlearn"][covariance_type]["states"]));
    std::mt19937 engine{3};
    const Table a = sample(model, 300, engine).observations;
    const Table b = sample(model, 500, engine).observations;
    const auto train_covariance = [&](const std::vector<Table>& data) {
      auto current = model;
      double previous_log_likelihood = log_zero;
      for (int iteration = 0; iteration < 10; ++iteration) {
        const auto statistics = expectation(current, data);
        CHECK(statistics.log_likelihood > std::exchange(previous_log_likelihood, statistics.log_likelihood));
        current = maximization(current, statistics);
      }
      return current.emission().components()[1].covariance(2);
    };
    CHECK(compute_deviation(train_covariance({a, b}), train_covariance({b, a})) <= 1e-10L);
    CHECK(compute_deviation(train_covariance({a, b}), train_covariance({b})).size > 1e-3L);
  }
}

}  // namespace test_mixture

// Forward-backward on textbook examples, and on underflows that users have reported against other libraries.
#include <cmath>
#include <vector>

#include "support/agreement.hpp"
#include "support/any_model.hpp"
#include "support/catch.hpp"
#include "support/deviation.hpp"
#include "support/problem.hpp"
#include "support/reference.hpp"
#include "support/textbook_models.hpp"
#include "support/tuning_checks.hpp"
#include "support/tunings.hpp"

namespace test_forward_backward {

using namespace support;
using textbook_models::make_symmetric_transition;
using textbook_models::ulps;
using tuning_checks::check_tunings;

TEMPLATE_TEST_CASE("log_likelihood and viterbi match Li Hang's three-box example", "", float, double,
                   long double) {
  const auto model = make_model<TestType>(make_discrete_parameters(
      make_column({0.2L, 0.4L, 0.4L}), Matrix{{0.5L, 0.2L, 0.3L}, {0.3L, 0.5L, 0.2L}, {0.2L, 0.3L, 0.5L}},
      Matrix{{0.5L, 0.5L}, {0.4L, 0.6L}, {0.7L, 0.3L}}));
  const Data balls = make_series_data({0, 1, 0});
  CHECK(compute_deviation(model->log_likelihood(balls), std::log(0.130218L)) <= ulps<TestType>);

  const Matrix delta{{0.1L, 0.16L, 0.28L}, {0.028L, 0.0504L, 0.042L}, {0.00756L, 0.01008L, 0.0147L}};
  const Trellis trellis = model->viterbi_trellis(balls);
  CHECK(compute_deviation(trellis.log_delta, delta.array().log()) <= ulps<TestType>);
  CHECK(trellis.predecessors == Eigen::Matrix3i{{-1, -1, -1}, {2, 2, 2}, {1, 1, 2}});

  const Path best = model->viterbi(balls);
  CHECK(best.states == std::vector{2, 2, 2});
  CHECK(compute_deviation(best.log_probability, std::log(0.0147L)) <= ulps<TestType>);
}

TEMPLATE_TEST_CASE("log_likelihood and viterbi match the textbook weather example", "", float, double,
                   long double) {
  const auto model = make_model<TestType>(
      make_discrete_parameters(make_column({0.6L, 0.4L}), Matrix{{0.7L, 0.3L}, {0.4L, 0.6L}},
                               Matrix{{0.1L, 0.4L, 0.5L}, {0.6L, 0.3L, 0.1L}}));
  const Data days = make_series_data({0, 1, 2});
  CHECK(compute_deviation(model->log_likelihood(days), std::log(0.033612L)) <= ulps<TestType>);
  const Path best = model->viterbi(days);
  CHECK(best.states == std::vector{1, 0, 0});
  CHECK(compute_deviation(best.log_probability, std::log(0.01344L)) <= ulps<TestType>);
  CHECK(compute_deviation(model->path_log_probability(days, {1, 0, 0}), std::log(0.01344L)) <=
        ulps<TestType>);
}

TEST_CASE("An outlier whose density underflows in every state is scored") {
  const auto model = make_model<double>(make_univariate_parameters(
      make_column({0.5, 0.5}), make_symmetric_transition(0.9L), make_column({0, 1})));
  const Data data = make_series_data({0, 50, 0});
  CHECK(std::abs(model->log_likelihood(data) + 1204.824253333L) < 1e-9L);
  CHECK(model->viterbi(data).states == std::vector{1, 1, 1});
}

TEST_CASE("log_likelihood includes a state that underflows and later dominates") {
  const auto model = make_model<double>(make_univariate_parameters(
      make_column({0.5, 0.5}), make_symmetric_transition(1), make_column({0, 30})));
  CHECK(std::abs(model->log_likelihood(make_series_data({0, 0, 30, 30, 30})) + 905.2878398466L) < 1e-10L);
}

TEST_CASE("a state that lags by over 2^24 binary exponents can later dominate in float") {
  // Each 0 favours the path in state 0 by 450, and each 30 favours the other by as much.
  std::vector<Real> values(30'000, 0);
  values.resize(60'001, 30);
  const auto model = make_model<float>(make_univariate_parameters(
      make_column({0.5, 0.5}), make_symmetric_transition(1), make_column({0, 30})));
  const Real expected = -450.0L * 30'000 - 60'001 * std::log(2 * std::acos(-1.0L)) / 2 - std::log(2.0L);
  CHECK(std::abs(model->log_likelihood(make_series_data(values)) - expected) < 10);
  CHECK(model->viterbi(make_series_data(values)).states == std::vector(60'001, 1));
}

TEST_CASE("Log-probabilities below the range of exp are kept") {
  const Real rare = std::exp(-2000.0L);
  if (rare == 0) HMMKIT_SKIP("long double cannot represent exp(-2000)");

  // Symbols 0 and 1 force the rare transitions. Symbol 2 has a different near-zero probability in each state.
  Parameters parameters = make_discrete_parameters(
      make_column({1, rare, rare / 2}), Matrix{{1, rare, 3 * rare}, {rare, 0.5, 0.5}, {0, 0.25, 0.75}},
      Matrix{{1, 0, rare, 0}, {0, 0.5, 2 * rare, 0.5}, {rare * rare, 0.75, rare / 3, 0.25}});
  parameters.final_weights = make_column({rare * rare, rare, 2 * rare});
  parameters.as_logs = true;
  Data data = make_series_data({1, 3, 2, 0, 0, 2, 1, 1, 3, 0, 1, 2, 2, 3, 0, 0, 0, 2, 2, 1, 0});
  data.lengths = {15, 6};
  const Reference reference{parameters, data};
  REQUIRE(reference.log_likelihoods.maxCoeff() < -4000);

  check_tunings<double>(reference, Storage::dense, make_all_tunings(), get_conformance_tolerance<double>());
  check_tunings<float>(reference, Storage::dense, make_all_tunings(), get_conformance_tolerance<float>());
  check_tunings<double>(reference, Storage::sparse, make_unchunked_tunings(),
                        get_conformance_tolerance<double>());
  check_tunings<long double>(reference, Storage::dense, {{}}, get_conformance_tolerance<double>());
  check_pairwise(*make_model<double>(parameters), reference, get_conformance_tolerance<double>());
}

}  // namespace test_forward_backward

// Labels and masks that restrict the states in training, and their validation.
#include <hmmkit/hmmkit.hpp>

#include <cmath>
#include <random>
#include <vector>

#include "support/catch.hpp"
#include "support/deviation.hpp"
#include "support/models.hpp"
#include "support/thrown.hpp"

namespace test_allowed_states {

using namespace support;
using Eigen::MatrixXd;
using Eigen::Vector2d;
using hmmkit::AllowedStates;
using hmmkit::baum_welch;
using hmmkit::constrained;
using hmmkit::fit;
using hmmkit::Gaussian;
using hmmkit::Index;
using hmmkit::InvalidData;
using hmmkit::InvalidModel;
using hmmkit::missing;
using hmmkit::runs;
using hmmkit::Sequences;
using Symbols = std::vector<int>;
using GaussianEmission = Gaussian<double>;

const Symbols symbols{0, 1, 3};
const MatrixXd uniform_matrix = MatrixXd::Constant(2, 2, 0.5);

TEST_CASE("baum_welch sums only the paths that labels or a mask allow") {
  const auto model = make_sticky_discrete_model(3);
  const Symbols data{0, 2, 1, 1};
  double labelled = 0;
  double masked = 0;
  for (int code = 0; code < 81; ++code) {
    const Symbols path{code % 3, code / 3 % 3, code / 9 % 3, code / 27};
    const double probability = std::exp(hmmkit::path_log_probability(model, data, path));
    if (path[1] == 1 && path[3] == 2) labelled += probability;
    if (path[0] != 0 && path[2] == 1) masked += probability;
  }
  const auto score = [&](const hmmkit::AllowedStates& labels) {
    return baum_welch(model, data, {.labels = labels, .max_iterations = 0}).log_likelihood;
  };
  CHECK(std::abs(score(Symbols{missing, 1, missing, 2}) - std::log(labelled)) < 1e-13);
  CHECK(std::abs(score(hmmkit::AllowedStates::mask(MatrixXd{{0, 1, 1}, {1, 1, 1}, {0, 1, 0}, {1, 1, 1}})) -
                 std::log(masked)) < 1e-13);
  check_message<InvalidData>([&] { return score(Symbols{0, 1}); }, {"labels has 2 steps", "4"});
  check_message<InvalidData>([&] { return score(Symbols{0, 1, 3, 0}); }, {"labels[2] is 3", "3 states", "3"});
  check_message<InvalidData>([&] { return score(Symbols{0, -2, 0, 0}); }, {"labels[1]", "-2"});
  check_message<InvalidData>([&] { return score(std::vector<Symbols>{{0, 1}, {0, 1}}); },
                             {"sequence 0 has 2"});
}

TEST_CASE("errors name labels or lengths or paths of the wrong shape") {
  const auto model = make_sticky_discrete_model(2);
  const Eigen::MatrixXi three_columns = Eigen::MatrixXi::Ones(3, 3);
  check_message<InvalidData>([&] { return AllowedStates{three_columns}; }, {"labels has 3 columns"});
  check_message<InvalidData>(
      [&] { return viterbi(model, constrained(symbols, AllowedStates::mask(three_columns))); },
      {"for 3 states", "has 2"});
  check_message<InvalidData>(
      [&] { return viterbi(model, constrained(symbols, AllowedStates::mask(three_columns.topRows(2)))); },
      {"transposed"});
  check_message<InvalidData>([&] { return runs(three_columns); }, {"states has 3 columns"});
  check_message<InvalidData>([&] { return Sequences{symbols, three_columns}.size(); },
                             {"lengths has 3 columns"});
  check_message<InvalidModel>([&] { return model.with_initial(uniform_matrix); }, {"initial is 2 x 2"});
  CHECK((model.with_initial(Vector2d{0, 1}).initial() == Vector2d{0, 1}));
}

TEST_CASE("fit applies an AllowedStates mask on 60000 steps") {
  const auto true_model =
      support::make_sticky_model(2, GaussianEmission::diagonal(Vector2d{5, 0}, Vector2d{1, 1}));
  std::mt19937_64 random{1};
  const auto drawn = sample(true_model, 60'000, random);
  Eigen::MatrixXi mask = Eigen::MatrixXi::Ones(60'000, 2);
  for (const Index t : {9000, 31'000, 47'000}) mask(t, 1 - drawn.states.data()[t]) = 0;
  const auto fitted =
      fit<GaussianEmission>(constrained(drawn.observations, AllowedStates::mask(mask)), {.states = 2});
  CHECK(compute_deviation(fitted.model.emission().means(), true_model.emission().means()) <= 0.05L);
}

}  // namespace test_allowed_states

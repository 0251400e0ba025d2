// Validation of training options.
#include <hmmkit/hmmkit.hpp>

#include <cmath>
#include <vector>

#include "support/catch.hpp"
#include "support/models.hpp"
#include "support/thrown.hpp"

namespace test_options {

using namespace support;
using Eigen::MatrixXd;
using hmmkit::baum_welch;
using hmmkit::choose_states;
using hmmkit::Discrete;
using hmmkit::fit;
using hmmkit::ImpossibleSequence;
using hmmkit::InvalidOption;
using hmmkit::OnlineEm;
using hmmkit::Topology;
using Symbols = std::vector<int>;

const Symbols symbols{0, 1, 3};
const MatrixXd uniform_matrix = MatrixXd::Constant(2, 2, 0.5);

TEST_CASE("baum_welch rejects invalid options and names them in the message") {
  const auto check_rejected = [](const hmmkit::BaumWelchOptions& options,
                                 const Substrings& expected_substrings) {
    check_message<InvalidOption>(
        [&] { return baum_welch(make_sticky_gaussian_model(2), MatrixXd{{0, 1}, {2, 0}}, options); },
        expected_substrings);
  };
  check_rejected({.tied = {{0, 2}}}, {"tied", "state 2"});
  check_rejected({.frozen = {{"mean"}}}, {"\"mean\"", "means, covariances"});
  check_rejected({.frozen = {{"means", {-1}}}}, {"frozen", "state -1"});
  check_rejected({.stationary = true, .frozen = {{"initial"}}}, {"initial", "stationary"});
  check_rejected({.prior = {.stay = -1}}, {"prior", "-1"});
  check_rejected({.prior = {.transition_counts = MatrixXd::Ones(3, 3)}}, {"transition_counts", "3 x 3"});
  check_rejected({.prior = {.observations = {MatrixXd::Ones(1, 2), MatrixXd::Ones(2, 2)}}},
                 {"prior.observations"});
  check_rejected({.prior = {.observations = {MatrixXd::Ones(1, 3), MatrixXd::Ones(1, 2)}}},
                 {"prior", "dimension 2"});
  check_rejected({.smoothing = NAN}, {"smoothing"});
  check_rejected({.weights = {1, 1}}, {"weights has 2", "1 sequences"});
  check_rejected({.weights = {-1}}, {"weights[0]", "-1"});
}

TEST_CASE("training calls reject unsupported options and name them in the message") {
  const auto model = make_sticky_discrete_model(2);
  check_message<InvalidOption>([&] { return baum_welch(model, symbols, {.frozen = {{"initial", {0}}}}); },
                               {"cannot be partially frozen"});
  check_message<InvalidOption>([&] { return OnlineEm{model, {.min_share = 2}}; }, {"min_share is 2"});
  check_message<InvalidOption>([&] { return choose_states<Discrete<double>>(symbols, {3, 2}); },
                               {"range.fewest is 3 and range.most is 2"});
  check_message<InvalidOption>(
      [&] {
        return fit<Discrete<double>>(
            symbols, {.states = 2, .topology = Topology::mask(uniform_matrix, Eigen::Vector3d::Ones())});
      },
      {"initial has 3 entries"});
  check_message<InvalidOption>([&] { return expectation(model, symbols) *= -1; }, {"factor is -1"});
  check_message<InvalidOption>(
      [&] { return support::make_sticky_gaussian_model(2).emission().covariance(2); }, {"state is 2"});

  const std::vector<Symbols> batches{{0}, {0, 1}};
  check_message<InvalidOption>([&] { return baum_welch_batches(model, batches, {.weights = {1, 1}}); },
                               {"weights", "batches"});
  const support::DiscreteModel single_symbol_model{model.initial(), uniform_matrix,
                                                   Discrete<double>{MatrixXd{{1, 0}, {1, 0}}}};
  check_message<ImpossibleSequence>([&] { return baum_welch_batches(single_symbol_model, batches); },
                                    {"sequence 1", "step 1"});
}

}  // namespace test_options

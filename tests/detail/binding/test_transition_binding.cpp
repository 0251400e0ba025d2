// Validation of time-varying transitions and their inputs.
#include <hmmkit/hmmkit.hpp>

#include <cmath>
#include <vector>

#include "support/any_model.hpp"
#include "support/catch.hpp"
#include "support/lattice.hpp"
#include "support/models.hpp"
#include "support/thrown.hpp"
#include "support/varying_models.hpp"

namespace test_transition_binding {

using namespace support;
using Eigen::MatrixXd;
using Eigen::Vector2d;
using varying_models::binary_emission;
using varying_models::two_matrices;
using Switched = hmmkit::SwitchedTransition<double>;
using Logit = hmmkit::LogitTransition<double>;

TEST_CASE("errors name invalid transition inputs and matrices") {
  using hmmkit::InvalidData;
  using hmmkit::InvalidModel;
  const States symbols{0, 1, 0};
  const hmmkit::Model model{Vector2d{0.6, 0.4}, Switched{two_matrices}, binary_emission};
  const auto score = [&](const std::vector<double>& inputs) {
    return hmmkit::log_likelihood(model, hmmkit::with_inputs(symbols, inputs));
  };
  check_message<InvalidData>([&] { return score({0, 1, 2}); }, {"inputs", "step 2 is 2", "from 0 to 1"});
  check_message<InvalidData>([&] { return score({0, 0.5, 1}); }, {"step 1 is 0.5", "expected an integer"});
  check_message<InvalidData>([&] { return score({0, std::nan(""), 1}); }, {"step 1", "missing"});
  check_message<InvalidData>([&] { return score({0, 1}); }, {"inputs has 2 steps", "first step"});
  check_message<InvalidData>([&] { return hmmkit::viterbi(model, symbols); }, {"with_inputs"});
  const auto data = hmmkit::with_inputs(symbols, symbols);
  check_message<InvalidData>([&] { return hmmkit::log_likelihood(make_sticky_discrete_model(2), data); },
                             {"take none"});
  check_message<hmmkit::InvalidOption>([&] { return hmmkit::baum_welch(model, data, {.stationary = true}); },
                                       {"stationary"});

  check_message<InvalidModel>([] { return Switched{{two_matrices[0], MatrixXd::Ones(2, 2)}}; },
                              {"matrix 1", "sums to 2"});
  check_message<InvalidModel>([] { return Switched{{two_matrices[0], MatrixXd::Ones(1, 1)}}; },
                              {"matrix 1 has 1 states"});
  check_message<InvalidModel>(
      [] { return Logit{two_matrices[0], std::vector<MatrixXd>{MatrixXd::Constant(2, 2, std::nan(""))}}; },
      {"slopes[0](0, 0)"});
  check_message<InvalidModel>([] { return Logit{two_matrices[0], 0}; }, {"no covariates"});
  const hmmkit::Model logit{Vector2d{0.6, 0.4}, Logit{two_matrices[0], 1}, binary_emission};
  check_message<hmmkit::InvalidOption>(
      [&] { return hmmkit::baum_welch(logit, data, {.prior = {.stay = 1}}); }, {"prior", "covariates"});
  const hmmkit::Model invalid_model{
      Vector2d{0.6, 0.4},
      hmmkit::StepTransition<double>{2, [](Index step) -> MatrixXd { return two_matrices[0] * step; }},
      binary_emission};
  check_message<InvalidModel>([&] { return hmmkit::log_likelihood(invalid_model, States(5000)); },
                              {"step 2:", "row 0 sums to 2"});
}

TEST_CASE("errors name inputs or slopes or callables or statistics of the wrong shape") {
  using hmmkit::InvalidData;
  using hmmkit::InvalidModel;
  const std::vector<States> data{{0, 1}, {0}};
  const hmmkit::Model model{Vector2d{0.6, 0.4}, Switched{two_matrices}, binary_emission};
  const auto score = [&](const auto& inputs) {
    return hmmkit::log_likelihood(model, hmmkit::with_inputs(data, inputs));
  };
  check_message<InvalidData>([&] { return score(MatrixXd{MatrixXd::Zero(3, 2)}); },
                             {"3 x 2", "take 1 columns"});
  check_message<InvalidData>([&] { return score(std::vector<States>{{0}, {0, 0}}); },
                             {"sequence 0 has 1 steps"});
  check_message<InvalidData>(
      [&] {
        return hmmkit::log_likelihood(model, hmmkit::with_inputs(hmmkit::with_inputs(data, data), data));
      },
      {"twice"});
  check_message<InvalidData>([&] { return model.transition().updated(MatrixXd::Ones(1, 1)); },
                             {"transition counts have 1 arcs and 1 symbols; expected 4 and 2"});
  check_message<hmmkit::InvalidOption>([&] { return model.transition().at(2); }, {"symbol is 2"});

  const Logit logit{two_matrices[0], 1};
  Logit::Counts counts;
  Logit::Counts other_counts;
  logit.assign_zeros(counts);
  Logit{two_matrices[0], 2}.assign_zeros(other_counts);
  check_message<InvalidData>([&] { return logit.updated(other_counts); },
                             {"transition counts have 4 arcs and 2 covariates; expected 4 and 1"});
  check_message<InvalidData>([&] { return counts += other_counts; }, {"different shapes"});
  check_message<InvalidModel>([] { return Logit{two_matrices[0], MatrixXd::Ones(3, 3)}; },
                              {"slopes[0] is 3 x 3"});
  check_message<hmmkit::InvalidOption>([&] { return logit.slopes(1); }, {"covariate is 1"});
  check_message<InvalidData>([&] { return logit.at(Vector2d{0, 0}); }, {"2 values for 1 covariates"});
  check_message<InvalidData>([&] { return logit.at(std::nan("")); }, {"covariate 0"});

  const auto score_with_callable = [&](const MatrixXd& pattern, const MatrixXd& matrix) {
    const hmmkit::StepTransition transition{pattern, [=](Index /*step*/) { return matrix; }};
    return hmmkit::log_likelihood(hmmkit::Model{Vector2d{0.6, 0.4}, transition, binary_emission}, data);
  };
  const MatrixXd ones = MatrixXd::Ones(2, 2);
  check_message<InvalidModel>([&] { return score_with_callable(MatrixXd::Ones(2, 1), ones); },
                              {"pattern is 2 x 1"});
  check_message<InvalidModel>([&] { return score_with_callable(ones, MatrixXd::Ones(1, 1)); },
                              {"step 1 is 1 x 1"});
  check_message<InvalidModel>([&] { return score_with_callable(ones, -ones); }, {"-1 at (0, 0)"});
  check_message<InvalidModel>([&] { return score_with_callable(MatrixXd::Identity(2, 2), ones / 2); },
                              {"pattern allows"});
}

}  // namespace test_transition_binding

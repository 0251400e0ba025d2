// Validation and renormalisation of a model's parameters.
#include <hmmkit/hmmkit.hpp>

#include <Eigen/SparseCore>

#include <cmath>
#include <string_view>
#include <utility>
#include <vector>

#include "support/catch.hpp"
#include "support/deviation.hpp"
#include "support/model_parts.hpp"
#include "support/models.hpp"
#include "support/thrown.hpp"

namespace test_model {

using Eigen::MatrixXd;
using Eigen::VectorXd;
using hmmkit::InvalidModel;
using model_parts::inf;
using model_parts::not_a_number;
using model_parts::Parts;
using support::check_message;
using support::compute_deviation;
using Discrete = hmmkit::Discrete<double>;
using Gaussian = hmmkit::Gaussian<double>;

TEST_CASE("Model and Gaussian reject mismatched shapes") {
  check_message<InvalidModel>(Parts{.initial = VectorXd::Constant(4, 0.25)},
                              {"initial has 4", "transition has 3"});
  check_message<InvalidModel>(Parts{.transition = MatrixXd::Constant(3, 4, 0.25)}, {"transition is 3 x 4"});
  check_message<InvalidModel>(Parts{.symbols = MatrixXd::Constant(5, 2, 0.5)},
                              {"emission has 5", "transition has 3"});
  CHECK_THROWS_AS((Parts{VectorXd{}, MatrixXd{}, MatrixXd{}}()), InvalidModel);
  check_message<InvalidModel>([] { return Parts{}().with_final(Eigen::Vector2d{1.0, 1.0}); },
                              {"final has 2", "has 3"});

  const MatrixXd means = MatrixXd::Zero(3, 2);
  const auto ones = [](int rows, int cols) { return MatrixXd{MatrixXd::Ones(rows, cols)}; };
  const MatrixXd identity = MatrixXd::Identity(2, 2);
  check_message<InvalidModel>([&] { return Gaussian::diagonal(means, ones(3, 5)); },
                              {"variances is 3 x 5", "3 x 2"});
  check_message<InvalidModel>([&] { return Gaussian::spherical(means, VectorXd{ones(4, 1)}); },
                              {"variances is 4 x 1", "of 3"});
  check_message<InvalidModel>([&] { return Gaussian::tied(means, ones(5, 5)); },
                              {"covariance is 5 x 5", "2 x 2"});
  check_message<InvalidModel>([&] { return Gaussian::full(means, std::vector(4, identity)); },
                              {"covariances has 4", "means has 3"});
  check_message<InvalidModel>(
      [&] { return Gaussian::full(means, std::vector{identity, ones(5, 5), identity}); },
      {"covariances[1] is 5 x 5"});
}

TEST_CASE("Model rejects a negative or non-finite probability") {
  for (const auto& [invalid_value, text] : {std::pair{-0.25, "-0.25"}, {inf, "inf"}, {not_a_number, "nan"}}) {
    const double value = invalid_value;
    Parts parts;
    parts.initial(2) = value;
    check_message<InvalidModel>(parts, {"initial(2)", text});
    parts = {};
    parts.transition.row(1) << 0.5, 0.75, value;
    check_message<InvalidModel>(parts, {"transition(1, 2)", text});
    const Eigen::SparseMatrix<double> sparse = parts.transition.sparseView();
    check_message<InvalidModel>([&] { return hmmkit::Model{parts.initial, sparse, Discrete{parts.symbols}}; },
                                {"transition(1, 2)", text});
    parts = {};
    parts.symbols.row(2) << 1.25, value;
    check_message<InvalidModel>(parts, {"emission(2, 1)", text});
    check_message<InvalidModel>([&] { return Parts{}().with_final(Eigen::Vector3d{1.0, 1.0, value}); },
                                {"final(2)", text});
  }
  check_message<InvalidModel>([] { return Parts{}().with_final(Eigen::Vector3d::Zero()); },
                              {"final", "every state"});
}

TEST_CASE("from_logs rejects NaN and +inf") {
  const Parts parts;
  const VectorXd log_initial = parts.initial.array().log();
  for (const auto& [value, text] : {std::pair{inf, "inf"}, {not_a_number, "nan"}}) {
    MatrixXd logs = parts.transition.array().log();
    logs(1, 2) = value;
    check_message<InvalidModel>(
        [&] { return hmmkit::Model{hmmkit::from_logs, log_initial, logs, Discrete{parts.symbols}}; },
        {"transition(1, 2)", text});
    check_message<InvalidModel>([&] { return Discrete{hmmkit::from_logs, logs}; }, {"emission(1, 2)", text});
  }
}

TEST_CASE("Model rejects a row that does not sum to 1") {
  check_message<InvalidModel>(Parts{.initial = Eigen::Vector3d{0.5, 0.25, 0.5}}, {"initial", "1.25"});
  Parts parts;
  parts.transition(2, 0) = 2e-5;
  check_message<InvalidModel>(parts, {"transition row 2", "1.00002"});
  parts = {};
  parts.symbols(2, 0) = 0.875;
  check_message<InvalidModel>(parts, {"emission row 2", "0.875"});
}

TEST_CASE("InvalidModel reports a matrix whose columns sum to 1 as transposed") {
  const Parts valid;
  check_message<InvalidModel>(Parts{.transition = valid.transition.transpose()},
                              {"transition", "columns", "transpose"});
  check_message<InvalidModel>(Parts{.symbols = valid.symbols.transpose()},
                              {"emission", "columns", "transpose"});
  const auto error = support::capture_exception<InvalidModel>(Parts{.transition = MatrixXd::Ones(3, 3)});
  CHECK(std::string_view{error.what()}.find("transpose") == std::string_view::npos);
}

TEST_CASE("Model renormalises a row sum within 1e-5 of 1 unless it differs only by rounding") {
  Parts six_digit;
  six_digit.initial.setConstant(0.333333);
  six_digit.transition.row(1).setConstant(0.333336);
  six_digit.symbols.row(0).setConstant(0.499996);
  const auto model = six_digit();
  CHECK(compute_deviation(model.initial(), VectorXd::Constant(3, 1.0 / 3)) <= 1e-15L);
  CHECK(compute_deviation(model.transition()(1, 2), 1.0L / 3) <= 1e-15L);
  CHECK(compute_deviation(model.log_transition()(1, 2), -std::log(3.0L)) <= 1e-15L);
  CHECK(compute_deviation(model.emission().probabilities()(0, 1), 0.5) <= 1e-15L);
  const Parts saved{model.initial(), model.transition(), model.emission().probabilities()};
  CHECK(support::have_same_parameters(saved(), model));

  Parts rounded;
  rounded.initial(0) = 0.5 + 0x1p-52;
  rounded.transition(2, 1) = 0.5 + 0x1p-52;
  rounded.symbols(0, 0) = 0.5 - 0x1p-52;
  CHECK(rounded().initial() == rounded.initial);
  CHECK(rounded().transition() == rounded.transition);
  CHECK(rounded().emission().probabilities() == rounded.symbols);
}

}  // namespace test_model

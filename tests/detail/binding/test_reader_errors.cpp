// Invalid observations: the exception, and the step and value in its message.
#include <hmmkit/hmmkit.hpp>

#include <cstdint>
#include <utility>
#include <vector>

#include "support/catch.hpp"
#include "support/model_parts.hpp"
#include "support/models.hpp"
#include "support/thrown.hpp"

namespace test_reader_errors {

using Eigen::MatrixXd;
using hmmkit::InvalidData;
using model_parts::for_each_conditional_algorithm;
using model_parts::inf;
using model_parts::not_a_number;
using model_parts::Parts;
using support::check_message;
using Gaussian = hmmkit::Gaussian<double>;

template <class Model, class Data>
void check_rejected(const Model& model, const Data& data, const support::Substrings& substrings) {
  const auto check = [&](const auto& call) { check_message<InvalidData>(call, substrings); };
  check([&] { return hmmkit::log_likelihood(model, data); });
  check([&] { return hmmkit::log_likelihoods(model, data); });
  check([&] { return hmmkit::forward(model, data); });
  check([&] { return hmmkit::backward(model, data); });
  check([&] { return hmmkit::viterbi_trellis(model, data); });
  for_each_conditional_algorithm(model, data, check);
}

TEST_CASE("A symbol outside the alphabet is rejected") {
  const auto model = Parts{}();
  for (const auto& [symbol, text] : {std::pair{2, "is 2"}, {77, "77"}, {-5, "-5"}}) {
    std::vector<int> symbols(9000, 0);
    symbols[8765] = symbol;
    check_rejected(model, symbols, {"data", "step 8765", text});
    const std::vector<std::int64_t> lengths{4000, 0, 4000, 1000};
    check_rejected(model, hmmkit::Sequences{symbols, lengths}, {"sequence 3", "step 765", text});
  }
}

TEST_CASE("an invalid symbol is rejected even after an impossible step") {
  const auto model = Parts{.initial = Eigen::Vector3d{0.0, 0.0, 1.0}}();
  std::vector<int> symbols(9000, 1);
  symbols.back() = 77;
  check_message<InvalidData>([&] { return hmmkit::log_likelihood(model, symbols); }, {"77"});
}

TEST_CASE("An infinite value is rejected") {
  MatrixXd data = MatrixXd::Zero(50, 2);
  data(37, 1) = -inf;
  check_rejected(support::make_sticky_gaussian_model(2), data, {"step 37", "column 1", "-inf"});
  data(37, 0) = not_a_number;
  const auto diagonal =
      support::make_sticky_model(2, Gaussian::diagonal(MatrixXd::Zero(2, 2), MatrixXd::Ones(2, 2)));
  check_rejected(diagonal, data, {"step 37", "column 1", "-inf"});
  check_message<InvalidData>([&] { return hmmkit::fit<Gaussian>(data, {.states = 2}); }, {"step 37", "-inf"});
}

TEST_CASE("Data of the wrong dimension are rejected") {
  const auto model = support::make_sticky_gaussian_model(3);
  check_rejected(model, MatrixXd{MatrixXd::Zero(50, 7)}, {"50 x 7", "dimension 2"});
  check_rejected(model, MatrixXd{MatrixXd::Zero(2, 50)}, {"2 x 50", "dimension 2", "transpose"});
  const std::vector<double> univariate(50);
  check_message<InvalidData>([&] { return hmmkit::log_likelihood(model, univariate); },
                             {"50 x 1", "dimension 2"});
  const std::vector<MatrixXd> mixed{MatrixXd::Zero(5, 2), MatrixXd::Zero(5, 7)};
  check_message<InvalidData>([&] { return hmmkit::log_likelihood(model, mixed); },
                             {"sequence 1", "5 x 7", "dimension 2"});
  const Eigen::MatrixXi seven_columns = Eigen::MatrixXi::Zero(50, 7);
  check_message<InvalidData>([&] { return hmmkit::log_likelihood(Parts{}(), seven_columns); }, {"50 x 7"});
}

}  // namespace test_reader_errors

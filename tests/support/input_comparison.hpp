// Compares the results for two representations of the same data.
#pragma once

#include <hmmkit/hmmkit.hpp>

#include "catch.hpp"
#include "deviation.hpp"
#include "models.hpp"

namespace input_comparison {

using Eigen::MatrixXd;
using support::compute_deviation;

template <class Model, class Data, class Baseline>
void check_same_results(const Model& model, const Data& data, const Baseline& baseline) {
  constexpr long double tolerance = 1e-13L;
  CHECK(compute_deviation(hmmkit::log_likelihood(model, data), hmmkit::log_likelihood(model, baseline)) <=
        tolerance);
  CHECK(hmmkit::viterbi(model, data).states == hmmkit::viterbi(model, baseline).states);
  const auto updated = hmmkit::maximization(model, hmmkit::expectation(model, data));
  const auto expected = hmmkit::maximization(model, hmmkit::expectation(model, baseline));
  CHECK(compute_deviation(hmmkit::log_likelihood(updated, baseline),
                          hmmkit::log_likelihood(expected, baseline)) <= tolerance);
}

/// A one-state model in which the probability of symbol k is proportional to k + 1.
inline support::DiscreteModel make_linear_pmf_model(Eigen::Index symbols) {
  const MatrixXd weights = Eigen::RowVectorXd::LinSpaced(symbols, 1, static_cast<double>(symbols));
  return hmmkit::Model{Eigen::VectorXd{Eigen::VectorXd::Ones(1)}, MatrixXd{MatrixXd::Ones(1, 1)},
                       hmmkit::Discrete<double>{MatrixXd{weights / weights.sum()}}};
}

}  // namespace input_comparison

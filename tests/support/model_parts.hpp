// A model whose parameters a test can invalidate, and the algorithms that must report an error.
#pragma once

#include <hmmkit/hmmkit.hpp>

#include <limits>

#include "models.hpp"

namespace model_parts {

using Eigen::MatrixXd;
using Eigen::VectorXd;
using Discrete = hmmkit::Discrete<double>;

constexpr double inf = std::numeric_limits<double>::infinity();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// The parts of a valid model, for a test to invalidate. Calling it builds the model.
struct Parts {
  VectorXd initial = Eigen::Vector3d{0.5, 0.25, 0.25};
  MatrixXd transition{{0.5, 0.25, 0.25}, {0.125, 0.75, 0.125}, {0.0, 0.5, 0.5}};
  MatrixXd symbols{{0.5, 0.5}, {0.25, 0.75}, {1.0, 0.0}};

  support::DiscreteModel operator()() const { return hmmkit::Model{initial, transition, Discrete{symbols}}; }
};

/// Calls `check` with a call of each algorithm that needs the data to be possible.
template <class Model, class Data, class Check>
void for_each_conditional_algorithm(const Model& model, const Data& data, const Check& check) {
  if (model.final_weights().minCoeff() > 0) check([&] { return hmmkit::filtered(model, data); });
  check([&] { return hmmkit::posterior(model, data); });
  check([&] { return hmmkit::pairwise(model, data); });
  check([&] { return hmmkit::viterbi(model, data); });
  check([&] { return hmmkit::posterior_decode(model, data); });
  check([&] { return hmmkit::expectation(model, data); });
  check([&] { return hmmkit::baum_welch(model, data); });
}

}  // namespace model_parts

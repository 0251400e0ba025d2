// Parameters and checks for tests of time-varying transitions.
#pragma once

#include <hmmkit/hmmkit.hpp>

#include <algorithm>
#include <cstddef>
#include <vector>

#include "catch.hpp"
#include "deviation.hpp"
#include "lattice_models.hpp"

namespace varying_models {

using namespace support;
using Eigen::MatrixXd;

inline const hmmkit::Discrete<double> binary_emission{MatrixXd{{0.9, 0.1}, {0.2, 0.8}}};
inline const std::vector<MatrixXd> two_matrices{MatrixXd{{0.9, 0.1}, {0.2, 0.8}},
                                                MatrixXd{{0.3, 0.7}, {0.6, 0.4}}};

template <class Model, class Data>
void check_against_paths(const Model& model, const Data& data, const Lattice& lattice, Real tolerance) {
  const PathSums sums{lattice};
  CHECK(compute_deviation(hmmkit::log_likelihood(model, data), sums.log_likelihood) <= tolerance);
  CHECK(compute_deviation(hmmkit::posterior(model, data).probabilities, sums.posterior) <= tolerance);
  CHECK(compute_deviation(hmmkit::backward(model, data).log_beta, lattice.backward()) <= tolerance);
  const auto best = hmmkit::viterbi(model, data);
  CHECK(compute_deviation(lattice.score(best.states), sums.paths.front().log_probability) <= tolerance);
  CHECK(compute_deviation(best.log_probability, sums.paths.front().log_probability) <= tolerance);
  const ScoredPath& worst = sums.paths.back();
  CHECK(compute_deviation(hmmkit::path_log_probability(model, data, worst.states), worst.log_probability) <=
        tolerance);
  const auto trellis = hmmkit::viterbi_trellis(model, data);
  const auto pairs = hmmkit::pairwise(model, data);
  for (Index t = 0; t < lattice.steps(); ++t) {
    CHECK(compute_deviation(cast_to_real(pairs.at(t)), sums.pairs.data()[t]) <= tolerance);
    if (t > 0) CHECK(trellis.predecessors(t, best.states.data()[t]) == best.states.data()[t - 1]);
  }
  CHECK(compute_deviation(hmmkit::expectation(model, data).visits,
                          sums.posterior.colwise().sum().transpose()) <= tolerance);
}

inline void check_nondecreasing(const std::vector<double>& history) {
  double worst = 0;
  for (std::size_t k = 1; k < history.size(); ++k) worst = std::max(worst, history[k - 1] - history[k]);
  CHECK(worst <= 1e-9);
}

}  // namespace varying_models

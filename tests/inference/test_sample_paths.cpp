// Paths sampled from the posterior.
#include <hmmkit/hmmkit.hpp>

#include <algorithm>
#include <cmath>
#include <map>
#include <random>
#include <vector>

#include "support/catch.hpp"
#include "support/deviation.hpp"
#include "support/lattice_models.hpp"
#include "support/models.hpp"
#include "support/tiny_models.hpp"

namespace test_sample_paths {

using namespace support;
using tiny_models::for_each_tiny_model;
using Dense = hmmkit::DenseTransition<double>;

TEST_CASE("sample_paths frequencies match the posterior path probabilities") {
  std::mt19937_64 random{5};
  for_each_tiny_model([&](const auto& model, const auto& data, const Lattice& lattice, Real tolerance) {
    constexpr Index path_count = 1500;
    std::map<States, int> counts;
    Deviation worst;
    for (const auto& path : hmmkit::sample_paths(model, data, path_count, random)) {
      ++counts[path.states];
      const Deviation candidate = compute_deviation(path.log_probability, lattice.score(path.states));
      if (candidate.size > worst.size) worst = candidate;
    }
    CHECK(worst <= tolerance);
    const PathSums sums{lattice};
    Real max_z_score = 0;
    for (const ScoredPath& path : sums.paths) {
      const Real expected = path_count * std::exp(path.log_probability - sums.log_likelihood);
      const auto entry = counts.find(path.states);
      max_z_score = std::max(max_z_score, std::abs((entry == counts.end() ? 0 : entry->second) - expected) /
                                              std::sqrt(expected + 1));
    }
    CHECK(max_z_score < 5.5);
  });
}

TEST_CASE("sample_paths state frequencies match the posterior on conformance cases") {
  std::mt19937_64 random{6};
  for_each_conformance_lattice([&](const Lattice& lattice) {
    constexpr Index path_count = 200;
    Matrix visits = Matrix::Zero(lattice.steps(), lattice.states());
    const auto paths = hmmkit::sample_paths(make_constant_model<Dense>(lattice), cast_scores<double>(lattice),
                                            path_count, random);
    for (const auto& path : paths) {
      for (Index t = 0; t < lattice.steps(); ++t) visits(t, path.states.data()[t]) += 1.0L / path_count;
    }
    CHECK(compute_deviation(paths.back().log_probability, lattice.score(paths.back().states)) <= 1e-9L);
    // Five standard errors at their largest.
    CHECK(compute_deviation(visits, compute_softmax(lattice.forward() + lattice.backward())) <=
          2.5L / std::sqrt(Real{path_count}));
  });
}

TEST_CASE("sample_paths concatenates the paths of several sequences") {
  const DiscreteModel model = make_sticky_discrete_model(3);
  const std::vector<std::vector<int>> data{{0, 1, 2}, {}, {3, 3}};
  std::mt19937 random{1};
  for (const auto& drawn : hmmkit::sample_paths(model, data, 5, random)) {
    REQUIRE(drawn.log_probabilities.size() == 3);
    CHECK(drawn.log_probabilities[1] == 0);
    CHECK(compute_deviation(drawn.log_probability, hmmkit::path_log_probability(model, data, drawn.states)) <=
          1e-13L);
  }
}

}  // namespace test_sample_paths

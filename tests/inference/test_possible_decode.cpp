// Posterior decoding restricted to paths of nonzero probability.
#include <hmmkit/hmmkit.hpp>

#include <algorithm>
#include <cmath>
#include <vector>

#include "support/catch.hpp"
#include "support/deviation.hpp"
#include "support/lattice_models.hpp"
#include "support/tiny_models.hpp"

namespace test_possible_decode {

using namespace support;
using tiny_models::for_each_tiny_model;
using Dense = hmmkit::DenseTransition<double>;

Real compute_expected_correct_count(const Matrix& posterior, const States& path) {
  Real sum = 0;
  for (Index t = 0; t < posterior.rows(); ++t) sum += posterior(t, path.data()[t]);
  return sum;
}

TEST_CASE("possible_decode maximises the expected count of correct states over possible paths") {
  int impossible_path_count = 0;
  const auto check = [&](const auto& model, const auto& data, const Lattice& lattice, Real tolerance) {
    const PathSums sums{lattice};
    Real max_correct_count = 0;
    for (const ScoredPath& path : sums.paths)
      max_correct_count =
          std::max(max_correct_count, compute_expected_correct_count(sums.posterior, path.states));
    const auto decoded = hmmkit::possible_decode(model, data);
    CHECK(compute_deviation(decoded.log_probability, lattice.score(decoded.states)) <= tolerance);
    CHECK(std::isfinite(decoded.log_probability));
    CHECK(compute_deviation(compute_expected_correct_count(sums.posterior, decoded.states),
                            max_correct_count) <= tolerance);
    impossible_path_count += std::isinf(hmmkit::posterior_decode(model, data).log_probability) ? 1 : 0;
  };
  for_each_tiny_model(check);
  Generator generator{7};
  for (int trial = 0; trial < 500; ++trial) {
    const Lattice lattice = draw_lattice(generator, 4, 5, Pattern::random_zeros, trial % 2 == 0, 0.3L);
    const std::vector<int> inputs = make_step_indices(lattice);
    check(make_switched_lattice_model<Dense>(lattice),
          hmmkit::with_inputs(cast_scores<double>(lattice), inputs), lattice, 1e-11L);
    if (trial % 2 == 1)
      check(make_constant_model<Dense>(lattice), cast_scores<double>(lattice), lattice, 1e-11L);
  }
  CHECK(impossible_path_count >= 20);
  for_each_conformance_lattice([](const Lattice& lattice) {
    CHECK(lattice.score(
              hmmkit::possible_decode(make_constant_model<Dense>(lattice), cast_scores<double>(lattice))
                  .states) > -infinity);
  });
}

}  // namespace test_possible_decode

// Transitions from a callable, with the equivalent switched and logit transitions.
#include <hmmkit/hmmkit.hpp>

#include <cstddef>
#include <vector>

#include "support/catch.hpp"
#include "support/deviation.hpp"
#include "support/lattice.hpp"
#include "support/varying_models.hpp"

namespace test_per_step {

using namespace support;
using Eigen::MatrixXd;
using Eigen::Vector2d;
using varying_models::binary_emission;
using varying_models::two_matrices;

TEST_CASE("StepTransition and its switched and logit equivalents match a closed-form example") {
  const States symbols{0, 1, 0};
  const auto check = [&](const auto& transition, const auto& data) {
    const hmmkit::Model model{Vector2d{0.6, 0.4}, transition, binary_emission};
    CHECK(compute_deviation(hmmkit::log_likelihood(model, data), -2.536915989949L) <= 1e-12L);
    CHECK(hmmkit::viterbi(model, data).states == States{1, 1, 0});
    // Alpha is (0.54, 0.08), then (0.0502, 0.0944); beta at step 1 is (0.41, 0.62).
    const Real total = 0.0502L * 0.41L + 0.0944L * 0.62L;
    const auto pairs = hmmkit::pairwise(model, data);
    CHECK(compute_deviation(pairs.at(0), Matrix{{0.54L * 0.9L * 0.041L, 0.54L * 0.1L * 0.496L},
                                                {0.08L * 0.2L * 0.041L, 0.08L * 0.8L * 0.496L}} /
                                             total) <= 1e-14L);
    CHECK(compute_deviation(pairs.at(1),
                            Matrix{{0.0502L * 0.27L, 0.0502L * 0.14L}, {0.0944L * 0.54L, 0.0944L * 0.08L}} /
                                total) <= 1e-14L);
    CHECK(pairs.at(2).isZero(0));
  };
  const States inputs{hmmkit::missing, 0, 1};
  check(
      hmmkit::StepTransition<double>{
          2, [](Index step) { return two_matrices.at(static_cast<std::size_t>(step - 1)); }},
      symbols);
  check(hmmkit::SwitchedTransition{two_matrices}, hmmkit::with_inputs(symbols, inputs));
  const MatrixXd slopes = two_matrices[1].cwiseQuotient(two_matrices[0]).array().log();
  check(hmmkit::LogitTransition{two_matrices[0], std::vector{slopes}}, hmmkit::with_inputs(symbols, inputs));
}

}  // namespace test_per_step

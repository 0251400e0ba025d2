// Pair posteriors whose terms leave the linear range. State 2 is unreachable and has the best score, so the
// expected values follow from row 0 of the matrix and the other two scores.
#include <hmmkit/hmmkit.hpp>

#include <cmath>
#include <vector>

#include "support/catch.hpp"

namespace test_pair_posteriors {

using Eigen::MatrixXd;
using Eigen::Vector3d;
using Scores = hmmkit::Precomputed<double>;

MatrixXd make_transition(double self_loop) {
  return MatrixXd{{self_loop, 1 - self_loop, 0}, {0, 1, 0}, {0, 0, 1}};
}

TEST_CASE("pair posteriors keep the transition weights beside a far outlier") {
  const MatrixXd scores{{0, 0, 0}, {-1e20, -1e20, 0}};
  const auto check_pairs = [](const MatrixXd& pairs) {
    CHECK(std::abs(pairs(0, 0) - 0.9) < 1e-15);
    CHECK(std::abs(pairs(0, 1) - 0.1) < 1e-15);
  };
  check_pairs(
      hmmkit::pairwise(hmmkit::Model{Vector3d{1, 0, 0}, make_transition(0.9), Scores{3}}, scores).at(0));

  const hmmkit::SwitchedTransition<double> switched{std::vector{make_transition(0.9)}};
  const std::vector<int> inputs{0, 0};
  const auto statistics = hmmkit::expectation(hmmkit::Model{Vector3d{1, 0, 0}, switched, Scores{3}},
                                              hmmkit::with_inputs(scores, inputs));
  check_pairs(switched.counts(statistics.transitions, 0));
}

TEST_CASE("pairwise keeps a normal probability whose score is denormal") {
  const hmmkit::Model model{Vector3d{1, 0, 0}, make_transition(1e-15), Scores{3}};
  const double expected = std::exp(-710 - std::log(1e-15));
  CHECK(std::abs(hmmkit::pairwise(model, MatrixXd{{0, 0, 0}, {0, -710, 0}}).at(0)(0, 1) / expected - 1) <
        1e-12);
}

}  // namespace test_pair_posteriors

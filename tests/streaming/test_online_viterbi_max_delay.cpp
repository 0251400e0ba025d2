// The states that `OnlineViterbi` forces lie on the path that is best at the time.
#include <hmmkit/hmmkit.hpp>

#include <algorithm>
#include <random>
#include <vector>

#include "support/catch.hpp"
#include "support/lattice.hpp"

namespace test_online_viterbi_max_delay {

using namespace support;
using Eigen::MatrixXd;

constexpr Index states = 6;

/// The best path up to `last_step`, by a traceback through the table of deltas.
States trace_best_path(const Lattice& lattice, const Matrix& log_delta, Index last_step) {
  States path(static_cast<std::size_t>(last_step + 1));
  log_delta.row(last_step).maxCoeff(&path.back());
  for (Index t = last_step; t > 0; --t)
    (log_delta.row(t - 1).transpose() + lattice.get_log_transition(t).col(path.data()[t]))
        .maxCoeff(&path.data()[t - 1]);
  return path;
}

TEST_CASE("forced states follow the best path while it alternates between classes") {
  std::mt19937_64 engine{1};
  const auto draw_uniform = [&] { return static_cast<double>(engine() % 1'000'003 + 1) / 1'000'003; };
  // Two classes of three states. With `crossing` 0 their paths never merge, and otherwise they do at times.
  for (const double crossing : {0.0, 1e-4}) {
    MatrixXd transition = MatrixXd::Constant(states, states, crossing);
    transition.topLeftCorner(3, 3) = transition.bottomRightCorner(3, 3) =
        MatrixXd{MatrixXd::NullaryExpr(3, 3, draw_uniform)};
    for (Index i = 0; i < states; ++i) transition.row(i) /= transition.row(i).sum();
    const Eigen::VectorXd initial = Eigen::VectorXd::Constant(states, 1.0 / states);
    MatrixXd scores = -MatrixXd::NullaryExpr(1500, states, draw_uniform);
    for (Index t = 0; t < scores.rows(); ++t)
      scores.row(t).head(3).array() += t % 2 == 0 ? (t == 0 ? 2 : 4) : -4;
    const Lattice lattice{apply_log(initial.cast<Real>()),
                          {apply_log(transition.cast<Real>())},
                          scores.cast<Real>(),
                          Vector::Zero(states)};
    const Matrix log_delta = lattice.forward([](Real a, Real b) { return std::max(a, b); });

    for (const Index max_delay : {0, 5, 13, 40, 300}) {
      hmmkit::OnlineViterbi decoder{hmmkit::Model{initial, transition, hmmkit::Precomputed<double>{states}},
                                    max_delay};
      for (const Index largest_block : {1, 4, 60}) {
        CAPTURE(crossing, max_delay, largest_block);
        decoder.reset();
        while (decoder.steps() < scores.rows()) {
          const Index size = std::min(1 + static_cast<Index>(engine() >> 1) % largest_block,
                                      scores.rows() - decoder.steps());
          const auto released = decoder.push_block(scores.middleRows(decoder.steps(), size));
          const States expected = trace_best_path(lattice, log_delta, decoder.steps() - 1);
          REQUIRE(
              std::equal(released.states.begin(), released.states.end(), expected.begin() + released.first));
          REQUIRE(decoder.pending() <= max_delay);
          if (decoder.steps() % 100 == 0) decoder = decltype(decoder){decoder};
        }
      }
    }
  }
}

}  // namespace test_online_viterbi_max_delay

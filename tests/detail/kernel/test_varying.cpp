// Time-varying transitions in SIMD lanes, across chunk boundaries and on the conformance cases.
#include <hmmkit/hmmkit.hpp>

#include <algorithm>
#include <cstddef>
#include <vector>

#include "support/catch.hpp"
#include "support/deviation.hpp"
#include "support/lattice_models.hpp"
#include "support/tunings.hpp"

namespace test_varying {

using namespace support;
using Dense = hmmkit::DenseTransition<double>;

/// Checks a batch of one empty sequence and `copy_count` copies of `lattice`.
void check_batch(const Lattice& lattice, const std::vector<Tuning>& tunings, Index copy_count) {
  const auto model = make_switched_lattice_model<Dense>(lattice);
  const Lattice centred = lattice.center_scores();
  const Matrix alpha = centred.forward();
  const Matrix beta = centred.backward();
  const Matrix posterior = compute_softmax(alpha + beta);
  const Real total = log_total(alpha.row(0) + beta.row(0));
  const Real best = lattice.compute_best_score();
  std::vector<Matrix> counts(lattice.log_transitions.size(),
                             Matrix::Zero(lattice.states(), lattice.states()));
  const States indices = make_step_indices(lattice);
  for (Index t = 1; t < lattice.steps(); ++t) {
    const Matrix pairs = (lattice.get_log_transition(t).colwise() + alpha.row(t - 1).transpose()).rowwise() +
                         (centred.log_emission.row(t) + beta.row(t));
    counts.data()[indices.data()[t]] += static_cast<Real>(copy_count) * apply_exp(pairs.array() - total);
  }
  std::vector<Scores<double>> scores(static_cast<std::size_t>(copy_count), cast_scores<double>(lattice));
  std::vector<States> inputs(scores.size(), indices);
  scores.emplace(scores.begin());
  inputs.emplace(inputs.begin());
  const auto data = hmmkit::with_inputs(scores, inputs);
  for (const Tuning& tuning : tunings) {
    INFO(format_tuning(tuning));
    hmmkit::Workspace workspace{tuning};
    const hmmkit::Execution execution{.threads = 1, .workspace = &workspace};
    CHECK(compute_deviation(hmmkit::log_likelihoods(model, data, execution).back(),
                            total + (lattice.log_emission.rowwise().maxCoeff()).sum()) <= 1e-9L);
    CHECK(
        compute_deviation(hmmkit::posterior(model, data, execution).probabilities.bottomRows(lattice.steps()),
                          posterior) <= 1e-8L);
    const States paths = hmmkit::viterbi(model, data, execution).states;
    CHECK(compute_deviation(lattice.score({paths.end() - lattice.steps(), paths.end()}), best) <= 1e-9L);
    const auto statistics = hmmkit::expectation(model, data, execution);
    Real worst = 0;
    for (Index k = 0; k < std::ssize(counts); ++k) {
      worst = std::max(worst, compute_deviation(model.transition().counts(statistics.transitions, k),
                                                counts.data()[k], 1e-200L)
                                  .size);
    }
    CHECK(worst <= 1e-6L);
  }
}

TEST_CASE("SwitchedTransition matches the reference in SIMD lanes and across chunk boundaries") {
  Generator generator{22};
  for (const Pattern pattern : patterns) {
    for (const Real spread : {2.0L, 400.0L}) {
      CAPTURE(static_cast<int>(pattern), spread);
      check_batch(draw_lattice(generator, 5, 290, pattern, true, spread), make_all_tunings(), 2);
    }
  }
  for_each_conformance_lattice(
      [](const Lattice& lattice) { check_batch(lattice, make_unchunked_tunings(), 1); });
}

}  // namespace test_varying

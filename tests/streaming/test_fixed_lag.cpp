// The fixed-lag smoother, against the posteriors of each prefix.
#include <hmmkit/hmmkit.hpp>

#include <algorithm>

#include "streaming/lattice_streams.hpp"
#include "support/catch.hpp"
#include "support/deviation.hpp"
#include "support/lattice_models.hpp"

namespace test_fixed_lag {

using namespace support;
using lattice_streams::for_each_model;
using lattice_streams::push_lattice;
using Dense = hmmkit::DenseTransition<double>;

template <class Model>
void check_smoother(const Model& model, const Lattice& lattice, Index lag, Real tolerance) {
  CAPTURE(lag);
  const Lattice centred = lattice.center_scores();
  const Matrix alpha = centred.forward();
  Matrix expected = alpha + centred.backward();
  for (Index t = 0; t + lag < lattice.steps(); ++t) {
    Lattice lookahead{{}, {}, centred.log_emission.middleRows(t, lag + 1), Vector::Zero(lattice.states())};
    for (Index k = 0; k <= lag; ++k) lookahead.log_transitions.push_back(lattice.get_log_transition(t + k));
    expected.row(t) = alpha.row(t) + lookahead.backward().row(0);
  }
  hmmkit::FixedLagSmoother smoother{model, lag};
  for (const Index size : {0, 37, 1000}) {
    CAPTURE(size);
    Matrix actual(alpha.rows(), alpha.cols());
    Index next = 0;
    const auto store_rows = [&](const auto& rows, Index end) {
      REQUIRE((rows.first == next && next + rows.probabilities.rows() == std::max<Index>(end - lag, 0)));
      actual.middleRows(next, rows.probabilities.rows()) = cast_to_real(rows.probabilities);
      next += rows.probabilities.rows();
    };
    push_lattice(smoother, lattice, size, store_rows);
    store_rows(smoother.finish(), lattice.steps() + lag);
    CHECK(compute_deviation(actual, compute_softmax(expected)) <= tolerance);
  }
}

TEST_CASE("FixedLagSmoother returns each step's posterior given lag further steps") {
  for_each_model([](const auto& model, const Lattice& lattice, Real tolerance) {
    for (const Index lag : {0, 2, 19}) check_smoother(model, lattice, lag, tolerance);
  });
  for_each_conformance_lattice([](const Lattice& lattice) {
    for (const Index lag : {Index{2}, lattice.steps()})
      check_smoother(make_constant_model<Dense>(lattice), lattice, lag, 1e-8L);
  });
}

}  // namespace test_fixed_lag

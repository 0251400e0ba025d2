// The streaming filter, against the forward recursion.
#include <hmmkit/hmmkit.hpp>

#include <algorithm>
#include <cmath>

#include "streaming/lattice_streams.hpp"
#include "support/catch.hpp"
#include "support/deviation.hpp"
#include "support/lattice_models.hpp"

namespace test_filter {

using namespace support;
using lattice_streams::for_each_model;
using lattice_streams::push_lattice;
using Dense = hmmkit::DenseTransition<double>;

template <class Model>
void check_filter(const Model& model, const Lattice& lattice, Real tolerance) {
  const Matrix alpha = lattice.forward();
  Vector expected(lattice.steps());
  for (Index t = 0; t < lattice.steps(); ++t)
    expected(t) = log_total(alpha.row(t)) - (t > 0 ? log_total(alpha.row(t - 1)) : 0);
  for (const Index size : {0, 7, 1000}) {
    CAPTURE(size);
    hmmkit::Filter filter{model};
    Matrix probabilities(alpha.rows(), alpha.cols());
    Vector densities(alpha.rows());
    push_lattice(filter, lattice, size, [&]<class Result>(const Result& result, Index end) {
      if constexpr (std::floating_point<Result>) {
        densities(end - 1) = result;
      } else {
        const Index count = result.probabilities.rows();
        probabilities.middleRows(end - count, count) = cast_to_real(result.probabilities);
        std::ranges::copy(result.log_densities, &densities(end - count));
      }
      probabilities.row(end - 1) = cast_to_real(filter.probabilities()).transpose();
      if (end % 5 == 2) filter = hmmkit::Filter{model, filter.state()};
    });
    CHECK(compute_deviation(probabilities, compute_softmax(lattice.center_scores().forward())) <= tolerance);
    // The expected densities are differences of running totals.
    CHECK(compute_deviation(densities, expected, std::max(1.0L, std::abs(expected.sum()) * 1e-8L)) <=
          tolerance);
    CHECK(compute_deviation(filter.log_likelihood(), log_total(alpha.bottomRows(1))) <= tolerance);
  }
}

TEST_CASE("Filter returns normalised alpha for any block size and after resuming from state()") {
  for_each_model([](const auto& model, const Lattice& lattice, Real tolerance) {
    check_filter(model, lattice, tolerance);
  });
  for_each_conformance_lattice(
      [](const Lattice& lattice) { check_filter(make_constant_model<Dense>(lattice), lattice, 1e-8L); });
}

TEST_CASE("the Lattice reference recursions match path enumeration") {
  for_each_tiny_lattice(true, [](const Lattice& lattice) {
    const PathSums sums{lattice};
    CHECK(compute_deviation(compute_softmax(lattice.forward() + lattice.backward()), sums.posterior) <=
          1e-14L);
    CHECK(compute_deviation(log_total(lattice.forward().row(0) + lattice.backward().row(0)),
                            sums.log_likelihood) <= 1e-14L);
    CHECK(compute_deviation(lattice.compute_best_score(), sums.paths.front().log_probability) <= 1e-14L);
  });
}

}  // namespace test_filter

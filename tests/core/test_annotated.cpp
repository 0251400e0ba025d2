// Decoding and training on `constrained` data.
#include <hmmkit/hmmkit.hpp>

#include <cstddef>
#include <vector>

#include "support/catch.hpp"
#include "support/deviation.hpp"
#include "support/lattice_models.hpp"
#include "support/models.hpp"
#include "support/thrown.hpp"

namespace test_annotated {

using namespace support;
using Dense = hmmkit::DenseTransition<double>;

TEST_CASE("inference on constrained data matches enumeration of the allowed paths") {
  Generator generator{8};
  for_each_tiny_lattice(false, [&](const Lattice& lattice) {
    const States allowed_path = lattice.enumerate_paths().back().states;
    Eigen::MatrixXi mask(lattice.steps(), lattice.states());
    Lattice masked = lattice;
    for (Index t = 0; t < mask.rows(); ++t) {
      for (Index j = 0; j < mask.cols(); ++j) {
        mask(t, j) = j == allowed_path.data()[t] || generator.draw_index(2) == 0 ? 1 : 0;
        if (mask(t, j) == 0) masked.log_emission(t, j) = -infinity;
      }
    }
    const PathSums sums{masked};
    const auto model = make_constant_model<Dense>(lattice);
    const auto data = hmmkit::constrained(cast_scores<double>(lattice), hmmkit::AllowedStates::mask(mask));
    CHECK(compute_deviation(hmmkit::log_likelihood(model, data), sums.log_likelihood) <= 1e-11L);
    CHECK(compute_deviation(hmmkit::posterior(model, data).probabilities, sums.posterior) <= 1e-11L);
    CHECK(hmmkit::viterbi(model, data).states == sums.paths.front().states);
    CHECK(hmmkit::best_paths(model, data, 10'000).size() == sums.paths.size());
  });
}

TEST_CASE("baum_welch treats constrained data as the labels option and rejects invalid labels") {
  const DiscreteModel model = make_sticky_discrete_model(2);
  const std::vector<int> symbols = draw_symbols(model, 2000);
  std::vector<int> labels(symbols.size(), hmmkit::missing);
  for (std::size_t t = 0; t < labels.size(); t += 7) labels[t] = symbols[t] == 0 ? 1 : 0;
  const auto data = hmmkit::constrained(symbols, labels);
  const States path = hmmkit::viterbi(model, data).states;
  for (std::size_t t = 0; t < labels.size(); t += 7) REQUIRE(path[t] == labels[t]);

  const auto trained = hmmkit::baum_welch(model, data, {.max_iterations = 3});
  CHECK(have_same_parameters(
      trained.model, hmmkit::baum_welch(model, symbols, {.labels = labels, .max_iterations = 3}).model));
  CHECK(compute_deviation(trained.log_likelihood, hmmkit::log_likelihood(trained.model, data)) <= 1e-13L);
  CHECK(trained.log_likelihood < hmmkit::log_likelihood(trained.model, symbols));

  check_message<hmmkit::InvalidData>([&] { return hmmkit::baum_welch(model, data, {.labels = labels}); },
                                     {"twice"});
  check_message<hmmkit::InvalidData>(
      [&] { return hmmkit::viterbi(model, hmmkit::constrained(symbols, States{0, 1})); },
      {"labels has 2 steps", "2000"});
  const DiscreteModel left_to_right{Eigen::Vector2d{1, 0}, Eigen::Matrix2d{{0.5, 0.5}, {0, 1}},
                                    model.emission()};
  const auto error = capture_exception<hmmkit::ImpossibleSequence>([&] {
    return hmmkit::viterbi(left_to_right, hmmkit::constrained(States{0, 0, 0, 0}, States{0, 1, -1, 0}));
  });
  CHECK(error.step() == 3);
}

}  // namespace test_annotated

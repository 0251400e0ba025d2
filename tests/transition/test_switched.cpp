// Inference and training with transition matrices that an input symbol selects.
#include <hmmkit/hmmkit.hpp>

#include <cstddef>
#include <random>

#include "support/catch.hpp"
#include "support/deviation.hpp"
#include "support/lattice_models.hpp"
#include "support/varying_models.hpp"

namespace test_switched {

using namespace support;
using Eigen::Matrix2d;
using Eigen::MatrixXd;
using Eigen::Vector2d;
using varying_models::binary_emission;
using varying_models::check_against_paths;
using varying_models::check_nondecreasing;
using varying_models::two_matrices;
using Dense = hmmkit::DenseTransition<double>;
using Sparse = hmmkit::SparseTransition<double>;
using Switched = hmmkit::SwitchedTransition<double>;

TEST_CASE("SwitchedTransition and StepTransition match path enumeration") {
  for_each_tiny_lattice(true, [](const Lattice& lattice) {
    const States inputs = make_step_indices(lattice);
    const auto data = hmmkit::with_inputs(cast_scores<double>(lattice), inputs);
    check_against_paths(make_switched_lattice_model<Dense>(lattice), data, lattice, 1e-11L);
    check_against_paths(make_switched_lattice_model<Sparse>(lattice), data, lattice, 1e-11L);
    check_against_paths(make_switched_lattice_model<hmmkit::DenseTransition<float>>(lattice),
                        hmmkit::with_inputs(cast_scores<float>(lattice), inputs), lattice, 2e-3L);

    MatrixXd pattern = MatrixXd::Zero(lattice.states(), lattice.states());
    for (const Matrix& logs : lattice.log_transitions) pattern += apply_exp(logs).cast<double>();
    const auto matrix = [&](Index /*sequence*/, Index step) -> MatrixXd {
      return apply_exp(lattice.get_log_transition(step)).cast<double>();
    };
    check_against_paths(make_lattice_model(lattice, hmmkit::StepTransition{pattern, matrix}), data.data,
                        lattice, 1e-11L);
  });
}

TEST_CASE("training recovers SwitchedTransition matrices from sampled data") {
  std::mt19937_64 random{3};
  States inputs(40'000);
  for (int& input : inputs) input = static_cast<int>(random() % 2);
  const hmmkit::Model true_model{Vector2d{0.6, 0.4}, Switched{two_matrices}, binary_emission};
  const auto drawn = hmmkit::sample(true_model, inputs, random);
  const auto data = hmmkit::with_inputs(drawn.observations, inputs);
  const MatrixXd uniform_matrix = MatrixXd::Constant(2, 2, 0.5);
  const hmmkit::Model start{Vector2d{0.5, 0.5}, Switched{{uniform_matrix, uniform_matrix, uniform_matrix}},
                            binary_emission};

  const auto fit = hmmkit::accelerated_em(start, data);
  check_nondecreasing(fit.history);
  CHECK(fit.log_likelihood > hmmkit::log_likelihood(true_model, data));
  for (Index k = 0; k < 2; ++k)
    CHECK(compute_deviation(fit.model.transition().at(k), two_matrices.data()[k]) <= 0.03L);
  CHECK((fit.model.transition().at(2) == uniform_matrix));
  CHECK(fit.free_parameters == 1 + 3 * 2 + 2);

  // With every state known, the M-step normalises the transition counts, and a prior adds to the counts.
  Matrix2d counts = Matrix2d::Constant(2);
  for (std::size_t t = 1; t < inputs.size(); ++t) counts(drawn.states[t - 1], drawn.states[t]) += inputs[t];
  const auto supervised = hmmkit::baum_welch(
      start, data, {.frozen = {{"transition", {1}}}, .prior = {.transition = 2}, .labels = drawn.states});
  CHECK(compute_deviation(supervised.model.transition().at(1).row(0), counts.row(0) / counts.row(0).sum()) <=
        1e-12L);
  CHECK((supervised.model.transition().at(1).row(1) == uniform_matrix.row(1)));
}

}  // namespace test_switched

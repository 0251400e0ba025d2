// Viterbi training.
#include <hmmkit/hmmkit.hpp>

#include <cmath>
#include <cstddef>
#include <vector>

#include "support/catch.hpp"
#include "support/models.hpp"
#include "support/training_models.hpp"

namespace test_viterbi_training {

using namespace support;
using Eigen::MatrixXd;
using training_models::compute_max_difference;
using Symbols = std::vector<int>;

TEST_CASE("viterbi_training converges to the normalised counts of its Viterbi path") {
  const Symbols data = draw_symbols(make_sticky_discrete_model(2), 500);
  const auto fit = hmmkit::viterbi_training(make_sticky_discrete_model(2), data);
  const auto path = hmmkit::viterbi(fit.model, data);
  MatrixXd counts = MatrixXd::Zero(2, 4);
  for (std::size_t t = 0; t < data.size(); ++t) counts(path.states[t], data[t]) += 1;
  counts.array().colwise() /= counts.rowwise().sum().eval().array();
  CHECK(compute_max_difference(fit.model.emission().probabilities(), counts) < 1e-14);
  CHECK(std::abs(fit.log_likelihood - path.log_probability) < 1e-9);
  CHECK(fit.history.back() > fit.history.front());
}

}  // namespace test_viterbi_training

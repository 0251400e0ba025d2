// Training in batches with a callable transition.
#include <hmmkit/hmmkit.hpp>

#include <cmath>
#include <vector>

#include "support/catch.hpp"
#include "support/regimes.hpp"

namespace test_batches_callable {

using namespace support;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using Discrete = hmmkit::Discrete<double>;

TEST_CASE("baum_welch_batches numbers sequences over all batches for a callable transition") {
  const auto get_matrix = [](Index sequence, Index /*step*/) {
    const double stay = 0.95 - 0.3 * static_cast<double>(sequence);
    return MatrixXd{{stay, 1 - stay}, {1 - stay, stay}};
  };
  const hmmkit::Model start{VectorXd{{0.7, 0.3}}, hmmkit::StepTransition<double>{2, get_matrix},
                            Discrete{MatrixXd{{0.8, 0.2}, {0.3, 0.7}}}};
  RegimeGenerator random{1};
  std::vector<std::vector<MatrixXd>> batches(2, {2, MatrixXd(30, 1)});
  double expected = 0;
  for (Index s = 0; s < 4; ++s) {
    VectorXd alpha = start.initial();
    for (Index t = 0; t < 30; ++t) {
      const int symbol = random.draw_index(2);
      batches.data()[s / 2].data()[s % 2](t) = symbol;
      if (t > 0) alpha = get_matrix(s, t).transpose() * alpha;
      alpha = alpha.cwiseProduct(start.emission().probabilities().col(symbol));
    }
    expected += std::log(alpha.sum());
  }
  CHECK(std::abs(hmmkit::baum_welch_batches(start, batches, {.max_iterations = 1}).history.front() -
                 expected) < 1e-10);
}

}  // namespace test_batches_callable

// Supervised estimates of mixture components.
#include <hmmkit/hmmkit.hpp>

#include <algorithm>
#include <vector>

#include "support/catch.hpp"
#include "support/regimes.hpp"

namespace test_mixture_supervised {

using namespace support;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using Gaussian = hmmkit::Gaussian<double>;

TEST_CASE("supervised separates the components of states that are far apart") {
  // In state j the three components are 2 apart in column j mod 3, and alike in the others.
  RegimeGenerator random{1};
  const std::vector<int> labels = random.draw_path(900, 5);
  const MatrixXd data = RegimeGenerator::generate_data(labels, 3, [&](int state, Index step, Index column) {
    return 200 * state + (column == state % 3 ? 2 * static_cast<double>(step % 3) : 0) +
           0.2 * random.draw_normal();
  });
  const auto fitted =
      hmmkit::supervised<hmmkit::Mixture<Gaussian>>(data, labels, {.emission = {.components = 3}});
  for (int state = 0; state < 5; ++state) {
    VectorXd means =
        fitted.model.emission().components().data()[state].means().col(state % 3).array() - 200 * state;
    std::ranges::sort(means);
    CHECK((means - VectorXd{{0, 2, 4}}).cwiseAbs().maxCoeff() < 0.15);
  }
}

}  // namespace test_mixture_supervised

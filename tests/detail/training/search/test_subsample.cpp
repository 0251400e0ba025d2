// Regimes that are too rare to appear in the subsample of long data.
#include <hmmkit/hmmkit.hpp>

#include <vector>

#include "support/catch.hpp"
#include "support/models.hpp"
#include "support/regimes.hpp"

namespace test_subsample {

using namespace support;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using Gaussian = hmmkit::Gaussian<double>;

TEST_CASE("fit finds a rare loss and a rare gain in long copy-number data") {
  for (const int seed : {1, 2, 3}) {
    CAPTURE(seed);
    RegimeGenerator random{seed};
    std::vector<int> path(100'000, 1);
    std::fill_n(path.begin() + random.draw_index(49'000), 60, 0);
    std::fill_n(path.begin() + 50'000 + random.draw_index(49'000), 400, 2);
    const MatrixXd data = RegimeGenerator::generate_data(
        path, 1, [&](int state, Index, Index) { return 4 * state + random.draw_normal(); });
    const auto true_model = make_sticky_model(3, Gaussian::diagonal(VectorXd{{0, 4, 8}}, VectorXd::Ones(3)));
    CHECK(hmmkit::fit<Gaussian>(data, {.states = 3}).log_likelihood >
          hmmkit::baum_welch(true_model, data).log_likelihood - 0.01);
  }
}

TEST_CASE("fit finds a rare regime above or between or far from two common ones") {
  for (const double mean : {20.0, 5.0, 1e20}) {
    CAPTURE(mean);
    RegimeGenerator random{1};
    std::vector<int> path = random.draw_path(100'000, 2);
    std::fill_n(path.begin() + 31'234, 100, 2);
    const MatrixXd data = RegimeGenerator::generate_data(path, 1, [&](int state, Index, Index) {
      return (state == 2 ? mean : 10 * state) + random.draw_normal();
    });
    CHECK(compute_accuracy(hmmkit::fit<Gaussian>(data, {.states = 3}).model, data, path) > 0.9999);
  }
}

TEST_CASE("fit finds a rare regime of symbols") {
  RegimeGenerator random{1};
  std::vector<int> path(100'000);
  std::fill_n(path.begin() + 61'234, 300, 1);
  const MatrixXd data = RegimeGenerator::generate_data(path, 1, [&](int state, Index, Index) {
    return random.draw_uniform() < (state == 1 ? 0.9 : 0.1) ? random.draw_index(2) : 2 + random.draw_index(2);
  });
  CHECK(compute_accuracy(hmmkit::fit<hmmkit::Discrete<double>>(data, {.states = 2}).model, data, path) >
        0.9999);
}

}  // namespace test_subsample

// Detection of states with identical emissions.
#include <hmmkit/hmmkit.hpp>

#include <cmath>
#include <vector>

#include "support/catch.hpp"
#include "support/models.hpp"
#include "support/regimes.hpp"

namespace test_identical_states {

using namespace support;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using Gaussian = hmmkit::Gaussian<double>;

TEST_CASE("No training call marks identical states as sound") {
  RegimeGenerator random{1};
  const MatrixXd data = RegimeGenerator::generate_data(
      random.draw_path(300, 2), 1, [&](int state, Index, Index) { return 8 * state + random.draw_normal(); });
  const auto start = make_sticky_model(2, Gaussian::diagonal(VectorXd{{3, 3}}, VectorXd{{2, 2}}));
  for (const auto& fitted : {hmmkit::baum_welch(start, data), hmmkit::accelerated_em(start, data),
                             hmmkit::baum_welch_batches(start, std::vector{data})}) {
    CHECK_FALSE(fitted.sound);
    CHECK(fitted.flaws == 1);
  }
  CHECK(hmmkit::baum_welch(start, data, {.tied = {{0, 1}}}).sound);
  CHECK(hmmkit::baum_welch(start, data, {.frozen = {{"emission"}}}).sound);

  const MatrixXd symbols = (data.array() > 4).cast<double>();
  CHECK_FALSE(hmmkit::baum_welch(
                  make_sticky_model(2, hmmkit::Discrete<double>{MatrixXd::Constant(2, 2, 0.5)}), symbols)
                  .sound);
  // Two of three states stay identical, while the third differs.
  const auto partly_identical =
      make_sticky_model(3, Gaussian::diagonal(VectorXd{{0, 0, 8}}, VectorXd::Ones(3)));
  CHECK_FALSE(hmmkit::baum_welch(partly_identical.with_initial(VectorXd{{0.4, 0.4, 0.2}}), data).sound);
}

TEST_CASE("States that differ only in rare symbols are not identical") {
  MatrixXd symbols = MatrixXd::Zero(40'000, 1);
  for (Index t = 500; t < symbols.rows(); t += 1000) symbols(t) = t < 20'000 ? 1 : 2;
  const hmmkit::Model start{VectorXd{{1, 0}}, MatrixXd{{0.9999, 0.0001}, {0, 1}},
                            hmmkit::Discrete<double>{MatrixXd{{0.999, 0.001, 0}, {0.999, 0, 0.001}}}};
  CHECK(hmmkit::baum_welch(start, symbols, {.max_iterations = 1}).sound);
}

TEST_CASE("baum_welch accepts Precomputed scores of -infinity and does not compare their states") {
  MatrixXd scores = MatrixXd::Zero(60, 2);
  scores(3, 1) = scores(56, 0) = -HUGE_VAL;
  CHECK(
      hmmkit::baum_welch(make_sticky_model(2, hmmkit::Precomputed<double>{2}), scores, {.max_iterations = 1})
          .sound);
}

}  // namespace test_identical_states

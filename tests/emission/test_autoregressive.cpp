// Estimates and state order of autoregressive emissions.
#include <hmmkit/hmmkit.hpp>

#include <cmath>
#include <vector>

#include "support/catch.hpp"
#include "support/regimes.hpp"

namespace test_autoregressive {

using namespace support;
using Eigen::Index;
using Eigen::MatrixXd;
using hmmkit::fit;
using Autoregressive = hmmkit::Autoregressive<double>;

TEMPLATE_TEST_CASE("fit recovers the Autoregressive noise variance under a steep trend", "", float, double) {
  using Array = Eigen::ArrayX<long double>;
  const double drift = std::same_as<TestType, float> ? 0.8 : 60'000;
  RegimeGenerator random{1};
  MatrixXd series = MatrixXd::Constant(4000, 1, 250);
  for (Index t = 1; t < 4000; ++t)
    series(t) = static_cast<TestType>(series(t - 1) + drift + 0.5 * random.draw_normal());
  // Ordinary least squares in long double.
  const Array values = series.col(0).cast<long double>();
  const Array x = values.head(3999) - values.head(3999).mean();
  const Array y = values.tail(3999) - values.tail(3999).mean();
  const auto expected = static_cast<double>((y - x * (x * y).sum() / x.square().sum()).square().mean());
  for (const Index order : {1, 3}) {
    const auto fitted =
        fit<hmmkit::Autoregressive<TestType>>(series, {.states = 1, .emission = {.order = order}});
    CHECK(std::abs(fitted.model.emission().noise().variances()(0, 0) / expected - 1) <
          (order == 1 ? 1e-4 : 1e-2));
    CHECK(fitted.sound);
  }
}

TEST_CASE("fit sorts Autoregressive states by process mean for any data offset") {
  RegimeGenerator random{1};
  const std::vector<int> path = random.draw_path(600, 2);
  double value = 0;
  const MatrixXd series = RegimeGenerator::generate_data(path, 1, [&](int state, Index, Index) {
    return value = (state == 0 ? 0.8 * value : 20) + 0.3 * random.draw_normal();
  });
  for (const double offset : {-100, 0, 100}) {
    const MatrixXd shifted = series.array() + offset;
    CHECK(hmmkit::viterbi(fit<Autoregressive>(shifted, {.states = 2}).model, shifted).states == path);
  }
}

}  // namespace test_autoregressive

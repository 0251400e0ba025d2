// The user-defined policy of docs/emissions.md.
#include <hmmkit/hmmkit.hpp>

#include <cstddef>
#include <random>
#include <vector>

#include "emission/direct_policy.hpp"
#include "emission/family_json.hpp"
#include "laplace.hpp"  // taken from docs/emissions.md
#include "support/catch.hpp"
#include "support/deviation.hpp"

namespace test_concepts_manual {

using namespace hmmkit;
using direct_policy::make_column_matrix;
using direct_policy::missing_value;
using support::compute_deviation;
using support::make_two_state_model;
using Table = hmmkit::Matrix<double>;

TEST_CASE("The manual's Laplace policy is fitted to data with missing steps") {
  std::mt19937 engine{1};
  std::exponential_distribution<double> exponential;
  std::vector<double> series(4000);
  for (std::size_t t = 0; t < series.size(); ++t) {
    const double noise = exponential(engine) - exponential(engine);
    series[t] = t % 17 == 0 || t > 3500 ? missing_value : t / 100 % 2 == 0 ? noise : 5 + 2 * noise;
  }
  const auto fitted = train(series);
  const Laplace& laplace = fitted.model.emission();
  const Index lower_state = laplace.centres(0) < laplace.centres(1) ? 0 : 1;
  CHECK(
      compute_deviation(make_column_matrix({laplace.centres(lower_state), laplace.centres(1 - lower_state)}),
                        make_column_matrix({0, 5})) <= 0.08L);
  CHECK(compute_deviation(make_column_matrix({laplace.scales(lower_state), laplace.scales(1 - lower_state)}),
                          make_column_matrix({1, 2})) <= 0.08L);
  CHECK(fitted.stop == Stop::converged);
  series.resize(3501);
  CHECK(compute_deviation(log_likelihood(fitted.model, series), fitted.log_likelihood) <= 1e-12L);

  const Product product{laplace, laplace};
  const Table incomplete_rows{{1, missing_value}, {missing_value, missing_value}};
  CHECK(compute_deviation(log_likelihood(make_two_state_model(product), incomplete_rows),
                          log_likelihood(make_two_state_model(laplace), std::vector{1.0})) <= 1e-14L);
}

}  // namespace test_concepts_manual

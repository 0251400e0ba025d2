// Poisson scores at large rates.
#include <hmmkit/hmmkit.hpp>

#include <cmath>
#include <vector>

#include "emission/count_models.hpp"
#include "support/catch.hpp"
#include "support/deviation.hpp"

namespace test_poisson_large_counts {

using namespace hmmkit;
using count_models::references;
using support::compute_deviation;
using Table = Matrix<double>;

TEST_CASE("Poisson scores a column with large and small and zero rates") {
  const Model model{Table{{0.25, 0.25, 0.5}}, Table{Table::Identity(3, 3)}, Poisson{Table{{2e9}, {3}, {0}}}};
  CHECK(compute_deviation(log_likelihood(model, std::vector{2}), std::log(0.25 * 4.5) - 3) <= 1e-14L);
  CHECK(compute_deviation(log_likelihood(model, std::vector{references[0].count}),
                          std::log(0.25) + references[0].log_probability) <= 1e-11L);
}

}  // namespace test_poisson_large_counts

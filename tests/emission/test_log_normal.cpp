// Log-normal scores at the limits of `double`.
#include <hmmkit/hmmkit.hpp>

#include <cmath>
#include <numbers>

#include "emission/direct_policy.hpp"
#include "support/catch.hpp"
#include "support/deviation.hpp"

namespace test_log_normal {

using namespace hmmkit;
using direct_policy::make_column_matrix;
using direct_policy::make_standard_normal;
using direct_policy::PolicyRunner;
using support::compute_deviation;
using Table = hmmkit::Matrix<double>;

TEST_CASE("LogNormal scores are accurate for subnormal and near-overflow values") {
  const Table extremes = make_column_matrix({5e-324, 1e-310, 3e-308, 1.7e308});
  PolicyRunner runner{LogNormal{make_standard_normal()}, extremes};
  for (Index r = 0; r < extremes.rows(); ++r) {
    const double log = std::log(extremes(r, 0));
    CHECK(compute_deviation(runner.compute_score(r),
                            -log - (log * log + std::log(2 * std::numbers::pi)) / 2) <= 1e-14L);
  }
}

}  // namespace test_log_normal

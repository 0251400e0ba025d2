// Posterior decoding.
#include <cmath>
#include <vector>

#include "support/any_model.hpp"
#include "support/catch.hpp"
#include "support/deviation.hpp"
#include "support/problem.hpp"
#include "support/textbook_models.hpp"

namespace test_posterior_decode {

using namespace support;
using textbook_models::exact;

TEST_CASE("posterior_decode reports the joint log-probability of its path") {
  // The likeliest states are 0 (at 0.4) and then 2 (at 0.6), but there is no arc from 0 to 2.
  Parameters parameters = make_discrete_parameters(
      make_column({0.4L, 0.3L, 0.3L}), Matrix{{1, 0, 0}, {0, 0, 1}, {0, 0, 1}}, Matrix::Ones(3, 1));
  const Data data = make_series_data({0, 0});
  const Path impossible = make_model<double>(parameters)->posterior_decode(data);
  CHECK(impossible.states == std::vector{0, 2});
  CHECK(impossible.log_probability == -infinity);

  parameters.transition.row(0) << 0.9L, 0, 0.1L;
  const Path unlikely = make_model<double>(parameters)->posterior_decode(data);
  CHECK(unlikely.states == std::vector{0, 2});
  CHECK(compute_deviation(unlikely.log_probability, std::log(0.04L)) <= exact);
}

}  // namespace test_posterior_decode

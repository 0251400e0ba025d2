// Calls preserve the caller's floating-point modes.
#include <hmmkit/core/error.hpp>
#include <hmmkit/core/execution.hpp>

#include "support/any_model.hpp"
#include "support/catch.hpp"
#include "support/floating_point_modes.hpp"
#include "support/generator.hpp"
#include "support/problem.hpp"

namespace test_floating_point_environment {

using namespace support;

void check_modes_preserved() {
  const auto expected = get_floating_point_modes();
  Generator random{1};
  Parameters parameters = random.draw_model(3, Pattern::dense, Family::discrete);
  Data data = random.draw(parameters, {2000, 50});
  const auto model = make_model<double>(parameters);
  const auto check_after = [&](const auto& /*result*/) { CHECK(get_floating_point_modes() == expected); };
  check_after(model->log_likelihood(data));
  check_after(model->forward(data));
  check_after(model->backward(data));
  check_after(model->filtered(data));
  check_after(model->posterior(data));
  check_after(model->viterbi(data));
  check_after(model->baum_welch(data, 2, 0));

  data.steps(1500, 0) = 99;
  CHECK_THROWS_AS(model->posterior(data), hmmkit::InvalidData);
  CHECK(get_floating_point_modes() == expected);

  parameters.symbol_probabilities.setZero().col(0).setOnes();
  CHECK_THROWS_AS(make_model<double>(parameters)->viterbi(make_series_data({0, 1})),
                  hmmkit::ImpossibleSequence);
  CHECK(get_floating_point_modes() == expected);
}

TEST_CASE("calls preserve the caller's floating-point modes") {
  for_each_floating_point_mode(check_modes_preserved);
}

}  // namespace test_floating_point_environment

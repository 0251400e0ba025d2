// Models constructed from log-probabilities.
#include "support/agreement.hpp"
#include "support/any_model.hpp"
#include "support/catch.hpp"
#include "support/generator.hpp"
#include "support/problem.hpp"
#include "support/reference.hpp"
#include "support/tuning_checks.hpp"
#include "support/tunings.hpp"

namespace test_model_from_logs {

using namespace support;
using tuning_checks::check_tunings;

TEST_CASE("A model from logarithms equals the model from probabilities") {
  Generator random{1};
  Parameters parameters = random.draw_model(6, Pattern::random_zeros, Family::discrete);
  parameters.as_logs = true;
  const Reference reference{parameters, random.draw(parameters, {200, 30})};
  check_tunings<double>(reference, Storage::dense, make_unchunked_tunings());
  check_em_step(*make_model<double>(parameters), reference, get_rounding_tolerance<double>());
}

}  // namespace test_model_from_logs

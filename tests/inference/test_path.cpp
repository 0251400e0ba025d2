// Validation of the path that `path_log_probability` scores.
#include <hmmkit/hmmkit.hpp>

#include <vector>

#include "support/catch.hpp"
#include "support/model_parts.hpp"
#include "support/thrown.hpp"

namespace test_path {

using hmmkit::InvalidData;
using model_parts::Parts;
using support::check_message;

TEST_CASE("path_log_probability rejects a wrong path length or an invalid state") {
  const std::vector<int> symbols(5);
  const auto score = [&](const std::vector<int>& states) {
    return [&, states] { return hmmkit::path_log_probability(Parts{}(), symbols, states); };
  };
  check_message<InvalidData>(score({0, 0, 0, 0}), {"states is 4", "5 steps"});
  check_message<InvalidData>(score({0, 0, 0, 0, 3}), {"states[4] is 3"});
  check_message<InvalidData>(score({0, 0, -1, 0, 0}), {"states[2] is -1"});
}

}  // namespace test_path

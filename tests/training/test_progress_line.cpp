// The progress line of a fit.
#include <hmmkit/hmmkit.hpp>

#include <cmath>
#include <sstream>
#include <string>
#include <vector>

#include "support/catch.hpp"

namespace test_progress_line {

using hmmkit::fit;
using Discrete = hmmkit::Discrete<double>;
using Symbols = std::vector<int>;

TEST_CASE("progress_line writes one line that ends with the final log-likelihood") {
  std::ostringstream stream;
  const auto fitted =
      fit<Discrete>(Symbols{0, 1, 1, 1}, {.states = 1, .progress = hmmkit::progress_line(stream)});
  const std::string output = stream.str();
  CHECK(output.find('\n') == output.size() - 1);
  CHECK(output.find("log-likelihood -2.24934", output.rfind('\r')) != std::string::npos);
  CHECK(std::abs(fitted.log_likelihood - std::log(27.0 / 256)) < 1e-9);
}

}  // namespace test_progress_line

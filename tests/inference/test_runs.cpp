// Run-length encoding of paths.
#include <hmmkit/hmmkit.hpp>

#include <vector>

#include "support/catch.hpp"
#include "support/lattice.hpp"

namespace test_runs {

using namespace support;

TEST_CASE("runs stop at a change of state and at the end of a sequence") {
  const States path{2, 2, 0, 1, 1, 1};
  CHECK(hmmkit::runs(path) == std::vector<hmmkit::Run>{{2, 0, 2}, {0, 2, 3}, {1, 3, 6}});
  const std::vector<int> lengths{4, 0, 2};
  CHECK(hmmkit::runs(hmmkit::Sequences{path, lengths}) ==
        std::vector<hmmkit::Run>{{2, 0, 2}, {0, 2, 3}, {1, 3, 4}, {1, 4, 6}});
  CHECK(hmmkit::runs(States{}).empty());
}

}  // namespace test_runs

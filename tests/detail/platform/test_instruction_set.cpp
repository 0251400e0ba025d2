// The reported instruction set matches the compiler's flags.
#include <hmmkit/core/execution.hpp>

#include <string_view>

#include "support/catch.hpp"

namespace test_instruction_set {

TEST_CASE("instruction_set matches the compiler's target flags") {
  const std::string_view name = hmmkit::instruction_set();
#if defined(__AVX512F__)
  CHECK(name.starts_with("AVX-512"));
#elif defined(__AVX__)
  CHECK(name.starts_with("AVX"));
#elif defined(__SSE2__)
  CHECK(name.starts_with("SSE2"));
#else
  CHECK(!name.empty());
#endif
}

}  // namespace test_instruction_set

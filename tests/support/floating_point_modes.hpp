// The rounding and flush modes that a caller may have set.
#pragma once

#include <hmmkit/detail/platform/floating_point_environment.hpp>

#include <cfenv>
#include <limits>
#include <tuple>

#ifdef __SSE2__
#include <pmmintrin.h>
#endif

#include "catch.hpp"

namespace support {

/// The rounding direction, and whether denormal results and operands are preserved.
inline std::tuple<int, bool, bool> get_floating_point_modes() {
  const volatile double smallest_normal = std::numeric_limits<double>::min();
  const volatile double denormal = std::numeric_limits<double>::denorm_min();
  const volatile double halved = smallest_normal / 2;
  return {std::fegetround(), halved > 0, denormal * 0x1p100 > 0};
}

/// Calls `check` in the default modes, in other rounding directions, and with denormals flushed to zero.
/// Checks that it preserves each mode.
template <class Check>
void for_each_floating_point_mode(const Check& check) {
  const auto run_check = [&](const char* mode, const auto& set_mode) {
    CAPTURE(mode);
    REQUIRE(get_floating_point_modes() == std::tuple{FE_TONEAREST, true, true});
    const hmmkit::detail::ScopedFloatingPointEnvironment environment;
    set_mode();
    const auto expected = get_floating_point_modes();
    check();
    CHECK(get_floating_point_modes() == expected);
  };
  run_check("default", [] {});
  run_check("toward zero", [] { REQUIRE(std::fesetround(FE_TOWARDZERO) == 0); });
  run_check("upward", [] { REQUIRE(std::fesetround(FE_UPWARD) == 0); });
#ifdef __SSE2__
  run_check("flush to zero", [] {
    _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
    _MM_SET_DENORMALS_ZERO_MODE(_MM_DENORMALS_ZERO_ON);
  });
#endif
}

}  // namespace support

// Files do not depend on the locale or the floating-point modes, and saving and loading change neither.
#include <hmmkit/json.hpp>

#include <cfenv>
#include <clocale>
#include <cstdlib>
#include <sstream>

#include "fixtures/models.hpp"
#include "support/floating_point_modes.hpp"
#include "support/scratch_directory.hpp"
#include "support/thrown.hpp"

namespace test_json_locales {

using namespace hmmkit;

/// Checks that loading and saving reproduces files with fractions, exponents and every scalar type.
void check_round_trips() {
  const auto get_path = [](const std::string& name) { return HMMKIT_FIXTURES "/version1/" + name + ".json"; };
  const auto load_and_save = [&](auto scalar, const std::string& name) {
    using Scalar = decltype(scalar);
    std::ostringstream text;
    save(load<Model<Scalar, Discrete<Scalar>>>(get_path(name)), text);
    return text.str();
  };
  CHECK(load_and_save(0.0, "discrete") == support::read_file_contents(get_path("discrete")));
  CHECK(load_and_save(0.0, "deep_logs") == support::read_file_contents(get_path("deep_logs")));
  CHECK(load_and_save(0.0F, "float") == support::read_file_contents(get_path("float")));
  if (std::numeric_limits<long double>::digits == 64) {
    const std::string expected_row = "[0.333333333333333333342, 0.666666666666666666685, 0.0]";
    CHECK(load_and_save(0.0L, "long_double").find(expected_row) != std::string::npos);
  }
}

TEST_CASE("parse_number returns the nearest value of each JSON number form") {
  using detail::parse_number;
  CHECK(parse_number<double>("2.75") == 2.75);
  CHECK(parse_number<double>("2,75") == 2.75);
  CHECK(parse_number<double>("-0.001E+3") == -1);
  CHECK(parse_number<double>("1e-3") == 1e-3);
  CHECK(parse_number<double>("4.9e-324") == std::numeric_limits<double>::denorm_min());
  CHECK(parse_number<double>("123456789012345678901234567890") == 123456789012345678901234567890.0);
  CHECK(parse_number<double>("1.5e-99999999999999999999") == 0);
  CHECK(std::isinf(parse_number<double>("1.5e99999999999999999999")));
  CHECK(std::signbit(parse_number<double>("-0.0")));
  CHECK(parse_number<long double>("0.1") == 0.1L);
  // Just above the midpoint of 1 and the next float: rounding to a wider type first would give 1.
  CHECK(parse_number<float>("1.00000005960464477539062500000000001") == 1 + 0x1p-23F);
}

TEST_CASE("load rejects a number beyond the range of long double") {
  std::istringstream text{"{\n\"version\": 1.5e5000}"};
  support::check_message<InvalidFile>([&] { return load<Model<double, Discrete<double>>>(text); },
                                      {"line 2", "1.5e5000", "overflow"});
}

TEST_CASE("files round-trip in every floating-point mode") {
  support::for_each_floating_point_mode(check_round_trips);
}

#ifdef _WIN32

TEST_CASE("files round-trip with a decimal comma") {
  REQUIRE(std::setlocale(LC_NUMERIC, "German") != nullptr);
  check_round_trips();
  CHECK(std::string{std::localeconv()->decimal_point} == ",");
  std::setlocale(LC_NUMERIC, "C");
}

#elif defined(__GLIBC__)

/// Calls `check` with the global locale set to one with a decimal comma, then to one with a two-byte mark.
void for_each_locale(void (*check)()) {
  if (!std::filesystem::exists(HMMKIT_LOCALES "/ps_AF")) HMMKIT_SKIP("localedef or its sources are absent");
  setenv("LOCPATH", HMMKIT_LOCALES, 1);
  for (const char* name : {"de_DE", "ps_AF"}) {
    CAPTURE(name);
    const std::locale previous = std::locale::global(std::locale{name});  // sets the C locale too
    CHECK(std::string{std::localeconv()->decimal_point} != ".");
    check();
    std::locale::global(previous);
  }
  unsetenv("LOCPATH");
}

TEST_CASE("files round-trip with any decimal mark") { for_each_locale(check_round_trips); }

// Each call of localeconv overwrites one buffer with its thread's locale, while other threads may be reading
// it.
TEST_CASE("save and load leave the shared localeconv buffer unchanged") {
  for_each_locale([] {
    locale_t const classic = newlocale(LC_ALL_MASK, "C", nullptr);
    for (const auto& [host_locale, caller_locale] : {std::pair{LC_GLOBAL_LOCALE, LC_GLOBAL_LOCALE},
                                                     {LC_GLOBAL_LOCALE, classic},
                                                     {classic, LC_GLOBAL_LOCALE}}) {
      uselocale(host_locale);
      const std::lconv* const buffer = std::localeconv();
      const std::string expected = buffer->decimal_point;
      uselocale(caller_locale);
      check_round_trips();
      CHECK(buffer->decimal_point == expected);
      CHECK(uselocale(LC_GLOBAL_LOCALE) == caller_locale);
    }
    freelocale(classic);
  });
}

#endif

}  // namespace test_json_locales

// The properties that all families share, in `double`.
#include "emission/properties.hpp"

namespace test_families_double {

TEST_CASE("Every family has the common properties in double") {
  support::FamilyProperties<double>::check_all();
}

TEST_CASE("fit rejects Autoregressive data without two consecutive observed steps") {
  const double nan_value = hmmkit::missing_as<double>;
  const std::vector<double> series{1, nan_value, 2, nan_value, 4, nan_value, 3, nan_value, 5, nan_value, 1};
  CHECK_THROWS_AS(hmmkit::fit<hmmkit::Autoregressive<double>>(series, {.states = 2}), hmmkit::InvalidData);
}

}  // namespace test_families_double

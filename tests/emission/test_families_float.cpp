// The properties that all families share, in `float`.
#include "emission/properties.hpp"

namespace test_families_float {

TEST_CASE("Every family has the common properties in float") {
  support::FamilyProperties<float>::check_all();
}

}  // namespace test_families_float

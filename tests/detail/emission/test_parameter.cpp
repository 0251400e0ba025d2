// Validation of the families' parameters.
#include <hmmkit/hmmkit.hpp>

#include <vector>

#include "emission/direct_policy.hpp"
#include "support/catch.hpp"
#include "support/thrown.hpp"

namespace test_parameter {

using namespace hmmkit;
using direct_policy::make_column_matrix;
using direct_policy::make_scalar_matrix;
using direct_policy::make_standard_normal;
using support::check_message;
using Table = hmmkit::Matrix<double>;

TEST_CASE("Emission constructors reject invalid parameters and name them") {
  const auto check_rejected = [](const auto& construct_emission, const support::Substrings& substrings) {
    check_message<InvalidModel>(construct_emission, substrings);
  };
  check_rejected([] { return Bernoulli{make_scalar_matrix(1.5)}; },
                 {"probabilities(0, 0) is 1.5", "from 0 to 1"});
  check_rejected([] { return Gamma{make_scalar_matrix(1), make_column_matrix({1, 1})}; },
                 {"shapes is 2 x 1", "1 x 1"});
  check_rejected([] { return VonMises{make_scalar_matrix(1), make_scalar_matrix(-1)}; },
                 {"concentrations(0, 0) is -1"});
  check_rejected([] { return StudentT{make_standard_normal(), make_scalar_matrix(0)}; },
                 {"degrees_of_freedom(0, 0) is 0"});
  check_rejected([] { return Autoregressive{std::vector{Table{}}, make_standard_normal()}; },
                 {"coefficients[0] is empty"});
  check_rejected([] { return Mixture{Table{{0.5, 0.5}}, std::vector{make_standard_normal()}}; },
                 {"components[0] has 1 components", "2 columns"});
  check_rejected([] { return Product{make_standard_normal(), Poisson{make_column_matrix({1, 2})}}; },
                 {"part 1 has 2 states"});
  check_rejected([] { return ZeroInflated{Table{{0, 0}}, Multinomial{Table{{0.5, 0.5}}}}; }, {"independent"});
  const std::vector<ColumnSummary> column_summaries(3);
  check_message<InvalidData>(
      [&] { return Product<Gamma<double>, VonMises<double>>::blank(2, column_summaries, {}); },
      {"3 columns", "take 2"});
}

}  // namespace test_parameter

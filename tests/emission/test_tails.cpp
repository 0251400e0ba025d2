// Distribution functions at extreme arguments and large parameters.
#include <hmmkit/hmmkit.hpp>

#include <utility>
#include <vector>

#include "support/catch.hpp"
#include "support/deviation.hpp"

namespace test_tails {

using namespace support;

TEST_CASE("Tail probabilities are accurate at extreme arguments and large parameters") {
  using namespace hmmkit::detail;
  // The logarithms come from mpmath, at 40 digits.
  const std::vector<std::pair<hmmkit::Probability<double>, Real>> tails{
      {compute_gamma_tails(0.01, 1e-200).below, -4.5994798780420218L},
      {compute_gamma_tails(2.5, 3000.0).above, -2988.2746315606781L},
      {compute_gamma_tails(1e6, 1003000.0).above, -6.5989915106665515L},
      {compute_gamma_tails(1e12, 1000002e6).above, -3.7831819604705018L},
      {compute_gamma_tails(1e12, 999960e6).below, -804.62977596216991L},
      {compute_student_tails(1.0, 1e100).above, -231.40323918525397L},
      {compute_student_tails(3.5, -40.0).below, -12.337726817308463L},
      {compute_student_tails(1e6, 50.0).above, -1253.2702122421226L},
      {compute_poisson_tails(2.0, 500.0).above, -2272.2763351112469L},
      {compute_negative_binomial_tails(5.0, 2.0, 4000.0).above, -1339.1830076822046L},
      {compute_von_mises_tails(0.0, 2.0, 1.0).above, -2.2034435074534133L},
      {compute_von_mises_tails(0.0, 1000.0, -2.0).below, -1420.4241895880997L},
      {compute_von_mises_tails(0.0, 1e8, 0.001).above, -53.231280816747593L}};
  for (const auto& [tail, log] : tails) CHECK(compute_deviation(tail.log(), log) <= 1e-11L);
}

}  // namespace test_tails

// The M-step of the negative binomial's shape.
#include <hmmkit/hmmkit.hpp>

#include <random>

#include "emission/direct_policy.hpp"
#include "support/catch.hpp"
#include "support/deviation.hpp"

namespace test_negative_binomial_shape {

using namespace hmmkit;
using direct_policy::make_column_matrix;
using direct_policy::make_scalar_matrix;
using direct_policy::PolicyRunner;
using support::compute_deviation;

TEST_CASE("The NegativeBinomial M-step returns max_shape for underdispersed counts") {
  PolicyRunner counts{NegativeBinomial{make_scalar_matrix(1), make_scalar_matrix(1)},
                      make_column_matrix({3, 4, 4, 5})};
  CHECK(!counts.run_updates(3).floored);
  CHECK(counts.get_emission().shapes()(0, 0) == NegativeBinomial<double>::max_shape);
  CHECK(compute_deviation(
            counts.compute_score(0),
            PolicyRunner{Poisson{make_scalar_matrix(4)}, make_scalar_matrix(3)}.compute_score(0)) <= 1e-5L);
}

TEST_CASE("baum_welch converges on NegativeBinomial counts near 1e6 despite rounding error") {
  std::mt19937 engine{1};
  const auto counts = sample(Model{make_scalar_matrix(1), make_scalar_matrix(1),
                                   NegativeBinomial{make_scalar_matrix(1e6), make_scalar_matrix(5)}},
                             10000, engine)
                          .observations;
  const auto fitted = baum_welch(Model{make_scalar_matrix(1), make_scalar_matrix(1),
                                       NegativeBinomial{make_scalar_matrix(1), make_scalar_matrix(1)}},
                                 counts);
  CHECK(fitted.stop == Stop::converged);
  CHECK(compute_deviation(fitted.model.emission().shapes(), make_scalar_matrix(5)) <= 0.05L);
}

}  // namespace test_negative_binomial_shape

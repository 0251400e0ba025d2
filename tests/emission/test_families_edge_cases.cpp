// Degenerate parameters and collapsed states, in several families.
#include <hmmkit/hmmkit.hpp>

#include <cmath>
#include <utility>
#include <vector>

#include "emission/direct_policy.hpp"
#include "support/catch.hpp"

namespace test_families_edge_cases {

using namespace hmmkit;
using direct_policy::log_zero;
using direct_policy::make_column_matrix;
using direct_policy::make_scalar_matrix;
using direct_policy::make_standard_normal;
using direct_policy::PolicyRunner;
using Table = hmmkit::Matrix<double>;

TEST_CASE("Certain and impossible values score 0 and minus infinity") {
  PolicyRunner bernoulli{Bernoulli{Table{{0, 1}}}, Table{{0, 1}, {1, 1}, {0, 0}}};
  CHECK(make_column_matrix({bernoulli.compute_score(0), bernoulli.compute_score(1),
                            bernoulli.compute_score(2)}) == make_column_matrix({0, log_zero, log_zero}));
  PolicyRunner multinomial{Multinomial{Table{{0, 1}}}, Table{{0, 7}, {1, 7}}};
  CHECK(make_column_matrix({multinomial.compute_score(0), multinomial.compute_score(1)}) ==
        make_column_matrix({0, log_zero}));
  PolicyRunner negative_binomial{NegativeBinomial{make_scalar_matrix(0), make_scalar_matrix(2)},
                                 make_column_matrix({0, 1, 100})};
  CHECK(make_column_matrix({negative_binomial.compute_score(0), negative_binomial.compute_score(1),
                            negative_binomial.compute_score(2)}) ==
        make_column_matrix({0, log_zero, log_zero}));
  PolicyRunner mixture{Mixture{Table{{0.5, 0.5}}, std::vector{Poisson{make_column_matrix({0, 0})}}},
                       make_column_matrix({0, 1})};
  CHECK(make_column_matrix({mixture.compute_score(0), mixture.compute_score(1)}) ==
        make_column_matrix({0, log_zero}));
  PolicyRunner zero_inflated{ZeroInflated{Table{{0, 1}}, Exponential{Table{{1, 1}}}},
                             Table{{2, 0}, {0, 0}, {2, 1}}};
  CHECK(make_column_matrix({zero_inflated.compute_score(0), zero_inflated.compute_score(1),
                            zero_inflated.compute_score(2)}) == make_column_matrix({-2, log_zero, log_zero}));
}

TEST_CASE("The M-step reports flooring a collapsed state whose scores stay finite") {
  const auto check_floored = [](auto emission, const Table& rows) {
    PolicyRunner runner{std::move(emission), rows};
    CHECK(runner.run_updates(300).floored);
    CHECK(std::isfinite(runner.compute_score(0)));
  };
  const Table constant_rows = make_column_matrix({0.3, 0.3, 0.3});
  check_floored(Gamma{make_scalar_matrix(1), make_scalar_matrix(1)}, constant_rows);
  check_floored(VonMises{make_scalar_matrix(1), make_scalar_matrix(1)}, constant_rows);
  check_floored(LogNormal{make_standard_normal()}, constant_rows);
  check_floored(Exponential{make_scalar_matrix(1)}, make_column_matrix({0, 0}));
  check_floored(StudentT{make_standard_normal(), make_scalar_matrix(5)}, constant_rows);
  check_floored(StudentT{make_standard_normal(), make_scalar_matrix(5)},
                make_column_matrix({0, 0, 0, 0, 0, 0, 0, 0, 1, -2}));
  check_floored(Autoregressive{std::vector{make_scalar_matrix(0)}, make_standard_normal()},
                Table{{0.3, 0.6}, {0.15, 0.3}, {0.45, 0.9}, {0.05, 0.1}});
}

}  // namespace test_families_edge_cases

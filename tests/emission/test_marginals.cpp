// Each family's marginal moments and tail probabilities, against its log-densities.
#include <hmmkit/hmmkit.hpp>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "support/analysis_helpers.hpp"
#include "support/catch.hpp"
#include "support/deviation.hpp"

namespace test_marginals {

using namespace support;
using analysis_helpers::make_1x1;
using analysis_helpers::make_2x1;
using Eigen::MatrixXd;
using Gaussian = hmmkit::Gaussian<double>;

/// Checks the first state's marginal and tails in the last column against its scores: for counts on every
/// value from 0, else at the midpoints of equal intervals from `low` to `high`. The other columns are
/// missing.
template <class Emission>
void check_family(const Emission& emission, double low, double high, Real mass_at_zero = 0) {
  using Observation = typename Emission::Observation;
  const Index d = emission.dimension() - 1;
  const bool is_count = hmmkit::detail::get_emission_support(emission, d).whole;
  const Index rows = is_count ? 256 : 16384;
  const double width = is_count ? 1 : (high - low) / static_cast<double>(rows);
  Eigen::MatrixX<Observation> x =
      Eigen::MatrixX<Observation>::Constant(rows, d + 1, hmmkit::missing_as<Observation>);
  for (Index r = 0; r < rows; ++r) {
    const auto row_index = static_cast<double>(r);
    x(r, d) =
        static_cast<Observation>(is_count ? std::min(row_index, high) : low + (row_index + 0.5) * width);
  }
  MatrixXd scores(rows, emission.states());
  hmmkit::Scratch scratch;
  emission.score({x, true}, scores, scratch);

  const hmmkit::Marginal<double> marginal = emission.marginal(0, d);
  const Real tolerance = is_count ? 1e-12L : 1e-5L;
  Real cumulative = mass_at_zero;
  Real bias = -mass_at_zero * marginal.mean;
  Real variance = -bias * marginal.mean;
  for (Index r = 0; r < (is_count ? static_cast<Index>(high) + 1 : rows); ++r) {
    const Real mass = std::exp(Real{scores(r, 0)}) * width;
    if (is_count || r % 512 == 100) {
      const auto tails = emission.tails(0, d, [&](Index k) { return x(r, k); });
      REQUIRE(compute_deviation(tails.below.value(), cumulative + (is_count ? 0 : mass / 2)) <= tolerance);
      REQUIRE(compute_deviation(tails.at.value(), is_count ? mass : 0, 1e-300L) <= tolerance);
      REQUIRE(compute_deviation((tails.below + tails.at + tails.above).value(), 1) <= 1e-13L);
    }
    const Real offset = x(r, d) - Real{marginal.mean};
    cumulative += mass;
    bias += mass * (marginal.circular ? std::sin(offset) : offset);
    variance += mass * (marginal.circular ? 1 - std::cos(offset) : offset * offset);
  }
  CHECK(compute_deviation(bias, 0) <= tolerance);
  CHECK(compute_deviation(marginal.variance, variance) <= tolerance);
}

TEST_CASE("marginal and tails agree with each family's log-densities") {
  using hmmkit::Mixture;
  using hmmkit::ZeroInflated;
  const Gaussian bivariate = Gaussian::tied(MatrixXd{{5.0, 0.5}}, MatrixXd{{1.0, 0.2}, {0.2, 0.16}});
  const hmmkit::Gamma<double> gamma{make_1x1(2), make_1x1(3.5)};
  const hmmkit::Poisson<double> poisson{make_1x1(7.5)};
  const hmmkit::VonMises<double> angles{make_2x1(2.5, -4), make_2x1(3, 40)};
  const MatrixXd weights{{0.3, 0.7}};
  constexpr double pi = std::numbers::pi;
  check_family(bivariate, -4, 5);
  check_family(hmmkit::LogNormal<double>{bivariate}, 0, 40);
  check_family(hmmkit::StudentT<double>{bivariate, make_1x1(9)}, -20, 20);
  check_family(gamma, 0, 30);
  check_family(hmmkit::Exponential<double>{make_1x1(0.5)}, 0, 15);
  check_family(angles, -pi, pi);
  check_family(hmmkit::VonMises<double>{make_1x1(1), make_1x1(0)}, -pi, pi);
  check_family(Mixture{weights, std::vector{angles}}, -pi, pi);
  check_family(Mixture{weights, std::vector{Gaussian::diagonal(make_2x1(-2, 1), make_2x1(0.5, 2))}}, -10, 12);
  check_family(ZeroInflated{make_1x1(0.2), gamma}, 0, 30, 0.2L);
  check_family(hmmkit::Product{poisson, gamma}, 0, 30);

  check_family(poisson, 0, 100);
  check_family(hmmkit::Poisson<double>{make_1x1(0)}, 0, 3);
  check_family(hmmkit::NegativeBinomial<double>{make_1x1(5), make_1x1(1.5)}, 0, 250);
  check_family(hmmkit::Bernoulli<double>{make_1x1(0.3)}, 0, 1);
  check_family(hmmkit::Discrete<double>{MatrixXd{{0.2, 0.0, 0.5, 0.3}}}, 0, 3);
  check_family(ZeroInflated{make_1x1(0.2), poisson}, 0, 100);
  check_family(hmmkit::Product{gamma, poisson}, 0, 100);

  const auto at_zero = ZeroInflated{make_1x1(0.2), gamma}.tails(0, 0, [](Index) { return 0.0; });
  CHECK((at_zero.below.is_zero() && at_zero.at.value() == 0.2 && at_zero.above.value() == 0.8));
  // Without the missing count, 1 of 3 trials has the outcome of probability 0.25.
  const hmmkit::Multinomial<double> multinomial{MatrixXd{{0.2, 0.6, 0.2}}, 10};
  const auto tails =
      multinomial.tails(0, 0, [](Index k) { return k == 2 ? hmmkit::missing : static_cast<int>(k) + 1; });
  CHECK(compute_deviation(make_column({tails.below.value(), tails.at.value(), tails.above.value()}),
                          make_column({27, 27, 10}) / 64) <= 1e-14L);
  CHECK(compute_deviation(multinomial.marginal(0, 1).variance, 2.4L) <= 1e-14L);
  CHECK(hmmkit::StudentT<double>{bivariate, make_1x1(2)}.marginal(0, 0).variance == infinity);
  CHECK(std::isnan(hmmkit::StudentT<double>{bivariate, make_1x1(1)}.marginal(0, 0).mean));
}

}  // namespace test_marginals

// Validation of the parts of composite emissions.
#include <hmmkit/hmmkit.hpp>

#include <vector>

#include "support/catch.hpp"
#include "support/thrown.hpp"

namespace test_parts {

using Eigen::MatrixXd;
using Eigen::Vector2d;
using hmmkit::Autoregressive;
using hmmkit::ColumnSummary;
using hmmkit::Discrete;
using hmmkit::Gaussian;
using hmmkit::InvalidData;
using hmmkit::InvalidModel;
using hmmkit::InvalidOption;
using hmmkit::Mixture;
using hmmkit::NegativeBinomial;
using hmmkit::Poisson;
using hmmkit::Product;
using hmmkit::ZeroInflated;
using support::check_message;
using Normal = Gaussian<double>;

const MatrixXd uniform_matrix = MatrixXd::Constant(2, 2, 0.5);

TEST_CASE("Composite emissions reject incompatible parts") {
  const Normal univariate = Normal::diagonal(Vector2d{0, 1}, Vector2d{1, 1});
  const Normal bivariate = Normal::diagonal(uniform_matrix, uniform_matrix);
  check_message<InvalidModel>([&] { return Autoregressive<double>{{MatrixXd::Ones(1, 1)}, univariate}; },
                              {"1 matrices", "2 states"});
  check_message<InvalidModel>([&] { return Mixture<Normal>{uniform_matrix, {univariate}}; },
                              {"1 entries", "2 rows"});
  check_message<InvalidModel>([&] { return Mixture<Normal>{uniform_matrix, {univariate, bivariate}}; },
                              {"components[1] differs"});
  const Autoregressive<double> autoregressive{{2, MatrixXd::Ones(1, 1)}, univariate};
  check_message<InvalidModel>(
      [&] { return ZeroInflated<Autoregressive<double>>{Vector2d{0.1, 0.1}, autoregressive}; },
      {"inner has the lookback 1", "requires 0"});

  const std::vector<ColumnSummary> columns(3, {.count = 2, .variance = 1, .highest = 1});
  check_message<InvalidData>([&] { return Autoregressive<double>::blank(2, columns, {.order = 2}); },
                             {"too few for the order 2"});
  check_message<InvalidOption>(
      [&] { return Product<Discrete<double>, Normal>::blank(2, columns, {.columns = {2, 1}}); },
      {"part 0 is given 2 columns"});
  check_message<InvalidModel>([] { return Poisson<double>{Vector2d{3e9, 1}}.sampler(0); },
                              {"too large to draw"});
  CHECK((NegativeBinomial<double>{uniform_matrix, uniform_matrix}.outcomes() == MatrixXd::Ones(1, 2)));
}

}  // namespace test_parts

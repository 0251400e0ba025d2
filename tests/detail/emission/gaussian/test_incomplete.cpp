// Gaussian rows with missing values, against the marginal and conditional distributions in long double.
#include <hmmkit/hmmkit.hpp>

#include <Eigen/Cholesky>
#include <cmath>
#include <random>
#include <vector>

#include "support/catch.hpp"
#include "support/deviation.hpp"

namespace test_incomplete {

using hmmkit::Index;
using support::compute_deviation;
using Precise = hmmkit::Matrix<long double>;

constexpr Index row_count = 128;

struct Conditional {
  long double log_peak;
  long double score;
  Precise completed;   // one column
  Precise covariance;  // zero outside the missing columns
};

Conditional compute_conditional(const Precise& covariance, const Precise& row) {
  // A missing column is replaced by an independent one of variance 1.
  Precise marginal = covariance;
  Precise cross = covariance;
  Precise values = row;
  Conditional result{0, 0, {}, {}};
  for (Index d = 0; d < row.rows(); ++d) {
    if (!std::isnan(row(d))) {
      result.log_peak -= std::log(2 * std::numbers::pi_v<long double>) / 2;
      continue;
    }
    marginal.row(d).setZero();
    marginal.col(d).setZero();
    marginal(d, d) = 1;
    cross.row(d).setZero();
    values(d) = 0;
  }
  const Eigen::LLT<Precise> factor{marginal};
  factor.matrixL().solveInPlace(cross);
  factor.matrixL().solveInPlace(values);
  for (Index d = 0; d < row.rows(); ++d) result.log_peak -= std::log(factor.matrixLLT()(d, d));
  result.score = result.log_peak - values.squaredNorm() / 2;
  result.completed = cross.transpose().lazyProduct(values);
  result.covariance = covariance - cross.transpose().lazyProduct(cross);
  return result;
}

/// With `duplicate_noise` > 0, the last column is column 1 plus noise of that variance, and no row has both.
/// The observed columns are then well conditioned, so the tolerance does not depend on the noise.
template <class Scalar>
void check_rows(Index dimension, double missing_rate, double duplicate_noise, long double tolerance) {
  CAPTURE(dimension, missing_rate, duplicate_noise);
  using Table = hmmkit::Matrix<Scalar>;
  using Sum = hmmkit::Total<Scalar>;
  std::mt19937_64 engine{1};
  hmmkit::detail::NormalSampler<double> normal;
  Precise loadings(dimension, 2 * dimension);
  for (long double& value : loadings.reshaped())
    value = normal(engine) / std::sqrt(2 * static_cast<double>(dimension));
  if (duplicate_noise > 0) loadings.row(dimension - 1) = loadings.row(1);
  Table covariance = loadings.lazyProduct(loadings.transpose()).cast<Scalar>();
  covariance(dimension - 1, dimension - 1) += static_cast<Scalar>(duplicate_noise);
  Table x(row_count, dimension);
  for (Scalar& value : x.reshaped())
    value = hmmkit::detail::draw_uniform(engine) < missing_rate ? hmmkit::missing_as<Scalar>
                                                                : static_cast<Scalar>(3 + normal(engine));
  for (Index r = 0; duplicate_noise > 0 && r < row_count; ++r)
    x(r, r % 2 == 0 ? 1 : dimension - 1) = hmmkit::missing_as<Scalar>;
  x.row(5).setConstant(hmmkit::missing_as<Scalar>);

  const Table means = Table::Constant(1, dimension, 3);
  Table scores = Table::Zero(row_count, 2);
  Table completed = x;
  Table weights = Table::Constant(row_count, 1, Scalar{0.5});
  hmmkit::Matrix<Sum> statistics = hmmkit::Matrix<Sum>::Zero(1, hmmkit::Moments<Sum>::size(dimension));
  const hmmkit::Moments<Sum> moments{statistics, 0, 0, dimension};
  hmmkit::Scratch scratch;
  hmmkit::detail::IncompleteRows<Scalar> incomplete{x, scratch};
  incomplete.compute_scores(means, 0, covariance, &scores(0, 0));
  incomplete.compute_log_peaks(covariance, &scores(0, 1));
  incomplete.impute_values(means, 0, covariance, completed, weights.data(), moments);

  Precise expected_scores = Precise::Zero(row_count, 2);
  Precise expected_completed(row_count, dimension);
  Precise expected_scatter = Precise::Zero(dimension, dimension);
  for (Index r = 0; r < row_count; ++r) {
    const Precise row = x.row(r).transpose().template cast<long double>().array() - 3;
    const Conditional expected = compute_conditional(covariance.template cast<long double>(), row);
    if (row.hasNaN()) expected_scores.row(r) << expected.score, expected.log_peak;
    expected_completed.row(r) = expected.completed.transpose().array() + 3;
    if (!row.array().isNaN().all()) expected_scatter += expected.covariance / 2;
  }
  Precise scatter(dimension, dimension);
  for (Index d = 0; d < dimension; ++d) {
    for (Index e = 0; e <= d; ++e) scatter(d, e) = scatter(e, d) = moments.scatter(d, e);
  }
  CHECK(compute_deviation(scores, expected_scores) <= tolerance);
  CHECK(compute_deviation(completed, expected_completed) <= tolerance);
  CHECK(compute_deviation(scatter, expected_scatter) <= tolerance);
  CHECK(weights(5) == 0);
}

TEMPLATE_TEST_CASE("IncompleteRows computes marginal scores and conditional moments", "", float, double,
                   long double) {
  for (const Index dimension : {1, 2, 5, 9, 17, 40}) {
    for (const double missing_rate : {0.05, 0.3, 0.8})
      check_rows<TestType>(dimension, missing_rate, 0, std::same_as<TestType, float> ? 2e-7L : 1e-13L);
  }
}

TEST_CASE("IncompleteRows distinguishes missingness patterns of more than 64 columns") {
  check_rows<double>(70, 0.01, 0, 1e-13L);
}

TEST_CASE("IncompleteRows stays accurate when a nearly duplicated column is missing") {
  for (const double noise : {1e-2, 1e-4, 1e-5, 1e-6, 1e-8, 1e-10, 1e-14})
    check_rows<double>(24, 0.1, noise, 1e-11L);
}

}  // namespace test_incomplete

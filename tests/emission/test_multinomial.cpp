// Multinomial scores at large totals.
#include <hmmkit/hmmkit.hpp>

#include <cmath>

#include "emission/count_models.hpp"
#include "support/catch.hpp"
#include "support/deviation.hpp"

namespace test_multinomial {

using namespace hmmkit;
using count_models::make_model;
using Eigen::MatrixXd;
using support::compute_deviation;
using Table = Matrix<double>;

TEST_CASE("multinomial scores are accurate at large totals") {
  const auto model = make_model(Multinomial{Table{{0.5, 0.375, 0.125, 0}}});
  const auto compute_score = [&](int first, int last) {
    return log_likelihood(model, Eigen::MatrixXi{{first, 1'500'020'000, 499'990'000, last}});
  };
  CHECK(compute_deviation(compute_score(2'000'000'000, 0), -22.291557111451414) <= 1e-11L);
  CHECK(compute_deviation(compute_score(missing, 0), -10.998484440965631) <= 1e-11L);
  CHECK(compute_score(2'000'000'000, 1) == -support::infinity);
}

TEST_CASE("Multinomial scores a total above INT_MAX") {
  constexpr int half = 2'000'000'000;
  const Model model{MatrixXd::Ones(1, 1), MatrixXd::Ones(1, 1), Multinomial<double>{MatrixXd{{0.5, 0.5}}}};
  // The central binomial probability is 1 / sqrt(pi n). Its log-factorial terms are 1e11 times as large.
  CHECK(std::abs(log_likelihood(model, Eigen::RowVector2i{half, half}) +
                 std::log(std::acos(-1.0) * half) / 2) < 1e-4);
}

}  // namespace test_multinomial

// The Gaussian M-step, with complete rows and with missing coordinates.
#include <vector>

#include "support/agreement.hpp"
#include "support/any_model.hpp"
#include "support/catch.hpp"
#include "support/deviation.hpp"
#include "support/generator.hpp"
#include "support/problem.hpp"
#include "support/textbook_models.hpp"

namespace test_gaussian_update {

using namespace support;
using textbook_models::exact;

Parameters make_single_state_parameters(Family family) {
  Parameters parameters = make_univariate_parameters(make_column({1}), Matrix::Ones(1, 1), make_column({0}));
  parameters.family = family;
  return parameters;
}

TEST_CASE("EM with missing coordinates reaches the closed-form maximum") {
  // x is always observed and y is sometimes missing. The likelihood then factors into that of x and a
  // regression of y on x (Anderson, 1957).
  Generator random{1};
  Parameters start = random.draw_model(1, Pattern::dense, Family::full);
  constexpr Index steps = 60;
  constexpr Index complete_count = 40;
  Data data = random.draw(start, {steps});
  data.steps.col(1) += data.steps.col(0);
  data.steps.col(1).tail(steps - complete_count).setConstant(absent);

  const auto compute_covariance = [](const Vector& a, const Vector& b) {
    return ((a.array() - a.mean()) * (b.array() - b.mean())).mean();
  };
  const Vector x = data.steps.col(0);
  const Vector paired_x = x.head(complete_count);
  const Vector y = data.steps.col(1).head(complete_count);
  const Real xx = compute_covariance(x, x);
  const Real yy = compute_covariance(y, y);
  const Real slope = compute_covariance(paired_x, y) / compute_covariance(paired_x, paired_x);
  const Real residual = yy - (slope * compute_covariance(paired_x, y));
  const Real pooled = ((steps * xx) + (complete_count * yy)) / (steps + complete_count);

  start.covariances = {Matrix::Identity(2, 2)};
  for (const Family family : {Family::full, Family::tied, Family::diagonal, Family::spherical}) {
    CAPTURE(family);
    Parameters expected{.means = Matrix{{x.mean(), y.mean()}}};
    if (family == Family::diagonal) {
      expected.covariances = {Matrix{{xx, 0}, {0, yy}}};
    } else if (family == Family::spherical) {
      expected.covariances = {Matrix{{pooled, 0}, {0, pooled}}};
    } else {
      expected.means(0, 1) += slope * (x.mean() - paired_x.mean());
      expected.covariances = {Matrix{{xx, slope * xx}, {slope * xx, residual + (slope * slope * xx)}}};
    }
    Parameters parameters = start;
    parameters.family = family;
    for (int step = 0; step < 100; ++step) {
      parameters = make_model<double>(parameters)->em_step({data});
    }
    CHECK(compute_gaussian_deviation(parameters, expected, 0) <= get_rounding_tolerance<double>().count);
  }
}

TEST_CASE("The Gaussian M-step centres the variance on the updated mean of all sequences") {
  for (const Family family : {Family::full, Family::diagonal, Family::spherical, Family::tied}) {
    CAPTURE(family);
    const auto model = make_model<double>(make_single_state_parameters(family));
    const Parameters large_offset = model->em_step({make_series_data({1e8 - 1, 1e8, 1e8 + 1})});
    CHECK(compute_deviation(large_offset.means(0, 0), 1e8) <= exact);
    CHECK(compute_deviation(large_offset.covariance(0)(0, 0), 2.0L / 3) <= exact);

    const std::vector<std::vector<Data>> arrangements{{{make_column({0, 2, 10, 12}), {2, 2}}},
                                                      {{make_column({10, 12, 0, 2}), {2, 2}}},
                                                      {make_series_data({0, 2}), make_series_data({10, 12})},
                                                      {make_series_data({10, 12}), make_series_data({0, 2})}};
    for (const std::vector<Data>& parts : arrangements) {
      const Parameters pooled = model->em_step(parts);
      CHECK(compute_deviation(pooled.means(0, 0), 6) <= exact);
      CHECK(compute_deviation(pooled.covariance(0)(0, 0), 26) <= exact);
    }
  }
}

}  // namespace test_gaussian_update

// The variance floor in a Baum-Welch step.
#include <cmath>
#include <vector>

#include "support/any_model.hpp"
#include "support/catch.hpp"
#include "support/deviation.hpp"
#include "support/problem.hpp"
#include "support/textbook_models.hpp"

namespace test_floor {

using namespace support;
using textbook_models::make_symmetric_transition;

/// Two alternating states, so that state 0 emits the even steps for any data.
Parameters make_alternating_parameters(Family family, Index dimension, Real first_variance, Real unit = 1) {
  const Matrix identity = Matrix::Identity(dimension, dimension) * unit * unit;
  return {.initial = make_column({1, 0}),
          .transition = Matrix{{0, 1}, {1, 0}},
          .family = family,
          .means = (make_column({0, 100}) * unit).replicate(1, dimension),
          .covariances = {identity * first_variance, identity}};
}

struct FloorResult {
  Real variance;
  bool floored;
};

/// State 0's variance after one step on the values +-`half_range`. The data's variance is 2500.5.
FloorResult update_first_variance(Family family, Real previous_variance, Real half_range, Real unit = 1) {
  const Data data{make_column({half_range, 99, -half_range, 101}) * unit, {4}};
  const TrainingResult trained =
      make_model<double>(make_alternating_parameters(family, 1, previous_variance, unit))
          ->baum_welch(data, 1, 0);
  CHECK(compute_deviation(trained.parameters.covariance(1)(0, 0) / unit / unit, 1) <= 1e-12L);
  return {trained.parameters.covariance(0)(0, 0) / unit / unit, trained.floored};
}

TEST_CASE("The variance floor applies only to a variance that collapses in one update") {
  for (const Family family : {Family::full, Family::diagonal, Family::spherical}) {
    CAPTURE(family);
    const FloorResult above_relative_floor = update_first_variance(family, 1, 1e-4L);
    CHECK_FALSE(above_relative_floor.floored);
    CHECK(compute_deviation(above_relative_floor.variance, 1e-8L, 0) <= 1e-12L);

    const FloorResult gradual_decrease = update_first_variance(family, 1e-9L, 1e-6L);
    CHECK_FALSE(gradual_decrease.floored);
    CHECK(compute_deviation(gradual_decrease.variance, 1e-12L, 0) <= 1e-12L);

    const FloorResult collapse = update_first_variance(family, 1, 1e-6L);
    CHECK(collapse.floored);
    CHECK(compute_deviation(collapse.variance, 2500.5e-12L, 0) <= 1e-9L);
  }
}

TEST_CASE("The variance floor is scale-invariant and never exceeds the previous variance") {
  for (const Family family : {Family::full, Family::diagonal, Family::spherical}) {
    CAPTURE(family);
    for (const Real unit : {0x1p-200L, 0x1p200L}) {
      CHECK_FALSE(update_first_variance(family, 1, 1, unit).floored);
      const FloorResult collapse = update_first_variance(family, 1, 0, unit);
      CHECK(collapse.floored);
      CHECK(compute_deviation(collapse.variance, 2500.5e-12L, 0) <= 1e-9L);
    }
    constexpr Real small_variance = 0x1p-66L;  // It has an exact square root.
    const FloorResult already_small = update_first_variance(family, small_variance, 0);
    CHECK(already_small.floored);
    CHECK(already_small.variance > 0);
    CHECK(already_small.variance <= small_variance);
  }
}

TEMPLATE_TEST_CASE("The variance floor changes only the collapsed direction", "", float, double) {
  // State 0's points lie on a line: of slope 1, or of slope 0 for a diagonal covariance.
  for (const Family family : {Family::full, Family::diagonal}) {
    CAPTURE(family);
    const Real slope = family == Family::full ? 1 : 0;
    const Data data{Matrix{{-2, -2 * slope}, {99, 99}, {2, 2 * slope}, {101, 99}, {0, 0}, {100, 102}}, {6}};
    const TrainingResult trained =
        make_model<TestType>(make_alternating_parameters(family, 2, 1))->baum_welch(data, 1, 0);
    CHECK(trained.floored);
    const Matrix expected_covariance = Matrix{{1, slope}, {slope, slope}} * 8 / 3;
    CHECK(compute_deviation(trained.parameters.covariance(0), expected_covariance) <= 1e-5L);
    CHECK(compute_deviation(trained.parameters.covariance(1), Matrix{{2.0L / 3, 0}, {0, 2}}) <= 1e-5L);
    // The trained parameters pass validation.
    CHECK(std::isfinite(make_model<TestType>(trained.parameters)->log_likelihood(data)));
  }
}

TEST_CASE("Constant data leave the variances unchanged") {
  for (const Family family : {Family::full, Family::diagonal, Family::spherical, Family::tied}) {
    CAPTURE(family);
    const Data data{Matrix::Constant(100, 2, 0.1L), {100}};
    const TrainingResult trained =
        make_model<double>(make_alternating_parameters(family, 2, 1, 3))->baum_welch(data, 1, 0);
    CHECK(trained.floored);
    CHECK(compute_deviation(trained.parameters.means, Matrix::Constant(2, 2, 0.1L)) <= 1e-14L);
    for (const Matrix& covariance : trained.parameters.covariances) {
      CHECK(compute_deviation(covariance, Matrix{{9, 0}, {0, 9}}) <= 1e-14L);
    }
  }
}

TEMPLATE_TEST_CASE("baum_welch on constant data returns a valid model and reports floored", "", float,
                   double) {
  const auto model = make_model<TestType>(make_univariate_parameters(
      make_column({0.5, 0.5}), make_symmetric_transition(0.9L), make_column({0, 5})));
  const Data data = make_series_data(std::vector<Real>(100, 3.7L));
  const TrainingResult trained = model->baum_welch(data, 50, 1e-6);
  CHECK(trained.floored);
  CHECK(std::isfinite(make_model<TestType>(trained.parameters)->log_likelihood(data)));
}

}  // namespace test_floor

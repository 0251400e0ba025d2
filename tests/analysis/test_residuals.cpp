// Pseudo-residuals, and the forecasts on the same problems, against the log-space reference.
#include <hmmkit/hmmkit.hpp>

#include <cmath>
#include <numbers>
#include <vector>

#include "conformance/case.hpp"
#include "support/analysis_helpers.hpp"
#include "support/catch.hpp"
#include "support/deviation.hpp"
#include "support/generator.hpp"
#include "support/reference.hpp"
#include "support/tunings.hpp"
#include "support/with_model.hpp"

namespace test_residuals {

using namespace support;
using analysis_helpers::compute_normal_log_tail;
using hmmkit::Given;

/// Checks the forecast of each sequence at horizon 2.
template <class Scalar, bool Sparse>
void check_forecasts(const Reference& reference, const Tuning& tuning, Real tolerance) {
  const Parameters& parameters = reference.parameters;
  const Data& data = reference.data;
  std::vector<hmmkit::Forecast<Scalar>> result;
  with_model<Scalar, Sparse>(parameters, data, [&](const auto& model, const auto& x) {
    hmmkit::Workspace workspace{tuning};
    result = hmmkit::forecast(model, x, 2, {.workspace = &workspace});
  });
  REQUIRE(std::ssize(result) == data.count());
  for (Index s = 0; s < data.count(); ++s) {
    Matrix states(2, parameters.states());
    states.row(0) = parameters.initial.transpose();
    if (data.length(s) > 0)
      states.row(0) = reference.filtered.row(data.start(s + 1) - 1).lazyProduct(parameters.transition);
    states.row(1) = Matrix{states.row(0)}.lazyProduct(parameters.transition);
    const bool discrete = parameters.family == Family::discrete;
    const Matrix& per_state = discrete ? parameters.symbol_probabilities : parameters.means;
    CHECK(compute_deviation(convert_to_real(result.data()[s].probabilities), states) <= tolerance);
    CHECK(compute_deviation(
              convert_to_real(discrete ? result.data()[s].symbol_probabilities : result.data()[s].means),
              Matrix{states.lazyProduct(per_state)}, per_state.cwiseAbs().maxCoeff()) <= tolerance);
  }
}

/// The logarithms of the probabilities of a smaller, an equal and a larger value of one column, for each
/// step.
Matrix compute_log_tails(const Reference& reference, Given given, Index d) {
  const Parameters& parameters = reference.parameters;
  Matrix logs = Matrix::Constant(reference.data.steps.rows(), 3, absent);
  for (Index s = 0, t = 0; s < reference.data.count(); ++s) {
    for (Index k = 0; k < reference.data.length(s); ++k, ++t) {
      const Real x = reference.data.steps(t, d);
      if (std::isnan(x)) continue;
      Vector weights = parameters.initial;
      Matrix per_state(parameters.states(), 3);
      for (Index j = 0; j < parameters.states(); ++j) {
        weights(j) =
            k == 0 ? std::log(weights(j))
                   : log_total(reference.log_alpha.row(t - 1).transpose() + reference.log_transition.col(j));
        if (given == Given::others) weights(j) += reference.log_beta(t, j);
        if (parameters.family == Family::discrete) {
          const Vector row = parameters.symbol_probabilities.row(j);
          const auto symbol = static_cast<Index>(x);
          per_state.row(j) << std::log(row.head(symbol).sum()), std::log(row(symbol)),
              std::log(row.tail(row.size() - symbol - 1).sum());
        } else {
          const Real z = (x - parameters.means(j, d)) / std::sqrt(parameters.covariance(j)(d, d));
          per_state.row(j) << compute_normal_log_tail(-z), -infinity, compute_normal_log_tail(z);
        }
      }
      weights.array() -= log_total(weights);
      for (Index side = 0; side < 3; ++side) logs(t, side) = log_total(weights + per_state.col(side));
    }
  }
  return logs;
}

template <class Scalar, bool Sparse>
void check_residuals(const Reference& reference, Given given, const Matrix& logs, Index d,
                     const Tuning& tuning, Real tolerance) {
  hmmkit::Residuals<Scalar> result;
  with_model<Scalar, Sparse>(reference.parameters, reference.data, [&](const auto& model, const auto& x) {
    hmmkit::Workspace workspace{tuning};
    result = hmmkit::pseudo_residuals(model, x, given, {.workspace = &workspace});
  });
  Matrix actual = Matrix::Zero(logs.rows(), 3);
  Matrix expected = actual;
  for (Index t = 0; t < logs.rows(); ++t) {
    const Real z = result.normal(t, d);
    if (std::isnan(logs(t, 0)) && std::isnan(z) && std::isnan(result.lower(t, d)) &&
        std::isnan(result.upper(t, d)))
      continue;
    actual.row(t) << result.lower(t, d), result.upper(t, d), compute_normal_log_tail(std::abs(z));
    expected.row(t) << std::exp(logs(t, 0)), std::exp(logs(t, 0)) + std::exp(logs(t, 1)),
        log_total(make_column({logs(t, z < 0 ? 0 : 2), logs(t, 1) - std::numbers::ln2_v<Real>}));
  }
  CHECK(compute_deviation(actual, expected) <= tolerance);
}

void check_forecasts_and_residuals(const Reference& reference, const std::vector<Tuning>& tunings,
                                   Real tolerance, bool check_float) {
  const Index last_column = reference.data.steps.cols() - 1;
  for (const Given given : {Given::past, Given::others}) {
    const Matrix logs = compute_log_tails(reference, given, last_column);
    for (const Tuning& tuning : tunings) {
      INFO(format_tuning(tuning) << (given == Given::past ? ", given the past" : ", given the others"));
      check_residuals<double, false>(reference, given, logs, last_column, tuning, tolerance);
      check_residuals<double, true>(reference, given, logs, last_column, tuning, tolerance);
      if (check_float) check_residuals<float, false>(reference, given, logs, last_column, tuning, 2e-3L);
      if (given == Given::others) continue;
      check_forecasts<double, false>(reference, tuning, tolerance);
      check_forecasts<double, true>(reference, tuning, tolerance);
      if (check_float) check_forecasts<float, false>(reference, tuning, 2e-3L);
    }
  }
}

TEST_CASE("forecast and pseudo_residuals match the reference under every tuning") {
  Generator generator{2};
  for (const Family family : {Family::discrete, Family::full}) {
    for (const Pattern pattern : patterns) {
      Parameters parameters = generator.draw_model(6, pattern, family);
      Data data = generator.draw(parameters, {90, 0, 1, 31, 32, 7});
      generator.drop_coordinates(data, 0.1L);
      parameters.final_weights = Vector::LinSpaced(6, 0.1L, 3);
      check_forecasts_and_residuals({parameters, data}, make_all_tunings(), 1e-12L, true);
    }
  }
}

TEST_CASE("forecast and pseudo_residuals match the reference on the conformance cases") {
  for (const conformance::Case& test_case : conformance::get_cases()) {
    INFO(test_case.name);
    const Reference reference = center_reference({test_case.parameters, test_case.data});
    if (reference.log_likelihoods.sum() > -infinity) {
      check_forecasts_and_residuals(reference, {{}}, test_case.tolerance.posterior, test_case.supports_float);
      continue;
    }
    with_model<double, false>(test_case.parameters, test_case.data, [&](const auto& model, const auto& x) {
      CHECK_THROWS_AS(hmmkit::pseudo_residuals(model, x), hmmkit::ImpossibleSequence);
      if (test_case.name == "impossible")
        CHECK_THROWS_AS(hmmkit::forecast(model, x, 1), hmmkit::ImpossibleSequence);
    });
    if (test_case.name == "final_unreachable") check_forecasts<double, false>(reference, {}, 1e-12L);
  }
}

}  // namespace test_residuals

// Gradients of the log-likelihood with respect to the parameters.
#include <hmmkit/hmmkit.hpp>

#include <algorithm>
#include <cmath>
#include <vector>

#include "analysis/gradient_problems.hpp"
#include "conformance/case.hpp"
#include "support/catch.hpp"
#include "support/deviation.hpp"
#include "support/generator.hpp"
#include "support/models.hpp"
#include "support/reference.hpp"
#include "support/tunings.hpp"
#include "support/with_model.hpp"

namespace test_gradient {

using namespace support;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using gradient_problems::make_small_problems;

/// A gradient converted to dense matrices of `Real`.
struct Derivatives {
  Real log_likelihood = 0;
  Vector initial;
  Matrix transition;
  Matrix emission;  // with respect to the symbol probabilities or the means
  Matrix covariances;
  Matrix scores;
};

template <class Scalar, bool Sparse>
Derivatives compute_gradient(const Parameters& parameters, const Data& data, const Tuning& tuning = {}) {
  Derivatives derivatives;
  with_model<Scalar, Sparse>(parameters, data, [&](const auto& model, const auto& x) {
    hmmkit::Workspace workspace{tuning};
    auto result = hmmkit::gradient(model, x, {.scores = true}, {.workspace = &workspace});
    derivatives = {result.log_likelihood,
                   convert_to_real(result.initial),
                   convert_to_real(result.transition),
                   convert_to_real(
                       result.emission.at(parameters.family == Family::discrete ? "probabilities" : "means")),
                   convert_to_real(result.emission["covariances"]),
                   convert_to_real(result.scores)};
  });
  return derivatives;
}

Real compute_log_likelihood(const Parameters& parameters, const Data& data) {
  return Reference{parameters, data}.log_likelihoods.sum();
}

/// The derivative of the log-likelihood along `change(parameters, size)`, by a second-order forward
/// difference.
template <class Change>
Real compute_finite_difference(const Parameters& parameters, const Data& data, const Change& change) {
  constexpr Real step = 1e-9L;
  const auto evaluate_at = [&](Real size) {
    Parameters changed = parameters;
    change(changed, size);
    return compute_log_likelihood(changed, data);
  };
  return (4 * evaluate_at(step) - 3 * evaluate_at(0) - evaluate_at(2 * step)) / (2 * step);
}

template <class Table>
Matrix compute_finite_differences(const Parameters& parameters, const Data& data, Table Parameters::* table) {
  Matrix derivatives((parameters.*table).rows(), (parameters.*table).cols());
  for (Index index = 0; index < derivatives.size(); ++index)
    derivatives(index) = compute_finite_difference(
        parameters, data, [&](Parameters& changed, Real size) { (changed.*table)(index) += size; });
  return derivatives;
}

/// In the shape of the table "covariances". Entries (d, e) and (e, d) each get half of the perturbation.
Matrix compute_covariance_differences(const Parameters& parameters, const Data& data) {
  const Index size = parameters.means.cols();
  const Family family = parameters.family;
  const Index rows_per_state = family == Family::full || family == Family::tied ? size : 1;
  Matrix derivatives(rows_per_state * (family == Family::tied ? 1 : parameters.states()),
                     family == Family::spherical ? 1 : size);
  for (Index index = 0; index < derivatives.size(); ++index) {
    const Index row = index / derivatives.cols();
    const Index col = index % derivatives.cols();
    Matrix direction = Matrix::Zero(size, size);
    direction(rows_per_state > 1 ? row % size : col, col) = 1;
    if (family == Family::spherical) direction.setIdentity();
    derivatives(index) = compute_finite_difference(parameters, data, [&](Parameters& changed, Real amount) {
      for (Index j = 0; j < changed.states(); ++j) {
        if (family == Family::tied || j == row / rows_per_state)
          changed.covariances.data()[j] += amount / 2 * (direction + direction.transpose());
      }
    });
  }
  return derivatives;
}

/// `table` at the arcs of `parameters.transition`, and `fill_value` elsewhere.
Matrix select_stored_entries(const Matrix& table, const Parameters& parameters, Real fill_value) {
  return (parameters.transition.array() > 0).select(table, fill_value);
}

TEST_CASE("gradient matches finite differences including at zero probabilities") {
  for (const auto& [parameters, data] : make_small_problems()) {
    const bool discrete = parameters.family == Family::discrete;
    const Matrix initial = compute_finite_differences(parameters, data, &Parameters::initial);
    const Matrix transition = compute_finite_differences(parameters, data, &Parameters::transition);
    const Matrix emission = compute_finite_differences(
        parameters, data, discrete ? &Parameters::symbol_probabilities : &Parameters::means);
    const Matrix covariances = discrete ? Matrix{} : compute_covariance_differences(parameters, data);
    const Matrix scores = Reference{parameters, data}.posterior;
    const auto check_derivatives = [&](const Derivatives& actual, const Matrix& expected_transition,
                                       Real tolerance) {
      CHECK(compute_deviation(actual.initial, initial) <= tolerance);
      CHECK(compute_deviation(actual.transition, expected_transition) <= tolerance);
      CHECK(compute_deviation(actual.emission, emission) <= tolerance);
      CHECK(compute_deviation(actual.covariances, covariances) <= tolerance);
      CHECK(compute_deviation(actual.scores, scores) <= tolerance);
    };
    for (const Tuning& tuning : make_all_tunings()) {
      INFO("family " << static_cast<int>(parameters.family) << ", " << format_tuning(tuning));
      check_derivatives(compute_gradient<double, false>(parameters, data, tuning), transition, 1e-6L);
      check_derivatives(compute_gradient<double, true>(parameters, data, tuning),
                        select_stored_entries(transition, parameters, 0), 1e-6L);
      check_derivatives(compute_gradient<float, false>(parameters, data, tuning), transition, 1e-4L);
    }
  }
}

/// The logarithms of the derivatives with respect to the initial, transition and symbol probabilities, from
/// the tables of the centred `reference`.
Derivatives compute_log_derivatives(const Reference& reference) {
  const Parameters& parameters = reference.parameters;
  const Index states = parameters.states();
  Derivatives logs{.initial = Vector::Constant(states, -infinity),
                   .transition = Matrix::Constant(states, states, -infinity),
                   .emission = Matrix::Constant(states, parameters.symbol_probabilities.cols(), -infinity),
                   .covariances = {},
                   .scores = {}};
  const auto add_in_log_domain = [](Real& sum, Real term) {
    if (term > sum) std::swap(sum, term);
    if (term > sum - 50) sum += std::log1p(std::exp(term - sum));
  };
  for (Index s = 0, t = 0; s < reference.data.count(); ++s) {
    for (Index k = 0; k < reference.data.length(s); ++k, ++t) {
      for (Index j = 0; j < states; ++j) {
        const Real log_backward = reference.log_beta(t, j) - reference.log_likelihoods(s);
        const Real log_emission_backward = reference.log_emission(t, j) + log_backward;
        Real predicted = k == 0 ? std::log(parameters.initial(j)) : -infinity;
        if (k == 0) add_in_log_domain(logs.initial(j), log_emission_backward);
        for (Index i = 0; k > 0 && i < states; ++i) {
          add_in_log_domain(logs.transition(i, j), reference.log_alpha(t - 1, i) + log_emission_backward);
          add_in_log_domain(predicted, reference.log_alpha(t - 1, i) + reference.log_transition(i, j));
        }
        const Real symbol = reference.data.steps(t, 0);
        if (logs.emission.size() == 0 || std::isnan(symbol)) continue;
        const Real log_max_probability =
            std::log(parameters.symbol_probabilities.col(static_cast<Index>(symbol)).maxCoeff());
        add_in_log_domain(logs.emission(j, static_cast<Index>(symbol)),
                          predicted + log_backward - log_max_probability);
      }
    }
  }
  return logs;
}

TEST_CASE("gradient matches the log-domain reference on the conformance cases") {
  for (const conformance::Case& test_case : conformance::get_cases()) {
    INFO(test_case.name);
    const Parameters& parameters = test_case.parameters;
    const Reference reference = center_reference({parameters, test_case.data});
    if (reference.log_likelihoods.sum() == -infinity) {
      CHECK_THROWS_AS((compute_gradient<double, false>(parameters, test_case.data)),
                      hmmkit::ImpossibleSequence);
      continue;
    }
    const Derivatives expected = compute_log_derivatives(reference);
    // Logarithms are compared, clamped between the smallest guaranteed derivative and the largest double.
    const auto check_derivatives = [&](const Derivatives& actual, const Matrix& expected_transition,
                                       Real min_derivative, Real tolerance) {
      const auto compute_log_deviation = [&](const Matrix& values, const Matrix& logs) {
        const auto clamp_log = [&](Real log) { return std::clamp(log, std::log(min_derivative), Real{709}); };
        return compute_deviation(values.unaryExpr([&](Real value) { return clamp_log(std::log(value)); }),
                                 logs.unaryExpr(clamp_log));
      };
      CHECK(compute_log_deviation(actual.initial, expected.initial) <= tolerance);
      CHECK(compute_log_deviation(actual.transition, expected_transition) <= tolerance);
      if (parameters.family == Family::discrete)
        CHECK(compute_log_deviation(actual.emission, expected.emission) <= tolerance);
      CHECK(compute_deviation(actual.scores, reference.posterior) <= tolerance);
    };
    const Real tolerance = test_case.tolerance.posterior;
    for (const Tuning& tuning : {Tuning{}, Tuning{.chunk_length = 5, .overlap = 2, .lanes = Lanes::many}}) {
      INFO(format_tuning(tuning));
      check_derivatives(compute_gradient<double, false>(parameters, test_case.data, tuning),
                        expected.transition, 1e-270L, tolerance);
      check_derivatives(compute_gradient<double, true>(parameters, test_case.data, tuning),
                        select_stored_entries(expected.transition, parameters, -infinity), 1e-270L,
                        tolerance);
      if (test_case.supports_float)
        check_derivatives(compute_gradient<float, false>(parameters, test_case.data, tuning),
                          expected.transition, 1e-13L, 2e-3L);
    }
  }
}

TEST_CASE("normalised products of probabilities and their gradient equal the Baum-Welch update") {
  Generator generator{44};
  const auto compute_update = [](const Matrix& probabilities, const Matrix& derivatives) -> Matrix {
    const Matrix products = probabilities.cwiseProduct(derivatives);
    return products.array().colwise() / products.rowwise().sum().array();
  };
  for (const Pattern pattern : {Pattern::dense, Pattern::random_zeros}) {
    const Parameters parameters = generator.draw_model(4, pattern, Family::discrete);
    const Data data = generator.draw(parameters, {300, 200, 50});
    const Derivatives actual = compute_gradient<double, false>(parameters, data);
    const Parameters next = Reference{parameters, data}.em_step();
    CHECK(compute_deviation(compute_update(parameters.initial.transpose(), actual.initial.transpose()),
                            next.initial.transpose()) <= 1e-12L);
    CHECK(compute_deviation(compute_update(parameters.transition, actual.transition), next.transition) <=
          1e-12L);
    CHECK(compute_deviation(compute_update(parameters.symbol_probabilities, actual.emission),
                            next.symbol_probabilities) <= 1e-12L);
  }
}

TEST_CASE("gradient includes explicitly stored zeros of a sparse transition matrix") {
  Eigen::SparseMatrix<double, Eigen::RowMajor> transition(2, 2);
  transition.insert(0, 0) = transition.insert(1, 1) = 1;
  transition.insert(0, 1) = 0;
  const hmmkit::Model model{VectorXd{{1.0, 0.0}}, transition,
                            hmmkit::Discrete<double>{MatrixXd{{0.9, 0.1}, {0.2, 0.8}}}};
  const auto actual = hmmkit::gradient(model, std::vector{0, 1});
  CHECK(actual.transition.nonZeros() == 3);
  CHECK(compute_deviation(actual.transition.coeff(0, 1), 0.8L / 0.1L) <= 1e-14L);
  CHECK(actual.scores.size() == 0);
}

TEST_CASE("gradient at a zero emission probability excludes steps where labels forbid the state") {
  const DiscreteModel model =
      make_sticky_model(2, hmmkit::Discrete<double>{MatrixXd{{1.0, 0.0}, {0.2, 0.8}}});
  const std::vector symbols{1, 1};
  const std::vector labels{1, hmmkit::missing};
  CHECK(compute_deviation(
            hmmkit::gradient(model, hmmkit::constrained(symbols, labels)).emission.at("probabilities"),
            Matrix{{0, 0.1L / (0.9L * 0.8L)}, {0, 2 / 0.8L}}) <= 1e-14L);
}

TEST_CASE("gradient matches path enumeration for near-zero and zero Poisson rates") {
  const Eigen::MatrixXi counts{{0, 2}, {1, 0}, {hmmkit::missing, 3}, {4, 1}, {1, hmmkit::missing}, {2, 0}};
  // The log-likelihood of the data, summed over all 64 paths.
  const auto enumerate_log_likelihood = [&](const Matrix& rates) {
    Real total = 0;
    for (int path = 0; path < 64; ++path) {
      Real probability = 0.5L;
      for (int t = 0; t < 6; ++t) {
        const int state = path >> t & 1;
        if (t > 0) probability *= state == (path >> (t - 1) & 1) ? 0.9L : 0.1L;
        for (Index d = 0; d < 2; ++d) {
          const int k = counts(t, d);
          if (k >= 0)
            probability *= std::exp(-rates(state, d)) * std::pow(rates(state, d), k) / std::tgamma(k + 1.0L);
        }
      }
      total += probability;
    }
    return std::log(total);
  };
  for (const double rate : {0.7, 1e-12, 1e-320, 0.0}) {
    const MatrixXd rates{{rate, 1.5}, {2.5, 0.4}};
    Matrix expected(2, 2);
    for (Index index = 0; index < 4; ++index) {
      Matrix step = Matrix::Zero(2, 2);
      step(index) = 1e-8L;
      expected(index) = (enumerate_log_likelihood(convert_to_real(rates) + step) -
                         enumerate_log_likelihood(convert_to_real(rates) - step)) /
                        2e-8L;
    }
    const auto model = make_sticky_model(2, hmmkit::Poisson<double>{rates});
    CHECK(compute_deviation(hmmkit::gradient(model, counts).emission.at("rates"), expected) <= 1e-8L);
  }
}

TEST_CASE("gradient is bitwise identical for 1 and 3 threads") {
  const GaussianModel model = make_sticky_gaussian_model(3);
  const auto x = draw(model, 50'000);
  const auto single_threaded = hmmkit::gradient(model, x, {}, {.threads = 1});
  const auto multithreaded = hmmkit::gradient(model, x, {}, {.threads = 3});
  CHECK(single_threaded.transition == multithreaded.transition);
  CHECK(single_threaded.emission == multithreaded.emission);
  CHECK(compute_deviation(single_threaded.transition.cwiseProduct(model.transition()),
                          hmmkit::expectation(model, x).transitions) <= 1e-12L);
}

}  // namespace test_gradient

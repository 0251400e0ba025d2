// Tiny problems, solved by enumerating every path. This validates the reference itself.
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

#include "support/agreement.hpp"
#include "support/any_model.hpp"
#include "support/catch.hpp"
#include "support/deviation.hpp"
#include "support/generator.hpp"
#include "support/problem.hpp"
#include "support/reference.hpp"

namespace test_forward_backward_enumeration {

using namespace support;
using States = std::vector<int>;

std::vector<States> list_paths(Index states, Index length) {
  std::vector<States> paths{{}};
  for (Index t = 0; t < length; ++t) {
    std::vector<States> longer;
    for (const States& path : paths) {
      for (int state = 0; state < states; ++state) longer.emplace_back(path).push_back(state);
    }
    paths = longer;
  }
  return paths;
}

/// The closed-form emission probability, for symbols and for two Gaussian coordinates.
Real compute_emission(const Parameters& model, const Data& data, Index t, Index state) {
  if (model.family == Family::discrete) {
    const Real symbol = data.steps(t, 0);
    return std::isnan(symbol) ? 1 : model.symbol_probabilities(state, static_cast<Index>(symbol));
  }
  const auto normal_density = [](Real offset, Real variance) -> Real {
    if (std::isnan(offset)) return 1;
    return std::exp(-offset * offset / variance / 2) / std::sqrt(2 * std::acos(-1.0L) * variance);
  };
  const Matrix& c = model.covariance(state);
  const Real x = data.steps(t, 0) - model.means(state, 0);
  const Real y = data.steps(t, 1) - model.means(state, 1);
  if (std::isnan(x)) return normal_density(y, c(1, 1));
  const Real slope = c(0, 1) / c(0, 0);
  return normal_density(x, c(0, 0)) * normal_density(y - (slope * x), c(1, 1) - (slope * c(0, 1)));
}

/// Sums and maxima over every path of one sequence, in the linear domain.
struct Enumeration {
  Enumeration(const Parameters& model, const Data& data)
      : alpha(Matrix::Zero(data.steps.rows(), model.states())),
        beta(alpha),
        delta(alpha),
        state_joint(alpha),
        pairs(static_cast<std::size_t>(alpha.rows()), Matrix::Zero(alpha.cols(), alpha.cols())) {
    const Index length = alpha.rows();
    // The probability of the transitions and emissions of `path`, which begins at step `first`.
    const auto compute_path_weight = [&](const States& path, Index first) {
      Real product = 1;
      for (std::size_t k = 1; k < path.size(); ++k) {
        product *= model.transition(path[k - 1], path[k]) *
                   compute_emission(model, data, first + static_cast<Index>(k), path[k]);
      }
      return product;
    };
    const auto compute_joint = [&](const States& path) {
      return model.initial(path[0]) * compute_emission(model, data, 0, path[0]) *
             compute_path_weight(path, 0);
    };
    for (Index t = 0; t < length; ++t) {
      for (const States& head : list_paths(model.states(), t + 1)) {
        alpha(t, head.back()) += compute_joint(head);
        delta(t, head.back()) = std::max(delta(t, head.back()), compute_joint(head));
      }
      for (const States& tail : list_paths(model.states(), length - t)) {
        beta(t, tail[0]) += compute_path_weight(tail, t) * model.final_weights(tail.back());
      }
    }
    for (const States& path : list_paths(model.states(), length)) {
      add(path, compute_joint(path) * model.final_weights(path.back()));
    }
  }

  void add(const States& path, Real joint) {
    total += joint;
    if (joint > best) best_path = path;
    best = std::max(best, joint);
    for (std::size_t t = 0; t < path.size(); ++t) {
      state_joint(static_cast<Index>(t), path[t]) += joint;
      if (t > 0) pairs[t - 1](path[t - 1], path[t]) += joint;
    }
  }

  Matrix alpha, beta, delta, state_joint;
  std::vector<Matrix> pairs;
  Real total = 0;
  Real best = 0;
  States best_path;
};

void check_reference(const Reference& reference, const Enumeration& enumeration) {
  constexpr Real limit = get_rounding_tolerance<long double>().logarithm;
  const auto logs = [](const Matrix& table) { return Matrix{table.array().log()}; };
  REQUIRE(compute_deviation(reference.log_alpha, logs(enumeration.alpha)) <= limit);
  REQUIRE(compute_deviation(reference.log_beta, logs(enumeration.beta)) <= limit);
  REQUIRE(compute_deviation(reference.log_delta, logs(enumeration.delta)) <= limit);
  REQUIRE(compute_deviation(reference.log_likelihoods(0), std::log(enumeration.total)) <= limit);
  REQUIRE(compute_deviation(reference.best_log_probabilities(0), std::log(enumeration.best)) <= limit);
  if (enumeration.total == 0) return;

  const Matrix filtered = enumeration.alpha.rowwise().sum().cwiseInverse().asDiagonal() * enumeration.alpha;
  REQUIRE(compute_deviation(reference.filtered, filtered) <= limit);
  REQUIRE(compute_deviation(reference.posterior, enumeration.state_joint / enumeration.total) <= limit);
  REQUIRE(compute_deviation(reference.path_log_probabilities(enumeration.best_path)(0),
                            std::log(enumeration.best)) <= limit);
  Matrix counts = Matrix::Zero(enumeration.alpha.cols(), enumeration.alpha.cols());
  Index step = 0;
  for (const Matrix& pairs : enumeration.pairs) {
    REQUIRE(compute_deviation(reference.pairwise(step++), pairs / enumeration.total) <= limit);
    counts += pairs / enumeration.total;
  }
  REQUIRE(compute_deviation(reference.transition_counts, counts) <= limit);
}

TEST_CASE("The reference and the library agree with the enumeration of all paths") {
  int impossible = 0;
  for (Index seed = 0; seed < 200; ++seed) {
    CAPTURE(seed);
    Generator random{seed};
    const auto index = static_cast<std::size_t>(seed);
    Parameters parameters = random.draw_model(1 + random.draw_index(4), patterns.at(index % patterns.size()),
                                              families.at(index % families.size()));
    Data data = random.draw(parameters, {1 + random.draw_index(5)});
    random.drop_coordinates(data, 0.2L);
    parameters.final_weights.resize(parameters.states());
    for (Real& weight : parameters.final_weights) weight = std::max(0.0L, random.draw_uniform(-1, 3));
    parameters.final_weights(random.draw_index(parameters.states())) = 1;

    const Enumeration enumeration{parameters, data};
    const Reference reference{parameters, data};
    check_reference(reference, enumeration);

    const auto model = make_model<double>(parameters);
    if (enumeration.total == 0) {
      ++impossible;
      REQUIRE(model->log_likelihood(data) == -infinity);
      continue;
    }
    check_inference(*model, reference, get_rounding_tolerance<double>());
    check_tables(*model, reference, get_rounding_tolerance<double>());
    check_pairwise(*model, reference, get_rounding_tolerance<double>());
  }
  CHECK(impossible > 0);
  CHECK(impossible < 50);
}

}  // namespace test_forward_backward_enumeration

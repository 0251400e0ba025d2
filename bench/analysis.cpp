// Forecasts, residuals, gradients, missing values and the stationary distribution, each beside the pass that
// it builds on.
#include <memory>
#include <string>
#include <vector>

#include "features.hpp"

namespace {

using namespace bench;
using Eigen::MatrixXd;
using Gaussian = hmmkit::Gaussian<double>;

template <class Model>
void add_rows(const std::string& kind, const Shape& shape, const Model& given, std::mt19937_64& random) {
  const auto model = std::make_shared<const Model>(given);
  const auto drawn = hmmkit::sample(given, shape.steps, random).observations;
  const auto data = std::make_shared<decltype(drawn)>(drawn);
  const auto add = [&](const char* name, const char* beside, const auto& call) {
    add_row(kind + '_' + shape.name, shape.steps, name, beside, [=] { return call(*model, *data); });
  };
  add("likelihood", "", [](auto& m, auto& x) { return hmmkit::log_likelihood(m, x, one_thread); });
  add("expectation", "likelihood", [](auto& m, auto& x) { return hmmkit::expectation(m, x, one_thread); });
  add("forecast", "likelihood", [](auto& m, auto& x) { return hmmkit::forecast(m, x, 10, one_thread); });
  add("residuals", "likelihood",
      [](auto& m, auto& x) { return hmmkit::pseudo_residuals(m, x, hmmkit::Given::past, one_thread); });
  add("residuals_others", "expectation",
      [](auto& m, auto& x) { return hmmkit::pseudo_residuals(m, x, hmmkit::Given::others, one_thread); });
  add("gradient", "expectation", [](auto& m, auto& x) { return hmmkit::gradient(m, x, {}, one_thread); });
  const hmmkit::Coordinates coordinates{given};
  add("coordinate_gradient", "expectation", [coordinates, point = coordinates.point(given)](auto&, auto& x) {
    return coordinates.gradient(point, x, one_thread);
  });
  add("auxiliary", "expectation",
      [counts = hmmkit::expectation(given, drawn)](auto& m, auto&) { return hmmkit::auxiliary(m, counts); });
  add("auxiliary_from_data", "expectation",
      [](auto& m, auto& x) { return hmmkit::auxiliary(m, m, x, one_thread); });
  if (kind != "gaussian") return;
  add("stationary", "likelihood", [](auto& m, auto&) { return hmmkit::stationary_distribution(m); });
  add("dwell_times", "likelihood", [](auto& m, auto&) { return hmmkit::dwell_times(m); });
  if (shape.states > 4) return;
  const auto fit = [model, data] { return hmmkit::accelerated_em(*model, *data).model; };
  add("standard_errors", "expectation",
      [fitted = fit()](auto&, auto& x) { return hmmkit::standard_errors(fitted, x, {}, one_thread); });
}

/// A full-covariance Gaussian with values missing at random, beside complete data.
void add_incomplete_rows(Index columns, int missing_percent, std::mt19937_64& random) {
  constexpr Index states = 4;
  constexpr Index steps = 10'000;
  const MatrixXd covariance = 0.7 * MatrixXd::Identity(columns, columns).array() + 0.3;
  const MatrixXd means = Eigen::VectorXd::LinSpaced(states, 0, 1).replicate(1, columns);
  const auto model = sticky_model(Gaussian::full(means, std::vector(states, covariance)), random);
  const MatrixXd complete = hmmkit::sample(model, steps, random).observations;
  MatrixXd incomplete = complete;
  for (double& value : incomplete.reshaped()) {
    if (static_cast<int>(random() % 100) < missing_percent) value = hmmkit::missing_as<double>;
  }
  const std::string group =
      "full_" + std::to_string(columns) + "_missing_" + std::to_string(missing_percent) + "_percent";
  const auto add_pair = [&](const std::string& name, const auto& call) {
    add_row(group, steps, name, "", [=] { return call(model, complete); });
    add_row(group, steps, name + "_incomplete", name, [=] { return call(model, incomplete); });
  };
  add_pair("likelihood", [](auto& m, auto& x) { return hmmkit::log_likelihood(m, x, one_thread); });
  add_pair("expectation", [](auto& m, auto& x) { return hmmkit::expectation(m, x, one_thread); });
}

/// Sparse chains in which each state has `degree` links to `target(state, k)`. A step is one state.
template <class Target>
void add_chain(const char* name, Index states, Index degree, const Target& target, std::mt19937_64& random) {
  const MatrixXd rows = random_rows(states, degree, 0, random);
  std::vector<Eigen::Triplet<double, Index>> links;
  links.reserve(static_cast<std::size_t>(rows.size()));
  for (Index at = 0; at < rows.size(); ++at)
    links.emplace_back(at % states, target(at % states, at / states) % states, rows(at));
  Eigen::SparseMatrix<double, Eigen::RowMajor> transition(states, states);
  transition.setFromTriplets(links.begin(), links.end());
  const hmmkit::Model model{random_rows(1, states, 0, random), transition,
                            hmmkit::Discrete<double>{MatrixXd::Ones(states, 1)}};
  add_row(name, states, "likelihood_of_100_steps", "",
          [model, x = std::vector(100, 0)] { return hmmkit::log_likelihood(model, x, one_thread); });
  add_row(name, states, "stationary", "likelihood_of_100_steps",
          [model] { return hmmkit::stationary_distribution(model); });
}

}  // namespace

int main(int argc, char** argv) {
  std::mt19937_64 random{1};
  for (const Shape& shape : shapes) {
    const Index n = shape.states;
    const MatrixXd means = Eigen::VectorXd::LinSpaced(n, 0, 2 * static_cast<double>(n - 1));
    add_rows("gaussian", shape, sticky_model(Gaussian::diagonal(means, MatrixXd::Ones(n, 1)), random),
             random);
    MatrixXd symbols = random_rows(n, 8, 0.5, random);
    const auto discrete = sticky_model(hmmkit::Discrete<double>{symbols}, random);
    add_rows("discrete", shape, discrete, random);
    // A cycle, in whose every state one symbol is impossible: the derivatives by all those zeros are found
    // too.
    MatrixXd cycle = 0.9 * MatrixXd::Identity(n, n);
    for (Index i = 0; i < n; ++i) {
      cycle(i, (i + 1) % n) = 0.1;
      symbols(i, (i + 1) % 8) = 0;
      symbols.row(i) /= std::accumulate(symbols.row(i).begin(), symbols.row(i).end(), 0.0);
    }
    add_rows("zeros", shape, hmmkit::Model{discrete.initial(), cycle, hmmkit::Discrete<double>{symbols}},
             random);
  }
  constexpr Index states = 90'000;
  add_chain("ring", states, 3, [](Index i, Index k) { return i + states + k - 1; }, random);
  add_chain(
      "random_links", states, 6,
      [&](Index i, Index k) { return k == 0 ? i + 1 : static_cast<Index>(random() >> 32U); }, random);
  add_incomplete_rows(4, 5, random);
  add_incomplete_rows(40, 5, random);
  add_incomplete_rows(40, 20, random);
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
}

// The ranking of candidate fits when states collapse or have few observations.
#include <hmmkit/hmmkit.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <utility>
#include <vector>

#include "support/catch.hpp"
#include "support/models.hpp"
#include "support/regimes.hpp"

namespace test_ranking {

using namespace support;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using hmmkit::choose_states;
using hmmkit::fit;
using Gaussian = hmmkit::Gaussian<double>;
using Emitter = std::function<double(RegimeGenerator&, int state, Index step, Index column)>;

struct Scenario {
  std::size_t step_count = 450;
  int regime_count = 2;
  Index column_count = 1;
  Index extra_state_count = 0;
};

/// Checks that a default fit, and then `choose_states` with a range that includes one extra state, recover
/// the regimes.
template <class Emission>
void check_regimes(const Scenario& scenario, const Emitter& emit) {
  const Index states = scenario.regime_count + scenario.extra_state_count;
  for (const int seed : {1, 2, 3}) {
    CAPTURE(seed);
    RegimeGenerator random{seed};
    const std::vector<int> path = random.draw_path(scenario.step_count, scenario.regime_count);
    const MatrixXd data =
        RegimeGenerator::generate_data(path, scenario.column_count, std::bind_front(emit, std::ref(random)));
    const auto model = seed == 1 ? choose_states<Emission>(data, {1, states + 1}).best().model
                                 : fit<Emission>(data, {.states = states}).model;
    REQUIRE(model.states() == states);
    CHECK(compute_accuracy(model, data, path) >= 0.95);
  }
}

/// State 0 is constant at `constant_value`, and state 1 is Gaussian.
Emitter make_constant_regime_emitter(double constant_value, double mean, double standard_deviation) {
  return [=](RegimeGenerator& random, int state, Index /*step*/, Index /*column*/) {
    return state == 0 ? constant_value : mean + standard_deviation * random.draw_normal();
  };
}

TEST_CASE("choose_states assigns one state to each of two constant levels") {
  const MatrixXd data = VectorXd{{0, 0, 0, 0, 0, 5, 5, 5, 5, 5}};
  const auto fitted = choose_states<Gaussian>(data, {1, 4}).best();
  CHECK(fitted.model.emission().means() == MatrixXd{{0.0}, {5.0}});
  CHECK(fitted.floored);
  CHECK(fitted.flaws == 2);
}

TEST_CASE("fit recovers a constant regime under every continuous family") {
  const Emitter constant_regime = make_constant_regime_emitter(0.5, 18, 2);
  check_regimes<Gaussian>({}, constant_regime);
  check_regimes<hmmkit::Gaussian<float>>({}, constant_regime);
  check_regimes<hmmkit::StudentT<double>>({}, constant_regime);
  check_regimes<hmmkit::StudentT<double>>({.column_count = 2}, constant_regime);
  check_regimes<hmmkit::Gamma<double>>({}, constant_regime);
  check_regimes<hmmkit::LogNormal<double>>({}, constant_regime);
  check_regimes<hmmkit::Autoregressive<double>>({}, constant_regime);
  check_regimes<hmmkit::Mixture<Gaussian>>({}, constant_regime);
  check_regimes<hmmkit::VonMises<double>>({}, make_constant_regime_emitter(0, 2, 0.2));
  check_regimes<hmmkit::Exponential<double>>({}, [](RegimeGenerator& random, int state, Index, Index) {
    return -5 * state * std::log(random.draw_uniform());
  });
}

TEST_CASE("fit recovers a constant regime inside the range of the other regimes") {
  check_regimes<Gaussian>({}, make_constant_regime_emitter(0, 0, 1));
  check_regimes<Gaussian>({.step_count = 900, .regime_count = 3},
                          [](RegimeGenerator& random, int state, Index, Index) {
                            return state * state * state * random.draw_normal();
                          });
}

TEST_CASE("fit recovers a constant regime with missing values and a full covariance") {
  check_regimes<Gaussian>({.column_count = 2}, [](RegimeGenerator& random, int state, Index, Index) {
    return random.draw_uniform() < 0.1 ? NAN : state * (230 + 12 * random.draw_normal());
  });
}

TEST_CASE("fit recovers clipped and constant regimes") {
  check_regimes<Gaussian>({}, [](RegimeGenerator& random, int state, Index, Index) {
    return std::min(1023.0, 400 + 900 * state + 25 * random.draw_normal());
  });
  check_regimes<Gaussian>({}, [](RegimeGenerator&, int state, Index, Index) { return 2.0 * state - 1; });
  check_regimes<Gaussian>({.regime_count = 3}, [](RegimeGenerator&, int state, Index, Index) {
    return state == 2 ? 1000.0 : state;
  });
}

TEST_CASE("choose_states adds no spurious state if a constant regime covers most steps") {
  RegimeGenerator random{1};
  std::vector<int> path = random.draw_path(3000, 12);
  for (int& state : path) state = state == 1 ? 1 : 0;
  const MatrixXd data = RegimeGenerator::generate_data(
      path, 1, std::bind_front(make_constant_regime_emitter(0, 230, 12), std::ref(random)));
  const auto model = choose_states<Gaussian>(data, {1, 3}).best().model;
  CHECK(hmmkit::viterbi(model, data).states == path);
}

TEST_CASE("fit recovers a constant regime for any number of starts") {
  RegimeGenerator random{4};
  const std::vector<int> path = random.draw_path(500, 2);
  const MatrixXd data = RegimeGenerator::generate_data(
      path, 1, std::bind_front(make_constant_regime_emitter(0, 230, 12), std::ref(random)));
  for (const Index starts : {1, 4, 100})
    CHECK(hmmkit::viterbi(fit<Gaussian>(data, {.states = 2, .starts = starts}).model, data).states == path);
}

TEST_CASE("fit ranks a collapsed state on heaped or rounded values lower even with an extra state") {
  const Emitter heaped = [](RegimeGenerator& random, int state, Index, Index) {
    return state == 1 && random.draw_uniform() < 0.25 ? 4 : 2 + 2.2 * state + 0.35 * random.draw_normal();
  };
  const Emitter rounded = [](RegimeGenerator& random, int state, Index, Index) {
    return std::round(5 * state + random.draw_normal());
  };
  for (const Emitter& emit : {heaped, rounded}) {
    RegimeGenerator random{1};
    const std::vector<int> path = random.draw_path(600, 2);
    const MatrixXd data = RegimeGenerator::generate_data(path, 1, std::bind_front(emit, std::ref(random)));
    const auto selection = choose_states<Gaussian>(data, {2, 3});
    CHECK(compute_accuracy(selection.fits[0].model, data, path) >= 0.95);
    CHECK(selection.fits[0].sound);
    CHECK(selection.fits[1].sound);
  }
}

TEST_CASE("fit assigns a sentinel value to an extra state and recovers the regimes") {
  for (const double sentinel : {-9999.0, 2147483647.0, 1e20}) {
    CAPTURE(sentinel);
    const Emitter emit = [=](RegimeGenerator& random, int state, Index step, Index) {
      return step == 300 ? sentinel : 12 + 9 * state + 1.5 * random.draw_normal();
    };
    check_regimes<Gaussian>({.extra_state_count = 1}, emit);
    if (sentinel < 1e20) continue;
    check_regimes<Gaussian>({.column_count = 3, .extra_state_count = 1}, emit);
    check_regimes<hmmkit::Gaussian<float>>({.extra_state_count = 1}, emit);
    check_regimes<hmmkit::Gamma<double>>({.extra_state_count = 1}, emit);
  }
}

TEST_CASE("fit and baum_welch recover the variances of regimes 1e9 standard deviations apart") {
  RegimeGenerator random{1};
  const std::vector<int> path = random.draw_path(500, 2);
  const MatrixXd data = RegimeGenerator::generate_data(
      path, 1, [&](int state, Index, Index) { return 1e9 * state + random.draw_normal(); });
  const auto start = make_sticky_model(2, Gaussian::diagonal(VectorXd{{0, 1e9}}, VectorXd{{1e12, 1e12}}));
  for (const auto& fitted : {fit<Gaussian>(data, {.states = 2}), hmmkit::baum_welch(start, data)}) {
    CHECK(fitted.sound);
    CHECK((fitted.model.emission().variances().array() - 1).abs().maxCoeff() < 0.3);
  }
}

TEST_CASE("choose_states recovers a well-separated regime with under five steps per column") {
  for (const auto& [column_count, step_count] : {std::pair{1, 4}, {10, 40}, {20, 80}, {12, 10}}) {
    CAPTURE(column_count, step_count);
    RegimeGenerator random{column_count};
    std::vector<int> path(400);
    std::fill_n(path.begin() + 120, step_count, 1);
    const MatrixXd data = RegimeGenerator::generate_data(
        path, column_count, [&](int state, Index, Index) { return 10 * state + random.draw_normal(); });
    const auto fitted = choose_states<Gaussian>(data, {1, 3}).best();
    CHECK(hmmkit::viterbi(fitted.model, data).states == path);
    CHECK_FALSE(fitted.sound);
  }
}

/// A user-defined policy that delegates the M-step to a Gaussian, but takes no `Held`.
struct WrappedGaussian : Gaussian {
  static WrappedGaussian blank(Index states, hmmkit::DataSummary columns, const Options& options) {
    return {Gaussian::blank(states, columns, options)};
  }
  [[nodiscard]] WrappedGaussian updated(hmmkit::Block<const double> statistics,
                                        hmmkit::UpdateReport& report) const {
    return {Gaussian::updated(statistics, report)};
  }
};

TEST_CASE("fit ranks a collapsed state lower under a policy that cannot freeze parameters") {
  RegimeGenerator random{1};
  const MatrixXd data = RegimeGenerator::generate_data(
      random.draw_path(400, 2), 1,
      [&](int state, Index step, Index) { return step % 5 == 0 ? 1.0 : 3 * state + random.draw_normal(); });
  CHECK(fit<WrappedGaussian>(data, {.states = 2}).sound);
}

}  // namespace test_ranking

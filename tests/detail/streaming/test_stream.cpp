// What all streams share: the accepted observations, and their state after an exception.
#include <hmmkit/hmmkit.hpp>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <limits>
#include <random>
#include <type_traits>
#include <utility>

#include "support/catch.hpp"
#include "support/deviation.hpp"
#include "support/lattice_models.hpp"
#include "support/models.hpp"
#include "support/thrown.hpp"

namespace test_stream {

using namespace support;

/// Single steps of a built-in family, against the calls on full sequences.
template <class Model, class Steps>
void check_family(const Model& model, const Steps& steps) {
  hmmkit::Filter filter{model};
  hmmkit::FixedLagSmoother smoother{model, steps.rows()};
  hmmkit::OnlineViterbi decoder{model};
  Matrix filtered(steps.rows(), model.states());
  States path;
  for (Index t = 0; t < steps.rows(); ++t) {
    if constexpr (std::integral<typename Steps::Scalar>) {
      filter.push(steps(t, 0));
    } else {
      filter.push(steps.row(t));
    }
    if (t == 100) filter = hmmkit::Filter{model, filter.state()};
    filtered.row(t) = cast_to_real(filter.probabilities()).transpose();
    smoother.push(steps.row(t));
    std::ranges::copy(decoder.push(steps.row(t)).states, std::back_inserter(path));
  }
  std::ranges::copy(decoder.finish().states, std::back_inserter(path));
  CHECK(compute_deviation(filtered, hmmkit::filtered(model, steps).probabilities) <= 1e-11L);
  CHECK(compute_deviation(filter.log_likelihood(), hmmkit::log_likelihood(model, steps)) <= 1e-12L);
  CHECK(compute_deviation(smoother.finish().probabilities, hmmkit::posterior(model, steps).probabilities) <=
        1e-11L);
  CHECK(path == hmmkit::viterbi(model, steps).states);
}

TEST_CASE("streams match batch results with missing values and outliers and Autoregressive") {
  std::mt19937_64 random{2};
  const DiscreteModel discrete{
      Eigen::Vector3d{0.2, 0.3, 0.5},
      Eigen::Matrix3d{{0.83, 0.1, 0.07}, {0.03, 0.91, 0.06}, {0.11, 0.02, 0.87}},
      hmmkit::Discrete<double>{Eigen::MatrixXd{{0.71, 0.29, 0}, {0.13, 0.64, 0.23}, {1e-200, 0.19, 0.81}}}};
  auto symbols = draw(discrete, 600);
  symbols(40, 0) = hmmkit::missing;
  check_family(discrete, symbols);

  auto points = draw(make_sticky_gaussian_model(5), 600);
  points(7, 1) = std::nan("");
  points.row(50).setConstant(1e5);
  check_family(make_sticky_gaussian_model(5), points);
  CHECK(compute_deviation(hmmkit::Filter{make_sticky_gaussian_model(5)}.push({1.0, 2.0}),
                          hmmkit::log_likelihood(make_sticky_gaussian_model(5), Eigen::RowVector2d{1, 2})) <=
        1e-14L);

  using Autoregressive = hmmkit::Autoregressive<double>;
  Eigen::MatrixXd series = points.topRows(300);
  series.row(50).setZero();
  const auto fitted = hmmkit::fit<Autoregressive>(
      series, {.states = 2, .starts = 1, .max_iterations = 3, .emission = {.order = 2}});
  check_family(fitted.model, series);

  hmmkit::Filter filter{fitted.model};
  check_message<hmmkit::InvalidData>([&] { return filter.push(series); }, {"300 x 2", "push_block"});
  filter.push_block(series);
  auto state = filter.state();
  state.recent[1] = std::numeric_limits<double>::infinity();
  check_message<hmmkit::InvalidData>([&] { return hmmkit::Filter{fitted.model, state}; },
                                     {"recent[1] is inf"});
}

/// `invalid_block` fails at its last step. The stream must then match a copy to which it was never pushed.
template <class Error, class Stream, class Result>
void check_unchanged(Stream stream, const States& invalid_block, const Result& result) {
  for (const int symbol : {0, 1, 0}) stream.push(symbol);
  Stream unmodified_copy = stream;
  CHECK_THROWS_AS(stream.push_block(invalid_block), Error);
  CHECK_THROWS_AS(stream.push(invalid_block.back()), Error);
  CHECK(stream.steps() == 3);
  for (const int symbol : {1, 1, 0, 0})
    CHECK(result(stream.push(symbol)) == result(unmodified_copy.push(symbol)));
}

TEST_CASE("a rejected or impossible step leaves a stream unchanged") {
  const DiscreteModel model{Eigen::Vector2d{0.6, 0.4}, Eigen::Matrix2d{{0.7, 0.3}, {0.4, 0.6}},
                            hmmkit::Discrete<double>{Eigen::MatrixXd{{0.9, 0.1, 0}, {0.2, 0.8, 0}}}};
  const auto check = [&]<class Error>(std::type_identity<Error>, int last) {
    States invalid_block(700, 1);
    invalid_block.back() = last;
    check_unchanged<Error>(hmmkit::Filter{model}, invalid_block, [](double density) { return density; });
    check_unchanged<Error>(hmmkit::FixedLagSmoother{model, 2}, invalid_block,
                           [](const auto& rows) { return rows.probabilities(0, 0); });
    check_unchanged<Error>(hmmkit::OnlineViterbi{model}, invalid_block, [](const auto& released) {
      return std::pair{released.first, released.log_probability};
    });
  };
  check(std::type_identity<hmmkit::ImpossibleSequence>{}, 2);
  check(std::type_identity<hmmkit::InvalidData>{}, 3);

  hmmkit::Filter filter{model};
  filter.push(0);
  CHECK(capture_exception<hmmkit::ImpossibleSequence>([&] {
          return filter.push_block(States{1, 2, 1});
        }).step() == 2);
  check_message<hmmkit::InvalidData>([&] { return filter.push(States{0, 1}); }, {"2 values", "push_block"});
  CHECK(filter.push_block(States{}).log_densities.empty());
  check_message<hmmkit::InvalidData>(
      [&] { return hmmkit::Filter{make_sticky_discrete_model(3), filter.state()}; }, {"2 states"});
  auto state = filter.state();
  state.log_probabilities(0) = 1;
  check_message<hmmkit::InvalidData>([&] { return hmmkit::Filter{model, state}; }, {"sum to"});
  check_message<hmmkit::InvalidOption>([&] { return hmmkit::FixedLagSmoother{model, -1}; }, {"lag is -1"});
  check_message<hmmkit::InvalidOption>([&] { return hmmkit::OnlineViterbi{model, -1}; }, {"max_delay is -1"});
}

TEST_CASE("a stream remains usable after finish throws ImpossibleSequence") {
  const DiscreteModel model = DiscreteModel{Eigen::Vector2d{1, 0}, Eigen::Matrix2d{{0.5, 0.5}, {0, 1}},
                                            make_sticky_discrete_model(2).emission()}
                                  .with_final(Eigen::Vector2d{0, 1});
  hmmkit::OnlineViterbi decoder{model};
  hmmkit::FixedLagSmoother smoother{model, 5};
  CHECK(compute_deviation(hmmkit::filtered(model, States{0}).log_likelihood, std::log(0.7L)) <= 1e-15L);
  decoder.push(0);
  smoother.push(0);
  CHECK_THROWS_AS(decoder.finish(), hmmkit::ImpossibleSequence);
  CHECK_THROWS_AS(smoother.finish(), hmmkit::ImpossibleSequence);
  decoder.push(0);
  smoother.push(0);
  CHECK(std::ranges::equal(decoder.finish().states, States{1}));
  CHECK(compute_deviation(smoother.finish().probabilities, Eigen::Matrix2d::Identity()) <= 1e-15L);
}

}  // namespace test_stream

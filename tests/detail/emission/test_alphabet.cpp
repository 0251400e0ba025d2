// The alphabet that `fit` infers, and its effect on priors and parameter counts.
#include <hmmkit/hmmkit.hpp>

#include <cmath>

#include "support/catch.hpp"
#include "support/symbol_data.hpp"

namespace test_alphabet {

using namespace support;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using hmmkit::choose_states;
using hmmkit::fit;
using symbol_data::generate_symbols;
using Discrete = hmmkit::Discrete<double>;

TEST_CASE("Renaming symbols changes neither the parameter count nor the number of states") {
  const auto expected = choose_states<Discrete>(generate_symbols(1, VectorXd{{0, 1, 2, 3}}), {1, 3});
  for (const VectorXd& symbols : {VectorXd{{'A', 'C', 'G', 'T'}}, VectorXd{{7, 100'000, 0, 3}}}) {
    const MatrixXd data = generate_symbols(1, symbols);
    const auto selection = choose_states<Discrete>(data, {1, 3});
    const auto& best = selection.best();
    REQUIRE(best.model.states() == 2);
    CHECK(best.free_parameters == 1 + 2 + 2 * 3);
    CHECK(best.model.emission().symbols() == static_cast<Index>(symbols.maxCoeff()) + 1);
    CHECK(std::abs(best.log_likelihood - expected.best().log_likelihood) < 1e-3);
    CHECK(std::abs(best.log_likelihood - hmmkit::log_likelihood(best.model, data)) < 1e-9);
  }
}

TEST_CASE("prior.emission adds a pseudo-count to every symbol of a specified alphabet") {
  const MatrixXd data = VectorXd{{4, 1, 4}};
  const auto fitted =
      fit<Discrete>(data, {.states = 1, .prior = {.emission = 0.5}, .emission = {.symbols = 6}});
  CHECK((fitted.model.emission().probabilities() - MatrixXd{{1, 3, 1, 1, 5, 1}} / 12).norm() < 1e-15);
  const hmmkit::PseudoObservations pseudo_observations{MatrixXd{{2.0}}, MatrixXd{{1.0}}};
  const auto fitted_with_observations =
      fit<Discrete>(data, {.states = 1, .prior = {.observations = pseudo_observations}, .smoothing = 0});
  CHECK((fitted_with_observations.model.emission().probabilities() - MatrixXd{{0, 1, 1, 0, 2}} / 4).norm() <
        1e-15);
}

TEST_CASE("Unused symbols of an inferred alphabet get no more total pseudo-counts than the used ones") {
  const MatrixXd data = VectorXd{{1000, 1, 1000}};
  const auto fitted = fit<Discrete>(data, {.states = 1, .prior = {.emission = 1}});
  CHECK(std::abs(fitted.model.emission().probabilities()(0, 1000) - 3.0 / 7) < 1e-15);
}

TEST_CASE("Product treats symbol -1 as missing and counts no parameter for an all-missing column") {
  using Product = hmmkit::Product<hmmkit::Gaussian<double>, Discrete>;
  MatrixXd data{{0.1, 0}, {NAN, -1}, {0.2, 1}, {5.3, -1}, {5.1, 1}};
  CHECK(fit<Product>(data, {.states = 2}).steps == 4);
  data.col(1).setConstant(-1);
  CHECK(fit<Product>(data, {.states = 1}).free_parameters == 2);
}

TEST_CASE("Product counts free parameters only for the symbols that occur") {
  const MatrixXd data{{0.1, 900}, {0.4, 30}, {0.2, 900}, {0.3, 900}};
  const auto fitted =
      fit<hmmkit::Product<hmmkit::Gaussian<double>, Discrete>>(data, {.states = 1, .smoothing = 0});
  CHECK(fitted.free_parameters == 2 + 1);
  CHECK(fitted.model.emission().part<1>().probabilities()(0, 900) == 0.75);
}

TEST_CASE("A held-out symbol above the training maximum scores like any other unobserved symbol") {
  const MatrixXd training = generate_symbols(1, VectorXd{{1, 2, 3, 4}});
  MatrixXd held_out = generate_symbols(2, VectorXd{{1, 2, 3, 4}});
  held_out(40) = 0;
  const auto expected = choose_states<Discrete>(training, held_out, {1, 2});
  held_out(40) = 9;
  const auto selection = choose_states<Discrete>(training, held_out, {1, 2});
  CHECK(selection.chosen == 1);
  CHECK(std::abs(selection.scores[1] - expected.scores[1]) < 1e-3);
}

}  // namespace test_alphabet

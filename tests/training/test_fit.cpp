// `fit` on unlabelled data.
#include <hmmkit/hmmkit.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <random>
#include <utility>
#include <vector>

#include "support/catch.hpp"
#include "support/deviation.hpp"
#include "support/models.hpp"
#include "support/thrown.hpp"
#include "support/training_models.hpp"

namespace test_fit {

using namespace support;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using hmmkit::Covariance;
using hmmkit::fit;
using hmmkit::InvalidData;
using hmmkit::InvalidOption;
using hmmkit::Topology;
using training_models::compute_max_difference;
using training_models::draw_step_series;
using Discrete = hmmkit::Discrete<double>;
using Gaussian = hmmkit::Gaussian<double>;
using Symbols = std::vector<int>;

TEST_CASE("fit matches baum_welch from the true model and sorts the states by mean") {
  const auto true_model = make_sticky_gaussian_model(4);
  const MatrixXd data = -draw(true_model, 800);
  const auto fitted = fit<Gaussian>(data, {.states = 4});
  CHECK(fitted.log_likelihood > hmmkit::baum_welch(true_model, (-data).eval()).log_likelihood - 1e-3);
  CHECK(std::abs(fitted.log_likelihood - hmmkit::log_likelihood(fitted.model, data)) < 1e-9);
  CHECK(std::ranges::is_sorted(fitted.model.emission().means().col(0)));
  CHECK(std::ranges::is_sorted(fitted.history));
  CHECK(fitted.stop == hmmkit::Stop::converged);
  CHECK(fitted.sound);
}

TEST_CASE("fit recovers 12 clusters with one state each") {
  std::mt19937_64 random{1};
  std::normal_distribution<double> mean_distribution{0, 2};
  const MatrixXd means = MatrixXd::NullaryExpr(12, 5, [&] { return mean_distribution(random); });
  const GaussianModel true_model = make_sticky_model(12, Gaussian::diagonal(means, MatrixXd::Ones(12, 5)));
  const MatrixXd data = draw(true_model, 1500);
  const auto fitted = fit<Gaussian>(data, {.states = 12, .starts = 6, .emission = {Covariance::diagonal}});
  CHECK(fitted.log_likelihood > hmmkit::baum_welch(true_model, data).log_likelihood - 1e-2);
}

TEST_CASE("fit recovers states that differ only in variance or that alternate") {
  const GaussianModel unequal_variances =
      make_sticky_model(2, Gaussian::diagonal(MatrixXd::Zero(2, 1), MatrixXd{{1.0}, {9.0}}));
  const GaussianModel alternating{VectorXd{{1, 0}}, MatrixXd{{0.02, 0.98}, {0.98, 0.02}},
                                  Gaussian::diagonal(MatrixXd{{0.0}, {0.8}}, MatrixXd::Ones(2, 1))};
  for (const GaussianModel& true_model : {unequal_variances, alternating}) {
    const MatrixXd data = draw(true_model, 600);
    CHECK(fit<Gaussian>(data, {.states = 2}).log_likelihood >
          hmmkit::baum_welch(true_model, data).log_likelihood - 1e-3);
  }
}

TEST_CASE("fit is bitwise identical for any thread count and with a progress callback") {
  const MatrixXd data = draw(make_sticky_gaussian_model(3), 300);
  const auto baseline = fit<Gaussian>(data, {.states = 4, .seed = 5, .execution = {.threads = 1}});
  const auto multithreaded = fit<Gaussian>(
      data,
      {.states = 4, .seed = 5, .progress = [](const auto&) { return true; }, .execution = {.threads = 3}});
  CHECK(have_same_parameters(baseline.model, multithreaded.model));
  CHECK(baseline.history == multithreaded.history);
  CHECK(baseline.history != fit<Gaussian>(data, {.states = 4, .seed = 6}).history);
}

TEST_CASE("fit is equivariant under scaling and shifting of the columns") {
  const MatrixXd data = draw(make_sticky_gaussian_model(3), 300);
  const Eigen::Vector2d scale{1e-9, 3e7};
  const Eigen::RowVector2d shift{5e-7, -1e10};
  const MatrixXd transformed = (data * scale.asDiagonal()).rowwise() + shift;
  for (const Covariance type : {Covariance::full, Covariance::diagonal, Covariance::tied}) {
    const auto baseline = fit<Gaussian>(data, {.states = 3, .emission = {type}});
    const auto transformed_fit = fit<Gaussian>(transformed, {.states = 3, .emission = {type}});
    CHECK(baseline.model.emission().covariance_type() == type);
    CHECK(std::abs(transformed_fit.log_likelihood + 300 * std::log(scale.prod()) - baseline.log_likelihood) <
          1e-6);
    CHECK(compute_max_difference(transformed_fit.model.transition(), baseline.model.transition()) < 1e-6);
    CHECK(compute_max_difference((transformed_fit.model.emission().means().rowwise() - shift) *
                                     scale.cwiseInverse().asDiagonal(),
                                 baseline.model.emission().means()) < 1e-6);
  }
}

TEST_CASE("A constant or linearly dependent column does not change the other means of a fit") {
  const MatrixXd data = draw(make_sticky_gaussian_model(2), 300);
  const auto baseline = fit<Gaussian>(data, {.states = 2});
  for (const VectorXd& extra : {VectorXd{VectorXd::Constant(300, 7)}, VectorXd{data.col(0)},
                                VectorXd{data.col(0) - 2 * data.col(1)}}) {
    MatrixXd extended_data(300, 3);
    extended_data << data, extra;
    const auto fitted = fit<Gaussian>(extended_data, {.states = 2});
    CHECK(compute_max_difference(fitted.model.emission().means().leftCols(2),
                                 baseline.model.emission().means()) < 1e-3);
    CHECK(fitted.floored);
    CHECK_FALSE(fitted.sound);
  }
}

TEST_CASE("fit prefers a sound model to a higher-scoring collapsed one and flags unsound fits") {
  const auto collapsed_start =
      make_sticky_model(2, Gaussian::diagonal(MatrixXd{{1.5}, {1.5}}, MatrixXd{{1e-8}, {4.0}}));
  std::vector<double> overlapping_data = draw_step_series({{0, 100}, {1, 100}});
  for (std::size_t t = 0; t < overlapping_data.size(); t += 10) overlapping_data[t] = 1.5;
  const auto collapsed_fit = hmmkit::baum_welch(collapsed_start, overlapping_data);
  const auto fitted = fit<Gaussian>(overlapping_data, {.states = 2});
  REQUIRE(collapsed_fit.floored);
  CHECK(fitted.sound);
  CHECK(fitted.log_likelihood < collapsed_fit.log_likelihood);

  const auto small_sample_fit = fit<Gaussian>(draw_step_series({{0, 4}, {50, 4}}), {.states = 2});
  CHECK_FALSE(small_sample_fit.sound);
  CHECK_FALSE(small_sample_fit.floored);
}

TEST_CASE("fit gives unobserved events nonzero probability unless smoothing is 0") {
  const Symbols data{0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1};
  const auto fitted = fit<Discrete>(data, {.states = 2, .emission = {.symbols = 4}});
  CHECK(fitted.model.emission().symbols() == 4);
  CHECK(fitted.model.initial().minCoeff() > 0);
  CHECK(fitted.model.transition().minCoeff() > 0);
  CHECK(fitted.model.emission().probabilities().minCoeff() > 0);
  CHECK(std::abs(fitted.log_likelihood - std::log(std::pow(5.0 / 6, 5) / 6)) < 1e-6);
  CHECK(std::isfinite(
      hmmkit::log_likelihood(fit<hmmkit::Poisson<double>>(Symbols(9, 0), {.states = 1}).model, Symbols{3})));
  CHECK(fit<Discrete>(data, {.states = 2, .smoothing = 0, .emission = {4}})
            .model.emission()
            .probabilities()(0, 3) == 0);
}

TEST_CASE("fit with Topology::left_to_right preserves structural zeros and state order") {
  const std::vector<std::vector<double>> data{draw_step_series({{9, 60}, {0, 8}, {5, 10}, {-5, 20}}),
                                              draw_step_series({{9, 40}, {5, 9}, {-5, 10}}, 2)};
  const auto fitted = fit<Gaussian>(data, {.states = 4, .topology = Topology::left_to_right(1)});
  CHECK(compute_max_difference(fitted.model.emission().means(), MatrixXd{{9.0}, {0.0}, {5.0}, {-5.0}}) < 1);
  CHECK(fitted.model.initial() == VectorXd{{1, 0, 0, 0}});
  const MatrixXd allowed{{1, 1, 1, 0}, {0, 1, 1, 1}, {0, 0, 1, 1}, {0, 0, 0, 1}};
  CHECK(fitted.model.transition().cwiseSign() == allowed);
  CHECK(fitted.free_parameters == 5 + 8);
}

TEST_CASE("fit with Topology::mask assigns states in the order of the mask's cycle") {
  std::vector<std::pair<double, int>> levels(30);
  for (std::size_t k = 0; k < levels.size(); ++k) levels[k] = {-4.0 * static_cast<double>(k % 3), 6};
  const MatrixXd cycle{{1, 1, 0}, {0, 1, 1}, {1, 0, 1}};
  const auto fitted = fit<Gaussian>(draw_step_series(levels),
                                    {.states = 3, .topology = Topology::mask(cycle, VectorXd{{0, 1, 0}})});
  CHECK(fitted.model.transition().cwiseSign() == cycle);
  CHECK(compute_max_difference(fitted.model.emission().means(), MatrixXd{{-8.0}, {0.0}, {-4.0}}) < 0.5);
}

TEST_CASE("fit applies the options tied and prior and stationary") {
  const MatrixXd data = draw(make_sticky_gaussian_model(2), 200);
  const auto fitted =
      fit<Gaussian>(data, {.states = 3, .stationary = true, .tied = {{0, 2}}, .prior = {.stay = 1e6}});
  const auto& model = fitted.model;
  CHECK(model.emission().covariance(0) == model.emission().covariance(2));
  CHECK(model.transition().diagonal().minCoeff() > 0.999);
  CHECK(compute_max_difference(model.transition().transpose() * model.initial(), model.initial()) < 1e-14);
}

TEST_CASE("fit searches on a subsample of large data and converges on the full data") {
  const auto true_model = make_sticky_discrete_model(2);
  const Symbols data = draw_symbols(true_model, 60'000);
  int partial_count = 0;
  const auto count_partial_reports = [&](const hmmkit::Progress& progress) {
    partial_count += progress.partial ? 1 : 0;
    return true;
  };
  const auto fitted = fit<Discrete>(data, {.states = 2, .starts = 4, .progress = count_partial_reports});
  CHECK(partial_count > 0);
  CHECK(std::abs(fitted.log_likelihood - hmmkit::baum_welch(true_model, data).log_likelihood) < 1e-3);

  Symbols with_rare_symbols = data;
  for (std::size_t k = 0; k < 9; ++k) with_rare_symbols[7000 * k] = 4 + static_cast<int>(k);
  CHECK(std::isfinite(
      fit<Discrete>(with_rare_symbols, {.states = 2, .starts = 1, .smoothing = 0}).log_likelihood));

  const auto level_data = draw_step_series({{0, 3000}, {2, 50'000}, {1, 2000}});
  const auto left_to_right_fit =
      fit<Gaussian>(level_data, {.states = 3, .topology = Topology::left_to_right(), .starts = 4});
  CHECK(compute_max_difference(left_to_right_fit.model.emission().means(), MatrixXd{{0.0}, {2.0}, {1.0}}) <
        0.1);

  const auto cancelled =
      fit<Discrete>(data, {.states = 2, .starts = 4, .progress = [](const auto&) { return false; }});
  CHECK(std::abs(cancelled.log_likelihood - hmmkit::log_likelihood(cancelled.model, data)) < 1e-7);
}

TEST_CASE("A cancelled fit returns the incumbent model") {
  const MatrixXd data = draw(make_sticky_gaussian_model(3), 300);
  std::vector<hmmkit::Progress> reports;
  const auto cancel_at_second_report = [&](const hmmkit::Progress& progress) {
    reports.push_back(progress);
    return reports.size() < 2;
  };
  const auto fitted = fit<Gaussian>(data, {.states = 3, .progress = cancel_at_second_report});
  REQUIRE(reports.size() == 2);
  CHECK(reports[0].candidates > reports[1].candidates);
  CHECK(fitted.stop == hmmkit::Stop::cancelled);
  CHECK(fitted.log_likelihood == reports[1].log_likelihood);
}

TEST_CASE("fit rejects invalid data and options with messages that name the cause") {
  using Series = std::vector<double>;
  const auto check_data_rejected = [](const auto& data, const Substrings& expected_substrings) {
    check_message<InvalidData>([&] { return fit<Gaussian>(data, {.states = 3}); }, expected_substrings);
  };
  check_data_rejected(Series{1, 2}, {"2 usable observations", "3 states"});
  check_data_rejected(Series{1, NAN, NAN, 2}, {"2 usable observations"});
  check_data_rejected(Series{}, {"no steps"});
  check_data_rejected(Series{1, 2, 3, HUGE_VAL, 4}, {"step 3", "inf"});
  check_data_rejected(Series{1e200, -1e200, 0}, {"column 0", "overflows double"});
  check_data_rejected(Series{1e-200, -1e-200, 0}, {"column 0", "underflows double"});
  check_data_rejected(MatrixXd{MatrixXd::Random(3, 50)}, {"transposed"});
  check_message<InvalidData>([] { return fit<Discrete>(Symbols{0, 5}, {.states = 1, .emission = {3}}); },
                             {"step 1", "5"});
  check_message<InvalidData>([] { return fit<Discrete>(Symbols{0, 2'000'000'000}, {.states = 1}); },
                             {"alphabet"});

  const auto check_options_rejected = [](const hmmkit::FitOptions<Gaussian>& options,
                                         const Substrings& expected_substrings) {
    check_message<InvalidOption>([&] { return fit<Gaussian>(Series{1, 2, 3}, options); },
                                 expected_substrings);
  };
  check_options_rejected({}, {"states is 0"});
  check_options_rejected({.states = 2, .starts = -1}, {"starts"});
  check_options_rejected({.states = 2, .topology = Topology::mask(MatrixXd::Ones(3, 3))}, {"3 x 3", "2"});
  check_options_rejected({.states = 2, .topology = Topology::mask(MatrixXd{{1, 1}, {0, 0}})},
                         {"row 1 of transitions is all zero"});
  check_options_rejected({.states = 2, .topology = Topology::left_to_right(), .stationary = true},
                         {"stationary"});
}

TEST_CASE("A constant column with a missing value does not change the other means of a fit") {
  const std::vector<double> series = draw_step_series({{0, 10}, {6, 10}, {0, 10}, {6, 10}});
  const auto baseline = fit<Gaussian>(series, {.states = 2});
  MatrixXd data(40, 2);
  data << Eigen::Map<const VectorXd>(series.data(), 40), VectorXd::Constant(40, 0.1);
  data(3, 1) = hmmkit::missing_as<double>;
  const hmmkit::Model initial_model{Eigen::Vector2d{0.5, 0.5}, Eigen::Matrix2d{{0.9, 0.1}, {0.1, 0.9}},
                                    Gaussian::full(MatrixXd{{0, 0}, {6, 0}}, {2, MatrixXd::Identity(2, 2)})};
  for (const auto& fitted :
       {fit<Gaussian>(data, {.states = 2}), fit<Gaussian>(data, {.states = 2, .starts = 1}),
        hmmkit::baum_welch(initial_model, data)}) {
    CHECK(compute_max_difference(fitted.model.emission().means().col(0), baseline.model.emission().means()) <
          1e-3);
    CHECK(compute_max_difference(fitted.model.emission().means().col(1), VectorXd::Constant(2, 0.1)) < 1e-3);
    CHECK(fitted.floored);
  }
}

TEST_CASE("fit is deterministic for the same data and seed") {
  const auto data = support::draw(support::make_sticky_gaussian_model(2), 400);
  const auto fit_model = [&] { return hmmkit::fit<Gaussian>(data, {.states = 3, .seed = 5}).model; };
  CHECK(support::have_same_parameters(fit_model(), fit_model()));
}

TEST_CASE("fit on constant data gives variance 1 and sets floored") {
  const std::vector<double> data(100, 3.7);
  const auto fit = hmmkit::fit<Gaussian>(data, {.states = 2});
  CHECK(fit.floored);
  for (const int state : {0, 1}) {
    CHECK(compute_deviation(fit.model.emission().means()(state, 0), 3.7) <= 1e-14L);
    CHECK(compute_deviation(fit.model.emission().covariance(state)(0, 0), 1) <= 1e-14L);
  }
}

}  // namespace test_fit

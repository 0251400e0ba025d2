// In `float`, a state that lags by more than 2^24 binary exponents and then recovers. Expected values come
// from the log-space recursions of `Lattice`, in `long double`.
#include <hmmkit/hmmkit.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>
#include <random>
#include <vector>

#include "support/catch.hpp"
#include "support/deviation.hpp"
#include "support/lattice.hpp"
#include "support/tunings.hpp"

namespace test_extended_sweep {

using namespace support;
using Eigen::MatrixXf;
using Eigen::VectorXf;
using Precomputed = hmmkit::Precomputed<float>;

// Both are absolute. Without an extended range, the errors here are 1 or more.
constexpr Real probability_tolerance = 2e-4L;
constexpr Real log_tolerance = 0.01L;

/// Two classes of states that cannot reach each other. The second loses `gap` at each of `gap_steps` steps,
/// and regains it at as many steps after `equal_steps` in which the classes score alike.
struct Scenario {
  Index class_size;
  float gap;
  Index gap_steps;
  Index equal_steps;
};

constexpr std::array<Scenario, 6> scenarios{{{1, 2e4F, 1500, 50},
                                             {2, 2e4F, 1500, 200},
                                             {9, 1e6F, 100, 100},
                                             {2, 1e11F, 1, 300},
                                             {3, 3e7F, 1, 5},
                                             {2, 90, 600, 10}}};

struct LagProblem {
  explicit LagProblem(const Scenario& scenario)
      : states{2 * scenario.class_size},
        initial{VectorXf::Constant(states, 1 / static_cast<float>(states))},
        transition{MatrixXf::Zero(states, states)},
        scores(2 * scenario.gap_steps + scenario.equal_steps + 20, states) {
    const Index size = scenario.class_size;
    std::mt19937 engine{1};
    const auto draw_uniform = [&] { return static_cast<float>(engine() % 100'000 + 1) / 100'000; };
    MatrixXf block = MatrixXf::NullaryExpr(size, size, draw_uniform);
    for (Index i = 0; i < size; ++i) block.row(i) /= block.row(i).sum();
    transition.topLeftCorner(size, size) = transition.bottomRightCorner(size, size) = block;
    scores.leftCols(size) = -3 * MatrixXf::NullaryExpr(scores.rows(), size, draw_uniform);
    scores.rightCols(size) = scores.leftCols(size);
    scores.block(10, size, scenario.gap_steps, size).array() -= scenario.gap;
    const Index recovery = 10 + scenario.gap_steps + scenario.equal_steps;
    // The same scores with the classes exchanged, so that both end with comparable probabilities.
    scores.block(recovery, 0, scenario.gap_steps, size) = scores.block(10, size, scenario.gap_steps, size);
    scores.block(recovery, size, scenario.gap_steps, size) = scores.block(10, 0, scenario.gap_steps, size);
    scores.block(recovery - 3, size, 3, size).array() += 0.25F;

    lattice = {apply_log(initial.cast<Real>()),
               {apply_log(transition.cast<Real>())},
               scores.cast<Real>(),
               Vector::Zero(states)};
    log_alpha = lattice.forward();
    log_beta = lattice.backward();
    filtered = compute_softmax(log_alpha);
    posterior = compute_softmax(log_alpha + log_beta);
    log_likelihood = log_total(log_alpha.row(scores.rows() - 1));
    best_score = lattice.compute_best_score();
  }

  [[nodiscard]] auto make_dense_model() const {
    return hmmkit::Model{initial, transition, Precomputed{states}};
  }

  [[nodiscard]] Matrix compute_pairs(Index step) const {
    Matrix logs = lattice.get_log_transition(0);
    logs.colwise() += log_alpha.row(step).transpose();
    logs.rowwise() += lattice.log_emission.row(step + 1) + log_beta.row(step + 1);
    return apply_exp(logs.array() - log_likelihood);
  }

  [[nodiscard]] Matrix compute_counts() const {
    Matrix counts = Matrix::Zero(states, states);
    for (Index step = 0; step + 1 < scores.rows(); ++step) counts += compute_pairs(step);
    return counts;
  }

  Index states;
  VectorXf initial;
  MatrixXf transition;
  MatrixXf scores;
  Lattice lattice;
  Matrix log_alpha;
  Matrix log_beta;
  Matrix filtered;
  Matrix posterior;
  Real log_likelihood;
  Real best_score;
};

void check_log(Real actual, Real expected) { CHECK(std::abs(actual - expected) <= log_tolerance); }

/// Calls `check(problem)` for each scenario.
void for_each_problem(const auto& check) {
  for (const Scenario& scenario : scenarios) {
    CAPTURE(scenario.class_size, scenario.gap, scenario.gap_steps);
    check(LagProblem{scenario});
  }
}

/// Calls `check(problem, model, data)` for each scenario, with dense, sparse and time-varying transitions.
void for_each_model(const auto& check) {
  for_each_problem([&](const LagProblem& problem) {
    check(problem, problem.make_dense_model(), problem.scores);
    const Eigen::SparseMatrix<float> sparse = problem.transition.sparseView();
    check(problem, hmmkit::Model{problem.initial, sparse, Precomputed{problem.states}}, problem.scores);
    const hmmkit::StepTransition<float> varying{problem.states,
                                                [&](Index) -> const MatrixXf& { return problem.transition; }};
    check(problem, hmmkit::Model{problem.initial, varying, Precomputed{problem.states}}, problem.scores);
  });
}

/// Calls `check(execution)` for unchunked and chunked sequences, in each lane layout.
void for_each_execution(const auto& check) {
  for (const Tuning& tuning :
       std::vector<Tuning>{{},
                           {.chunk_length = unlimited_chunk_length, .lanes = Lanes::many},
                           {.chunk_length = 37, .overlap = 0, .lanes = Lanes::many},
                           {.chunk_length = 23, .overlap = 9, .lanes = Lanes::one},
                           {.chunk_length = 61, .overlap = 40, .lanes = Lanes::many}}) {
    INFO(format_tuning(tuning));
    hmmkit::Workspace workspace{tuning};
    check(hmmkit::Execution{.workspace = &workspace});
  }
}

TEST_CASE("likelihoods and state probabilities in float are exact for a lagging state") {
  for_each_model([](const LagProblem& problem, const auto& model, const auto& data) {
    for_each_execution([&](const hmmkit::Execution& execution) {
      check_log(hmmkit::log_likelihood(model, data, execution), problem.log_likelihood);
      const auto forward = hmmkit::forward(model, data, execution);
      const auto backward = hmmkit::backward(model, data, execution);
      check_log(backward.log_likelihood, problem.log_likelihood);
      CHECK(compute_deviation(forward.log_alpha, problem.log_alpha) <= 1e-6L);
      CHECK(compute_deviation(backward.log_beta, problem.log_beta) <= 1e-6L);
      CHECK(compute_deviation(hmmkit::filtered(model, data, execution).probabilities, problem.filtered) <=
            probability_tolerance);
      CHECK(compute_deviation(hmmkit::posterior(model, data, execution).probabilities, problem.posterior) <=
            probability_tolerance);
    });
  });
}

TEST_CASE("pairwise posteriors and expected counts in float are exact for a lagging state") {
  for_each_model([](const LagProblem& problem, const auto& model, const auto& data) {
    const Matrix counts = problem.compute_counts();
    for_each_execution([&](const hmmkit::Execution& execution) {
      const Index step = problem.scores.rows() / 2;
      CHECK(compute_deviation(MatrixXf{hmmkit::pairwise(model, data, execution).at(step)},
                              problem.compute_pairs(step)) <= probability_tolerance);
      CHECK(compute_deviation(Eigen::MatrixXd{hmmkit::expectation(model, data, execution).transitions},
                              counts) <= probability_tolerance);
    });
  });
}

TEST_CASE("gradients and forecasts in float are exact for a lagging state") {
  for_each_problem([](const LagProblem& problem) {
    const auto model = problem.make_dense_model();
    const auto gradient = hmmkit::gradient(model, problem.scores, {.scores = true});
    CHECK(compute_deviation(gradient.scores, problem.posterior) <= probability_tolerance);
    CHECK(compute_deviation(gradient.initial, problem.posterior.row(0).transpose() * problem.states) <=
          probability_tolerance);
    const Matrix transition = problem.transition.cast<Real>();
    const Matrix counts =
        (transition.array() > 0).select(gradient.transition.cast<Real>().cwiseProduct(transition), 0);
    CHECK(compute_deviation(counts, problem.compute_counts()) <= probability_tolerance);
    CHECK(compute_deviation(hmmkit::forecast(model, problem.scores, 1).probabilities,
                            Matrix{problem.filtered.bottomRows(1) * transition}) <= probability_tolerance);
  });
}

TEST_CASE("viterbi and best_paths in float are exact for a lagging state") {
  for_each_model([](const LagProblem& problem, const auto& model, const auto& data) {
    for_each_execution([&](const hmmkit::Execution& execution) {
      const auto best = hmmkit::viterbi(model, data, execution);
      check_log(best.log_probability, problem.best_score);
      check_log(problem.lattice.score(best.states), problem.best_score);
      const auto ranked = hmmkit::best_paths(model, data, 5, execution);
      CHECK(ranked.front().states == best.states);
      for (const auto& path : ranked) check_log(path.log_probability, problem.lattice.score(path.states));

      const auto trellis = hmmkit::viterbi_trellis(model, data, execution);
      States traced = best.states;
      for (Index step = std::ssize(traced) - 1; step > 0; --step)
        traced.data()[step - 1] = trellis.predecessors(step, traced.data()[step]);
      check_log(problem.lattice.score(traced), problem.best_score);
      CHECK(compute_deviation(trellis.log_delta.bottomRows(1).maxCoeff(), problem.best_score) <= 1e-6L);
    });
  });
}

TEST_CASE("sample_paths in float draws a lagging class with its posterior probability") {
  for_each_problem([](const LagProblem& problem) {
    constexpr Index path_count = 400;
    std::mt19937_64 engine{1};
    Real second_class_count = 0;
    for (const auto& path :
         hmmkit::sample_paths(problem.make_dense_model(), problem.scores, path_count, engine)) {
      check_log(path.log_probability, problem.lattice.score(path.states));
      second_class_count += path.states.front() >= problem.states / 2 ? 1 : 0;
    }
    const Real expected = problem.posterior.row(0).tail(problem.states / 2).sum();
    CHECK(std::abs(second_class_count / path_count - expected) <= 0.1L);  // four standard errors
  });
}

TEST_CASE("streams in float are exact for a lagging state") {
  for_each_model([](const LagProblem& problem, const auto& model, const auto& data) {
    const Index step_count = data.rows();
    for (const Index block_size : {Index{1}, Index{97}}) {
      CAPTURE(block_size);
      hmmkit::Filter filter{model};
      hmmkit::FixedLagSmoother smoother{model, step_count};
      hmmkit::OnlineViterbi decoder{model};
      States path;
      for (Index first = 0; first < step_count; first += block_size) {
        const auto block = data.middleRows(first, std::min(block_size, step_count - first));
        if (block_size == 1) {
          filter.push(data.row(first));
        } else {
          filter.push_block(block);
          filter = hmmkit::Filter{model, filter.state()};
        }
        smoother.push_block(block);
        for (const int state : decoder.push_block(block).states) path.push_back(state);
      }
      check_log(filter.log_likelihood(), problem.log_likelihood);
      CHECK(compute_deviation(filter.probabilities().transpose(), problem.filtered.bottomRows(1)) <=
            probability_tolerance);
      CHECK(compute_deviation(smoother.finish().probabilities, problem.posterior) <= probability_tolerance);
      const auto remainder = decoder.finish();
      path.insert(path.end(), remainder.states.begin(), remainder.states.end());
      check_log(remainder.log_probability, problem.best_score);
      check_log(problem.lattice.score(path), problem.best_score);
    }
  });
}

TEST_CASE("log-weights of -1e8 in initial or transition or final absorb no score in float") {
  constexpr float tiny_log_weight = -1e8F;
  constexpr float log_zero = -std::numeric_limits<float>::infinity();
  const auto check = [](const VectorXf& log_initial, const MatrixXf& log_transition, const MatrixXf& scores,
                        const VectorXf& log_final) {
    const auto model =
        hmmkit::Model{hmmkit::from_logs, log_initial, log_transition, Precomputed{3}}.with_final(
            hmmkit::from_logs, log_final);
    const Lattice lattice{
        log_initial.cast<Real>(), {log_transition.cast<Real>()}, scores.cast<Real>(), log_final.cast<Real>()};
    const PathSums expected{lattice};
    const auto best = hmmkit::viterbi(model, scores);
    CHECK(best.states == expected.paths.front().states);
    check_log(best.log_probability, expected.paths.front().log_probability);
    check_log(hmmkit::log_likelihood(model, scores), expected.log_likelihood);
    CHECK(compute_deviation(hmmkit::posterior(model, scores).probabilities, expected.posterior) <=
          probability_tolerance);
  };
  const VectorXf uniform = VectorXf::Constant(3, -std::log(3.0F));
  const MatrixXf identity{{0, log_zero, log_zero}, {log_zero, 0, log_zero}, {log_zero, log_zero, 0}};
  const MatrixXf scores{{-0.3F, -1, -0.5F}, {log_zero, -0.2F, -0.1F}};
  check(VectorXf{{0, tiny_log_weight, tiny_log_weight}}, identity, scores, VectorXf::Zero(3));
  check(uniform,
        MatrixXf{
            {0, tiny_log_weight, log_zero}, {0, log_zero, tiny_log_weight}, {0, log_zero, tiny_log_weight}},
        MatrixXf{{-0.7F, -1, -0.5F}, {log_zero, -0.2F, -0.1F}}, VectorXf::Zero(3));
  check(uniform, identity, scores, VectorXf{{0, tiny_log_weight, tiny_log_weight}});
  check(VectorXf{{0.2F, 0.3F, 0.5F}}.array().log(), MatrixXf::Constant(3, 3, -std::log(3.0F)),
        MatrixXf{{0, tiny_log_weight, tiny_log_weight}}, VectorXf{{log_zero, 0, 0}});
}

TEST_CASE("a Gaussian state in float recovers from a lag of 30000 steps") {
  // With identity transitions there are two paths. Each 0 favours state 0 by 450, and each 30 state 1.
  const hmmkit::Model model{VectorXf{{0.5, 0.5}}, MatrixXf{{1, 0}, {0, 1}},
                            hmmkit::Gaussian<float>::diagonal(VectorXf{{0, 30}}, VectorXf{{1, 1}})};
  std::vector<float> series(30'000, 0);
  series.resize(60'001, 30);
  const double expected = -450.0 * 30'000 - 60'001 * std::log(2 * std::numbers::pi) / 2 - std::log(2);
  // The emission rounds each of 30,000 scores near -451 by up to 2^-16.
  CHECK(std::abs(hmmkit::log_likelihood(model, series) - expected) < 1);
  CHECK(std::abs(hmmkit::viterbi(model, series).log_probability - expected) < 1);
  CHECK(hmmkit::posterior(model, series).probabilities.col(1).minCoeff() > 0.99F);
  hmmkit::Filter filter{model};
  for (std::size_t step = 0; step < 59'999; ++step) filter.push(series[step]);
  CHECK(filter.probabilities()(0) > 0.99F);
}

}  // namespace test_extended_sweep

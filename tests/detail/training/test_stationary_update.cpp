// The M-step with a stationary initial distribution, against a derivative-free optimiser.
#include <hmmkit/hmmkit.hpp>

#include <Eigen/LU>
#include <cmath>
#include <random>
#include <vector>

#include "support/catch.hpp"

namespace test_stationary_update {

using Eigen::MatrixXd;
using Eigen::VectorXd;
using hmmkit::Index;

double compute_score(const MatrixXd& transition, const VectorXd& initial_counts, const MatrixXd& counts) {
  const Index size = transition.rows();
  // By the Markov chain tree theorem, the stationary probabilities are proportional to principal minors.
  Eigen::Matrix<long double, 4, 4> laplacian = Eigen::Matrix<long double, 4, 4>::Identity();
  for (Index i = 0; i < size; ++i) {
    laplacian(i, i) = 0;
    for (Index j = 0; j < size; ++j) {
      if (j != i) laplacian(i, i) -= laplacian(i, j) = -transition(i, j);
    }
  }
  long double score = 0;
  long double total = 0;
  for (Index i = 0; i < size; ++i) {
    auto reduced = laplacian;
    reduced.row(i).setZero();
    reduced(i, i) = 1;
    total += reduced.determinant();
    score += initial_counts(i) > 0 ? initial_counts(i) * std::log(reduced.determinant()) : 0;
    for (Index j = 0; j < size; ++j)
      score += counts(i, j) > 0 ? counts(i, j) * std::log(transition(i, j)) : 0;
  }
  return static_cast<double>(score - initial_counts.sum() * std::log(total));
}

/// A pattern search that moves probability between two entries of a row.
double search_maximum(MatrixXd transition, const VectorXd& initial_counts, const MatrixXd& counts,
                      Index first_free_row) {
  const Index size = transition.rows();
  double best = compute_score(transition, initial_counts, counts);
  for (int halving = 0; halving < 20; ++halving) {
    bool has_improved = true;
    for (int sweep = 0; has_improved && sweep < 30; ++sweep) {
      has_improved = false;
      for (Index move = first_free_row * size * size; move < size * size * size; ++move) {
        MatrixXd trial = transition;
        double& from = trial(move / size / size, move / size % size);
        double& to = trial(move / size / size, move % size);
        const double amount = std::min(std::ldexp(0.25, -halving), from - 1e-7);
        if (amount <= 0 || to == 0) continue;
        from -= amount;
        to += amount;
        const double score = compute_score(trial, initial_counts, counts);
        if (!(score > best)) continue;
        best = score;
        transition = trial;
        has_improved = true;
      }
    }
  }
  return best;
}

TEST_CASE("a stationary fit updates a row without counts") {
  const hmmkit::Model start{VectorXd{{0.5, 0.5}}, MatrixXd{{0.8, 0.2}, {0.2, 0.8}},
                            hmmkit::Discrete<double>{MatrixXd{{1, 0}, {0, 1}}}};
  const std::vector data{1, 0};
  CHECK(std::abs(hmmkit::baum_welch(start, data, {.stationary = true}).log_likelihood + std::log(2)) < 1e-8);
  // With row 0 frozen, the likelihood 0.2 p / (0.2 + p) is highest at p = transition(1, 0) = 1.
  const auto frozen = hmmkit::baum_welch(start, data, {.stationary = true, .frozen = {{"transition", {0}}}});
  CHECK(frozen.model.transition().row(0) == start.transition().row(0));
  CHECK(std::abs(frozen.log_likelihood + std::log(6)) < 1e-8);
}

TEST_CASE("the stationary M-step reaches interior and boundary maxima") {
  std::mt19937_64 engine{1};
  const auto draw_uniform = [&] { return hmmkit::detail::draw_uniform(engine); };
  for (int trial = 0; trial < 120; ++trial) {
    CAPTURE(trial);
    const Index size = 2 + trial % 3;
    const double initial_weight = std::pow(10.0, trial / 3 % 5);
    const Index first_free_row = trial % 7 == 0 ? 1 : 0;
    MatrixXd start(size, size);
    MatrixXd counts(size, size);
    VectorXd initial_counts(size);
    for (double& value : start.reshaped()) value = std::pow(draw_uniform(), 4) + 1e-4;
    for (double& value : counts.reshaped()) value = draw_uniform() < 0.5 ? 0 : 10 * draw_uniform();
    for (double& value : initial_counts) value = draw_uniform() < 0.25 ? 0 : initial_weight * draw_uniform();
    if (trial % 4 == 0) counts.row(size - 1).setZero();
    if (trial % 11 == 0) start(1, 1) = counts(1, 1) = 0;
    start.array().colwise() /= start.rowwise().sum().array().eval();
    std::vector<bool> frozen_rows(static_cast<std::size_t>(size));
    frozen_rows[0] = first_free_row > 0;

    MatrixXd result = start;
    hmmkit::detail::StationaryMaximizer<double>{initial_counts.data(), counts, frozen_rows}.maximize_score(
        result);
    CHECK(((result.array() > 0) == (start.array() > 0)).all());
    CHECK(result.topRows(first_free_row) == start.topRows(first_free_row));
    const double score = compute_score(result, initial_counts, counts);
    CHECK(search_maximum(start, initial_counts, counts, first_free_row) - score < 1e-6);
    CHECK(search_maximum(result, initial_counts, counts, first_free_row) - score < 1e-6);
  }
}

}  // namespace test_stationary_update

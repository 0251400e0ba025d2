// The stationary distribution and dwell times.
#include <hmmkit/hmmkit.hpp>

#include <cmath>
#include <random>
#include <vector>

#include "support/catch.hpp"
#include "support/deviation.hpp"
#include "support/models.hpp"
#include "support/thrown.hpp"

namespace test_stationary {

using namespace support;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using Triplets = std::vector<Eigen::Triplet<double, Index>>;

template <class Transition>
auto make_chain(const Transition& transition) {
  const Index states = transition.rows();
  return hmmkit::Model{VectorXd{VectorXd::Unit(states, 0)}, transition,
                       hmmkit::Discrete<double>{MatrixXd::Ones(states, 1)}};
}

/// Adds to `arcs` the self-loops that make each row sum to 1.
auto make_sparse_chain(Index states, Triplets arcs) {
  VectorXd self_loop_probabilities = VectorXd::Ones(states);
  for (const auto& arc : arcs) self_loop_probabilities(arc.row()) -= arc.value();
  for (Index i = 0; i < states; ++i) arcs.emplace_back(i, i, self_loop_probabilities(i));
  Eigen::SparseMatrix<double, Eigen::RowMajor> transition(states, states);
  transition.setFromTriplets(arcs.begin(), arcs.end());
  return make_chain(transition);
}

TEST_CASE("stationary_distribution and dwell_times match the closed form for small chains") {
  const auto compute_stationary = [](const MatrixXd& transition) {
    return hmmkit::stationary_distribution(make_chain(transition));
  };
  CHECK(compute_stationary(MatrixXd::Ones(1, 1)) == MatrixXd::Ones(1, 1));
  CHECK(compute_deviation(compute_stationary(MatrixXd{{0.9, 0.1}, {0.3, 0.7}}), make_column({0.75, 0.25})) <=
        1e-15L);
  CHECK(compute_deviation(compute_stationary(MatrixXd{{0, 1, 0}, {0.5, 0, 0.5}, {0, 1, 0}}),
                          make_column({0.25, 0.5, 0.25})) <= 1e-15L);
  CHECK(compute_deviation(compute_stationary(MatrixXd{{0.9, 0, 0.1}, {0.2, 0.7, 0.1}, {0.3, 0, 0.7}}),
                          make_column({0.75, 0, 0.25}), 0) <= 1e-15L);
  CHECK(compute_deviation(compute_stationary(MatrixXd{{0.5, 0.5}, {0, 1}}), make_column({0, 1})) <= 0);
  check_message<hmmkit::InvalidModel>(
      [&] { return compute_stationary(MatrixXd{{0.5, 0.2, 0.3}, {0, 1, 0}, {0, 0, 1}}); },
      {"not unique", "state 1", "state 2"});

  const MatrixXd logs{{0, -2000}, {-2000 + std::log(3), 0}};
  const DiscreteModel slow_mixing{hmmkit::from_logs, VectorXd{{0.0, -1000.0}}, logs,
                                  hmmkit::Discrete<double>{MatrixXd::Ones(2, 1)}};
  CHECK(compute_deviation(hmmkit::stationary_distribution(slow_mixing), make_column({0.75, 0.25})) <= 1e-12L);

  CHECK(compute_deviation(
            hmmkit::dwell_times(make_chain(MatrixXd{{0.9, 0.1, 0}, {1e-30, 1, 1e-30}, {0, 0, 1}})),
            make_column({10, 5e29L, infinity})) <= 1e-15L);
}

TEST_CASE("stationary_distribution matches the limit of matrix powers or throws if it is not unique") {
  std::mt19937_64 random{5};
  int unique_count = 0;
  for (Index trial = 0; trial < 300; ++trial) {
    const Index states = 2 + trial % 9;
    MatrixXd transition = MatrixXd::Identity(states, states);
    for (double& entry : transition.reshaped())
      entry += random() % 5 == 0 ? static_cast<double>(1 + random() % 9) : 0;
    transition.array().colwise() /= transition.rowwise().sum().array().eval();
    Matrix limit = transition.cast<Real>();
    for (int squaring = 0; squaring < 16; ++squaring) limit = limit.lazyProduct(limit).eval();
    if ((limit.rowwise() - limit.row(0)).cwiseAbs().maxCoeff() > 1e-6L) {
      CHECK_THROWS_AS(hmmkit::stationary_distribution(make_chain(transition)), hmmkit::InvalidModel);
      continue;
    }
    CHECK(compute_deviation(hmmkit::stationary_distribution(make_chain(transition)),
                            limit.row(0).transpose()) <= 1e-10L);
    ++unique_count;
  }
  CHECK((unique_count > 50 && unique_count < 250));
}

TEST_CASE("stationary_distribution is accurate for large sparse chains") {
  constexpr Index states = 20'000;
  Triplets arcs;
  Vector expected(states);
  // Metropolis's rule makes any weights stationary.
  const auto add_reversible_arcs = [&](Index i, Index j, double rate) {
    arcs.emplace_back(i, j, rate * static_cast<double>(std::min<Real>(1, expected(j) / expected(i))));
    arcs.emplace_back(j, i, rate * static_cast<double>(std::min<Real>(1, expected(i) / expected(j))));
  };
  for (Index i = 0; i < states; ++i) expected(i) = static_cast<Real>(1 + i % 7);
  std::mt19937_64 random{1};

  SECTION("two modes separated by states whose probabilities underflow double") {
    for (Index i = 0; i < states; ++i)
      expected(i) = std::pow(0.75L, static_cast<Real>(std::min(i, states - 1 - i)));
    for (Index i = 1; i < states; ++i) add_reversible_arcs(i - 1, i, 0.25);
  }
  SECTION("a star graph") {
    for (Index i = 1; i < states; ++i) add_reversible_arcs(0, i, 1.0 / states);
  }
  SECTION("a cycle") {
    expected.setOnes();
    for (Index i = 0; i < states; ++i) arcs.emplace_back(i, (i + 1) % states, 1);
  }
  SECTION("random arcs that cause fill-in among a tenth of the states with the others transient") {
    for (Index i = 0; i < states / 10; ++i) {
      add_reversible_arcs(i, (i + 1) % (states / 10), 0.02);
      for (int k = 0; k < 3; ++k) add_reversible_arcs(i, static_cast<Index>(random() % (states / 10)), 0.02);
    }
    for (Index i = states / 10; i < states; ++i) arcs.emplace_back(i, i / 2, 0.5);
    expected.tail(states - states / 10).setZero();
  }
  CHECK(compute_deviation(hmmkit::stationary_distribution(make_sparse_chain(states, arcs)),
                          expected / expected.sum(), 1e-290L) <= 1e-10L);
}

TEST_CASE("stationary_distribution is accurate for two nearly decoupled clusters") {
  constexpr Index cluster_size = 150;
  std::mt19937_64 random{1};
  Triplets arcs{{0, cluster_size, 1e-30}, {cluster_size, 0, 3e-30}};
  for (Index i = 0; i < 2 * cluster_size; ++i) {
    for (const Index j : {(i + 1) % cluster_size, static_cast<Index>(random() % cluster_size),
                          static_cast<Index>(random() % cluster_size)}) {
      arcs.emplace_back(i, i / cluster_size * cluster_size + j, 0.02);
      arcs.emplace_back(i / cluster_size * cluster_size + j, i, 0.02);
    }
  }
  const VectorXd probabilities = hmmkit::stationary_distribution(make_sparse_chain(2 * cluster_size, arcs));
  CHECK(compute_deviation(probabilities.head(cluster_size),
                          Vector::Constant(cluster_size, 0.75L / cluster_size), 0) <= 1e-12L);
}

}  // namespace test_stationary

// Predefined library models, for the tests that call the library directly.
#pragma once

#include <hmmkit/hmmkit.hpp>

#include <cstddef>
#include <cstdint>
#include <random>
#include <vector>

namespace support {

using DiscreteModel = hmmkit::Model<double, hmmkit::Discrete<double>>;
using GaussianModel = hmmkit::Model<double, hmmkit::Gaussian<double>>;

/// A chain with a uniform start that stays in its state with probability 0.9.
template <class Emission>
hmmkit::Model<double, Emission> make_sticky_model(Eigen::Index states, const Emission& emission) {
  const auto count = static_cast<double>(states);
  Eigen::MatrixXd transition = Eigen::MatrixXd::Constant(states, states, 0.1 / (count - 1));
  transition.diagonal().setConstant(0.9);
  return hmmkit::Model{Eigen::VectorXd{Eigen::VectorXd::Constant(states, 1 / count)}, transition, emission};
}

/// Four symbols, of which each state favours one.
inline DiscreteModel make_sticky_discrete_model(Eigen::Index states) {
  Eigen::MatrixXd table = Eigen::MatrixXd::Constant(states, 4, 0.1);
  for (Eigen::Index state = 0; state < states; ++state) table(state, state % 4) = 0.7;
  return make_sticky_model(states, hmmkit::Discrete<double>{table});
}

/// Two correlated coordinates.
inline GaussianModel make_sticky_gaussian_model(Eigen::Index states) {
  const Eigen::MatrixXd means = Eigen::VectorXd::LinSpaced(states, 0, 5).replicate(1, 2);
  const std::vector covariances(static_cast<std::size_t>(states), Eigen::MatrixXd{{1.0, 0.3}, {0.3, 2.0}});
  return make_sticky_model(states, hmmkit::Gaussian<double>::full(means, covariances));
}

template <class Model>
auto draw(const Model& model, Eigen::Index length) {
  std::mt19937_64 random{1};
  return hmmkit::sample(model, length, random).observations;
}

inline std::vector<int> draw_symbols(const DiscreteModel& model, Eigen::Index length) {
  const auto symbols = draw(model, length);
  return {symbols.data(), symbols.data() + symbols.size()};
}

/// `count` lengths that grow from zero and add up to `total`.
inline std::vector<std::int64_t> make_ragged_lengths(std::int64_t total, std::int64_t count) {
  const auto start = [&](std::int64_t k) { return total * k * (k - 1) / (count * (count - 1)); };
  std::vector<std::int64_t> lengths;
  lengths.reserve(static_cast<std::size_t>(count));
  for (std::int64_t k = 0; k < count; ++k) lengths.push_back(start(k + 1) - start(k));
  return lengths;
}

inline bool have_same_parameters(const hmmkit::Discrete<double>& a, const hmmkit::Discrete<double>& b) {
  return a.probabilities() == b.probabilities();
}

inline bool have_same_parameters(const hmmkit::Gaussian<double>& a, const hmmkit::Gaussian<double>& b) {
  for (Eigen::Index state = 0; state < a.means().rows(); ++state) {
    if (a.covariance(state) != b.covariance(state)) return false;
  }
  return a.means() == b.means();
}

/// Whether every parameter is exactly equal.
template <class Emission>
bool have_same_parameters(const hmmkit::Model<double, Emission>& a,
                          const hmmkit::Model<double, Emission>& b) {
  return a.initial() == b.initial() && a.transition() == b.transition() &&
         have_same_parameters(a.emission(), b.emission());
}

}  // namespace support

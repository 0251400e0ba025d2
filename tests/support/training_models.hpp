// Small models, data and distances for tests of training and sampling.
#pragma once

#include <hmmkit/hmmkit.hpp>

#include <algorithm>
#include <cstdint>
#include <random>
#include <utility>
#include <vector>

#include "models.hpp"

namespace training_models {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using support::DiscreteModel;
using Discrete = hmmkit::Discrete<double>;
using Symbols = std::vector<int>;

inline double compute_max_difference(const MatrixXd& a, const MatrixXd& b) {
  return (a - b).cwiseAbs().maxCoeff();
}

/// A piecewise-constant series of (mean, length) `levels`, plus standard normal noise.
inline std::vector<double> draw_step_series(const std::vector<std::pair<double, int>>& levels,
                                            std::uint64_t seed = 1) {
  std::mt19937_64 random{seed};
  std::normal_distribution<double> noise;
  std::vector<double> series;
  for (const auto& [level, length] : levels) {
    for (int t = 0; t < length; ++t) series.push_back(level + noise(random));
  }
  return series;
}

inline double compute_max_difference(const DiscreteModel& a, const DiscreteModel& b) {
  return std::max({compute_max_difference(a.initial(), b.initial()),
                   compute_max_difference(a.transition(), b.transition()),
                   compute_max_difference(a.emission().probabilities(), b.emission().probabilities())});
}

template <class Emission>
hmmkit::Model<double, Emission> make_one_state_model(const Emission& emission) {
  return {MatrixXd{{1.0}}, MatrixXd{{1.0}}, emission};
}

inline std::vector<Symbols> split_sequence(const Symbols& symbols, Index length) {
  std::vector<Symbols> sequences;
  for (auto position = symbols.begin(); position != symbols.end(); position += length)
    sequences.emplace_back(position, position + length);
  return sequences;
}

inline DiscreteModel make_starting_model() {
  return {VectorXd{{0.5, 0.5}}, MatrixXd{{0.6, 0.4}, {0.4, 0.6}},
          Discrete{MatrixXd{{0.3, 0.2, 0.25, 0.25}, {0.2, 0.3, 0.25, 0.25}}}};
}

template <class Emission>
hmmkit::Model<double, Emission> make_asymmetric_model(const Emission& emission) {
  return hmmkit::Model{Eigen::Vector2d{0.25, 0.75}, MatrixXd{{0.95, 0.05}, {0.15, 0.85}}, emission};
}

inline support::DiscreteModel make_asymmetric_discrete_model() {
  return make_asymmetric_model(Discrete{MatrixXd{{0.7, 0.2, 0.1, 0.0}, {0.05, 0.15, 0.3, 0.5}}});
}

}  // namespace training_models

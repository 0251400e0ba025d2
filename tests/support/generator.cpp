#include "generator.hpp"

#include <Eigen/Cholesky>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <random>
#include <vector>

#include "problem.hpp"

namespace support {

Real Generator::draw_uniform(Real low, Real high) {
  return low + ((high - low) * std::uniform_real_distribution<double>{}(engine_));
}

Matrix Generator::draw_uniform(Index rows, Index cols, Real low, Real high) {
  Matrix values(rows, cols);
  for (Real& value : values.reshaped()) value = draw_uniform(low, high);
  return values;
}

Index Generator::draw_index(Index limit) {
  return std::uniform_int_distribution<Index>{0, limit - 1}(engine_);
}

Index Generator::draw_categorical(const Matrix& probabilities) {
  const auto weights = probabilities.reshaped();
  return std::discrete_distribution<Index>{weights.begin(), weights.end()}(engine_);
}

Matrix Generator::draw_stochastic_rows(const Matrix& allowed) {
  const Matrix weights = draw_uniform(allowed.rows(), allowed.cols(), 0.05L, 1).cwiseProduct(allowed);
  return weights.rowwise().sum().cwiseInverse().asDiagonal() * weights;
}

Matrix Generator::draw_random_mask(Index rows, Index cols) {
  Matrix allowed = (draw_uniform(rows, cols, 0, 1).array() < 0.7L).cast<Real>();
  for (Index row = 0; row < rows; ++row) allowed(row, draw_index(cols)) = 1;
  return allowed;
}

Matrix Generator::draw_transition_mask(Index states, Pattern pattern) {
  if (pattern == Pattern::dense) return Matrix::Ones(states, states);
  if (pattern == Pattern::random_zeros) return draw_random_mask(states, states);
  Matrix allowed = Matrix::Zero(states, states);
  const Index band_offset = draw_index(2);
  for (Index from = 0; from < states; ++from) {
    for (Index k = 0; k < 3; ++k) {
      const Index band_column = std::clamp<Index>(from + k - band_offset, 0, states - 1);
      allowed(from, pattern == Pattern::banded ? band_column : draw_index(states)) = 1;
    }
  }
  return allowed;
}

Matrix Generator::draw_covariance(Family family, Index dimension) {
  const Matrix identity = Matrix::Identity(dimension, dimension);
  if (family == Family::spherical) return identity * draw_uniform(0.5L, 2);
  if (family == Family::diagonal) return draw_uniform(dimension, 1, 0.5L, 2).col(0).asDiagonal();
  const Matrix root = draw_uniform(dimension, dimension, -1, 1);
  return root.lazyProduct(root.transpose()) + identity / 2;
}

Parameters Generator::draw_model(Index states, Pattern pattern, Family family, Index dimension) {
  const auto draw_rows = [&](Index count, Index size) {
    return draw_stochastic_rows(pattern == Pattern::dense ? Matrix::Ones(count, size)
                                                          : draw_random_mask(count, size));
  };
  Parameters parameters{.initial = draw_rows(1, states).transpose(),
                        .transition = draw_stochastic_rows(draw_transition_mask(states, pattern)),
                        .family = family};
  if (family == Family::discrete) {
    parameters.symbol_probabilities = draw_rows(states, 2 + draw_index(6));
    return parameters;
  }
  parameters.means = draw_uniform(states, dimension, -2, 2);
  for (Index state = 0; state < states; ++state) {
    const bool shared = family == Family::tied && state > 0;
    parameters.covariances.push_back(shared ? parameters.covariance(0) : draw_covariance(family, dimension));
  }
  return parameters;
}

Data Generator::draw(const Parameters& parameters, const std::vector<std::int64_t>& lengths) {
  std::vector<Matrix> roots;
  roots.reserve(parameters.covariances.size());
  for (const Matrix& matrix : parameters.covariances) roots.emplace_back(matrix.llt().matrixU());
  std::normal_distribution<double> normal;

  Data data{.lengths = lengths};
  data.steps.resize(data.start(data.count()), std::max<Index>(1, parameters.means.cols()));
  Matrix noise(1, data.steps.cols());
  Index row = 0;
  for (const std::int64_t length : lengths) {
    Index state = draw_categorical(parameters.initial);
    for (const Index end = row + length; row < end; ++row) {
      if (parameters.family == Family::discrete) {
        data.steps(row, 0) = static_cast<Real>(draw_categorical(parameters.symbol_probabilities.row(state)));
      } else {
        for (Real& value : noise.reshaped()) value = normal(engine_);
        data.steps.row(row) =
            parameters.means.row(state) + noise.lazyProduct(roots[static_cast<std::size_t>(state)]);
      }
      state = draw_categorical(parameters.transition.row(state));
    }
  }
  return data;
}

void Generator::drop_steps(Data& data, Real fraction) {
  for (auto step : data.steps.rowwise()) {
    if (draw_uniform(0, 1) < fraction) step.setConstant(absent);
  }
}

void Generator::drop_coordinates(Data& data, Real fraction) {
  for (Real& value : data.steps.reshaped()) {
    if (draw_uniform(0, 1) < fraction) value = absent;
  }
}

}  // namespace support

// Builds hmmkit's models from the peers' description of one.
#pragma once

#include <hmmkit/hmmkit.hpp>

#include <cstddef>
#include <utility>
#include <vector>

#include "peers/drivers/harness.hpp"

namespace bench {

template <class Scalar>
using RowMajor = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

template <class Scalar>
Eigen::MatrixX<Scalar> matrix(const double* values, std::size_t rows, std::size_t columns) {
  const Eigen::Map<const RowMajor<double>> map(values, static_cast<Eigen::Index>(rows),
                                               static_cast<Eigen::Index>(columns));
  return map.cast<Scalar>();
}

template <class Scalar, class Family>
auto with_chain(const Model& model, Family emission) {
  const Eigen::VectorX<Scalar> initial = matrix<Scalar>(model.initial.data(), model.states, 1);
  return hmmkit::Model{initial, matrix<Scalar>(model.transition.data(), model.states, model.states),
                       std::move(emission)};
}

template <class Scalar>
auto discrete_model(const Model& model) {
  return with_chain<Scalar>(
      model, hmmkit::Discrete<Scalar>{matrix<Scalar>(model.probabilities.data(), model.states, model.size)});
}

template <class Scalar>
auto gaussian_model(const Model& model) {
  using Gaussian = hmmkit::Gaussian<Scalar>;
  const std::size_t d = model.size;
  const auto means = matrix<Scalar>(model.means.data(), model.states, d);
  if (model.emission == Emission::diagonal) {
    return with_chain<Scalar>(
        model, Gaussian::diagonal(means, matrix<Scalar>(model.covariances.data(), model.states, d)));
  }
  std::vector<Eigen::MatrixX<Scalar>> covariances(model.states);
  for (std::size_t i = 0; i < model.states; ++i) {
    covariances[i] = matrix<Scalar>(&model.covariances[i * d * d], d, d);
  }
  return with_chain<Scalar>(model, Gaussian::full(means, covariances));
}

}  // namespace bench

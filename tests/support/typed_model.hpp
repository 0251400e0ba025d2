// The implementation of `AnyModel`. Only the three files that instantiate it include this.
#pragma once

#include <hmmkit/hmmkit.hpp>

#include <Eigen/SparseCore>

#include <cmath>
#include <cstddef>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include "any_model.hpp"
#include "problem.hpp"

namespace support {

template <class Scalar>
using Rows = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

template <class Derived>
Matrix convert_to_real(const Eigen::EigenBase<Derived>& matrix) {
  return Matrix(matrix.derived().template cast<Real>());
}

template <class Scalar>
Vector convert_to_real(const std::vector<Scalar>& values) {
  return make_column({values.begin(), values.end()});
}

template <class Scalar, class Model, bool is_discrete>
class TypedModel final : public AnyModel {
 public:
  TypedModel(Model model, Parameters parameters)
      : model_(std::move(model)), parameters_(std::move(parameters)) {}

  [[nodiscard]] Real log_likelihood(const Data& data) const override {
    return call_with_data(data, [&](const auto& x) {
      const auto total = hmmkit::log_likelihood(model_, x, execution());
      static_assert(std::is_same_v<decltype(total), const std::common_type_t<Scalar, double>>);
      return Real{total};
    });
  }

  [[nodiscard]] Vector log_likelihoods(const Data& data) const override {
    return call_with_data(data, [&](const auto& x) {
      return convert_to_real(hmmkit::log_likelihoods(model_, x, execution()));
    });
  }

  [[nodiscard]] Table forward(const Data& data) const override {
    return call_with_data(data, [&](const auto& x) {
      const auto result = hmmkit::forward(model_, x, execution());
      return Table{convert_to_real(result.log_alpha), result.log_likelihood};
    });
  }

  [[nodiscard]] Table backward(const Data& data) const override {
    return call_with_data(data, [&](const auto& x) {
      const auto result = hmmkit::backward(model_, x, execution());
      return Table{convert_to_real(result.log_beta), result.log_likelihood};
    });
  }

  [[nodiscard]] Table filtered(const Data& data) const override {
    return call_with_data(
        data, [&](const auto& x) { return make_table(hmmkit::filtered(model_, x, execution())); });
  }

  [[nodiscard]] Table posterior(const Data& data) const override {
    return call_with_data(
        data, [&](const auto& x) { return make_table(hmmkit::posterior(model_, x, execution())); });
  }

  [[nodiscard]] std::vector<Matrix> pairwise(const Data& data) const override {
    return call_with_data(data, [&](const auto& x) {
      const auto pairs = hmmkit::pairwise(model_, x, execution());
      std::vector<Matrix> steps;
      steps.reserve(static_cast<std::size_t>(data.steps.rows()));
      for (Index t = 0; t < data.steps.rows(); ++t) steps.push_back(convert_to_real(pairs.at(t)));
      return steps;
    });
  }

  [[nodiscard]] Path viterbi(const Data& data) const override {
    return call_with_data(data,
                          [&](const auto& x) { return make_path(hmmkit::viterbi(model_, x, execution())); });
  }

  [[nodiscard]] Path posterior_decode(const Data& data) const override {
    return call_with_data(
        data, [&](const auto& x) { return make_path(hmmkit::posterior_decode(model_, x, execution())); });
  }

  [[nodiscard]] Trellis viterbi_trellis(const Data& data) const override {
    return call_with_data(data, [&](const auto& x) {
      const auto result = hmmkit::viterbi_trellis(model_, x, execution());
      return Trellis{convert_to_real(result.log_delta), result.predecessors};
    });
  }

  [[nodiscard]] Real path_log_probability(const Data& data, const std::vector<int>& states) const override {
    return call_with_data(data, [&](const auto& x) {
      return Real{hmmkit::path_log_probability(model_, x, states, execution())};
    });
  }

  [[nodiscard]] Counts expectation(const Data& data) const override {
    const auto counts = compute_statistics(data);
    return {counts.log_likelihood, convert_to_real(counts.initial), convert_to_real(counts.transitions),
            convert_to_real(counts.visits)};
  }

  [[nodiscard]] Parameters em_step(const std::vector<Data>& parts) const override {
    auto total = compute_statistics(parts.front());
    for (std::size_t part = 1; part < parts.size(); ++part) total += compute_statistics(parts[part]);
    return extract_parameters(hmmkit::maximization(model_, total));
  }

  [[nodiscard]] TrainingResult baum_welch(const Data& data, int max_iterations,
                                          double tolerance) const override {
    return call_with_data(data, [&](const auto& x) {
      const auto fit = hmmkit::baum_welch(
          model_, x, {.max_iterations = max_iterations, .tolerance = tolerance, .execution = execution()});
      return TrainingResult{extract_parameters(fit.model), convert_to_real(fit.history),
                            fit.stop == hmmkit::Stop::converged, static_cast<bool>(fit.floored)};
    });
  }

 private:
  /// Invokes `call` on `data` converted to the library's types.
  template <class Call>
  static auto call_with_data(const Data& data, const Call& call) {
    const auto steps = make_observations(data);
    if (data.count() == 1) return call(steps);
    return call(hmmkit::Sequences{steps, data.lengths});
  }

  static auto make_observations(const Data& data) {
    if constexpr (is_discrete) {
      std::vector<int> symbols;
      symbols.reserve(static_cast<std::size_t>(data.steps.size()));
      for (const Real step : data.steps.reshaped()) {
        symbols.push_back(std::isnan(step) ? int{hmmkit::missing} : static_cast<int>(step));
      }
      return symbols;
    } else {
      return Rows<Scalar>{data.steps.cast<Scalar>()};
    }
  }

  static Table make_table(const hmmkit::StateProbabilities<Scalar>& result) {
    return {convert_to_real(result.probabilities), result.log_likelihood};
  }

  template <class Result>
  static Path make_path(const Result& result) {
    if constexpr (requires { result.log_probabilities; }) {
      return {result.states, result.log_probability, convert_to_real(result.log_probabilities)};
    } else {
      return {result.states, result.log_probability, make_column({result.log_probability})};
    }
  }

  [[nodiscard]] hmmkit::Statistics<Model> compute_statistics(const Data& data) const {
    return call_with_data(data, [&](const auto& x) { return hmmkit::expectation(model_, x, execution()); });
  }

  [[nodiscard]] Parameters extract_parameters(const Model& model) const {
    Parameters result = parameters_;
    result.initial = convert_to_real(model.initial());
    result.transition = convert_to_real(model.transition());
    if (result.final_weights.size() > 0) result.final_weights = convert_to_real(model.final_weights());
    if constexpr (is_discrete) {
      result.symbol_probabilities = convert_to_real(model.emission().probabilities());
    } else {
      result.means = convert_to_real(model.emission().means());
      result.covariances.clear();
      for (Index state = 0; state < result.states(); ++state) {
        result.covariances.push_back(convert_to_real(model.emission().covariance(state)));
      }
    }
    return result;
  }

  Model model_;
  Parameters parameters_;
};

template <class Scalar>
hmmkit::Gaussian<Scalar> make_gaussian(const Parameters& parameters) {
  using Gaussian = hmmkit::Gaussian<Scalar>;
  const Eigen::MatrixX<Scalar> means = parameters.means.cast<Scalar>();
  std::vector<Eigen::MatrixX<Scalar>> covariances;
  Eigen::MatrixX<Scalar> variances(means.rows(), means.cols());
  for (Index state = 0; state < means.rows(); ++state) {
    covariances.emplace_back(parameters.covariance(state).cast<Scalar>());
    variances.row(state) = covariances.back().diagonal().transpose();
  }
  if (parameters.family == Family::diagonal) return Gaussian::diagonal(means, variances);
  if (parameters.family == Family::spherical) return Gaussian::spherical(means, variances.col(0));
  if (parameters.family == Family::tied) return Gaussian::tied(means, covariances.front());
  return Gaussian::full(means, covariances);
}

/// Rounds `probabilities`, or their logarithms if `as_logs`, to `Scalar`.
template <class Scalar>
Eigen::MatrixX<Scalar> convert_probabilities(const Matrix& probabilities, bool as_logs) {
  return probabilities.unaryExpr([=](Real p) { return static_cast<Scalar>(as_logs ? std::log(p) : p); });
}

template <class Scalar, class Emission>
std::unique_ptr<AnyModel> make_model(const Parameters& parameters, Storage storage,
                                     const Emission& emission) {
  const bool as_logs = parameters.as_logs;
  const Eigen::VectorX<Scalar> initial = convert_probabilities<Scalar>(parameters.initial, as_logs);
  const Eigen::MatrixX<Scalar> transition = convert_probabilities<Scalar>(parameters.transition, as_logs);
  const Eigen::VectorX<Scalar> weights = convert_probabilities<Scalar>(parameters.final_weights, as_logs);
  const auto finish = [&]<class Model>(Model model) -> std::unique_ptr<AnyModel> {
    if (weights.size() > 0) {
      model = as_logs ? model.with_final(hmmkit::from_logs, weights) : model.with_final(weights);
    }
    constexpr bool is_discrete = std::is_same_v<Emission, hmmkit::Discrete<Scalar>>;
    return std::make_unique<TypedModel<Scalar, Model, is_discrete>>(std::move(model), parameters);
  };
  const auto build = [&](const auto& matrix) {
    return finish(as_logs ? hmmkit::Model{hmmkit::from_logs, initial, matrix, emission}
                          : hmmkit::Model{initial, matrix, emission});
  };
  if (storage == Storage::dense) return build(transition);
  Eigen::SparseMatrix<Scalar> sparse(transition.rows(), transition.cols());
  for (Index to = 0; to < transition.cols(); ++to) {
    for (Index from = 0; from < transition.rows(); ++from) {
      if (parameters.transition(from, to) > 0) sparse.insert(from, to) = transition(from, to);
    }
  }
  return build(sparse);
}

template <class Scalar>
std::unique_ptr<AnyModel> make_model(const Parameters& parameters, Storage storage) {
  if (parameters.family != Family::discrete) {
    return make_model<Scalar>(parameters, storage, make_gaussian<Scalar>(parameters));
  }
  using Discrete = hmmkit::Discrete<Scalar>;
  const auto table = convert_probabilities<Scalar>(parameters.symbol_probabilities, parameters.as_logs);
  return make_model<Scalar>(parameters, storage,
                            parameters.as_logs ? Discrete{hmmkit::from_logs, table} : Discrete{table});
}

}  // namespace support

// The library's model and data for `Parameters` and `Data`, for tests of calls that `AnyModel` lacks.
#pragma once

#include "reference.hpp"
#include "typed_model.hpp"

namespace support {

/// A sparse matrix stores the transitions that are not zero.
template <bool Sparse, class Emission, class Scalar = typename Emission::Scalar>
auto make_library_model(const Parameters& parameters, const Emission& emission) {
  const Eigen::MatrixX<Scalar> transition = parameters.transition.cast<Scalar>();
  const Eigen::VectorX<Scalar> initial = parameters.initial.cast<Scalar>();
  const auto model = [&] {
    if constexpr (Sparse) {
      return hmmkit::Model{initial, Eigen::SparseMatrix<Scalar, Eigen::RowMajor>{transition.sparseView(0, 0)},
                           emission};
    } else {
      return hmmkit::Model{initial, transition, emission};
    }
  }();
  return parameters.final_weights.size() > 0 ? model.with_final(parameters.final_weights.cast<Scalar>())
                                             : model;
}

/// Calls `call(model, sequences)`.
template <class Scalar, bool Sparse, class Call>
void with_model(const Parameters& parameters, const Data& data, const Call& call) {
  const Rows<double> steps = data.steps.cast<double>();
  const hmmkit::Sequences sequences{steps, data.lengths};
  if (parameters.family == Family::discrete) {
    call(make_library_model<Sparse>(parameters,
                                    hmmkit::Discrete<Scalar>{parameters.symbol_probabilities.cast<Scalar>()}),
         sequences);
  } else {
    call(make_library_model<Sparse>(parameters, make_gaussian<Scalar>(parameters)), sequences);
  }
}

/// The logarithm of the sum of the exponentials.
inline Real log_total(const Vector& logs) {
  const Real maximum = logs.maxCoeff();
  if (maximum == -infinity) return maximum;
  Real sum = 0;
  for (const Real log : logs) sum += std::exp(log - maximum);
  return maximum + std::log(sum);
}

/// The reference with each step's scores relative to their maximum. Otherwise an outlier's score
/// reduces the precision of every later logarithm.
inline Reference center_reference(Reference reference) {
  const Parameters& parameters = reference.parameters;
  const auto logs = [](const Vector& values) -> Vector {
    return values.unaryExpr([](Real p) { return std::log(p); });
  };
  const auto softmax = [](const Vector& row) -> Vector {
    return row.unaryExpr([total = log_total(row)](Real log) { return std::exp(log - total); });
  };
  Matrix& scores = reference.log_emission;
  Matrix& alpha = reference.log_alpha;
  Matrix& beta = reference.log_beta;
  for (Index s = 0; s < reference.data.count(); ++s) {
    const Index first = reference.data.start(s);
    const Index last = first + reference.data.length(s) - 1;
    if (reference.log_likelihoods(s) == -infinity || last < first) continue;
    for (Index t = first; t <= last; ++t) scores.row(t).array() -= scores.row(t).maxCoeff();
    alpha.row(first) = logs(parameters.initial).transpose() + scores.row(first);
    for (Index t = first + 1, u = last; t <= last; ++t, --u) {
      for (Index j = 0; j < parameters.states(); ++j) {
        alpha(t, j) =
            log_total(alpha.row(t - 1).transpose() + reference.log_transition.col(j)) + scores(t, j);
        beta(u - 1, j) =
            log_total((reference.log_transition.row(j) + scores.row(u) + beta.row(u)).transpose());
      }
    }
    reference.log_likelihoods(s) = log_total((alpha.row(last) + beta.row(last)).transpose());
    for (Index t = first; t <= last; ++t) {
      reference.filtered.row(t) = softmax(alpha.row(t).transpose());
      reference.posterior.row(t) = softmax((alpha.row(t) + beta.row(t)).transpose());
    }
  }
  return reference;
}

}  // namespace support

#include "reference.hpp"

#include <Eigen/Cholesky>

#include <cmath>
#include <cstddef>
#include <numbers>
#include <utility>
#include <vector>

#include "problem.hpp"

namespace support {
namespace {

Matrix compute_logs(const Matrix& values) {
  return values.unaryExpr([](Real value) { return std::log(value); });
}

Real exp_or_zero(Real value) { return value == -infinity ? 0 : std::exp(value); }

Real log_sum_exp(const Matrix& terms) {
  const Real largest = terms.maxCoeff();
  if (largest == -infinity) return largest;
  Real sum = 0;
  for (const Real term : terms.reshaped()) sum += exp_or_zero(term - largest);
  return largest + std::log(sum);
}

/// Exponentials, scaled to sum to one.
Matrix normalise_log_weights(const Matrix& log_weights) {
  const Real largest = log_weights.maxCoeff();
  const Matrix weights = log_weights.unaryExpr([=](Real x) { return exp_or_zero(x - largest); });
  return weights / weights.sum();
}

/// The log-density of every step in one Gaussian state, over the observed coordinates.
Vector compute_gaussian_scores(const Parameters& parameters, Index state, const Matrix& steps) {
  Vector scores = Vector::Zero(steps.rows());
  std::vector<Index> factored;
  Eigen::LLT<Matrix> factor;
  Real constant = 0;
  for (Index t = 0; t < steps.rows(); ++t) {
    std::vector<Index> observed;
    for (Index d = 0; d < steps.cols(); ++d) {
      if (!std::isnan(steps(t, d))) observed.push_back(d);
    }
    if (observed.empty()) continue;
    if (observed != factored) {
      factored = observed;
      factor.compute(Matrix{parameters.covariance(state)(observed, observed)});
      constant = compute_logs(factor.matrixLLT().diagonal() * std::sqrt(2 * std::numbers::pi_v<Real>)).sum();
    }
    const Vector centred = (steps(t, observed) - parameters.means(state, observed)).transpose();
    scores(t) = -factor.matrixL().solve(centred).squaredNorm() / 2 - constant;
  }
  return scores;
}

Matrix compute_emission_scores(const Parameters& parameters, const Matrix& steps) {
  Matrix scores = Matrix::Zero(steps.rows(), parameters.states());
  if (parameters.family == Family::discrete) {
    const Matrix by_symbol = compute_logs(parameters.symbol_probabilities).transpose();
    for (Index t = 0; t < steps.rows(); ++t) {
      if (!std::isnan(steps(t, 0))) scores.row(t) = by_symbol.row(static_cast<Index>(steps(t, 0)));
    }
  } else {
    for (Index state = 0; state < parameters.states(); ++state) {
      scores.col(state) = compute_gaussian_scores(parameters, state, steps);
    }
  }
  return scores;
}

/// Normalises each row of `counts` into `probabilities`, except rows that sum to 0.
void update_rows(Matrix& probabilities, const Matrix& counts) {
  for (Index row = 0; row < counts.rows(); ++row) {
    if (counts.row(row).sum() > 0) probabilities.row(row) = counts.row(row) / counts.row(row).sum();
  }
}

void update_gaussians(Parameters& next, const Matrix& steps, const Matrix& weights) {
  const Index dimension = steps.cols();
  Matrix pooled = Matrix::Zero(dimension, dimension);
  for (Index state = 0; state < next.states(); ++state) {
    const Real total = weights.col(state).sum();
    if (total == 0) continue;
    next.means.row(state) = weights.col(state).transpose().lazyProduct(steps) / total;
    const Matrix centred = steps.rowwise() - next.means.row(state);
    const Matrix weighted = weights.col(state).asDiagonal() * centred;
    Matrix& covariance = next.covariances[static_cast<std::size_t>(state)];
    covariance = weighted.transpose().lazyProduct(centred) / total;
    pooled += covariance * total / weights.sum();
    if (next.family == Family::diagonal) covariance = Vector{covariance.diagonal()}.asDiagonal();
    if (next.family == Family::spherical) {
      covariance = Vector::Constant(dimension, covariance.diagonal().mean()).asDiagonal();
    }
  }
  if (next.family == Family::tied) next.covariances.assign(next.covariances.size(), pooled);
}

}  // namespace

Reference::Reference(Parameters input_parameters, Data input_data)
    : parameters(std::move(input_parameters)),
      data(std::move(input_data)),
      log_transition(compute_logs(parameters.transition)),
      log_emission(compute_emission_scores(parameters, data.steps)),
      log_likelihoods(Vector::Zero(data.count())),
      best_log_probabilities(Vector::Zero(data.count())),
      initial_counts(Vector::Zero(parameters.states())),
      transition_counts(Matrix::Zero(parameters.states(), parameters.states())),
      log_initial_(compute_logs(parameters.initial)),
      log_final_(Vector::Zero(parameters.states())),
      is_last_(static_cast<std::size_t>(data.steps.rows())) {
  if (parameters.final_weights.size() > 0) log_final_ = compute_logs(parameters.final_weights);
  for (Matrix* table : {&log_alpha, &log_beta, &log_delta, &filtered, &posterior}) {
    table->resizeLike(log_emission);
  }
  for (Index sequence = 0; sequence < data.count(); ++sequence) {
    if (data.length(sequence) > 0) solve(sequence);
  }
}

void Reference::solve(Index sequence) {
  const Index first = data.start(sequence);
  const Index last = first + data.length(sequence) - 1;
  is_last_[static_cast<std::size_t>(last)] = true;

  log_alpha.row(first) = log_initial_.transpose() + log_emission.row(first);
  log_delta.row(first) = log_alpha.row(first);
  for (Index t = first + 1; t <= last; ++t) {
    for (Index to = 0; to < parameters.states(); ++to) {
      const auto log_incoming = log_transition.col(to).transpose();
      log_alpha(t, to) = log_sum_exp(log_alpha.row(t - 1) + log_incoming) + log_emission(t, to);
      log_delta(t, to) = (log_delta.row(t - 1) + log_incoming).maxCoeff() + log_emission(t, to);
    }
  }
  log_likelihoods(sequence) = log_sum_exp(log_alpha.row(last) + log_final_.transpose());
  best_log_probabilities(sequence) = (log_delta.row(last) + log_final_.transpose()).maxCoeff();

  log_beta.row(last) = log_final_.transpose();
  for (Index t = last; t > first; --t) {
    for (Index from = 0; from < parameters.states(); ++from) {
      log_beta(t - 1, from) = log_sum_exp(log_transition.row(from) + log_emission.row(t) + log_beta.row(t));
    }
  }

  for (Index t = first; t <= last; ++t) {
    filtered.row(t) = normalise_log_weights(log_alpha.row(t));
    posterior.row(t) = normalise_log_weights(log_alpha.row(t) + log_beta.row(t));
    transition_counts += pairwise(t);
  }
  initial_counts += posterior.row(first).transpose();
}

Matrix Reference::pairwise(Index step) const {
  if (is_last_[static_cast<std::size_t>(step)]) {
    return Matrix::Zero(parameters.states(), parameters.states());
  }
  Matrix terms = log_transition;
  terms.colwise() += log_alpha.row(step).transpose();
  terms.rowwise() += log_emission.row(step + 1) + log_beta.row(step + 1);
  return normalise_log_weights(terms);
}

Vector Reference::path_log_probabilities(const std::vector<int>& states) const {
  Vector totals = Vector::Zero(data.count());
  Index t = 0;
  for (Index sequence = 0; sequence < data.count(); ++sequence) {
    int previous = -1;
    for (const Index end = t + data.length(sequence); t < end; ++t) {
      const int state = states.at(static_cast<std::size_t>(t));
      totals(sequence) += previous < 0 ? log_initial_(state) : log_transition(previous, state);
      totals(sequence) += log_emission(t, state);
      previous = state;
    }
    if (previous >= 0) totals(sequence) += log_final_(previous);
  }
  return totals;
}

Parameters Reference::em_step() const {
  Parameters next = parameters;
  next.initial = initial_counts / initial_counts.sum();
  update_rows(next.transition, transition_counts);

  std::vector<Index> observed;
  for (Index t = 0; t < data.steps.rows(); ++t) {
    if (!std::isnan(data.steps(t, 0))) observed.push_back(t);
  }
  if (next.family == Family::discrete) {
    Matrix counts = Matrix::Zero(next.states(), next.symbol_probabilities.cols());
    for (const Index t : observed) {
      counts.col(static_cast<Index>(data.steps(t, 0))) += posterior.row(t).transpose();
    }
    update_rows(next.symbol_probabilities, counts);
  } else {
    const auto all_columns = [](const Matrix& matrix) { return Eigen::seqN(0, matrix.cols()); };
    update_gaussians(next, data.steps(observed, all_columns(data.steps)),
                     posterior(observed, all_columns(posterior)));
  }
  return next;
}

}  // namespace support

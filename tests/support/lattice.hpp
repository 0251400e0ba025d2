// One sequence as a table of logarithms, with a transition matrix for each step. It is solved by enumerating
// every path, and by the textbook recursions. Neither shares code with the library.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

#include "problem.hpp"

namespace support {

using States = std::vector<int>;

inline Matrix apply_log(const Matrix& probabilities) {
  return probabilities.unaryExpr([](Real p) { return std::log(p); });
}
inline Matrix apply_exp(const Matrix& logs) {
  return logs.unaryExpr([](Real log) { return std::exp(log); });
}

inline Real log_add(Real a, Real b) {
  const Real maximum = std::max(a, b);
  return maximum == -infinity ? maximum : maximum + std::log1p(std::exp(std::min(a, b) - maximum));
}

struct ScoredPath {
  States states;
  Real log_probability;
};

struct Lattice {
  Vector log_initial;
  std::vector<Matrix> log_transitions;  ///< for each step, of which the first is not used; or one for all
  Matrix log_emission;
  Vector log_final;

  [[nodiscard]] Index steps() const { return log_emission.rows(); }
  [[nodiscard]] Index states() const { return log_emission.cols(); }
  [[nodiscard]] const Matrix& get_log_transition(Index step) const {
    return log_transitions[log_transitions.size() == 1 ? 0 : static_cast<std::size_t>(step)];
  }

  /// The first `count` steps, with uniform final weights.
  [[nodiscard]] Lattice prefix(Index count) const {
    return {log_initial, log_transitions, log_emission.topRows(count), Vector::Zero(states())};
  }

  /// Subtracts each step's maximum score, which preserves precision and the state probabilities.
  [[nodiscard]] Lattice center_scores() const {
    return {log_initial, log_transitions, log_emission.colwise() - log_emission.rowwise().maxCoeff(),
            log_final};
  }

  [[nodiscard]] Real score(const States& path) const {
    const int* const state = path.data();
    Real sum = log_initial(state[0]) + log_emission(0, state[0]) + log_final(path.back());
    for (Index t = 1; t < steps(); ++t)
      sum += get_log_transition(t)(state[t - 1], state[t]) + log_emission(t, state[t]);
    return sum;
  }

  /// Every possible path, best first.
  [[nodiscard]] std::vector<ScoredPath> enumerate_paths() const {
    std::vector<ScoredPath> paths;
    States path(static_cast<std::size_t>(steps()));
    for (auto digit = path.begin(); digit != path.end();) {
      if (score(path) > -infinity) paths.push_back({path, score(path)});
      for (digit = path.begin(); digit != path.end() && ++*digit == states(); ++digit) *digit = 0;
    }
    std::ranges::sort(paths, std::greater{}, &ScoredPath::log_probability);
    return paths;
  }

  /// Log alpha, or with `add` a maximum, log delta.
  template <class Add = decltype(&log_add)>
  [[nodiscard]] Matrix forward(const Add& add = &log_add) const {
    Matrix alpha = log_emission;
    alpha.row(0) += log_initial.transpose();
    for (Index t = 1; t < steps(); ++t) {
      for (Index j = 0; j < states(); ++j) {
        Real sum = -infinity;
        for (Index i = 0; i < states(); ++i) sum = add(sum, alpha(t - 1, i) + get_log_transition(t)(i, j));
        alpha(t, j) += sum;
      }
    }
    return alpha;
  }

  [[nodiscard]] Matrix backward() const {
    Matrix beta = Matrix::Constant(steps(), states(), -infinity);
    beta.bottomRows(1) = log_final.transpose();
    for (Index t = steps() - 1; t > 0; --t) {
      for (Index i = 0; i < states(); ++i) {
        for (Index j = 0; j < states(); ++j)
          beta(t - 1, i) =
              log_add(beta(t - 1, i), get_log_transition(t)(i, j) + log_emission(t, j) + beta(t, j));
      }
    }
    return beta;
  }

  [[nodiscard]] Real compute_best_score() const {
    return (forward([](Real a, Real b) { return std::max(a, b); }).bottomRows(1).transpose() + log_final)
        .maxCoeff();
  }
};

template <class Row>
Real log_total(const Row& logs) {
  Real sum = -infinity;
  for (Index j = 0; j < logs.size(); ++j) sum = log_add(sum, logs(j));
  return sum;
}

/// Exponentiates each row of `logs` and normalises it to sum to 1.
inline Matrix compute_softmax(Matrix logs) {
  for (Index t = 0; t < logs.rows(); ++t) logs.row(t).array() -= log_total(logs.row(t));
  return apply_exp(logs);
}

/// The likelihood and posteriors, summed over all enumerated paths.
struct PathSums {
  explicit PathSums(const Lattice& lattice)
      : paths{lattice.enumerate_paths()},
        posterior{Matrix::Zero(lattice.steps(), lattice.states())},
        pairs(static_cast<std::size_t>(lattice.steps()), Matrix::Zero(lattice.states(), lattice.states())) {
    for (const ScoredPath& path : paths) log_likelihood = log_add(log_likelihood, path.log_probability);
    for (const ScoredPath& path : paths) {
      const Real probability = std::exp(path.log_probability - log_likelihood);
      for (std::size_t t = 0; t < pairs.size(); ++t) {
        posterior(static_cast<Index>(t), path.states[t]) += probability;
        if (t > 0) pairs[t - 1](path.states[t - 1], path.states[t]) += probability;
      }
    }
  }

  std::vector<ScoredPath> paths;
  Real log_likelihood = -infinity;
  Matrix posterior;
  std::vector<Matrix> pairs;
};

}  // namespace support

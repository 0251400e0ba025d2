// The stationary distribution of a dense chain, and its Poisson equation.
#pragma once

#include <cassert>
#include <hmmkit/core/types.hpp>

namespace hmmkit::detail {

/// Eliminates a chain's states from last to first, by the Grassmann-Taksar-Heyman algorithm. It has no
/// subtraction, so small probabilities keep their relative precision.
template <class Sum>
class ReducedChain {
 public:
  explicit ReducedChain(const Matrix<Sum>& transition)
      : reduced_{transition}, exit_probabilities_(transition.rows()), stationary_(transition.rows()) {
    const Index state_count = transition.rows();
    assert(state_count > 0 && transition.cols() == state_count);
    for (Index k = state_count - 1; k > 0; --k) {
      exit_probabilities_(k) = 0;
      for (Index j = 0; j < k; ++j) exit_probabilities_(k) += reduced_(k, j);
      for (Index i = 0; i < k; ++i) reduced_(i, k) /= exit_probabilities_(k);
      for (Index j = 0; j < k; ++j) {
        for (Index i = 0; i < k; ++i) reduced_(i, j) += reduced_(i, k) * reduced_(k, j);
      }
    }
    Sum total = stationary_(0) = 1;
    for (Index k = 1; k < state_count; ++k) {
      stationary_(k) = 0;
      for (Index i = 0; i < k; ++i) stationary_(k) += stationary_(i) * reduced_(i, k);
      total += stationary_(k);
    }
    for (Index k = 0; k < state_count; ++k)
      is_irreducible_ = (stationary_(k) /= total) > 0 && is_irreducible_;
  }

  /// Whether every state can reach every other. If not, the other results are meaningless.
  [[nodiscard]] bool is_irreducible() const { return is_irreducible_; }
  [[nodiscard]] const Vector<Sum>& get_stationary() const { return stationary_; }

  /// Solves Poisson's equation (I - transition) h = reward - its stationary mean, with h(0) = 0, in place.
  void solve_poisson_equation(Vector<Sum>& reward) const {
    const Index state_count = reward.size();
    assert(state_count == stationary_.size());
    Sum mean = 0;
    for (Index k = 0; k < state_count; ++k) mean += stationary_(k) * reward(k);
    for (Index k = 0; k < state_count; ++k) reward(k) -= mean;
    for (Index k = state_count - 1; k > 0; --k) {
      for (Index i = 0; i < k; ++i) reward(i) += reduced_(i, k) * reward(k);
    }
    reward(0) = 0;
    for (Index k = 1; k < state_count; ++k) {
      for (Index j = 0; j < k; ++j) reward(k) += reduced_(k, j) * reward(j);
      reward(k) /= exit_probabilities_(k);
    }
  }

 private:
  Matrix<Sum> reduced_;
  Vector<Sum> exit_probabilities_;
  Vector<Sum> stationary_;
  bool is_irreducible_ = true;
};

}  // namespace hmmkit::detail

// The maximisation step of a chain that starts in its stationary distribution.
#pragma once

#include <algorithm>
#include <cassert>
#include <cmath>
#include <hmmkit/detail/core/span.hpp>
#include <hmmkit/detail/math/cholesky.hpp>
#include <hmmkit/detail/math/reduced_chain.hpp>
#include <numeric>
#include <vector>

namespace hmmkit::detail {

/// Maximises the score, the sum of initial_counts(j) log stationary(j) and counts(i, j) log transition(i, j),
/// which has no closed form.
///
/// The maximum can be on the boundary, where a transition without counts is 0. So this is a barrier method:
/// every count is raised to at least a barrier value, which decreases to a negligible one, and Fisher scoring
/// follows the maximum. Positive transitions stay positive, so the chain stays irreducible. A step costs
/// O(N^3).
template <class Sum>
class StationaryMaximizer {
 public:
  /// The arguments must outlive the object.
  StationaryMaximizer(const Sum* initial_counts, const Matrix<Sum>& counts,
                      const std::vector<bool>& frozen_rows)
      : initial_counts_{initial_counts, counts.rows()},
        counts_{counts},
        frozen_rows_{frozen_rows},
        state_count_{counts.rows()} {
    assert(counts.cols() == state_count_ && std::ssize(frozen_rows) == state_count_);
  }

  /// `transition` must be irreducible. Its zeros and frozen rows are kept, and its score does not decrease.
  void maximize_score(Matrix<Sum>& transition) const {
    Sum scale = std::accumulate(initial_counts_.begin(), initial_counts_.end(), Sum{0});
    if (scale == 0) scale = *std::max_element(counts_.data(), counts_.data() + counts_.size());
    if (!(scale > std::numeric_limits<Sum>::min() / min_barrier)) return;
    const Sum last_barrier = min_barrier * std::min(scale, Sum{1});
    Sum barrier = scale / static_cast<Sum>(10 * state_count_);
    Sum min_count = infinity<Sum>;
    for_each_free_entry(transition,
                        [&](Index i, Index j) { min_count = std::min(min_count, counts_(i, j)); });

    const Iterate previous{transition};
    const auto normalize_counts = [&](Sum min_count_used) {
      return Iterate{normalize_rows(
          transition, [&](Index i, Index j) { return std::max(counts_(i, j), min_count_used); })};
    };
    // Where every row outweighs the initial counts, the maximum is usually near the unconstrained update.
    bool is_near_unconstrained = barrier > min_count && has_row_counts(scale);
    Iterate current = normalize_counts(is_near_unconstrained ? last_barrier : barrier);
    if (is_near_unconstrained) {
      is_near_unconstrained = current.chain.is_irreducible();
      if (is_near_unconstrained) run_fisher_scoring(current, last_barrier, last_barrier);
      is_near_unconstrained = is_near_unconstrained && is_stationary_point(current, last_barrier);
      if (!is_near_unconstrained) current = normalize_counts(barrier);
    }
    if (!is_near_unconstrained) {
      for (; barrier > std::max(min_count, last_barrier); barrier /= barrier_ratio)
        run_fisher_scoring(current, barrier, barrier);
      run_fisher_scoring(current, last_barrier, last_barrier);
    }
    // The score is not concave, so the barrier path may end below the previous matrix.
    if (!(compute_gain(previous, current, 0) > 0)) {
      current = previous;
      run_fisher_scoring(current, last_barrier, last_barrier);
    }
    if (compute_gain(previous, current, 0) > 0) transition = current.transition;
  }

 private:
  static constexpr Sum min_barrier = static_cast<Sum>(1e-11);  // a negligible count
  static constexpr Sum barrier_ratio = 30;                     // between consecutive barrier values
  static constexpr int max_step_count = 50;                    // for each barrier value
  static constexpr int max_halving_count = 20;                 // for each step

  struct Iterate {
    explicit Iterate(Matrix<Sum> matrix) : transition{std::move(matrix)}, chain{transition} {}

    Matrix<Sum> transition;
    ReducedChain<Sum> chain;
  };

  template <class Visit>
  void for_each_free_entry(const Matrix<Sum>& transition, const Visit& visit) const {
    for (Index j = 0; j < state_count_; ++j) {
      for (Index i = 0; i < state_count_; ++i) {
        if (transition(i, j) > 0 && !frozen_rows_[static_cast<std::size_t>(i)]) visit(i, j);
      }
    }
  }

  /// `transition` with each free entry in proportion to `compute_weight(i, j)` within its row.
  template <class Weight>
  [[nodiscard]] Matrix<Sum> normalize_rows(const Matrix<Sum>& transition,
                                           const Weight& compute_weight) const {
    Matrix<Sum> result = transition;
    Vector<Sum> sums = Vector<Sum>::Zero(state_count_);
    for_each_free_entry(transition,
                        [&](Index i, Index j) { sums(i) += result(i, j) = compute_weight(i, j); });
    for_each_free_entry(transition, [&](Index i, Index j) { result(i, j) /= sums(i); });
    return result;
  }

  /// The score of `to` minus that of `from`, with no transition count below `barrier`.
  [[nodiscard]] Sum compute_gain(const Iterate& from, const Iterate& to, Sum barrier) const {
    if (!to.chain.is_irreducible()) return -infinity<Sum>;
    Sum gain = 0;
    const auto add_term = [&](Sum count, Sum before, Sum after) {
      gain += count * (std::log(after) - std::log(before));
    };
    for (Index j = 0; j < state_count_; ++j)
      add_term(initial_counts_[j], from.chain.get_stationary()(j), to.chain.get_stationary()(j));
    for_each_free_entry(from.transition, [&](Index i, Index j) {
      add_term(std::max(counts_(i, j), barrier), from.transition(i, j), to.transition(i, j));
    });
    return gain;
  }

  /// Whether each row that is not frozen has at least `min_total` counts.
  [[nodiscard]] bool has_row_counts(Sum min_total) const {
    for (Index i = 0; i < state_count_; ++i) {
      Sum total = 0;
      for (Index j = 0; j < state_count_; ++j) total += counts_(i, j);
      if (total < min_total && !frozen_rows_[static_cast<std::size_t>(i)]) return false;
    }
    return true;
  }

  /// Whether no entry would grow by a tenth. A tiny one can be far from its maximum and still gain little in
  /// a step.
  [[nodiscard]] bool is_stationary_point(const Iterate& current, Sum barrier) const {
    const Matrix<Sum> gradient = compute_gradient(current, barrier);
    bool is_stationary = true;
    for_each_free_entry(current.transition, [&](Index i, Index j) {
      is_stationary =
          is_stationary && 10 * gradient(i, j) * current.transition(i, j) < std::max(counts_(i, j), barrier);
    });
    return is_stationary;
  }

  /// The derivatives of the score by the free entries, less the multiplier of the constraint on each row's
  /// sum.
  [[nodiscard]] Matrix<Sum> compute_gradient(const Iterate& current, Sum barrier) const {
    const Matrix<Sum>& transition = current.transition;
    const Vector<Sum>& stationary = current.chain.get_stationary();
    // The derivative of the initial counts' score by entry (i, j) is stationary(i) * potential(j) + a
    // constant.
    Vector<Sum> potential(state_count_);
    for (Index j = 0; j < state_count_; ++j) potential(j) = initial_counts_[j] / stationary(j);
    current.chain.solve_poisson_equation(potential);
    Matrix<Sum> gradient = Matrix<Sum>::Zero(state_count_, state_count_);
    Vector<Sum> multipliers = Vector<Sum>::Zero(state_count_);
    for_each_free_entry(transition, [&](Index i, Index j) {
      gradient(i, j) = std::max(counts_(i, j), barrier) / transition(i, j) + stationary(i) * potential(j);
      multipliers(i) += transition(i, j) * gradient(i, j);
    });
    for_each_free_entry(transition, [&](Index i, Index j) { gradient(i, j) -= multipliers(i); });
    return gradient;
  }

  /// Takes steps until one gains, or is predicted to gain, less than `tolerance`.
  void run_fisher_scoring(Iterate& current, Sum barrier, Sum tolerance) const {
    Matrix<Sum> step(state_count_, state_count_);
    for (int iteration = 0; iteration < max_step_count; ++iteration) {
      const Sum slope = compute_step(current, barrier, step);
      if (!(slope > tolerance)) return;
      // No probability shrinks by more than a factor of 100.
      Sum length = 1;
      for_each_free_entry(current.transition, [&](Index i, Index j) {
        if (step(i, j) < 0)
          length = std::min(length, static_cast<Sum>(-0.99) * current.transition(i, j) / step(i, j));
      });
      for (int halving = 0;; ++halving, length /= 2) {
        if (halving == max_halving_count) return;
        Iterate trial{normalize_rows(current.transition, [&](Index i, Index j) {
          return current.transition(i, j) + length * step(i, j);
        })};
        const Sum gain = compute_gain(current, trial, barrier);
        if (gain > length * slope / 8) {
          current = std::move(trial);
          break;
        }
        if (length * slope < tolerance) return;
      }
    }
  }

  /// Writes the maximum of a quadratic model of the score to `step`, and returns the slope along it.
  ///
  /// The model's curvature is diagonal for the transition counts, plus one rank-one term for each initial
  /// count, so the Woodbury identity reduces the step to a system with one unknown for each initial count.
  Sum compute_step(const Iterate& current, Sum barrier, Matrix<Sum>& step) const {
    const Matrix<Sum>& transition = current.transition;
    const Vector<Sum>& stationary = current.chain.get_stationary();
    const Matrix<Sum> gradient = compute_gradient(current, barrier);
    // An entry that must shrink gets its primal-dual curvature, with which one step reaches the new barrier.
    Matrix<Sum> variances = Matrix<Sum>::Zero(state_count_, state_count_);
    Vector<Index> references = Vector<Index>::Zero(state_count_);
    Vector<Sum> variance_sums = Vector<Sum>::Zero(state_count_);
    for_each_free_entry(transition, [&](Index i, Index j) {
      const Sum dual = std::max(counts_(i, j), barrier) / transition(i, j) - std::min(gradient(i, j), Sum{0});
      variance_sums(i) += variances(i, j) = transition(i, j) / dual;
      if (variances(i, j) > variances(i, references(i))) references(i) = j;
    });

    // Writes the step for these derivatives under the diagonal curvature, and returns stationary^T * step.
    Vector<Sum> offsets(state_count_);
    const auto apply_variances = [&](const auto& get_raw_derivative) {
      // Relative to the entry with the largest variance, which would otherwise magnify the rounding of the
      // offset.
      const auto get_derivative = [&](Index i, Index j) {
        return get_raw_derivative(i, j) - get_raw_derivative(i, references(i));
      };
      offsets.setZero();
      for_each_free_entry(transition,
                          [&](Index i, Index j) { offsets(i) += variances(i, j) * get_derivative(i, j); });
      Vector<Sum> inflow = Vector<Sum>::Zero(state_count_);
      for_each_free_entry(transition, [&](Index i, Index j) {
        step(i, j) = variances(i, j) * (get_derivative(i, j) - offsets(i) / variance_sums(i));
        inflow(j) += stationary(i) * step(i, j);
      });
      return inflow;
    };
    const Matrix<Sum> basis = compute_curvature_basis(current.chain, barrier);
    const Index rank = basis.cols();
    Matrix<Sum> system = Matrix<Sum>::Identity(rank, rank);
    Vector<Sum> coefficients(rank);
    const Vector<Sum> gradient_inflow = apply_variances([&](Index i, Index j) { return gradient(i, j); });
    for (Index a = 0; a < rank; ++a) {
      coefficients(a) = compute_dot_product(basis.col(a), gradient_inflow);
      const Vector<Sum> inflow =
          apply_variances([&](Index i, Index j) { return stationary(i) * basis(j, a); });
      for (Index b = a; b < rank; ++b) system(b, a) += compute_dot_product(basis.col(b), inflow);
    }
    // Each exact pivot is at least 1.
    if (!factorize_in_place<Sum>(system, [](Index, Sum pivot) { return std::max(pivot, Sum{1}); })) return 0;
    solve_factorized_system<Sum>(system, coefficients.data());
    Vector<Sum> correction(state_count_);
    for (Index j = 0; j < state_count_; ++j) correction(j) = compute_dot_product(coefficients, basis.row(j));
    apply_variances([&](Index i, Index j) { return gradient(i, j) - stationary(i) * correction(j); });

    Sum slope = 0;
    for_each_free_entry(transition, [&](Index i, Index j) { slope += gradient(i, j) * step(i, j); });
    return slope;
  }

  /// For each state m whose initial count is not negligible, the potential of
  /// sqrt(initial_counts(m)) * log stationary(m).
  [[nodiscard]] Matrix<Sum> compute_curvature_basis(const ReducedChain<Sum>& chain, Sum barrier) const {
    const auto is_significant = [barrier](Sum count) { return count > barrier / 100; };
    Matrix<Sum> basis(state_count_,
                      std::count_if(initial_counts_.begin(), initial_counts_.end(), is_significant));
    Vector<Sum> potential(state_count_);
    for (Index m = 0, column = 0; m < state_count_; ++m) {
      if (!is_significant(initial_counts_[m])) continue;
      potential.setZero();
      potential(m) = std::sqrt(initial_counts_[m]) / chain.get_stationary()(m);
      chain.solve_poisson_equation(potential);
      basis.col(column++) = potential;
    }
    return basis;
  }

  Span<const Sum> initial_counts_;
  const Matrix<Sum>& counts_;
  const std::vector<bool>& frozen_rows_;
  Index state_count_;
};

}  // namespace hmmkit::detail

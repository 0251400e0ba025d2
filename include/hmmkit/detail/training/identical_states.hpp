// Finds states with identical emissions from their scores on a sample of the data, for any family.
#pragma once

#include <algorithm>
#include <cmath>
#include <hmmkit/core/types.hpp>
#include <hmmkit/detail/core/span.hpp>
#include <numeric>
#include <vector>

namespace hmmkit::detail {

enum class IdenticalStates { none, some, all };

class StateComparison {
 public:
  /// `scores` has a row per sampled step and a column per state. `visits` is in units of one observation.
  StateComparison(const Matrix<double>& scores, Vector<double> visits)
      : visits_{std::move(visits)}, scores_{scores} {}

  /// For each state, the lowest identical state for which `are_constrained_equal` is false, or the state
  /// itself.
  template <class Predicate>
  [[nodiscard]] CheckedVector<Index> match_states(const Predicate& are_constrained_equal) {
    // Identical states have almost the same total score, so only neighbours in its order need comparing.
    constexpr std::size_t neighbour_count = 16;
    CheckedVector<Index> matches(scores_.cols());
    std::iota(matches.begin(), matches.end(), 0);
    std::vector<std::pair<double, Index>> order;
    for (Index j = 0; scores_.rows() > 0 && j < scores_.cols(); ++j) {
      double total = 0;
      for (Index row = 0; row < scores_.rows(); ++row) total += std::max(scores_(row, j), -1e6);
      order.emplace_back(total, j);
    }
    std::sort(order.begin(), order.end());
    for (std::size_t k = 0; k < order.size(); ++k) {
      for (std::size_t other = k - std::min(k, neighbour_count); other < k; ++other) {
        const auto [a, b] = std::minmax(order[k].second, order[other].second);
        if (a < matches[b] && agree_at_peak(a, b) && are_identical(a, b) && !are_constrained_equal(a, b))
          matches[b] = a;
      }
    }
    for (Index& match : matches) match = matches[match];
    return matches;
  }

 private:
  /// The limit of `agree_at_peak`, in log-density.
  static constexpr double max_peak_difference = 0.1;
  /// The limits of `are_identical`: on (p - q) / (p + q) of the densities, and on the gain in log-likelihood.
  static constexpr double max_relative_difference = 0.015;
  static constexpr double max_gain = 0.05;

  /// A fast rejection test before `are_identical`: compares the scores at the step where state `a` scores
  /// highest.
  [[nodiscard]] bool agree_at_peak(Index a, Index b) const {
    const double* const scores = &scores_(0, a);
    const Index row = std::max_element(scores, scores + scores_.rows()) - scores;
    return !(std::abs(scores[row] - scores_(row, b)) > max_peak_difference);
  }

  void compute_densities() {
    densities_.resize(scores_.rows(), scores_.cols());
    responsibilities_.setZero(scores_.cols());
    for (Index row = 0; row < scores_.rows(); ++row) {
      double max_score = -std::numeric_limits<double>::max();
      for (Index j = 0; j < scores_.cols(); ++j) max_score = std::max(max_score, scores_(row, j));
      double total = std::numeric_limits<double>::min();
      for (Index j = 0; j < scores_.cols(); ++j)
        total += visits_(j) * (densities_(row, j) = std::exp(scores_(row, j) - max_score));
      for (Index j = 0; j < scores_.cols(); ++j)
        responsibilities_(j) += visits_(j) * (densities_(row, j) /= total);
    }
  }

  /// Whether the densities of two states agree to 3% on the steps that belong to either, and so closely that
  /// the rarer state gains under 0.05 in log-likelihood from the difference.
  [[nodiscard]] bool are_identical(Index a, Index b) {
    if (densities_.size() == 0) compute_densities();
    const double total = responsibilities_(a) + responsibilities_(b);
    // The relative difference r below gives a Kullback-Leibler divergence of about 2 r^2.
    const double limit = total * std::min(max_relative_difference * max_relative_difference,
                                          max_gain / 2 / std::min(visits_(a), visits_(b)));
    double sum = 0;
    for (Index row = 0; row < scores_.rows() && sum <= limit; ++row) {
      if (scores_(row, a) == scores_(row, b)) continue;
      if (total < 1e-100) return false;  // the sample contains no step of either
      const double first = densities_(row, a);
      const double second = densities_(row, b);
      const double difference = first == second ? 0 : (first - second) / (first + second);
      sum += (visits_(a) * first + visits_(b) * second) * difference * difference;
    }
    return sum <= limit;
  }

  Vector<double> visits_;
  const Matrix<double>& scores_;
  Matrix<double> densities_;  // divided by the density of the step under all states
  Vector<double> responsibilities_;
};

}  // namespace hmmkit::detail

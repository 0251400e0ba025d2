// Sampling from a finite distribution.
#pragma once

#include <algorithm>
#include <cassert>
#include <hmmkit/detail/core/span.hpp>
#include <hmmkit/detail/math/random_variates.hpp>
#include <vector>

namespace hmmkit::detail {

/// Draws outcomes in proportion to their weights, in logarithmic time. Weight 0 is never drawn.
class CategoricalSampler {
 public:
  void add(Index outcome, double weight) {
    if (weight <= 0) return;
    cumulative_weights_.push_back(cumulative_weights_.empty() ? weight : cumulative_weights_.back() + weight);
    outcomes_.push_back(outcome);
  }

  [[nodiscard]] bool empty() const { return cumulative_weights_.empty(); }
  void clear() {
    cumulative_weights_.clear();
    outcomes_.clear();
  }

  template <std::uniform_random_bit_generator Engine>
  Index operator()(Engine& engine) const {
    assert(!empty());
    const double threshold = draw_uniform(engine) * cumulative_weights_.back();
    const auto first = cumulative_weights_.begin();
    return outcomes_[std::upper_bound(first, cumulative_weights_.end() - 1, threshold) - first];
  }

 private:
  std::vector<double> cumulative_weights_;
  CheckedVector<Index> outcomes_;
};

}  // namespace hmmkit::detail

// The values of a low-cardinality column.
#pragma once

#include <algorithm>
#include <array>
#include <hmmkit/core/missing.hpp>
#include <numeric>
#include <span>
#include <vector>

namespace hmmkit::detail {

/// The distinct values of a column with their weights, up to `capacity` values.
class DistinctValues {
 public:
  /// A column with more values is treated as continuous.
  static constexpr std::size_t capacity = 8;

  /// Does nothing once the column has more values than the capacity.
  void add_value(double value, double weight) {
    if (is_missing(value) || !is_complete()) return;
    const auto index =
        static_cast<std::size_t>(std::find(values_.data(), values_.data() + count_, value) - values_.data());
    count_ = std::max(count_, index + 1);
    values_[index] = value;
    weights_[index] += weight;
  }

  [[nodiscard]] bool is_complete() const { return count_ <= capacity; }
  [[nodiscard]] std::span<const double> get_values() const { return {values_.data(), count_}; }

  [[nodiscard]] double compute_variance() const {
    double total = 0;
    double sum = 0;
    for (std::size_t a = 0; a < count_; ++a) {
      total += weights_[a];
      for (std::size_t b = 0; b < a; ++b)
        sum += weights_[a] * weights_[b] * std::pow(values_[a] - values_[b], 2);
    }
    return sum / total / total;
  }

  /// If one value has `min_mode_fraction` of the weight, the median distance of the others from it. Otherwise
  /// 0.
  [[nodiscard]] double compute_event_size() const {
    const auto mode = static_cast<std::size_t>(std::ranges::max_element(weights_) - weights_.begin());
    if (count_ < 2 ||
        weights_[mode] < min_mode_fraction * std::accumulate(weights_.begin(), weights_.end(), 0.0))
      return 0;
    std::vector<double> distances;
    for (const double value : get_values()) distances.push_back(std::abs(value - values_[mode]));
    std::sort(distances.begin(), distances.end());
    return distances[count_ / 2];
  }

  /// Appends a fixed number of values. `merge_serialized` reads them, and returns a pointer past their end.
  void serialize(std::vector<double>& values) const {
    for (std::size_t k = 0; k < values_.size(); ++k)
      values.insert(values.end(), {k < count_ ? values_[k] : missing_as<double>, weights_[k]});
  }
  const double* merge_serialized(const double* values) {
    for (std::size_t k = 0; k < values_.size(); ++k, values += 2) add_value(values[0], values[1]);
    return values;
  }

 private:
  /// If the mode has this fraction of the weight, the other values are rare events.
  static constexpr double min_mode_fraction = 0.95;

  std::array<double, capacity + 1> values_{};
  std::array<double, capacity + 1> weights_{};
  std::size_t count_ = 0;
};

}  // namespace hmmkit::detail

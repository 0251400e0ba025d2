// A bounded sample of the steps of weighted data that may arrive in parts.
#pragma once

#include <cstdint>
#include <hmmkit/detail/core/span.hpp>
#include <hmmkit/detail/training/corpus.hpp>
#include <hmmkit/training/options.hpp>

namespace hmmkit::detail {

/// Priority sampling (Duffield, Lund and Thorup 2007). The key of a step depends only on its index and
/// weight, so the sample is the same however the data are divided into batches or ranks. Keys follow the
/// golden-ratio sequence, which spreads the sample evenly over time. Up to `capacity` steps are all kept.
class RowSample {
 public:
  RowSample(Index dimension, Index lookback, Index capacity)
      : dimension_{dimension}, lookback_{lookback}, capacity_{capacity} {}

  /// Considers step t of sequence s, which has the given index among the observed steps of all the data.
  void add_step(const Corpus& corpus, Index s, Index t, Index index) {
    const std::uint64_t bits = static_cast<std::uint64_t>(index + 1) * 0x9e3779b97f4a7c15;
    const double uniform = static_cast<double>(static_cast<std::int64_t>(bits >> 11U)) * 0x1p-53;
    const double weight = corpus.get_sequence(s).weight;
    if (uniform > threshold_ * weight) return;
    entries_.insert(entries_.end(), {uniform / weight, weight});
    for (Index step = t - lookback_; step <= t; ++step) {
      for (Index d = 0; d < dimension_; ++d) entries_.push_back(corpus.get_score_or_value(s, step, d));
    }
    if (get_entry_count() > 2 * capacity_) drop_excess();
  }

  /// Appends a fixed number of values, which `merge_serialized` reads.
  void serialize(std::vector<double>& values) {
    drop_excess();
    const std::size_t end = values.size() + static_cast<std::size_t>((capacity_ + 1) * get_entry_size());
    values.insert(values.end(), entries_.begin(), entries_.end());
    values.resize(end, infinity<double>);
  }
  void merge_serialized(const double* values) {
    for (Index k = 0; k <= capacity_ && values[key] < infinity<double>; ++k, values += get_entry_size())
      entries_.insert(entries_.end(), values, values + get_entry_size());
  }

  /// Up to `max_count` steps, whose weights add up to 1. Each follows the `lookback` steps before it, which
  /// have the weight 0.
  [[nodiscard]] PseudoObservations get_rows(Index max_count) const {
    max_count = std::min(max_count, capacity_);
    const CheckedVector<Index> order = select_entries(max_count + 1);
    const Index count = std::min<Index>(std::ssize(order), max_count);
    const double min_weight = std::ssize(order) > count ? 1 / get_entry(order.back())[key] : 0;
    const Index rows_per_entry = lookback_ + 1;
    PseudoObservations rows{Matrix<double>(count * rows_per_entry, dimension_),
                            Matrix<double>::Zero(count * rows_per_entry, 1)};
    double total = 0;
    for (Index k = 0; k < count; ++k) {
      const double* const entry = get_entry(order[k]);
      for (Index offset = 0; offset < rows_per_entry * dimension_; ++offset)
        rows.values(k * rows_per_entry + offset / dimension_, offset % dimension_) =
            entry[first_value + offset];
      total += rows.weights(k * rows_per_entry + lookback_) = std::max(entry[step_weight], min_weight);
    }
    for (Index row = 0; row < rows.weights.size(); ++row) rows.weights(row) /= total;
    return rows;
  }

 private:
  enum : Index { key, step_weight, first_value };

  [[nodiscard]] Index get_entry_size() const { return first_value + (lookback_ + 1) * dimension_; }
  [[nodiscard]] Index get_entry_count() const { return std::ssize(entries_) / get_entry_size(); }
  [[nodiscard]] const double* get_entry(Index k) const { return entries_.data() + k * get_entry_size(); }

  /// The indices of up to `count` entries with the lowest keys, in ascending order of key.
  [[nodiscard]] std::vector<Index> select_entries(Index count) const {
    std::vector<std::pair<double, Index>> keys(static_cast<std::size_t>(get_entry_count()));
    for (Index k = 0; k < std::ssize(keys); ++k) Span{keys}[k] = {get_entry(k)[key], k};
    std::vector<Index> order(std::min(keys.size(), static_cast<std::size_t>(count)));
    std::nth_element(keys.begin(), keys.begin() + std::ssize(order), keys.end());
    std::sort(keys.begin(), keys.begin() + std::ssize(order));
    for (std::size_t k = 0; k < order.size(); ++k) order[k] = keys[k].second;
    return order;
  }

  /// Keeps one entry more than the capacity, whose key gives the others their weights.
  void drop_excess() {
    const std::vector<Index> order = select_entries(capacity_ + 1);
    if (std::ssize(order) > capacity_) threshold_ = get_entry(order.back())[key];
    std::vector<double> retained_entries;
    retained_entries.reserve(entries_.size());
    for (const Index k : order)
      retained_entries.insert(retained_entries.end(), get_entry(k), get_entry(k + 1));
    entries_ = std::move(retained_entries);
  }

  Index dimension_;
  Index lookback_;
  Index capacity_;
  double threshold_ = infinity<double>;  // no higher key can enter the sample
  std::vector<double> entries_;
};

}  // namespace hmmkit::detail

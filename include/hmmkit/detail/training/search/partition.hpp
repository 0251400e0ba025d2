// Randomized partitions of the steps into groups, all invariant to the columns' units.
#pragma once

#include <cstdint>
#include <hmmkit/detail/core/span.hpp>
#include <hmmkit/detail/training/column_analysis.hpp>
#include <hmmkit/detail/training/emission_prior.hpp>
#include <hmmkit/detail/training/search/split_mix.hpp>

namespace hmmkit::detail {

/// Partitions steps by clustering random features: their values or their magnitudes, of one column or of all,
/// optionally smoothed over time.
class Partitioner {
 public:
  Partitioner(const Corpus& corpus, const Alphabets& alphabets, bool is_categorical)
      : values_(corpus.get_step_count(), corpus.get_dimension()), is_categorical_{is_categorical} {
    for (Index d = 0; d < corpus.get_dimension(); ++d) {
      const std::span<double> column{&values_(0, d), static_cast<std::size_t>(get_step_count())};
      const Alphabet* const alphabet = alphabets[d].get();
      auto out = column.begin();
      corpus.for_each_value(d, [&](double value) {
        *out++ = alphabet != nullptr && !is_missing(value) ? alphabet->get_class(static_cast<Index>(value))
                                                           : value;
      });
      std::vector<double> sorted;
      std::ranges::copy_if(column, std::back_inserter(sorted),
                           [](double value) { return !is_missing(value); });
      if (std::ranges::adjacent_find(sorted, std::not_equal_to{}) != sorted.end())
        varying_columns_.push_back(d);
      if (is_categorical) continue;
      std::sort(sorted.begin(), sorted.end());
      compress_gaps(column, sorted);
      standardize_column(column);
    }
    if (varying_columns_.empty()) varying_columns_.push_back(0);
  }

  /// In [0, 1]: scales the responsibility that a start gives every state for every step. Without it, one
  /// outlier would dominate the moments of all states and make them identical.
  [[nodiscard]] double get_smoothing_factor() const { return smoothing_factor_; }

  /// The group of each step. `weights` has a weight per step. If `is_baseline`, the method is k-means.
  [[nodiscard]] CheckedVector<int> operator()(Index group_count, const double* weights, bool is_baseline,
                                              SplitMix64& generator) const {
    if (!is_baseline && generator.draw_bernoulli(time_partition_probability))
      return partition_by_time(group_count, generator);
    Matrix<double> features = make_features(is_baseline, generator);
    if (!is_baseline && !is_categorical_ && generator.draw_bernoulli(magnitude_probability))
      features = compute_magnitudes(features, weights, generator);
    if (!is_baseline && generator.draw_bernoulli(is_categorical_ ? symbol_smoothing_probability
                                                                 : value_smoothing_probability)) {
      const double max_length =
          std::max(2.0, static_cast<double>(get_step_count()) / static_cast<double>(8 * group_count));
      smooth_features(features, generator.draw_log_uniform(1, max_length));
    }
    const Index iteration_count = is_baseline                     ? baseline_iteration_count
                                  : generator.draw_bernoulli(0.5) ? 0
                                                                  : 2;
    const Seeding seeding =
        is_baseline || generator.draw_bernoulli(0.5) ? Seeding::k_means_plus_plus : Seeding::uniform;
    return run_k_means(features, group_count, weights, seeding, iteration_count, generator);
  }

  /// As `operator()`, with groups around the most extreme steps, however rare. If `is_smoothed`, those are
  /// the most extreme runs of steps.
  [[nodiscard]] CheckedVector<int> isolate_extremes(Index group_count, const double* weights,
                                                    bool is_smoothed, SplitMix64& generator) const {
    Matrix<double> features = make_features(true, generator);
    for (Index k = 0; k < features.cols(); ++k) {
      const double mean = compute_mean(&features(0, k), weights);
      for (Index t = 0; t < get_step_count(); ++t) features(t, k) = (features(t, k) - mean) * weights[t];
    }
    if (is_smoothed) smooth_features(features, 6);
    return run_k_means(features, group_count, weights, Seeding::farthest, 2, generator);
  }

  /// The weighted sum of squares of the steps about their mean. Symbols each count 1.
  [[nodiscard]] double compute_scatter(const double* weights) const {
    double total = std::numeric_limits<double>::min();
    for (Index t = 0; t < get_step_count(); ++t) total += weights[t];
    if (is_categorical_) return total;
    double result = 0;
    for (const Index d : varying_columns_) {
      double sum = 0;
      for (Index t = 0; t < get_step_count(); ++t) {
        sum += weights[t] * values_(t, d);
        result += weights[t] * values_(t, d) * values_(t, d);
      }
      result -= sum * sum / total;
    }
    return std::max(result, 0.0);
  }

 private:
  enum class Seeding { uniform, k_means_plus_plus, farthest };

  // The probabilities of the kinds of random partition, which make the starts diverse.
  static constexpr double time_partition_probability = 0.12;
  static constexpr double magnitude_probability = 0.3;
  static constexpr double symbol_smoothing_probability = 0.6;
  static constexpr double value_smoothing_probability = 0.35;
  /// The k-means iterations of the baseline start. EM refines the result, so it need not converge.
  static constexpr Index baseline_iteration_count = 8;
  /// The approximate sample size per group, which bounds the cost of k-means.
  static constexpr Index steps_per_centroid = 256;
  /// The grid points per standard deviation in `standardize_column`.
  static constexpr double grid_resolution = 4096;

  [[nodiscard]] Index get_step_count() const { return values_.rows(); }

  [[nodiscard]] double compute_mean(const double* values, const double* weights) const {
    double sum = 0;
    double total = std::numeric_limits<double>::min();
    for (Index t = 0; t < get_step_count(); ++t) {
      sum += weights[t] * values[t];
      total += weights[t];
    }
    return sum / total;
  }

  /// Moves distant clusters of values close to each other, so that the differences within them still count.
  void compress_gaps(std::span<double> column, const std::vector<double>& sorted) {
    const double max_gap = 3 * ValueGaps{sorted}.robust_range;
    if (!(max_gap > 0)) return;
    std::vector<double> starts{sorted.front()};  // the lowest value of each cluster
    std::vector<double> targets{0};              // its value after the shift
    for (std::size_t k = 1; k < sorted.size(); ++k) {
      if (sorted[k] - sorted[k - 1] <= max_gap) continue;
      targets.push_back(targets.back() + (sorted[k - 1] - starts.back()) + max_gap);
      starts.push_back(sorted[k]);
    }
    if (starts.size() == 1) return;
    const auto shift_value = [&](double value) {
      const auto cluster_index =
          static_cast<std::size_t>(std::ranges::upper_bound(starts, value) - starts.begin() - 1);
      return targets[cluster_index] + (value - starts[cluster_index]);
    };
    for (double& value : column) value = is_missing(value) ? value : shift_value(value);
    smoothing_factor_ = std::min(smoothing_factor_,
                                 std::pow(shift_value(sorted.back()) / (sorted.back() - sorted.front()), 2));
  }

  /// To mean 0 and variance 1, with 0 for a missing value.
  static void standardize_column(std::span<double> column) {
    double count = 0;
    double mean = 0;
    double scatter = 0;
    for (const double value : column) {
      if (is_missing(value)) continue;
      const double deviation = value - mean;
      mean += deviation / ++count;
      scatter += deviation * (value - mean);
    }
    const double standard_deviation = std::sqrt(scatter / count);
    for (double& value : column) {
      // The coarse grid hides the rounding that other units would change.
      const double z_score =
          std::round((value - mean) / standard_deviation * grid_resolution) / grid_resolution;
      value = std::isfinite(z_score) ? z_score : 0;
    }
  }

  /// Assigns segments of random length to the groups cyclically.
  [[nodiscard]] CheckedVector<int> partition_by_time(Index group_count, SplitMix64& generator) const {
    CheckedVector<int> labels(get_step_count());
    const double max_length =
        std::max(1.0, static_cast<double>(get_step_count()) / static_cast<double>(group_count));
    const double typical_length = generator.draw_log_uniform(std::sqrt(max_length), max_length);
    double remaining_length = 0;
    Index group = generator.draw_index(group_count);
    for (int& label : labels) {
      if (--remaining_length < 0) {
        remaining_length += typical_length * (0.3 + 1.4 * generator.draw_uniform());
        group = (group + 1) % group_count;
      }
      label = static_cast<int>(group);
    }
    return labels;
  }

  /// All columns, one column, or a random linear combination. Symbols are hashed to random numbers.
  [[nodiscard]] Matrix<double> make_features(bool is_baseline, SplitMix64& generator) const {
    const Index column_count = std::ssize(varying_columns_);
    const bool uses_all_columns = is_baseline || generator.draw_bernoulli(0.5);
    const bool is_projection = !uses_all_columns && generator.draw_bernoulli(0.4);
    const Index hash_count = is_categorical_ && uses_all_columns ? 3 : 1;
    Matrix<double> features =
        Matrix<double>::Zero(get_step_count(), uses_all_columns ? column_count * hash_count : 1);
    for (Index k = 0; k < (uses_all_columns || is_projection ? column_count * hash_count : 1); ++k) {
      const double* const values = &values_(
          0, varying_columns_[uses_all_columns || is_projection ? k % column_count
                                                                : generator.draw_index(column_count)]);
      double* const out = &features(0, uses_all_columns ? k : 0);
      const double factor = is_projection ? 2 * generator.draw_uniform() - 1 : 1;
      const auto hash_seed = static_cast<std::uint64_t>(generator.draw_index(Index{1} << 30));
      for (Index t = 0; t < get_step_count(); ++t) {
        if (!is_categorical_) {
          out[t] += factor * values[t];
        } else if (!is_missing(values[t])) {
          out[t] += SplitMix64{hash_seed, static_cast<std::uint64_t>(values[t])}.draw_uniform() - 0.5;
        }
      }
    }
    return features;
  }

  /// The square root of the features' distance from their mean, which separates low from high variance.
  [[nodiscard]] Matrix<double> compute_magnitudes(const Matrix<double>& features, const double* weights,
                                                  SplitMix64& generator) const {
    const bool is_summed = generator.draw_bernoulli(0.7);
    Matrix<double> result = Matrix<double>::Zero(features.rows(), is_summed ? 1 : features.cols());
    for (Index k = 0; k < features.cols(); ++k) {
      const double mean = compute_mean(&features(0, k), weights);
      for (Index t = 0; t < features.rows(); ++t) {
        result(t, is_summed ? 0 : k) += std::sqrt(std::abs(features(t, k) - mean));
      }
    }
    return result;
  }

  static void smooth_features(Matrix<double>& features, double bandwidth) {
    const double decay = bandwidth / (bandwidth + 1);
    for (Index k = 0; k < features.cols(); ++k) {
      double* const values = &features(0, k);
      const Index count = features.rows();
      const Index warm_up_count = std::min(count, static_cast<Index>(bandwidth));
      double mean = 0;
      for (Index t = 0; t < warm_up_count; ++t) mean += values[t] / static_cast<double>(warm_up_count);
      for (Index t = 0; t < count; ++t) values[t] = mean = decay * mean + (1 - decay) * values[t];
      for (Index t = count - 1; t >= 0; --t) values[t] = mean = decay * mean + (1 - decay) * values[t];
    }
  }

  /// Assigns every `stride`th step to centroid `group` if it is the nearest so far.
  static void assign_to_centroid(const Matrix<double>& features, Index stride,
                                 const Matrix<double>& centroids, Index group, double* distances,
                                 int* labels) {
    for (Index t = 0; t < features.rows(); t += stride) {
      double distance = 0;
      for (Index k = 0; k < features.cols(); ++k) {
        const double difference = features(t, k) - centroids(k, group);
        distance += difference * difference;
      }
      const bool is_nearer = group == 0 || distance < distances[t];
      labels[t] = is_nearer ? static_cast<int>(group) : labels[t];
      distances[t] = is_nearer ? distance : distances[t];
    }
  }

  /// K-means, stopped early to keep the starts diverse. It is seeded uniformly or by k-means++ on a strided
  /// subsample, or by farthest-point traversal of all steps.
  [[nodiscard]] CheckedVector<int> run_k_means(const Matrix<double>& features, Index group_count,
                                               const double* weights, Seeding seeding, Index iteration_count,
                                               SplitMix64& generator) const {
    const Index stride =
        seeding == Seeding::farthest ? 1 : (get_step_count() / (steps_per_centroid * group_count)) | 1;
    const bool is_distance_weighted = seeding != Seeding::uniform;
    CheckedVector<int> labels(get_step_count());
    Matrix<double> centroids(features.cols(), group_count);
    Vector<double> distances(get_step_count());
    Vector<double> seed_weights(divide_round_up(get_step_count(), stride));
    for (Index group = 0; group < group_count; ++group) {
      for (Index i = 0, t = 0; i < seed_weights.size(); ++i, t += stride) {
        seed_weights(i) = weights[t] * (group == 0             ? 1
                                        : is_distance_weighted ? distances(t)
                                        : distances(t) > 0     ? 1
                                                               : 0);
      }
      const Index seed_step =
          seeding == Seeding::farthest && group > 0
              ? std::max_element(seed_weights.data(), seed_weights.data() + seed_weights.size()) -
                    seed_weights.data()
              : stride * generator.draw_weighted_index(seed_weights.data(), seed_weights.size());
      for (Index k = 0; k < features.cols(); ++k) centroids(k, group) = features(seed_step, k);
      assign_to_centroid(features, stride, centroids, group, distances.data(), labels.data());
    }
    Vector<double> totals(group_count);
    for (Index iteration = 1; iteration <= iteration_count; ++iteration) {
      std::fill_n(totals.data(), group_count, 1e-9);  // an empty group keeps its centroid
      for (Index index = 0; index < centroids.size(); ++index) centroids(index) *= 1e-9;
      for (Index t = 0; t < get_step_count(); t += stride) {
        const Index group = labels[t];
        totals(group) += weights[t];
        for (Index k = 0; k < features.cols(); ++k) centroids(k, group) += weights[t] * features(t, k);
      }
      for (Index group = 0; group < group_count; ++group) {
        for (Index k = 0; k < features.cols(); ++k) centroids(k, group) /= totals(group);
        assign_to_centroid(features, stride, centroids, group, distances.data(), labels.data());
      }
    }
    for (Index group = 0; stride > 1 && group < group_count; ++group) {
      assign_to_centroid(features, 1, centroids, group, distances.data(), labels.data());
    }
    return labels;
  }

  Matrix<double> values_;  // standardized, with 0 for a missing one; or unchanged symbols
  CheckedVector<Index> varying_columns_;
  bool is_categorical_;
  double smoothing_factor_ = 1;
};

}  // namespace hmmkit::detail

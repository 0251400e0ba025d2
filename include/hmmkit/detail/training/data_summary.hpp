// The properties of all the training data that are needed before the first iteration, in constant memory.
#pragma once

#include <hmmkit/detail/core/span.hpp>
#include <hmmkit/detail/emission/row_layout.hpp>
#include <hmmkit/detail/training/missing_code.hpp>
#include <hmmkit/detail/training/row_sample.hpp>

namespace hmmkit::detail {

struct DataSize {
  Index sequence_count = 0;
  Index step_count = 0;
  Index observed_count = 0;  ///< the steps that `Corpus::for_each_observed` visits
  double weight = 0;
  double observed_weight = 0;

  DataSize& operator+=(const DataSize& other) {
    sequence_count += other.sequence_count;
    step_count += other.step_count;
    observed_count += other.observed_count;
    weight += other.weight;
    observed_weight += other.observed_weight;
    return *this;
  }
};

/// The sizes, a sample of the steps, and the distinct values of each real-valued column. Parts of the data
/// are added in order.
class TrainingDataSummary {
 public:
  /// The number of sampled steps on which two states are compared.
  static constexpr Index probe_row_count = 64;
  /// The number of sampled steps in an emission prior, which are scored at each iteration.
  static constexpr Index prior_row_count = 1024;

  /// `first_index` is the number of observed steps that precede those added to this summary.
  template <LearnableEmission E>
  TrainingDataSummary(const E& emission, const Prior& prior, Index first_index = 0)
      : lookback_{get_emission_lookback(emission)},
        next_index_{first_index},
        columns_(emission.dimension()),
        sample_{emission.dimension(), lookback_, choose_capacity(emission, prior)} {
    for (Index d = 0; d < emission.dimension(); ++d) {
      columns_[d].is_real = !get_emission_support(emission, d).whole;
      columns_[d].has_counts = has_unbounded_counts(emission, d);
    }
  }

  void add_corpus(const Corpus& corpus) {
    const Corpus::Observed observed = corpus.for_each_observed(
        lookback_, [&](Index s, Index t) { sample_.add_step(corpus, s, t, next_index_++); });
    size_ += {corpus.size(), corpus.get_step_count(), observed.step_count, corpus.get_total_weight(),
              observed.weight};
    for (Index d = 0; d < get_dimension(); ++d) {
      if (columns_[d].has_counts) columns_[d].code.add_column(corpus, d);
      DistinctValues& column = columns_[d].values;
      for (Index s = 0; is_real(d) && s < corpus.size(); ++s) {
        for (Index t = 0; t < corpus.get_length(s) && column.is_complete(); ++t)
          column.add_value(corpus.get_value(s, t, d), corpus.get_sequence(s).weight);
      }
    }
  }

  /// The sample and the distinct values as a fixed-size array, for `merge_serialized`.
  [[nodiscard]] std::vector<double> serialize() {
    std::vector<double> values;
    for (const Column& column : columns_) {
      column.values.serialize(values);
      column.code.serialize(values);
    }
    sample_.serialize(values);
    return values;
  }
  /// Adds data of `size`, for which another summary's `serialize` returned `values`.
  void merge_serialized(const double* values, const DataSize& size) {
    size_ += size;
    for (Column& column : columns_)
      values = column.code.merge_serialized(column.values.merge_serialized(values));
    sample_.merge_serialized(values);
  }

  /// Throws `InvalidData` if a count may be the missing code of its type.
  void check_counts() const {
    for (Index d = 0; d < get_dimension(); ++d) columns_[d].code.check_counts(d);
  }

  [[nodiscard]] const DataSize& get_size() const { return size_; }
  [[nodiscard]] double get_mean_weight() const {
    return size_.weight / static_cast<double>(size_.step_count);
  }
  [[nodiscard]] Index get_dimension() const { return std::ssize(columns_); }
  [[nodiscard]] bool is_real(Index d) const { return columns_[d].is_real; }
  [[nodiscard]] const DistinctValues& get_distinct_values(Index d) const { return columns_[d].values; }
  [[nodiscard]] const RowSample& get_sample() const { return sample_; }

  /// Whether the statistics of a policy include covariances between columns.
  template <LearnableEmission E>
  static bool has_covariances(const E& emission) {
    const StatisticsLayout& layout = emission.statistics_layout();
    return emission.dimension() > 1 && std::ranges::any_of(layout.moments, [](const MomentColumns& group) {
             return group.dimension > 1;
           });
  }

 private:
  struct Column {
    bool is_real = false;
    bool has_counts = false;
    DistinctValues values;       // if it is real
    MissingCodeClassifier code;  // if it has counts
  };

  /// Finding a dependent column requires more complete steps than there are columns.
  template <LearnableEmission E>
  static Index choose_capacity(const E& emission, const Prior& prior) {
    return std::max(prior.emission > 0 ? prior_row_count : probe_row_count,
                    has_covariances(emission) ? 32 * emission.dimension() : 0);
  }

  Index lookback_;
  Index next_index_;
  DataSize size_;
  CheckedVector<Column> columns_;
  RowSample sample_;
};

}  // namespace hmmkit::detail

// The subsample of long data on which `fit` compares its starts.
#pragma once

#include <hmmkit/detail/core/span.hpp>
#include <hmmkit/detail/training/corpus.hpp>
#include <hmmkit/training/topology.hpp>

namespace hmmkit::detail {

/// Chunks spread over the data, to which those with outlying scores under a model can be added.
class Subsample {
 public:
  /// It is all the data unless they are large.
  Subsample(const Corpus& full_corpus, const Topology& topology, Index state_count)
      : chunks_{full_corpus.make_empty()}, corpus_{full_corpus} {
    const Index target = std::max<Index>(min_step_count, 20 * state_count * full_corpus.get_dimension()) +
                         full_corpus.get_step_count() / 256;
    if (2 * full_corpus.get_step_count() <= 3 * target) return;
    // Only an ergodic chain may begin anywhere, so the others keep complete sequences if they can.
    if (!topology.is_ergodic()) {
      const Index min_sequence_steps =
          std::min(full_corpus.get_step_count(), 16 * full_corpus.get_step_count() / full_corpus.size());
      select_chunks(full_corpus, full_corpus.get_step_count(), std::max(target, min_sequence_steps));
      if (2 * corpus_.get_step_count() <= 3 * target || full_corpus.has_labels()) return;
      if (topology.is_left_to_right()) {
        corpus_ = corpus_.make_strided_subsample(corpus_.get_step_count() / target);
        chunks_ = full_corpus.make_empty();
        return;
      }
    }
    select_chunks(full_corpus, chunk_length, target);
  }

  [[nodiscard]] const Corpus& get_corpus() const { return corpus_; }
  /// All the data, as the sequences that `add_outlying_chunks` chooses from. There may be none.
  [[nodiscard]] const Corpus& get_chunks() const { return chunks_; }

  /// Adds the chunks whose log-likelihoods are far below or above those of the others: a regime that the
  /// model lacks scores low, unless it is narrower than the state that covers it. Returns whether there were
  /// any.
  template <class Sum>
  bool add_outlying_chunks(Span<const Sum> log_likelihoods, Index lookback) {
    const CheckedVector<double> deviations = standardize_scores<Sum>(log_likelihoods, lookback);
    std::vector<std::pair<double, Index>> sorted;
    double lowest_included = infinity<double>;
    double highest_included = -infinity<double>;
    for (Index k = 0; k < chunks_.size(); ++k) {
      const double deviation = deviations[k];
      if (is_missing(deviation)) continue;
      sorted.emplace_back(deviation, k);
      if (!is_included(k)) continue;
      lowest_included = std::min(lowest_included, deviation);
      highest_included = std::max(highest_included, deviation);
    }
    if (sorted.empty()) return false;
    std::sort(sorted.begin(), sorted.end());
    // A chunk is outlying 3 standard deviations, at a variance of 0.5 per value, beyond all in the subsample.
    // The first time it also is about 6 from the median, since the subsample may contain very little of a
    // regime.
    const double lower_quartile = sorted[sorted.size() / 4].first;
    const double upper_quartile = sorted[3 * sorted.size() / 4].first;
    const double margin = 3 * std::sqrt(0.5 * static_cast<double>(chunks_.get_dimension()));
    const double fence = std::exchange(is_first_check_, false)
                             ? std::max(4 * (upper_quartile - lower_quartile), margin)
                             : infinity<double>;
    const double lower_limit = std::max(lower_quartile - fence, lowest_included - margin);
    const double upper_limit = std::min(upper_quartile + fence, highest_included + margin);

    const Index old_size = corpus_.size();
    for (auto entry = sorted.begin(); entry != sorted.end() && entry->first < lower_limit &&
                                      corpus_.size() < old_size + max_low_chunk_count;
         ++entry)
      include_chunk(entry->second);
    for (auto entry = sorted.rbegin(); entry != sorted.rend() && entry->first > upper_limit &&
                                       corpus_.size() < old_size + max_added_chunk_count;
         ++entry)
      include_chunk(entry->second);
    return corpus_.size() > old_size;
  }

 private:
  /// Short enough to sample many positions, and long enough to estimate transitions.
  static constexpr Index chunk_length = 256;
  /// Smaller data are cheap enough to search in full.
  static constexpr Index min_step_count = 16384;
  /// These bound the growth in one round: by low-scoring chunks, and in total.
  static constexpr Index max_low_chunk_count = 16;
  static constexpr Index max_added_chunk_count = 24;

  [[nodiscard]] bool is_included(Index k) const { return is_included_[static_cast<std::size_t>(k)]; }
  void include_chunk(Index k) {
    if (is_included(k)) return;
    is_included_[static_cast<std::size_t>(k)] = true;
    corpus_.append_sequence(chunks_, k);
  }

  /// Selects about `target` steps. If few chunks have labels, up to `target` more steps come from those.
  void select_chunks(const Corpus& full_corpus, Index max_length, Index target) {
    chunks_ = full_corpus.split_sequences(max_length);
    corpus_ = full_corpus.make_empty();
    is_included_.assign(static_cast<std::size_t>(chunks_.size()), false);
    const auto has_label = [&](Index k) {
      for (Index t = 0; full_corpus.has_labels() && t < chunks_.get_length(k); ++t) {
        if (full_corpus.get_labels().is_constrained(chunks_.get_origin(k) + t)) return true;
      }
      return false;
    };
    Index labelled_step_count = 0;
    for (Index k = 0; k < chunks_.size(); ++k)
      labelled_step_count += has_label(k) ? chunks_.get_length(k) : 0;
    const std::array<Index, 2> pool_sizes{full_corpus.get_step_count(),
                                          std::max(labelled_step_count, target)};

    std::array<double, 2> deficits{};
    for (Index k = 0; k < chunks_.size(); ++k) {
      const std::size_t pool = has_label(k) ? 1 : 0;
      const auto step_count = static_cast<double>(chunks_.get_length(k));
      // The golden-ratio sequence avoids aliasing with a period in the data.
      const double threshold = std::fmod(0.618034 * static_cast<double>(corpus_.size()), 1.0);
      deficits[pool] += static_cast<double>(target) / static_cast<double>(pool_sizes[pool]) * step_count;
      if (deficits[pool] < threshold * step_count) continue;
      deficits[pool] -= step_count;
      include_chunk(k);
    }
  }

  /// Each chunk's log-likelihood less the median for its number of observed steps, over the root of that
  /// number. It is NaN for a chunk with none.
  template <class Sum>
  [[nodiscard]] std::vector<double> standardize_scores(std::span<const Sum> log_likelihoods, Index lookback) {
    if (observed_counts_.empty()) {
      observed_counts_.resize(log_likelihoods.size());
      chunks_.for_each_observed(lookback, [&](Index k, Index /*step*/) { ++Span{observed_counts_}[k]; });
    }
    std::vector<double> deviations(log_likelihoods.size(), missing_as<double>);
    std::vector<double> averages;
    for (std::size_t k = 0; k < deviations.size(); ++k) {
      if (observed_counts_[k] == 0) continue;
      deviations[k] = averages.emplace_back(static_cast<double>(log_likelihoods[k]) /
                                            static_cast<double>(observed_counts_[k]));
    }
    if (averages.empty()) return deviations;
    const auto median = averages.begin() + std::ssize(averages) / 2;
    std::nth_element(averages.begin(), median, averages.end());
    for (std::size_t k = 0; k < deviations.size(); ++k)
      deviations[k] = (deviations[k] - *median) * std::sqrt(static_cast<double>(observed_counts_[k]));
    return deviations;
  }

  Corpus chunks_;
  Corpus corpus_;
  bool is_first_check_ = true;
  std::vector<bool> is_included_;
  std::vector<Index> observed_counts_;  // of each chunk
};

}  // namespace hmmkit::detail

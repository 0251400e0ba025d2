// The implementation of `choose_states`.
#pragma once

#include <hmmkit/detail/training/search/fit_corpus.hpp>

namespace hmmkit::detail {

/// The number of usable observations, which bounds the state count.
template <EmissionPolicy E>
Index compute_max_state_count(Corpus corpus, const E& emission) {
  resolve_missing_codes(corpus, emission);
  return std::min(corpus.count_observed(get_emission_lookback(emission)).step_count,
                  find_max_value_count(summarize_columns(corpus)));
}

/// Returns the `Selection<E>` for a `StateRange` and `FitOptions<E>`. `score(fit)` returns the criterion, and
/// its increase per unit decrease of the log-likelihood.
template <FittableEmission E, class Result, Data D, class Range, class Options, class Score>
Result select_state_count(const D& data, const Corpus* held_out, Range range, Options options,
                          const Score& score) {
  if (range.fewest < 1 || range.most < range.fewest) {
    throw_error<InvalidOption>("range.fewest is ", range.fewest, " and range.most is ", range.most,
                               "; expected 1 <= range.fewest <= range.most");
  }
  SequenceAnnotations annotations = collect_annotations(data);
  annotations.add_annotation(options.labels);
  if (annotations.allowed != nullptr)
    range.fewest = std::clamp(annotations.allowed->get_min_state_count(), range.fewest, range.most);
  Result result;
  const Corpus corpus{std::type_identity<typename E::Observation>{}, data};
  std::pair<int, double> best_rank;
  if (options.progress) {
    options.progress = [&options, callback = options.progress](Progress progress) {
      progress.states = options.states;
      return callback(progress);
    };
  }
  for (options.states = range.fewest; options.states <= range.most; ++options.states) {
    auto [fitted, rank] = fit_corpus<E, DataElement<D>>(corpus, options, held_out);
    const auto [value, penalty_factor] = score(fitted);
    const std::pair penalized{rank.tier, value + penalty_factor * rank.penalty};
    if (result.fits.empty() || penalized < best_rank) {
      best_rank = penalized;
      result.chosen = result.fits.size();
    }
    result.scores.push_back(value);
    result.fits.push_back(std::move(fitted));
    if (result.fits.back().stop == Stop::cancelled) break;
    if (options.states == range.fewest)
      range.most = std::min(range.most, compute_max_state_count(corpus, result.fits.back().model.emission()));
  }
  return result;
}

}  // namespace hmmkit::detail

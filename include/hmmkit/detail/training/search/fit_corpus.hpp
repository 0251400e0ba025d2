// Validates the options and data of `fit`, and runs its search.
#pragma once

#include <hmmkit/detail/training/search/fitter.hpp>

namespace hmmkit::detail {

/// Labels may imply up to this many states even if most are unused, so that bytes, such as letters, can be
/// labels.
inline constexpr Index max_sparse_label_count = 256;

/// The state count that `labels` implies. Throws `InvalidData` if it exceeds `max_sparse_label_count` and
/// fewer than half of the labels occur.
inline Index count_labelled_states(const AllowedStates& labels) {
  const Index state_count = std::max<Index>(labels.get_min_state_count(), 1);
  if (state_count <= max_sparse_label_count) return state_count;
  std::vector<int> used_labels;
  for (Index t = 0; t < labels.get_step_count(); ++t) {
    if (labels.get_label(t) != missing) used_labels.push_back(labels.get_label(t));
  }
  std::sort(used_labels.begin(), used_labels.end());
  const Index used_count = std::unique(used_labels.begin(), used_labels.end()) - used_labels.begin();
  if (used_labels.empty() || 2 * used_count >= state_count) return state_count;
  throw_error<InvalidData>(
      "labels: the maximum label is ", state_count - 1, ", but only ", used_count,
      " distinct labels occur; number them consecutively from 0, or set the option states");
}

/// `options` is a `FitOptions<E>`. `held_out` is null, or other data that the model must be able to score.
template <FittableEmission E, class Element, class Options>
RankedFit<Model<typename E::Scalar, E>> fit_corpus(Corpus corpus, const Options& options,
                                                   const Corpus* held_out = nullptr) {
  if (options.states < 1) throw_error<InvalidOption>("states is ", options.states, "; expected states >= 1");
  if (options.starts < 0) throw_error<InvalidOption>("starts is ", options.starts, "; expected starts >= 0");
  options.topology.check(options.states);
  const BaumWelchOptions em_options{.stationary = options.stationary,
                                    .tied = options.tied,
                                    .prior = options.prior,
                                    .smoothing = options.smoothing,
                                    .max_iterations = options.max_iterations,
                                    .tolerance = options.tolerance,
                                    .progress = options.progress,
                                    .execution = options.execution};
  corpus.attach_annotations(options.weights, options.labels, options.states);
  corpus.require_steps();
  const Blank<E> blank = make_blank<E>(corpus, held_out != nullptr ? *held_out : corpus.make_empty(),
                                       options.states, options.emission);
  TrainingDataSummary summary{blank.emission, options.prior};
  summary.add_corpus(corpus);
  const DataSize& size = summary.get_size();
  check_observation_count(corpus, size.observed_count, options.states);
  const double observed_fraction =
      std::min(size.observed_weight / size.weight, static_cast<double>(find_max_value_count(blank.columns)) /
                                                       static_cast<double>(size.step_count));
  Alphabets alphabets;
  E emission = compress_alphabets(blank.emission, corpus, options.prior.observations.values, alphabets);
  auto result = Fitter<E, Element>{std::move(emission), corpus,           summary,   observed_fraction,
                                   alphabets,           options.topology, em_options}
                    .fit_model(options.starts, options.seed);
  result.fit.steps = size.observed_weight;
  return result;
}

}  // namespace hmmkit::detail

// The starting model of online EM, as the statistics of observations that it could have produced.
#pragma once

#include <hmmkit/detail/core/span.hpp>
#include <hmmkit/detail/training/expectation_steps.hpp>

namespace hmmkit::detail {

/// The initial counts of one sequence, and the transition counts of `row_count` departures from each state.
template <LearnableModel M>
Statistics<M> make_chain_pseudo_counts(const M& model, Total<typename M::Scalar> row_count) {
  Statistics<M> pseudo_counts = make_zero_statistics(model);
  for (Index from = 0; from < model.states(); ++from) {
    pseudo_counts.initial(from) = model.initial()(from);
    model.get_transition_policy().for_each_row_entry(from, [&](Index to, auto probability, auto /*log*/) {
      pseudo_counts.transitions.coeffRef(from, to) = row_count * probability;
    });
  }
  return pseudo_counts;
}

/// Draws `count` consecutive steps from each state in turn, with a fixed seed.
template <SampleableEmission E>
Matrix<double> draw_from_each_state(const E& emission, Index count) {
  using Observation = typename E::Observation;
  const Index dimension = emission.dimension();
  Matrix<double> rows(emission.states() * count, dimension);
  std::mt19937 engine;  // NOLINT(cert-msc51-cpp)
  for (Index j = 0; j < emission.states(); ++j) {
    auto draw = emission.sampler(j);
    std::vector row(static_cast<std::size_t>((1 + get_emission_lookback(emission)) * dimension),
                    missing_as<Observation>);
    for (Index t = j * count; t < (j + 1) * count; ++t) {
      std::copy_backward(row.begin(), row.end() - dimension, row.end());
      draw(engine, row.data());
      for (Index d = 0; d < dimension; ++d) rows(t, d) = static_cast<double>(Span{row}[d]);
    }
  }
  return rows;
}

/// The statistics of about one observation from each state: exact for symbols, and otherwise the average over
/// a sample. The result is empty if the policy cannot draw valid observations, or has so many states
/// that scoring them all in each would be slow.
template <LearnableEmission E, class Sum = Total<typename E::Scalar>>
Matrix<Sum> make_emission_pseudo_counts(const E& emission) {
  constexpr std::type_identity<typename E::Observation> observation;
  const StatisticsLayout& layout = emission.statistics_layout();
  Matrix<Sum> pseudo_counts = Matrix<Sum>::Zero(emission.states(), layout.columns);
  if constexpr (CategoricalEmission<E> && SmoothableEmission<E>) {
    const Matrix<double> outcomes = emission.outcomes();
    Matrix<double> weights = compute_scores(emission, outcomes);
    for (Index index = 0; index < weights.size(); ++index)
      weights(index) = std::exp(std::min(weights(index), 0.0));
    accumulate_statistics(pseudo_counts, emission, CorpusOf<double>{Corpus{observation, outcomes}},
                          {.weights = weights});
    return pseudo_counts;
  } else if constexpr (SampleableEmission<E>) {
    constexpr Index max_state_count = 256;
    if (emission.states() > max_state_count) return {};
    const Index count =
        std::max<Index>(256, 16 * emission.dimension() * (1 + get_emission_lookback(emission)));
    std::vector<int> path;
    for (int j = 0; j < emission.states(); ++j) path.insert(path.end(), static_cast<std::size_t>(count), j);
    try {
      const Matrix<double> rows = draw_from_each_state(emission, count);
      const std::vector lengths(static_cast<std::size_t>(emission.states()), count);
      accumulate_statistics(pseudo_counts, emission,
                            CorpusOf<double>{Corpus{observation, Sequences{rows, lengths}}},
                            {.path = path.data()});
    } catch (const Error&) {  // such as an autoregression that overflows
      return {};
    }
    layout.scale<Sum>(pseudo_counts, 1 / static_cast<Sum>(count));
    return std::all_of(pseudo_counts.data(), pseudo_counts.data() + pseudo_counts.size(),
                       [](Sum sum) { return std::isfinite(sum); })
               ? pseudo_counts
               : Matrix<Sum>{};
  } else {
    return {};
  }
}

}  // namespace hmmkit::detail

// The pseudo-observations that `Prior::emission` and smoothing represent.
#pragma once

#include <hmmkit/detail/core/span.hpp>
#include <hmmkit/detail/emission/alphabet.hpp>
#include <hmmkit/detail/training/data_summary.hpp>

namespace hmmkit::detail {

/// For each column, the classes of its symbols, or null. It may also be empty.
using Alphabets = CheckedVector<std::shared_ptr<const Alphabet>>;

/// The policy's `outcomes()`, or no rows.
template <LearnableEmission E>
Matrix<double> get_outcomes(const E& emission) {
  if constexpr (SmoothableEmission<E>) {
    return emission.outcomes();
  } else {
    return {};
  }
}

/// Gives each outcome the weight `count`, times the number of symbols that it represents by `get_size`.
inline PseudoObservations weight_outcomes(Matrix<double> outcomes, double count, const Alphabets& alphabets,
                                          Index (Alphabet::*get_size)(Index) const) {
  Matrix<double> weights = Matrix<double>::Constant(outcomes.rows(), 1, count);
  for (Index d = 0; d < std::ssize(alphabets); ++d) {
    for (Index row = 0; alphabets[d] != nullptr && row < outcomes.rows(); ++row) {
      if (is_missing(outcomes(row, d))) continue;
      weights(row) *= static_cast<double>((*alphabets[d].*get_size)(static_cast<Index>(outcomes(row, d))));
    }
  }
  return {std::move(outcomes), std::move(weights)};
}

/// Marks as missing the values of sampled steps for which `outcomes` already are the prior: all those of a
/// column of symbols or counts, and those that equal an outcome in a real-valued column.
inline void remove_outcome_values(PseudoObservations& sample, const Matrix<double>& outcomes,
                                  const TrainingDataSummary& summary) {
  for (Index d = 0; d < outcomes.cols(); ++d) {
    for (Index k = 0; k < outcomes.rows(); ++k) {
      if (is_missing(outcomes(k, d))) continue;
      for (Index row = 0; row < sample.values.rows(); ++row) {
        double& value = sample.values(row, d);
        if (sample.weights(row) > 0 && (!summary.is_real(d) || value == outcomes(k, d)))
          value = missing_as<double>;
      }
      if (!summary.is_real(d)) break;
    }
  }
}

/// A subsample of the data as pseudo-observations, in which each column that `outcomes` do not cover has the
/// total weight `strength`. A column with missing values gets the remaining weight from steps in which only
/// it is observed.
inline PseudoObservations make_data_prior(const TrainingDataSummary& summary, const Matrix<double>& outcomes,
                                          double strength) {
  PseudoObservations sample = summary.get_sample().get_rows(TrainingDataSummary::prior_row_count);
  remove_outcome_values(sample, outcomes, summary);
  const Index dimension = sample.values.cols();
  std::vector<Index> step_rows;  // the rows that are not only lookback context
  for (Index row = 0; row < sample.weights.rows(); ++row) {
    if (sample.weights(row) > 0) step_rows.push_back(row);
  }
  // Columns that are observed in the same steps form a group, so that no part of a product is split.
  CheckedVector<std::vector<Index>> observed_steps(dimension);
  std::vector<Index> incomplete_groups;
  for (Index d = 0; d < dimension; ++d) {
    std::vector<Index>& observed = observed_steps[d];
    std::ranges::copy_if(step_rows, std::back_inserter(observed),
                         [&](Index row) { return !is_missing(sample.values(row, d)); });
    const bool is_first = std::ranges::find(observed_steps, observed) - observed_steps.begin() == d;
    if (is_first && !observed.empty() && observed.size() < step_rows.size()) incomplete_groups.push_back(d);
  }
  if (std::ranges::all_of(observed_steps, &std::vector<Index>::empty)) return {};

  const Index lookback = step_rows.front();
  for (const Index group : incomplete_groups) {
    const std::vector<Index>& observed = observed_steps[group];
    // Any prefix of the sample is spread over the data. This bounds the cost with many groups.
    const Index count = std::min(std::ssize(observed), std::max(TrainingDataSummary::probe_row_count,
                                                                2 * TrainingDataSummary::prior_row_count /
                                                                    std::ssize(incomplete_groups)));
    double missing_weight = 1;
    double copied_weight = 0;
    for (Index k = 0; k < std::ssize(observed); ++k) {
      missing_weight -= sample.weights(Span{observed}[k]);
      copied_weight += k < count ? sample.weights(Span{observed}[k]) : 0;
    }
    Index to = sample.values.rows();
    sample.values.conservativeResize(to + count * (lookback + 1), dimension);
    sample.weights.conservativeResize(sample.values.rows(), 1);
    for (const Index step : Span{observed}.subspan(0, count)) {
      for (Index from = step - lookback; from <= step; ++from, ++to) {
        sample.weights(to) = sample.weights(from) * std::max(missing_weight, 0.0) / copied_weight;
        for (Index d = 0; d < dimension; ++d) sample.values(to, d) = sample.values(from, d);
      }
    }
    for (Index d = 0; d < dimension; ++d) {
      if (observed_steps[d] == observed) continue;
      for (Index k = 0; k < count; ++k) sample.values(to - 1 - k * (lookback + 1), d) = missing_as<double>;
    }
  }
  for (Index row = 0; row < sample.weights.rows(); ++row) sample.weights(row) *= strength;
  return sample;
}

}  // namespace hmmkit::detail

// The requirements on an emission policy. Only scoring is mandatory; the other concepts are independent.
#pragma once

#include <hmmkit/core/missing.hpp>
#include <hmmkit/core/support.hpp>
#include <hmmkit/emission/column_constraint.hpp>
#include <hmmkit/emission/statistics_layout.hpp>
#include <random>

namespace hmmkit {

/// A block with a row per observation and a column per coordinate. The rows come from arbitrary steps of the
/// data, in unspecified order, and some are padding. Each value is in the policy's support or is missing.
template <class T>
struct Observations : Block<const T> {
  bool any_missing = false;
};

/// Computes each state's log-probability or log-density of observations.
///
/// - `Scalar` is the model's type. `Observation` is what data are converted to: `int` or `Scalar`.
/// - `score(x, scores, scratch)` writes `scores(r, state)` for row r of `x`: finite or -infinity.
///   Threads call it concurrently; it may allocate temporaries from `scratch`.
/// - Optional: `Support<Observation> support(Index coordinate) const`.
/// - Optional: `static constexpr bool handles_missing = true` declares that the policy marginalises missing
///   values (`is_missing`) out. Without it the policy receives none: a fully missing row scores 0 and adds
///   no statistics, and a partly missing one is rejected.
/// - Optional: with `Index lookback() const` = p, the row of step t has p more groups of `dimension()`
///   columns, for steps t - 1 to t - p. Steps before the start of the sequence are missing. Without
///   `handles_missing`, a row in which any of these is missing counts as fully missing.
template <class E>
concept EmissionPolicy = std::copyable<E> && std::floating_point<typename E::Scalar> &&
                         (std::same_as<typename E::Observation, int> ||
                          std::same_as<typename E::Observation, typename E::Scalar>) &&
                         requires(const E& emission, Observations<typename E::Observation> x,
                                  Block<typename E::Scalar> scores, Scratch& scratch) {
                           { emission.states() } -> std::convertible_to<Index>;
                           { emission.dimension() } -> std::convertible_to<Index>;
                           emission.score(x, scores, scratch);
                         };

/// Can look probabilities up, which saves the kernel an `exp`. `look_up` is `score` without the logarithm,
/// and `log_probability_range()` bounds the logarithms of the nonzero probabilities.
template <class E>
concept TableEmission =
    EmissionPolicy<E> && requires(const E& emission, Observations<typename E::Observation> x,
                                  Block<typename E::Scalar> probabilities, Scratch& scratch) {
      emission.look_up(x, probabilities, scratch);
      { emission.log_probability_range() } -> std::convertible_to<Support<typename E::Scalar>>;
    };

/// How an update deviated from unconstrained maximum likelihood.
struct UpdateReport {
  bool floored = false;  ///< A variance collapsed, and was raised to its floor.
  /// If it is not null, a family with variances appends an entry for each state and column.
  std::vector<SpreadEstimate>* spreads = nullptr;
  bool has_unreported_collapse = false;  ///< The library sets it if a policy floors without such entries.
};

/// Can be trained. Its statistics are a table with a row per state, initially all zeros.
///
/// - `accumulate(x, weights, statistics, scratch)` adds row r of `x` to each state with `weights(r, state)`.
/// - `updated(statistics, report)` returns the policy that fits them best, or at least no worse than this
///   one. A state with no weight keeps its parameters.
template <class E>
concept LearnableEmission =
    EmissionPolicy<E> &&
    requires(const E& emission, Observations<typename E::Observation> x,
             Block<const typename E::Scalar> weights, Block<Total<typename E::Scalar>> statistics,
             Block<const Total<typename E::Scalar>> totals, Scratch& scratch, UpdateReport& report) {
      { emission.statistics_layout() } -> std::convertible_to<StatisticsLayout>;
      emission.accumulate(x, weights, statistics, scratch);
      { emission.updated(totals, report) } -> std::same_as<E>;
    };

/// Can be sampled. `sampler(state)` does any set-up once, and returns a callable `(engine, observation)` that
/// writes the `dimension()` coordinates of one observation from that state. With a `lookback()`, the
/// preceding steps follow them in memory, as they do in a row.
template <class E>
concept SampleableEmission =
    EmissionPolicy<E> &&
    requires(const E& emission, Index state, std::mt19937& engine, typename E::Observation* observation) {
      emission.sampler(state)(engine, observation);
    };

}  // namespace hmmkit

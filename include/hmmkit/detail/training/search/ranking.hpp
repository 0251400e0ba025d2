// Ranks fits of the same data. The likelihood alone cannot, since it is unbounded once a state collapses.
#pragma once

#include <hmmkit/core/error.hpp>
#include <hmmkit/detail/core/span.hpp>
#include <hmmkit/detail/training/estimate.hpp>
#include <numbers>

namespace hmmkit::detail {

/// A fit ranks by its objective, minus its gain from spreads that the data do not determine. A state that has
/// collapsed, or has few observations, is scored with about the within-cluster variance of the data. So it
/// ranks higher if it is a separated or persistent regime, and lower if it is only a spike on repeated
/// values.
template <class Sum>
class Ranking {
 public:
  /// `pooled` are the spreads of a model whose states are each fitted to all the data. `mean_weight` is the
  /// weight of a typical observation.
  Ranking(const std::vector<SpreadEstimate>& pooled, Index dimension, double mean_weight)
      : mean_weight_{mean_weight} {
    for (Index d = 0; d < dimension; ++d) {
      double weight = 0;
      double sum = 0;
      for (const SpreadEstimate& spread : select_column(pooled, d)) {
        weight += spread.weight;
        sum += spread.weight * std::log(spread.variance);
      }
      pooled_variances_.push_back(weight > 0 ? std::exp(sum / weight) : infinity<double>);
    }
  }

  [[nodiscard]] FitRank get_rank(const Estimate<Sum>& estimate) const {
    if (!estimate.rank) estimate.rank = compute_rank(estimate);
    return *estimate.rank;
  }
  [[nodiscard]] Sum get_score(const Estimate<Sum>& estimate) const {
    return estimate.objective - get_rank(estimate).penalty;
  }

  /// Whether `a` would rank above `b` if its objective changed by `objective_offset`.
  [[nodiscard]] bool is_better(const Estimate<Sum>& a, const Estimate<Sum>& b,
                               Sum objective_offset = 0) const {
    const int difference = get_rank(a).tier - get_rank(b).tier;
    return difference != 0 ? difference < 0 : get_score(a) + objective_offset > get_score(b);
  }

 private:
  using Column = std::vector<SpreadEstimate>;

  /// A spread is reliable with this many observations for each parameter of its location.
  static constexpr double reliable_observation_count = 5;
  /// A Gaussian with the variance width^2 over this has the entropy of a uniform distribution of that width.
  static constexpr double uniform_ratio = 2 * std::numbers::pi * std::numbers::e;

  /// In `extend_collapses`, a variance this far below the reference counts as collapsed.
  static constexpr double collapse_variance_ratio = 30;

  [[nodiscard]] FitRank compute_rank(const Estimate<Sum>& estimate) const {
    const IdenticalStates identical = estimate.find_identical_states();
    FitRank rank;
    // A policy that reports a collapse without its spreads leaves no way to discount it.
    if (estimate.has_unreported_collapse) rank.tier = 1;
    if (identical == IdenticalStates::all) rank.tier = 2;
    const bool is_all_reliable = std::ranges::all_of(estimate.spreads, [&](const SpreadEstimate& spread) {
      return spread.is_dependent || is_reliable(spread);
    });
    if (!is_all_reliable) {
      const std::vector<SpreadEstimate> spreads = extend_collapses(estimate.spreads);
      const bool is_rescored = std::ranges::any_of(estimate.spreads, needs_rescoring);
      const Index row_count = 1 + std::ranges::max(estimate.spreads, {}, &SpreadEstimate::row).row;
      Matrix<double> forced_variances = Matrix<double>::Zero(row_count, std::ssize(pooled_variances_));
      for (Index d = 0; d < forced_variances.cols(); ++d) {
        rank.penalty +=
            compute_excess(select_column(spreads, d), pooled_variances_[d], estimate.counts,
                           is_rescored ? Span{&forced_variances(0, d), row_count} : Span<double>{});
      }
      if (is_rescored) {
        try {
          rank.penalty += static_cast<double>(estimate.log_likelihood -
                                              estimate.evaluate_with_variances(forced_variances));
        } catch (const Error&) {  // The scalar type cannot represent those variances.
          rank.tier = std::max(rank.tier, 1);
        }
      }
    }
    if (estimate.is_collapsed() || estimate.has_undersampled_state || identical != IdenticalStates::none) {
      // The BIC penalty for two parameters, so that a degenerate fit does not rank first by chance.
      Sum step_weight = 0;
      for (const Sum visits : estimate.counts.visits) step_weight += visits;
      rank.penalty += mean_weight_ * std::log(std::max(static_cast<double>(step_weight) / mean_weight_, 1.0));
    }
    return rank;
  }

  /// A state that has collapsed in one column may be very narrow in others because of the same repeated rows,
  /// with a few more that keep it above the floor. Those spreads count as floored too.
  [[nodiscard]] std::vector<SpreadEstimate> extend_collapses(
      const std::vector<SpreadEstimate>& spreads) const {
    std::vector<SpreadEstimate> result = spreads;
    for (SpreadEstimate& spread : result) {
      const double reference = std::min(pooled_variances_[spread.column], spread.robust_variance);
      if (spread.is_floored || spread.min_variance > 0 ||
          spread.variance > reference / collapse_variance_ratio)
        continue;
      spread.is_floored = std::ranges::any_of(spreads, [&](const SpreadEstimate& other) {
        return other.row == spread.row && !other.is_dependent && needs_rescoring(other);
      });
    }
    return result;
  }

  [[nodiscard]] static Column select_column(const std::vector<SpreadEstimate>& spreads, Index d) {
    Column column;
    std::ranges::copy_if(spreads, std::back_inserter(column), [d](const SpreadEstimate& spread) {
      return spread.column == d && !spread.is_dependent && spread.weight > 0 &&
             std::isnormal(spread.variance);
    });
    return column;
  }

  /// An indicator column has a variance floor so high that the gain from a collapse is small.
  [[nodiscard]] static bool needs_rescoring(const SpreadEstimate& spread) {
    return spread.is_floored && spread.min_variance == 0;
  }

  [[nodiscard]] bool has_observations(const SpreadEstimate& spread, double per_parameter) const {
    return spread.weight / mean_weight_ >=
           0.999 * per_parameter * static_cast<double>(spread.mean_parameter_count);
  }
  [[nodiscard]] bool is_reliable(const SpreadEstimate& spread) const {
    return !spread.is_floored && has_observations(spread, reliable_observation_count);
  }
  [[nodiscard]] double count_degrees_of_freedom(const SpreadEstimate& spread) const {
    return std::max(spread.weight / mean_weight_ - static_cast<double>(spread.mean_parameter_count), 0.0);
  }

  /// The log-likelihood of `column` that is due to unreliable spreads. That of a collapse is too large to
  /// estimate from the weights, so it is excluded, and `forced_variances` receives the variances at which to
  /// rescore the data. It is empty if no column has a collapse.
  [[nodiscard]] double compute_excess(const Column& column, double pooled_variance, const Counts<Sum>& counts,
                                      Span<double> forced_variances) const {
    if (column.empty()) return 0;
    // The reference must not depend on the reliable states. A redundant one could lower it by chance, which
    // would raise the rank of every collapsed observation.
    double column_reference = std::min(pooled_variance, column.front().robust_variance);
    const bool is_all_floored = std::ranges::all_of(column, &SpreadEstimate::is_floored);
    // A fit that reproduces the column exactly must not rank below one that merges its closest values.
    for (const SpreadEstimate& spread : column) {
      if (is_all_floored) column_reference = std::min(column_reference, compute_gap_variance(spread, column));
    }
    if (std::isinf(column_reference)) return 0;
    double excess = 0;
    double gain = 0;  // over the pooled variance
    for (const SpreadEstimate& spread : column) {
      const double reference = std::min(column_reference, compute_gap_variance(spread, column));
      double variance = spread.variance;
      if (spread.is_floored) {
        // Among rounded values, probability 1 corresponds to at most a density of 1 over their resolution.
        const double rounding_variance =
            is_all_floored ? 0 : spread.resolution * spread.resolution / uniform_ratio;
        variance = std::max(reference * std::exp(-2 * compute_persistence_bonus(spread, column, counts)),
                            std::min(reference, rounding_variance));
      } else if (!is_reliable(spread)) {
        // The unbiased estimate, with an observation at the reference variance for each parameter of the
        // location.
        const auto prior_count = static_cast<double>(spread.mean_parameter_count);
        variance = (spread.weight / mean_weight_ * spread.variance + prior_count * reference) /
                   (count_degrees_of_freedom(spread) + prior_count);
      }
      variance = std::max(variance, spread.variance);
      double scored_variance = spread.variance;
      if (!forced_variances.empty() && spread.min_variance == 0) {
        // The others get a lower bound too, so that none takes over the collapsed state's role in that
        // update.
        forced_variances[spread.row] = spread.is_floored ? std::numbers::e * variance : variance / 4;
        scored_variance = std::max(scored_variance, forced_variances[spread.row]);
      }
      // Observations that are narrower than their state score up to 0.5 above its entropy.
      const double log_variance =
          needs_rescoring(spread) ? std::log(variance)
                                  : std::log(scored_variance) - (1 - spread.ml_variance / scored_variance);
      excess += spread.weight / 2 * (std::log(variance) - log_variance);
      gain += spread.weight / 2 * (std::log(pooled_variance) - log_variance);
    }
    // An indicator column scores no worse than if it were independent of the state.
    return column.front().min_variance > 0 ? std::min(excess, std::max(gain, 0.0)) : excess;
  }

  /// For an unreliable state: the variance that separates it from the nearest other such state. Both must be
  /// well separated from each other and from the reliable states; otherwise their distance is random.
  [[nodiscard]] double compute_gap_variance(const SpreadEstimate& spread, const Column& column) const {
    const auto are_separated = [](const SpreadEstimate& a, const SpreadEstimate& b) {
      return std::pow(a.location - b.location, 2) > 16 * (a.marginal_variance + b.marginal_variance);
    };
    const auto is_candidate = [&](const SpreadEstimate& estimate) {
      return !is_reliable(estimate) && has_observations(estimate, 2) &&
             std::ranges::all_of(column, [&](const SpreadEstimate& other) {
               return !is_reliable(other) || are_separated(estimate, other);
             });
    };
    double variance = infinity<double>;
    if (!is_candidate(spread)) return variance;
    for (const SpreadEstimate& other : column) {
      if (is_candidate(other) && are_separated(spread, other))
        variance = std::min(variance, std::pow(spread.location - other.location, 2) / uniform_ratio);
    }
    return variance;
  }

  /// The log-density, per observation, that a collapsed state gains by predicting when its value occurs. If
  /// the value occurs in long runs, it is three times the entropy of choosing it independently at each step,
  /// so that a constant regime is selected even inside the range of others. It rises from 0 between the
  /// autocorrelations 0.5 and 0.7.
  [[nodiscard]] double compute_persistence_bonus(const SpreadEstimate& spread, const Column& column,
                                                 const Counts<Sum>& counts) const {
    if (!has_observations(spread, 3)) return 0;
    const Index state_count = std::ssize(counts.visits);
    Vector<double> totals = Vector<double>::Zero(state_count);
    // The fraction of each state's observations that have the value.
    Vector<double> fractions = Vector<double>::Zero(state_count);
    double total = 0;
    double value_weight = 0;
    for (const SpreadEstimate& other : column) {
      const bool has_value =
          other.is_floored && std::abs(other.location - spread.location) <=
                                  std::sqrt(spread.marginal_variance + other.marginal_variance);
      total += other.weight;
      totals(other.state) += other.weight;
      value_weight += has_value ? other.weight : 0;
      fractions(other.state) += has_value ? other.weight : 0;
    }
    for (Index j = 0; j < state_count; ++j) fractions(j) = fractions(j) > 0 ? fractions(j) / totals(j) : 0;
    double departure_count = 0;
    double repeat_count = 0;
    for (Index index = 0; index < state_count * state_count; ++index) {
      const double count =
          fractions(index % state_count) * static_cast<double>(Span{counts.transitions}[index]);
      departure_count += count;
      repeat_count += count * fractions(index / state_count);
    }
    const double value_fraction = value_weight / total;
    const double autocorrelation = (repeat_count / departure_count - value_fraction) / (1 - value_fraction);
    if (value_fraction >= 1 || std::isnan(autocorrelation) || autocorrelation <= 0.5) return 0;
    const double entropy =
        -value_fraction * std::log(value_fraction) - (1 - value_fraction) * std::log1p(-value_fraction);
    return 3 * std::min(5 * (autocorrelation - 0.5), 1.0) * entropy / value_fraction;
  }

  double mean_weight_;
  CheckedVector<double> pooled_variances_;
};

}  // namespace hmmkit::detail

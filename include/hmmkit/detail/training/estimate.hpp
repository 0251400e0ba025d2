// A type-erased model with its statistics, for the EM loop.
#pragma once

#include <hmmkit/core/execution.hpp>
#include <hmmkit/detail/training/identical_states.hpp>
#include <hmmkit/emission/column_constraint.hpp>
#include <hmmkit/emission/statistics_layout.hpp>
#include <span>

namespace hmmkit::detail {

/// A view of the arrays of a `Statistics`. `transitions` has the stored entries in memory order.
template <class Sum>
struct Counts {
  std::span<Sum> initial;
  std::span<Sum> transitions;
  std::span<Sum> visits;
  Block<Sum> emission;
  const StatisticsLayout* layout = nullptr;
};

/// Orders fits of the same data: by ascending `tier`, then by descending objective minus `penalty`.
struct FitRank {
  int tier = 0;
  double penalty = 0;
};

template <class Sum>
class Estimate {
 public:
  Estimate() = default;
  Estimate(const Estimate&) = delete;
  Estimate& operator=(const Estimate&) = delete;
  virtual ~Estimate() = default;

  /// One EM step: this model, updated with the counts of `source`. If `is_last`, no step will follow it.
  [[nodiscard]] virtual std::unique_ptr<Estimate> compute_next_estimate(const Estimate& source, bool is_last,
                                                                        const Execution& execution) const = 0;

  /// The log-likelihood after one update that raises the spreads to `variances`, by their rows and columns.
  [[nodiscard]] virtual Sum evaluate_with_variances(const Matrix<double>& variances) const = 0;

  [[nodiscard]] virtual IdenticalStates find_identical_states() const = 0;

  /// Whether a state was floored, other than in a column that is constant or dependent in all the data.
  [[nodiscard]] bool is_collapsed() const {
    return has_unreported_collapse ||
           (is_floored && std::ranges::any_of(spreads, [](const SpreadEstimate& spread) {
              return spread.is_floored && !spread.is_dependent;
            }));
  }

  Counts<Sum> counts;
  std::vector<SpreadEstimate> spreads;
  mutable std::optional<FitRank> rank;  // a cache for the search
  Sum log_likelihood = 0;
  Sum objective = 0;           // the log-likelihood plus the log-prior
  Sum rounding_tolerance = 0;  // the rounding error of `objective`
  bool is_floored = false;
  bool has_unreported_collapse = false;  // as in `UpdateReport`
  bool has_undersampled_state = false;   // whether a state has too few observations
};

template <class Sum>
using EstimatePointer = std::unique_ptr<Estimate<Sum>>;

}  // namespace hmmkit::detail

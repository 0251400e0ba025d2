// Finds the scale of each column of the data, and the columns that are constant, coarse or dependent.
#pragma once

#include <cassert>
#include <hmmkit/detail/core/span.hpp>
#include <hmmkit/detail/emission/row_layout.hpp>
#include <hmmkit/detail/math/cholesky.hpp>
#include <hmmkit/detail/training/data_summary.hpp>

namespace hmmkit::detail {

/// The distances between neighbours among sorted values, without those that are only rounding error.
struct ValueGaps {
  explicit ValueGaps(const std::vector<double>& sorted_values) {
    std::vector<double> gaps;
    for (std::size_t k = 1; k < sorted_values.size(); ++k) {
      const double gap = sorted_values[k] - sorted_values[k - 1];
      if (gap > min_relative_gap * std::abs(sorted_values[k])) gaps.push_back(gap);
    }
    if (gaps.empty()) return;
    const auto median = gaps.begin() + (std::ssize(gaps) - 1) / 2;
    std::nth_element(gaps.begin(), median, gaps.end());
    min_gap = *std::min_element(gaps.begin(), median + 1);
    robust_range = *median * static_cast<double>(gaps.size());
  }

  /// A smaller gap, relative to the value, is rounding error.
  static constexpr double min_relative_gap = 1e-13;

  double min_gap = 0;
  /// The range if every gap were the median one: 2 to 3 standard deviations for each cluster of values,
  /// however far apart the clusters are. It is 0 for equal values.
  double robust_range = 0;
};

/// The constraints under which a policy is updated on the summarized data.
class ColumnAnalysis {
 public:
  /// A dependence with slopes is inferred from the sample, and is unconfirmed until `verify_dependences` has
  /// processed all the data.
  template <LearnableEmission E>
  ColumnAnalysis(const TrainingDataSummary& summary, const E& emission)
      : epsilon_{std::max<double>(std::numeric_limits<typename E::Scalar>::epsilon(),
                                  std::numeric_limits<double>::epsilon())},
        // A covariance cannot represent a smaller residual. An autoregression stores that of its noise
        // instead.
        tolerance_{
            std::max(1e-6, get_emission_lookback(emission) > 0 ? 16 * epsilon_ : 8 * std::sqrt(epsilon_))},
        constraints_(summary.get_dimension()),
        ranges_{Vector<double>::Zero(summary.get_dimension())} {
    if constexpr (ConstrainableEmission<E> && std::floating_point<typename E::Observation>) {
      const Matrix<double> rows = summary.get_sample().get_rows(std::numeric_limits<Index>::max()).values;
      for (Index d = 0; d < summary.get_dimension(); ++d) {
        if (summary.is_real(d)) describe_column(summary, rows, d);
      }
      if (TrainingDataSummary::has_covariances(emission)) find_dependences(rows);
    }
  }

  [[nodiscard]] const std::vector<ColumnConstraint>& get_constraints() const { return constraints_; }

  [[nodiscard]] bool has_slopes(Index d) const {
    const std::optional<LinearDependence>& dependence = constraints_[d].dependence;
    return dependence && !dependence->slopes.empty();
  }
  [[nodiscard]] bool needs_verification() const {
    for (Index d = 0; d < ranges_.size(); ++d) {
      if (has_slopes(d)) return true;
    }
    return false;
  }
  void drop_dependence(Index d) { constraints_[d].dependence.reset(); }

  /// Drops each dependence that a step of `corpus` violates.
  void verify_dependences(const Corpus& corpus) {
    for (Index d = 0; d < ranges_.size(); ++d) {
      for (Index s = 0; s < corpus.size(); ++s) {
        for (Index t = 0; t < corpus.get_length(s) && has_slopes(d); ++t) {
          const auto [residual, magnitude] =
              compute_residual(d, [&](Index e) { return corpus.get_value(s, t, e); });
          if (std::abs(residual) > 4 * tolerance_ * ranges_(d) + 64 * epsilon_ * magnitude)
            drop_dependence(d);
        }
      }
    }
  }

 private:
  /// With fewer steps, an outlier cannot be distinguished from the other values.
  static constexpr Index min_step_count = 8;

  void describe_column(const TrainingDataSummary& summary, const Matrix<double>& rows, Index d) {
    const DistinctValues& distinct = summary.get_distinct_values(d);
    std::vector<double> values(distinct.get_values().begin(), distinct.get_values().end());
    if (values.empty()) return;
    std::copy_if(rows.data() + d * rows.rows(), rows.data() + (d + 1) * rows.rows(),
                 std::back_inserter(values), [](double value) { return std::isfinite(value); });
    std::sort(values.begin(), values.end());
    const ValueGaps gaps{values};
    const Index step_count = summary.get_size().observed_count;
    ColumnConstraint& constraint = constraints_[d];
    ranges_(d) = gaps.robust_range;
    constraint.resolution = gaps.min_gap;
    values.erase(std::unique(values.begin(), values.end()), values.end());
    constraint.typical_magnitude =
        std::max(std::abs(values[values.size() / 2]), std::numeric_limits<double>::min());
    if (gaps.robust_range > 0 && step_count >= min_step_count)
      constraint.robust_variance = gaps.robust_range * gaps.robust_range / 4;

    // The remaining constraints keep one column from dominating the scores.
    if (summary.get_dimension() == 1 || !distinct.is_complete()) return;
    if (values.front() == values.back()) {
      constraint.min_variance = infinity<double>;
      constraint.dependence = {.intercept = values.front()};
    } else if (step_count >= min_step_count * std::ssize(distinct.get_values())) {
      // A state that is assigned only one of the values would capture every step with that value, regardless
      // of the other columns. The first bound puts adjacent values 6 standard deviations apart, and the
      // second is a quarter of the column's variance.
      const double gap = std::max(gaps.min_gap, distinct.compute_event_size());
      constraint.min_variance = std::min(gap * gap / 36, distinct.compute_variance() / 4);
    }
  }

  /// The residual of the dependence of column `d` and the magnitude of its terms, on a row with the values
  /// `get_value(column)`. The residual is NaN if one of them is missing.
  template <class GetValue>
  [[nodiscard]] std::pair<double, double> compute_residual(Index d, const GetValue& get_value) const {
    assert(constraints_[d].dependence.has_value());
    const LinearDependence& dependence =
        *constraints_[d].dependence;  // NOLINT(bugprone-unchecked-optional-access)
    double residual = get_value(d) - dependence.intercept;
    double magnitude = std::abs(get_value(d));
    Index e = d - std::ssize(dependence.slopes);
    for (const double slope : dependence.slopes) {
      const double term = slope != 0 ? slope * get_value(e) : 0;
      residual -= term;
      magnitude += std::abs(term);
      ++e;
    }
    return {residual, magnitude};
  }

  /// A dependence is a null vector of the differences between complete rows.
  void find_dependences(const Matrix<double>& rows) {
    const Index dimension = rows.cols();
    Matrix<double> factor = Matrix<double>::Zero(dimension, dimension);
    Vector<double> difference(dimension);
    Index row_count = 0;
    Index previous_row = -1;
    Index min_norm_row = 0;  // minimizes the rounding error of an intercept
    double min_norm = infinity<double>;
    for (Index row = 0; row < rows.rows() && row_count < 4 * dimension + 32; ++row) {
      double norm = 0;
      for (Index d = 0; d < dimension; ++d) norm += ranges_(d) > 0 ? std::abs(rows(row, d)) / ranges_(d) : 0;
      if (!std::isfinite(norm)) continue;
      if (norm < min_norm) std::tie(min_norm, min_norm_row) = std::pair{norm, row};
      double length = 1;  // bounds the influence of an outlier
      for (Index d = 0; previous_row >= 0 && d < dimension; ++d) {
        difference(d) = ranges_(d) > 0 ? (rows(row, d) - rows(previous_row, d)) / ranges_(d) : 0;
        length = std::max(length, std::abs(difference(d)));
      }
      for (Index e = 0; previous_row >= 0 && e < dimension; ++e) {
        const double scaled = difference(e) / length / length;
        for (Index d = e; d < dimension; ++d) factor(d, e) += difference(d) * scaled;
      }
      previous_row = row;
      ++row_count;
    }
    if (row_count < dimension + 2) return;

    const Matrix<double> products = factor;
    std::vector<Index> dependent_columns;
    const bool is_finite = factorize_in_place<double>(factor, [&](Index d, double pivot) {
      if (!(pivot <= tolerance_ * tolerance_ * products(d, d))) return pivot;
      if (products(d, d) > 0) dependent_columns.push_back(d);
      return std::numeric_limits<double>::max();  // excludes the column from later regressions
    });
    if (!is_finite) return;
    for (const Index d : dependent_columns) {
      std::vector<double> slopes = solve_slopes(factor, d);
      if (slopes.empty()) continue;
      // The cube root is far enough above rounding error for a covariance to reproduce it.
      LinearDependence& dependence = constraints_[d].dependence.emplace(
          LinearDependence{0, std::move(slopes), std::cbrt(epsilon_) * ranges_(d) * ranges_(d) / 8});
      const double intercept = compute_residual(d, [&](Index e) { return rows(min_norm_row, e); }).first;
      if (std::abs(intercept) > tolerance_ * ranges_(d)) dependence.intercept = intercept;
    }
  }

  /// The regression of column d on those before it, in the units of the data, from the first slope that is
  /// not 0.
  [[nodiscard]] std::vector<double> solve_slopes(const Matrix<double>& factor, Index d) const {
    CheckedVector<double> slopes(d);
    for (Index e = d - 1; e >= 0; --e) {
      double sum = factor(d, e);
      for (Index k = e + 1; k < d; ++k) sum -= factor(k, e) * slopes[k];
      slopes[e] = sum / factor(e, e);
    }
    for (Index e = 0; e < d; ++e) {
      double& slope = slopes[e];
      slope = std::abs(slope) > tolerance_ ? slope * ranges_(d) / ranges_(e) : 0;
    }
    slopes.erase(slopes.begin(), std::ranges::find_if(slopes, [](double slope) { return slope != 0; }));
    return slopes;
  }

  double epsilon_;
  double tolerance_;  // the largest residual of a dependence, relative to the column's spread
  CheckedVector<ColumnConstraint> constraints_;
  Vector<double> ranges_;  // 0 for a column that is constant, empty or not real-valued
};

/// The constraints for data that are all in memory.
template <LearnableEmission E>
std::vector<ColumnConstraint> find_constraints(const TrainingDataSummary& summary, const E& emission,
                                               const Corpus& corpus) {
  ColumnAnalysis analysis{summary, emission};
  if (analysis.needs_verification()) analysis.verify_dependences(corpus);
  return analysis.get_constraints();
}

}  // namespace hmmkit::detail

// Positive values whose logarithms are Gaussian.
#pragma once

#include <hmmkit/detail/emission/log_constraint.hpp>
#include <hmmkit/detail/emission/process_means.hpp>
#include <hmmkit/detail/math/linear_form.hpp>
#include <hmmkit/detail/math/special.hpp>
#include <hmmkit/emission/gaussian.hpp>

namespace hmmkit {

/// Every column is above 0. Every covariance type is supported.
template <std::floating_point S>
class LogNormal {
  using Sum = Total<S>;

 public:
  using Scalar = S;
  using Observation = S;
  using Options = typename Gaussian<S>::Options;
  static constexpr bool handles_missing = true;

  /// From the distribution of the natural logarithms.
  explicit LogNormal(Gaussian<S> of_logs) : of_logs_{std::move(of_logs)} {}

  static LogNormal blank(Index states, DataSummary columns, const Options& options) {
    std::vector<ColumnSummary> logs(columns.begin(), columns.end());
    for (ColumnSummary& column : logs) column = {column.count, column.mean > 0 ? std::log(column.mean) : 0};
    return LogNormal{Gaussian<S>::blank(states, logs, options)};
  }

  [[nodiscard]] Index states() const { return of_logs_.states(); }
  [[nodiscard]] Index dimension() const { return of_logs_.dimension(); }
  [[nodiscard]] const Gaussian<S>& of_logs() const& { return of_logs_; }
  [[nodiscard]] Gaussian<S> of_logs() const&& { return of_logs_; }
  [[nodiscard]] static Support<S> support(Index /*coordinate*/) { return Support<S>::positive(); }

  void score(Observations<S> x, Block<S> scores, Scratch& scratch) const {
    const Observations<S> logs = compute_logs(x, scratch);
    of_logs_.score(logs, scores, scratch);
    S* const log_jacobians = scratch.take<S>(x.rows(), 0);
    for (Index d = 0; d < x.cols(); ++d) {
      for (Index r = 0; r < x.rows(); ++r) log_jacobians[r] -= is_missing(logs(r, d)) ? 0 : logs(r, d);
    }
    detail::add_block<S>({log_jacobians, x.rows(), 1, 0}, scores);
  }

  [[nodiscard]] const StatisticsLayout& statistics_layout() const& { return of_logs_.statistics_layout(); }
  [[nodiscard]] StatisticsLayout statistics_layout() const&& { return of_logs_.statistics_layout(); }

  void accumulate(Observations<S> x, Block<const S> weights, Block<Sum> statistics, Scratch& scratch) const {
    of_logs_.accumulate(compute_logs(x, scratch), weights, statistics, scratch);
  }

  [[nodiscard]] LogNormal updated(Block<const Sum> statistics, UpdateReport& report, Held frozen = {}) const {
    std::vector<ColumnConstraint> constraints;
    constraints.reserve(frozen.columns.size());
    for (const ColumnConstraint& column : frozen.columns)
      constraints.push_back(detail::make_log_constraint<S>(column));
    return LogNormal{
        of_logs_.updated(statistics, report, {frozen.flags, constraints, frozen.forced_variances})};
  }

  [[nodiscard]] auto sampler(Index state) const {
    return [sample_logs = of_logs_.sampler(state), column_count = dimension()](auto& engine,
                                                                               S* observation) mutable {
      sample_logs(engine, observation);
      for (S& value : std::span{observation, observation + column_count}) {
        value = std::clamp(std::exp(value), std::numeric_limits<S>::min(), std::numeric_limits<S>::max());
      }
    };
  }

  /// The means of the values, not of their logarithms.
  [[nodiscard]] Matrix<S> locations() const { return detail::compute_process_means(*this, of_logs_.means()); }
  [[nodiscard]] LogNormal reordered(std::span<const Index> order) const {
    return LogNormal{of_logs_.reordered(order)};
  }
  [[nodiscard]] std::vector<ParameterGroup> parameters(Index state) const {
    return of_logs_.parameters(state);
  }

  [[nodiscard]] Marginal<Sum> marginal(Index state, Index d) const {
    const Marginal<Sum> logs = of_logs_.marginal(state, d);
    const Sum mean = std::exp(logs.mean + logs.variance / 2);
    return {mean, mean * mean * std::expm1(logs.variance)};
  }
  [[nodiscard]] Tails<Sum> tails(Index state, Index d, const auto& row) const {
    return of_logs_.tails(state, d, [&](Index k) { return std::log(Sum{row(k)}); });
  }

  [[nodiscard]] std::vector<ParameterTable<Sum>> parameter_tables() const {
    return of_logs_.parameter_tables();
  }
  [[nodiscard]] LogNormal with_parameters(const std::vector<ParameterTable<Sum>>& tables) const {
    return LogNormal{of_logs_.with_parameters(tables)};
  }
  [[nodiscard]] std::vector<Matrix<Sum>> derivatives(Block<const Sum> statistics) const {
    return of_logs_.derivatives(statistics);
  }
  /// The expected score of the logarithms.
  [[nodiscard]] Sum expected_score(Block<const Sum> statistics) const {
    return of_logs_.expected_score(statistics);
  }

 private:
  static Observations<S> compute_logs(Observations<S> x, Scratch& scratch) {
    const Block<S> logs = scratch.block<S>(x.rows(), x.cols());
    for (Index d = 0; d < x.cols(); ++d) detail::compute_positive_logs(x.data(d), x.rows(), logs.data(d));
    return {logs, x.any_missing};
  }

  Gaussian<S> of_logs_;
};

}  // namespace hmmkit

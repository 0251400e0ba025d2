// Real vectors that depend linearly on the steps before them.
#pragma once

#include <hmmkit/detail/emission/autoregressive/e_step.hpp>
#include <hmmkit/detail/emission/autoregressive/m_step.hpp>
#include <hmmkit/detail/emission/parameter.hpp>
#include <hmmkit/detail/emission/parts.hpp>
#include <hmmkit/detail/emission/process_means.hpp>
#include <hmmkit/emission/gaussian.hpp>

namespace hmmkit {

/// In state j, x[t] = A[j] (x[t-1], ..., x[t-p]) + a sample from state j of a Gaussian, whose means are thus
/// the intercepts. A step is scored given its p predecessors. If any of their values is missing, as at the
/// start of a sequence, the step is only conditioned on: it scores 0 and adds no statistics. When sampling,
/// the steps before the first are 0.
template <std::floating_point S>
class Autoregressive {
  using Sum = Total<S>;

 public:
  using Scalar = S;
  using Observation = S;
  static constexpr bool handles_missing = true;

  struct Options {
    Index order = 1;
    Covariance covariance_type = Covariance::full;
  };

  /// Each state's coefficients have a row per coordinate, and a column per coordinate and lag, lag 1 first.
  Autoregressive(std::vector<Matrix<S>> coefficients, Gaussian<S> noise)
      : coefficients_{std::move(coefficients)}, noise_{std::move(noise)} {
    if (std::ssize(coefficients_) != states()) {
      detail::throw_error<InvalidModel>("coefficients has ", coefficients_.size(),
                                        " matrices, but the noise has ", states(), " states");
    }
    layout_ = {Moments<Sum>::size(get_row_width()), {{0, get_row_width()}}};
    for (Index j = 0; j < states(); ++j) {
      const std::string name = "coefficients[" + std::to_string(j) + "]";
      detail::ParameterSpec{name.c_str(), detail::Bounds::any}.check(
          get_coefficients(j), dimension(), std::max<Index>(order(), 1) * dimension());
    }
    e_step_ = {coefficients_, noise_.parameters_};
  }

  static Autoregressive blank(Index state_count, DataSummary columns, const Options& options) {
    if (options.order < 1) detail::throw_error<InvalidOption>("order is ", options.order, ", below 1");
    if (options.order >= detail::find_max_value_count(columns)) {
      detail::throw_error<InvalidData>("data: ", detail::find_max_value_count(columns),
                                       " steps are too few for the order ", options.order);
    }
    const Matrix<S> zero_coefficients =
        Matrix<S>::Zero(std::ssize(columns), options.order * std::ssize(columns));
    return {std::vector(static_cast<std::size_t>(state_count), zero_coefficients),
            Gaussian<S>::blank(state_count, columns, {options.covariance_type})};
  }

  [[nodiscard]] Index states() const { return noise_.states(); }
  [[nodiscard]] Index dimension() const { return noise_.dimension(); }
  [[nodiscard]] Index order() const { return get_regressor_count() / dimension(); }
  [[nodiscard]] Index lookback() const { return order(); }
  [[nodiscard]] const std::vector<Matrix<S>>& coefficients() const& { return coefficients_; }
  [[nodiscard]] std::vector<Matrix<S>> coefficients() const&& { return coefficients_; }
  [[nodiscard]] const Gaussian<S>& noise() const& { return noise_; }
  [[nodiscard]] Gaussian<S> noise() const&& { return noise_; }

  void score(Observations<S> x, Block<S> scores, Scratch& scratch) const {
    e_step_.compute_scores(x, scores, scratch);
  }

  /// The joint moments of x[t] - x[t-1], ..., x[t-p+1] - x[t-p] and x[t-p]. Those of the values themselves
  /// would lose the noise to cancellation in a series with a trend.
  [[nodiscard]] const StatisticsLayout& statistics_layout() const& { return layout_; }
  [[nodiscard]] StatisticsLayout statistics_layout() const&& { return layout_; }

  void accumulate(Observations<S> x, Block<const S> weights, Block<Sum> statistics, Scratch& scratch) const {
    e_step_.accumulate_statistics(x, weights, statistics, scratch);
  }

  [[nodiscard]] Autoregressive updated(Block<const Sum> statistics, UpdateReport& report,
                                       Held frozen = {}) const {
    std::vector<Matrix<S>> coefficients = coefficients_;
    Matrix<Sum> noise_statistics = Matrix<Sum>::Zero(states(), noise_.statistics_layout().columns);
    for (Index j = 0; j < states(); ++j) {
      const detail::LagRegression<S> regression = make_regression(statistics, j);
      if (!regression.has_data()) continue;
      Matrix<S>& state_coefficients = detail::Span{coefficients}[j];
      if (!frozen(j, coefficients_group)) regression.fit_coefficients(frozen, state_coefficients);
      regression.write_residual_moments(state_coefficients, noise_statistics, j);
    }
    Gaussian<S> noise = detail::update_and_adjust_spreads(
        report, [&] { return noise_.updated(noise_statistics, report, frozen); },
        [&](SpreadEstimate& spread) { make_regression(statistics, spread.state).adjust_spread(spread); });
    return {std::move(coefficients), std::move(noise)};
  }

  [[nodiscard]] auto sampler(Index state) const {
    return [this, state, sample_noise = noise_.sampler(state)](auto& engine, S* row) mutable {
      sample_noise(engine, row);
      for (Index k = 0; k < get_regressor_count(); ++k) {
        const S lagged_value = row[dimension() + k];
        for (Index d = 0; !is_missing(lagged_value) && d < dimension(); ++d)
          row[d] += get_coefficients(state)(d, k) * lagged_value;
      }
    };
  }

  /// The mean of each state's process or, where it has none, the intercepts.
  [[nodiscard]] Matrix<S> locations() const { return detail::compute_process_means(*this, noise_.means()); }
  [[nodiscard]] Autoregressive reordered(std::span<const Index> order) const {
    std::vector<Matrix<S>> coefficients;
    coefficients.reserve(order.size());
    for (const Index j : order) coefficients.push_back(get_coefficients(j));
    return {std::move(coefficients), noise_.reordered(order)};
  }
  /// The intercepts count among the coefficients.
  [[nodiscard]] std::vector<ParameterGroup> parameters(Index state) const {
    return {{"coefficients", dimension() * (1 + get_regressor_count())}, noise_.parameters(state).back()};
  }

  [[nodiscard]] Marginal<Sum> marginal(Index state, Index d) const { return noise_.marginal(state, d); }
  [[nodiscard]] const Matrix<S>& slopes(Index state) const& { return get_coefficients(state); }
  [[nodiscard]] Matrix<S> slopes(Index state) const&& { return get_coefficients(state); }
  /// The tails are NaN if a lagged value is missing.
  [[nodiscard]] Tails<Sum> tails(Index state, Index d, const auto& row) const {
    Sum residual = row(d);
    for (Index k = 0; k < get_regressor_count(); ++k)
      residual -= Sum{get_coefficients(state)(d, k)} * row(dimension() + k);
    return noise_.tails(state, d, [residual](Index) { return residual; });
  }

 private:
  static constexpr Index coefficients_group = detail::gaussian_mean_group;  // it includes the intercepts

  [[nodiscard]] const Matrix<S>& get_coefficients(Index state) const {
    return detail::Span{coefficients_}[state];
  }
  [[nodiscard]] Index get_regressor_count() const { return coefficients_[0].cols(); }
  [[nodiscard]] Index get_row_width() const { return dimension() + get_regressor_count(); }
  [[nodiscard]] detail::LagRegression<S> make_regression(Block<const Sum> statistics, Index state) const {
    return {noise_.parameters_, {statistics, state, 0, get_row_width()}};
  }

  std::vector<Matrix<S>> coefficients_;
  Gaussian<S> noise_;
  detail::AutoregressiveEStep<S> e_step_;
  StatisticsLayout layout_;
};

}  // namespace hmmkit

// Propagates a state distribution and the lagged observations over a forecast horizon.
#pragma once

#include <hmmkit/detail/binding/call.hpp>
#include <hmmkit/detail/core/span.hpp>
#include <hmmkit/detail/emission/marginals.hpp>
#include <hmmkit/emission/marginals.hpp>
#include <numeric>

namespace hmmkit::detail {

/// Precomputes the emission's moments once for all sequences. `Result` is a `Forecast`.
template <ConstantModel M, class Result>
class Forecaster {
  using Scalar = typename M::Scalar;
  using Sum = Total<Scalar>;
  using Emission = typename M::Emission;

 public:
  Forecaster(const M& model, Index horizon) : model_{model}, horizon_{horizon} {
    if (horizon < 0) throw_error<InvalidOption>("horizon is ", horizon, ", below 0");
    const Emission& emission = model.emission();
    for (Index j = 0; j < model.states(); ++j) {
      if constexpr (ForecastableEmission<Emission>) {
        lagged_count_ = get_emission_lookback(emission) * emission.dimension();
        for (Index d = 0; d < emission.dimension(); ++d) marginals_.push_back(emission.marginal(j, d));
        if (lagged_count_ > 0) slopes_.push_back(get_emission_slopes(emission, j));
      }
      if constexpr (requires { emission.symbol_probabilities(j); })
        symbol_probabilities_.push_back(emission.symbol_probabilities(j));
    }
  }

  /// The number of past values that the means depend on: the lookback times the dimension.
  [[nodiscard]] Index get_lagged_value_count() const { return lagged_count_; }

  /// From the state `probabilities` of the last step. `lagged_values` has the most recent step first.
  [[nodiscard]] Result forecast_from_step(Span<const Sum> probabilities,
                                          Span<const Sum> lagged_values) const {
    assert(probabilities.size() == model_.states() && lagged_values.size() == lagged_count_);
    Matrix<Sum> joint(model_.states(), 1 + lagged_count_);
    for (Index k = 0; k <= lagged_count_; ++k) {
      for (Index j = 0; j < joint.rows(); ++j)
        joint(j, k) = probabilities[j] * (k == 0 ? 1 : lagged_values[k - 1]);
    }
    return compute_forecast(std::move(joint), true);
  }

  /// Before any observation.
  [[nodiscard]] Result forecast_from_initial() const {
    Matrix<Sum> joint = Matrix<Sum>::Constant(model_.states(), 1 + lagged_count_, missing_as<Sum>);
    std::copy_n(model_.initial().data(), model_.states(), joint.data());
    return compute_forecast(std::move(joint), false);
  }

 private:
  /// Row j of `joint` is the probability of state j, then its product with the mean of each lagged value
  /// given state j. It describes the step before the first forecast step if `has_previous_step`.
  [[nodiscard]] Result compute_forecast(Matrix<Sum> joint, bool has_previous_step) const {
    const Index state_count = model_.states();
    const Index column_count = std::ssize(marginals_) / state_count;
    Result result;
    result.probabilities.resize(horizon_, state_count);
    if (column_count > 0) result.means.resize(horizon_, column_count);
    if (column_count > 0 && lagged_count_ == 0) result.variances.resize(horizon_, column_count);
    if (!symbol_probabilities_.empty())
      result.symbol_probabilities.setZero(horizon_, symbol_probabilities_[0].size());
    Matrix<Sum> buffer = joint;
    for (Index h = 0; h < horizon_; ++h) {
      if (has_previous_step || h > 0) apply_transition(joint, buffer);
      for (Index j = 0; j < state_count; ++j) result.probabilities(h, j) = static_cast<Scalar>(joint(j, 0));
      for (Index j = 0; j < std::ssize(symbol_probabilities_); ++j) {
        for (Index k = 0; joint(j, 0) > 0 && k < result.symbol_probabilities.cols(); ++k)
          result.symbol_probabilities(h, k) += static_cast<Scalar>(joint(j, 0) * symbol_probabilities_[j](k));
      }
      for (Index d = 0; d < column_count; ++d) {
        const auto get_marginal = [&](Index j) { return marginals_[j * column_count + d]; };
        Marginal<Sum> mixture =
            mix_marginals<Sum>(state_count, [&](Index j) { return joint(j, 0); }, get_marginal);
        if (lagged_count_ == 0) result.variances(h, d) = static_cast<Scalar>(mixture.variance);
        for (Index j = 0; lagged_count_ > 0 && j < state_count; ++j) {
          const Sum lag_term = compute_lag_term(joint, j, d);
          mixture.mean += lag_term;
          buffer(j, 1 + d) = joint(j, 0) * get_marginal(j).mean + lag_term;
        }
        result.means(h, d) = static_cast<Scalar>(mixture.mean);
      }
      if (lagged_count_ == 0) continue;
      std::copy_backward(&joint(0, 1), &joint(0, 1) + (lagged_count_ - column_count) * state_count,
                         joint.data() + joint.size());
      std::copy_n(&buffer(0, 1), column_count * state_count, &joint(0, 1));
    }
    return result;
  }

  /// The autoregressive part of the mean of column `d`, times the probability of `state`. Zero slopes are
  /// skipped, so a missing value makes only the means that depend on it NaN.
  [[nodiscard]] Sum compute_lag_term(const Matrix<Sum>& joint, Index state, Index d) const {
    Sum term = 0;
    for (Index k = 0; joint(state, 0) > 0 && k < lagged_count_; ++k) {
      if (const Sum slope = slopes_[state](d, k); slope != 0) term += slope * joint(state, 1 + k);
    }
    return term;
  }

  /// Advances `joint` by one step. Renormalising keeps rounding errors in the row sums from accumulating.
  void apply_transition(Matrix<Sum>& joint, Matrix<Sum>& buffer) const {
    buffer.setZero();
    for (Index k = 0; k <= lagged_count_; ++k) {
      for (Index i = 0; i < joint.rows(); ++i) {
        if (joint(i, 0) == 0) continue;
        model_.get_transition_policy().for_each_row_entry(
            i, [source = joint(i, k), targets = &buffer(0, k)](Index j, Scalar probability, Scalar) {
              if (probability > 0) targets[j] += source * probability;
            });
      }
    }
    const Sum factor = 1 / std::accumulate(buffer.data(), buffer.data() + buffer.rows(), Sum{0});
    std::transform(buffer.data(), buffer.data() + buffer.size(), joint.data(),
                   [factor](Sum x) { return x * factor; });
  }

  const M& model_;
  Index horizon_;
  Index lagged_count_ = 0;
  CheckedVector<Marginal<Sum>> marginals_;  // index: state * column count + column
  CheckedVector<Matrix<Scalar>> slopes_;
  CheckedVector<Vector<Sum>> symbol_probabilities_;
};

/// `value` as a `Sum`, or NaN if it is missing.
template <class Sum, class Observation>
Sum convert_observation(Observation value) {
  return is_missing(value) ? missing_as<Sum> : static_cast<Sum>(value);
}

/// Validates and converts the `probabilities` argument of `forecast_from`.
template <class Scalar, class Sum = Total<Scalar>>
std::vector<Sum> read_state_distribution(const Matrix<Scalar>& probabilities, Index state_count) {
  if (probabilities.size() != state_count || std::min(probabilities.rows(), probabilities.cols()) > 1) {
    throw_error<InvalidData>("probabilities is ", probabilities.rows(), " x ", probabilities.cols(),
                             ", not a vector of ", state_count, ", one for each state");
  }
  std::vector<Sum> distribution(probabilities.data(), probabilities.data() + state_count);
  for (Index j = 0; j < state_count; ++j) {
    if (!(probabilities(j) >= 0))
      throw_error<InvalidData>("probabilities(", j, ") is ", probabilities(j), ", not a probability");
  }
  if (const Sum total = sum_scores<Sum>(distribution); !is_unit_sum(total))
    throw_error<InvalidData>("probabilities sums to ", total, ", not 1");
  return distribution;
}

/// Validates the `recent` argument of `forecast_from`, and returns `value_count` values, last row first.
template <class Scalar, class Sum = Total<Scalar>>
Vector<Sum> read_lagged_values(const Matrix<Scalar>& recent, Index value_count, Index column_count) {
  if (value_count > 0 && (recent.cols() != column_count || recent.size() < value_count)) {
    throw_error<InvalidData>("recent is ", recent.rows(), " x ", recent.cols(), "; expected at least ",
                             value_count / column_count, " steps, the emission's lookback, of ", column_count,
                             " columns");
  }
  Vector<Sum> values(value_count);
  for (Index k = 0; k < value_count; ++k)
    values(k) = recent(recent.rows() - 1 - k / column_count, k % column_count);
  return values;
}

}  // namespace hmmkit::detail

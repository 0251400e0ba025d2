// The scores and statistics of an autoregressive emission.
#pragma once

#include <hmmkit/detail/emission/gaussian/e_step.hpp>
#include <hmmkit/detail/emission/rows.hpp>
#include <hmmkit/detail/math/linear_form.hpp>

namespace hmmkit::detail {

/// Rows of a step followed by its lagged steps, classified by their missing values.
template <class S>
struct LaggedRows {
  LaggedRows(Observations<S> x, Index dimension, Scratch& scratch) : input_values{x}, values{x} {
    if (!x.any_missing) return;
    // For each row the count in its step, then for each row the count in its lagged steps.
    const auto missing_counts = scratch.take_span<int>(2 * x.rows(), 0);
    const Block<S> zero_filled = scratch.block<S>(x.rows(), x.cols());
    for (Index d = 0; d < x.cols(); ++d) {
      const Span<int> counts = missing_counts.subspan(d < dimension ? 0 : x.rows(), x.rows());
      for (Index r = 0; r < x.rows(); ++r) counts[r] += is_missing(x(r, d)) ? 1 : 0;
      for (Index r = 0; r < x.rows(); ++r) zero_filled(r, d) = is_missing(x(r, d)) ? 0 : x(r, d);
    }
    const auto row_indices = scratch.take_span<Index>(x.rows());
    Index excluded_count = 0;
    for (Index r = 0; r < x.rows(); ++r) {
      if (missing_counts[r] == dimension || missing_counts[x.rows() + r] > 0) {
        row_indices[excluded_count++] = r;
      } else if (missing_counts[r] > 0) {
        has_partial_rows = true;
      }
    }
    values = zero_filled;
    excluded_rows = row_indices.subspan(0, excluded_count);
  }

  Block<const S> input_values;
  Block<const S> values;          // with 0 for each missing value
  Span<Index> excluded_rows;      // whose step is entirely missing, or that have a missing lagged value
  bool has_partial_rows = false;  // whether any other row has a missing value
};

/// The tables that scoring and accumulation derive from the parameters.
template <class S>
class AutoregressiveEStep {
  using Sum = Total<S>;

 public:
  AutoregressiveEStep() = default;

  /// `coefficients` has a validated matrix for each state of `noise`.
  AutoregressiveEStep(Span<const Matrix<S>> coefficients, const GaussianParameters<S>& noise)
      : dimension_{noise.get_dimension()}, regressor_count_{coefficients[0].cols()} {
    for (Index j = 0; j < noise.get_state_count(); ++j) {
      Matrix<S> form = Matrix<S>::Zero(dimension_ + regressor_count_, dimension_);
      for (Index d = 0; d < dimension_; ++d) {
        form(d, d) = 1;
        for (Index k = 0; k < regressor_count_; ++k) form(dimension_ + k, d) = -coefficients[j](d, k);
      }
      states_.push_back(
          {LinearForm<S>{std::move(form)}, noise.select_states({&j, 1}), noise.make_covariance(j)});
    }
  }

  void compute_scores(Observations<S> x, Block<S> scores, Scratch& scratch) const {
    const LaggedRows<S> rows{x, dimension_, scratch};
    for (Index j = 0; j < std::ssize(states_); ++j) {
      const Scratch::Scope scope{scratch};
      score_gaussian<S>(states_[j].noise, {compute_residuals(j, rows, scratch), rows.has_partial_rows},
                        scores.middle_cols(j, 1), scratch);
      for (const Index r : rows.excluded_rows) scores(r, j) = 0;
    }
  }

  void accumulate_statistics(Observations<S> x, Block<const S> weights, Block<Sum> statistics,
                             Scratch& scratch) const {
    if (!x.any_missing) return add_differences(x, weights, statistics, scratch);
    const LaggedRows<S> rows{x, dimension_, scratch};
    const Block<S> masked_weights = detail::copy_to_scratch(weights, scratch);
    for (Index j = 0; j < std::ssize(states_); ++j) {
      for (const Index r : rows.excluded_rows) masked_weights(r, j) = 0;
    }
    if (!rows.has_partial_rows) return add_differences(rows.values, masked_weights, statistics, scratch);
    for (Index j = 0; j < std::ssize(states_); ++j) {
      const Scratch::Scope scope{scratch};
      // A missing value is 0 in `rows.values`, so its residual there is minus its prediction.
      const Block<S> values = detail::copy_to_scratch(rows.values, scratch);
      const Block<S> offsets = scratch.block<S>(x.rows(), dimension_);
      states_[j].residual_form.evaluate(values, offsets);
      const Block<S> completed = detail::copy_to_scratch<S>(offsets, scratch);
      IncompleteRows<S> incomplete{compute_residuals(j, rows, scratch), scratch};
      incomplete.impute_values(states_[j].noise.means, 0, states_[j].covariance, completed,
                               masked_weights.data(j), {statistics, j, 0, dimension_ + regressor_count_});
      for (Index d = 0; d < dimension_; ++d) {
        for (Index r = 0; r < x.rows(); ++r) values(r, d) += completed(r, d) - offsets(r, d);
      }
      add_differences(values, masked_weights.middle_cols(j, 1), statistics.middle_rows(j, 1), scratch);
    }
  }

 private:
  struct StateTables {
    LinearForm<S> residual_form;  // maps a row to its residuals
    GaussianParameters<S> noise;  // with this state only
    Matrix<S> covariance;
  };

  /// If `rows.has_partial_rows`, a residual is missing where the value is.
  [[nodiscard]] Block<S> compute_residuals(Index state, const LaggedRows<S>& rows, Scratch& scratch) const {
    const Block<S> residuals = scratch.block<S>(rows.values.rows(), dimension_);
    states_[state].residual_form.evaluate(rows.values, residuals);
    for (Index d = 0; rows.has_partial_rows && d < dimension_; ++d) {
      for (Index r = 0; r < residuals.rows(); ++r) {
        if (is_missing(rows.input_values(r, d))) residuals(r, d) = missing_as<S>;
      }
    }
    return residuals;
  }

  /// Adds complete `rows` to `statistics`, in at least double precision.
  void add_differences(Block<const S> rows, Block<const S> weights, Block<Sum> statistics,
                       Scratch& scratch) const {
    const Block<Sum> differences = scratch.block<Sum>(rows.rows(), dimension_ + regressor_count_);
    detail::copy_converted(rows, differences);
    for (Index k = 0; k < regressor_count_; ++k) differences.col(k) -= differences.col(dimension_ + k);
    add_joint_moments<Sum>(differences, detail::convert_block<Sum>(weights, scratch), statistics, scratch);
  }

  Index dimension_ = 0;
  Index regressor_count_ = 0;  // the order times the dimension
  CheckedVector<StateTables> states_;
};

}  // namespace hmmkit::detail

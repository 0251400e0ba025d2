// The base class of the families whose columns are independent given the state.
#pragma once

#include <hmmkit/detail/emission/parameter.hpp>
#include <hmmkit/detail/math/linear_form.hpp>
#include <hmmkit/emission/derivatives.hpp>
#include <hmmkit/emission/fitting_concepts.hpp>
#include <hmmkit/emission/marginals.hpp>
#include <numeric>
#include <tuple>

namespace hmmkit::detail {

/// A CRTP base for `Family`, whose distribution has `ParameterCount` parameters, the first a location, and a
/// log-density that is linear in `TermCount` functions of the value, the first often the value itself. A cell
/// is one column in one state. `Family` provides:
///
/// - `parameter_specs`: a `ParameterSpec` for each parameter, in the order of its constructor's matrices;
/// - `make_initial_parameters(column)`: parameters that roughly fit a `ColumnSummary`;
/// - `compute_coefficients(parameters)`: the coefficient of each term, then the constant;
/// - `estimate_parameters(input, report)`: the M-step of one cell;
/// - if it can collapse, `compute_variance(parameters)`: the variance of a Gaussian of similar width, and
///   its inverse `match_variance(parameters, variance)`;
/// - `make_sampler(parameters)`: a callable that draws a value with an engine;
/// - `compute_marginal(parameters)` and `compute_tails(parameters, value)`;
/// - if it `is_differentiable`, which needs positive parameters and only linear terms,
///   `compute_log_derivatives(parameters, sums)`, from the weighted sum of each term and then the weight;
/// - unless the value is the only term, `fill_terms(block)`, which reads the values from the first column;
/// - for any nonlinear part, `add_nonlinear_scores(x, scores, scratch)`, and `ExtraCount` statistics per
///   column, which come last and which `Family::accumulate` adds.
template <class Family, std::floating_point S, class O, std::size_t ParameterCount, Index TermCount,
          Index ExtraCount = 0>
class IndependentColumns {
 protected:
  using Sum = Total<S>;
  using CellParameters = std::array<Sum, ParameterCount>;
  using Matrices = std::array<Matrix<S>, ParameterCount>;
  using Coefficients = std::array<Sum, TermCount + 1>;

  /// The input of one cell's M-step.
  struct UpdateInput {
    std::array<Sum, TermCount + ExtraCount> averages;  // weighted
    Sum pooled_average;                                // the average of the first term over all states
    CellParameters previous;
    std::array<bool, ParameterCount> frozen_mask;
    const ColumnConstraint* constraint;
  };

 public:
  using Scalar = S;
  using Observation = O;
  static constexpr bool handles_missing = true;
  static constexpr bool independent_columns = true;

  static Family blank(Index state_count, DataSummary columns, NoOptions /*options*/) {
    Matrices matrices;
    for (Matrix<S>& matrix : matrices) matrix.resize(state_count, std::ssize(columns));
    for (Index d = 0; d < std::ssize(columns); ++d) {
      for (Index j = 0; j < state_count; ++j)
        set_cell_parameters(matrices, j, d, Family::make_initial_parameters(Span{columns}[d]));
    }
    return std::make_from_tuple<Family>(std::move(matrices));
  }

  [[nodiscard]] Index states() const { return matrices_[0].rows(); }
  [[nodiscard]] Index dimension() const { return matrices_[0].cols(); }

  void score(Observations<O> x, Block<S> scores, Scratch& scratch) const {
    score_in_total_precision(scores, scratch, [&](Block<Sum> precise_scores) {
      (x.any_missing ? incomplete_form_ : complete_form_).evaluate(compute_terms(x, scratch), precise_scores);
      const auto& family = static_cast<const Family&>(*this);
      if constexpr (requires { family.add_nonlinear_scores(x, precise_scores, scratch); }) {
        family.add_nonlinear_scores(x, precise_scores, scratch);
      }
    });
  }

  /// The weighted sums of each column's terms, then the weight of each column's values, then the extras.
  [[nodiscard]] StatisticsLayout statistics_layout() const {
    return {(TermCount + 1 + ExtraCount) * dimension()};
  }

  void accumulate(Observations<O> x, Block<const S> weights, Block<Sum> statistics, Scratch& scratch) const {
    const Block<const Sum> precise_weights = convert_block<Sum>(weights, scratch);
    const Block<const Sum> terms = compute_terms(x, scratch);
    add_column_products(precise_weights,
                        terms.middle_cols(0, x.any_missing ? terms.cols() : get_weight_offset()), statistics,
                        scratch);
    if (!x.any_missing) add_complete_weights(precise_weights, statistics);
  }

  [[nodiscard]] Family updated(Block<const Sum> statistics, UpdateReport& report,
                               Held constraints = {}) const {
    Matrices matrices = matrices_;
    for (Index d = 0; d < dimension(); ++d) {
      UpdateInput input{};
      input.constraint = &constraints.get_constraint(d);
      Sum total_weight = 0;
      for (Index j = 0; j < states(); ++j) total_weight += statistics(j, get_weight_offset() + d);
      for (Index j = 0; j < states(); ++j)
        input.pooled_average += statistics(j, TermCount * d) / total_weight;
      for (Index j = 0; j < states(); ++j) {
        const Sum weight = statistics(j, get_weight_offset() + d);
        if (!(weight > min_weight)) continue;
        for (Index k = 0; k < TermCount + ExtraCount; ++k)
          Span{input.averages}[k] =
              statistics(j, k < TermCount ? TermCount * d + k : get_extra_index(d, k - TermCount)) / weight;
        input.previous = get_cell_parameters(j, d);
        for (std::size_t p = 0; p < ParameterCount; ++p)
          input.frozen_mask[p] = constraints(j, static_cast<Index>(p));
        UpdateReport cell_report;
        const CellParameters estimate = Family::estimate_parameters(input, cell_report);
        set_cell_parameters(matrices, j, d, estimate);
        report.floored = report.floored || cell_report.floored;
        if constexpr (requires { Family::compute_variance(estimate); }) {
          const Sum variance = Family::compute_variance(estimate);
          if (const Sum forced_variance = constraints.get_forced_variance(j, d); forced_variance > variance)
            set_cell_parameters(matrices, j, d, Family::match_variance(estimate, forced_variance));
          if (report.spreads == nullptr) continue;
          report.spreads->push_back(
              SpreadEstimate{.state = j,
                             .column = d,
                             .row = j,
                             .weight = static_cast<double>(weight),
                             .location = static_cast<double>(estimate[0]),
                             .marginal_variance = static_cast<double>(variance),
                             .variance = static_cast<double>(variance),
                             .ml_variance = cell_report.floored ? 0 : static_cast<double>(variance),
                             .is_floored = cell_report.floored,
                             .is_dependent = std::isinf(input.constraint->min_variance)}
                  .with_constraint(*input.constraint));
        }
      }
    }
    return std::make_from_tuple<Family>(std::move(matrices));
  }

  [[nodiscard]] auto sampler(Index state) const {
    std::vector<decltype(Family::make_sampler(CellParameters{}))> samplers;
    samplers.reserve(static_cast<std::size_t>(dimension()));
    for (Index d = 0; d < dimension(); ++d)
      samplers.push_back(Family::make_sampler(get_cell_parameters(state, d)));
    return [samplers = std::move(samplers)](auto& engine, O* observation) mutable {
      for (auto& column_sampler : samplers) *observation++ = static_cast<O>(column_sampler(engine));
    };
  }

  [[nodiscard]] const Matrix<S>& locations() const& { return matrices_[0]; }
  [[nodiscard]] Matrix<S> locations() const&& { return matrices_[0]; }

  [[nodiscard]] Family reordered(std::span<const Index> order) const {
    Matrices matrices;
    for (std::size_t p = 0; p < ParameterCount; ++p) matrices[p] = reorder_rows(matrices_[p], order);
    return std::make_from_tuple<Family>(std::move(matrices));
  }

  [[nodiscard]] std::vector<ParameterGroup> parameters(Index /*state*/) const {
    std::vector<ParameterGroup> groups(ParameterCount);
    for (std::size_t p = 0; p < ParameterCount; ++p)
      groups[p] = {Family::parameter_specs[p].name, dimension()};
    return groups;
  }

  [[nodiscard]] Marginal<Sum> marginal(Index state, Index d) const {
    return Family::compute_marginal(get_cell_parameters(state, d));
  }
  [[nodiscard]] Tails<Sum> tails(Index state, Index d, const auto& row) const {
    return Family::compute_tails(get_cell_parameters(state, d), row(d));
  }

  [[nodiscard]] std::vector<ParameterTable<Sum>> parameter_tables() const {
    std::vector<ParameterTable<Sum>> tables(ParameterCount);
    for (std::size_t p = 0; p < ParameterCount; ++p)
      tables[p] = {Family::parameter_specs[p].name, Domain::positive, matrices_[p].template cast<Sum>()};
    return tables;
  }
  [[nodiscard]] static Family with_parameters(const std::vector<ParameterTable<Sum>>& tables) {
    Matrices matrices;
    for (std::size_t p = 0; p < ParameterCount; ++p) matrices[p] = tables.at(p).values.template cast<S>();
    return std::make_from_tuple<Family>(std::move(matrices));
  }
  [[nodiscard]] std::vector<Matrix<Sum>> derivatives(Block<const Sum> statistics) const
    requires Family::is_differentiable
  {
    std::vector result(ParameterCount, Matrix<Sum>(states(), dimension()));
    for (Index d = 0; d < dimension(); ++d) {
      for (Index j = 0; j < states(); ++j) {
        const CellParameters cell_derivatives =
            Family::compute_log_derivatives(get_cell_parameters(j, d), get_cell_sums(statistics, j, d));
        for (std::size_t p = 0; p < ParameterCount; ++p) result[p](j, d) = cell_derivatives[p];
      }
    }
    return result;
  }
  [[nodiscard]] Sum expected_score(Block<const Sum> statistics) const
    requires Family::is_differentiable
  {
    Sum score = 0;
    for (Index d = 0; d < dimension(); ++d) {
      for (Index j = 0; j < states(); ++j) {
        const Coefficients sums = get_cell_sums(statistics, j, d);
        score = std::inner_product(sums.begin(), sums.end(),
                                   Family::compute_coefficients(get_cell_parameters(j, d)).begin(), score);
      }
    }
    return score;
  }

 protected:
  [[nodiscard]] const Matrix<S>& get_matrix(std::size_t parameter) const { return matrices_[parameter]; }
  [[nodiscard]] CellParameters get_cell_parameters(Index state, Index d) const {
    CellParameters result;
    for (std::size_t p = 0; p < ParameterCount; ++p) result[p] = matrices_[p](state, d);
    return result;
  }
  /// The index in a row of statistics of extra statistic `k` of column `d`.
  [[nodiscard]] Index get_extra_index(Index d, Index k) const {
    return get_weight_offset() + dimension() + ExtraCount * d + k;
  }

  /// Adds `weights`, of rows without missing values, to the weight of every column.
  void add_complete_weights(Block<const Sum> weights, Block<Sum> statistics) const {
    for (Index j = 0; j < states(); ++j) {
      const Sum weight = sum_column(weights.data(j), weights.rows());
      for (Index d = 0; d < dimension(); ++d) statistics(j, get_weight_offset() + d) += weight;
    }
  }

  /// The nearest value of type `S`, and the nearest positive normal one.
  static Sum round_parameter(Sum value) { return static_cast<S>(value); }
  static Sum round_positive_parameter(Sum value) {
    return round_parameter(
        std::clamp<Sum>(value, std::numeric_limits<S>::min(), std::numeric_limits<S>::max()));
  }

 private:
  friend Family;

  /// Statistics of smaller weight have lost precision to underflow.
  static constexpr Sum min_weight = std::numeric_limits<Sum>::min() / std::numeric_limits<Sum>::epsilon();

  explicit IndependentColumns(Matrices matrices) : matrices_{std::move(matrices)} {
    for (std::size_t p = 0; p < ParameterCount; ++p)
      Family::parameter_specs[p].check(matrices_[p], states(), dimension());
    Matrix<Sum> incomplete(get_weight_offset() + dimension(), states());
    Matrix<Sum> complete(get_weight_offset() + 1, states());
    for (Index j = 0; j < states(); ++j) {
      complete(get_weight_offset(), j) = 0;
      for (Index d = 0; d < dimension(); ++d) {
        const Coefficients coefficients = Family::compute_coefficients(get_cell_parameters(j, d));
        std::copy_n(coefficients.data(), TermCount, &incomplete(TermCount * d, j));
        std::copy_n(coefficients.data(), TermCount, &complete(TermCount * d, j));
        complete(get_weight_offset(), j) += incomplete(get_weight_offset() + d, j) = coefficients.back();
      }
    }
    incomplete_form_ = LinearForm{std::move(incomplete)};
    complete_form_ = LinearForm{std::move(complete)};
  }

  static void set_cell_parameters(Matrices& matrices, Index state, Index d, const CellParameters& cell) {
    for (std::size_t p = 0; p < ParameterCount; ++p) matrices[p](state, d) = static_cast<S>(cell[p]);
  }

  /// The number of terms of all columns, and thus the index at which the weights start.
  [[nodiscard]] Index get_weight_offset() const { return TermCount * dimension(); }

  [[nodiscard]] Coefficients get_cell_sums(Block<const Sum> statistics, Index state, Index d) const {
    Coefficients sums;
    for (Index k = 0; k <= TermCount; ++k)
      Span{sums}[k] = statistics(state, k < TermCount ? TermCount * d + k : get_weight_offset() + d);
    return sums;
  }

  /// Each column's terms, all 0 for a missing value. Then the observed mask: one column of ones if
  /// no value is missing, else a column per coordinate.
  [[nodiscard]] Block<Sum> compute_terms(Observations<O> x, Scratch& scratch) const {
    const Index row_count = x.rows();
    const Block<Sum> terms =
        scratch.block<Sum>(row_count, get_weight_offset() + (x.any_missing ? dimension() : 1));
    if (!x.any_missing) std::fill_n(terms.data(get_weight_offset()), row_count, Sum{1});
    for (Index d = 0; d < dimension(); ++d) {
      const Block<Sum> column_terms = terms.middle_cols(TermCount * d, TermCount);
      if (x.any_missing) {
        replace_missing(x.data(d), row_count, column_terms.data(), terms.data(get_weight_offset() + d));
      } else {
        copy_converted<Sum, O>(x.middle_cols(d, 1), column_terms);
      }
      if constexpr (TermCount > 1) Family::fill_terms(column_terms);
      if (x.any_missing) apply_observed_mask(terms.data(get_weight_offset() + d), column_terms);
    }
    return terms;
  }

  /// Replaces each missing value by 1, which is in the support of every family, and writes the mask.
  HMMKIT_KERNEL static void replace_missing(const O* input, Index row_count, Sum* output,
                                            Sum* observed_mask) {
    for (Index r = 0; r < row_count; ++r) {
      const bool is_value_missing = is_missing(input[r]);
      output[r] = static_cast<Sum>(is_value_missing ? O{1} : input[r]);
      observed_mask[r] = is_value_missing ? 0 : 1;
    }
  }

  HMMKIT_KERNEL static void apply_observed_mask(const Sum* observed_mask, const Block<Sum> terms) {
    using P = Pack<Sum>;
    for (Index k = 0; k < TermCount; ++k) {
      for (Index r = 0; r < terms.rows(); r += P::width)
        (P::load(&terms(r, k)) * P::load(observed_mask + r)).store(&terms(r, k));
    }
  }

  Matrices matrices_;
  LinearForm<Sum> complete_form_;
  LinearForm<Sum> incomplete_form_;
};

}  // namespace hmmkit::detail

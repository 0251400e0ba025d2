// The scores and statistics of a zero-inflated emission. A structural zero is one that replaces a value of
// the inner family, and a sampling zero is one that the inner family produces.
#pragma once

#include <hmmkit/detail/emission/rows.hpp>
#include <hmmkit/detail/math/linear_form.hpp>

namespace hmmkit::detail {

/// Whether `inner` gives a zero in column d a probability, as opposed to a density or nothing.
template <EmissionPolicy E>
bool has_sampling_zeros(const E& inner, Index d) {
  const Support<typename E::Observation> support = get_emission_support(inner, d);
  return (std::integral<typename E::Observation> || support.whole) && support.lowest <= 0;
}

/// Throws `InvalidModel` unless column d of `inner` can be zero-inflated.
template <EmissionPolicy E, class Observation = typename E::Observation>
void check_zero_inflatable(const E& inner, Index d) {
  const Support<Observation> support = get_emission_support(inner, d);
  const Observation min_positive = support.whole ? 1 : Support<Observation>::positive().lowest;
  if (0 > support.highest || support.lowest > min_positive) {
    throw_error<InvalidModel>("column ", d,
                              " cannot be zero-inflated, because its support does not reach 0: it is from ",
                              support.lowest, " to ", support.highest);
  }
  constexpr bool has_independent_columns = requires { requires E::independent_columns; };
  if (has_sampling_zeros(inner, d) && inner.dimension() > 1 && !has_independent_columns) {
    throw_error<InvalidModel>(
        "inner has ", inner.dimension(),
        " columns, but several columns of counts can be zero-inflated only if they are independent");
  }
}

/// Rows of missing values, except that row d has a 0 in column d if that column has sampling zeros.
template <EmissionPolicy E, class Observation = typename E::Observation>
Observations<Observation> make_single_zero_rows(const E& inner, Scratch& scratch) {
  const Index dimension = inner.dimension();
  const Index row_count = round_up(dimension, lane_count<typename E::Scalar>);
  const Block<Observation> rows{scratch.take(row_count * dimension, missing_as<Observation>), row_count,
                                dimension, row_count};
  for (Index d = 0; d < dimension; ++d) {
    if (has_sampling_zeros(inner, d)) rows(d, d) = 0;
  }
  return {rows, true};
}

/// A block of observations, separated into its zeros and its other values.
template <class Observation, class Sum>
struct ZeroPartition {
  HMMKIT_KERNEL ZeroPartition(const Observations<Observation> x, Scratch& scratch)
      : masks{scratch.block<Sum>(x.rows(), 2 * x.cols())} {
    const Block<Observation> values = scratch.block<Observation>(x.rows(), x.cols());
    for (Index d = 0; d < x.cols(); ++d) {
      const Observation* const input = x.data(d);
      Observation* const output = values.data(d);
      Sum* const zero_mask = masks.data(2 * d);
      Sum* const nonzero_mask = masks.data(2 * d + 1);
      for (Index r = 0; r < x.rows(); ++r) output[r] = input[r] == 0 ? missing_as<Observation> : input[r];
      for (Index r = 0; r < x.rows(); ++r) zero_mask[r] = input[r] == 0 ? 1 : 0;
      for (Index r = 0; r < x.rows(); ++r) nonzero_mask[r] = is_missing(output[r]) ? 0 : 1;
    }
    nonzero_values = {values, x.any_missing};
    for (Index d = 0; d < x.cols(); ++d)
      nonzero_values.any_missing = nonzero_values.any_missing || sum_column(masks.data(2 * d), x.rows()) > 0;
  }

  Block<Sum> masks;  // for each column, that of its zeros and that of its other values
  Observations<Observation> nonzero_values;  // with each zero marked as missing
};

/// The columns of `statistics` that belong to an inner family of `dimension` coordinates.
template <class T>
Block<T> get_inner_statistics(Block<T> statistics, Index dimension) {
  return statistics.middle_cols(2 * dimension, statistics.cols() - 2 * dimension);
}

/// The tables that scoring and accumulation derive from the parameters. Every call takes the same `inner`.
template <EmissionPolicy E>
class ZeroInflationEStep {
  using Scalar = typename E::Scalar;
  using Observation = typename E::Observation;
  using Sum = Total<Scalar>;

 public:
  ZeroInflationEStep() = default;

  /// Throws `InvalidModel` unless every column of `inner` can be zero-inflated.
  ZeroInflationEStep(const Matrix<Scalar>& zero_probabilities, const E& inner)
      : structural_fractions_(inner.states(), inner.dimension()) {
    Scratch scratch;
    const Observations<Observation> zero_rows = make_single_zero_rows(inner, scratch);
    const Block<Scalar> zero_scores = scratch.block<Scalar>(zero_rows.rows(), inner.states());
    score_rows(inner, zero_rows, zero_scores, scratch);
    Matrix<Sum> coefficients(2 * inner.dimension(), inner.states());
    for (Index d = 0; d < inner.dimension(); ++d) {
      check_zero_inflatable(inner, d);
      for (Index j = 0; j < inner.states(); ++j) {
        const Sum log_structural = std::log(Sum{zero_probabilities(j, d)});
        const Sum log_inner = coefficients(2 * d + 1, j) = std::log1p(-Sum{zero_probabilities(j, d)});
        const Sum log_sampling =
            has_sampling_zeros(inner, d) ? log_inner + zero_scores(d, j) : -infinity<Sum>;
        const Sum odds = std::isinf(log_sampling) ? 0 : std::exp(-std::abs(log_sampling - log_structural));
        coefficients(2 * d, j) = std::max(log_sampling, log_structural) + std::log1p(odds);
        structural_fractions_(j, d) = (log_sampling > log_structural ? odds : 1) / (1 + odds);
      }
    }
    mask_form_ = LinearForm{std::move(coefficients)};
  }

  void compute_scores(const E& inner, Observations<Observation> x, Block<Scalar> scores,
                      Scratch& scratch) const {
    const ZeroPartition<Observation, Sum> partition{x, scratch};
    score_rows(inner, partition.nonzero_values, scores, scratch);
    const Block<Sum> mask_scores = scratch.block<Sum>(x.rows(), inner.states());
    mask_form_.evaluate(partition.masks, mask_scores);
    add_block(detail::convert_block<Scalar, Sum>(mask_scores, scratch), scores);
  }

  void accumulate_statistics(const E& inner, Observations<Observation> x, Block<const Scalar> weights,
                             Block<Sum> statistics, Scratch& scratch) const {
    const Index state_count = inner.states();
    const Index dimension = inner.dimension();
    const Block<Sum> inner_statistics = get_inner_statistics(statistics, dimension);
    const ZeroPartition<Observation, Sum> partition{x, scratch};
    accumulate_rows(inner, partition.nonzero_values, weights, inner_statistics, scratch);
    const Block<Sum> sums{scratch.take<Sum>(state_count * 2 * dimension, 0), state_count, 2 * dimension,
                          state_count};
    add_column_products<Sum>(detail::convert_block<Sum>(weights, scratch), partition.masks, sums, scratch);
    // The sampling zeros are passed to `inner` as one weighted row for each column.
    const Observations<Observation> zero_rows = make_single_zero_rows(inner, scratch);
    const Block<Scalar> sampling_weights{scratch.take<Scalar>(zero_rows.rows() * state_count, 0),
                                         zero_rows.rows(), state_count, zero_rows.rows()};
    bool has_sampling_weight = false;
    for (Index d = 0; d < dimension; ++d) {
      for (Index j = 0; j < state_count; ++j) {
        const Sum sampling_weight = sums(j, 2 * d) * (1 - structural_fractions_(j, d));
        statistics(j, 2 * d) += sums(j, 2 * d) * structural_fractions_(j, d);
        statistics(j, 2 * d + 1) += sums(j, 2 * d + 1) + sampling_weight;
        sampling_weights(d, j) = static_cast<Scalar>(sampling_weight);
        has_sampling_weight = has_sampling_weight || sampling_weight > 0;
      }
    }
    if (has_sampling_weight) accumulate_rows(inner, zero_rows, sampling_weights, inner_statistics, scratch);
  }

 private:
  Matrix<Sum> structural_fractions_;  // of the zeros, for each state and column
  LinearForm<Sum> mask_form_;         // maps `ZeroPartition::masks` to their terms of the scores
};

}  // namespace hmmkit::detail

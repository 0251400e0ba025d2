// Derivatives of the log-likelihood by the scores and the start, from a window's tables. None divides a count
// by its probability, so none is lost where that is near zero. pair_sums.hpp has those by the transitions.
#pragma once

#include <hmmkit/detail/kernel/forward_backward.hpp>
#include <hmmkit/detail/kernel/posteriors.hpp>

namespace hmmkit::detail {

template <class Scalar>
Table<Scalar> copy_as_extended(const Table<Scalar>& table, Scratch& scratch) {
  const Index row_count = table.mantissa.rows();
  const Table<Scalar> copy{scratch.block<Scalar>(row_count, table.mantissa.cols()),
                           scratch.block<Total<Scalar>>(row_count, table.mantissa.cols())};
  write_as_extended(table, copy);
  return copy;
}

/// The derivatives by the entries of the table of scores. Overwrites that table and the forward predictions.
template <class Scalar>
Table<Scalar> differentiate_scores(const Window& window, const WindowTables<Scalar>& tables,
                                   Scratch& scratch) {
  Table<Scalar>& derivatives = tables.forward.predictions;
  make_extended(derivatives, scratch);
  make_extended(tables.scores.table, scratch);
  multiply_entries(derivatives, copy_as_extended(tables.backward.predictions, scratch));
  multiply_entries(tables.scores.table, derivatives);
  divide_by_row_sums(window, derivatives, tables.scores.table);
  return derivatives;
}

/// The exponents of normalized derivatives as `Scalar`s. Those that it rounds stand for 0 or infinity.
template <class Scalar>
Block<Scalar> round_exponents(const Table<Scalar>& table, Scratch& scratch) {
  if constexpr (std::same_as<Scalar, Total<Scalar>>) {
    return table.exponent;
  } else {
    const Block<Scalar> rounded = scratch.block<Scalar>(table.exponent.rows(), table.exponent.cols());
    write_rounded_exponents(table.exponent, rounded);
    return rounded;
  }
}

/// Adds the derivatives by the start distribution to `sums`, for each sequence that begins in `window`.
template <class Scalar>
void differentiate_start(const Problem<Scalar>& problem, const Window& window,
                         const WindowTables<Scalar>& tables, Total<Scalar>* sums) {
  using Number = Probability<Total<Scalar>>;
  const Table<Scalar>& updated = tables.backward.updated;
  for (Index lane = 0; window.first_step == 0 && lane < window.active_count; ++lane) {
    if (window.get_sequence_step(lane) > 0) continue;
    const auto get_updated = [&](Index j) {
      return Number{updated.mantissa(lane, j),
                    is_extended(updated) ? updated.exponent(lane, j) : Scalar{-scaled_unit_exponent<Scalar>}};
    };
    Number likelihood;
    for (const Arc<Scalar>& arc : problem.initial.arcs) {
      likelihood += Number{arc.extended_probability.mantissa, arc.extended_probability.exponent} *
                    get_updated(arc.source);
    }
    for (Index j = 0; j < problem.get_state_count(); ++j) sums[j] += (get_updated(j) / likelihood).value();
  }
}

}  // namespace hmmkit::detail

// State posteriors and pair sums from a window's forward and backward tables.
#pragma once

#include <hmmkit/detail/kernel/pair_sums.hpp>

namespace hmmkit::detail {

/// Each row of each table has its own scale, except that `beta` is exactly the operator times `next_updated`.
template <class Scalar>
struct PosteriorTables {
  Table<Scalar> alpha;
  Table<Scalar> beta;
  Table<Scalar> next_updated;  // beta times the scores, of the next step; if empty, no pairs are summed
};

/// Leaves gamma in `beta`. Returns false, and changes nothing, if the two passes overlap too little for
/// scaled numbers.
template <class Scalar>
HMMKIT_KERNEL bool try_scaled_posteriors(const Operator<Scalar>& op, const Window window,
                                         const PosteriorTables<Scalar>& tables,
                                         const PairSums<Scalar>& pair_sums, Scratch& scratch) {
  using P = Pack<Scalar>;
  const Block<Scalar> alpha = tables.alpha.mantissa;
  const Block<Scalar> beta = tables.beta.mantissa;
  const bool has_pairs = !tables.next_updated.mantissa.empty();
  Scalar* const factors = scratch.take<Scalar>(window.row_count);
  // With a sum this large, a product that underflows is a probability below the normal range.
  constexpr Scalar min_sum = scaled_unit<Scalar>;
  P minimum = min_sum;
  for (Index r = 0; r < window.row_count; r += P::width) {
    const P indicator = get_data_indicator<Scalar>(window, r);
    P sum = (Scalar{1} - indicator) * min_sum;
    for (Index j = 0; j < beta.cols(); ++j) sum = sum + P::load(&alpha(r, j)) * P::load(&beta(r, j));
    minimum = min(minimum, sum);
    (indicator * scaled_unit<Scalar> / max(sum, min_sum)).store(factors + r);
  }
  if (minimum.reduce_min() < min_sum) return false;

  for (Index j = 0; j < beta.cols(); ++j) {
    for (Index r = 0; r < window.row_count; r += P::width) {
      const P u = P::load(&alpha(r, j)) * P::load(factors + r);
      if (has_pairs) u.store(&alpha(r, j));
      (u * P::load(&beta(r, j)) * (1 / scaled_unit<Scalar>)).store(&beta(r, j));
    }
  }
  if (has_pairs) add_scaled_pairs<Scalar>(op, alpha, tables.next_updated.mantissa, pair_sums, scratch);
  return true;
}

/// Replaces the extended-range `beta` by gamma / beta, with all of `gamma` in the mantissas.
template <class Scalar>
HMMKIT_KERNEL void divide_posteriors_by_beta(const Block<Scalar> gamma, const Table<Scalar> beta) {
  using P = Pack<Scalar>;
  for (Index j = 0; j < gamma.cols(); ++j) {
    for (Index r = 0; r < gamma.rows(); r += P::width) {
      const ExtendedRange<P> divisor = load_extended<P>(beta, r, j);
      store_extended(
          ExtendedRange<P>{P::load(&gamma(r, j)) / max(divisor.mantissa, min_divisor_mantissa<Scalar>),
                           Scalar{0} - clamp_to_finite(divisor.exponent)},
          beta, r, j);
    }
  }
}

/// Returns gamma, with zeros in padding, and adds to `pair_sums`. It overwrites all of `tables`. `op` is the
/// backward operator.
template <PairTerm Term, class Scalar>
Block<Scalar> compute_posteriors(const Operator<Scalar>& op, const Window& window,
                                 PosteriorTables<Scalar> tables, const PairSums<Scalar>& pair_sums,
                                 Scratch& scratch) {
  if (!is_extended(tables.alpha) && !is_extended(tables.beta) &&
      try_scaled_posteriors(op, window, tables, pair_sums, scratch)) {
    return tables.beta.mantissa;
  }
  for (Table<Scalar>* table : {&tables.alpha, &tables.beta, &tables.next_updated})
    make_extended(*table, scratch);
  // A count takes u as gamma / beta, whose exponent cancels that of v exactly, however large. A derivative is
  // needed also where gamma underflows or beta is 0, so it takes the equal alpha / P(data).
  constexpr bool is_count = Term == PairTerm::count;
  const Table<Scalar>& gamma = is_count ? tables.alpha : tables.beta;
  const Table<Scalar>& u = is_count ? tables.beta : tables.alpha;
  multiply_entries(gamma, u);
  if constexpr (!is_count) divide_by_row_sums(window, u, gamma);
  normalize_rows(window, gamma, scratch);
  if (is_extended(tables.next_updated)) {
    if constexpr (is_count) divide_posteriors_by_beta(gamma.mantissa, u);
    add_extended_pairs<Term>(op, u, tables.next_updated, pair_sums, scratch);
  }
  return gamma.mantissa;
}

}  // namespace hmmkit::detail

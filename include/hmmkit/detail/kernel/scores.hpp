// A window's emission scores, in the form that each semiring takes.
#pragma once

#include <hmmkit/detail/kernel/semiring.hpp>
#include <hmmkit/detail/kernel/table.hpp>

namespace hmmkit::detail {

/// For sum-product: probabilities.
template <class Scalar>
struct Scores {
  Table<Scalar> table;
  Scratch* scratch = nullptr;     // holds `table`, and any exponents that it gets later
  Scalar* log_factors = nullptr;  // if not null, the logarithm of what each row was divided by
  const void* observations = nullptr;
  bool has_near_underflow_scores =
      false;  // whether linear-domain ones may be below `ScaledSum::min_log_score`
};

/// For max-plus: logarithms.
template <class Scalar>
struct LogScores {
  Block<Scalar> table;
  const void* observations = nullptr;
  bool is_bounded = false;  // whether every finite logarithm is moderate, as in a table of probabilities
  // Whether a state that lags far behind may still be on the best path:
  bool may_lag = true;           // at any step
  bool may_end_lagging = false;  // at the last step of the window, whatever the next transition is
};

/// What to do with scores below the normal range.
enum class UnderflowPolicy { flush_to_zero, extend_if_needed, always_extend };

/// The minimum over `logs` of each entry less the maximum of its row, or any value below `threshold` if the
/// minimum is.
template <class Scalar>
HMMKIT_INLINE Scalar find_min_relative_log(const Block<Scalar>& logs, const Scalar* row_maxima,
                                           Scalar threshold) {
  using P = Pack<Scalar>;
  Scalar minimum = 0;
  for (Index j = 0; j < logs.cols() && minimum >= threshold; j += column_batch_size) {
    const Index end = std::min(j + column_batch_size, logs.cols());
    P lane_minima = minimum;
    for (Index r = 0; r < logs.rows(); r += P::width) {
      P row_minima = P::load(&logs(r, j));
      for (Index k = j + 1; k < end; ++k) row_minima = min(row_minima, P::load(&logs(r, k)));
      lane_minima = min(lane_minima, row_minima - P::load(row_maxima + r));
    }
    minimum = lane_minima.reduce_min();
  }
  return minimum;
}

/// Replaces the logarithms in `scores.table.mantissa` by probabilities relative to the maximum of each row.
template <class Scalar>
HMMKIT_KERNEL void exponentiate_scores(Scores<Scalar>& scores, UnderflowPolicy policy, Scratch& scratch) {
  using Ring = ScaledSum<Scalar>;
  const Block<Scalar> values = scores.table.mantissa;
  const Scalar* const maxima = scores.log_factors = compute_row_maxima(values, scratch);
  const bool may_flush = policy == UnderflowPolicy::flush_to_zero;
  const Scalar min_log =
      policy == UnderflowPolicy::always_extend
          ? -infinity<Scalar>
          : find_min_relative_log(values, maxima,
                                  may_flush ? Ring::min_log_score : Ring::min_near_underflow_log_score);
  scores.has_near_underflow_scores = min_log < Ring::min_log_score;
  const bool is_linear = may_flush || min_log >= Ring::min_near_underflow_log_score;

  if (!is_linear) scores.table.exponent = scratch.block<Total<Scalar>>(values.rows(), values.cols());
  const Table<Scalar> table = scores.table;
  for (Index j = 0; j < values.cols(); ++j) {
    if (is_linear) {
      for_each_pack_pair<Scalar>(values.rows(), [&]<class P>(std::type_identity<P>, Index r) HMMKIT_LAMBDA {
        compute_linear_exp(P::load(&values(r, j)) - P::load(maxima + r)).store(&values(r, j));
      });
    } else {
      for_each_pack_pair<Scalar>(values.rows(), [&]<class P>(std::type_identity<P>, Index r) HMMKIT_LAMBDA {
        // The difference of two `float`s of unequal magnitude is exact only in `double`.
        const Exponent<P> relative = convert_pack<Total<Scalar>>(P::load(&values(r, j))) -
                                     convert_pack<Total<Scalar>>(P::load(maxima + r));
        store_extended(compute_extended_exp<Scalar>(relative), table, r, j);
      });
    }
  }
}

}  // namespace hmmkit::detail

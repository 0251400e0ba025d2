// Sums over time of the pair posteriors of constant transitions. In the terms of pair_posteriors.hpp,
//
//   sum over t of xi_t(i, j) = a_ij * (sum over t of u_t(i) v_t+1(j)),  where u = gamma / beta.
//
// The bracket is one matrix product per window. It is also the derivative of the log-likelihood by a_ij.
#pragma once

#include <hmmkit/core/probability.hpp>
#include <hmmkit/detail/kernel/lowered_transition.hpp>
#include <hmmkit/detail/kernel/table.hpp>
#include <hmmkit/detail/math/column_products.hpp>

namespace hmmkit::detail {

/// Whether a sum includes the factor a_ij, as an expected count does.
enum class PairTerm { count, derivative };

/// Which pairs have a sum: all, in row-major order, or one per arc.
enum class PairLayout { square, arcs };

template <class Scalar>
struct PairSums {
  using Sum = Total<Scalar>;

  PairLayout layout = PairLayout::square;
  Sum* products = nullptr;  // of u and v, times `scaled_unit`
  Sum* exact_terms =
      nullptr;  // what would overflow in `products`, as a `PairTerm`; counts need them only with arcs

  /// The number of sums that the expected counts of `transition` need.
  static Index get_size(const LoweredTransition<Scalar>& transition) {
    return transition.get_weight_count() * (transition.has_arcs() ? 2 : 1);
  }
  static PairSums make_view(Sum* storage, const LoweredTransition<Scalar>& transition) {
    return {transition.is_sparse() ? PairLayout::arcs : PairLayout::square, storage,
            storage + transition.get_weight_count()};
  }

  /// `arc` is a backward arc of state i.
  [[nodiscard]] Index get_index(Index state_count, Index i, const Arc<Scalar>& arc) const {
    return layout == PairLayout::arcs ? arc.index : i * state_count + arc.source;
  }

  [[nodiscard]] Sum get_derivative(Index index) const {
    return exact_terms[index] + products[index] * (1 / Sum{scaled_unit<Scalar>});
  }

  /// Calls `visit(i, j, expected count)` in row-major order, for at least every possible transition.
  template <class Visit>
  void for_each_count(const LoweredTransition<Scalar>& transition, const Visit& visit) const {
    constexpr Sum min_exponent = -100'000;  // fits an `int`, and underflows in every type
    const Operator<Scalar> op = transition.get_operator(Direction::backward, Semiring::sum_product);
    const Index state_count = op.get_state_count();
    for (Index i = 0; i < state_count; ++i) {
      if (!op.has_arcs()) {
        const Scalar* const weights = op.get_dense_form().get_weights_into(i);
        for (Index j = 0; j < state_count; ++j)
          visit(i, j, products[i * state_count + j] * weights[j] * (1 / Sum{scaled_unit<Scalar>}));
        continue;
      }
      for (const Arc<Scalar>& arc : op.get_arc_form().get_arcs_into(i)) {
        const Index index = get_index(state_count, i, arc);
        const ExtendedRange<Scalar>& weight = arc.extended_probability;
        const int exponent =
            static_cast<int>(std::max(weight.exponent, min_exponent)) - scaled_unit_exponent<Scalar>;
        visit(i, arc.source, exact_terms[index] + std::ldexp(products[index] * weight.mantissa, exponent));
      }
    }
  }
};

/// Adds to `sums.products`, from linear-domain tables of u and v whose product has the factor `scaled_unit`.
/// `op` is the backward operator.
template <class Scalar>
HMMKIT_KERNEL void add_scaled_pairs(const Operator<Scalar>& op, Block<const Scalar> u, Block<const Scalar> v,
                                    const PairSums<Scalar>& sums, Scratch& scratch) {
  const Index state_count = op.get_state_count();
  if (sums.layout == PairLayout::square) {
    return add_column_products(v, u, {sums.products, state_count, state_count, state_count}, scratch);
  }
  for (Index i = 0; i < state_count; ++i) {
    for (const Arc<Scalar>& arc : op.get_arc_form().get_arcs_into(i)) {
      sums.products[arc.index] += compute_dot_product(u.data(i), v.data(arc.source), v.rows());
    }
  }
}

/// The sum over rows of u(i) v(j) 2^`exponent`, in which no term may be much above 1.
template <class Scalar>
HMMKIT_INLINE Scalar sum_pair_terms(const Table<Scalar>& u, Index i, const Table<Scalar>& v, Index j,
                                    Total<Scalar> exponent) {
  using P = Pack<Scalar>;
  constexpr Scalar max_term_exponent = 8;  // both bounds only keep the padding finite
  P sum = Scalar{0};
  for (Index r = 0; r < u.mantissa.rows(); r += P::width) {
    const ExtendedRange<P> term = load_extended<P>(u, r, i) * load_extended<P>(v, r, j);
    const Exponent<P> finite_exponent = min(term.exponent, std::numeric_limits<Total<Scalar>>::max());
    sum = sum + convert_to_linear(term.mantissa, min(finite_exponent + exponent, max_term_exponent));
  }
  return sum.reduce_sum();
}

/// The maximum over rows of the sum of two columns of exponents.
template <class Scalar>
HMMKIT_INLINE Total<Scalar> find_max_exponent_sum(const Total<Scalar>* a, const Total<Scalar>* b,
                                                  Index row_count) {
  using P = Exponent<Pack<Scalar>>;
  P maximum = -infinity<Scalar>;
  for (Index r = 0; r < row_count; r += P::width) maximum = max(maximum, P::load(a + r) + P::load(b + r));
  return maximum.reduce_max();
}

/// Adds the pairs out of state i to `sums.exact_terms`. A derivative may overflow to infinity.
template <PairTerm Term, class Scalar>
HMMKIT_INLINE void add_exact_pairs(const Operator<Scalar>& op, Index i, const Table<Scalar>& u,
                                   const Table<Scalar>& v, const PairSums<Scalar>& sums) {
  using Sum = Total<Scalar>;
  const Index state_count = op.get_state_count();
  const Index row_count = u.mantissa.rows();
  if (sum_column(u.mantissa.data(i), row_count) == 0) return;
  if constexpr (Term == PairTerm::count) {
    for (const Arc<Scalar>& arc : op.get_arc_form().get_arcs_into(i)) {
      const ExtendedRange<Scalar>& weight = arc.extended_probability;
      sums.exact_terms[sums.get_index(state_count, i, arc)] +=
          sum_pair_terms(u, i, v, arc.source, weight.exponent) * weight.mantissa;
    }
  } else {
    const auto add_derivative = [&](Index j, Sum& sum) HMMKIT_LAMBDA {
      if (sum == infinity<Sum>) return;
      const Sum exponent = find_max_exponent_sum<Scalar>(u.exponent.data(i), v.exponent.data(j), row_count);
      if (exponent >= zero_exponent<Sum>)
        sum += Probability<Sum>{sum_pair_terms(u, i, v, j, -exponent), exponent}.value();
    };
    if (sums.layout == PairLayout::square) {
      for (Index j = 0; j < state_count; ++j) add_derivative(j, sums.exact_terms[i * state_count + j]);
    } else {
      for (const Arc<Scalar>& arc : op.get_arc_form().get_arcs_into(i))
        add_derivative(arc.source, sums.exact_terms[arc.index]);
    }
  }
}

/// Adds to `sums` from extended-range tables, and overwrites them. In the square layout, the states whose
/// terms cannot overflow share one product of scaled numbers.
template <PairTerm Term, class Scalar>
HMMKIT_KERNEL void add_extended_pairs(const Operator<Scalar>& op, const Table<Scalar> u,
                                      const Table<Scalar> v, const PairSums<Scalar> sums, Scratch& scratch) {
  using P = Pack<Scalar>;
  constexpr Scalar unit_exponent = scaled_unit_exponent<Scalar>;
  // An operator without arcs has no weight below 1 / `scaled_unit`, so it stays within this limit.
  constexpr Scalar max_factor_exponent = unit_exponent + 6;
  const bool is_square = sums.layout == PairLayout::square;
  const bool has_exact_terms = Term == PairTerm::derivative || op.has_arcs();
  const Index row_count = u.mantissa.rows();
  const Total<Scalar>* const max_exponents = is_square ? compute_row_maxima(v.exponent, scratch) : nullptr;
  for (Index i = 0; i < op.get_state_count(); ++i) {
    if (!is_square || (has_exact_terms && find_max_exponent_sum<Scalar>(u.exponent.data(i), max_exponents,
                                                                        row_count) > max_factor_exponent)) {
      add_exact_pairs<Term>(op, i, u, v, sums);
      if (is_square) std::fill_n(u.mantissa.data(i), row_count, Scalar{0});
      continue;
    }
    for (Index r = 0; r < row_count; r += P::width) {
      const ExtendedRange<P> entry = load_extended<P>(u, r, i);
      convert_to_linear(entry.mantissa,
                        min(entry.exponent + Exponent<P>::load(max_exponents + r), max_factor_exponent))
          .store(&u.mantissa(r, i));
    }
  }
  if (!is_square) return;
  for (Index j = 0; j < op.get_state_count(); ++j) {
    for (Index r = 0; r < row_count; r += P::width) {
      const ExtendedRange<P> entry = load_extended<P>(v, r, j);
      convert_to_linear(entry.mantissa,
                        (entry.exponent - Exponent<P>::load(max_exponents + r)) + unit_exponent)
          .store(&v.mantissa(r, j));
    }
  }
  add_scaled_pairs<Scalar>(op, u.mantissa, v.mantissa, sums, scratch);
}

}  // namespace hmmkit::detail

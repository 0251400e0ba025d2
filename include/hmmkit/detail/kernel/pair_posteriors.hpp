// The posterior probability of each transition out of one step. With v = beta * scores,
//
//   xi_t(i, j) = gamma_t(i) a_ij v_t+1(j) / beta_t(i),  where beta_t(i) is the sum over j of a_ij v_t+1(j).
//
// pair_sums.hpp sums it over t without forming each step's terms.
#pragma once

#include <hmmkit/detail/kernel/semiring.hpp>
#include <hmmkit/detail/kernel/table.hpp>

namespace hmmkit::detail {

// Both functions divide `gamma`, the posterior of one state, among its outgoing arcs.
// `for_each_arc(visit)` calls `visit(key, a_ij, v(j))` for each, and `store(key, xi)` receives the results.
// If v is zero, as after the last step of a sequence, so is xi.

/// For linear-domain numbers. Returns beta; the results are exact only where that is at least
/// `ScaledSum::floor`.
template <class P, class ForEachArc, class Store>
HMMKIT_INLINE P split_linear_posterior(const P& gamma, const ForEachArc& for_each_arc, const Store& store) {
  using Scalar = typename P::Scalar;
  P beta = Scalar{0};
  for_each_arc([&](Index /*key*/, const P& weight, const P& next)
                   HMMKIT_LAMBDA { beta = beta + weight * next; });
  const P inverse = Scalar{1} / max(beta, ScaledSum<Scalar>::floor);
  for_each_arc([&](Index key, const P& weight, const P& next)
                   HMMKIT_LAMBDA { store(key, next * inverse * weight * gamma); });
  return beta;
}

/// For extended-range numbers. An outlier's exponent may be too large to resolve a weight's, or a carry from
/// the mantissa. So the largest term is divided out of v first, and the terms are then normalized relative to
/// the largest.
template <class P, class ForEachArc, class Store>
HMMKIT_INLINE void split_extended_posterior(const P& gamma, const ForEachArc& for_each_arc,
                                            const Store& store) {
  using Scalar = typename P::Scalar;
  using Extended = ExtendedRange<P>;
  const auto find_max_exponent = [&](const Exponent<P>& shift) HMMKIT_LAMBDA {
    Exponent<P> maximum = std::numeric_limits<Total<Scalar>>::lowest();
    for_each_arc([&](Index /*key*/, const Extended& weight, const Extended& next)
                     HMMKIT_LAMBDA { maximum = max(maximum, weight.exponent + (next.exponent - shift)); });
    return maximum;
  };
  const Exponent<P> shift = find_max_exponent(Scalar{0});
  const Exponent<P> max_exponent = find_max_exponent(shift);
  const auto for_each_relative_term = [&](const auto& visit) HMMKIT_LAMBDA {
    for_each_arc([&](Index key, const Extended& weight, const Extended& next) HMMKIT_LAMBDA {
      const Extended term = weight * Extended{next.mantissa, next.exponent - shift};
      visit(key, convert_to_linear(term.mantissa, term.exponent - max_exponent), P{Scalar{1}});
    });
  };
  split_linear_posterior(gamma, for_each_relative_term, store);
}

/// Fills `pair_posteriors`, which like `weights` has a column per arc. `arcs` is the backward form.
template <bool IsExtended, class Scalar>
HMMKIT_KERNEL void write_pair_posteriors(const ArcForm<Scalar> arcs, const Block<const Scalar> gamma,
                                         const Table<Scalar> weights, const Table<Scalar> next_updated,
                                         const Block<Scalar> pair_posteriors) {
  using P = Pack<Scalar>;
  for (Index i = 0; i < arcs.state_count; ++i) {
    for (Index r = 0; r < gamma.rows(); r += P::width) {
      const auto load_entry = [r](const Table<Scalar>& table, Index column) HMMKIT_LAMBDA {
        if constexpr (IsExtended) {
          return load_extended<P>(table, r, column);
        } else {
          return P::load(&table.mantissa(r, column));
        }
      };
      const auto for_each_arc = [&](const auto& visit) HMMKIT_LAMBDA {
        for (const Arc<Scalar>& arc : arcs.get_arcs_into(i)) {
          visit(arc.index, load_entry(weights, arc.index), load_entry(next_updated, arc.source));
        }
      };
      const auto store = [&](Index arc_index, const P& xi)
                             HMMKIT_LAMBDA { xi.store(&pair_posteriors(r, arc_index)); };
      if constexpr (IsExtended) {
        split_extended_posterior(P::load(&gamma(r, i)), for_each_arc, store);
      } else {
        split_linear_posterior(P::load(&gamma(r, i)), for_each_arc, store);
      }
    }
  }
}

}  // namespace hmmkit::detail

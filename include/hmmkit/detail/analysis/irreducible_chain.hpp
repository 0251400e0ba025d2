// An irreducible chain as a list of arcs, and two methods for its stationary distribution.
#pragma once

#include <algorithm>
#include <hmmkit/core/probability.hpp>
#include <hmmkit/detail/core/span.hpp>
#include <hmmkit/detail/math/reduced_chain.hpp>

namespace hmmkit::detail {

/// Has no self-loops, since the stationary distribution depends only on the arcs between different states.
template <class Sum>
struct IrreducibleChain {
  struct WeightedArc {
    Index from;
    Index to;
    Probability<Sum> probability;
  };
  /// Proportional to the stationary distribution.
  using Weights = CheckedVector<Probability<Sum>>;

  /// Whether a dense matrix would take little more memory than the arcs.
  static bool is_dense(Index state_count, Index arc_count) {
    constexpr Index max_small_state_count = 32;  // the matrix is small whatever the arc count
    constexpr Index max_entries_per_arc = 8;     // bounds the matrix's memory relative to that of the arcs
    return state_count <= max_small_state_count ||
           state_count * state_count <= max_entries_per_arc * arc_count;
  }

  /// Uses `ReducedChain`. The result is empty if underflow could have affected it.
  [[nodiscard]] Weights solve_by_dense_reduction() const {
    Matrix<Sum> matrix = Matrix<Sum>::Zero(state_count, state_count);
    Sum min_entry = 1;
    for (const WeightedArc& arc : arcs)
      min_entry = std::min(min_entry, matrix(arc.from, arc.to) = arc.probability.value());
    if (min_entry < min_reliable_value) return {};
    const ReducedChain<Sum> chain{matrix};
    const Span<const Sum> distribution = chain.get_stationary();
    if (!chain.is_irreducible() ||
        *std::min_element(distribution.begin(), distribution.end()) * min_entry < min_reliable_value)
      return {};
    return std::vector<Probability<Sum>>(distribution.begin(), distribution.end());
  }

  /// Iterates the lazy chain, in which each state is left with probability 1/2, from state 0 and from the
  /// uniform distribution. The result is empty unless the two agree in every entry within `max_step_count`.
  [[nodiscard]] Weights solve_by_power_iteration(Index max_step_count) const {
    // Allows for the rounding errors that the iterates accumulate: about 1e-12 in `double`.
    constexpr Sum relative_tolerance = 4096 * std::numeric_limits<Sum>::epsilon();
    // A chain that has not reached every state after this fraction of the steps mixes too slowly.
    constexpr Index early_check_divisor = 16;
    Weights exit_probabilities(state_count);
    for (const WeightedArc& arc : arcs) exit_probabilities[arc.from] += arc.probability;
    CheckedVector<Sum> lazy_probabilities(std::ssize(arcs));
    for (Index a = 0; a < std::ssize(arcs); ++a)
      lazy_probabilities[a] = (arcs[a].probability / exit_probabilities[arcs[a].from]).value() / 2;
    using Pair = std::array<Sum, 2>;  // one state's entry in each of the two iterates
    CheckedVector<Pair> current(state_count, Pair{0, 1 / static_cast<Sum>(state_count)});
    CheckedVector<Pair> next = current;
    current[0][0] = 1;
    const auto has_converged = [](const Pair& pair) {
      return pair[0] > min_reliable_value && std::abs(pair[0] - pair[1]) <= relative_tolerance * pair[0];
    };
    const auto is_unreached = [](const Pair& pair) { return pair[0] == 0; };
    for (Index step = 0; !std::all_of(current.begin(), current.end(), has_converged);
         ++step, current.swap(next)) {
      if (step == max_step_count) return {};
      if (step == max_step_count / early_check_divisor &&
          std::any_of(current.begin(), current.end(), is_unreached))
        return {};
      Pair doubled_totals{};  // rescaled to be equal, since rounding would make them diverge
      for (const Pair& pair : current)
        doubled_totals = {doubled_totals[0] + 2 * pair[0], doubled_totals[1] + 2 * pair[1]};
      const Sum ratio = doubled_totals[0] / doubled_totals[1];
      for (Index j = 0; j < state_count; ++j) next[j] = {current[j][0] / 2, (current[j][1] *= ratio) / 2};
      for (Index a = 0; a < std::ssize(arcs); ++a) {
        for (std::size_t k = 0; k < 2; ++k)
          next[arcs[a].to][k] += lazy_probabilities[a] * current[arcs[a].from][k];
      }
    }
    Weights weights = std::move(exit_probabilities);
    for (Index j = 0; j < state_count; ++j) weights[j] = current[j][1] / weights[j];
    return weights;
  }

  /// Far enough above the smallest normal `double` that terms lost to underflow are negligible beside it.
  static constexpr Sum min_reliable_value = static_cast<Sum>(1e-250);

  Index state_count = 0;
  CheckedVector<WeightedArc> arcs{};
};

}  // namespace hmmkit::detail

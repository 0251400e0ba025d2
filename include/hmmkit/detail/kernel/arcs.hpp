// The structurally nonzero transitions of a matrix, as adjacency lists and as diagonals.
#pragma once

#include <hmmkit/detail/kernel/heuristics.hpp>
#include <hmmkit/detail/simd/exp_log.hpp>
#include <memory>
#include <numeric>
#include <span>

namespace hmmkit::detail {

enum class Direction { forward, backward };

/// One transition, as seen from the state that a step computes.
template <class Scalar>
struct Arc {
  Arc() = default;
  Arc(Index source_state, Scalar weight, Scalar log_weight, const ExtendedRange<Scalar>& extended_weight)
      : source{static_cast<int>(source_state)},
        probability{weight >= std::numeric_limits<Scalar>::min() ? weight : 0},
        log_probability{log_weight},
        extended_probability{extended_weight} {}

  int source;          // the state that the step reads: the later one, in the backward direction
  int index = 0;       // among all transitions, in row-major order
  Scalar probability;  // zero instead of a denormal, which is slow and below the resolution of scaled steps
  Scalar log_probability;
  ExtendedRange<Scalar> extended_probability;
};

/// The arcs into each state j from state j + `offset`, as extended-range numbers padded to whole packs.
template <class Scalar>
struct Diagonal {
  Index offset;
  CheckedVector<Scalar> mantissas;
  CheckedVector<Total<Scalar>> exponents;
};

/// The operator form for any sparsity pattern: a list of arcs into each state, in order of their sources.
template <class Scalar>
struct ArcForm {
  Index state_count = 0;
  const Index* offsets = nullptr;  // into `arcs`, for each state and for the end of the last
  const Arc<Scalar>* arcs = nullptr;

  [[nodiscard]] HMMKIT_INLINE Span<const Arc<Scalar>> get_arcs_into(Index state) const {
    assert(state >= 0 && state < state_count);
    return {arcs + offsets[state], offsets[state + 1] - offsets[state]};
  }
};

/// The operator form for a single chain whose arcs lie on a few diagonals, in order of their offsets.
template <class Scalar>
struct DiagonalForm {
  Index state_count = 0;
  Span<const Diagonal<Scalar>> diagonals;
};

/// Owns the `ArcForm` and any `DiagonalForm` of both directions.
template <class Scalar>
class ArcStorage {
 public:
  /// `list_row(i, add)` calls `add(j, probability, log_probability)` for each transition out of state i, in
  /// order. There are `arc_count` in all.
  template <class ListRow>
  ArcStorage(Index state_count, Index arc_count, const ListRow& list_row)
      : state_count_{state_count}, offsets_(2 * state_count + 2), arcs_(2 * arc_count) {
    Index index = 0;
    for (Index i = 0; i < state_count; ++i) {
      offsets_[i] = index;
      list_row(i, [&](Index j, Scalar probability, Scalar log_probability) {
        std::construct_at(&arcs_[index], j, probability, log_probability,
                          make_extended_probability(probability, log_probability))
            ->index = static_cast<int>(index);
        ++index;
      });
    }
    assert(index == arc_count);
    add_forward_arcs();
    // A single chain with few states also gains from diagonals if a quarter of its transitions are zero,
    // since arcs would have to correct most of its dense product.
    const Index entry_count = state_count * state_count;
    const bool is_small_with_zeros = state_count <= lane_count<Scalar> && 4 * arc_count <= 3 * entry_count;
    if (is_vectorized<Scalar> &&
        (is_small_with_zeros || heuristics::min_arc_sparsity * arc_count <= entry_count ||
         arc_count <= heuristics::max_extended_arcs_per_state * state_count)) {
      add_diagonals(Direction::forward);
      add_diagonals(Direction::backward);
    }
  }

  [[nodiscard]] Index get_arc_count() const { return std::ssize(arcs_) / 2; }
  [[nodiscard]] ArcForm<Scalar> get_arc_form(Direction direction) const {
    return {state_count_, offsets_.data() + (direction == Direction::forward ? state_count_ : 0),
            arcs_.data()};
  }
  /// It has no diagonals unless they are faster than arcs, which holds in both directions or in neither.
  [[nodiscard]] DiagonalForm<Scalar> get_diagonal_form(Direction direction) const {
    return {state_count_, diagonals_[static_cast<Index>(direction)]};
  }

 private:
  /// Appends the transpose of the backward arcs, by a counting sort.
  void add_forward_arcs() {
    const Index arc_count = get_arc_count();
    const Span<Index> forward_offsets = Span{offsets_}.subspan(state_count_, state_count_ + 2);
    for (Index index = 0; index < arc_count; ++index) ++forward_offsets[arcs_[index].source + 2];
    forward_offsets[0] = forward_offsets[1] = arc_count;
    std::partial_sum(forward_offsets.begin() + 1, forward_offsets.end(), forward_offsets.begin() + 1);
    for (Index i = 0; i < state_count_; ++i) {
      for (const Arc<Scalar>& arc : get_arc_form(Direction::backward).get_arcs_into(i)) {
        Arc<Scalar>& reversed = arcs_[forward_offsets[arc.source + 1]++];
        reversed = arc;
        reversed.source = static_cast<int>(i);
      }
    }
  }

  void add_diagonals(Direction direction) {
    const auto for_each_arc = [&, form = get_arc_form(direction)](const auto& visit) {
      for (Index j = 0; j < state_count_; ++j) {
        for (const Arc<Scalar>& arc : form.get_arcs_into(j)) visit(j, arc, arc.source - j + state_count_);
      }
    };
    // By offset + `state_count_`: first whether the diagonal has arcs, and then its index.
    CheckedVector<Index> diagonal_indices(2 * state_count_);
    for_each_arc([&](Index, const Arc<Scalar>&, Index key) { diagonal_indices[key] = 1; });
    const Index pack_count = divide_round_up(state_count_, lane_count<Scalar>);
    const Index diagonal_count = std::accumulate(diagonal_indices.begin(), diagonal_indices.end(), Index{0});
    if (heuristics::diagonal_pack_cost * diagonal_count * pack_count > get_arc_count() ||
        diagonal_count * state_count_ > heuristics::max_diagonal_entries_per_arc * get_arc_count()) {
      return;
    }
    CheckedVector<Diagonal<Scalar>>& diagonals = diagonals_[static_cast<Index>(direction)];
    const Index size = pack_count * lane_count<Scalar>;
    for (Index key = 0; key < 2 * state_count_; ++key) {
      if (std::exchange(diagonal_indices[key], std::ssize(diagonals)) == 0) continue;
      diagonals.push_back({key - state_count_, {size, 0}, {size, -infinity<Scalar>}});
    }
    for_each_arc([&](Index j, const Arc<Scalar>& arc, Index key) {
      Diagonal<Scalar>& diagonal = diagonals[diagonal_indices[key]];
      diagonal.mantissas[j] = arc.extended_probability.mantissa;
      diagonal.exponents[j] = arc.extended_probability.exponent;
    });
  }

  Index state_count_;
  CheckedVector<Index> offsets_;
  CheckedVector<Arc<Scalar>>
      arcs_;  // the backward arcs, which are in row-major order, and then the forward ones
  CheckedArray<CheckedVector<Diagonal<Scalar>>, 2> diagonals_;
};

}  // namespace hmmkit::detail

// One step's linear map, as a choice among typed forms: dense, arcs and diagonals.
#pragma once

#include <hmmkit/detail/kernel/arcs.hpp>
#include <hmmkit/detail/simd/tile.hpp>

namespace hmmkit::detail {

/// The operator form that stores every weight, twice, in rows padded to whole packs.
template <class Scalar>
struct DenseForm {
  Index state_count = 0;
  Index stride = 0;
  const Scalar* by_target = nullptr;  // a row per state computed
  const Scalar* by_source = nullptr;  // a row per state read
  Tiling tiling{0};
  const Scalar* ones = nullptr;  // a register of them, as a factor that the compiler cannot fold

  [[nodiscard]] HMMKIT_INLINE const Scalar* get_weights_into(Index state) const {
    assert(state >= 0 && state < state_count);
    return by_target + state * stride;
  }
  [[nodiscard]] HMMKIT_INLINE const Scalar* get_weights_from(Index state) const {
    assert(state >= 0 && state < state_count);
    return by_source + state * stride;
  }
};

enum class FormKind : unsigned char { dense, arcs, diagonals };

/// The fastest form for each kind of step. Only the last may be `diagonals`.
struct FormSelection {
  FormKind primary;  // for a chain in each lane, and for tracebacks and expected counts
  FormKind single_chain;
  FormKind extended;
  FormKind extended_single_chain;
};

/// A view of a `LoweredTransition` in one direction and semiring. Its `visit_` functions pass the selected
/// form to a callable that is overloaded on the form's type.
template <class Scalar>
class Operator {
 public:
  /// A form that `selection` does not use may be default-constructed.
  Operator(Index state_count, FormSelection selection, const DenseForm<Scalar>& dense,
           const ArcForm<Scalar>& arcs, const DiagonalForm<Scalar>& diagonals)
      : state_count_{state_count}, selection_{selection}, dense_{dense}, arcs_{arcs}, diagonals_{diagonals} {}

  [[nodiscard]] Index get_state_count() const { return state_count_; }
  [[nodiscard]] bool is_dense() const { return selection_.primary == FormKind::dense; }
  /// False only if every transition is so probable that a dense product of scaled numbers is exact.
  [[nodiscard]] bool has_arcs() const { return arcs_.state_count > 0; }

  [[nodiscard]] const DenseForm<Scalar>& get_dense_form() const {
    assert(dense_.state_count == state_count_);
    return dense_;
  }
  [[nodiscard]] const ArcForm<Scalar>& get_arc_form() const {
    assert(arcs_.state_count == state_count_);
    return arcs_;
  }

  template <class Visit>
  HMMKIT_INLINE decltype(auto) visit_form(const Visit& visit) const {
    return is_dense() ? visit(dense_) : visit(arcs_);
  }
  template <class Visit>
  HMMKIT_INLINE void visit_single_chain_form(const Visit& visit) const {
    selection_.single_chain == FormKind::dense ? visit(dense_) : visit(arcs_);
  }
  template <bool IsSingleChain, class Visit>
  HMMKIT_INLINE void visit_extended_form(const Visit& visit) const {
    const FormKind kind = IsSingleChain ? selection_.extended_single_chain : selection_.extended;
    if constexpr (IsSingleChain) {
      if (kind == FormKind::diagonals) return visit(diagonals_);
    }
    kind == FormKind::dense ? visit(dense_) : visit(arcs_);
  }

 private:
  Index state_count_;
  FormSelection selection_;
  DenseForm<Scalar> dense_;
  ArcForm<Scalar> arcs_;
  DiagonalForm<Scalar> diagonals_;
};

}  // namespace hmmkit::detail

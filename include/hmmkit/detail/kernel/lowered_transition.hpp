// A transition matrix, lowered to the operator forms that suit its sparsity.
#pragma once

#include <hmmkit/detail/kernel/semiring.hpp>

namespace hmmkit::detail {

/// The largest state count for which a sweep holds its vectors in registers.
inline constexpr Index max_register_state_count = 4;

template <class Scalar>
class LoweredTransition {
 public:
  /// From a square matrix and its logarithms.
  LoweredTransition(const Matrix<Scalar>& probabilities, const Matrix<Scalar>& logs)
      : state_count_{probabilities.rows()} {
    const Index entry_count = probabilities.size();
    const Span<const Scalar> probability_entries = probabilities;
    const Span<const Scalar> log_entries = logs;
    Index arc_count = 0;
    for (Index index = 0; index < entry_count; ++index) {
      arc_count += static_cast<Index>(log_entries[index] > -infinity<Scalar>);
      min_probability_ = std::min(min_probability_, probability_entries[index]);
    }
    const bool is_sparse = state_count_ == 1 || (state_count_ > max_register_state_count &&
                                                 heuristics::min_arc_sparsity * arc_count <= entry_count);
    if (heuristics::min_single_chain_arc_sparsity * arc_count > entry_count) store_dense(probabilities, logs);
    if (is_sparse || min_probability_ < 1 / scaled_unit<Scalar>) {
      arcs_ =
          std::make_shared<const ArcStorage<Scalar>>(state_count_, arc_count, [&](Index i, const auto& add) {
            for (Index j = 0; j < state_count_; ++j) {
              if (logs(i, j) > -infinity<Scalar>) add(j, probabilities(i, j), logs(i, j));
            }
          });
    }
    select_forms(is_sparse);
  }

  /// From transitions listed as for `ArcStorage`.
  template <class ListRow>
  LoweredTransition(Index state_count, Index arc_count, const ListRow& list_row)
      : state_count_{state_count},
        min_probability_{0},
        arcs_{std::make_shared<const ArcStorage<Scalar>>(state_count, arc_count, list_row)} {
    select_forms(true);
  }

  [[nodiscard]] Index get_state_count() const { return state_count_; }
  [[nodiscard]] const FormSelection& get_form_selection() const { return selection_; }
  [[nodiscard]] bool is_sparse() const { return selection_.primary == FormKind::arcs; }
  /// A lower bound on the probability of every transition.
  [[nodiscard]] Scalar get_min_probability() const { return min_probability_; }
  [[nodiscard]] bool has_arcs() const { return arcs_ != nullptr; }
  [[nodiscard]] const ArcStorage<Scalar>& get_arc_storage() const {
    assert(has_arcs());
    return *arcs_;
  }
  /// The number of weights that a step reads in the primary form.
  [[nodiscard]] Index get_weight_count() const {
    return is_sparse() ? arcs_->get_arc_count() : state_count_ * state_count_;
  }

  [[nodiscard]] Operator<Scalar> get_operator(Direction direction, Semiring semiring) const {
    return {state_count_, selection_, get_dense_form(direction, semiring),
            has_arcs() ? arcs_->get_arc_form(direction) : ArcForm<Scalar>{},
            has_arcs() ? arcs_->get_diagonal_form(direction) : DiagonalForm<Scalar>{}};
  }

 private:
  /// Stores four matrices: the transpose and the original of `probabilities`, and then of `logs`.
  void store_dense(const Matrix<Scalar>& probabilities, const Matrix<Scalar>& logs) {
    constexpr Index aliasing_stride = 128;  // rows a multiple of this apart compete for a few cache sets
    stride_ = round_up(state_count_, lane_count<Scalar>);
    if (stride_ % aliasing_stride == 0) stride_ += lane_count<Scalar>;
    const Index size = state_count_ * stride_;
    dense_.resize(4 * size);
    const Span<Scalar> dense = dense_;
    if (stride_ > state_count_) std::fill(dense.begin(), dense.end(), Scalar{0});
    for (Index j = 0; j < state_count_; ++j) {
      for (Index i = 0; i < state_count_; ++i) {
        const Scalar weight =
            probabilities(i, j) >= std::numeric_limits<Scalar>::min() ? probabilities(i, j) : 0;
        dense[j * stride_ + i] = dense[size + i * stride_ + j] = weight;
        dense[2 * size + j * stride_ + i] = dense[3 * size + i * stride_ + j] = logs(i, j);
      }
    }
  }

  [[nodiscard]] DenseForm<Scalar> get_dense_form(Direction direction, Semiring semiring) const {
    if (dense_.size() == 0) return {};
    const Index size = state_count_ * stride_;
    const Scalar* by_target = dense_.data() + (semiring == Semiring::max_plus ? 2 * size : 0);
    const Scalar* by_source = by_target + size;
    if (direction == Direction::backward) std::swap(by_target, by_source);
    return {state_count_, stride_, by_target, by_source, tiling_, ones_.data()};
  }

  void select_forms(bool is_sparse) {
    const auto select_kind = [](bool use_arcs) { return use_arcs ? FormKind::arcs : FormKind::dense; };
    const FormKind extended =
        select_kind(is_sparse || (has_arcs() && arcs_->get_arc_count() <=
                                                    heuristics::max_extended_arcs_per_state * state_count_));
    const bool has_diagonals = has_arcs() && !arcs_->get_diagonal_form(Direction::forward).diagonals.empty();
    selection_ = {.primary = select_kind(is_sparse),
                  .single_chain = select_kind(dense_.size() == 0),
                  .extended = extended,
                  .extended_single_chain = has_diagonals ? FormKind::diagonals : extended};
  }

  Index state_count_;
  Tiling tiling_{state_count_};
  Scalar min_probability_ = 1;
  Index stride_ = 0;
  Vector<Scalar> dense_;
  std::shared_ptr<const ArcStorage<Scalar>> arcs_;  // shared by the copies of a model
  FormSelection selection_;
  std::array<Scalar, register_width<Scalar>> ones_ = [] {
    std::array<Scalar, register_width<Scalar>> ones;
    ones.fill(1);
    return ones;
  }();
};

}  // namespace hmmkit::detail

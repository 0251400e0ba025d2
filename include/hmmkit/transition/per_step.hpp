// Transitions that a callable computes for each step.
#pragma once

#include <functional>
#include <hmmkit/detail/math/column_products.hpp>
#include <hmmkit/detail/transition/step_matrix.hpp>
#include <hmmkit/detail/transition/traits.hpp>

namespace hmmkit {

/// Called with `(step)` or `(sequence, step)`, it returns a dense or sparse Eigen matrix.
template <class F>
concept MatrixSource =
    std::copy_constructible<F> && (std::invocable<const F&, Index> || std::invocable<const F&, Index, Index>);

/// `get_matrix` returns the matrix of the transition into each step, from step 1 on. It is called from
/// several threads, in any order and more than once for a step, and must return the same matrix each time.
/// Training does not change it.
template <std::floating_point S, class B = DenseTransition<S>>
class StepTransition {
 public:
  using Scalar = S;
  using Base = B;
  using Input = Index;
  using Storage = typename Base::Storage;
  /// Entry (i, j) is the expected number of transitions from state i to state j, over all steps.
  using Counts = typename Base::Counts;

  template <MatrixSource F>
  StepTransition(Index state_count, F get_matrix)
      : pattern_{detail::make_dense_pattern<Scalar>(state_count)},
        read_matrix_{make_matrix_reader(std::move(get_matrix))} {}

  /// Only the entries where `pattern` is nonzero are read, and the time per step is proportional to them.
  template <MatrixSource F>
  StepTransition(const Storage& pattern, F get_matrix)
      : pattern_{detail::make_nonzero_pattern(pattern)},
        read_matrix_{make_matrix_reader(std::move(get_matrix))} {}

  [[nodiscard]] Index states() const { return pattern_.get_state_count(); }

  // The remaining members are internal: see `detail::VaryingTransition`.
  [[nodiscard]] const detail::ArcPattern<Scalar>& get_pattern() const& { return pattern_; }
  [[nodiscard]] detail::ArcPattern<Scalar> get_pattern() const&& { return get_pattern(); }
  [[nodiscard]] const detail::LoweredTransition<Scalar>& get_lowered() const& {
    return pattern_.get_lowered();
  }
  [[nodiscard]] detail::LoweredTransition<Scalar> get_lowered() const&& { return get_lowered(); }
  [[nodiscard]] static Index get_input_dimension() { return 0; }
  [[nodiscard]] static Support<double> support(Index /*column*/) { return {}; }

  /// No transition leads into step 0, so its rows get uniform weights.
  bool compute_weights(Block<const Index> input_rows, bool as_probabilities, Block<Scalar> weights) const {
    bool is_normal = true;
    for (Index r = 0; r < weights.rows(); ++r) {
      if (const Index step_index = input_rows(r, 1); step_index > 0) {
        is_normal =
            read_matrix_(pattern_, input_rows(r, 0), step_index, weights.middle_rows(r, 1)) && is_normal;
      } else {
        pattern_.for_each_arc([&](Index i, Index /*j*/, Index arc_index) {
          weights(r, arc_index) = 1 / static_cast<Scalar>(pattern_.get_outgoing_arcs(i).size());
        });
      }
    }
    for (Index arc_index = 0; !as_probabilities && arc_index < weights.cols(); ++arc_index) {
      detail::compute_logs(weights.data(arc_index), weights.rows(), weights.data(arc_index));
    }
    return is_normal || !as_probabilities;
  }

  [[nodiscard]] static Index get_sum_column_count() { return 1; }
  static void accumulate(Block<const Index> /*input_rows*/, const detail::InputRange* /*ranges*/,
                         Block<const Scalar> posteriors, Block<Scalar> /*probabilities*/,
                         Block<Total<Scalar>> sums, Scratch& /*scratch*/) {
    for (Index arc_index = 0; arc_index < posteriors.cols(); ++arc_index)
      sums(arc_index, 0) += detail::sum_column(posteriors.data(arc_index), posteriors.rows());
  }
  void collect_counts(Block<const Total<Scalar>> sums, const detail::InputRange* /*ranges*/,
                      Counts& counts) const {
    if (counts.rows() != states() ||
        (detail::is_sparse<Counts> && counts.nonZeros() != pattern_.get_arc_count())) {
      assign_zeros(counts);
    }
    std::fill_n(detail::get_stored_entries(counts), detail::get_stored_count(counts), 0);
    pattern_.for_each_arc(
        [&](Index i, Index j, Index arc_index) { counts.coeffRef(i, j) = sums(arc_index, 0); });
  }
  void assign_zeros(Counts& counts) const {
    const Total<Scalar> zero = 0;
    counts = pattern_.template make_matrix<Counts>(&zero, 0);
  }
  [[nodiscard]] StepTransition updated(const Counts& /*counts*/) const { return *this; }

 private:
  template <class F>
  static auto make_matrix_reader(F get_matrix) {
    return [source = std::move(get_matrix)](const detail::ArcPattern<Scalar>& pattern, Index sequence_index,
                                            Index step_index, Block<Scalar> weights) {
      if constexpr (std::invocable<const F&, Index>) {
        return detail::read_step_matrix(source(step_index).eval(), pattern, sequence_index, step_index,
                                        weights);
      } else {
        return detail::read_step_matrix(source(sequence_index, step_index).eval(), pattern, sequence_index,
                                        step_index, weights);
      }
    };
  }

  detail::ArcPattern<Scalar> pattern_;
  std::function<bool(const detail::ArcPattern<Scalar>&, Index, Index, Block<Scalar>)> read_matrix_;
};

template <class InputMatrix, MatrixSource F>
  requires std::derived_from<InputMatrix, Eigen::EigenBase<InputMatrix>>
StepTransition(InputMatrix, F)
    -> StepTransition<typename InputMatrix::Scalar, detail::TransitionFor<InputMatrix>>;

}  // namespace hmmkit

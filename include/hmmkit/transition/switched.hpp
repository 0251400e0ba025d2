// Transitions selected at each step by an input symbol.
#pragma once

#include <hmmkit/detail/simd/transpose.hpp>
#include <hmmkit/detail/transition/traits.hpp>

namespace hmmkit {

/// The input at a step, a zero-based symbol, selects the matrix of the transition into that step. `B` is
/// `DenseTransition` or `SparseTransition`.
template <std::floating_point S, class B = DenseTransition<S>>
class SwitchedTransition {
 public:
  using Scalar = S;
  using Base = B;
  using Input = Index;
  using Storage = typename Base::Storage;
  /// A row per arc and a column per symbol. `counts` converts a column to a matrix.
  using Counts = Matrix<Total<Scalar>>;

  /// From a matrix for each symbol, or a `Base` for each.
  explicit SwitchedTransition(const std::vector<Storage>& input_matrices)
      : SwitchedTransition{validate_matrices(input_matrices), {}} {}
  template <class InputMatrix>
    requires std::constructible_from<Base, const InputMatrix&>
  explicit SwitchedTransition(const std::vector<InputMatrix>& input_matrices)
      : SwitchedTransition{validate_matrices(input_matrices), {}} {}

  [[nodiscard]] Index states() const { return pattern_.get_state_count(); }
  [[nodiscard]] Index symbols() const { return std::ssize(matrices_); }

  /// The matrix that `symbol` selects.
  [[nodiscard]] const Storage& at(Index symbol) const& { return get_transition(symbol).probabilities(); }
  [[nodiscard]] Storage at(Index symbol) const&& { return at(symbol); }

  /// Entry (i, j) is the expected number of transitions from state i to state j under `symbol`. `arc_counts`
  /// is the `transitions` of some `Statistics`.
  [[nodiscard]] typename Base::Counts counts(const Counts& arc_counts, Index symbol) const {
    if (arc_counts.rows() != pattern_.get_arc_count() || arc_counts.cols() != symbols()) {
      detail::throw_error<InvalidData>("the transition counts have ", arc_counts.rows(), " arcs and ",
                                       arc_counts.cols(), " symbols; expected ", pattern_.get_arc_count(),
                                       " and ", symbols());
    }
    typename Base::Counts result;
    get_transition(symbol).assign_zeros(result);
    pattern_.for_each_arc([&](Index i, Index j, Index arc_index) {
      if (log_weights_(arc_index, symbol) > -detail::infinity<Scalar>)
        result.coeffRef(i, j) = arc_counts(arc_index, symbol);
    });
    return result;
  }

  // The remaining members are internal: see `detail::VaryingTransition`.
  [[nodiscard]] const detail::ArcPattern<Scalar>& get_pattern() const& { return pattern_; }
  [[nodiscard]] detail::ArcPattern<Scalar> get_pattern() const&& { return get_pattern(); }
  [[nodiscard]] const detail::LoweredTransition<Scalar>& get_lowered() const& {
    return pattern_.get_lowered();
  }
  [[nodiscard]] detail::LoweredTransition<Scalar> get_lowered() const&& { return get_lowered(); }
  [[nodiscard]] const std::vector<Base>& get_matrices() const& { return matrices_; }
  [[nodiscard]] std::vector<Base> get_matrices() const&& { return get_matrices(); }
  /// In the layout of `Counts`.
  [[nodiscard]] const Matrix<Scalar>& get_log_weights() const& { return log_weights_; }
  [[nodiscard]] Matrix<Scalar> get_log_weights() const&& { return get_log_weights(); }
  [[nodiscard]] static Index get_input_dimension() { return 1; }
  [[nodiscard]] Support<double> support(Index /*column*/) const {
    return {0, static_cast<double>(symbols() - 1), true};
  }

  bool compute_weights(Block<const Index> input_rows, bool as_probabilities, Block<Scalar> weights) const {
    if (as_probabilities && !is_normal_) return false;
    const Block<const Scalar> table = as_probabilities ? weights_ : log_weights_;
    detail::gather_rows([table, symbols = input_rows.data()](Index r) { return table.data(symbols[r]); },
                        weights);
    return true;
  }

  [[nodiscard]] Index get_sum_column_count() const { return symbols(); }
  static void accumulate(Block<const Index> input_rows, const detail::InputRange* /*ranges*/,
                         Block<const Scalar> posteriors, Block<Scalar> /*probabilities*/,
                         Block<Total<Scalar>> sums, Scratch& scratch) {
    detail::add_rows_to_columns(
        posteriors, [symbols = input_rows.data()](Index r) { return symbols[r]; }, sums, scratch);
  }
  void collect_counts(Block<const Total<Scalar>> sums, const detail::InputRange* /*ranges*/,
                      Counts& arc_counts) const {
    assign_zeros(arc_counts);
    std::copy_n(sums.data(), arc_counts.size(), arc_counts.data());
  }
  void assign_zeros(Counts& arc_counts) const { arc_counts.setZero(pattern_.get_arc_count(), symbols()); }

  [[nodiscard]] SwitchedTransition updated(const Counts& arc_counts) const {
    std::vector<Base> transitions;
    transitions.reserve(matrices_.size());
    for (Index k = 0; k < symbols(); ++k)
      transitions.push_back(get_transition(k).updated(counts(arc_counts, k)));
    return {std::move(transitions), &pattern_};
  }

 private:
  /// Training passes its `pattern`, so that arc indices are the same in all iterations. Otherwise it is null.
  SwitchedTransition(std::vector<Base> transitions, const detail::ArcPattern<Scalar>* pattern)
      : matrices_{std::move(transitions)},
        pattern_{pattern != nullptr ? *pattern : detail::make_union_pattern<Base>(matrices_)},
        weights_(pattern_.get_arc_count(), symbols()),
        log_weights_(pattern_.get_arc_count(), symbols()) {
    for (Index k = 0; k < symbols(); ++k) {
      const Base& transition = get_transition(k);
      pattern_.for_each_arc([&](Index i, Index j, Index arc_index) {
        weights_(arc_index, k) = transition.probabilities().coeff(i, j);
        log_weights_(arc_index, k) = transition.get_log_probability(i, j);
        is_normal_ = is_normal_ && (weights_(arc_index, k) >= std::numeric_limits<Scalar>::min() ||
                                    log_weights_(arc_index, k) == -detail::infinity<Scalar>);
      });
    }
  }

  template <class InputMatrix>
  static std::vector<Base> validate_matrices(const std::vector<InputMatrix>& input_matrices) {
    if (input_matrices.empty()) detail::throw_error<InvalidModel>("there are no transition matrices");
    std::vector<Base> result;
    for (const InputMatrix& matrix : input_matrices) {
      try {
        result.emplace_back(matrix);
      } catch (const InvalidModel& error) {
        detail::throw_error<InvalidModel>("matrix ", result.size(), ": ", error.what());
      }
      if (result.back().states() == result.front().states()) continue;
      detail::throw_error<InvalidModel>("matrix ", result.size() - 1, " has ", result.back().states(),
                                        " states, but matrix 0 has ", result.front().states());
    }
    return result;
  }

  [[nodiscard]] const Base& get_transition(Index symbol) const {
    if (symbol >= 0 && symbol < symbols()) return detail::Span{matrices_}[symbol];
    detail::throw_error<InvalidOption>("symbol is ", symbol, ", but there are ", symbols(), " matrices");
  }

  std::vector<Base> matrices_;
  detail::ArcPattern<Scalar> pattern_;
  Matrix<Scalar> weights_;
  Matrix<Scalar> log_weights_;
  bool is_normal_ = true;  // whether no entry of `weights_` is denormal or has underflowed
};

template <class InputMatrix>
  requires std::derived_from<InputMatrix, Eigen::EigenBase<InputMatrix>>
SwitchedTransition(std::vector<InputMatrix>)
    -> SwitchedTransition<typename InputMatrix::Scalar, detail::TransitionFor<InputMatrix>>;

}  // namespace hmmkit

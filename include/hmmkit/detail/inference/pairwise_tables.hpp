// The tables from which `Pairwise` computes one step's pair posteriors.
#pragma once

#include <hmmkit/detail/inference/step_tables.hpp>
#include <hmmkit/detail/kernel/pair_posteriors.hpp>

namespace hmmkit::detail {

template <class Transition>
class PairwiseTables {
  using Scalar = typename Transition::Scalar;
  using Sum = Total<Scalar>;
  using P = Pack<Sum, 1>;

 public:
  /// Throws `ImpossibleSequence`.
  PairwiseTables(const Problem<Scalar>& problem, Transition transition) : transition_{std::move(transition)} {
    if constexpr (VaryingTransition<Transition>) copy_inputs(problem);
    log_likelihood_ = sum_scores(tabulate_probabilities(problem, Conditioning::smoothed, gamma_));
    log_next_updated_.setConstant(problem.get_step_count(), problem.get_state_count(), -infinity<Sum>);
    for_each_log_row(problem, Direction::backward, {.updated = true}, [&](const LogRow<Scalar>& row) {
      for (Index j = 0; !row.is_first && j < gamma_.cols(); ++j)
        log_next_updated_(row.position - 1, j) = row[j];
    });
  }

  [[nodiscard]] Index get_step_count() const { return gamma_.rows(); }
  [[nodiscard]] Sum get_log_likelihood() const { return log_likelihood_; }

  [[nodiscard]] typename Transition::Storage compute_pair_posteriors(Index step) const {
    if constexpr (VaryingTransition<Transition>) {
      const Index column_count = std::ssize(inputs_) / get_step_count();
      return split_posteriors(
          make_constant_transition(transition_, &inputs_[step * column_count], column_count), step);
    } else {
      return split_posteriors(transition_, step);
    }
  }

 private:
  /// Copies the inputs of the transition out of each step, since this may outlive the data.
  void copy_inputs(const Problem<Scalar>& problem) {
    const BoundTransition<Transition>& bound = get_bound_transition<Transition>(problem);
    for (Index s = 0; s < problem.get_sequence_count(); ++s) {
      const Chunk chunk{s, 0, problem.get_sequence_length(s)};
      for (Index step = 0; step < chunk.length;) {
        const Scratch::Scope scope{problem.get_scratch()};
        const Window window = make_single_group(problem, chunk).get_window(step);
        const auto rows = bound.read_inputs(window, Direction::forward, problem.get_scratch());
        for (Index r = 0; r < window.step_count; ++r) {
          for (Index d = 0; d < rows.cols(); ++d) inputs_.push_back(rows(r, d));
        }
        step = window.get_end_step();
      }
    }
  }

  /// Whether each weight in `row` is a normal number or exactly 0.
  template <class Constant>
  static bool has_normal_weights(const Constant& transition, Index row) {
    constexpr Scalar min_normal = std::numeric_limits<Scalar>::min();
    bool is_normal = true;
    if (transition.get_lowered().get_min_probability() >= min_normal) return is_normal;
    transition.for_each_row_entry(row, [&](Index /*j*/, Scalar weight, Scalar log_weight) {
      is_normal = is_normal && (weight >= min_normal || log_weight == -infinity<Scalar>);
    });
    return is_normal;
  }

  [[nodiscard]] Span<ExtendedRange<Sum>> exponentiate_row(Index step, Scratch& scratch) const {
    const auto row = scratch.take_span<ExtendedRange<Sum>>(log_next_updated_.cols());
    for (Index j = 0; j < row.size(); ++j) {
      const ExtendedRange<P> entry = compute_extended_exp<Sum>(P{log_next_updated_(step, j)});
      row[j] = {entry.mantissa.get_value(), entry.exponent.get_value()};
    }
    return row;
  }

  template <class Constant>
  [[nodiscard]] typename Constant::Storage split_posteriors(const Constant& transition, Index step) const {
    const Index state_count = gamma_.cols();
    typename Constant::Storage xi;
    transition.assign_zeros(xi);
    Scratch scratch;
    const Span<Sum> linear_next = scratch.take_span<Sum>(state_count);
    for (Index j = 0; j < state_count; ++j) linear_next[j] = std::exp(log_next_updated_(step, j));
    Span<ExtendedRange<Sum>> extended_next;  // few steps need it
    for (Index i = 0; i < state_count; ++i) {
      const P gamma = gamma_(step, i);
      const auto store = [&](Index j, const P& posterior) {
        xi.coeffRef(i, j) = static_cast<Scalar>(posterior.get_value());
      };
      const auto for_each_linear_arc = [&](const auto& visit) {
        transition.for_each_row_entry(i, [&](Index j, Scalar weight, Scalar /*log_weight*/) {
          visit(j, P{weight}, P{linear_next[j]});
        });
      };
      // With a beta this large, what underflows to 0 in `linear_next` is below the normal range in xi.
      const Sum beta = split_linear_posterior(gamma, for_each_linear_arc, store).get_value();
      if (beta > std::numeric_limits<Sum>::epsilon() && has_normal_weights(transition, i)) continue;
      if (extended_next.empty()) extended_next = exponentiate_row(step, scratch);
      const auto for_each_extended_arc = [&](const auto& visit) {
        transition.for_each_row_entry(i, [&](Index j, Scalar weight, Scalar log_weight) {
          const ExtendedRange<Scalar> extended = make_extended_probability(weight, log_weight);
          visit(j, ExtendedRange<P>{extended.mantissa, extended.exponent},
                ExtendedRange<P>{extended_next[j].mantissa, extended_next[j].exponent});
        });
      };
      split_extended_posterior(gamma, for_each_extended_arc, store);
    }
    return xi;
  }

  Transition transition_;
  CheckedVector<InputOf<Transition>> inputs_;
  StepMatrix<Scalar> gamma_;
  StepMatrix<Sum> log_next_updated_;  // of beta times the scores at the next step, with the largest near 0
  Sum log_likelihood_ = 0;
};

}  // namespace hmmkit::detail

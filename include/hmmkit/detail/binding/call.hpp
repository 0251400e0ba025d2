// One call of an algorithm: a model and data, bound together for the kernel.
#pragma once

#include <hmmkit/detail/binding/constrained_scorer.hpp>
#include <hmmkit/detail/binding/emission_scorer.hpp>
#include <hmmkit/detail/binding/transition_binding.hpp>
#include <hmmkit/detail/kernel/solver.hpp>
#include <hmmkit/model.hpp>

namespace hmmkit::detail {

template <AnyModel M>
EndWeights<typename M::Scalar> make_initial_weights(const M& model, Semiring semiring, Scratch& scratch) {
  return {model.states(), model.initial().data(), model.log_initial().data(), semiring, scratch};
}
template <AnyModel M>
EndWeights<typename M::Scalar> make_final_weights(const M& model, Semiring semiring, Scratch& scratch) {
  return {model.states(), model.final_weights().data(), model.log_final_weights().data(), semiring, scratch};
}

/// The number of input columns that the transitions of `model` take.
template <AnyModel M>
Index get_input_column_count(const M& model) {
  if constexpr (ConstantModel<M>) {
    return 0;
  } else {
    return model.get_transition_policy().get_input_dimension();
  }
}

/// The steps that a stream has processed before some data.
template <class Observation>
struct StreamPrefix {
  Index step_count = 0;
  const Observation* history = nullptr;  // as for `ObservationReader`
};

/// The result refers to memory in the first scratch of `workspace`.
template <AnyModel M, Data D, class Scalar = typename M::Scalar>
Problem<Scalar> bind_problem(const M& model, const D& data, Semiring semiring,
                             const EndWeights<Scalar>& initial, const EndWeights<Scalar>& final,
                             Workspace& workspace, int thread_count,
                             const StreamPrefix<typename M::Emission::Observation>& prefix = {}) {
  Scratch& scratch = workspace.get_scratch();
  const auto& emission_scorer =
      scratch.make<EmissionScorer<typename M::Emission>>(model.emission(), data, scratch, prefix.history);
  const Span<const Index> sequence_starts = emission_scorer.get_sequence_starts();
  const Scorer<Scalar>* scorer = &emission_scorer;
  const VaryingWeights<Scalar>* varying = nullptr;
  const SequenceAnnotations annotations = collect_annotations(data);
  if constexpr (HasAnnotations<D> || !ConstantModel<M>) {
    if (annotations.origins == nullptr)
      annotations.check_compatible(model.states(), get_input_column_count(model), sequence_starts);
  }
  if constexpr (HasAnnotations<D>) {
    const Index* const origins =
        annotations.origins != nullptr ? annotations.origins : sequence_starts.data();
    if (annotations.allowed != nullptr)
      scorer = &scratch.make<ConstrainedScorer<Scalar>>(emission_scorer, *annotations.allowed, origins,
                                                        annotations.stride);
  }
  if constexpr (!ConstantModel<M>) {
    varying = &scratch.make<BoundTransition<typename M::Transition>>(
        model.get_transition_policy(), annotations, sequence_starts, prefix.step_count, scratch);
  }
  return {.semiring = semiring,
          .transition = model.get_transition_policy().get_lowered(),
          .initial = initial,
          .final = final,
          .scorer = *scorer,
          .sequence_starts = sequence_starts,
          .workspace = workspace,
          .thread_count = thread_count,
          .varying = varying};
}

/// `problem` was bound from a model with transitions of type `T`.
template <VaryingTransition T>
const BoundTransition<T>& get_bound_transition(const Problem<typename T::Scalar>& problem) {
  assert(problem.varying != nullptr);
  return static_cast<const BoundTransition<T>&>(*problem.varying);
}

/// Owns the call's temporary memory, which also holds the kernel's results.
template <AnyModel M>
class Call {
  using Scalar = typename M::Scalar;

 public:
  template <Data D>
  Call(const M& model, const D& data, Semiring semiring, const Execution& execution)
      : workspace_{execution.workspace != nullptr ? *execution.workspace : default_workspace_},
        scope_{workspace_.get_scratch()},
        problem_{bind_problem(
            model, data, semiring, make_initial_weights(model, semiring, workspace_.get_scratch()),
            make_final_weights(model, semiring, workspace_.get_scratch()), workspace_, execution.threads)} {
    if (execution.threads < 0) throw_error<InvalidOption>("threads is ", execution.threads, ", below 0");
  }

  [[nodiscard]] const Problem<Scalar>& get_problem() const { return problem_; }

 private:
  Workspace default_workspace_;
  Workspace& workspace_;
  Scratch::Scope scope_;
  Problem<Scalar> problem_;
};

template <class Sum>
Sum sum_scores(Span<const Sum> scores) {
  return std::accumulate(scores.begin(), scores.end(), Sum{0});
}

/// Throws `ImpossibleSequence` for a `sequence` whose score is -infinity.
template <class Scalar>
[[noreturn]] void reject_impossible_sequence(const Problem<Scalar>& problem, Index sequence) {
  const Index step = find_first_impossible_step(problem, sequence);
  const Index length = problem.get_sequence_length(sequence);
  // Without a final weight of 0, the sum of the finite log-scores has overflowed.
  const auto is_zero = [](const Arc<Scalar>& arc) { return arc.log_probability == -infinity<Scalar>; };
  using Cause = ImpossibleSequence::Cause;
  throw ImpossibleSequence{sequence, std::min(step, length - 1),
                           step == length && std::ranges::any_of(problem.final.arcs, is_zero)
                               ? Cause::final_weights
                               : Cause::step};
}

/// Returns the sequences' `scores`, or throws `ImpossibleSequence` for the first that is -infinity.
template <class Scalar>
Span<const Total<Scalar>> require_possible(const Problem<Scalar>& problem, Span<const Total<Scalar>> scores) {
  const Index sequence = std::find(scores.begin(), scores.end(), -infinity<Scalar>) - scores.begin();
  if (sequence == scores.size()) return scores;
  reject_impossible_sequence(problem, sequence);
}

}  // namespace hmmkit::detail

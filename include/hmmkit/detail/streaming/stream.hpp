// One forward chain that persists between the blocks of a sequence.
#pragma once

#include <cassert>
#include <hmmkit/core/annotated.hpp>
#include <hmmkit/detail/binding/call.hpp>
#include <hmmkit/detail/core/span.hpp>
#include <hmmkit/detail/streaming/step_view.hpp>

namespace hmmkit::detail {

/// Copies share only the model. Memory grows with the largest block, not with the length of the sequence.
template <AnyModel M, template <class> class ChainsTemplate>
class Stream {
  using Scalar = typename M::Scalar;
  using Chains = ChainsTemplate<Scalar>;
  static constexpr Semiring semiring = Chains::semiring;
  using Observation = typename M::Emission::Observation;

 public:
  Stream(M model, bool uses_final_weights)
      : model_{std::make_shared<const M>(std::move(model))},
        kernel_{std::make_unique<KernelState>(*model_, uses_final_weights)},
        history_(get_emission_lookback(model_->emission()) * get_dimension()),
        staged_history_(std::ssize(history_)) {
    reset();
  }
  Stream(const Stream& other)
      : model_{other.model_},
        kernel_{std::make_unique<KernelState>(*model_, other.kernel_->uses_final_weights)},
        step_count_{other.step_count_},
        history_{other.history_},
        staged_history_{other.staged_history_} {
    get_chains().copy_vectors(other.kernel_->chains);
  }
  Stream(Stream&&) noexcept = default;
  Stream& operator=(const Stream& other) {
    if (this != &other) *this = Stream{other};
    return *this;
  }
  Stream& operator=(Stream&&) noexcept = default;
  ~Stream() = default;

  [[nodiscard]] const M& get_model() const { return *model_; }
  [[nodiscard]] Index get_state_count() const { return model_->states(); }
  [[nodiscard]] Index get_dimension() const { return model_->emission().dimension(); }
  [[nodiscard]] Index get_step_count() const { return step_count_; }
  /// The lagged observations that the emission conditions on, most recent first.
  [[nodiscard]] std::span<const Observation> get_history() const { return history_; }
  [[nodiscard]] const Chains& get_chains() const { return kernel_->chains; }
  [[nodiscard]] Chains& get_chains() { return kernel_->chains; }
  [[nodiscard]] Scratch& get_scratch() { return kernel_->workspace.get_scratch(); }
  [[nodiscard]] const EndWeights<Scalar>& get_final_weights() const { return kernel_->final; }

  void reset() {
    get_chains().load_all_lanes(kernel_->initial.snapshot);
    std::fill(history_.begin(), history_.end(), missing_as<Observation>);
    step_count_ = 0;
  }

  /// Resumes after `step_count` steps, from the updated vector of `snapshot`.
  void restore_snapshot(Index step_count, const Snapshot<Total<Scalar>>& snapshot,
                        std::span<const Observation> history) {
    assert(step_count > 0 && history.size() == history_.size());
    get_chains().load_all_lanes(snapshot);
    std::copy(history.begin(), history.end(), history_.begin());
    step_count_ = step_count;
    if constexpr (ConstantModel<M>) recompute_prediction();
  }

  template <StepValues T>
  [[nodiscard]] auto view_step(const T& observation) const {
    return make_step_view(observation, "the observation", get_dimension());
  }
  /// Calls `visit` with a block of one step, made of `observation` and `input`.
  template <StepValues T, StepValues U, class Visit>
  decltype(auto) visit_step(const T& observation, const U& input, const Visit& visit) const {
    static_assert(!ConstantModel<M>, "the model's transitions take no inputs");
    return visit(with_inputs(view_step(observation),
                             make_step_view(input, "the input", get_input_column_count(get_model()))));
  }

  /// Checks the shape of `block` and its inputs. The result refers to memory in `get_scratch()`.
  template <StepBlock D>
  [[nodiscard]] Problem<Scalar> bind_block(const D& block) {
    EndWeights<Scalar> initial = kernel_->initial;
    initial.is_mixing = initial.is_mixing || step_count_ > 0;
    return bind_problem(get_model(), block, semiring, initial, get_final_weights(), kernel_->workspace, 1,
                        {step_count_, history_.data()});
  }

  /// Advances over a bound block, and calls `visit(window, scores, trace)` for each window. `trace` always
  /// has the updated vectors. An exception leaves the stream unchanged.
  template <class Visit>
  void advance_block(const Problem<Scalar>& problem, TableSelection selection, const Visit& visit) {
    if (problem.get_step_count() == 0) return;
    kernel_->rollback_chains.copy_vectors(get_chains());
    try {
      get_chains().set_varying_weights(problem.varying);
      if (!ConstantModel<M> && step_count_ > 0) recompute_prediction();
      selection.updated = true;
      const Chunk chunk{0, 0, problem.get_step_count()};
      const Group group = make_single_group(problem, chunk);
      for (Index step = 0; step < chunk.length;) {
        const Scratch::Scope scope{get_scratch()};
        const Window window = group.get_window(step);
        auto scores = score_window(problem, window, get_chains(), get_scratch());
        // `recompute_prediction` starts the next block from the updated vector, so that must be exact too.
        if constexpr (semiring == Semiring::max_plus && !ConstantModel<M>)
          scores.may_end_lagging |= window.get_end_step() == chunk.length;
        const auto trace = get_chains().advance(window, scores, selection, get_scratch());
        check_steps_possible(window, trace);
        stage_history(scores.observations, window.step_count - 1);
        visit(window, scores, trace);
        step = window.get_end_step();
      }
    } catch (...) {
      get_chains().copy_vectors(kernel_->rollback_chains);
      throw;
    }
    commit_steps(problem.get_step_count());
  }

  /// Copies the history for the step after `row` of the scored `observations`. `commit_steps` applies it.
  void stage_history(const void* observations, Index row) {
    const auto& x = EmissionScorer<typename M::Emission>::get_observations(observations);
    for (Index d = 0; d < std::ssize(staged_history_); ++d) staged_history_[d] = x(row, d);
  }
  void commit_steps(Index step_count) {
    if (!history_.empty()) history_.swap(staged_history_);
    step_count_ += step_count;
  }

 private:
  /// Its members point into `workspace`, so it is neither copied nor moved.
  struct KernelState {
    KernelState(const M& model, bool has_final_weights)
        : uses_final_weights{has_final_weights},
          initial{make_initial_weights(model, semiring, workspace.get_scratch())},
          final{make_final_weights(model, semiring, workspace.get_scratch())},
          chains{make_chains(model)},
          rollback_chains{make_chains(model)} {
      final.is_mixing = final.is_mixing || !uses_final_weights;
    }

    Chains make_chains(const M& model) {
      return {model.get_transition_policy().get_lowered(), nullptr, Direction::forward, 1,
              workspace.get_scratch()};
    }

    Workspace workspace;
    bool uses_final_weights;
    EndWeights<Scalar> initial;
    EndWeights<Scalar> final;
    Chains chains;
    Chains rollback_chains;  // the vectors before the current block
  };

  /// Applies the transition into the block's first step, which was unknown at the preceding step. It takes
  /// one step from the updated vector, with the semiring's identity as every score.
  void recompute_prediction() {
    Scratch& scratch = get_scratch();
    const Scratch::Scope scope{scratch};
    constexpr Index row_count = lane_count<Scalar>;
    const Index state_count = get_state_count();
    constexpr Scalar identity = semiring == Semiring::sum_product ? 1 : 0;
    const Block<Scalar> table{scratch.take(row_count * state_count, identity), row_count, state_count,
                              row_count};
    const Chunk preceding_step{0, -1, 1};
    const Window window = make_single_window(preceding_step, 0, 1, row_count);
    get_chains().undo_prediction();
    if constexpr (semiring == Semiring::sum_product) {
      Scores<Scalar> scores{.table = {table, {}}, .scratch = &scratch};
      get_chains().advance(window, scores, {}, scratch);
    } else {
      get_chains().advance(window, {.table = table}, {}, scratch);
    }
  }

  [[nodiscard]] bool is_step_possible(const SumProductTrace<Scalar>& trace, Index step) const {
    if (!is_extended(trace.updated)) return true;  // a scaled step would have failed
    for (Index j = 0; j < get_state_count(); ++j) {
      if (trace.updated.exponent(step, j) > -infinity<Scalar>) return true;
    }
    return false;
  }
  [[nodiscard]] bool is_step_possible(const MaxPlusTrace<Scalar>& trace, Index step) const {
    return trace.get_deltas(step)[get_state_count()] > -infinity<Scalar>;
  }

  /// Throws `ImpossibleSequence` for the first step of `window` at which every state has probability zero.
  void check_steps_possible(const Window& window, const typename Chains::Trace& trace) const {
    Index possible_count = window.step_count;
    while (possible_count > 0 && !is_step_possible(trace, possible_count - 1)) --possible_count;
    if (possible_count < window.step_count)
      throw ImpossibleSequence{0, step_count_ + window.first_step + possible_count};
  }

  std::shared_ptr<const M> model_;
  std::unique_ptr<KernelState> kernel_;
  Index step_count_ = 0;
  CheckedVector<Observation> history_;
  CheckedVector<Observation> staged_history_;
};

template <AnyModel M>
using SumProductStream = Stream<M, SumProductChains>;
template <AnyModel M>
using MaxPlusStream = Stream<M, MaxPlusChains>;

/// Returns the first `size` entries of `buffer`, with unspecified values. `buffer` grows and never shrinks.
template <class T>
Span<T> acquire_buffer(std::vector<T>& buffer, Index size) {
  assert(size >= 0);
  if (std::ssize(buffer) < size) buffer.resize(static_cast<std::size_t>(size));
  return {buffer.data(), size};
}

}  // namespace hmmkit::detail

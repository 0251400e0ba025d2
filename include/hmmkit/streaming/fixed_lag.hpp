// Streaming: the probability of each state a fixed number of steps earlier.
#pragma once

#include <hmmkit/detail/streaming/lag_buffer.hpp>
#include <hmmkit/detail/streaming/stream.hpp>
#include <hmmkit/streaming/steps.hpp>

namespace hmmkit {

/// State probabilities for consecutive steps, starting at step `first`: a view of the smoother's buffer. The
/// next push or `finish` invalidates it, even if that call throws.
template <class Scalar, class Rows = StepRows<Scalar>>
struct Smoothed {
  Index first;
  Rows probabilities;
};

/// The result of a temporary smoother. It owns its memory.
template <class Scalar>
using OwnedSmoothed = Smoothed<Scalar, StepMatrix<Scalar>>;

/// Returns P(state at t | steps 0 to t + lag) when step t + lag is pushed. Time per step and memory grow
/// with `lag`. A call that throws `InvalidData` or `ImpossibleSequence` leaves the smoother unchanged. Copies
/// are independent.
template <AnyModel M>
class FixedLagSmoother {
 public:
  using Scalar = typename M::Scalar;

  FixedLagSmoother(M model, Index lag)
      : stream_{std::move(model), /*uses_final_weights=*/true},
        lag_buffer_{stream_.get_state_count(), detail::get_input_column_count(stream_.get_model())},
        lag_{lag} {
    if (lag < 0) detail::throw_error<InvalidOption>("lag is ", lag, ", below 0");
  }

  /// Processes one step. Returns no rows for the first `lag` steps, and then one row for each step.
  template <StepValues T = std::initializer_list<double>>
  Smoothed<Scalar> push(const T& observation) & {
    return push_block(stream_.view_step(observation));
  }
  template <StepValues T = std::initializer_list<double>>
  OwnedSmoothed<Scalar> push(const T& observation) && {
    return copy_result(push(observation));
  }

  /// As above, with the `input` of the transition into the step.
  template <StepValues T = std::initializer_list<double>, StepValues U = std::initializer_list<double>>
  Smoothed<Scalar> push(const T& observation, const U& input) & {
    return stream_.visit_step(observation, input, [&](const auto& step) { return push_block(step); });
  }
  template <StepValues T = std::initializer_list<double>, StepValues U = std::initializer_list<double>>
  OwnedSmoothed<Scalar> push(const T& observation, const U& input) && {
    return copy_result(push(observation, input));
  }

  /// Processes every step of `block`, or none if it throws. Returns the rows that single pushes would return.
  template <StepBlock D>
  Smoothed<Scalar> push_block(const D& block) & {
    const Scratch::Scope scope{stream_.get_scratch()};
    return process_block(stream_.bind_block(block), detail::collect_annotations(block).inputs);
  }
  template <StepBlock D>
  OwnedSmoothed<Scalar> push_block(const D& block) && {
    return copy_result(push_block(block));
  }

  /// Ends the sequence. Returns the remaining rows, given the full sequence and the final weights. The next
  /// push starts a new sequence.
  Smoothed<Scalar> finish() & {
    const Scratch::Scope scope{stream_.get_scratch()};
    const Index row_count = lag_buffer_.size();
    if (row_count > 0 && !lag_buffer_.has_possible_end(stream_.get_final_weights().arcs))
      throw ImpossibleSequence{0, steps() - 1, ImpossibleSequence::Cause::final_weights};
    const auto rows = detail::acquire_buffer(row_buffer_, row_count * stream_.get_state_count());
    lag_buffer_.smooth_all_steps(get_lowered(), bind_transitions(), stream_.get_final_weights().snapshot,
                                 rows, stream_.get_scratch());
    const Smoothed<Scalar> result{steps() - row_count, {rows.data(), row_count, stream_.get_state_count()}};
    reset();
    return result;
  }
  OwnedSmoothed<Scalar> finish() && { return copy_result(finish()); }

  /// Starts a new sequence, and discards the remaining rows.
  void reset() {
    stream_.reset();
    lag_buffer_.pop_steps(lag_buffer_.size());
  }

  [[nodiscard]] const M& model() const& { return stream_.get_model(); }
  [[nodiscard]] M model() const&& { return model(); }
  [[nodiscard]] Index lag() const { return lag_; }
  [[nodiscard]] Index steps() const { return stream_.get_step_count(); }

 private:
  static OwnedSmoothed<Scalar> copy_result(const Smoothed<Scalar>& view) {
    return {view.first, view.probabilities};
  }

  [[nodiscard]] const detail::LoweredTransition<Scalar>& get_lowered() const {
    return model().get_transition_policy().get_lowered();
  }

  /// Binds the transitions into the steps of `lag_buffer_`, in the stream's scratch. Null if they are
  /// constant.
  const detail::VaryingWeights<Scalar>* bind_transitions() {
    if constexpr (ConstantModel<M>) {
      return nullptr;
    } else {
      Scratch& scratch = stream_.get_scratch();
      Index* const starts = scratch.take(2, Index{0});
      starts[1] = lag_buffer_.size();
      inputs_.emplace(lag_buffer_.get_inputs());
      const detail::SequenceAnnotations annotations{
          .inputs = detail::get_input_column_count(model()) > 0 ? &*inputs_ : nullptr};
      return &scratch.make<detail::BoundTransition<typename M::Transition>>(
          model().get_transition_policy(), annotations, detail::Span<const Index>{starts, 2},
          steps() - lag_buffer_.size(), scratch);
    }
  }

  Smoothed<Scalar> process_block(const detail::Problem<Scalar>& problem, const detail::Inputs* inputs) {
    const Index row_count = std::max<Index>(lag_buffer_.size() + problem.get_step_count() - lag_, 0);
    const auto rows = detail::acquire_buffer(row_buffer_, row_count * stream_.get_state_count());
    lag_buffer_.reserve_steps(problem.get_step_count());
    stream_.advance_block(problem, {},
                          [&](const detail::Window& window, const detail::Scores<Scalar>& scores,
                              const detail::SumProductTrace<Scalar>& trace) {
                            lag_buffer_.stage_window(window, scores.table, trace.updated, inputs);
                          });
    lag_buffer_.commit_steps(problem.get_step_count());
    lag_buffer_.smooth_lagged_steps(get_lowered(), bind_transitions(), row_count, lag_, rows,
                                    stream_.get_scratch());
    const Index first_step = steps() - lag_buffer_.size();
    lag_buffer_.pop_steps(row_count);
    return {first_step, {rows.data(), row_count, stream_.get_state_count()}};
  }

  detail::SumProductStream<M> stream_;
  detail::LagBuffer<Scalar> lag_buffer_;
  Index lag_;
  std::vector<Scalar> row_buffer_;
  std::optional<detail::Inputs> inputs_;  // a view of the inputs in `lag_buffer_`, valid during one call
};

}  // namespace hmmkit

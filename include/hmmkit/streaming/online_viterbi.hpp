// Streaming: the most probable path, with each state released as soon as it is determined.
#pragma once

#include <hmmkit/detail/streaming/viterbi_steps.hpp>
#include <hmmkit/streaming/steps.hpp>

namespace hmmkit {

/// The states of consecutive steps, starting at step `first`: a view of the decoder's buffer. The next push
/// or `finish` invalidates it, even if that call throws.
template <class Scalar, class States = std::span<const int>>
struct Released {
  Index first;
  States states;
  /// How many trailing `states` were forced by `max_delay`. They come from the best path at the time of
  /// release, and the transition to the next state may be impossible. All other states are those that
  /// `viterbi` returns.
  Index forced;
  Total<Scalar> log_probability;  ///< joint, of the best path so far and the data
};

/// The result of a temporary decoder. It owns its memory.
template <class Scalar>
using OwnedReleased = Released<Scalar, std::vector<int>>;

/// Releases a step's state once the best paths into all states have merged at that step. Memory grows with
/// the number of pending steps. A call that throws `InvalidData` or `ImpossibleSequence` leaves the decoder
/// unchanged. Copies are independent.
template <AnyModel M>
class OnlineViterbi {
 public:
  using Scalar = typename M::Scalar;

  /// The paths may never merge. With `max_delay`, at most that many steps are pending after a push.
  explicit OnlineViterbi(M model, std::optional<Index> max_delay = {})
      : stream_{std::move(model), /*uses_final_weights=*/true},
        survivors_{stream_.get_state_count()},
        max_delay_{max_delay.value_or(std::numeric_limits<Index>::max())},
        forward_operator_{stream_.get_model().get_transition_policy().get_lowered().get_operator(
            detail::Direction::forward, detail::Semiring::max_plus)},
        deltas_{stream_.get_state_count()} {
    if (max_delay_ < 0) detail::throw_error<InvalidOption>("max_delay is ", max_delay_, ", below 0");
  }

  /// Processes one step, and returns the states that it determines, if any.
  template <StepValues T = std::initializer_list<double>>
  Released<Scalar> push(const T& observation) & {
    return push_block(stream_.view_step(observation));
  }
  template <StepValues T = std::initializer_list<double>>
  OwnedReleased<Scalar> push(const T& observation) && {
    return copy_result(push(observation));
  }

  /// As above, with the `input` of the transition into the step.
  template <StepValues T = std::initializer_list<double>, StepValues U = std::initializer_list<double>>
  Released<Scalar> push(const T& observation, const U& input) & {
    return stream_.visit_step(observation, input, [&](const auto& step) { return push_block(step); });
  }
  template <StepValues T = std::initializer_list<double>, StepValues U = std::initializer_list<double>>
  OwnedReleased<Scalar> push(const T& observation, const U& input) && {
    return copy_result(push(observation, input));
  }

  /// Processes every step of `block`, or none if it throws.
  template <StepBlock D>
  Released<Scalar> push_block(const D& block) & {
    const Scratch::Scope scope{stream_.get_scratch()};
    return process_block(stream_.bind_block(block));
  }
  template <StepBlock D>
  OwnedReleased<Scalar> push_block(const D& block) && {
    return copy_result(push_block(block));
  }

  /// Ends the sequence, applies the final weights and returns the pending states. The next push starts a new
  /// sequence.
  Released<Scalar> finish() & {
    if (steps() == 0) return {0, {}, 0, 0};
    const auto get_final_score = [&](Index j) {
      return detail::add_final_weight(stream_.get_final_weights(), j, deltas_[j]);
    };
    const Index last_state = detail::find_argmax(stream_.get_state_count(), get_final_score);
    if (get_final_score(last_state) == -detail::infinity<Scalar>)
      throw ImpossibleSequence{0, steps() - 1, ImpossibleSequence::Cause::final_weights};
    const auto states = detail::acquire_buffer(state_buffer_, pending());
    survivors_.pop_path_states(static_cast<int>(last_state), states);
    const Released<Scalar> result{steps() - states.size(),
                                  {states.begin(), states.end()},
                                  0,
                                  stream_.get_chains().get_log_scale(0) + get_final_score(last_state)};
    reset();
    return result;
  }
  OwnedReleased<Scalar> finish() && { return copy_result(finish()); }

  /// Starts a new sequence, and discards the pending steps.
  void reset() {
    stream_.reset();
    survivors_.clear();
  }

  [[nodiscard]] const M& model() const& { return stream_.get_model(); }
  [[nodiscard]] M model() const&& { return model(); }
  [[nodiscard]] Index steps() const { return stream_.get_step_count(); }
  /// The number of steps whose state has not been released.
  [[nodiscard]] Index pending() const { return survivors_.get_pending_count(); }

 private:
  // `state_buffer_` grows in multiples of this, so that a slowly rising delay rarely resizes it.
  static constexpr Index buffer_granularity = 64;

  static OwnedReleased<Scalar> copy_result(const Released<Scalar>& view) {
    return {view.first, std::vector<int>(view.states.begin(), view.states.end()), view.forced,
            view.log_probability};
  }

  Released<Scalar> process_block(const detail::Problem<Scalar>& problem) {
    const Index state_count = stream_.get_state_count();
    const Index first_step = steps() - pending();
    const auto states = detail::acquire_buffer(
        state_buffer_, detail::round_up(pending() + problem.get_step_count(), buffer_granularity));
    if (problem.get_step_count() > 0)
      detail::extend_survivors(stream_, problem, forward_operator_, deltas_, survivors_);
    const Index merged_count = survivors_.pop_merged_states(states);
    const Index forced_count = std::max<Index>(pending() - max_delay_, 0);
    if (forced_count > 0) {
      const Index best_state = detail::find_argmax(state_count, [&](Index j) { return deltas_[j]; });
      survivors_.pop_path_states(static_cast<int>(best_state), states.subspan(merged_count, forced_count));
    }
    return {first_step,
            {states.begin(), states.begin() + merged_count + forced_count},
            forced_count,
            steps() == 0 ? 0 : stream_.get_chains().get_log_scale(0) + deltas_[state_count]};
  }

  detail::MaxPlusStream<M> stream_;
  detail::SurvivorTree survivors_;
  Index max_delay_;
  detail::Operator<Scalar> forward_operator_;  // points into the model, which copies share
  detail::SavedDeltas<Scalar> deltas_;         // of the last step, followed by their maximum
  std::vector<int> state_buffer_;
};

}  // namespace hmmkit

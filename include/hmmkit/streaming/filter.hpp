// Streaming: the probability of each state, given the observations so far.
#pragma once

#include <hmmkit/detail/streaming/filter_state.hpp>
#include <hmmkit/detail/streaming/filter_steps.hpp>
#include <hmmkit/emission/discrete.hpp>
#include <hmmkit/streaming/steps.hpp>

namespace hmmkit {

/// The complete state of a filter, as numbers that the caller can store.
template <AnyModel M>
struct FilterState {
  Index steps = 0;
  Total<typename M::Scalar> log_likelihood = 0;
  /// Of each state at the last step. Unlike the probabilities, they do not underflow.
  Vector<Total<typename M::Scalar>> log_probabilities{};
  std::vector<typename M::Emission::Observation> recent{};  ///< as `Filter::recent`
};

/// The result of `Filter::push_block`: views of the filter's buffers. The next push invalidates them, even if
/// it throws.
template <class Scalar, class Rows = StepRows<Scalar>, class Densities = std::span<const Total<Scalar>>>
struct FilteredBlock {
  Rows probabilities;
  Densities log_densities;  ///< of each step, given the preceding steps
};

/// The result of a temporary filter. It owns its memory.
template <class Scalar>
using OwnedFilteredBlock = FilteredBlock<Scalar, StepMatrix<Scalar>, std::vector<Total<Scalar>>>;

/// Filters one sequence incrementally, in constant memory. It ignores the final weights. A push that throws
/// `InvalidData` or `ImpossibleSequence` leaves the filter unchanged. Copies are independent.
template <AnyModel M>
class Filter {
  using Emission = typename M::Emission;

 public:
  using Scalar = typename M::Scalar;
  using Sum = Total<Scalar>;

  explicit Filter(M model)
      : stream_{std::move(model), /*uses_final_weights=*/false},
        probabilities_{stream_.get_model().initial()},
        has_score_table_{detail::has_score_table(stream_.get_model().emission())},
        has_near_underflow_scores_{detail::has_near_underflow_table_scores(stream_.get_model().emission())} {}

  /// Resumes from `state`, which may come from another model of the same shape. Throws `InvalidData`.
  Filter(M model, const FilterState<M>& state) : Filter{std::move(model)} {
    if (state.steps < 0) detail::throw_error<InvalidData>("state.steps is ", state.steps, ", below 0");
    if (state.steps == 0) return;
    detail::check_filter_state(stream_, state);
    detail::restore_filter_state(stream_, state, probabilities_);
    log_likelihood_ = state.log_likelihood;
  }

  /// Processes one step. Returns the log-density of `observation`, given the preceding steps.
  template <StepValues T = std::initializer_list<double>>
  Sum push(const T& observation) {
    if constexpr (ConstantModel<M> && detail::is_vectorized<Scalar>) {
      const Sum log_density = try_fast_step(observation);
      if (log_density > -detail::infinity<Sum>) {
        stream_.commit_steps(1);
        log_likelihood_ += log_density;
        return log_density;
      }
    }
    return push_block(stream_.view_step(observation)).log_densities.front();
  }

  /// As above, with the `input` of the transition into the step.
  template <StepValues T = std::initializer_list<double>, StepValues U = std::initializer_list<double>>
  Sum push(const T& observation, const U& input) {
    return stream_.visit_step(observation, input,
                              [&](const auto& step) { return push_block(step).log_densities.front(); });
  }

  /// Processes every step of `block`, or none if it throws.
  template <StepBlock D>
  FilteredBlock<Scalar> push_block(const D& block) & {
    const Scratch::Scope scope{stream_.get_scratch()};
    return process_block(stream_.bind_block(block));
  }
  template <StepBlock D>
  OwnedFilteredBlock<Scalar> push_block(const D& block) && {
    const FilteredBlock<Scalar> view = push_block(block);
    return {view.probabilities, std::vector<Sum>(view.log_densities.begin(), view.log_densities.end())};
  }

  [[nodiscard]] const M& model() const& { return stream_.get_model(); }
  [[nodiscard]] M model() const&& { return model(); }
  [[nodiscard]] Index steps() const { return stream_.get_step_count(); }
  /// Of each state at the last step; before the first step, the start distribution.
  [[nodiscard]] const Vector<Scalar>& probabilities() const& { return probabilities_; }
  [[nodiscard]] Vector<Scalar> probabilities() const&& { return probabilities(); }
  [[nodiscard]] Sum log_likelihood() const { return log_likelihood_; }
  /// The lagged observations of an autoregression, most recent first. Those before step 0 are missing values.
  [[nodiscard]] std::span<const typename Emission::Observation> recent() const& {
    return stream_.get_history();
  }
  [[nodiscard]] std::vector<typename Emission::Observation> recent() const&& {
    return {recent().begin(), recent().end()};
  }

  [[nodiscard]] FilterState<M> state() const {
    FilterState<M> state{steps(),
                         log_likelihood_,
                         model().log_initial().template cast<Sum>(),
                         {recent().begin(), recent().end()}};
    if (steps() > 0) detail::write_log_probabilities(stream_, state.log_probabilities);
    return state;
  }

  /// Starts a new sequence.
  void reset() {
    stream_.reset();
    probabilities_ = model().initial();
    log_likelihood_ = 0;
  }

 private:
  /// As `detail::try_scaled_step`. The scores of a discrete symbol are read directly from the emission's
  /// table.
  template <class T>
  HMMKIT_INLINE Sum try_fast_step(const T& observation) {
    if constexpr (std::integral<T> && std::same_as<Emission, Discrete<Scalar>>) {
      const Emission& emission = model().emission();
      const int symbol = detail::to_observation<int>(observation);
      if (has_score_table_ && symbol >= 0 && symbol < emission.symbols()) {
        const Scalar* const scores = emission.probabilities().data() + symbol * stream_.get_state_count();
        return detail::try_scaled_step(stream_, scores, has_near_underflow_scores_, probabilities_);
      }
    }
    return detail::try_scored_step(stream_, stream_.view_step(observation), probabilities_);
  }

  FilteredBlock<Scalar> process_block(const detail::Problem<Scalar>& problem) {
    const Index state_count = stream_.get_state_count();
    const Index step_count = problem.get_step_count();
    const auto rows =
        detail::acquire_buffer(row_buffer_, (step_count + detail::lane_count<Scalar>)*state_count);
    const auto log_densities = detail::acquire_buffer(log_density_buffer_, step_count);
    detail::filter_block(stream_, problem, rows, log_densities);
    if (step_count > 0)
      std::copy_n(&rows[(step_count - 1) * state_count], state_count, probabilities_.data());
    log_likelihood_ = std::accumulate(log_densities.begin(), log_densities.end(), log_likelihood_);
    return {{rows.data(), step_count, state_count}, {log_densities.begin(), log_densities.end()}};
  }

  detail::SumProductStream<M> stream_;
  Vector<Scalar> probabilities_;
  Sum log_likelihood_ = 0;
  bool has_score_table_;
  bool has_near_underflow_scores_;  // in the score table
  std::vector<Scalar> row_buffer_;
  std::vector<Sum> log_density_buffer_;
};

}  // namespace hmmkit

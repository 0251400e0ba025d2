// Forward filtering, backward sampling.
#pragma once

#include <hmmkit/detail/core/span.hpp>
#include <hmmkit/detail/inference/step_tables.hpp>
#include <hmmkit/detail/math/random_variates.hpp>

namespace hmmkit::detail {

/// Draws the state at a step, given the data up to that step and the next state.
template <class Scalar>
class BackwardSampler {
  using Sum = Total<Scalar>;

 public:
  static constexpr int no_next_state = -1;

  /// Runs the forward filter. Throws `ImpossibleSequence`.
  explicit BackwardSampler(const Problem<Scalar>& problem)
      : problem_{problem},
        linear_operator_{problem.transition.get_operator(Direction::forward, Semiring::sum_product)},
        log_operator_{problem.transition.get_operator(Direction::forward, Semiring::max_plus)},
        outcomes_{problem.get_scratch().template take_span<Outcome>(problem.get_state_count())} {
    log_likelihoods_ = tabulate_probabilities(problem, Conditioning::filtered, filtered_);
  }

  [[nodiscard]] Sum get_log_likelihood(Index sequence) const { return log_likelihoods_[sequence]; }

  /// Computes the distribution for `draw_state`. `next_state` is `no_next_state` at a sequence's last step.
  /// `linear_weights` and `log_weights` are the transitions of that sequence.
  void compute_distribution(Index position, Index step, Index next_state,
                            IncomingWeightCache<Scalar>& linear_weights,
                            IncomingWeightCache<Scalar>& log_weights) {
    const bool is_last_step = next_state == no_next_state;
    const auto for_each_source = [&]<class Ring>(std::type_identity<Ring>, const Operator<Scalar>& op,
                                                 IncomingWeightCache<Scalar>& weights, const auto& visit) {
      if (!is_last_step)
        return for_each_incoming<Ring>(op, next_state, weights.get_weights_into(step + 1), visit);
      for (const Arc<Scalar>& arc : problem_.final.arcs) visit(Index{arc.source}, Ring::get_weight(arc));
    };
    const Span<const Scalar> filtered{&filtered_(position, 0), filtered_.cols()};
    clear_outcomes();
    for_each_source(std::type_identity<ScaledSum<Scalar>>{}, linear_operator_, linear_weights,
                    [&](Index state, Sum weight) { add_outcome(state, filtered[state] * weight); });
    // The error from underflow in the filtered probabilities is far below one ULP of this total.
    constexpr Sum min_total_weight = power_of_two<Sum, std::numeric_limits<Scalar>::min_exponent / 4>;
    if (total_weight_ >= min_total_weight && total_weight_ < 1 / min_total_weight &&
        (is_last_step || linear_weights.has_valid_weights()))
      return;

    const Span<const Sum> log_alpha = get_log_alpha(position);
    Sum max_log_weight = -infinity<Sum>;
    for_each_source(std::type_identity<MaxPlus<Scalar>>{}, log_operator_, log_weights,
                    [&](Index state, Sum log_weight) {
                      max_log_weight = std::max(max_log_weight, log_alpha[state] + log_weight);
                    });
    clear_outcomes();
    for_each_source(std::type_identity<MaxPlus<Scalar>>{}, log_operator_, log_weights,
                    [&](Index state, Sum log_weight) {
                      add_outcome(state, std::exp((log_alpha[state] + log_weight) - max_log_weight));
                    });
  }

  struct SampledState {
    int state;
    Sum probability;
  };

  /// Inverts the cumulative distribution at `uniform`, which is in [0, 1].
  [[nodiscard]] SampledState draw_state(double uniform) const {
    const Sum threshold = total_weight_ * std::min(uniform, 1 - std::numeric_limits<double>::epsilon());
    Index index = 0;
    for (Index k = 0; k + 1 < outcome_count_; ++k)
      index += static_cast<Index>(outcomes_[k].cumulative_weight <= threshold);
    return {outcomes_[index].state, outcomes_[index].weight / total_weight_};
  }

 private:
  struct Outcome {
    Sum cumulative_weight;  // including `weight`
    Sum weight;
    int state;
  };

  void clear_outcomes() {
    outcome_count_ = 0;
    total_weight_ = 0;
  }
  HMMKIT_INLINE void add_outcome(Index state, Sum weight) {
    total_weight_ += weight;
    outcomes_[outcome_count_++] = {total_weight_, weight, static_cast<int>(state)};
  }

  /// Log alpha at `position`, up to a constant. The table is computed on first use, since few calls need it.
  Span<const Sum> get_log_alpha(Index position) {
    if (log_alpha_.size() == 0) {
      log_alpha_.resize(problem_.get_step_count(), problem_.get_state_count());
      for_each_log_row(problem_, Direction::forward, {.updated = true}, [&](const LogRow<Scalar>& row) {
        for (Index j = 0; j < problem_.get_state_count(); ++j) log_alpha_(row.position, j) = row[j];
      });
    }
    return {&log_alpha_(position, 0), log_alpha_.cols()};
  }

  const Problem<Scalar>& problem_;
  Operator<Scalar> linear_operator_;
  Operator<Scalar> log_operator_;
  Span<Outcome> outcomes_;
  Index outcome_count_ = 0;
  Sum total_weight_ = 0;
  StepMatrix<Scalar> filtered_;
  StepMatrix<Sum> log_alpha_;
  Span<const Sum> log_likelihoods_;
};

/// Draws the states of `sequence` in all `paths` in lockstep. Then calls `add_score(k, log_probability)` for
/// each path k, with the joint log-probability of those states and the sequence.
template <class Scalar, class Engine, class AddScore>
void draw_sequence_paths(const Problem<Scalar>& problem, Index sequence, BackwardSampler<Scalar>& sampler,
                         Span<int*> paths, Engine& engine, const AddScore& add_score) {
  using Sum = Total<Scalar>;
  // A running product below this is added to `log_scale`, long before it could underflow.
  constexpr auto rescale_threshold = static_cast<Sum>(1e-100);
  struct PartialPath {
    int state = BackwardSampler<Scalar>::no_next_state;
    Sum probability = 1;  // given the data, times exp(-`log_scale`)
    Sum log_scale = 0;
  };
  Scratch& scratch = problem.get_scratch();
  const Scratch::Scope scope{scratch};
  IncomingWeightCache<Scalar> linear_weights{problem, sequence, true, scratch};
  IncomingWeightCache<Scalar> log_weights{problem, sequence, false, scratch};
  const Span<PartialPath> partial_paths = scratch.take_span(paths.size(), PartialPath{});
  for (Index step = problem.get_sequence_length(sequence) - 1; step >= 0; --step) {
    const Index position = problem.get_sequence_start(sequence) + step;
    int cached_next_state = 0;  // of the sampler's distribution, once k > 0
    for (Index k = 0; k < paths.size(); ++k) {
      PartialPath& path = partial_paths[k];
      if (k == 0 || path.state != cached_next_state)
        sampler.compute_distribution(position, step, path.state, linear_weights, log_weights);
      cached_next_state = path.state;
      const auto sampled = sampler.draw_state(draw_uniform(engine));
      paths[k][position] = path.state = sampled.state;
      path.probability *= sampled.probability;
      if (path.probability < rescale_threshold)
        path.log_scale += std::log(std::exchange(path.probability, Sum{1}));
    }
  }
  for (Index k = 0; k < paths.size(); ++k) {
    const PartialPath& path = partial_paths[k];
    add_score(k, sampler.get_log_likelihood(sequence) + (path.log_scale + std::log(path.probability)));
  }
}

}  // namespace hmmkit::detail

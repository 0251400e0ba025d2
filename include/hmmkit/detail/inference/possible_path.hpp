// Posterior-Viterbi decoding: a max-plus pass whose scores are posterior probabilities, and whose weights are
// 0 or -infinity.
#pragma once

#include <hmmkit/detail/inference/step_tables.hpp>
#include <hmmkit/detail/kernel/viterbi.hpp>

namespace hmmkit::detail {

/// The logarithm of the indicator of a positive probability: 0 or -infinity.
template <class Scalar>
Scalar to_log_indicator(Scalar log_probability) {
  return log_probability > -infinity<Scalar> ? 0 : log_probability;
}

/// Scores a state by its posterior probability `gamma`, or by -infinity if it cannot emit the observation.
template <class Scalar>
class PosteriorScorer final : public Scorer<Scalar> {
 public:
  PosteriorScorer(const Problem<Scalar>& problem, const StepMatrix<Scalar>& gamma)
      : problem_{problem}, gamma_{gamma} {
    this->dimension = problem.scorer.dimension;
  }

  const void* score(const Window& window, bool /*as_probabilities*/, Block<Scalar> scores,
                    Scratch& scratch) const override {
    const void* const observations = problem_.scorer.score(window, false, scores, scratch);
    for (Index lane = 0; lane < window.active_count; ++lane) {
      const Scalar* gamma = &gamma_(problem_.get_position(window, lane), 0);
      for (Index row = lane; row < window.step_count * window.width; row += window.width) {
        for (Index j = 0; j < scores.cols(); ++j)
          scores(row, j) = to_log_indicator(scores(row, j)) + *gamma++;
      }
    }
    return observations;
  }

 private:
  const Problem<Scalar>& problem_;
  const StepMatrix<Scalar>& gamma_;
};

/// The log-indicators of the time-varying transitions of `source`. It supports only max-plus.
template <class Scalar>
class IndicatorTransitions final : public VaryingSweeps<Scalar> {
 public:
  explicit IndicatorTransitions(const VaryingWeights<Scalar>& source)
      : VaryingSweeps<Scalar>{source.pattern}, source_{source} {}

  bool fill_weights(const Window& window, Direction direction, bool /*as_probabilities*/,
                    Block<Scalar> weights, Scratch& scratch) const override {
    source_.fill_weights(window, direction, false, weights, scratch);
    for (Index arc_index = 0; arc_index < weights.cols(); ++arc_index) {
      Scalar* const column = weights.data(arc_index);
      std::transform(column, column + weights.rows(), column, to_log_indicator<Scalar>);
    }
    return true;
  }

 private:
  const VaryingWeights<Scalar>& source_;
};

/// Writes the `path` of `possible_decode`. The transitions of `problem` must have zeros, and so an arc list.
template <bool IsTimeVarying, class Scalar>
void decode_possible_path(const Problem<Scalar>& problem, Span<int> path) {
  Scratch& scratch = problem.get_scratch();
  StepMatrix<Scalar> gamma;
  tabulate_probabilities(problem, Conditioning::smoothed, gamma);
  const PosteriorScorer<Scalar> scorer{problem, gamma};
  const ArcStorage<Scalar>& arcs = problem.transition.get_arc_storage();
  const LoweredTransition<Scalar> indicator_transition{
      problem.get_state_count(), arcs.get_arc_count(), [&](Index source_state, const auto& add_arc) {
        for (const Arc<Scalar>& arc : arcs.get_arc_form(Direction::backward).get_arcs_into(source_state)) {
          const Scalar log_indicator = to_log_indicator(arc.log_probability);
          add_arc(arc.source, std::exp(log_indicator), log_indicator);
        }
      }};
  const auto make_indicator_end = [&](const EndWeights<Scalar>& end) {
    const Span<Scalar> log_indicators = scratch.take_span<Scalar>(problem.get_state_count());
    for (const Arc<Scalar>& arc : end.arcs)
      log_indicators[arc.source] = to_log_indicator(arc.log_probability);
    return EndWeights<Scalar>{problem.get_state_count(), scratch.take(problem.get_state_count(), Scalar{1}),
                              log_indicators.data(), Semiring::max_plus, scratch};
  };
  Problem<Scalar> max_plus_problem{Semiring::max_plus,
                                   indicator_transition,
                                   make_indicator_end(problem.initial),
                                   make_indicator_end(problem.final),
                                   scorer,
                                   problem.sequence_starts,
                                   problem.workspace,
                                   problem.thread_count};
  if constexpr (IsTimeVarying)
    max_plus_problem.varying = &scratch.make<IndicatorTransitions<Scalar>>(*problem.varying);
  ViterbiJob<Scalar>{max_plus_problem, path}.run();
}

}  // namespace hmmkit::detail

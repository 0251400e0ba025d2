// Finds the best predecessor of one state at one step, from the deltas of the previous step.
#pragma once

#include <hmmkit/detail/kernel/deltas.hpp>
#include <hmmkit/detail/kernel/step_weights.hpp>

namespace hmmkit::detail {

/// The first index below `count` at which `get_score` is largest.
template <class GetScore>
HMMKIT_INLINE Index find_argmax(Index count, const GetScore& get_score) {
  Index best = 0;
  auto best_score = get_score(0);
  for (Index i = 1; i < count; ++i) {
    const auto score = get_score(i);
    best = score > best_score ? i : best;
    best_score = std::max(best_score, score);
  }
  return best;
}

/// The log-probability of the best path that ends in `state` with the score `delta`, final weight included.
template <class Scalar>
Total<Scalar> add_final_weight(const EndWeights<Scalar>& final, Index state, Total<Scalar> delta) {
  return delta + final.arcs[state].log_probability;
}

// In each overload, state i has the score `deltas[i * stride]`. Among equals the result is `state` itself, or
// else the first.

template <class Scalar, class Delta>
HMMKIT_INLINE Index find_predecessor(const DenseForm<Scalar>& form, const Delta* deltas, Index stride,
                                     Index state, const StepArcWeights<Scalar>& /*weights*/) {
  const Scalar* const weights = form.get_weights_into(state);
  const auto get_score = [&](Index source)
                             HMMKIT_LAMBDA { return deltas[source * stride] + weights[source]; };
  const Index best = find_argmax(form.state_count, get_score);
  return best + static_cast<Index>(get_score(state) >= get_score(best)) * (state - best);  // with no branch
}

template <class Scalar, class Delta>
HMMKIT_INLINE Index find_predecessor(const ArcForm<Scalar>& form, const Delta* deltas, Index stride,
                                     Index state, const StepArcWeights<Scalar>& weights) {
  Index best = state;
  Delta best_score = -infinity<Scalar>;
  for (const Arc<Scalar>& arc : form.get_arcs_into(state)) {
    const Delta score = deltas[arc.source * stride] + weights.template get_weight<MaxPlus<Scalar>>(arc);
    const auto is_better = static_cast<Index>(arc.source == state ? score >= best_score : score > best_score);
    best += is_better * (arc.source - best);
    best_score = std::max(best_score, score);
  }
  return best;
}

template <class Scalar, class Delta>
HMMKIT_INLINE Index find_predecessor(const Operator<Scalar>& op, const Delta* deltas, Index stride,
                                     Index state, const StepArcWeights<Scalar>& weights) {
  return op.visit_form([&](const auto& form)
                           HMMKIT_LAMBDA { return find_predecessor(form, deltas, stride, state, weights); });
}

/// The same for contiguous `deltas`, a register of states at a time.
template <class Scalar>
HMMKIT_KERNEL Index find_predecessor_vectorized(const DenseForm<Scalar>& form, const Scalar* deltas,
                                                Index state) {
  using P = RegisterPack<Scalar>;
  assert(form.state_count >= P::width);
  const Scalar* const weights = form.get_weights_into(state);
  const Index last = form.state_count - P::width;
  const auto load_scores = [&](Index source)
                               HMMKIT_LAMBDA { return P::load(deltas + source) + P::load(weights + source); };
  P maxima = load_scores(last);
  for (Index source = 0; source < last; source += P::width) maxima = max(maxima, load_scores(source));
  const Scalar best_score = maxima.reduce_max();
  if (deltas[state] + weights[state] >= best_score) return state;
  Index source = 0;
  while (source < last && load_scores(source).reduce_max() < best_score) source += P::width;
  while (deltas[source] + weights[source] < best_score) ++source;
  return source;
}

/// Proves with no search that a state is its own best predecessor: its self-loop beats the largest delta
/// combined with the best other arc. It proves nothing if the transitions vary.
template <class Scalar>
class SelfLoopTest {
 public:
  SelfLoopTest(const Operator<Scalar>& op, bool is_varying, Scratch& scratch)
      : weights_{scratch.take_span<IncomingWeights>(op.get_state_count())} {
    for (Index j = 0; j < weights_.size(); ++j) {
      IncomingWeights weights{-infinity<Scalar>, is_varying ? infinity<Scalar> : -infinity<Scalar>};
      for_each_incoming<MaxPlus<Scalar>>(op, j, {}, [&](Index source, Scalar weight) {
        weights.self_loop = source == j ? weight : weights.self_loop;
        weights.best_other = source == j ? weights.best_other : std::max(weights.best_other, weight);
      });
      weights_[j] = weights;
    }
  }

  /// Whether every other arc into `state` is worse by at least `margin`. The states' `deltas` are followed by
  /// their maximum.
  template <class Delta>
  [[nodiscard]] HMMKIT_INLINE bool is_self_loop_best(const Delta* deltas, Index stride, Index state,
                                                     Delta margin = 0) const {
    const IncomingWeights& weights = weights_[state];
    return deltas[state * stride] + weights.self_loop - margin >=
           deltas[weights_.size() * stride] + weights.best_other;
  }

 private:
  struct IncomingWeights {
    Scalar self_loop;
    Scalar best_other;
  };

  Span<IncomingWeights> weights_;
};

}  // namespace hmmkit::detail

// Decoding: the most probable path.
#pragma once

#include <hmmkit/detail/platform/push_macros.hpp>

#include <hmmkit/detail/inference/trellis.hpp>
#include <hmmkit/detail/kernel/viterbi.hpp>
#include <hmmkit/inference/path.hpp>

namespace hmmkit {

template <AnyModel M, Data D>
void viterbi_into(Decoded<M, D>& result, const M& model, const D& data, const Execution& execution = {}) {
  const detail::Call<M> call{model, data, detail::Semiring::max_plus, execution};
  result.states.resize(static_cast<std::size_t>(call.get_problem().get_step_count()));
  const auto scores = detail::ViterbiJob<typename M::Scalar>{call.get_problem(), result.states}.run();
  detail::require_possible(call.get_problem(), scores);
  detail::set_scores(result, scores);
}

/// The most probable path through each sequence. Among equals it ends in the lowest state and, traced back,
/// stays in a state if it can, or else comes from the lowest. Throws `ImpossibleSequence`.
template <AnyModel M, Data D>
[[nodiscard]] Decoded<M, D> viterbi(const M& model, const D& data, const Execution& execution = {}) {
  Decoded<M, D> result;
  viterbi_into(result, model, data, execution);
  return result;
}

template <class Scalar>
struct Trellis {
  StepMatrix<Scalar> log_delta;  ///< (t, i): of the best path that is in state i at t, and the steps 0 to t
  StepMatrix<int> predecessors;  ///< (t, i): that path's state at t - 1, or -1 if there is none
};

/// The tables behind `viterbi`, which does not need them. Throws `ImpossibleSequence`.
template <AnyModel M, Data D>
[[nodiscard]] Trellis<typename M::Scalar> viterbi_trellis(const M& model, const D& data,
                                                          const Execution& execution = {}) {
  const detail::Call<M> call{model, data, detail::Semiring::max_plus, execution};
  Trellis<typename M::Scalar> result;
  detail::tabulate_trellis(call.get_problem(), result.log_delta, result.predecessors);
  return result;
}

}  // namespace hmmkit

#include <hmmkit/detail/platform/pop_macros.hpp>

// Decoding: the k most probable paths.
#pragma once

#include <hmmkit/detail/kernel/sidetracks.hpp>
#include <hmmkit/inference/path.hpp>

namespace hmmkit {

/// The result of `best_paths` for data of type `D`: a list of paths, or one such list per sequence.
template <AnyModel M, class D>
using Ranked = std::conditional_t<Batch<D>, std::vector<std::vector<Path<typename M::Scalar>>>,
                                  std::vector<Path<typename M::Scalar>>>;

/// The `count` most probable paths, best first, or all possible paths if there are fewer. The first is that
/// of `viterbi`. It stores a score for every step and state. Throws `ImpossibleSequence`.
template <AnyModel M, Data D>
[[nodiscard]] Ranked<M, D> best_paths(const M& model, const D& data, Index count,
                                      const Execution& execution = {}) {
  using Scalar = typename M::Scalar;
  if (count < 0) detail::throw_error<InvalidOption>("count is ", count, ", below 0");
  const detail::Call<M> call{model, data, detail::Semiring::max_plus, execution};
  const detail::Problem<Scalar>& problem = call.get_problem();
  const detail::DeltaTable<Scalar> deltas{problem};
  detail::require_possible(problem, deltas.get_best_scores());

  std::vector<std::vector<Path<Scalar>>> ranked_paths(static_cast<std::size_t>(problem.get_sequence_count()));
  for (Index sequence = 0; sequence < problem.get_sequence_count(); ++sequence) {
    std::vector<Path<Scalar>>& paths = detail::Span{ranked_paths}[sequence];
    const Scratch::Scope scope{problem.get_scratch()};
    for (detail::PathEnumerator<Scalar> enumerator{problem, deltas, sequence, count};
         enumerator.has_next_path();) {
      Path<Scalar>& path = paths.emplace_back();
      path.states.resize(static_cast<std::size_t>(problem.get_sequence_length(sequence)));
      path.log_probability = deltas.get_best_scores()[sequence] - enumerator.write_next_path(path.states);
    }
  }
  if constexpr (Batch<D>) {
    return ranked_paths;
  } else {
    return std::move(ranked_paths.front());
  }
}

}  // namespace hmmkit

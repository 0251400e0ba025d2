// The derivatives of the log-likelihood with respect to a model's parameters.
#pragma once

#include <hmmkit/detail/analysis/gradient_accumulator.hpp>
#include <hmmkit/forward_backward.hpp>
#include <map>

namespace hmmkit {

struct GradientOptions {
  bool scores = false;  ///< Whether to fill `Gradient::scores`, which has a row for every step.
};

/// Partial derivatives: all other parameters are constant, though a row then no longer sums to one. At a
/// probability of zero the derivative is one-sided. A derivative outside the range of its type is infinite.
template <ConstantModel M>
struct Gradient {
  using Sum = Total<typename M::Scalar>;

  Sum log_likelihood = 0;
  Vector<Sum> initial;
  typename M::Transition::Counts transition;  ///< for every stored entry: all, in a dense matrix
  /// For each of the `parameter_tables()` of a `DifferentiableEmission`, under its name.
  std::map<std::string, Matrix<Sum>> emission;
  StepMatrix<typename M::Scalar> scores;  ///< (t, j): for the log-score of step t in state j
};

/// The exact gradient of log P(data), from one forward and one backward pass. Throws `ImpossibleSequence`.
template <ConstantModel M, Data D>
[[nodiscard]] Gradient<M> gradient(const M& model, const D& data, const GradientOptions& options = {},
                                   const Execution& execution = {}) {
  const detail::Call<M> call{model, data, detail::Semiring::sum_product, execution};
  Gradient<M> result;
  std::optional<detail::ProbabilityTableWriter<typename M::Scalar>> writer;
  if (options.scores) writer.emplace(call.get_problem(), result.scores);
  detail::GradientAccumulator<M> accumulator{
      model, call.get_problem(), detail::collect_annotations(data).allowed, writer ? &*writer : nullptr};
  result.log_likelihood = detail::sum_scores(detail::require_possible(
      call.get_problem(), detail::run_forward_backward(call.get_problem(), accumulator)));
  accumulator.write_result(result);
  return result;
}

}  // namespace hmmkit

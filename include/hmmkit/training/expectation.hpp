// The two halves of a Baum-Welch step.
#pragma once

#include <hmmkit/detail/training/statistics_accumulator.hpp>

namespace hmmkit {

template <LearnableModel M, Data D>
void expectation_into(Statistics<M>& result, const M& model, const D& data, const Execution& execution = {}) {
  const detail::Call<M> call{model, data, detail::Semiring::sum_product, execution};
  detail::compute_statistics(model, call.get_problem(), result);
}

/// The expectation step. Throws `ImpossibleSequence`.
template <LearnableModel M, Data D>
[[nodiscard]] Statistics<M> expectation(const M& model, const D& data, const Execution& execution = {}) {
  Statistics<M> result;
  expectation_into(result, model, data, execution);
  return result;
}

/// The maximisation step: the model that makes the statistics most probable. A row or state with no counts
/// keeps its parameters, zeros stay zero, and the final weights are unchanged.
template <LearnableModel M>
[[nodiscard]] M maximization(const M& model, const Statistics<M>& statistics, UpdateReport& report) {
  if (statistics.emission.rows() != model.states() ||
      statistics.layout != model.emission().statistics_layout() ||
      statistics.emission.cols() != statistics.layout.columns) {
    detail::throw_error<InvalidData>("the statistics come from a model of another shape");
  }
  return model.updated(statistics.initial, statistics.transitions,
                       model.emission().updated(statistics.emission, report));
}

template <LearnableModel M>
[[nodiscard]] M maximization(const M& model, const Statistics<M>& statistics) {
  UpdateReport report;
  return maximization(model, statistics, report);
}

}  // namespace hmmkit

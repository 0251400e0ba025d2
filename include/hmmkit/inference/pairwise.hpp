// The posterior probabilities of pairs of consecutive states.
#pragma once

#include <hmmkit/detail/inference/pairwise_tables.hpp>

namespace hmmkit {

/// Xi, stored as two tables with a row per step. `at` computes one step's matrix from them.
template <class Transition>
class Pairwise {
  detail::PairwiseTables<Transition> tables_;

 public:
  explicit Pairwise(detail::PairwiseTables<Transition> tables) : tables_{std::move(tables)} {}

  [[nodiscard]] Index steps() const { return tables_.get_step_count(); }

  /// Entry (i, j) is P(state i at `step`, and j at the next | the whole sequence), in the form of the model's
  /// transition matrix. All are zero at the last step of a sequence.
  [[nodiscard]] typename Transition::Storage at(Index step) const {
    if (step < 0 || step >= steps()) {
      detail::throw_error<InvalidOption>("step is ", step, ", but the data have ", steps(), " steps");
    }
    return tables_.compute_pair_posteriors(step);
  }

  Total<typename Transition::Scalar> log_likelihood = tables_.get_log_likelihood();
};

/// Throws `ImpossibleSequence`. For sums over time, `expectation` is much faster.
template <AnyModel M, Data D>
[[nodiscard]] Pairwise<typename M::Transition> pairwise(const M& model, const D& data,
                                                        const Execution& execution = {}) {
  const detail::Call<M> call{model, data, detail::Semiring::sum_product, execution};
  return Pairwise{detail::PairwiseTables{call.get_problem(), model.get_transition_policy()}};
}

}  // namespace hmmkit

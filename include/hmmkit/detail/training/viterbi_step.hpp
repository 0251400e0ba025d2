// The expectation step of Viterbi training, for `train_model`.
#pragma once

#include <hmmkit/detail/kernel/viterbi.hpp>
#include <hmmkit/detail/training/expectation_steps.hpp>

namespace hmmkit::detail {

struct ViterbiStep {
  template <LearnableModel M, class Element>
  void operator()(Statistics<M>& result, const M& model, CorpusOf<Element> data, bool /*is_last*/,
                  const Execution& execution) const {
    const Call<M> call{model, data, Semiring::max_plus, execution};
    std::vector<int> path(static_cast<std::size_t>(data.corpus.get_step_count()));
    require_possible(call.get_problem(), ViterbiJob<typename M::Scalar>{call.get_problem(), path}.run());
    accumulate_path_statistics(result, model, data, path.data());
  }
};

}  // namespace hmmkit::detail

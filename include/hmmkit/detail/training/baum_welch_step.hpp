// The expectation step of Baum-Welch, for `train_model`.
#pragma once

#include <hmmkit/detail/training/expectation_steps.hpp>
#include <hmmkit/forward_backward.hpp>

namespace hmmkit::detail {

struct BaumWelchStep {
  template <LearnableModel M, class Element>
  void operator()(Statistics<M>& result, const M& model, CorpusOf<Element> data, bool is_last,
                  const Execution& execution) const {
    if (!is_last) return compute_expected_statistics(result, model, data, execution);
    const Call<M> call{model, data, Semiring::sum_product, execution};
    result.log_likelihood = compute_weighted_sum(data.corpus, compute_log_likelihoods(call.get_problem()));
  }
};

}  // namespace hmmkit::detail

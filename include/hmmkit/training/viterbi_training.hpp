// Training on the most probable paths only, also known as segmental k-means.
#pragma once

#include <hmmkit/detail/training/learner.hpp>
#include <hmmkit/detail/training/viterbi_step.hpp>

namespace hmmkit {

/// Alternates Viterbi decoding and estimation from the decoded paths. The result's `log_likelihood` is the
/// joint one of `data` and those paths.
template <LearnableModel M, Data D>
  requires ConstantModel<M>
[[nodiscard]] Fit<M> viterbi_training(const M& model, const D& data, const BaumWelchOptions& options = {}) {
  return detail::train_model(model, data, options, detail::Acceleration::none, detail::ViterbiStep{});
}

}  // namespace hmmkit

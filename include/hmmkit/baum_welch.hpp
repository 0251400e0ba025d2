// Training by expectation-maximization (EM) from a starting model.
#pragma once

#include <hmmkit/detail/platform/push_macros.hpp>

#include <hmmkit/detail/training/baum_welch_step.hpp>
#include <hmmkit/detail/training/learner.hpp>
#include <hmmkit/forward_backward.hpp>

namespace hmmkit {

/// Runs EM from `model` until it converges to a local maximum of the likelihood. Throws `InvalidData` if
/// `data` has no steps, and `ImpossibleSequence` if a sequence has probability zero under `model`.
template <LearnableModel M, Data D>
[[nodiscard]] Fit<M> baum_welch(const M& model, const D& data, const BaumWelchOptions& options = {}) {
  return detail::train_model(model, data, options, detail::Acceleration::none, detail::BaumWelchStep{});
}

/// As `baum_welch`, in fewer passes over `data`: every third iteration is an extrapolation step (SQUAREM),
/// which is accepted only if it increases the objective.
template <LearnableModel M, Data D>
[[nodiscard]] Fit<M> accelerated_em(const M& model, const D& data, const BaumWelchOptions& options = {}) {
  return detail::train_model(model, data, options, detail::Acceleration::squarem, detail::BaumWelchStep{});
}

}  // namespace hmmkit

#include <hmmkit/detail/platform/pop_macros.hpp>

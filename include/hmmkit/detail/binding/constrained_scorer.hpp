// Emission scores under constraints on the states.
#pragma once

#include <hmmkit/core/allowed_states.hpp>
#include <hmmkit/detail/kernel/scorer.hpp>

namespace hmmkit::detail {

/// The scores of `base`, with probability zero for the states that `allowed` excludes. Step t of sequence s
/// is step `origins[s] + t * stride` of `allowed`.
template <class Scalar>
class ConstrainedScorer final : public Scorer<Scalar> {
 public:
  ConstrainedScorer(const Scorer<Scalar>& base, const AllowedStates& allowed, const Index* origins,
                    Index stride)
      : Scorer<Scalar>{base}, base_{base}, allowed_{allowed}, origins_{origins}, stride_{stride} {}

  const void* score(const Window& window, bool as_probabilities, Block<Scalar> scores,
                    Scratch& scratch) const override {
    const void* const observations = base_.score(window, as_probabilities, scores, scratch);
    const Scalar excluded_score = as_probabilities ? 0 : -infinity<Scalar>;
    for (Index lane = 0; lane < window.active_count; ++lane) {
      const Index first_step =
          origins_[window.get_chunk(lane).sequence] + window.get_sequence_step(lane) * stride_;
      for (Index k = 0; k < window.step_count; ++k) {
        allowed_.mask_scores(first_step + k * stride_, scores.middle_rows(k * window.width + lane, 1),
                             excluded_score);
      }
    }
    return observations;
  }

 private:
  const Scorer<Scalar>& base_;
  const AllowedStates& allowed_;
  const Index* origins_;
  Index stride_;
};

}  // namespace hmmkit::detail

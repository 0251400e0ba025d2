// Stepwise EM: training on a stream, in which each batch is processed once.
#pragma once

#include <hmmkit/detail/training/online_trainer.hpp>
#include <hmmkit/training/options.hpp>

namespace hmmkit {

/// Members that `BaumWelchOptions` also has are documented there.
struct OnlineOptions {
  /// Update k has the step size k^-decay, the weight of its batch. The model converges for 0.5 < decay <= 1.
  double decay = 0.6;
  /// The minimum step size. A positive value lets the model track nonstationary data.
  double min_share = 0;
  bool stationary = false;
  std::vector<std::vector<Index>> tied{};
  std::vector<Frozen> frozen{};
  Prior prior{};
  double smoothing = weak_smoothing;
  Execution execution{};
};

/// Stores a model and running statistics in constant memory. Copies are independent.
///
/// The starting model counts as pseudo-observations, which each state's observations gradually replace. A
/// state that no longer occurs in the data retains its parameters.
template <LearnableModel M>
  requires ConstantModel<M>
class OnlineEm {
 public:
  using Sum = Total<typename M::Scalar>;

  explicit OnlineEm(M model, const OnlineOptions& options = {})
      : trainer_{std::move(model),
                 {.stationary = options.stationary,
                  .tied = options.tied,
                  .frozen = options.frozen,
                  .prior = options.prior,
                  .smoothing = options.smoothing,
                  .execution = options.execution},
                 options.decay,
                 options.min_share} {
    if (std::isnan(options.decay) || options.decay <= 0 || options.decay > 1)
      detail::throw_error<InvalidOption>("decay is ", options.decay, "; expected 0 < decay <= 1");
    if (std::isnan(options.min_share) || options.min_share < 0 || options.min_share > 1) {
      detail::throw_error<InvalidOption>("min_share is ", options.min_share,
                                         "; expected 0 <= min_share <= 1");
    }
  }

  [[nodiscard]] const M& model() const& { return trainer_.get_model(); }
  [[nodiscard]] M model() const&& { return trainer_.get_model(); }

  /// Trains on the complete sequences in `batch`, and returns their log-likelihood under the model before the
  /// update. Batches are buffered until they total 20 steps per state and dimension. If it throws, the object
  /// is unchanged. Sequence indices in errors are relative to `batch`.
  template <Data D>
  Sum update(const D& batch) {
    return trainer_.add_batch(batch);
  }

  /// Updates the model from the buffered batches, however small. Call it at the end of a stream.
  void flush() { trainer_.flush_pending(); }

 private:
  detail::OnlineTrainer<M> trainer_;
};

}  // namespace hmmkit

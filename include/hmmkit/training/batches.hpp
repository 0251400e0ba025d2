// Out-of-core Baum-Welch: training on data that do not fit in memory.
#pragma once

#include <hmmkit/detail/training/batch_training.hpp>

namespace hmmkit {

/// A range of `Data` that can be iterated repeatedly.
template <class R>
concept BatchRange =
    std::ranges::input_range<R> && Data<std::remove_cvref_t<std::ranges::range_reference_t<R>>>;

/// The result of `baum_welch` on the concatenation of `batches`, with one batch in memory at a time. It
/// iterates over `batches` once to summarize the data, again if a column appears linearly dependent on
/// others, and then once per likelihood evaluation. `options.weights` and `options.labels` must be empty.
template <LearnableModel M, BatchRange R>
[[nodiscard]] Fit<M> baum_welch_batches(const M& model, R&& batches, const BaumWelchOptions& options = {}) {
  if (!options.weights.empty() || options.labels.has_value()) {
    detail::throw_error<InvalidOption>(options.weights.empty() ? "labels" : "weights",
                                       " is set; baum_welch_batches supports neither weights nor labels");
  }
  return detail::train_on_batches(model, batches, options);
}

}  // namespace hmmkit

// Filtering and smoothing: turns the driver's tables into state probabilities for a consumer.
#pragma once

#include <hmmkit/detail/kernel/forward_backward.hpp>
#include <hmmkit/detail/kernel/posteriors.hpp>

namespace hmmkit::detail {

template <class Scalar>
class ProbabilityConsumer : public Consumer {
 public:
  /// `probabilities` is zero in padding. `observations` is what the scorer returned for `window`.
  virtual void consume_probabilities(Index task, const Window& window, Block<const Scalar> probabilities,
                                     const void* observations, Scratch& scratch) = 0;
  /// If `counts_transitions`, where `task` sums them: the storage of `PairSums`, or the sums of
  /// `VaryingWeights`.
  [[nodiscard]] virtual Total<Scalar>* get_transition_sums(Index /*task*/) const { return nullptr; }

  bool counts_transitions = false;
  const Scalar* sequence_weights = nullptr;  // if not null, a factor from 0 to 1 on each sequence's results

 protected:
  ~ProbabilityConsumer() = default;
};

enum class Conditioning { filtered, smoothed };

template <class Scalar>
class ProbabilityAdapter final : public TableConsumer<Scalar> {
 public:
  ProbabilityAdapter(const Problem<Scalar>& problem, Conditioning conditioning,
                     ProbabilityConsumer<Scalar>& consumer)
      : problem_{problem},
        op_{problem.transition.get_operator(Direction::backward, Semiring::sum_product)},
        consumer_{consumer} {
    const bool is_smoothed = conditioning == Conditioning::smoothed;
    assert(is_smoothed || (!consumer.counts_transitions && consumer.sequence_weights == nullptr));
    this->task_result_count = consumer.task_result_count;
    this->forward_tables = {.updated = true};
    this->backward_tables = {.predictions = is_smoothed, .next_updated = consumer.counts_transitions};
    this->sweep_count = is_smoothed ? 3 : 2;
  }

  void set_task_count(Index task_count) override { consumer_.set_task_count(task_count); }
  void begin_task(Index task) override { consumer_.begin_task(task); }

  void consume_tables(Index task, const Window& window, const WindowTables<Scalar>& tables,
                      Scratch& scratch) override {
    Block<Scalar> probabilities = tables.forward.updated.mantissa;
    if (this->backward_tables.predictions) {
      probabilities = smooth_window(task, window, tables, scratch);
    } else {
      normalize_rows(window, tables.forward.updated, scratch);
    }
    consumer_.consume_probabilities(task, window, probabilities, tables.scores.observations, scratch);
  }

 private:
  Block<Scalar> smooth_window(Index task, const Window& window, const WindowTables<Scalar>& tables,
                              Scratch& scratch) const {
    Total<Scalar>* const sums = consumer_.get_transition_sums(task);
    PosteriorTables<Scalar> inputs{tables.forward.updated, tables.backward.predictions, {}};
    PairSums<Scalar> pair_sums;
    if (consumer_.counts_transitions && problem_.varying == nullptr) {
      inputs.next_updated = tables.backward.next_updated;
      pair_sums = PairSums<Scalar>::make_view(sums, problem_.transition);
      apply_sequence_weights(window, inputs.next_updated.mantissa);
    }
    const Block<Scalar> gamma = compute_posteriors<PairTerm::count>(op_, window, inputs, pair_sums, scratch);
    apply_sequence_weights(window, gamma);
    if (consumer_.counts_transitions && problem_.varying != nullptr) {
      problem_.varying->count_transitions(window, gamma, tables.backward.next_updated, sums, scratch);
    }
    return gamma;
  }

  void apply_sequence_weights(const Window& window, Block<Scalar> table) const {
    using P = Pack<Scalar>;
    if (consumer_.sequence_weights == nullptr) return;
    CheckedArray<Scalar, P::width> lane_weights;
    for (Index lane = 0; lane < P::width; ++lane) {
      lane_weights[lane] =
          consumer_.sequence_weights[window.get_chunk(std::min(lane, window.active_count - 1)).sequence];
    }
    const P weights = P::load(lane_weights.data());
    for (Index j = 0; j < table.cols(); ++j) {
      for (Index r = 0; r < table.rows(); r += P::width)
        (P::load(&table(r, j)) * weights).store(&table(r, j));
    }
  }

  const Problem<Scalar>& problem_;
  Operator<Scalar> op_;
  ProbabilityConsumer<Scalar>& consumer_;
};

/// Returns each sequence's log-likelihood. If any is -infinity, the consumer's results are unspecified.
template <class Scalar>
Span<const Total<Scalar>> compute_state_probabilities(const Problem<Scalar>& problem,
                                                      Conditioning conditioning,
                                                      ProbabilityConsumer<Scalar>& consumer) {
  ProbabilityAdapter<Scalar> adapter{problem, conditioning, consumer};
  return run_forward_backward(problem, adapter);
}

}  // namespace hmmkit::detail

// The forward-backward driver. Filtering, smoothing, expected counts, gradients and residuals consume its
// tables.
#pragma once

#include <hmmkit/detail/kernel/solver.hpp>

namespace hmmkit::detail {

/// The tables of one window. Those that were not selected are empty. A consumer may overwrite all of them.
template <class Scalar>
struct WindowTables {
  Scores<Scalar>& scores;
  SumProductTrace<Scalar>& forward;   // `updated` is alpha, and `predictions` alpha without the step's scores
  SumProductTrace<Scalar>& backward;  // `predictions` is beta, and `updated` beta times the scores
};

/// Rounds a count of numbers up to whole cache lines, so that no two tasks write to the same line.
constexpr Index pad_task_results(Index count) { return round_up(count, 8); }

/// Receives results window by window. Different tasks call it concurrently.
class Consumer {
 public:
  virtual void set_task_count(Index /*task_count*/) {}
  /// A task that begins again replaces its earlier results.
  virtual void begin_task(Index /*task*/) {}

  Index task_result_count = 0;  // of the numbers that it sums for each task

 protected:
  Consumer() = default;
  Consumer(const Consumer&) = default;
  Consumer& operator=(const Consumer&) = default;
  ~Consumer() = default;
};

template <class Scalar>
class TableConsumer : public Consumer {
 public:
  virtual void consume_tables(Index task, const Window& window, const WindowTables<Scalar>& tables,
                              Scratch& scratch) = 0;

  TableSelection forward_tables;
  TableSelection backward_tables;  // without `predictions`, there is no backward pass
  Index sweep_count = 3;           // as in `JobCost`

 protected:
  ~TableConsumer() = default;
};

template <class Scalar>
class ForwardBackwardJob final : Job<Scalar> {
  using Sum = Total<Scalar>;
  using ChainPass = Pass<SumProductChains<Scalar>>;

 public:
  ForwardBackwardJob(const Problem<Scalar>& problem, TableConsumer<Scalar>& consumer)
      : problem_{problem}, consumer_{consumer}, solver_{problem, estimate_cost()} {}

  /// Returns each sequence's log-likelihood. If any is -infinity, the consumer's results are unspecified.
  Span<const Sum> run() {
    consumer_.set_task_count(solver_.get_task_count());
    solver_.prepare_inputs(Direction::forward);
    if (has_backward_pass()) solver_.prepare_inputs(Direction::backward);
    solver_.run_job(*this, Direction::forward, has_backward_pass());
    return solver_.sum_sequence_scores();
  }

 private:
  /// What the forward pass stores of a window, in a list from the last window to the first.
  struct StoredWindow {
    Scores<Scalar> scores;  // empty if the backward pass recomputes them
    SumProductTrace<Scalar> trace;
    StoredWindow* previous;
  };

  [[nodiscard]] bool has_backward_pass() const { return consumer_.backward_tables.predictions; }

  /// Whether scoring a window again costs less than loading its scores from beyond the cache.
  [[nodiscard]] bool can_recompute_scores() const {
    return problem_.get_state_count() > max_register_state_count && problem_.scorer.dimension == 1 &&
           (problem_.scorer.has_table || problem_.transition.is_sparse());
  }

  [[nodiscard]] JobCost estimate_cost() const {
    const TableSelection& stored = consumer_.forward_tables;
    const Index table_count =
        (can_recompute_scores() ? 0 : 1) + (stored.predictions ? 1 : 0) + (stored.updated ? 1 : 0);
    return {.table_count = has_backward_pass() ? 2 * table_count : 0,  // mantissas and exponents
            .sweep_count = consumer_.sweep_count,
            .task_result_count = consumer_.task_result_count};
  }

  [[nodiscard]] bool has_task_results() const override { return consumer_.task_result_count > 0; }
  void begin_task(Index task) override { consumer_.begin_task(task); }

  void run_group(Index task, const Group& group, Span<Sum> chunk_scores, Scratch& scratch) override {
    const Index score_bytes =
        group.get_length() * group.width * problem_.get_state_count() * Index{sizeof(Scalar)};
    const bool recomputes_scores =
        has_backward_pass() && can_recompute_scores() && score_bytes > heuristics::max_stored_score_bytes;
    StoredWindow* const last = run_forward_pass(task, group, recomputes_scores, chunk_scores, scratch);
    if (has_backward_pass() && solver_.are_all_possible(chunk_scores))
      run_backward_pass(task, group, recomputes_scores, last, scratch);
  }

  /// Returns the last window for a backward pass, or passes each window to the consumer if there is none.
  StoredWindow* run_forward_pass(Index task, const Group& group, bool discards_scores, Span<Sum> chunk_scores,
                                 Scratch& scratch) {
    StoredWindow* last = nullptr;
    for (ChainPass pass{problem_, group, Direction::forward, solver_.get_boundaries(Direction::forward),
                        chunk_scores, scratch};
         pass.move_to_next_window();) {
      std::optional<Scratch::Scope> scope;
      if (!has_backward_pass()) scope.emplace(scratch);
      const TableSelection& selection = consumer_.forward_tables;
      Scores<Scalar> scores =
          discards_scores ? Scores<Scalar>{} : score_window(problem_, pass.window, pass.chains, scratch);
      SumProductTrace<Scalar> trace =
          discards_scores ? advance_discarding_scores(problem_, pass.window, pass.chains, selection, scratch)
                          : pass.chains.advance(pass.window, scores, selection, scratch);
      if (has_backward_pass()) {
        last = &scratch.make<StoredWindow>(scores, trace, last);
      } else {
        SumProductTrace<Scalar> no_trace;
        consumer_.consume_tables(task, pass.window, {scores, trace, no_trace}, scratch);
      }
    }
    return last;
  }

  void run_backward_pass(Index task, const Group& group, bool recomputes_scores, StoredWindow* stored,
                         Scratch& scratch) {
    for (ChainPass pass{
             problem_, group, Direction::backward, solver_.get_boundaries(Direction::backward), {}, scratch};
         pass.move_to_next_window(); stored = stored->previous) {
      assert(stored != nullptr);
      const Scratch::Scope scope{scratch};
      Scores<Scalar>& scores = stored->scores;
      if (recomputes_scores) scores = score_window(problem_, pass.window, pass.chains, scratch);
      Scalar* const log_factors =
          std::exchange(scores.log_factors, nullptr);  // the scale of beta is not needed
      SumProductTrace<Scalar> trace =
          pass.chains.advance(pass.window, scores, consumer_.backward_tables, scratch);
      scores.log_factors = log_factors;
      consumer_.consume_tables(task, pass.window, {scores, stored->trace, trace}, scratch);
    }
  }

  const Problem<Scalar>& problem_;
  TableConsumer<Scalar>& consumer_;
  Solver<Scalar> solver_;
};

/// As `ForwardBackwardJob::run`.
template <class Scalar>
Span<const Total<Scalar>> run_forward_backward(const Problem<Scalar>& problem,
                                               TableConsumer<Scalar>& consumer) {
  return ForwardBackwardJob<Scalar>{problem, consumer}.run();
}

}  // namespace hmmkit::detail

// The steps that the fixed-lag smoother stores for its backward pass.
#pragma once

#include <cassert>
#include <hmmkit/detail/core/inputs.hpp>
#include <hmmkit/detail/core/span.hpp>
#include <hmmkit/detail/kernel/sum_product_chains.hpp>

namespace hmmkit::detail {

/// A queue of steps: their extended-range scores and alpha, and their inputs. Each column is contiguous in
/// time, so one pack holds either consecutive steps of one chain, or chains that start one step apart.
template <class Scalar>
class LagBuffer {
  using P = Pack<Scalar>;
  using Sum = Total<Scalar>;
  using Ring = ScaledSum<Scalar>;
  static constexpr Index pack_width = P::width;
  static constexpr bool has_rounded_exponents = !std::same_as<Scalar, Sum>;
  // Added at each reallocation, so that a short queue is not compacted at every push.
  static constexpr Index extra_row_count = 4 * pack_width + 1;
  // Limits on a window of the backward pass, so that its tables stay in cache.
  static constexpr Index max_window_entry_count = 4096;
  static constexpr Index max_window_row_count = 256;

 public:
  LagBuffer(Index state_count, Index input_column_count)
      : state_count_{state_count},
        mantissas_(0, (has_rounded_exponents ? 3 : 2) * state_count),
        exponents_(0, 2 * state_count),
        inputs_(0, input_column_count) {}

  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] auto get_inputs() const { return inputs_.middleRows(first_row_, size_); }

  /// Ensures the capacity to stage `step_count` further steps, and one pack of padding.
  void reserve_steps(Index step_count) {
    const Index required_row_count = size_ + step_count + pack_width;
    if (first_row_ + required_row_count <= mantissas_.rows()) return;
    const Index capacity = required_row_count + size_ <= mantissas_.rows()
                               ? mantissas_.rows()
                               : required_row_count + size_ + extra_row_count;
    compact_rows(mantissas_, capacity);
    compact_rows(exponents_, capacity);
    compact_rows(inputs_, capacity);
    first_row_ = 0;
  }

  /// Writes a `window` of the block that follows the last step. `commit_steps` appends it to the queue.
  void stage_window(const Window& window, const Table<Scalar>& scores, const Table<Scalar>& alpha,
                    const Inputs* inputs) {
    assert(inputs != nullptr || inputs_.cols() == 0);
    const Index step = size_ + window.first_step;
    write_as_extended(scores, get_scores(step));
    if constexpr (has_rounded_exponents)
      write_rounded_exponents(get_scores(step).exponent,
                              get_score_exponents(step).middle_rows(0, window.row_count));
    write_as_extended(alpha, get_alpha(step));
    for (Index d = 0; d < inputs_.cols(); ++d)
      inputs->read_column(window.first_step, window.step_count, d, &inputs_(first_row_ + step, d));
  }

  void commit_steps(Index step_count) {
    size_ += step_count;
    assert(first_row_ + size_ + pack_width <= mantissas_.rows());
  }
  void pop_steps(Index step_count) {
    assert(step_count >= 0 && step_count <= size_);
    first_row_ += step_count;
    size_ -= step_count;
  }

  /// Whether some state has a positive probability at the last step, and a positive final weight.
  [[nodiscard]] bool has_possible_end(Span<const Arc<Scalar>> final_arcs) {
    assert(size_ > 0);
    const Block<Sum> exponents = get_alpha(size_ - 1).exponent;
    return std::any_of(final_arcs.begin(), final_arcs.end(), [&](const Arc<Scalar>& arc) {
      return exponents(0, arc.source) > -infinity<Scalar> && arc.log_probability > -infinity<Scalar>;
    });
  }

  /// Writes a row of state probabilities for each of the first `row_count` steps, given the `lag` steps after
  /// it.
  void smooth_lagged_steps(const LoweredTransition<Scalar>& transition, const VaryingWeights<Scalar>* varying,
                           Index row_count, Index lag, Span<Scalar> rows, Scratch& scratch) {
    assert(row_count == 0 || row_count + lag <= size_);
    const Snapshot<Sum> unit_snapshot{state_count_, Semiring::sum_product, scratch};
    unit_snapshot.fill_with_ones();
    const Index chain_count = row_count >= pack_width ? pack_width : 1;
    SumProductChains<Scalar> chains{transition, varying, Direction::backward, chain_count, scratch};
    for (Index row = 0; row < row_count; row += chain_count) {
      chains.load_all_lanes(unit_snapshot);
      run_backward_pass(chains, std::min(row, row_count - chain_count), chain_count, lag + 1, 1, rows,
                        scratch);
    }
  }

  /// Writes a row for every step, given all later steps and the final weights in `final_snapshot`.
  void smooth_all_steps(const LoweredTransition<Scalar>& transition, const VaryingWeights<Scalar>* varying,
                        const Snapshot<Sum>& final_snapshot, Span<Scalar> rows, Scratch& scratch) {
    SumProductChains<Scalar> chains{transition, varying, Direction::backward, 1, scratch};
    chains.load_all_lanes(final_snapshot);
    run_backward_pass(chains, 0, 1, size_, size_, rows, scratch);
  }

 private:
  /// Each matrix has a group of `state_count_` columns for each of these. Only `mantissas_` may have the
  /// last.
  enum ColumnGroup : Index { score_columns, alpha_columns, rounded_exponent_columns };

  /// Moves the queue to row 0 of `matrix`, which grows to `capacity` rows if it has fewer.
  template <class T>
  void compact_rows(Matrix<T>& matrix, Index capacity) const {
    const bool must_grow = capacity > matrix.rows();
    Matrix<T> reallocated;
    if (must_grow) reallocated.setZero(capacity, matrix.cols());
    const Block<T> source{matrix};
    const Block<T> destination{must_grow ? reallocated : matrix};
    for (Index j = 0; size_ > 0 && j < matrix.cols(); ++j)
      std::copy_n(&source(first_row_, j), size_, destination.data(j));
    if (must_grow) matrix.swap(reallocated);
  }

  /// The rows from `step` of the queue to the end of `matrix`.
  template <class T>
  [[nodiscard]] Block<T> get_block(Matrix<T>& matrix, ColumnGroup group, Index step) const {
    const Index row = first_row_ + step;
    return Block<T>{matrix}
        .middle_rows(row, matrix.rows() - row)
        .middle_cols(group * state_count_, state_count_);
  }
  [[nodiscard]] Table<Scalar> get_scores(Index step) {
    return {get_block(mantissas_, score_columns, step), get_block(exponents_, score_columns, step)};
  }
  [[nodiscard]] Table<Scalar> get_alpha(Index step) {
    return {get_block(mantissas_, alpha_columns, step), get_block(exponents_, alpha_columns, step)};
  }

  /// The exponents of the scores as `Scalar`s, starting at `step`. Scaled steps read each one `lag` times.
  [[nodiscard]] Block<Scalar> get_score_exponents(Index step) {
    if constexpr (has_rounded_exponents) {
      return get_block(mantissas_, rounded_exponent_columns, step);
    } else {
      return get_block(exponents_, score_columns, step);
    }
  }

  /// Copies the rows of `window`, which starts at row 0 of `source`. The result is linear-domain if
  /// `rounded_exponents` is not empty and the values are in range for a scaled step.
  HMMKIT_KERNEL static Scores<Scalar> gather_window(const Table<Scalar> source, const Window window,
                                                    const Block<Scalar> rounded_exponents, Scratch& scratch) {
    const Index state_count = source.mantissa.cols();
    const Index source_stride = window.width == 1 ? pack_width : 1;
    Scores<Scalar> scores{.table = {scratch.block<Scalar>(window.row_count, state_count), {}},
                          .scratch = &scratch};
    const bool allows_linear = !rounded_exponents.empty();
    P min_exponent = Scalar{0};
    for (Index j = 0; allows_linear && j < state_count; ++j) {
      for (Index row = 0, source_row = 0; row < window.row_count;
           row += pack_width, source_row += source_stride) {
        const MantissaExponent<P> entry{P::load(&source.mantissa(source_row, j)),
                                        P::load(&rounded_exponents(source_row, j))};
        convert_to_linear(entry.mantissa, entry.exponent).store(&scores.table.mantissa(row, j));
        min_exponent = min(min_exponent, min(exclude_log_zero(entry.exponent), Scalar{0}) *
                                             get_data_indicator<Scalar>(window, row));
      }
    }
    const Scalar min_log_score = (min_exponent.reduce_min() - 1) * std::numbers::ln2_v<Scalar>;
    scores.has_near_underflow_scores = min_log_score < Ring::min_log_score;
    if (allows_linear && min_log_score >= Ring::min_near_underflow_log_score) return scores;
    scores.table.exponent = scratch.block<Sum>(window.row_count, state_count);
    for (Index j = 0; j < state_count; ++j) {
      for (Index row = 0, source_row = 0; row < window.row_count;
           row += pack_width, source_row += source_stride) {
        store_extended(load_extended<P>(source, source_row, j), scores.table, row, j);
      }
    }
    return scores;
  }

  /// Runs the chain in each lane backward over the `length` steps that start at `first_step + lane`, and
  /// writes `rows` for the earliest `output_count` of them.
  void run_backward_pass(SumProductChains<Scalar>& chains, Index first_step, Index chain_count, Index length,
                         Index output_count, Span<Scalar> rows, Scratch& scratch) {
    assert(chain_count == 1 || output_count == 1);  // so the output rows are consecutive steps
    CheckedArray<Chunk, pack_width> chunks;
    for (Index lane = 0; lane < chain_count; ++lane) chunks[lane] = {0, first_step + lane, length};
    const auto get_window = [&](Index begin, Index step_count) {
      return make_window(Span{chunks}.subspan(0, chain_count), chain_count, begin, step_count, pack_width);
    };
    const Index max_step_count =
        std::clamp(max_window_entry_count / state_count_, pack_width, max_window_row_count) / chain_count;
    for (Index end = length; end > 0;) {
      const Scratch::Scope scope{scratch};
      const Index begin = std::max<Index>(end - max_step_count, 0);
      const Index step = first_step + begin;
      const Window window = get_window(begin, end - begin);
      Scores<Scalar> scores = gather_window(get_scores(step), window, get_score_exponents(step), scratch);
      Table<Scalar> beta =
          chains.advance(window, scores, {.predictions = begin < output_count}, scratch).predictions;
      end = begin;
      if (begin >= output_count) continue;
      const Window output_window = get_window(begin, std::min(window.step_count, output_count - begin));
      beta.mantissa = beta.mantissa.middle_rows(0, output_window.row_count);
      make_extended(beta, scratch);
      const Table<Scalar> gamma = gather_window(get_alpha(step), output_window, {}, scratch).table;
      multiply_entries(gamma, beta);
      normalize_rows(output_window, gamma, scratch);
      for (Index row = 0; row < output_window.step_count * chain_count; ++row) {
        for (Index j = 0; j < state_count_; ++j)
          rows[(step + row) * state_count_ + j] = gamma.mantissa(row, j);
      }
    }
  }

  Index state_count_;
  Matrix<Scalar> mantissas_;
  Matrix<Sum> exponents_;
  Matrix<double> inputs_;
  Index first_row_ = 0;
  Index size_ = 0;
};

}  // namespace hmmkit::detail

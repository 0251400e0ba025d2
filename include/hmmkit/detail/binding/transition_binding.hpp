// Transitions that vary with time, bound to the inputs of one call.
#pragma once

#include <hmmkit/core/missing.hpp>
#include <hmmkit/detail/binding/annotations.hpp>
#include <hmmkit/detail/kernel/varying_sweeps.hpp>
#include <hmmkit/detail/transition/traits.hpp>

namespace hmmkit::detail {

template <VaryingTransition T>
class BoundTransition final : public VaryingSweeps<typename T::Scalar> {
  using Scalar = typename T::Scalar;
  using Input = typename T::Input;

 public:
  /// Throws `InvalidData` for the first input that is not valid. In a stream, `prefix_length` steps precede
  /// the data.
  BoundTransition(const T& transition, const SequenceAnnotations& annotations,
                  Span<const Index> sequence_starts, Index prefix_length, Scratch& scratch)
      : VaryingSweeps<Scalar>{transition.get_lowered()},
        transition_{transition},
        inputs_{annotations.inputs},
        origins_{annotations.origins != nullptr ? annotations.origins : sequence_starts.data()},
        sequence_starts_{sequence_starts},
        first_sequence_{annotations.first_sequence},
        prefix_length_{prefix_length},
        ranges_{scratch.take_span(transition.get_input_dimension(), InputRange{})} {
    for (Index d = 0; d < ranges_.size(); ++d) ranges_[d] = check_and_summarize_column(d);
  }

  /// Without inputs, the two columns are the sequence and the step.
  [[nodiscard]] Index get_column_count() const {
    return inputs_ != nullptr ? transition_.get_input_dimension() : 2;
  }
  [[nodiscard]] const InputRange* get_input_ranges() const { return ranges_.data(); }

  /// The inputs of the transitions that `fill_weights` computes. Rows without one get a typical value.
  [[nodiscard]] Block<Input> read_inputs(const Window& window, Direction direction, Scratch& scratch) const {
    const Block<Input> block = scratch.block<Input>(window.row_count, get_column_count());
    double* const values = scratch.take<double>(window.step_count);
    for (Index d = 0; d < block.cols(); ++d) {
      std::fill_n(block.data(d), block.rows(),
                  std::floating_point<Input> ? static_cast<Input>(ranges_[d].centre) : 0);
    }
    for (Index lane = 0; lane < window.active_count; ++lane) {
      const Index sequence = window.get_chunk(lane).sequence;
      const Index step = window.get_sequence_step(lane) + (direction == Direction::forward ? 1 : 0);
      const Index first = std::max(step, get_first_used_step());
      const Index count = std::min(step + window.step_count, get_length(sequence)) - first;
      for (Index d = 0; count > 0 && d < block.cols(); ++d) {
        Input* const output = &block((first - step) * window.width + lane, d);
        if (inputs_ == nullptr) {
          for (Index k = 0; k < count; ++k)
            output[k * window.width] =
                static_cast<Input>(d == 0 ? first_sequence_ + sequence : prefix_length_ + first + k);
        } else {
          inputs_->read_column(origins_[sequence] + first, count, d, values);
          for (Index k = 0; k < count; ++k) output[k * window.width] = static_cast<Input>(values[k]);
        }
      }
    }
    return block;
  }

  bool fill_weights(const Window& window, Direction direction, bool as_probabilities, Block<Scalar> weights,
                    Scratch& scratch) const override {
    const Scratch::Scope scope{scratch};
    try {
      return transition_.compute_weights(read_inputs(window, direction, scratch), as_probabilities, weights);
    } catch (const InvalidModel&) {
      compute_weights_in_order(scratch);
      throw;
    }
  }

 private:
  /// No transition leads into step 0 of a sequence.
  [[nodiscard]] Index get_first_used_step() const { return prefix_length_ > 0 ? 0 : 1; }
  [[nodiscard]] Index get_length(Index sequence) const {
    return sequence_starts_[sequence + 1] - sequence_starts_[sequence];
  }

  void accumulate_pairs(const Window& window, Block<const Scalar> pair_posteriors,
                        Block<Scalar> probabilities, Total<Scalar>* sums, Scratch& scratch) const override {
    const Index arc_count = pair_posteriors.cols();
    transition_.accumulate(read_inputs(window, Direction::forward, scratch), ranges_.data(), pair_posteriors,
                           probabilities, {sums, arc_count, transition_.get_sum_column_count(), arc_count},
                           scratch);
  }

  /// Throws for the first invalid step, so that an error does not depend on how the work was divided.
  HMMKIT_COLD void compute_weights_in_order(Scratch& scratch) const {
    constexpr Index row_count = lane_count<Scalar>;
    const Block<Scalar> weights = scratch.block<Scalar>(row_count, this->pattern.get_weight_count());
    for (Index s = 0; s + 1 < sequence_starts_.size(); ++s) {
      const Chunk chunk{s, 0, get_length(s)};
      for (Index first = 0; first < chunk.length; first += row_count) {
        const Scratch::Scope scope{scratch};
        const Window window =
            make_single_window(chunk, first, std::min(row_count, chunk.length - first), row_count);
        transition_.compute_weights(read_inputs(window, Direction::backward, scratch), true, weights);
      }
    }
  }

  [[nodiscard]] InputRange check_and_summarize_column(Index column) const {
    constexpr Index batch_size = 256;     // the buffer is on the stack
    constexpr Index max_median_size = 9;  // enough for a few outliers not to move the centre
    const Support<double> support = transition_.support(column);
    InputRange range;
    CheckedArray<double, batch_size> values;
    Index median_size = 0;
    for (Index s = 0; s + 1 < sequence_starts_.size(); ++s) {
      for (Index first = get_first_used_step(); first < get_length(s); first += batch_size) {
        const Index count = std::min(batch_size, get_length(s) - first);
        inputs_->read_column(origins_[s] + first, count, column, values.data());
        for (Index k = 0; k < count; ++k) {
          const double value = values[k];
          const bool is_in_range = value >= support.lowest && value <= support.highest;
          if (!is_in_range || (support.whole && value != static_cast<double>(static_cast<Index>(value))))
            reject_input(s, first + k, column, value);
          range = {range.centre, std::min(range.lowest, value), std::max(range.highest, value)};
        }
        if (const Index size = std::min(count, max_median_size);
            std::floating_point<Input> && size > median_size) {
          std::nth_element(values.begin(), values.begin() + size / 2, values.begin() + size);
          range.centre = values[size / 2];
          median_size = size;
        }
      }
    }
    return range;
  }

  [[noreturn]] void reject_input(Index sequence, Index step, Index column, double value) const {
    const Support<double> support = transition_.support(column);
    throw_error<InvalidData>("inputs: sequence ", sequence, ", step ", step,
                             get_column_count() > 1 ? format_text(", column ", column) : "", " is ", value,
                             std::isnan(value) || (support.whole && value == missing)
                                 ? ", but only the first step's input may be missing"
                             : support.whole
                                 ? format_text("; expected an integer from 0 to ", support.highest)
                                 : format_text("; expected a magnitude of at most ", support.highest));
  }

  const T& transition_;
  const Inputs* inputs_;
  const Index* origins_;
  Span<const Index> sequence_starts_;
  Index first_sequence_;
  Index prefix_length_;
  Span<InputRange> ranges_;
};

}  // namespace hmmkit::detail

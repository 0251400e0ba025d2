// A type-erased view of the inputs that transitions depend on.
#pragma once

#include <algorithm>
#include <hmmkit/core/sequences.hpp>
#include <hmmkit/detail/core/span.hpp>
#include <vector>

namespace hmmkit::detail {

/// Has a row for each step of the data. Step indices refer to the concatenation of all sequences.
class Inputs {
 public:
  template <UnannotatedData D>
  explicit Inputs(const D& inputs) {
    for_each_sequence(inputs, [&]<class Element>(const StridedView<Element>& sequence) {
      convert_column_ = convert_column<Element>;
      single_ = {erase_element_type(sequence), step_count_};
      if (Batch<D>) batch_.push_back(single_);
      step_count_ += sequence.step_count;
    });
  }

  /// Throws `InvalidData` unless this has `column_count` columns and matches the data's sequences. `offsets`
  /// has the first step of each sequence, and then the total step count.
  void check_compatible(Index column_count, Span<const Index> offsets) const {
    if (column_count == 0) {
      throw_error<InvalidData>(
          "the data have inputs, but these transitions take none; only a SwitchedTransition or a "
          "LogitTransition does");
    }
    const auto sequences = batch_.empty() ? Span<const InputSequence>{&single_, 1} : Span{batch_};
    for (Index s = 0; s < sequences.size(); ++s) {
      const StridedView<std::byte>& view = sequences[s].view;
      if (view.dimension != column_count && view.step_count > 0) {
        throw_error<InvalidData>("inputs: sequence ", s, " is ", view.step_count, " x ", view.dimension,
                                 ", but the transitions take ", column_count, " columns");
      }
      if (!batch_.empty() && s + 1 < offsets.size() && view.step_count != offsets[s + 1] - offsets[s]) {
        throw_error<InvalidData>("inputs: sequence ", s, " has ", view.step_count,
                                 " steps, but that sequence of the data has ", offsets[s + 1] - offsets[s]);
      }
    }
    if (step_count_ != offsets.back()) {
      throw_error<InvalidData>("inputs has ", step_count_, " steps, but the data have ", offsets.back(),
                               step_count_ + offsets.size() - 1 == offsets.back()
                                   ? "; the first step needs a row too, though it is not used"
                                   : "");
    }
  }

  /// Writes `column` of `count` steps from `first_step` to `output`. The steps must be in one sequence.
  void read_column(Index first_step, Index count, Index column, double* output) const {
    assert(first_step >= 0);
    const auto starts_no_later = [first_step](const InputSequence& candidate) {
      return candidate.first_step <= first_step;
    };
    const InputSequence& sequence =
        batch_.empty() ? single_ : *(std::partition_point(batch_.begin(), batch_.end(), starts_no_later) - 1);
    assert(first_step - sequence.first_step + count <= sequence.view.step_count);
    convert_column_(sequence.view, first_step - sequence.first_step, count, column, output);
  }

 private:
  struct InputSequence {
    StridedView<std::byte> view;
    Index first_step;
  };

  template <class Element>
  static void convert_column(const StridedView<std::byte>& view, Index first_step, Index count, Index column,
                             double* output) {
    using Number = std::conditional_t<std::same_as<Element, char>, unsigned char, Element>;
    const Index stride = view.step_stride;
    const Number* const source =
        reinterpret_cast<const Number*>(view.data) + first_step * stride + column * view.coordinate_stride;
    for (Index k = 0; k < count; ++k) output[k] = static_cast<double>(source[k * stride]);
  }

  InputSequence single_{};  // so that a single sequence does not allocate `batch_`
  std::vector<InputSequence> batch_;
  Index step_count_ = 0;
  void (*convert_column_)(const StridedView<std::byte>&, Index, Index, Index, double*) = nullptr;
};

}  // namespace hmmkit::detail

// Reads windows of the caller's data, of any element type and layout, into validated blocks of one type.
#pragma once

#include <hmmkit/core/sequences.hpp>
#include <hmmkit/detail/binding/copy_window.hpp>
#include <hmmkit/detail/binding/support_check.hpp>
#include <hmmkit/emission/concepts.hpp>

namespace hmmkit::detail {

template <class Observation, int Lanes>
class ObservationReader {
 public:
  /// Throws `InvalidData` unless every sequence has a column for each of `supports`. `history` is null, or
  /// holds the `lookback` steps that precede `data`, most recent first.
  template <Data D>
  ObservationReader(const D& data, std::span<const Support<Observation>> supports, Index lookback,
                    const Observation* history, Scratch& scratch)
      : supports_{supports}, lookback_{lookback}, history_{history} {
    const Index sequence_count = count_data_sequences(data);
    auto* layout = layouts_ = scratch.take<SequenceLayout>(sequence_count);
    Index* offset = scratch.take<Index>(sequence_count + 1);
    offsets_ = {offset, sequence_count + 1};
    *offset = 0;
    for_each_sequence(data, [&]<class Element>(const StridedView<Element>& sequence) {
      if (sequence.dimension != get_dimension() && sequence.step_count > 0) {
        reject_shape(layout - layouts_, sequence.step_count, sequence.dimension);
      }
      *layout++ = {sequence.data, sequence.step_stride, sequence.coordinate_stride};
      offset[1] = offset[0] + sequence.step_count;
      ++offset;
      copy_window_ = copy_window<Element, Lanes, Observation>;
      format_element_ = format_element<Element>;
      if constexpr (std::integral<Element> && sizeof(Element) < sizeof(int) && !std::same_as<Element, bool>) {
        missing_code_ = to_observation<Observation>(missing_as<Element>);
      }
    });
  }

  /// The first step of each sequence, and then the total step count.
  [[nodiscard]] std::span<const Index> get_sequence_offsets() const {
    return {offsets_.begin(), offsets_.end()};
  }

  /// Each row has a step's columns and then those of each lag. Padding rows repeat other rows. Throws
  /// `InvalidData`, naming the first invalid value in all the data.
  [[nodiscard]] Observations<Observation> read_window(const Window& window, Scratch& scratch) const {
    const Block<Observation> block =
        scratch.block<Observation>(window.row_count, get_dimension() * (1 + lookback_));
    bool has_missing = copy_and_validate(window, block.middle_cols(0, get_dimension()), scratch);
    for (Index lag = 1; lag <= lookback_; ++lag)
      has_missing = fill_lag_columns(window, lag, block, scratch) || has_missing;
    return {block, has_missing};
  }

 private:
  [[nodiscard]] Index get_dimension() const { return supports_.size(); }

  /// Returns whether a value is missing.
  bool copy_and_validate(const Window& window, Block<Observation> block, Scratch& scratch) const {
    copy_window_(layouts_, window, block);
    bool has_missing = false;
    for (Index d = 0; d < get_dimension(); ++d) {
      if (is_column_in_support<Lanes>(block.data(d), block.rows(), supports_[d])) continue;
      if (validate_column(block, d, has_missing) < block.rows()) reject_first_invalid_value(scratch);
    }
    return has_missing;
  }

  /// Fills the columns of `lag` with those of `lag - 1`, shifted by one step. Only the window's first step is
  /// read from the data. Returns whether that step has a missing value.
  bool fill_lag_columns(const Window& window, Index lag, Block<Observation> block, Scratch& scratch) const {
    const Scratch::Scope scope{scratch};
    std::array<Chunk, Lanes> lagged_chunks;
    for (Index lane = 0; lane < window.active_count; ++lane) {
      Span{lagged_chunks}[lane] = {window.get_chunk(lane).sequence,
                                   std::max<Index>(window.get_sequence_step(lane) - lag, 0), 1};
    }
    const Block<Observation> first_step = scratch.block<Observation>(Lanes, get_dimension());
    bool has_missing = copy_and_validate(
        {lagged_chunks.data(), window.width, window.active_count, 0, 1, Lanes}, first_step, scratch);
    for (Index d = 0; d < get_dimension(); ++d) {
      Observation* const output = block.data(lag * get_dimension() + d);
      for (Index lane = 0; lane < window.width; ++lane) {
        const Index history_depth = lag - window.get_sequence_step(lane < window.active_count ? lane : 0);
        output[lane] = history_depth <= 0    ? first_step(lane, d)
                       : history_ == nullptr ? missing_as<Observation>
                                             : history_[(history_depth - 1) * get_dimension() + d];
        has_missing = has_missing || is_missing(output[lane]);
      }
      const Index used_row_count = window.step_count * window.width;
      std::copy_n(block.data((lag - 1) * get_dimension() + d), used_row_count - window.width,
                  output + window.width);
      std::fill(output + used_row_count, output + block.rows(), output[0]);
    }
    return has_missing;
  }

  /// Replaces each missing value in column `d` by `missing_as<Observation>`. Returns the first row outside
  /// the support, or the row count.
  [[nodiscard]] Index validate_column(Block<Observation> block, Index d, bool& has_missing) const {
    const Support<Observation> support = supports_[d];
    for (Index r = 0; r < block.rows(); ++r) {
      Observation& value = block(r, d);
      if (value >= support.lowest && value <= support.highest) {
        if (std::floating_point<Observation> && support.whole && value != std::trunc(value)) return r;
        continue;
      }
      if (!is_missing(value) && !(support.whole && (value == missing || value == missing_code_))) return r;
      value = missing_as<Observation>;
      has_missing = true;
    }
    return block.rows();
  }

  /// Scans the data in order, so that the error does not depend on the schedule.
  [[noreturn]] void reject_first_invalid_value(Scratch& scratch) const {
    constexpr Index max_step_count = 256;  // per block; it only bounds the scratch memory
    bool has_missing = false;
    const Block<Observation> buffer = scratch.block<Observation>(max_step_count, get_dimension());
    for (Index s = 0; s + 1 < offsets_.size(); ++s) {
      const Chunk chunk{s, 0, offsets_[s + 1] - offsets_[s]};
      for (Index first_step = 0; first_step < chunk.length; first_step += max_step_count) {
        const Index step_count = std::min(max_step_count, chunk.length - first_step);
        const Block<Observation> block = buffer.middle_rows(0, step_count);
        copy_window_(layouts_, {&chunk, 1, 1, first_step, step_count, step_count}, block);
        std::pair<Index, Index> first_invalid{step_count, 0};  // row and column
        for (Index d = 0; d < get_dimension(); ++d)
          first_invalid = std::min(first_invalid, {validate_column(block, d, has_missing), d});
        const auto [row, column] = first_invalid;
        if (row < step_count) reject_value(s, first_step + row, column);
      }
    }
    throw_error<InvalidData>("the data changed while they were being read");
  }

  template <class Element>
  static std::string format_element(const SequenceLayout& layout, Index step, Index d) {
    const Element value =
        static_cast<const Element*>(layout.data)[step * layout.step_stride + d * layout.coordinate_stride];
    if constexpr (std::same_as<Element, char>) return format_text(to_observation<int>(value));
    return format_text(+value);
  }

  [[noreturn]] void reject_value(Index sequence_index, Index step, Index d) const {
    throw_error<InvalidData>("data: sequence ", sequence_index, ", step ", step,
                             get_dimension() > 1 ? format_text(", column ", d) : "", " is ",
                             format_element_(layouts_[sequence_index], step, d), ", but the emission takes ",
                             describe_support(supports_[d]));
  }

  [[noreturn]] void reject_shape(Index sequence_index, Index row_count, Index column_count) const {
    throw_error<InvalidData>(
        "data: sequence ", sequence_index, " is ", row_count, " x ", column_count,
        ", but the emission has dimension ", get_dimension(),
        row_count == get_dimension() ? "; the data look transposed: a row is a step" : "");
  }

  Span<const Support<Observation>> supports_;
  Index lookback_;
  const Observation* history_;
  SequenceLayout* layouts_;
  Span<const Index> offsets_;
  void (*copy_window_)(const SequenceLayout*, const Window&, Block<Observation>) = nullptr;
  std::string (*format_element_)(const SequenceLayout&, Index, Index) = nullptr;
  Observation missing_code_ = missing_as<Observation>;  // `missing_as` of an 8-bit or 16-bit type, converted
};

}  // namespace hmmkit::detail

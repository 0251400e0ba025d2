// Copies a window of the caller's data, of any element type and layout, into a block of observations.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <hmmkit/detail/core/observation.hpp>
#include <hmmkit/detail/kernel/window.hpp>
#include <hmmkit/detail/simd/transpose.hpp>

namespace hmmkit::detail {

/// The address and strides of one sequence, with the element type erased. The strides count elements.
struct SequenceLayout {
  const void* data;
  Index step_stride;
  Index coordinate_stride;
};

/// The number of one-byte columns that `copy_byte_rows` loads at once.
inline constexpr int byte_columns_per_word = sizeof(std::uint32_t);

/// For contiguous rows of one-byte elements, such as flags. `get_address(lane, d)` is the address of column d
/// at the window's first step.
template <class Element, int Lanes, class Observation, class GetAddress>
HMMKIT_INLINE void copy_byte_rows(const GetAddress& get_address, Index active_lane_count, Index stride,
                                  Index step_count, const Block<Observation>& block) {
  constexpr int word_size = byte_columns_per_word;
  assert(block.cols() >= word_size);
  for (Index end = word_size; end < block.cols() + word_size; end += word_size) {
    const Index d = std::min(end, block.cols()) - word_size;
    std::array<const Element*, Lanes> sources;
    for (Index lane = 0; lane < Lanes; ++lane)
      Span{sources}[lane] = get_address(lane < active_lane_count ? lane : 0, d);
    for (Index k = 0; k < step_count; ++k) {
      std::array<std::uint32_t, Lanes> words;
      for_each_unrolled<Lanes>([&](std::size_t lane) HMMKIT_LAMBDA {
        std::memcpy(&words[lane], sources[lane] + k * stride, word_size);
      });
      for_each_unrolled<word_size>([&](std::size_t byte) HMMKIT_LAMBDA {
        const std::size_t shift =
            8 * (std::endian::native == std::endian::little ? byte : word_size - 1 - byte);
        store_generated<Lanes>(
            &block(k * Lanes, d + static_cast<Index>(byte)), [&](std::size_t lane) HMMKIT_LAMBDA {
              return to_observation<Observation>(static_cast<Element>(words[lane] >> shift & 0xff));
            });
      });
    }
  }
}

/// `layouts` has an entry for each sequence. Padding rows of `block` repeat other rows.
template <class Element, int Lanes, class Observation>
HMMKIT_KERNEL void copy_window(const SequenceLayout* layouts, const Window& window,
                               const Block<Observation> block) {
  assert(window.step_count * window.width <= block.rows());
  const auto get_layout = [&](Index lane) -> const SequenceLayout& {
    return layouts[window.get_chunk(lane).sequence];
  };
  const auto get_address = [&](Index lane, Index d) HMMKIT_LAMBDA {
    const SequenceLayout& layout = get_layout(lane);
    return static_cast<const Element*>(layout.data) + window.get_sequence_step(lane) * layout.step_stride +
           d * layout.coordinate_stride;
  };
  const Index stride = get_layout(0).step_stride;
  const Index step_count = window.step_count;
  const Index width = window.width;
  bool has_equal_strides = true;
  for (Index lane = 1; lane < window.active_count; ++lane) {
    has_equal_strides = has_equal_strides && get_layout(lane).step_stride == stride &&
                        get_layout(lane).coordinate_stride == get_layout(0).coordinate_stride;
  }
  const bool is_lockstep = has_equal_strides && width == Lanes;
  if constexpr (std::same_as<Element, Observation> && is_vectorized<Observation>) {
    // Contiguous rows are read in memory order, and transposed in registers.
    if (has_equal_strides && block.cols() >= register_width<Observation> &&
        get_layout(0).coordinate_stride == 1 && block.rows() % Lanes == 0) {
      std::array<const Element*, Lanes> sources;
      for (Index lane = 0; lane < width; ++lane)
        Span{sources}[lane] = get_address(lane < window.active_count ? lane : 0, 0);
      const int lane_bits = std::countr_zero(static_cast<unsigned>(width));
      return gather_rows(
          [=, first_rows = sources.data()](Index r) {
            return first_rows[r & (width - 1)] + std::min(r >> lane_bits, step_count - 1) * stride;
          },
          block);
    }
  }
  if constexpr (sizeof(Element) == 1) {
    bool has_byte_rows = is_lockstep && block.cols() >= byte_columns_per_word;
    for (Index lane = 0; lane < window.active_count; ++lane)
      has_byte_rows = has_byte_rows && get_layout(lane).coordinate_stride == 1;
    if (has_byte_rows)
      return copy_byte_rows<Element, Lanes>(get_address, window.active_count, stride, step_count, block);
  }

  for (Index d = 0; d < block.cols(); ++d) {
    Observation* const output = block.data(d);
    if (is_lockstep) {
      std::array<const Element*, Lanes> sources;
      for (Index lane = 0; lane < Lanes; ++lane)
        Span{sources}[lane] = get_address(lane < window.active_count ? lane : 0, d);
      for (Index k = 0; k < step_count; ++k) {
        store_generated<Lanes>(output + k * Lanes, [&](std::size_t lane) HMMKIT_LAMBDA {
          return to_observation<Observation>(sources[lane][k * stride]);
        });
      }
      continue;
    }
    for (Index lane = 0; lane < width; ++lane) {
      const Index source_lane = lane < window.active_count ? lane : 0;
      const Element* const source = get_address(source_lane, d);
      const Index source_stride = get_layout(source_lane).step_stride;
      for (Index k = 0; k < step_count; ++k)
        output[k * width + lane] = to_observation<Observation>(source[k * source_stride]);
    }
    for (Index r = step_count * width; r < block.rows(); ++r) output[r] = output[0];
  }
}

}  // namespace hmmkit::detail

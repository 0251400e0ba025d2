// Adapts the argument of a single push to the sequence interface, without a copy.
#pragma once

#include <hmmkit/streaming/steps.hpp>

namespace hmmkit::detail {

/// Views `values` as a sequence of one step. Throws `InvalidData`, which cites `name`, unless it has
/// `dimension` entries.
template <StepValues T>
auto make_step_view(const T& values, const char* name, Index dimension) {
  const auto map_row = [&]<class Element>(const Element* data, Index size, Index stride) {
    if (size != dimension) {
      throw_error<InvalidData>(name, " has ", size, " values, not ", dimension,
                               size > dimension ? "; push_block takes several steps" : "");
    }
    using Row = Eigen::Matrix<Element, 1, Eigen::Dynamic>;
    return Eigen::Map<const Row, Eigen::Unaligned, Eigen::InnerStride<>>{data, size,
                                                                         Eigen::InnerStride<>{stride}};
  };
  if constexpr (std::is_arithmetic_v<T>) {
    return map_row(&values, 1, 1);
  } else {
    const auto view = make_strided_view(values);
    if (view.step_count > 1 && view.dimension > 1) {
      throw_error<InvalidData>(name, " is ", view.step_count, " x ", view.dimension,
                               ", not a vector; push_block takes several steps");
    }
    return map_row(view.data, view.step_count * view.dimension,
                   view.dimension == 1 ? view.step_stride : view.coordinate_stride);
  }
}

}  // namespace hmmkit::detail

// One sequence of numbers, from a contiguous range or an Eigen expression, as a pointer and strides.
#pragma once

#include <cstddef>
#include <hmmkit/detail/core/eigen_views.hpp>
#include <ranges>

namespace hmmkit::detail {

template <class T>
concept EigenData =
    std::derived_from<T, Eigen::EigenBase<T>> || requires(const T& data) { data.derived().rowStride(); };

template <class T>
concept StridedMatrix = EigenData<T> && std::is_arithmetic_v<typename T::Scalar> && has_valid_strides<T>();

template <class T>
concept NumberRange =
    !EigenData<T> && std::ranges::contiguous_range<const T> && std::ranges::sized_range<const T> &&
    std::is_arithmetic_v<std::ranges::range_value_t<T>>;

/// Whether `make_strided_view()` accepts a `T`.
template <class T>
concept HasStridedView = StridedMatrix<std::remove_cvref_t<T>> || NumberRange<std::remove_cvref_t<T>>;

/// Whether the elements outlive an argument of type `T&&`: it is an lvalue, or itself a view.
template <class T, class Value = std::remove_cvref_t<T>>
concept Borrowed =
    std::is_lvalue_reference_v<T> || (NumberRange<Value> && std::ranges::borrowed_range<Value>) ||
    (StridedMatrix<Value> && !std::derived_from<Value, Eigen::PlainObjectBase<Value>>);

/// Coordinate d of step t is `data[t * step_stride + d * coordinate_stride]`.
template <class T>
struct StridedView {
  using Element = T;

  const T* data;
  Index step_count;
  Index dimension;
  Index step_stride;
  Index coordinate_stride;
};

template <StridedMatrix T>
StridedView<std::remove_const_t<typename T::Scalar>> make_strided_view(const T& matrix) {
  return {matrix.data(), matrix.rows(), matrix.cols(), matrix.rowStride(), matrix.colStride()};
}

template <NumberRange T>
StridedView<std::ranges::range_value_t<T>> make_strided_view(const T& range) {
  return {std::ranges::data(range), static_cast<Index>(std::ranges::size(range)), 1, 1, 1};
}

/// The strides of the result still count elements of type `T`, not bytes.
template <class T>
StridedView<std::byte> erase_element_type(const StridedView<T>& view) {
  return {reinterpret_cast<const std::byte*>(view.data), view.step_count, view.dimension, view.step_stride,
          view.coordinate_stride};
}

template <class T>
using ElementOf =
    typename decltype(make_strided_view(std::declval<const std::remove_cvref_t<T>&>()))::Element;

}  // namespace hmmkit::detail

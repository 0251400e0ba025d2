// Distinguishes the types that satisfy `Data`, and iterates over the sequences of any of them.
#pragma once

#include <hmmkit/detail/core/c_strings.hpp>
#include <hmmkit/detail/core/strided_view.hpp>

namespace hmmkit::detail {

/// Specialised for `Sequences`, and for other views with its `size` and `for_each`.
template <class T>
inline constexpr bool is_sequences = false;

/// A range of separate sequences.
template <class T>
concept SequenceRange = !EigenData<T> && std::ranges::forward_range<const T> &&
                        NoCString<std::ranges::range_reference_t<const T>> &&
                        HasStridedView<std::ranges::range_reference_t<const T>> &&
                        Borrowed<std::ranges::range_reference_t<const T>>;

/// Specialised for `Annotated`, as the type of the innermost data.
template <class T>
struct RemoveAnnotations : std::type_identity<T> {};
template <class T>
using WithoutAnnotations = typename RemoveAnnotations<T>::type;
template <class T>
concept IsAnnotated = !std::same_as<T, WithoutAnnotations<T>>;

template <class D>
Index count_data_sequences(const D& data) {
  if constexpr (IsAnnotated<D>) {
    return count_data_sequences(data.data);
  } else if constexpr (HasStridedView<D>) {
    return 1;
  } else if constexpr (is_sequences<D>) {
    return data.size();
  } else {
    return static_cast<Index>(std::ranges::distance(data));
  }
}

/// Calls `visit` with the `StridedView` of each sequence of `data`.
template <class D, class Visit>
void for_each_sequence(const D& data, const Visit& visit) {
  if constexpr (IsAnnotated<D>) {
    for_each_sequence(data.data, visit);
  } else if constexpr (HasStridedView<D>) {
    visit(make_strided_view(data));
  } else if constexpr (is_sequences<D>) {
    data.for_each(visit);
  } else {
    for (const auto& sequence : data) visit(make_strided_view(sequence));
  }
}

}  // namespace hmmkit::detail

// The types that are accepted as data. All are read in place.
#pragma once

#include <hmmkit/core/error.hpp>
#include <hmmkit/detail/core/data_traits.hpp>
#include <span>
#include <utility>

namespace hmmkit {

/// One sequence: a contiguous range of numbers, or an Eigen matrix, map or block with a row per step.
template <class T>
concept Sequence = detail::NoCString<T> && detail::HasStridedView<T>;

/// A view of several concatenated sequences. `data` and `lengths` must outlive it.
template <class Element, std::integral Length>
class Sequences {
 public:
  /// Throws `InvalidData` unless `lengths` sums to the number of steps in `data`.
  template <Sequence Data, Sequence Lengths>
    requires detail::Borrowed<Data> && detail::Borrowed<Lengths>
  Sequences(Data&& data, Lengths&& lengths)
      : data_{detail::make_strided_view(data)}, lengths_{detail::make_strided_view(lengths)} {
    if (lengths_.dimension != 1) {
      detail::throw_error<InvalidData>("lengths has ", lengths_.dimension, " columns, not 1");
    }
    for_each([](const auto&) {});
  }

  [[nodiscard]] Index size() const { return lengths_.step_count; }

  /// Calls `visit` with a view of each sequence.
  template <class Visit>
  void for_each(const Visit& visit) const {
    Index first_step = 0;
    for (Index s = 0; s < size(); ++s) {
      const auto length = static_cast<Index>(lengths_.data[s * lengths_.step_stride]);
      if (length < 0 || length > data_.step_count - first_step) reject_lengths();
      detail::StridedView<Element> sequence = data_;
      sequence.data += length > 0 ? first_step * data_.step_stride : 0;
      sequence.step_count = length;
      visit(sequence);
      first_step += length;
    }
    if (first_step != data_.step_count) reject_lengths();
  }

 private:
  [[noreturn]] void reject_lengths() const {
    long double sum = 0;
    for (Index s = 0; s < size(); ++s) {
      const auto length = +lengths_.data[s * lengths_.step_stride];
      if (std::cmp_less(length, 0))
        detail::throw_error<InvalidData>("lengths[", s, "] is ", length, ", below 0");
      sum += static_cast<long double>(length);
    }
    detail::throw_error<InvalidData>(
        "lengths add up to ", sum, ", but the data have ", data_.step_count, " steps",
        sum == static_cast<long double>(data_.dimension) ? "; the data look transposed: a row is a step"
                                                         : "");
  }

  detail::StridedView<Element> data_;
  detail::StridedView<Length> lengths_;
};

template <Sequence Data, Sequence Lengths>
Sequences(Data&&, Lengths&&) -> Sequences<detail::ElementOf<Data>, detail::ElementOf<Lengths>>;

template <class Element, class Length>
inline constexpr bool detail::is_sequences<Sequences<Element, Length>> = true;

/// Several sequences: `Sequences`, or a range of separate ones.
template <class T>
concept Batch = detail::is_sequences<detail::WithoutAnnotations<T>> ||
                detail::SequenceRange<detail::WithoutAnnotations<T>>;

/// One sequence or several, optionally wrapped by `constrained` or `with_inputs`.
template <class T>
concept Data = detail::NoCString<T> && (Sequence<detail::WithoutAnnotations<T>> || Batch<T>);

/// Data without constraints or inputs. Labels and inputs must themselves satisfy this.
template <class T>
concept UnannotatedData = Data<T> && !detail::IsAnnotated<T>;

}  // namespace hmmkit

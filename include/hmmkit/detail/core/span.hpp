// A view and two containers that take a signed index, and assert its bounds unless NDEBUG is set.
#pragma once

#include <array>
#include <cassert>
#include <hmmkit/core/types.hpp>
#include <iterator>
#include <vector>

namespace hmmkit::detail {

/// As `std::span`. `Span{container}[index]` is a checked access to any contiguous container.
template <class T>
class Span {
 public:
  Span() = default;
  Span(T* data, Index size) : data_{data}, size_{size} {}
  template <class Container>
    requires requires(Container& container) {
      requires std::convertible_to<std::remove_pointer_t<decltype(container.data())>(*)[], T(*)[]>;
      container.size();
    }
  Span(Container&& container) : Span{container.data(), static_cast<Index>(container.size())} {}

  [[nodiscard]] T* data() const { return data_; }
  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] T* begin() const { return data_; }
  [[nodiscard]] T* end() const { return data_ + size_; }
  [[nodiscard]] T& front() const { return (*this)[0]; }
  [[nodiscard]] T& back() const { return (*this)[size_ - 1]; }

  T& operator[](Index index) const {
    assert(index >= 0 && index < size_);
    return data_[index];
  }
  [[nodiscard]] Span subspan(Index first, Index count) const {
    assert(first >= 0 && count >= 0 && first + count <= size_);
    return {data_ + first, count};
  }

 private:
  T* data_ = nullptr;
  Index size_ = 0;
};

template <class Container>
Span(Container&& container) -> Span<std::remove_pointer_t<decltype(container.data())>>;

template <class T>
struct CheckedVector : std::vector<T> {
  CheckedVector() = default;
  explicit CheckedVector(Index size) : std::vector<T>(static_cast<std::size_t>(size)) {}
  CheckedVector(Index size, const T& value) : std::vector<T>(static_cast<std::size_t>(size), value) {}
  CheckedVector(std::vector<T> elements) : std::vector<T>(std::move(elements)) {}

  T& operator[](Index index) { return Span{*this}[index]; }
  const T& operator[](Index index) const { return Span{*this}[index]; }
};

template <class T, Index Size>
struct CheckedArray : std::array<T, static_cast<std::size_t>(Size)> {
  T& operator[](Index index) { return Span{*this}[index]; }
  const T& operator[](Index index) const { return Span{*this}[index]; }
};

}  // namespace hmmkit::detail

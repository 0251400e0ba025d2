// Rejects C strings as data at compile time: their type does not say whether a final null is an observation.
#pragma once

#include <hmmkit/detail/core/strided_view.hpp>

namespace hmmkit::detail {

template <class T>
concept Character = std::same_as<T, char> || std::same_as<T, wchar_t> || std::same_as<T, char8_t> ||
                    std::same_as<T, char16_t> || std::same_as<T, char32_t>;

/// A built-in array of characters, or a pointer to one.
template <class T>
concept CString =
    std::is_pointer_v<std::decay_t<T>> && Character<std::remove_cv_t<std::remove_pointer_t<std::decay_t<T>>>>;

/// A `CString`, or a range of them.
template <class T>
concept CStringData =
    CString<T> || (!EigenData<std::remove_cvref_t<T>> && CString<std::ranges::range_value_t<T>>);

/// Returns `condition`. In a constraint that fails, compilers print the call, and thereby the message.
constexpr bool require_that(bool condition, const char* /*message*/) { return condition; }

/// Must be the first term of a conjunction: GCC does not explain the terms of a disjunction.
template <class T>
concept NoCString =
    require_that(!CStringData<T>, "char array: pass a std::string_view for text, or a std::span for codes");

}  // namespace hmmkit::detail

// Normalises the text of a cell for comparison and parsing. Output always uses the original text.
#pragma once

#include <locale.h>
#include <utf8.h>
#include <wctype.h>

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <span>
#include <string>
#include <string_view>

#include "text.hpp"

namespace examples {

inline constexpr std::string_view decimal_digits = "0123456789";

/// Returns `text` trimmed and in lower case, with Unicode spaces, dashes, apostrophes and full-width forms
/// replaced by their ASCII equivalents.
inline std::string normalise_text(std::string_view text) {
  if (std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; })) {
    return lower_case(std::string{trimmed(text)});
  }
  static const locale_t unicode_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  std::string result;
  for (char32_t code : utf8::utf8to32(utf8::replace_invalid(text))) {
    if (code == U'\u00A0' || code == U'\u2009' || code == U'\u202F' || code == U'\u3000') code = ' ';
    if (code == U'−' || code == U'–' || code == U'—') code = '-';
    if (code == U'’') code = '\'';
    if (code >= U'！' && code <= U'～') code -= U'！' - U'!';
    if (unicode_locale != nullptr)
      code = static_cast<char32_t>(towlower_l(static_cast<wint_t>(code), unicode_locale));
    utf8::append(code, std::back_inserter(result));
  }
  return lower_case(std::string{trimmed(result)});
}

inline bool is_blank(std::string_view text) { return normalise_text(text).empty(); }

inline bool is_one_of(std::string_view word, std::span<const std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

/// Counts the maximal runs of digits: 3 in "2024-01-31".
inline std::size_t count_digit_runs(std::string_view text) {
  std::size_t run_count = 0;
  for (std::size_t index = 0; (index = text.find_first_of(decimal_digits, index)) != std::string_view::npos;
       ++run_count) {
    index = text.find_first_not_of(decimal_digits, index);
  }
  return run_count;
}

/// Formats the first 30 cells for a message.
inline std::string list_cells(std::span<const std::string> cells) {
  constexpr std::size_t max_count = 30;
  std::string list;
  for (const std::string& cell : cells.first(std::min(cells.size(), max_count))) {
    list += (list.empty() ? "" : ", ") + in_quotes(cell);
  }
  return cells.size() > max_count ? list + ", ..." : list;
}

}  // namespace examples

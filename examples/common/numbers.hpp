// Parses numbers as spreadsheets format them.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "cell_text.hpp"
#include "text.hpp"

namespace examples {

inline bool is_missing_value(std::string_view text) {
  static constexpr auto spellings = std::to_array<std::string_view>(
      {"",       "na",  "n/a",  "n.a.", "#n/a",    "#na", "<na>", "nan",  "-nan", "null",
       "(null)", "\\n", "none", "nil",  "missing", "nd",  "n/d",  "n.d.", "k.a.", "#nv",
       ".",      "..",  "...",  "…",    "-",       "--",  "---",  "?"});
  return is_one_of(normalise_text(text), spellings);
}

/// The value of a text under each decimal separator. "1,322" has two values, "1,5" one, and "abc" none.
struct Number {
  std::optional<double> with_point;
  std::optional<double> with_comma;
  std::string_view unit;  ///< a percent or currency sign, which does not scale the value

  bool is_valid() const { return with_point || with_comma; }
  bool is_ambiguous() const { return with_point && with_comma && with_point != with_comma; }
  std::optional<double> get_value(char decimal_separator) const {
    return decimal_separator == ',' ? with_comma : with_point;
  }
};

/// Parses an unsigned number. Digit groups have 3 digits, or 2 before the last group (12,34,567).
inline std::optional<double> parse_magnitude(std::string text, char decimal_separator) {
  const std::string_view integer = std::string_view{text}.substr(0, text.find(decimal_separator));
  if (const std::size_t first = integer.find_first_of(".,' "); first != std::string_view::npos) {
    const char group_separator = integer[first];
    if (first == 0 || first > 3 || text.front() == '0' || text.find('e') != std::string::npos ||
        text.find(group_separator, integer.size()) != std::string::npos) {
      return std::nullopt;
    }
    for (std::size_t begin = first, end = 0; begin < integer.size(); begin = end) {
      end = std::min(integer.find(group_separator, begin + 1), integer.size());
      const std::size_t digit_count = end - begin - 1;
      const bool is_indian_group = digit_count == 2 && group_separator == ',' && end < integer.size();
      if (digit_count != 3 && !is_indian_group) return std::nullopt;
    }
    std::erase(text, group_separator);
  }
  if (text.find_first_of("+-") == 0 || text.find(decimal_separator == ',' ? '.' : ',') != std::string::npos)
    return std::nullopt;
  std::ranges::replace(text, ',', '.');
  return to_number<double>(text);
}

/// Accepts one sign (leading, a trailing minus, or accounting parentheses) and one unit, nested in any order.
inline Number parse_number(std::string_view cell) {
  static constexpr auto units =
      std::to_array<std::string_view>({"%", "‰", "us$", "r$", "$", "€", "£", "¥", "￥", "₹", "₩", "₽", "₺",
                                       "usd", "eur", "gbp", "chf", "kr", "zł"});
  const std::string normalised = normalise_text(cell);
  std::string_view text = normalised;
  const auto remove_affixes = [&](std::string_view prefix, std::string_view suffix) {
    if (!text.starts_with(prefix) || !text.substr(prefix.size()).ends_with(suffix)) return false;
    text = trimmed(text.substr(prefix.size(), text.size() - prefix.size() - suffix.size()));
    return true;
  };
  const auto remove_minus = [&] {
    return remove_affixes("-", "") || remove_affixes("", "-") || remove_affixes("(", ")");
  };
  bool is_negative = remove_minus();
  const bool has_sign = is_negative || remove_affixes("+", "");
  Number number;
  const bool may_have_unit =
      text.find_first_of(decimal_digits) != 0 || text.back() < '0' || text.back() > '9';
  for (const std::string_view unit : units) {
    if (may_have_unit && number.unit.empty() && (remove_affixes(unit, "") || remove_affixes("", unit)))
      number.unit = unit;
  }
  if (!has_sign) is_negative = remove_minus();
  if (!has_sign && !is_negative) remove_affixes("+", "");
  if (text.empty() && !number.unit.empty() && normalised.find('-') != std::string::npos)
    text = "0";  // accounting: "$ -"
  number.with_point = parse_magnitude(std::string{text}, '.');
  number.with_comma = parse_magnitude(std::string{text}, ',');
  if (is_negative && number.with_point) number.with_point = -*number.with_point;
  if (is_negative && number.with_comma) number.with_comma = -*number.with_comma;
  return number;
}

inline bool is_number(std::string_view cell) { return parse_number(cell).is_valid(); }

}  // namespace examples

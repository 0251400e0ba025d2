// Escapes text that a spreadsheet would evaluate as a formula.
#pragma once

#include <algorithm>
#include <cstddef>
#include <initializer_list>
#include <string>
#include <string_view>

namespace examples {

/// True for a number without its sign, in any locale: digits, grouping and decimal separators, an exponent,
/// and percent or currency signs. Such text contains no function name, cell reference or operator.
inline bool is_unsigned_number(std::string_view text) {
  std::string digits(text.substr(0, text.find_last_not_of(" \t") + 1));
  for (const std::string_view symbol : {"$", "€", "£", "¥", "₹", "’", "\u00A0", "\u202F", "\u2009"}) {
    for (std::size_t index = 0; (index = digits.find(symbol, index)) != std::string::npos;) {
      std::fill_n(&digits[index], symbol.size(), ' ');
    }
  }
  if (digits.ends_with('%')) digits.pop_back();
  const std::size_t mantissa_size = std::min(digits.find_first_not_of("0123456789.,' "), digits.size());
  if (digits.find_first_of("0123456789") >= mantissa_size) return false;
  std::string_view exponent = std::string_view{digits}.substr(mantissa_size);
  if (exponent.empty()) return true;
  if (exponent.find_first_of("eE") != 0) return false;
  exponent.remove_prefix(exponent.find_first_of("+-") == 1 ? 2 : 1);
  return !exponent.empty() && exponent.find_first_not_of("0123456789") == std::string_view::npos;
}

/// Prefixes an apostrophe if `text` starts with =, +, - or @, after any whitespace, which some importers
/// trim. Signed numbers (-1.25%) and operators without an operand (-, --) are returned unchanged.
inline std::string escape_formula(std::string_view text) {
  const std::string_view body = text.substr(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
  const bool has_operand = body.find_first_not_of("=+-@ \t\r\n") != std::string_view::npos;
  const bool is_formula =
      has_operand && (body.find_first_of("=@") == 0 ||
                      (body.find_first_of("+-") == 0 && !is_unsigned_number(body.substr(1))));
  return (is_formula ? "'" : "") + std::string{text};
}

}  // namespace examples

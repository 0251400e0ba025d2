// The state that parsing and reading one file share: its name for error messages, and its memory limit.
#pragma once

#include <algorithm>
#include <hmmkit/io/invalid_file.hpp>
#include <string_view>

namespace hmmkit::detail {

/// Limits on the text that an error message quotes, so that it stays within a few lines.
inline constexpr std::size_t max_value_excerpt_length = 40;
inline constexpr std::size_t max_parser_excerpt_length = 160;
inline constexpr std::size_t max_key_list_excerpt_length = 200;

/// `text` for an error message: truncated, and with only printable ASCII, which no terminal interprets.
inline std::string make_excerpt(std::string_view text, std::size_t max_length = max_value_excerpt_length) {
  std::string result{text.substr(0, max_length)};
  std::ranges::replace_if(result, [](char c) { return c < ' ' || c > '~'; }, '?');
  return text.size() > max_length ? result + "..." : result;
}

struct ReadContext {
  std::string source_name;
  std::size_t max_bytes;
  int precision = std::numeric_limits<double>::digits;  // significand bits of the file's scalar type
  double used_bytes = 0;

  template <class... Parts>
  [[noreturn]] void reject_line(Index line, const Parts&... parts) const {
    throw_error<InvalidFile>(source_name, ", line ", line, ": ", parts...);
  }

  /// Throws if the total exceeds `max_bytes`.
  void add_used_bytes(Index line, double byte_count) {
    used_bytes += byte_count;
    if (used_bytes <= static_cast<double>(max_bytes)) return;
    reject_line(line, "the model takes more than ", max_bytes, " bytes of memory, the limit in max_bytes");
  }
};

}  // namespace hmmkit::detail

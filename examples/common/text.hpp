// Reads UTF-8 text line by line, and takes lines apart.
#pragma once

#include <utf8.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <optional>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

namespace examples {

inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

/// Throws a message made of these parts.
[[noreturn]] void fail(const auto&... parts) {
  std::ostringstream message;
  (message << ... << parts);
  throw std::runtime_error(message.str());
}

/// The user's text as a message shows it: in quotes, cut short, and without control characters.
inline std::string in_quotes(std::string_view text) {
  constexpr std::size_t most = 120;
  std::string shown(text.substr(0, most));
  shown.resize(std::min(shown.size(), utf8::find_invalid(shown)));
  std::ranges::replace_if(shown, [](unsigned char byte) { return std::iscntrl(byte) != 0; }, ' ');
  return '"' + shown + (shown.size() < text.size() ? "...\"" : "\"");
}

inline std::string counted(std::size_t count, const std::string& noun) {
  return std::to_string(count) + ' ' + noun + (count == 1 ? "" : "s");
}

inline std::string lower_case(std::string text) {
  for (char& letter : text) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return text;
}

inline std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

/// The trimmed parts between any of the separators. Empty ones are left out.
inline std::vector<std::string_view> split(std::string_view text, std::string_view separators = " \t") {
  std::vector<std::string_view> parts;
  for (std::size_t begin = 0, end = 0; begin < text.size(); begin = end + 1) {
    end = std::min(text.find_first_of(separators, begin), text.size());
    if (const auto part = trimmed(text.substr(begin, end - begin)); !part.empty()) parts.push_back(part);
  }
  return parts;
}

/// Returns nullopt unless all of `text` is a finite decimal number in the range of `Number`.
template <class Number>
std::optional<Number> to_number(std::string_view text) {
  if constexpr (std::floating_point<Number>) {  // libc++ 19 has no floating-point from_chars
    if (text.empty() || text.find_first_not_of("0123456789+-.eE") != std::string_view::npos)
      return std::nullopt;
    const std::string terminated{text};
    char* end = nullptr;
    const auto number = static_cast<Number>(std::strtod(terminated.c_str(), &end));
    return *end == '\0' && std::isfinite(number) ? std::optional{number} : std::nullopt;
  } else {
    if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
    Number number{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    return error == std::errc{} && end == text.data() + text.size() ? std::optional{number} : std::nullopt;
  }
}

/// Lines end in LF, CRLF or CR. Nothing past a line is waited for, so the source may be live.
class Lines {
 public:
  Lines(std::istream& source, std::string name) : source_{source.rdbuf()}, name_{std::move(name)} {}

  /// The path "-" is standard input.
  explicit Lines(const std::string& path) : Lines{std::cin, "standard input"} {
    if (path == "-") return;
    if (std::filesystem::is_directory(path)) examples::fail(path, ": Is a directory");
    source_ = file_.open(name_ = path, std::ios::in | std::ios::binary);
    if (source_ == nullptr) throw std::system_error(errno, std::generic_category(), path);
  }

  /// False at the end. The line is valid UTF-8, without its ending or a byte-order mark.
  bool next(std::string& line) {
    line.clear();
    int byte = source_->sbumpc();
    preceding_line_end_ = !after_return_ ? "\n" : byte == '\n' ? "\r\n" : "\r";
    if (after_return_ && byte == '\n') byte = source_->sbumpc();
    if (byte == EOF) return false;
    ++number_;
    for (; byte > 0 && byte != '\n' && byte != '\r'; byte = source_->sbumpc())
      line += static_cast<char>(byte);
    after_return_ = byte == '\r';
    if (byte == 0 || !utf8::is_valid(line)) {
      fail("this is not UTF-8 text",
           byte == 0 ? " (it has a NUL byte, as UTF-16 and binary files do)"
                     : " (it may be Windows-1252, UTF-16 or another encoding)",
           "; save the file as UTF-8");
    }
    if (line.starts_with(byte_order_mark)) {
      line.erase(0, byte_order_mark.size());
      marked_ = true;
    }
    return true;
  }

  const std::string& name() const { return name_; }
  /// Of the latest line, counted from 1.
  std::size_t number() const { return number_; }
  bool had_byte_order_mark() const { return marked_; }
  /// The LF, CRLF or CR between the latest line and the previous one.
  std::string_view get_preceding_line_end() const { return preceding_line_end_; }

  /// Throws a message about the latest line.
  [[noreturn]] void fail(const auto&... parts) const {
    examples::fail(name_, ": line ", number_, ": ", parts...);
  }

 private:
  std::filebuf file_;
  std::streambuf* source_;
  std::string name_;
  std::string_view preceding_line_end_;
  std::size_t number_ = 0;
  bool after_return_ = false;
  bool marked_ = false;
};

}  // namespace examples

// Reads DNA from a FASTA file, plain or gzipped, into one byte per base.
#pragma once

#include <hmmkit/core/missing.hpp>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "gzip.hpp"

namespace genome {

enum Base : std::uint8_t { a, c, g, t, unknown = hmmkit::missing_as<std::uint8_t> };

/// The records of a file, end to end.
struct Genome {
  std::vector<std::string> names;
  std::vector<std::int64_t> lengths;
  std::vector<std::uint8_t> bases;
};

/// Takes a file piece by piece, so that a chromosome on one line is never held as text.
class FastaParser {
 public:
  void parse(std::string_view text) {
    for (const char character : text) parse_byte(static_cast<unsigned char>(character));
  }

  Genome finish() && {
    if (mark_length_ > 0) reject_partial_mark();
    if (std::ranges::all_of(genome_.bases, [](std::uint8_t base) { return base == unknown; })) {
      throw std::runtime_error("there is no A, C, G or T to learn from");
    }
    for (std::size_t record = 0; record < genome_.names.size(); ++record) {
      if (genome_.names[record].empty()) genome_.names[record] = "record_" + std::to_string(record + 1);
    }
    return std::move(genome_);
  }

 private:
  enum class Part : std::uint8_t { line_start, name, remark, sequence };
  static constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

  /// Skips a byte-order mark at the start of any line, where concatenating files leaves one.
  void parse_byte(unsigned char byte) {
    if (part_ == Part::line_start && static_cast<char>(byte) == byte_order_mark[mark_length_]) {
      mark_length_ = (mark_length_ + 1) % byte_order_mark.size();
    } else if (mark_length_ > 0) {
      reject_partial_mark();
    } else {
      parse_character(byte);
    }
  }

  void parse_character(unsigned char character) {
    const unsigned char previous = std::exchange(previous_, character);
    if (character == '\r' || character == '\n') {
      if (character == '\r' || previous != '\r') ++line_;
      part_ = Part::line_start;
    } else if (part_ == Part::name && previous == 0xC2 && character == 0xA0) {  // no-break space in UTF-8
      genome_.names.back().pop_back();
      if (!genome_.names.back().empty()) part_ = Part::remark;
    } else if (std::isspace(character) != 0) {
      if (part_ == Part::name && !genome_.names.back().empty()) part_ = Part::remark;
    } else if (part_ == Part::name) {
      genome_.names.back() += static_cast<char>(character);
    } else if (part_ == Part::line_start && character == '>') {
      genome_.names.emplace_back();
      genome_.lengths.push_back(0);
      part_ = Part::name;
    } else if (part_ == Part::line_start && character == ';') {
      part_ = Part::remark;
    } else if (part_ != Part::remark) {
      if (genome_.names.empty()) reject(character, "stands where FASTA has a '>' and the record's name");
      genome_.bases.push_back(base_of(character));
      ++genome_.lengths.back();
      part_ = Part::sequence;
    }
  }

  Base base_of(unsigned char letter) const {
    const auto upper = static_cast<char>(std::toupper(letter));
    switch (upper) {
      case 'A':
        return a;
      case 'C':
        return c;
      case 'G':
        return g;
      case 'T':
      case 'U':
        return t;
      default:
        // The IUPAC ambiguity codes, a masked base and a gap.
        if (std::string_view("NRYSWKMBDHVX-").find(upper) != std::string_view::npos) return unknown;
        if (letter == '>') reject(letter, "is inside a sequence line; add a line break before the header");
        reject(letter, "is not a base or an ambiguity code");
    }
  }

  [[noreturn]] void reject(unsigned char character, const std::string& reason) const {
    const std::string what = std::isprint(character) != 0
                                 ? std::string{'\'', static_cast<char>(character), '\'', ' '} + reason
                                 : "byte " + std::to_string(character) +
                                       " is not ASCII text; save the file as plain or gzipped FASTA in UTF-8";
    throw std::runtime_error("line " + std::to_string(line_) + ": " + what);
  }

  [[noreturn]] void reject_partial_mark() const {
    reject(static_cast<unsigned char>(byte_order_mark.front()), "");
  }

  Genome genome_;
  std::int64_t line_ = 1;
  Part part_ = Part::line_start;
  unsigned char previous_ = 0;
  std::size_t mark_length_ = 0;  // bytes of an incomplete byte-order mark
};

/// Either case is read, and ambiguity codes become missing values. A record's name is its first word.
/// The path "-" is standard input.
inline Genome read_fasta(const std::string& path) {
  const bool is_stdin = path == "-";
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(
      is_stdin ? stdin : std::fopen(path.c_str(), "rb"), std::fclose);
  if (!file) throw std::system_error(errno, std::generic_category(), path);

  GzipDecoder decoder;
  FastaParser parser;
  std::vector<char> buffer(1 << 16);
  try {
    while (std::feof(file.get()) == 0) {
      const std::size_t size = std::fread(buffer.data(), 1, buffer.size(), file.get());
      if (std::ferror(file.get()) != 0) throw std::system_error(errno, std::generic_category());
      decoder.decode({buffer.data(), size}, [&](std::string_view text) { parser.parse(text); });
    }
    decoder.require_complete();
    return std::move(parser).finish();
  } catch (const std::runtime_error& error) {
    throw std::runtime_error((is_stdin ? "standard input" : path) + ": " + error.what());
  }
}

}  // namespace genome

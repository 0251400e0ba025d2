// Splits lines into CSV records with libcsv.
#pragma once

#include <csv.h>

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "text.hpp"

namespace examples {

using Cells = std::vector<std::string>;

/// A cell that starts with a quotation mark is parsed strictly, so that a stray one cannot merge records. Any
/// other cell is literal, including its spaces and quotation marks (12" pipe).
class CsvSplitter {
 public:
  enum class Status { complete, incomplete, malformed };

  explicit CsvSplitter(char separator) : separator_{separator} { initialise_parser(); }
  CsvSplitter(const CsvSplitter&) = delete;
  CsvSplitter& operator=(const CsvSplitter&) = delete;
  ~CsvSplitter() { csv_free(&parser_); }

  /// Parses the latest line of `lines`. A record is incomplete while a quoted cell continues on the next
  /// line.
  void parse_line(std::string_view line, const Lines& lines) {
    if (in_quoted_cell_) {
      parse_bytes(lines.get_preceding_line_end());
    } else {
      cells_.clear();
      first_line_ = lines.number();
    }
    bool is_valid = true;
    while (is_valid && !line.empty()) {
      const std::string_view chunk = line.substr(0, std::min(line.find(separator_), line.size() - 1) + 1);
      line.remove_prefix(chunk.size());
      const bool is_quoted = in_quoted_cell_ || trimmed(chunk).starts_with('"');
      csv_set_opts(&parser_, is_quoted ? CSV_STRICT : 0);
      csv_set_space_func(&parser_, is_quoted ? nullptr : +[](unsigned char) { return 0; });
      is_valid = parse_bytes(chunk);
      if (is_quoted && std::ranges::count(chunk, '"') % 2 == 1) in_quoted_cell_ = !in_quoted_cell_;
    }
    status_ = !is_valid ? Status::malformed : in_quoted_cell_ ? Status::incomplete : Status::complete;
    if (status_ == Status::complete) parse_bytes("\n");
    if (status_ == Status::malformed) {
      csv_free(&parser_);
      initialise_parser();
    }
  }

  Status get_status() const { return status_; }
  char get_separator() const { return separator_; }
  const Cells& get_cells() const { return cells_; }
  std::size_t get_first_line() const { return first_line_; }

 private:
  void initialise_parser() {
    csv_init(&parser_, 0);
    csv_set_delim(&parser_, static_cast<unsigned char>(separator_));
    in_quoted_cell_ = false;
  }

  bool parse_bytes(std::string_view bytes) {
    const auto append_cell = [](void* text, std::size_t size, void* cells) {
      static_cast<Cells*>(cells)->emplace_back(std::string_view{static_cast<const char*>(text), size});
    };
    return csv_parse(&parser_, bytes.data(), bytes.size(), append_cell, nullptr, &cells_) == bytes.size();
  }

  csv_parser parser_{};
  char separator_;
  Cells cells_;
  std::size_t first_line_ = 0;
  Status status_ = Status::complete;
  bool in_quoted_cell_ = false;
};

}  // namespace examples

// Reads CSV a row at a time, without lookahead: finds the header and the separator, and aligns rows with
// them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <list>
#include <optional>
#include <ostream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cell_text.hpp"
#include "csv_header.hpp"
#include "csv_splitter.hpp"
#include "numbers.hpp"
#include "text.hpp"

namespace examples {

/// The user's choices. Whatever is unset is inferred from the file.
struct CsvOptions {
  std::string separator;  ///< one character, or "tab"
  bool decimal_comma = false;
  bool decimal_point = false;
  bool keep_rows = false;  ///< disables the detection of dates and summary rows
};

struct Row {
  Cells cells;  ///< as in the file, untrimmed
  std::size_t line = 0;

  bool is_empty() const { return std::ranges::all_of(cells, is_blank); }
  std::string_view get_cell(std::size_t column) const {
    return column < cells.size() ? trimmed(cells[column]) : std::string_view{};
  }
};

class CsvReader {
 public:
  /// Warnings go to `log`.
  CsvReader(Lines& lines, CsvOptions options, std::ostream& log)
      : lines_{lines}, options_{std::move(options)}, log_{log} {
    const std::string& name = options_.separator;
    const std::string separators = name.empty() ? ",;\t|" : name == "tab" || name == "\\t" ? "\t" : name;
    if (!name.empty() && (separators.size() != 1 || separators.find_first_of("\"\r\n") == 0)) {
      fail("--separator is ", in_quotes(name), ", not one character such as ';', or the word tab");
    }
    if (options_.decimal_comma && options_.decimal_point)
      fail("give --decimal-comma or --decimal-point, not both");
    for (const char separator : separators) splitters_.emplace_back(separator);
    splitter_ = &splitters_.front();
  }

  /// Reads up to the first row in which some separator yields all `names`. Throws if there is none.
  void read_header(Cells names) {
    names_ = std::move(names);
    Cells best_match;
    std::pair<std::size_t, std::ptrdiff_t> best_score;  // the counts of matching names and of cells with text
    for (std::string line; read_line(line);) {
      if (detect_header(line)) return;
      for (const CsvSplitter& splitter : splitters_) {
        if (splitter.get_status() != CsvSplitter::Status::complete) continue;
        const Cells& cells = splitter.get_cells();
        const std::pair score{count_matching_names(cells), std::ranges::count_if(cells, is_name)};
        if (score <= best_score && (!best_match.empty() || Row{cells}.is_empty())) continue;
        best_score = score;
        best_match = cells;
      }
    }
    require_closed_quote();
    if (best_match.empty()) fail(lines_.name(), ": the file is empty");
    const CsvHeader header{best_match};
    for (const std::string& name : names_) {
      if (!header.find_columns(name).empty()) continue;
      fail(lines_.name(), ": there is no column ", in_quotes(name), " among ", list_cells(best_match),
           best_match.size() == 1 ? "; if another character separates the cells, give it with --separator"
                                  : "");
    }
    fail(lines_.name(), ": choose with --column NAME among ", list_cells(best_match));
  }

  /// Names the columns "1", "2" and so on, for a file that has only numbers and no header.
  void assume_header(std::size_t column_count) {
    for (std::size_t column = 1; column <= column_count; ++column) names_.push_back(std::to_string(column));
    header_ = CsvHeader{names_};
    columns_ = header_.select_columns(names_, lines_);
  }

  /// Returns the next row, which may be empty or misaligned, or nullopt at the end. Skips repeats of the
  /// header. Until a row has a number, a later header replaces the current one, which was then a title.
  std::optional<Row> read_row() {
    for (std::string line; read_line(line);) {
      if (header_line_ == 0 && in_preamble_) select_splitter(line);
      if (header_line_ == 0 || !in_preamble_) {
        splitter_->parse_line(line, lines_);
      } else if (detect_header(line)) {
        continue;
      }
      if (splitter_->get_status() == CsvSplitter::Status::incomplete) continue;
      Row row{splitter_->get_cells(), splitter_->get_first_line()};
      if (splitter_->get_status() == CsvSplitter::Status::malformed) {
        const bool may_be_title =
            in_preamble_ && header_line_ > 0 && header_.size() == 1 && row.line == lines_.number();
        if (may_be_title) return Row{{line}, row.line};
        fail_at(row, "a quoted cell has text after its closing quotation mark, or is not closed");
      }
      if (header_line_ > 0 && header_.is_repeated_by(row.cells)) continue;
      if (header_line_ > 0 && row.cells.size() > 1 && is_header(row.cells)) {
        fail_at(row, "this header differs from the one on line ", header_line_,
                "; the file must have one table");
      }
      align_cells(row);
      if (in_preamble_ && is_aligned(row) && std::ranges::any_of(row.cells, is_number)) {
        in_preamble_ = false;
        for (const std::string& name : header_.find_repeated_names()) {
          warn_at({{}, header_line_}, "more than one column is named ", in_quotes(name));
        }
      }
      return row;
    }
    require_closed_quote();
    return std::nullopt;
  }

  const CsvOptions& get_options() const { return options_; }
  const CsvHeader& get_header() const { return header_; }
  std::size_t get_header_line() const { return header_line_; }              ///< 0 if the file has no header
  const std::vector<std::size_t>& get_columns() const { return columns_; }  ///< of the names, in their order
  char get_separator() const { return splitter_->get_separator(); }

  bool is_aligned(const Row& row) const { return row.cells.size() == header_.size(); }
  void require_aligned(const Row& row) const {
    if (is_aligned(row)) return;
    fail_at(row, "the row should have ", counted(header_.size(), "cell"), ", but has ", row.cells.size(),
            ": ", list_cells(row.cells),
            row.cells.size() > header_.size() ? "; a value that contains the separator needs quotation marks"
                                              : "");
  }

  /// Formats the value and the name of a column for a message.
  std::string describe_cell(const Row& row, std::size_t column) const {
    return in_quotes(row.get_cell(column)) + " in column " + in_quotes(header_.get_name(column));
  }
  [[noreturn]] void fail_at(const Row& row, const auto&... parts) const {
    fail(lines_.name(), ": line ", row.line, ": ", parts...);
  }
  void warn_at(const Row& row, const auto&... parts) const {
    ((log_ << "warning: " << lines_.name() << ": line " << row.line << ": ") << ... << parts) << '\n';
  }

 private:
  static bool is_name(std::string_view cell) {
    return !is_blank(cell) && trimmed(cell).find_first_of(decimal_digits) != 0 && !is_number(cell);
  }

  /// Consumes Excel's first line "sep=;", whose separator becomes the first candidate.
  bool read_line(std::string& line) {
    if (!lines_.next(line)) return false;
    const std::string text =
        lines_.number() == 1 ? lower_case(line.substr(line.starts_with('"') ? 1 : 0)) : "";
    if (!text.starts_with("sep=") || text.size() < 5 || text[4] == '"') return true;
    if (options_.separator.empty()) splitter_ = &splitters_.emplace_front(text[4]);
    return lines_.next(line);
  }

  std::size_t count_matching_names(const Cells& cells) const {
    const CsvHeader header{cells};
    return static_cast<std::size_t>(std::ranges::count_if(
        names_, [&](const std::string& name) { return !header.find_columns(name).empty(); }));
  }

  /// Once there is a header, a row with a number or a date is data even if it contains all the names.
  bool is_header(const Cells& cells) const {
    const auto is_value = [](const std::string& cell) { return !is_name(cell) && !is_blank(cell); };
    if (names_.empty() || (header_line_ > 0 && std::ranges::any_of(cells, is_value))) return false;
    return count_matching_names(cells) == names_.size();
  }

  /// Parses `line` with every candidate separator, and selects the first that yields a header.
  bool detect_header(std::string_view line) {
    for (CsvSplitter& splitter : splitters_) splitter.parse_line(line, lines_);
    for (CsvSplitter& splitter : splitters_) {
      if (splitter.get_status() != CsvSplitter::Status::complete || !is_header(splitter.get_cells()))
        continue;
      if (splitter.get_cells().size() == 1 && header_line_ > 0 && header_.size() > 1)
        return false;  // a caption
      splitter_ = &splitter;
      header_ = CsvHeader{splitter.get_cells()};
      header_line_ = splitter.get_first_line();
      columns_ = header_.select_columns(names_, lines_);
      return true;
    }
    return false;
  }

  /// Without a header, any candidate other than the comma is the separator if it occurs in `line`.
  void select_splitter(std::string_view line) {
    if (splitter_->get_status() == CsvSplitter::Status::incomplete) return;
    const auto match = std::ranges::find_if(splitters_, [&](const CsvSplitter& splitter) {
      const char separator = splitter.get_separator();
      const bool is_padding = separator == '\t' && line.find(",\t") != std::string_view::npos;
      return separator != ',' && !is_padding && trimmed(line).find(separator) != std::string_view::npos;
    });
    splitter_ = match != splitters_.end() ? &*match : &splitters_.front();
  }

  void require_closed_quote() const {
    if (splitter_->get_status() != CsvSplitter::Status::incomplete) return;
    fail_at({{}, splitter_->get_first_line()}, "a quotation mark is never closed");
  }

  /// True if an unquoted thousands separator may have split a number and shifted the cells: "1", "322.5".
  bool may_have_split_number(const Cells& cells) const {
    for (std::size_t column = 0; get_separator() == ',' && column < header_.size(); ++column) {
      const bool is_relevant = has_exact_rows_ || std::ranges::count(columns_, column) > 0;
      if (is_relevant && parse_number(cells[column] + ',' + cells[column + 1]).with_point) return true;
    }
    return false;
  }

  /// Removes the blank cells that trailing separators add. A file of one column has no separator, so a comma
  /// in it is part of the number.
  void align_cells(Row& row) {
    Cells& cells = row.cells;
    const std::size_t width = header_.size();
    if (cells.size() == width) has_exact_rows_ = has_exact_rows_ || std::ranges::any_of(cells, is_number);
    if (cells.size() <= width) return;
    if (std::all_of(cells.begin() + static_cast<std::ptrdiff_t>(width), cells.end(), is_blank)) {
      has_trailing_separators_ = has_trailing_separators_ || !may_have_split_number(cells);
      if (has_trailing_separators_) cells.resize(width);
    } else if (width == 1 && get_separator() == ',' && (header_line_ > 0 || options_.decimal_comma)) {
      std::string text = cells.front();
      for (std::size_t column = 1; column < cells.size(); ++column) text.append(1, ',').append(cells[column]);
      if (is_number(text)) cells = {text};
    }
  }

  Lines& lines_;
  CsvOptions options_;
  std::ostream& log_;
  std::list<CsvSplitter> splitters_;  // one for each candidate separator
  CsvSplitter* splitter_;
  Cells names_;
  CsvHeader header_;
  std::vector<std::size_t> columns_;
  std::size_t header_line_ = 0;
  bool in_preamble_ = true;
  bool has_exact_rows_ = false;
  bool has_trailing_separators_ = false;
};

}  // namespace examples

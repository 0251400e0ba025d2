// Separates data rows from the units, notes and summary rows of a table.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cell_text.hpp"
#include "csv.hpp"
#include "dates.hpp"
#include "numbers.hpp"

namespace examples {

/// Reads all rows below the header, including empty ones.
inline std::vector<Row> read_rows(CsvReader& csv) {
  std::vector<Row> rows;
  while (auto row = csv.read_row()) rows.push_back(std::move(*row));
  std::erase_if(rows, [&](const Row& row) { return row.line < csv.get_header_line(); });
  return rows;
}

inline bool has_number(const Row& row, std::span<const std::size_t> columns) {
  return std::ranges::any_of(columns, [&](std::size_t column) { return is_number(row.get_cell(column)); });
}

/// True for a row without numbers or dates, such as units or a note, unless it is a row of missing values.
inline bool is_text_row(const CsvReader& csv, const Row& row, std::span<const std::size_t> value_columns) {
  const auto is_value = [](const std::string& cell) {
    return is_number(cell) || parse_date(cell).is_valid();
  };
  const auto is_missing = [&](std::size_t column) { return is_missing_value(row.cells[column]); };
  if (csv.is_aligned(row) &&
      (has_number(row, value_columns) || std::ranges::all_of(value_columns, is_missing)))
    return false;
  return std::ranges::none_of(row.cells, is_value);
}

/// True if the first non-blank cell starts with a word such as "Total", or any cell has no other word.
inline bool has_summary_word(const Row& row) {
  static constexpr auto summary_words = std::to_array<std::string_view>(
      {"total",  "totals",   "subtotal",  "sum",        "average",      "avg",   "mean",
       "median", "minimum",  "maximum",   "min",        "max",          "count", "stdev",
       "summe",  "gesamt",   "insgesamt", "mittelwert", "durchschnitt", "somme", "moyenne",
       "suma",   "promedio", "totale",    "soma",       "totaal",       "summa", "razem",
       "итого",  "всего",    "合计",      "总计",       "合計",         "平均",  "합계"});
  bool is_first = true;
  for (const std::string& cell : row.cells) {
    const std::string label = normalise_text(cell);
    if (label.empty()) continue;
    const auto words = split(label, " :.()*0123456789");
    const bool may_match =
        !words.empty() && (words.size() == 1 || (is_first && label.starts_with(words.front())));
    if (label == "grand total" || (may_match && is_one_of(words.front(), summary_words))) return true;
    is_first = false;
  }
  return false;
}

inline void warn_skipped(const CsvReader& csv, const Row& row) {
  csv.warn_at(row, "skipped a row that is not data: ", list_cells(row.cells));
}

/// Removes rows from both ends, with a warning for each, until `is_skipped(row)` is false. Empty rows are
/// removed only if they are outside a removed row.
void trim_rows(const CsvReader& csv, std::vector<Row>& rows, const auto& is_skipped) {
  std::size_t begin = 0;
  std::size_t end = rows.size();
  for (std::size_t index = 0; index < end && (rows[index].is_empty() || is_skipped(rows[index])); ++index) {
    if (!rows[index].is_empty()) begin = index + 1;
  }
  while (end > begin && (rows[end - 1].is_empty() || is_skipped(rows[end - 1]))) --end;
  for (std::size_t index = 0; index < rows.size(); ++index) {
    if ((index < begin || index >= end) && !rows[index].is_empty()) warn_skipped(csv, rows[index]);
  }
  rows.resize(end);
  rows.erase(rows.begin(), rows.begin() + static_cast<std::ptrdiff_t>(begin));
}

/// Removes text rows and summary rows from both ends, and notes that are too short for a row from anywhere. A
/// summary row has a summary word, or a label without digits where 3 in 4 rows have digits in `label_column`.
void remove_annotation_rows(const CsvReader& csv, std::vector<Row>& rows,
                            std::span<const std::size_t> value_columns, std::size_t label_column,
                            const auto& is_known_data) {
  const auto has_digits = [&](const Row& row) { return count_digit_runs(row.get_cell(label_column)) > 0; };
  const bool labels_have_digits = std::ranges::count(value_columns, label_column) == 0 &&
                                  4 * std::ranges::count_if(rows, has_digits) >= 3 * std::ssize(rows);
  const bool uses_summary_words = 2 * std::ranges::count_if(rows, has_summary_word) <= std::ssize(rows);
  const auto is_summary = [&](const Row& row) {
    if (csv.get_options().keep_rows || is_known_data(row)) return false;
    return (uses_summary_words && has_summary_word(row)) ||
           (labels_have_digits && !has_digits(row) && !is_missing_value(row.get_cell(label_column)));
  };
  trim_rows(csv, rows, [&](const Row& row) {
    return is_summary(row) || (!is_known_data(row) && is_text_row(csv, row, value_columns));
  });
  std::erase_if(rows, [&](const Row& row) {
    const bool is_note = !csv.is_aligned(row) && !row.is_empty() && !is_known_data(row) &&
                         is_text_row(csv, row, value_columns);
    if (is_note) warn_skipped(csv, row);
    if (!is_note && uses_summary_words && has_summary_word(row) && is_summary(row)) {
      csv.fail_at(row, list_cells(row.cells),
                  " looks like a summary row among the data; delete it, or give --keep-rows");
    }
    return is_note;
  });
}

}  // namespace examples

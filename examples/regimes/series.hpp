// Reads the selected columns of a CSV file as a time series.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <optional>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include "../common/csv.hpp"
#include "../common/csv_writer.hpp"
#include "../common/data_rows.hpp"
#include "../common/value_parser.hpp"
#include "chronology.hpp"

namespace regimes {

struct SeriesOptions {
  std::vector<std::string> columns;
  std::string label;       ///< the name of a column, or empty
  std::string date_order;  ///< one of `examples::date_orders`, or empty to infer it
  examples::CsvOptions csv;
};

struct Series {
  examples::Cells header;
  std::vector<Row> rows;             ///< one for each time step, oldest first
  std::vector<std::size_t> columns;  ///< the selected ones
  std::optional<std::size_t> label;  ///< the column that names a row, such as its date
  std::vector<double> values;        ///< of the selected columns, row-major; NaN is missing
  bool is_reversed = false;          ///< the file has the rows newest first
  examples::CsvFormat format;

  std::size_t dimension() const { return columns.size(); }
  double get_value(std::size_t row, std::size_t index) const { return values[row * dimension() + index]; }
  std::string_view get_name(std::size_t index) const { return examples::trimmed(header[columns[index]]); }
  std::string get_label(std::size_t row) const {
    return label ? std::string{rows[row].get_cell(*label)} : std::to_string(row + 1);
  }
};

/// Empty rows are only spacing, except in a file of one column, where they are missing values.
inline void handle_empty_rows(const CsvReader& csv, std::vector<Row>& rows) {
  if (csv.get_header().size() == 1) {
    for (Row& row : rows) {
      if (row.is_empty()) row.cells.resize(1);
    }
  } else if (const auto first = std::ranges::find_if(rows, &Row::is_empty); first != rows.end()) {
    csv.warn_at(
        *first, "skipped ",
        examples::counted(static_cast<std::size_t>(std::ranges::count_if(rows, &Row::is_empty)), "empty row"),
        "; write NA in a row to keep it as a missing value");
    std::erase_if(rows, [](const Row& row) { return row.is_empty(); });
  }
}

/// Returns a row that has the sum of the rows before it in some column, and is too large for a coincidence.
/// Up to 3 other summary rows may lie between. If `is_backward`, sums start from the last row.
inline std::optional<std::size_t> find_total_row(const Series& series, bool is_backward) {
  const std::size_t row_count = series.rows.size();
  for (std::size_t index = 0; index < series.dimension(); ++index) {
    std::array<double, 4> recent_sums{};
    double max_magnitude = 0;
    for (std::size_t count = 0; count < row_count; ++count) {
      const std::size_t row = is_backward ? row_count - 1 - count : count;
      const double value = series.get_value(row, index);
      if (std::isnan(value)) continue;
      // Small counts may equal their predecessors' sum by chance.
      const bool is_large =
          std::abs(value) > 5 * max_magnitude && (std::abs(value) >= 100 || count + 1 == row_count);
      const auto is_equal = [&](double sum) { return std::abs(value - sum) < 1e-3 * std::abs(sum); };
      if (is_large && std::ranges::any_of(recent_sums, is_equal)) return row;
      std::shift_right(recent_sums.begin(), recent_sums.end(), 1);
      recent_sums[0] = recent_sums[1] + value;
      max_magnitude = std::max(max_magnitude, std::abs(value));
    }
  }
  return std::nullopt;
}

/// Warnings, such as for skipped or reversed rows, go to `log`.
inline Series read_series(examples::Lines& lines, const SeriesOptions& options, std::ostream& log) {
  CsvReader csv{lines, options.csv, log};
  examples::Cells names = options.columns;
  if (!options.label.empty() && !names.empty()) names.push_back(options.label);
  csv.read_header(names);
  Series series;
  std::vector<Row>& rows = series.rows;
  rows = examples::read_rows(csv);
  series.header = csv.get_header().get_cells();
  series.columns = csv.get_columns();
  if (!options.label.empty()) {
    series.label = series.columns.back();
    series.columns.pop_back();
  }

  const auto date_column =
      options.csv.keep_rows ? std::nullopt : find_date_column(csv, rows, series.columns, series.label);
  const auto is_dated = [&](const Row& row) {
    return date_column && date_column->parse_cell(row).is_valid();
  };
  remove_annotation_rows(csv, rows, series.columns,
                         date_column ? date_column->index : series.label.value_or(0), [&](const Row& row) {
                           return date_column && is_dated(row) &&
                                  !(date_column->is_numeric && has_summary_word(row));
                         });
  if (date_column) remove_undated_rows(csv, rows, series.columns, *date_column);
  handle_empty_rows(csv, rows);

  examples::ValueParser parser{csv, series.columns};
  for (const Row& row : rows) {
    csv.require_aligned(row);
    parser.observe_row(row);
  }
  if (date_column && detect_descending_dates(csv, rows, *date_column, options.date_order)) {
    csv.warn_at(rows.front(), "the dates in column ",
                examples::in_quotes(csv.get_header().get_name(date_column->index)),
                " are newest first, so the model is fitted to the rows in reverse order");
    series.is_reversed = true;
  }
  if (!options.csv.keep_rows && !rows.empty() && !series.is_reversed) {
    if (!date_column) warn_unrecognised_dates(csv, rows.front(), series.label);
    if (!date_column ||
        rows.front().get_cell(date_column->index) == rows.back().get_cell(date_column->index)) {
      warn_descending_column(csv, rows, series.columns);
    }
  }
  for (const Row& row : rows) parser.parse_row(row, series.values);
  series.format = {csv.get_separator(), parser.has_decimal_comma()};
  if (series.is_reversed) {
    std::ranges::reverse(rows);
    std::ranges::reverse(series.values);
    const auto width = std::ssize(series.columns);
    for (auto row = series.values.begin(); row != series.values.end(); row += width)
      std::reverse(row, row + width);
  }

  if (const auto index = examples::find_empty_column(series.values, series.dimension())) {
    examples::fail(lines.name(), ": the column ", examples::in_quotes(series.get_name(*index)),
                   " has no numbers");
  }
  for (const bool is_backward : {false, true}) {
    if (const auto row = options.csv.keep_rows ? std::nullopt : find_total_row(series, is_backward)) {
      csv.fail_at(rows[*row], examples::list_cells(rows[*row].cells),
                  " is the sum of other rows; delete the summary rows, or give --keep-rows");
    }
  }
  return series;
}

}  // namespace regimes

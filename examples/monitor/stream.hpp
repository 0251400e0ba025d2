// Converts the rows of a CSV stream to values, using only the rows that precede each one.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "../common/csv.hpp"
#include "../common/data_rows.hpp"
#include "../common/dates.hpp"
#include "../common/value_parser.hpp"

namespace monitor {

using examples::Row;

class ValueStream {
 public:
  /// `csv` must already have its header.
  explicit ValueStream(examples::CsvReader& csv) : csv_{csv} {}

  /// Skips empty rows, and text such as units between the header and the first data row.
  std::optional<Row> read_row() {
    while (auto row = csv_.read_row()) {
      if (row->is_empty()) continue;
      if (parser_ || csv_.get_header_line() == 0 || !is_preamble_row(*row)) return row;
      warn_skipped(csv_, *row);
    }
    return std::nullopt;
  }

  /// Returns NaN for a missing value. Throws if `row` is invalid or a summary.
  std::vector<double> parse_row(const Row& row) {
    csv_.require_aligned(row);
    if (!parser_ || header_line_ != csv_.get_header_line()) {
      parser_.emplace(csv_, csv_.get_columns());
      header_line_ = csv_.get_header_line();
      date_column_.reset();
    }
    if (!csv_.get_options().keep_rows) {
      require_data_label(row);
      check_date(row);
    }
    std::vector<double> values;
    parser_->observe_row(row);
    parser_->parse_row(row, values);
    return values;
  }

 private:
  static constexpr const char* keep_rows_hint = "; give --keep-rows to accept such rows";

  bool is_value_column(std::size_t column) const {
    return std::ranges::count(csv_.get_columns(), column) > 0;
  }

  /// Units such as "-" also spell a missing value. The absence of a date distinguishes the two.
  bool is_preamble_row(const Row& row) const {
    return is_text_row(csv_, row, csv_.get_columns()) ||
           (std::ranges::all_of(row.cells, examples::is_missing_value) &&
            std::ranges::any_of(csv_.get_header().get_cells(), examples::is_date_name));
  }

  examples::Date parse_date(const Row& row, std::size_t column) const {
    const examples::Date date = examples::parse_date(row.cells[column]);
    const bool may_be_numeric =
        !date.is_valid() && examples::is_date_name(csv_.get_header().get_name(column));
    return may_be_numeric ? examples::parse_numeric_date(row.cells[column]) : date;
  }

  /// Rejects a summary word, and text without digits in a first column of numbers or a column named as a
  /// date.
  void require_data_label(const Row& row) {
    const auto is_word = [&](std::size_t column) {
      return !is_value_column(column) && examples::count_digit_runs(row.cells[column]) == 0 &&
             !examples::is_missing_value(row.cells[column]);
    };
    const auto is_date = [](const std::string& cell) { return examples::parse_date(cell).is_valid(); };
    bool is_summary = (has_summary_word(row) && std::ranges::none_of(row.cells, is_date)) ||
                      (has_numeric_labels_ && is_word(0));
    for (std::size_t column = 0; column < row.cells.size(); ++column) {
      is_summary =
          is_summary || (examples::is_date_name(csv_.get_header().get_name(column)) && is_word(column));
    }
    if (is_summary)
      csv_.fail_at(row, examples::list_cells(row.cells), " looks like a summary row", keep_rows_hint);
    has_numeric_labels_ = examples::is_number(row.cells.front());
  }

  /// Throws if the date is absent. Warns of the first that is earlier than the previous one in every order of
  /// day and month in which both are valid.
  void check_date(const Row& row) {
    for (std::size_t column = 0; !date_column_ && column < row.cells.size(); ++column) {
      const examples::Date date = parse_date(row, column);
      if (date.is_valid() && !date.is_cyclic && !is_value_column(column)) {
        date_column_ = column;
        date_run_count_ = examples::count_digit_runs(row.cells[column]);
      }
    }
    if (!date_column_) return;
    const std::size_t column = *date_column_;
    const examples::Date date = parse_date(row, column);
    if (!date.is_valid()) {
      if (examples::count_digit_runs(row.cells[column]) == date_run_count_)
        return;  // such as a month in another language
      csv_.fail_at(row, csv_.describe_cell(row, column), " is not a date", keep_rows_hint);
    }
    const examples::Date previous = std::exchange(previous_date_, date);
    double max_step = examples::Date::invalid;
    for (std::size_t order = 0; order < date.keys.size(); ++order)
      max_step = std::fmax(max_step, date.keys[order] - previous.keys[order]);
    if (max_step < 0 && !std::exchange(has_warned_of_order_, true)) {
      csv_.warn_at(row, csv_.describe_cell(row, column),
                   " is earlier than the previous date, but a stream must be oldest first");
    }
  }

  examples::CsvReader& csv_;
  std::optional<examples::ValueParser> parser_;
  std::size_t header_line_ = 0;  // for which parser_ was constructed
  std::optional<std::size_t> date_column_;
  std::size_t date_run_count_ = 0;
  examples::Date previous_date_;
  bool has_numeric_labels_ = false;
  bool has_warned_of_order_ = false;
};

}  // namespace monitor

// Infers the number format of CSV columns, and converts their cells.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "csv.hpp"
#include "dates.hpp"
#include "numbers.hpp"

namespace examples {

/// A file passes all rows to `observe_row` before `parse_row`; a stream alternates them. Rows must be
/// aligned.
class ValueParser {
 public:
  ValueParser(const CsvReader& csv, const std::vector<std::size_t>& columns) : csv_{csv} {
    const CsvOptions& options = csv.get_options();
    const char decimal_separator = options.decimal_comma ? ',' : options.decimal_point ? '.' : unknown;
    for (const std::size_t column : columns)
      formats_.push_back({.column = column, .decimal_separator = decimal_separator});
  }

  /// Records the decimal separators of the cells that are valid with only one of them.
  void observe_row(const Row& row) {
    for (std::size_t column = 0; column < row.cells.size(); ++column) {
      const char separator = infer_decimal_separator(row.cells[column]);
      if (separator == unknown || file_separators_.contains(separator)) continue;
      // The point of a label such as 01.2019 or 29.02 is not a decimal point.
      const bool may_be_date = std::ranges::count(formats_, column, &Format::column) == 0 &&
                               (column == 0 || has_date_word(csv_.get_header().get_name(column)) ||
                                parse_date(row.cells[column]).is_valid());
      if (separator == ',' || !may_be_date) file_separators_.insert(separator);
    }
    for (Format& format : formats_) {
      if (format.decimal_separator != unknown) continue;
      format.decimal_separator = infer_decimal_separator(row.cells[format.column]);
      format.decimal_line = row.line;
      has_decimal_comma_ = has_decimal_comma_ || format.decimal_separator == ',';
    }
  }

  /// Appends a value for each column, NaN if it is missing. Throws for an invalid or ambiguous cell.
  void parse_row(const Row& row, std::vector<double>& values) {
    for (Format& format : formats_) values.push_back(parse_cell(row, format));
  }

  bool has_decimal_comma() const { return has_decimal_comma_ || csv_.get_options().decimal_comma; }

 private:
  static constexpr char unknown = '\0';

  struct Format {
    std::size_t column;
    char decimal_separator;
    std::size_t decimal_line = 0;  // that determined decimal_separator; 0 if an option did
    std::string_view unit = {};
    std::size_t unit_line = 0;  // that determined unit; 0 before the first non-zero value
  };

  static char infer_decimal_separator(std::string_view cell) {
    const Number number = parse_number(cell);
    return number.with_point.has_value() == number.with_comma.has_value() ? unknown
           : number.with_point                                            ? '.'
                                                                          : ',';
  }

  double parse_cell(const Row& row, Format& format) {
    if (is_missing_value(row.cells[format.column])) return std::numeric_limits<double>::quiet_NaN();
    const Number number = parse_number(row.cells[format.column]);
    if (!number.is_valid()) csv_.fail_at(row, csv_.describe_cell(row, format.column), " is not a number");
    if (format.decimal_separator == unknown && number.is_ambiguous()) {
      format.decimal_separator = resolve_ambiguity(row, format.column, number);
      format.decimal_line = row.line;
      has_decimal_comma_ = has_decimal_comma_ || format.decimal_separator == ',';
    }
    const std::optional<double> value = number.get_value(format.decimal_separator);
    if (!value) {
      csv_.fail_at(row, csv_.describe_cell(row, format.column), " is not a number with a decimal ",
                   format.decimal_separator == ',' ? "comma" : "point",
                   format.decimal_line > 0
                       ? ", which is the format of line " + std::to_string(format.decimal_line)
                       : "");
    }
    if (*value != 0) require_same_unit(row, format, number.unit);
    return *value;
  }

  /// Determines the decimal separator of a column that has only values such as 1,322 or 1.322.
  char resolve_ambiguity(const Row& row, std::size_t column, const Number& number) const {
    const bool has_point = row.cells[column].find('.') != std::string::npos;
    if (has_point && !has_decimal_comma_ && csv_.get_separator() == ',') return '.';
    if (has_point && !has_decimal_comma_ && !csv_.get_options().separator.empty()) {
      csv_.warn_at(row, "reading ", csv_.describe_cell(row, column),
                   " with a decimal point; if that is a thousands separator, give --decimal-comma");
      return '.';
    }
    if (file_separators_.size() == 1) return *file_separators_.begin();
    csv_.fail_at(row, csv_.describe_cell(row, column), " is ambiguous: give --decimal-point to read it as ",
                 number.with_point.value_or(0), ", or --decimal-comma to read it as ",
                 number.with_comma.value_or(0));
  }

  /// A currency sign may be omitted from some rows. A percent sign may not, because 5% could be 5 or 0.05.
  void require_same_unit(const Row& row, Format& format, std::string_view unit) const {
    const auto is_ratio = [](std::string_view sign) { return sign == "%" || sign == "‰"; };
    if (format.unit_line > 0 && unit == format.unit) return;
    if (format.unit_line > 0 &&
        (is_ratio(unit) || is_ratio(format.unit) || (!unit.empty() && !format.unit.empty()))) {
      csv_.fail_at(row, csv_.describe_cell(row, format.column),
                   " has a different percent or currency sign from line ", format.unit_line);
    }
    if (!format.unit.empty()) return;
    format.unit = unit;
    format.unit_line = row.line;
  }

  const CsvReader& csv_;
  std::vector<Format> formats_;
  std::set<char> file_separators_;  // decimal separators in any column, selected or not
  bool has_decimal_comma_ = false;  // in a selected column
};

/// Returns the first column that has only NaN, in a row-major table.
inline std::optional<std::size_t> find_empty_column(const std::vector<double>& values,
                                                    std::size_t column_count) {
  for (std::size_t column = 0; column < column_count; ++column) {
    std::size_t index = column;
    while (index < values.size() && std::isnan(values[index])) index += column_count;
    if (index >= values.size()) return column;
  }
  return std::nullopt;
}

}  // namespace examples

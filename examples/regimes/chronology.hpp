// Finds the date column of a table, and checks the order of its rows.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../common/cell_text.hpp"
#include "../common/csv.hpp"
#include "../common/data_rows.hpp"
#include "../common/dates.hpp"

namespace regimes {

using examples::CsvReader;
using examples::Date;
using examples::Row;

struct DateColumn {
  std::size_t index;
  bool is_numeric;
  std::vector<std::size_t> subfields = {};  ///< the columns that subdivide a year, most significant first

  Date parse_cell(const Row& row) const {
    if (!is_numeric) return examples::parse_date(row.get_cell(index));
    Date date = examples::parse_numeric_date(row.get_cell(index));
    for (std::optional<int> field = 0; const std::size_t column : subfields) {
      if (field)
        field = examples::to_number<int>(row.get_cell(column));  // the day is ignored after a month name
      date.keys.fill(1000 * date.keys[0] + field.value_or(0));
    }
    return date;
  }
  std::vector<Date> parse_cells(const std::vector<Row>& rows) const {
    std::vector<Date> dates;
    dates.reserve(rows.size());
    for (const Row& row : rows) dates.push_back(parse_cell(row));
    return dates;
  }
};

/// strptime reads the two-digit years 68 and 69 as 2068 and 1969.
inline bool is_century_wrap(double first_key, double second_key) {
  constexpr double year_seconds = 365.25 * 86400;
  const auto is_near_year = [](double key, int year) {
    return std::abs(1970 + key / year_seconds - year) < 10;
  };
  return is_near_year(std::min(first_key, second_key), 1969) &&
         is_near_year(std::max(first_key, second_key), 2069);
}

/// The steps between consecutive dates that are valid in one of `examples::date_orders`.
struct Steps {
  std::size_t order;
  std::size_t date_count = 0;
  std::vector<std::size_t> forward;  ///< the index of the row after each step
  std::vector<std::size_t> backward;

  Steps(const std::vector<Date>& dates, std::size_t order_index) : order{order_index} {
    double previous = Date::invalid;
    for (std::size_t row = 0; row < dates.size(); ++row) {
      const double key = dates[row].keys[order];
      if (std::isnan(key)) continue;
      ++date_count;
      if (key != previous && !std::isnan(previous)) {
        ((key > previous) != is_century_wrap(previous, key) ? forward : backward).push_back(row);
      }
      previous = key;
    }
  }

  bool is_descending() const { return backward.size() > forward.size(); }
  const std::vector<std::size_t>& get_majority() const { return is_descending() ? backward : forward; }
  const std::vector<std::size_t>& get_violations() const { return is_descending() ? forward : backward; }
  bool is_mostly_monotonic() const { return get_majority().size() > 4 * get_violations().size(); }
};

/// True if at least half of the filled cells are dates, and the column's name, position or order suggests
/// that they are those of the rows. Numbers count from 1000, so that a month or a week alone is not a date.
inline bool has_dates(const CsvReader& csv, const std::vector<Row>& rows, const DateColumn& column,
                      bool is_label) {
  constexpr std::size_t sample_size = 200;
  const std::size_t stride = 1 + rows.size() / sample_size;
  std::vector<Date> dates;
  for (std::size_t row = 0; row < rows.size(); row += stride) {
    if (csv.is_aligned(rows[row]) && !examples::is_missing_value(rows[row].cells[column.index])) {
      dates.push_back(column.parse_cell(rows[row]));
    }
  }
  const auto date_count = std::ranges::count_if(
      dates, [&](const Date& date) { return column.is_numeric ? date.keys[0] >= 1000 : date.is_valid(); });
  if (date_count < 2 || 2 * date_count < std::ssize(dates)) return false;
  const std::string_view name = csv.get_header().get_name(column.index);
  if (examples::is_date_name(name)) return true;
  const bool is_sorted = Steps{dates, 0}.is_mostly_monotonic() || Steps{dates, 1}.is_mostly_monotonic();
  if (!column.is_numeric) return is_label || column.index == 0 || is_sorted || examples::has_date_word(name);
  const auto is_not_year = [&](const Date& date) {
    return date.keys[0] > 2200 ||
           std::abs(date.keys[0] - dates.front().keys[0]) > static_cast<double>(2 * rows.size());
  };
  const bool has_years = column.index == 0 && std::ranges::none_of(dates, is_not_year);
  return is_sorted && (is_label || has_years || examples::has_date_word(name));
}

/// Returns the columns that subdivide `column` if it is named "year": quarter, month, day and hour.
inline std::vector<std::size_t> find_subfields(const examples::CsvHeader& header, std::size_t column) {
  std::vector<std::size_t> subfields;
  if (examples::normalise_text(header.get_name(column)) != "year") return subfields;
  for (const std::string_view name : {"quarter", "month", "day", "hour"}) {
    const auto matches = header.find_columns(name);
    if (matches.size() == 1) subfields.push_back(matches.front());
    if (matches.size() != 1 && name != "quarter") break;
  }
  return subfields;
}

/// Returns the first column of dates that is not a value column, starting with `label`. Dates that vary and
/// have a year take precedence over times of day, and those over a constant date. Sparse columns are ignored.
inline std::optional<DateColumn> find_date_column(const CsvReader& csv, const std::vector<Row>& rows,
                                                  std::span<const std::size_t> value_columns,
                                                  std::optional<std::size_t> label) {
  std::vector<std::size_t> candidates;
  if (label) candidates.push_back(*label);
  for (std::size_t index = 0; index < csv.get_header().size(); ++index) {
    if (index != label && std::ranges::count(value_columns, index) == 0) candidates.push_back(index);
  }
  std::optional<DateColumn> best;
  int best_rank = 0;
  for (const std::size_t index : candidates) {
    for (const DateColumn& column :
         {DateColumn{index, false}, DateColumn{index, true, find_subfields(csv.get_header(), index)}}) {
      if (!has_dates(csv, rows, column, index == label)) continue;
      std::vector<Date> dates = column.parse_cells(rows);
      std::erase_if(dates, [](const Date& date) { return !date.is_valid(); });
      if (index != label && index > 0 && 2 * dates.size() < rows.size()) continue;
      const auto get_key = [](const Date& date) { return std::fmax(date.keys[0], date.keys[1]); };
      const auto [first, last] = std::ranges::minmax_element(dates, {}, get_key);
      const int rank = get_key(*first) == get_key(*last) ? 1 : first->is_cyclic ? 2 : 3;
      if (rank == 3) return column;
      if (rank > best_rank) best = column;
      best_rank = std::max(best_rank, rank);
    }
  }
  return best;
}

/// Removes the rows at both ends that have no date, and headings between the others. A row with an
/// unrecognised or blank date is kept, with a warning, if it resembles the dated rows. Throws for any other
/// row.
inline void remove_undated_rows(const CsvReader& csv, std::vector<Row>& rows,
                                std::span<const std::size_t> value_columns, const DateColumn& column) {
  const auto is_dated = [&](const Row& row) { return column.parse_cell(row).is_valid(); };
  const auto first = std::ranges::find_if(rows, is_dated);
  if (first == rows.end()) return;
  const std::span interior{first, std::find_if(rows.rbegin(), rows.rend(), is_dated).base()};
  const std::size_t run_count = examples::count_digit_runs(first->get_cell(column.index));
  const auto has_blank_date = [&](const Row& row) {
    return examples::is_missing_value(row.get_cell(column.index)) && examples::has_number(row, value_columns);
  };
  const auto has_unrecognised_date = [&](const Row& row) {
    return !is_dated(row) && csv.is_aligned(row) &&
           examples::count_digit_runs(row.cells[column.index]) == run_count;
  };
  // Unless the interior has such rows too, a blank date or "Total 2024" at either end marks a summary row.
  const bool keeps_blank = std::ranges::any_of(interior, has_blank_date);
  const bool keeps_unrecognised = run_count > 1 || std::ranges::any_of(interior, has_unrecognised_date);
  examples::trim_rows(csv, rows, [&](const Row& row) {
    if (is_dated(row) || (keeps_blank && has_blank_date(row))) return false;
    const std::string_view cell = row.get_cell(column.index);
    const bool is_marked_year = cell.size() <= (cell.ends_with(')') ? 8 : 6) &&
                                cell.find_first_not_of(examples::decimal_digits) == 4;  // 2024 (p)
    return !((keeps_unrecognised || is_marked_year) && has_unrecognised_date(row) &&
             examples::has_number(row, value_columns));
  });

  bool has_warned = false;
  std::erase_if(rows, [&](const Row& row) {
    if (is_dated(row) || row.is_empty()) return false;
    if (has_blank_date(row) || has_unrecognised_date(row)) {
      if (!std::exchange(has_warned, true)) {
        csv.warn_at(row, csv.describe_cell(row, column.index),
                    " is not a recognised date; such rows are used without an order check");
      }
      return false;
    }
    if (examples::has_number(row, value_columns)) {
      csv.fail_at(row, csv.describe_cell(row, column.index),
                  " is not a date; correct or delete the row, or give --keep-rows");
    }
    examples::warn_skipped(csv, row);
    return true;
  });
}

/// For a table without a date column: warns if the label, or a column that appears to have dates, has text.
inline void warn_unrecognised_dates(const CsvReader& csv, const Row& row, std::optional<std::size_t> label) {
  for (std::size_t column = 0; column < row.cells.size(); ++column) {
    const std::string& cell = row.cells[column];
    const bool may_be_date = column == label || examples::is_date_name(csv.get_header().get_name(column)) ||
                             (column == 0 && examples::count_digit_runs(cell) > 1);
    if (!may_be_date || examples::is_number(cell) || examples::parse_date(cell).is_valid()) continue;
    csv.warn_at(row, csv.describe_cell(row, column),
                " is not a recognised date, so the rows are used in file order");
    return;
  }
}

/// For rows that no date puts in order: warns of the first other column of numbers that nearly always
/// descends.
inline void warn_descending_column(const CsvReader& csv, const std::vector<Row>& rows,
                                   std::span<const std::size_t> value_columns) {
  for (std::size_t index = 0; index < csv.get_header().size(); ++index) {
    if (std::ranges::count(value_columns, index) > 0) continue;
    const Steps steps{DateColumn{index, true}.parse_cells(rows), 0};
    if (!steps.is_mostly_monotonic()) continue;
    if (!steps.is_descending()) return;
    const Row& row = rows[steps.backward.front()];
    csv.warn_at(row, "the numbers descend from ", csv.describe_cell(row, index),
                "; the rows are used in file order, so reverse them if they are newest first");
    return;
  }
}

/// Reversal is wrong if rows with equal dates ascend in the next column, such as a time or a month.
inline void require_descending_ties(const CsvReader& csv, const std::vector<Row>& rows,
                                    std::size_t date_column) {
  const auto get_key = [&](const Row& row) {
    const std::string_view cell = row.get_cell(date_column + 1);
    return examples::to_number<double>(cell).value_or(examples::parse_date(cell).keys[0]);
  };
  const Row* first_ascent = nullptr;
  std::ptrdiff_t balance = 0;
  for (std::size_t row = 1; row < rows.size(); ++row) {
    if (rows[row].get_cell(date_column) != rows[row - 1].get_cell(date_column)) continue;
    const double step = get_key(rows[row]) - get_key(rows[row - 1]);
    balance += step > 0 ? 1 : step < 0 ? -4 : 0;
    if (step > 0 && first_ascent == nullptr) first_ascent = &rows[row];
  }
  if (balance <= 0) return;
  csv.fail_at(*first_ascent, "the dates descend, but ", csv.describe_cell(*first_ascent, date_column + 1),
              " ascends; sort the rows, or give --keep-rows");
}

/// Returns true if the rows are newest first. Throws if they are unsorted, or if the direction depends on the
/// order of day and month and `date_order` is empty.
inline bool detect_descending_dates(const CsvReader& csv, const std::vector<Row>& rows,
                                    const DateColumn& column, std::string_view date_order) {
  const std::vector<Date> dates = column.parse_cells(rows);
  std::vector<Steps> readings;
  for (std::size_t order = 0; order < examples::date_orders.size(); ++order) {
    if (!date_order.empty() && date_order != examples::date_orders[order]) continue;
    readings.emplace_back(dates, order);
  }
  const auto get_rank = [&](const Steps& steps) {
    return std::pair{dates.size() - steps.date_count, steps.get_violations().size()};
  };
  const Steps& best = *std::ranges::min_element(readings, {}, get_rank);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (!dates[row].is_valid() || !std::isnan(dates[row].keys[best.order])) continue;
    csv.fail_at(rows[row], csv.describe_cell(rows[row], column.index), " is not a date in the order ",
                examples::date_orders[best.order],
                date_order.empty() ? " of the other rows" : " of --date-order");
  }

  const bool is_cyclic = std::ranges::any_of(dates, &Date::is_cyclic);
  if (is_cyclic && !best.is_mostly_monotonic()) return false;
  for (const std::size_t row : best.get_violations()) {
    constexpr double clock_change_seconds = 3600;
    if (is_cyclic) break;  // times without a date wrap around
    const double step = std::abs(dates[row].keys[best.order] - dates[row - 1].keys[best.order]);
    if (!column.is_numeric && step <= clock_change_seconds && best.is_mostly_monotonic()) {
      csv.warn_at(rows[row], csv.describe_cell(rows[row], column.index),
                  " is out of order by at most an hour, as when clocks go back; it is not moved");
      continue;
    }
    csv.fail_at(rows[row], "the dates are not sorted: ", csv.describe_cell(rows[row], column.index),
                " follows ", examples::in_quotes(rows[row - 1].get_cell(column.index)),
                "; sort the rows, or give --keep-rows to use them in file order");
  }
  for (const Steps& other : readings) {
    if (get_rank(other) != get_rank(best) || other.is_descending() == best.is_descending()) continue;
    const Steps& descending = best.is_descending() ? best : other;
    const Steps& ascending = best.is_descending() ? other : best;
    constexpr std::array field_names{"day/month/year", "month/day/year", "year/month/day"};
    const Row& row = rows[descending.backward.front()];
    csv.fail_at(row, csv.describe_cell(row, column.index), " is ambiguous: give --date-order ",
                examples::date_orders[ascending.order], " to read it as ", field_names[ascending.order],
                " (oldest row first), or --date-order ", examples::date_orders[descending.order],
                " to read it as ", field_names[descending.order], " (newest row first)");
  }
  if (best.is_descending()) require_descending_ties(csv, rows, column.index);
  return best.is_descending();
}

}  // namespace regimes

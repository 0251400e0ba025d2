// Writes CSV with libcsv.
#pragma once

#include <csv.h>

#include <algorithm>
#include <cstddef>
#include <iomanip>
#include <ostream>
#include <sstream>
#include <string>

#include "csv_header.hpp"
#include "csv_splitter.hpp"
#include "formula.hpp"
#include "text.hpp"

namespace examples {

struct CsvFormat {
  char separator = ',';
  bool decimal_comma = false;
};

/// Escapes formulas, and quotes cells where CSV requires it. All other text is written unchanged.
inline void write_row(std::ostream& out, const Cells& cells, const CsvFormat& format) {
  const std::string special{format.separator, '"', '\n', '\r'};
  for (std::size_t column = 0; column < cells.size(); ++column) {
    std::string cell = escape_formula(cells[column]);
    if (cell.find_first_of(special) != std::string::npos) {
      std::string quoted(csv_write(nullptr, 0, cell.data(), cell.size()), '\0');
      csv_write(quoted.data(), quoted.size(), cell.data(), cell.size());
      cell = quoted;
    }
    out << cell << (column + 1 < cells.size() ? format.separator : '\n');
  }
}

/// Formats `number` with four decimals.
inline std::string format_number(double number, const CsvFormat& format) {
  std::ostringstream out;
  out << std::fixed << std::setprecision(4) << number;
  std::string cell = out.str();
  if (format.decimal_comma) std::ranges::replace(cell, '.', ',');
  return cell;
}

/// Appends `names` to `header`. A name that is already in use gets a numeric suffix, and a warning in `log`.
inline Cells append_unique_names(Cells header, const Cells& names, std::ostream& log) {
  const CsvHeader existing{header};
  for (const std::string& name : names) {
    std::string unique_name = name;
    for (int suffix = 2; !existing.find_columns(unique_name).empty(); ++suffix)
      unique_name = name + '_' + std::to_string(suffix);
    if (unique_name != name) {
      log << "warning: the input already has a column " << in_quotes(name) << ", so the new one is named "
          << in_quotes(unique_name) << '\n';
    }
    header.push_back(unique_name);
  }
  return header;
}

}  // namespace examples

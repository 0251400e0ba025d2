// The command-line options of every example that reads CSV.
#pragma once

#include <vector>

#include "csv.hpp"
#include "program.hpp"

namespace examples {

inline std::vector<Option> add_csv_options(CsvOptions& csv_options, std::vector<Option> options) {
  options.insert(options.end(),
                 {{"separator", &csv_options.separator, "C",
                   "between cells (default: ',', ';', tab or '|', whichever yields the columns)"},
                  {"decimal-comma", &csv_options.decimal_comma, nullptr, "numbers are written as 1.234,5"},
                  {"decimal-point", &csv_options.decimal_point, nullptr, "numbers are written as 1,234.5"},
                  {"keep-rows", &csv_options.keep_rows, nullptr,
                   "use the rows in file order, without checking for dates or summary rows"}});
  return options;
}

}  // namespace examples

// The CSV readers return aligned rows or throw a message, and written cells are read back unchanged.
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <ostream>
#include <sstream>
#include <stdexcept>
#include <string>

#include "monitor/stream.hpp"
#include "readers.hpp"
#include "regimes/series.hpp"
#include "speakers/recordings.hpp"

namespace {

void check_round_trip(examples::Cells cells, const examples::CsvFormat& format) {
  cells.insert(cells.begin(), "first");  // Lines would remove a byte-order mark from the first cell
  std::stringstream written;
  write_row(written, cells, format);
  examples::Lines lines{written, "written"};
  examples::CsvSplitter splitter{format.separator};
  for (std::string line; lines.next(line);) splitter.parse_line(line, lines);
  fuzz::require(splitter.get_status() == examples::CsvSplitter::Status::complete);
  fuzz::require(lines.had_byte_order_mark() ||
                std::ranges::equal(splitter.get_cells(), cells, {}, {}, examples::escape_formula));
}

void check_series(const regimes::Series& series) {
  fuzz::require(!series.rows.empty() && series.values.size() == series.rows.size());
  fuzz::require(std::ranges::none_of(series.values, [](double value) { return std::isinf(value); }));
  for (const examples::Row& row : series.rows) {
    fuzz::require(row.cells.size() == series.header.size());
    check_round_trip(row.cells, series.format);
  }
}

void check_stream(examples::CsvReader& csv) {
  monitor::ValueStream stream{csv};
  while (const auto row = stream.read_row()) {
    try {
      fuzz::require(stream.parse_row(*row).size() == csv.get_columns().size());
    } catch (const std::runtime_error& error) {
      fuzz::require(*error.what() != '\0');
    }
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string text(data, data + size);
  std::ostream log{nullptr};
  for (const examples::CsvOptions& options : {examples::CsvOptions{}, {";", true}}) {
    for (const char* label : {"", "u"}) {
      std::optional<regimes::Series> series;
      fuzz::read_or_reject(text, [&](examples::Lines& lines) {
        series = regimes::read_series(lines, {{"x"}, label, "", options}, log);
      });
      if (series) check_series(*series);
    }

    for (const bool has_header : {true, false}) {
      fuzz::read_or_reject(text, [&](examples::Lines& lines) {
        examples::CsvReader csv{lines, options, log};
        has_header ? csv.read_header({"x"}) : csv.assume_header(2);
        check_stream(csv);
      });
    }

    fuzz::read_or_reject(text, [&](examples::Lines& lines) {
      speakers::Columns columns{.recording = "u", .speaker = "s", .features = {}};
      const auto dataset = read_dataset(lines, options, columns, speakers::Purpose::training, log);
      for (const auto& recording : dataset.recordings) {
        fuzz::require(!recording.frames.empty() && recording.frames.size() % columns.features.size() == 0);
      }
    });
  }
  return 0;
}

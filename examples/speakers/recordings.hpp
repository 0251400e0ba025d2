// Reads recordings from a CSV file with a row per frame.
#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <map>
#include <optional>
#include <ostream>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "../common/csv.hpp"
#include "../common/csv_writer.hpp"
#include "../common/data_rows.hpp"
#include "../common/value_parser.hpp"

namespace speakers {

struct Columns {
  std::string recording = "utterance";
  std::string speaker = "speaker";
  std::vector<std::string> features;  ///< if empty, all other columns that have a name
};

struct Recording {
  std::string name;            ///< as in its first row, untrimmed
  std::string speaker;         ///< likewise; blank if it is unknown
  std::vector<double> frames;  ///< row-major

  std::string get_class() const { return std::string{examples::trimmed(speaker)}; }
};

struct Dataset {
  std::vector<Recording> recordings;
  examples::CsvFormat format;
};

enum class Purpose { training, recognition };

/// Throws if some speaker has only missing values of some feature.
inline void require_all_features(const std::vector<Recording>& recordings, const Columns& columns,
                                 const std::string& file) {
  std::map<std::string, std::vector<double>> frames_by_speaker;
  for (const Recording& recording : recordings) {
    std::ranges::copy(recording.frames, std::back_inserter(frames_by_speaker[recording.get_class()]));
  }
  for (const auto& [speaker, frames] : frames_by_speaker) {
    if (const auto index = examples::find_empty_column(frames, columns.features.size())) {
      examples::fail(file, ": the column ", examples::in_quotes(columns.features[*index]),
                     " has no numbers for ", examples::in_quotes(speaker));
    }
  }
}

/// Rows with the same recording and speaker are one recording. Only training needs the speaker, and it fills
/// in `columns.features`, so that other files are read by the same names. Warnings go to `log`.
inline Dataset read_dataset(examples::Lines& lines, const examples::CsvOptions& options, Columns& columns,
                            Purpose purpose, std::ostream& log) {
  using examples::Row;
  examples::CsvReader csv{lines, options, log};
  examples::Cells names = columns.features;
  names.push_back(columns.recording);
  if (purpose == Purpose::training) names.push_back(columns.speaker);
  csv.read_header(names);
  std::vector<Row> rows = read_rows(csv);
  std::erase_if(rows, [](const Row& row) { return row.is_empty(); });

  const examples::CsvHeader& header = csv.get_header();
  const Row header_row{{}, csv.get_header_line()};
  const auto find_column = [&](std::string_view name) {
    const auto matches = header.find_columns(name);
    if (matches.size() > 1) csv.fail_at(header_row, "two columns are named ", examples::in_quotes(name));
    return matches.empty() ? std::nullopt : std::optional{matches.front()};
  };
  std::vector<std::size_t> features = csv.get_columns();
  const std::size_t recording = features[columns.features.size()];
  const std::optional<std::size_t> speaker = find_column(columns.speaker);
  features.resize(columns.features.size());
  if (features.empty()) {
    for (std::size_t column = 0; column < header.size(); ++column) {
      if (column == recording || column == speaker || examples::is_blank(header.get_name(column))) continue;
      features.push_back(find_column(header.get_name(column)).value_or(column));
      columns.features.emplace_back(header.get_name(column));
    }
    if (features.empty()) csv.fail_at(header_row, "there is no column of features");
  }

  // A recording has several frames, so a name that occurs in several rows is not that of a summary row.
  std::unordered_map<std::string, std::size_t> frame_counts;
  for (const Row& row : rows) ++frame_counts[std::string{row.get_cell(recording)}];
  frame_counts[""] = 0;
  remove_annotation_rows(csv, rows, features, recording, [&](const Row& row) {
    return frame_counts.at(std::string{row.get_cell(recording)}) > 1;
  });
  trim_rows(csv, rows, [&](const Row& row) {
    return examples::is_missing_value(row.get_cell(recording)) && !has_number(row, features);
  });
  if (rows.empty()) examples::fail(lines.name(), ": there are no rows below the header");

  examples::ValueParser parser{csv, features};
  for (const Row& row : rows) {
    csv.require_aligned(row);
    parser.observe_row(row);
  }
  std::map<std::string, std::string_view> speaker_spellings;
  std::vector<Recording> recordings;
  std::map<std::pair<std::string_view, std::string_view>, std::size_t> indices;
  for (const Row& row : rows) {
    const std::pair key{row.get_cell(recording), speaker ? row.get_cell(*speaker) : ""};
    if (key.first.empty() || (key.second.empty() && purpose == Purpose::training)) {
      csv.fail_at(row, "the cell in column ",
                  examples::in_quotes(key.first.empty() ? columns.recording : columns.speaker), " is empty");
    }
    const auto [entry, is_new] = indices.try_emplace(key, recordings.size());
    if (is_new) {
      recordings.push_back({row.cells[recording], speaker ? row.cells[*speaker] : "", {}});
      const std::string_view spelling =
          speaker_spellings.try_emplace(examples::normalise_text(key.second), key.second).first->second;
      if (spelling != key.second) {
        csv.warn_at(row, examples::in_quotes(key.second), " and ", examples::in_quotes(spelling),
                    " are treated as different speakers");
      }
    }
    parser.parse_row(row, recordings[entry->second].frames);
  }
  if (purpose == Purpose::training) require_all_features(recordings, columns, lines.name());
  return {std::move(recordings), {csv.get_separator(), parser.has_decimal_comma()}};
}

}  // namespace speakers

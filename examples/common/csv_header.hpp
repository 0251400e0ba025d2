// Looks up the columns of a CSV header by name.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "cell_text.hpp"
#include "csv_splitter.hpp"
#include "text.hpp"

namespace examples {

class CsvHeader {
 public:
  CsvHeader() = default;
  explicit CsvHeader(Cells cells) : cells_{std::move(cells)} {
    for (std::size_t column = 0; column < size(); ++column) {
      columns_by_name_[normalise_text(cells_[column])].push_back(column);
    }
  }

  std::size_t size() const { return cells_.size(); }
  const Cells& get_cells() const { return cells_; }
  std::string_view get_name(std::size_t column) const { return trimmed(cells_[column]); }

  /// Letter case is significant only if it distinguishes two columns.
  std::vector<std::size_t> find_columns(std::string_view name) const {
    const auto entry = columns_by_name_.find(normalise_text(name));
    if (entry == columns_by_name_.end()) return {};
    std::vector<std::size_t> exact = entry->second;
    std::erase_if(exact, [&](std::size_t column) { return get_name(column) != trimmed(name); });
    return exact.empty() ? entry->second : exact;
  }

  /// Returns the column of each of `names`, which must all exist. Throws unless the mapping is one to one.
  std::vector<std::size_t> select_columns(const Cells& names, const Lines& lines) const {
    std::vector<std::size_t> columns;
    std::unordered_set<std::size_t> selected;
    for (const std::string& name : names) {
      const auto matches = find_columns(name);
      if (matches.size() > 1) lines.fail("two columns are named ", in_quotes(name));
      if (!selected.insert(matches.at(0)).second) fail("the column ", in_quotes(name), " is chosen twice");
      columns.push_back(matches.front());
    }
    return columns;
  }

  /// Returns each non-blank name that occurs more than once, in any letter case.
  Cells find_repeated_names() const {
    Cells names;
    for (std::size_t column = 0; column < size(); ++column) {
      const auto& columns = columns_by_name_.at(normalise_text(cells_[column]));
      if (columns.size() > 1 && columns.front() == column && !is_blank(cells_[column]))
        names.emplace_back(get_name(column));
    }
    return names;
  }

  bool is_repeated_by(const Cells& cells) const {
    return std::ranges::equal(cells, cells_, {}, normalise_text, normalise_text);
  }

 private:
  Cells cells_;
  std::unordered_map<std::string, std::vector<std::size_t>> columns_by_name_;
};

}  // namespace examples

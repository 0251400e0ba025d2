// The layout of expected sufficient statistics: a table with one row per state, or per transition.
#pragma once

#include <hmmkit/emission/moments.hpp>
#include <vector>

namespace hmmkit {

/// Columns of statistics that contain `count` consecutive `Moments` of one dimension.
struct MomentColumns {
  Index first = 0;
  Index dimension = 1;
  Index count = 1;

  [[nodiscard]] Index size() const { return count * Moments<double>::size(dimension); }
  bool operator==(const MomentColumns&) const = default;
};

/// Describes the columns of an emission's statistics, so that the library can pool and scale them. `moments`
/// is in column order, and the columns that it does not list are weighted sums.
struct StatisticsLayout {
  Index columns = 0;
  std::vector<MomentColumns> moments{};

  bool operator==(const StatisticsLayout&) const = default;

  /// Pools each row of `other` into the same row of `statistics`.
  template <class Sum>
  void pool(Block<Sum> statistics, std::type_identity_t<Block<const Sum>> other) const {
    Index column = 0;
    const auto add_sums_until = [&](Index end) {
      for (; column < end; ++column) {
        for (Index row = 0; row < other.rows(); ++row) statistics(row, column) += other(row, column);
      }
    };
    for (const MomentColumns& group : moments) {
      add_sums_until(group.first);
      for (; column < group.first + group.size(); column += Moments<Sum>::size(group.dimension)) {
        for (Index row = 0; row < other.rows(); ++row) {
          Moments{statistics, row, column, group.dimension}.pool(
              Moments{other, row, column, group.dimension});
        }
      }
    }
    add_sums_until(columns);
  }

  /// Multiplies the weight of all the data that `statistics` summarizes by `factor`.
  template <class Sum>
  void scale(Block<Sum> statistics, std::type_identity_t<Sum> factor) const {
    for (Index column = 0; column < columns; ++column) {
      if (is_mean_column(column)) continue;
      for (Index row = 0; row < statistics.rows(); ++row) statistics(row, column) *= factor;
    }
  }

  /// Whether `column` is one of the means in some `Moments`.
  [[nodiscard]] bool is_mean_column(Index column) const {
    for (const MomentColumns& group : moments) {
      if (column < group.first || column >= group.first + group.size()) continue;
      const Index offset = (column - group.first) % Moments<double>::size(group.dimension);
      return offset >= 1 && offset <= group.dimension;
    }
    return false;
  }
};

}  // namespace hmmkit

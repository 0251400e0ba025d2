// The rows of a block that have missing values, grouped by which columns are missing.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <hmmkit/emission/concepts.hpp>
#include <span>

namespace hmmkit::detail {

/// Rows in which the same columns are missing.
struct MissingPattern {
  Index* rows;
  Index row_count;
  const Index* columns;  // the observed columns, then the missing ones, each in increasing order
  Index observed_count;
  Index missing_count;

  [[nodiscard]] Index get_missing_column(Index index) const {
    assert(index >= 0 && index < missing_count);
    return columns[observed_count + index];
  }
};

/// The pattern of `row`, with an empty row list.
template <class Scalar>
MissingPattern make_missing_pattern(Block<const Scalar> x, Index row, Index missing_count, Scratch& scratch) {
  const auto columns = scratch.take_span<Index>(x.cols());
  const Index observed_count = x.cols() - missing_count;
  for (Index d = 0, preceding_missing_count = 0; d < x.cols(); ++d) {
    const bool is_column_missing = is_missing(x(row, d));
    columns[is_column_missing ? observed_count + preceding_missing_count : d - preceding_missing_count] = d;
    preceding_missing_count += is_column_missing ? 1 : 0;
  }
  return {nullptr, 0, columns.data(), observed_count, missing_count};
}

/// The patterns of the incomplete rows of `x`, by increasing `missing_count`. They are stored in `scratch`.
template <class Scalar>
std::span<const MissingPattern> find_missing_patterns(Block<const Scalar> x, Scratch& scratch) {
  // A key is the bit mask of the missing columns; beyond `key_bit_count` columns it is only a hash.
  constexpr Index key_bit_count = 64;
  constexpr std::uint64_t hash_multiplier = 0x9E3779B97F4A7C15U;  // 2^64 over the golden ratio
  auto* const keys = scratch.take<std::uint64_t>(x.rows(), 0);
  auto* const missing_counts = scratch.take<Index>(x.rows(), 0);
  for (Index d = 0; d < x.cols(); ++d) {
    for (Index r = 0; r < x.rows(); ++r) {
      const std::uint64_t bit = is_missing(x(r, d)) ? 1 : 0;
      keys[r] = std::rotl(keys[r], 1) ^ bit;
      missing_counts[r] += static_cast<Index>(bit);
    }
  }
  const auto incomplete_rows = scratch.take_span<Index>(x.rows());
  Index row_count = 0;
  for (Index r = 0; r < x.rows(); ++r) {
    incomplete_rows[row_count] = r;
    row_count += missing_counts[r] > 0 ? 1 : 0;
  }

  const auto patterns = scratch.take_span<MissingPattern>(row_count);
  const auto pattern_indices = scratch.take_span<Index>(x.rows());
  Index pattern_count = 0;
  const auto have_same_pattern = [&](Index a, Index b) {
    bool is_same = keys[a] == keys[b];
    for (Index d = key_bit_count; is_same && d < x.cols(); ++d)
      is_same = is_missing(x(a, d)) == is_missing(x(b, d));
    return is_same;
  };
  // A hash table with linear probing, of the first row of each pattern.
  const Index bucket_mask = static_cast<Index>(std::bit_ceil(static_cast<std::size_t>(2 * row_count))) - 1;
  const auto hash_table = scratch.take_span<Index>(bucket_mask + 1, -1);
  for (const Index r : incomplete_rows.subspan(0, row_count)) {
    Index bucket = static_cast<Index>((keys[r] ^ (keys[r] >> 32U)) * hash_multiplier >> 40U) & bucket_mask;
    while (hash_table[bucket] >= 0 && !have_same_pattern(hash_table[bucket], r))
      bucket = (bucket + 1) & bucket_mask;
    if (hash_table[bucket] < 0) {
      hash_table[bucket] = r;
      pattern_indices[r] = pattern_count;
      patterns[pattern_count++] = make_missing_pattern(x, r, missing_counts[r], scratch);
    }
    pattern_indices[r] = pattern_indices[hash_table[bucket]];
    ++patterns[pattern_indices[r]].row_count;
  }

  auto* next_row = scratch.take<Index>(row_count);
  for (MissingPattern& pattern : patterns.subspan(0, pattern_count)) {
    pattern.rows = next_row;
    next_row += std::exchange(pattern.row_count, 0);
  }
  for (const Index r : incomplete_rows.subspan(0, row_count)) {
    MissingPattern& pattern = patterns[pattern_indices[r]];
    pattern.rows[pattern.row_count++] = r;
  }
  std::sort(patterns.begin(), patterns.begin() + pattern_count,
            [](const MissingPattern& a, const MissingPattern& b) {
              return std::pair{a.missing_count, a.rows} < std::pair{b.missing_count, b.rows};
            });
  return {patterns.begin(), patterns.begin() + pattern_count};
}

}  // namespace hmmkit::detail

// Helpers for the arguments of an emission policy's `blank`: its options and the column summaries.
#pragma once

#include <algorithm>
#include <hmmkit/core/types.hpp>
#include <type_traits>

namespace hmmkit::detail {

/// `E::Options` if that type exists, else `Default`.
template <class E, class Default>
struct OptionsOrDefault : std::type_identity<Default> {};
template <class E, class Default>
  requires requires { typename E::Options; }
struct OptionsOrDefault<E, Default> : std::type_identity<typename E::Options> {};

/// The largest `ColumnSummary::count` in `columns`.
template <class ColumnSummaries>
Index find_max_value_count(const ColumnSummaries& columns) {
  Index max_count = 0;
  for (const auto& column : columns) max_count = std::max(max_count, column.count);
  return max_count;
}

}  // namespace hmmkit::detail

// Uniform access to the stored entries of dense and sparse tables.
#pragma once

#include <hmmkit/core/types.hpp>

namespace hmmkit::detail {

template <class Table>
inline constexpr bool is_sparse = requires(Table table) { table.valuePtr(); };

/// The entries that a dense or a compressed sparse table stores, and their number.
template <class Table>
auto* get_stored_entries(Table& table) {
  if constexpr (is_sparse<Table>) {
    return table.valuePtr();
  } else {
    return table.data();
  }
}
template <class Table>
std::size_t get_stored_count(const Table& table) {
  if constexpr (is_sparse<Table>) {
    return static_cast<std::size_t>(table.nonZeros());
  } else {
    return static_cast<std::size_t>(table.size());
  }
}

/// The offset in the storage of a square `table` of the stored entry that is `index`th in row-major order.
template <class Table>
Index get_storage_offset(const Table& table, Index index) {
  return is_sparse<Table> ? index : index % table.rows() * table.rows() + index / table.rows();
}

/// Calls `visit(column, entry)` for each stored entry in `row` of a dense or a row-major sparse table.
template <class Table, class Visit>
void for_each_stored_entry(const Table& table, Index row, const Visit& visit) {
  if constexpr (is_sparse<Table>) {
    for (typename Table::InnerIterator entry{table, row}; entry; ++entry) visit(entry.col(), entry.value());
  } else {
    for (Index col = 0; col < table.cols(); ++col) visit(col, table(row, col));
  }
}

}  // namespace hmmkit::detail

// How a product assigns columns to its parts, and extracts the rows of one part.
#pragma once

#include <hmmkit/core/error.hpp>
#include <hmmkit/detail/emission/row_layout.hpp>
#include <hmmkit/detail/math/linear_form.hpp>
#include <hmmkit/emission/concepts.hpp>

namespace hmmkit::detail {

/// The first column of each part, then `column_count`. `widths` is `Product::Options::columns`.
template <std::size_t PartCount>
std::array<std::size_t, PartCount + 1> partition_columns(const std::array<Index, PartCount>& widths,
                                                         Index column_count) {
  Index remaining_count = column_count;
  for (std::size_t k = 0; k < PartCount; ++k) {
    if (widths[k] < 0) throw_error<InvalidOption>("columns[", k, "] is ", widths[k], "; expected 0 or more");
    remaining_count -= widths[k];
  }
  const Index default_width =
      std::count(widths.begin(), widths.end(), 0) == 1 ? std::max<Index>(remaining_count, 1) : 1;
  std::array<std::size_t, PartCount + 1> offsets{};
  for (std::size_t k = 0; k < PartCount; ++k)
    offsets[k + 1] = offsets[k] + static_cast<std::size_t>(widths[k] > 0 ? widths[k] : default_width);
  if (static_cast<Index>(offsets.back()) == column_count) return offsets;
  throw_error<InvalidData>("data: there are ", column_count, " columns, but the parts of the product take ",
                           offsets.back(), "; its option `columns` sets the column count of each part");
}

/// A cast that preserves missing values.
template <class To, class From>
To cast_observation(From value) {
  return is_missing(value) ? missing_as<To> : static_cast<To>(value);
}

/// The columns of one part within each step of a product's row.
struct PartColumns {
  Index first_column;
  Index part_dimension;
  Index product_dimension;

  /// The index in the product's row of `part_column`, which may belong to a lagged step.
  [[nodiscard]] Index get_product_column(Index part_column) const {
    return part_column / part_dimension * product_dimension + first_column + part_column % part_dimension;
  }
};

/// The columns of `x` that a part reads, as type `T`. They are copied only if a view is impossible.
template <class T, class Observation>
Observations<T> extract_part_rows(Observations<Observation> x, const PartColumns& columns, Index lookback,
                                  Scratch& scratch) {
  const Index column_count = columns.part_dimension * (1 + lookback);
  Block<const T> part_rows;
  if constexpr (std::same_as<T, Observation>) {
    if (column_count == columns.part_dimension) part_rows = x.middle_cols(columns.first_column, column_count);
  }
  if (part_rows.empty()) {
    const Block<T> copy = scratch.block<T>(x.rows(), column_count);
    for (Index d = 0; d < column_count; ++d) {
      const Block<const Observation> source = x.middle_cols(columns.get_product_column(d), 1);
      if (x.any_missing) {
        std::transform(source.data(), source.data() + x.rows(), copy.data(d),
                       [](Observation value) { return cast_observation<T>(value); });
      } else {
        detail::copy_converted(source, copy.middle_cols(d, 1));
      }
    }
    part_rows = copy;
  }
  bool has_missing = false;
  for (Index r = 0; x.any_missing && !has_missing && r < x.rows(); ++r)
    has_missing = count_missing(part_rows, r) > 0;
  return {part_rows, has_missing};
}

/// A sampler of `part` that reads and writes its columns in a product's row of type `Observation`.
template <class Observation, class E, class T = typename E::Observation>
auto make_part_sampler(const E& part, const PartColumns& columns, Index state) {
  return [columns, sample_part = part.sampler(state),
          row = Vector<T>(columns.part_dimension * (1 + get_emission_lookback(part)))](
             auto& engine, Observation* observation) mutable {
    for (Index d = columns.part_dimension; d < row.size(); ++d)
      row(d) = cast_observation<T>(observation[columns.get_product_column(d)]);
    sample_part(engine, row.data());
    for (Index d = 0; d < columns.part_dimension; ++d)
      observation[columns.get_product_column(d)] = static_cast<Observation>(row(d));
  };
}

}  // namespace hmmkit::detail

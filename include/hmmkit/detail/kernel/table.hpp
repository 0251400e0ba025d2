// A window's tables of probabilities, in the linear domain or in extended range, and operations on their
// rows.
#pragma once

#include <hmmkit/detail/kernel/window.hpp>
#include <ranges>

namespace hmmkit::detail {

/// A row per step and lane, and a column per state. If `exponent` is empty, `mantissa` holds linear-domain
/// numbers.
template <class Scalar>
using Table = ExtendedRange<Block<Scalar>>;

template <class Scalar>
bool is_extended(const Table<Scalar>& table) {
  return !table.exponent.empty();
}

template <class Scalar>
Table<Scalar> get_rows(const Table<Scalar>& table, Index first_row, Index row_count) {
  return {table.mantissa.middle_rows(first_row, row_count),
          is_extended(table) ? table.exponent.middle_rows(first_row, row_count) : table.exponent};
}

/// `output` is in extended range, and may share its mantissas with `input`.
template <class Scalar>
HMMKIT_KERNEL void write_as_extended(const Table<Scalar>& input, const Table<Scalar>& output) {
  using P = Pack<Scalar>;
  const Table<Scalar> source = input;  // local copies, which no store can alias
  const Table<Scalar> destination = output;
  const auto write_entries = [&](const auto& load_entry) HMMKIT_LAMBDA {
    for (Index j = 0; j < source.mantissa.cols(); ++j) {
      for (Index r = 0; r < source.mantissa.rows(); r += P::width)
        store_extended(load_entry(r, j), destination, r, j);
    }
  };
  if (is_extended(source)) {
    write_entries([&](Index r, Index j) HMMKIT_LAMBDA { return load_extended<P>(source, r, j); });
  } else {
    write_entries([&](Index r, Index j)
                      HMMKIT_LAMBDA { return convert_to_extended(P::load(&source.mantissa(r, j))); });
  }
}

/// Converts `table` to extended range, unless it is empty.
template <class Scalar>
void make_extended(Table<Scalar>& table, Scratch& scratch) {
  if (is_extended(table) || table.mantissa.empty()) return;
  table.exponent = scratch.block<Total<Scalar>>(table.mantissa.rows(), table.mantissa.cols());
  write_as_extended<Scalar>({table.mantissa, {}}, table);
}

/// Fills `rounded` with `exponents`. Small ones are exact, and the others stay large and finite, or
/// -infinity.
template <class Scalar>
HMMKIT_KERNEL void write_rounded_exponents(const Block<Total<Scalar>> exponents,
                                           const Block<Scalar> rounded) {
  using P = Exponent<Pack<Scalar>>;
  constexpr Total<Scalar> limit = 0x1p100;
  for (Index j = 0; j < rounded.cols(); ++j) {
    for (Index r = 0; r < rounded.rows(); r += P::width) {
      const P exponent = P::load(&exponents(r, j));
      convert_pack<Scalar>(max(exponent, exponent * (1 / limit) - limit)).store(&rounded(r, j));
    }
  }
}

/// The number of columns that a loop over rows reads at once: few enough for the hardware prefetcher to
/// track.
inline constexpr Index column_batch_size = 8;

/// The maximum of each row, clamped to be finite.
template <class Scalar>
HMMKIT_KERNEL Scalar* compute_row_maxima(const Block<Scalar> table, Scratch& scratch) {
  using P = Pack<Scalar>;
  Scalar* const maxima = scratch.take<Scalar>(table.rows());
  for (Index j = 0; j < table.cols(); j += column_batch_size) {
    const Index end = std::min(j + column_batch_size, table.cols());
    for (Index r = 0; r < table.rows(); r += P::width) {
      P maximum = j == 0 ? P{std::numeric_limits<Scalar>::lowest()} : P::load(maxima + r);
      for (Index k = j; k < end; ++k) maximum = max(maximum, P::load(&table(r, k)));
      maximum.store(maxima + r);
    }
  }
  return maxima;
}

/// For the pack of rows from `row`: 1 where they hold data, and 0 in padding.
template <class Scalar>
HMMKIT_INLINE Pack<Scalar> get_data_indicator(const Window& window, Index row) {
  constexpr Index lanes = lane_count<Scalar>;
  static constexpr auto ones_then_zeros = [] {
    std::array<Scalar, 2 * lanes> values{};
    std::fill_n(values.begin(), lanes, Scalar{1});
    return values;
  }();
  const Index data_row_count =
      window.width == 1 ? std::min(lanes, window.step_count - row) : window.active_count;
  assert(data_row_count >= 0);
  return Pack<Scalar>::load(ones_then_zeros.data() + lanes - data_row_count);
}

/// Replaces each row of `table` by probabilities in proportion to it, in the mantissas, and padding by zeros.
/// Returns for each row the inverse of its sum's mantissa, and the sum's exponent, which is the lowest finite
/// number if the sum is 0.
template <class Scalar>
HMMKIT_KERNEL ExtendedRange<const Scalar*> normalize_rows(const Window window, const Table<Scalar> table,
                                                          Scratch& scratch) {
  using P = Pack<Scalar>;
  Total<Scalar>* const max_exponents = is_extended(table) ? compute_row_maxima(table.exponent, scratch)
                                                          : scratch.take<Total<Scalar>>(window.row_count);
  Scalar* const sums = scratch.take<Scalar>(window.row_count, std::numeric_limits<Scalar>::min());
  const auto sum_rows = [&](const auto& load_relative) HMMKIT_LAMBDA {
    for (Index j = 0; j < table.mantissa.cols(); ++j) {
      for (Index r = 0; r < window.row_count; r += P::width) {
        const P value = load_relative(r, j);
        value.store(&table.mantissa(r, j));
        (P::load(sums + r) + value).store(sums + r);
      }
    }
  };
  if (is_extended(table)) {
    sum_rows([&](Index r, Index j) HMMKIT_LAMBDA {
      const ExtendedRange<P> entry = load_extended<P>(table, r, j);
      return convert_to_linear(entry.mantissa, entry.exponent - Exponent<P>::load(max_exponents + r));
    });
  } else {  // the exponents of scaled numbers are exact as `Scalar`s
    Scalar* const scaled_max_exponents = compute_row_maxima(table.mantissa, scratch);
    for (Index r = 0; r < window.row_count; r += P::width) {
      const P exponent = extract_exponent(P::load(scaled_max_exponents + r));
      exponent.store(scaled_max_exponents + r);
      convert_pack<Total<Scalar>>(exponent).store(max_exponents + r);
    }
    sum_rows([&](Index r, Index j) HMMKIT_LAMBDA {
      const P entry = P::load(&table.mantissa(r, j));
      const P exponent = extract_exponent(entry);
      return convert_to_linear(entry * compute_power_of_two(Scalar{0} - exponent),
                               exponent - P::load(scaled_max_exponents + r));
    });
  }
  Scalar* const inverse_sums = sums;
  for (Index r = 0; r < window.row_count; r += P::width) {
    (get_data_indicator<Scalar>(window, r) / P::load(sums + r)).store(inverse_sums + r);
  }
  for (Index j = 0; j < table.mantissa.cols(); ++j) {
    for (Index r = 0; r < window.row_count; r += P::width) {
      (P::load(&table.mantissa(r, j)) * P::load(inverse_sums + r)).store(&table.mantissa(r, j));
    }
  }
  return {inverse_sums, max_exponents};
}

/// Multiplies each entry of `table` by that of `factors`. Both are in extended range.
template <class Scalar>
HMMKIT_KERNEL void multiply_entries(const Table<Scalar> table, const Table<Scalar> factors) {
  using P = Pack<Scalar>;
  assert(is_extended(table) && is_extended(factors));
  for (Index j = 0; j < table.mantissa.cols(); ++j) {
    for (Index r = 0; r < table.mantissa.rows(); r += P::width) {
      store_extended(load_extended<P>(table, r, j) * load_extended<P>(factors, r, j), table, r, j);
    }
  }
}

/// A divisor's mantissa is clamped to this, which only that of zero is below.
template <class Scalar>
inline constexpr Scalar min_divisor_mantissa = 0.125;

/// Divides each row of `table` by the sum of the same row of `terms`, in extended range. Padding becomes
/// zero.
template <class Scalar>
HMMKIT_KERNEL void divide_by_row_sums(const Window window, const Table<Scalar> table,
                                      const Table<Scalar> terms) {
  using P = Pack<Scalar>;
  assert(is_extended(table) && is_extended(terms));
  for (Index r = 0; r < window.row_count; r += P::width) {
    const ExtendedRange<P> sum =
        sum_extended_terms<P>(std::views::iota(Index{0}, terms.mantissa.cols()),
                              [&](Index j) HMMKIT_LAMBDA { return load_extended<P>(terms, r, j); });
    const P log_indicator =
        min((get_data_indicator<Scalar>(window, r) - Scalar{0.5}) * infinity<Scalar>, Scalar{0});
    const ExtendedRange<P> inverse{
        Scalar{1} / max(sum.mantissa, min_divisor_mantissa<Scalar>),
        convert_pack<Total<Scalar>>(log_indicator) - clamp_to_finite(sum.exponent)};
    for (Index j = 0; j < terms.mantissa.cols(); ++j)
      store_extended(load_extended<P>(table, r, j) * inverse, table, r, j);
  }
}

}  // namespace hmmkit::detail

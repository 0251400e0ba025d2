// Reads probabilities that a file stores in the linear domain, as logarithms, or both.
#pragma once

#include <cassert>
#include <hmmkit/detail/serialization/rounding.hpp>
#include <hmmkit/detail/simd/exp_log.hpp>

namespace hmmkit::detail {

template <class Scalar>
struct ProbabilityTable {
  Matrix<Scalar> values;
  Matrix<Scalar> logs;
};

/// The subscripts of the column-major `index` in a column (`rank` 1) or a matrix (2).
inline std::string format_table_subscripts(Index index, Index row_count, std::size_t rank) {
  return rank == 1 ? format_text("[", index, "]")
                   : format_text("[", index % row_count, "][", index / row_count, "]");
}

/// A probability below the normal range of `Scalar` is preserved by its logarithm.
template <class Scalar>
void restore_underflowed_logs(const ObjectReader<Scalar>& in, const Field<Scalar>& field,
                              ProbabilityTable<Scalar>& table) {
  for (const auto& [index, unrounded] : field.unrounded) {
    const Index i = index / table.values.cols();
    const Index k = index % table.values.cols();
    if (std::isnormal(table.values(i, k))) continue;
    table.logs(i, k) = static_cast<Scalar>(std::log(round_to_file_type(in, unrounded)));
    table.values(i, k) = std::exp(table.logs(i, k));
  }
}

/// Builds differ in the last bits of a logarithm, so both tables are kept unchanged if they agree to
/// rounding. If the file has another precision, a normal value determines its logarithm, and otherwise the
/// logarithm determines the value.
template <class Scalar>
void reconcile_logs(const ObjectReader<Scalar>& in, const std::string& key, std::size_t rank,
                    ProbabilityTable<Scalar>& table) {
  using Sum = Total<Scalar>;
  const std::string hint = "; after changing one of the two, remove the other";
  if (table.logs.rows() != table.values.rows() || table.logs.cols() != table.values.cols()) {
    in.reject_key(key, " and log_", key, " differ in shape", hint);
  }
  constexpr int digits = std::numeric_limits<Scalar>::digits;
  constexpr Sum tolerance_roundoffs = 32;  // covers the error of `log` and `exp` in either build
  const int file_digits = in.get_context().precision;
  const int min_digits = std::min(file_digits, digits);
  const Sum relative_tolerance = std::ldexp(tolerance_roundoffs, -min_digits);
  const Sum min_normal = min_digits <= std::numeric_limits<float>::digits ? std::numeric_limits<float>::min()
                         : min_digits <= std::numeric_limits<double>::digits
                             ? std::numeric_limits<double>::min()
                             : std::numeric_limits<Sum>::min();
  for (Index index = 0; index < table.values.size(); ++index) {
    Scalar& value = table.values(index);
    Scalar& log_value = table.logs(index);
    const bool is_normal = value >= min_normal;
    const Sum expected_log = std::log(is_normal ? Sum{value} : min_normal);
    const Sum tolerance = relative_tolerance * (1 + std::abs(expected_log));
    if (log_value > expected_log + tolerance ||
        (is_normal ? log_value < expected_log - tolerance : value > 0 && std::isinf(log_value))) {
      in.reject_key(key, format_table_subscripts(index, table.values.rows(), rank), " is ", value,
                    ", but its logarithm in log_", key, " is ", log_value, hint);
    }
    if (file_digits == digits) continue;
    if (is_normal) log_value = static_cast<Scalar>(expected_log);
    if (!is_normal) value = std::exp(log_value);
  }
}

/// A column (`rank` 1) or a matrix (2), from `key`, from "log_" + `key`, or from both if they agree.
template <class Scalar>
ProbabilityTable<Scalar> read_probabilities(ObjectReader<Scalar>& in, const std::string& key,
                                            std::size_t rank) {
  assert(rank == 1 || rank == 2);
  const std::string log_key = "log_" + key;
  const bool has_logs = in.has_key(log_key);
  const bool reads_values = in.has_key(key) || !has_logs;
  ProbabilityTable<Scalar> table;
  if (has_logs) table.logs = round_to_matrix(in, in.get_numbers(log_key, rank), RoundingDomain::logarithm);
  table.values = reads_values ? round_to_matrix(in, in.get_numbers(key, rank), RoundingDomain::non_negative)
                              : table.logs;
  for (Index index = 0; index < table.values.size(); ++index) {
    Scalar& value = table.values(index);
    const Scalar input_value = value;
    if (!reads_values) value = std::exp(input_value);
    if (value >= 0 && value < infinity<Scalar>) continue;
    in.reject_key(reads_values ? key : log_key, format_table_subscripts(index, table.values.rows(), rank),
                  " is ", input_value, ", but a probability must be finite and not negative");
  }
  if (!has_logs) {
    table.logs.resizeLike(table.values);
    compute_logs(table.values.data(), table.values.size(), table.logs.data());
    if (in.is_narrowing()) restore_underflowed_logs(in, in.get_numbers(key, rank), table);
  } else if (reads_values) {
    reconcile_logs(in, key, rank, table);
  }
  return table;
}

}  // namespace hmmkit::detail

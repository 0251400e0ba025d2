// Rows of probabilities that sum to one, with their logarithms.
#pragma once

#include <hmmkit/core/error.hpp>
#include <hmmkit/core/scratch.hpp>
#include <hmmkit/detail/simd/exp_log.hpp>

namespace hmmkit {

/// How a type is printed and saved: see io/form.hpp. As a friend, it can restore logarithms bit for bit.
template <class T>
struct Form;

}  // namespace hmmkit

namespace hmmkit::detail {

/// How far from one a sum of probabilities may be. It admits decimals that were rounded by hand.
inline constexpr double sum_tolerance = 1e-5;

template <class Scalar>
bool is_unit_sum(Scalar sum) {
  return std::abs(sum - 1) <= static_cast<Scalar>(sum_tolerance);
}

/// Throws unless `weight` is finite and not negative. The message shows `name_parts` and `input_value`, which
/// is `weight` or its logarithm.
template <class Scalar, class... NameParts>
void check_weight(Scalar weight, Scalar input_value, const NameParts&... name_parts) {
  if (weight >= 0 && weight < infinity<Scalar>) return;
  throw_error<InvalidModel>(name_parts..., " is ", input_value,
                            ", but a probability must be finite and not negative");
}

/// Divides `size` probabilities by their `sum`, and adjusts `log_values` to match unless it is null. A row
/// whose sum differs from one only by rounding error is unchanged.
template <class Scalar>
void renormalize_row(Total<Scalar> sum, Index size, Index stride, Scalar* probabilities, Scalar* log_values) {
  constexpr Scalar entry_error = 16 * std::numeric_limits<Scalar>::epsilon();  // from computing the entries
  const Total<Scalar> rounding_error =
      entry_error + static_cast<Total<Scalar>>(size) * std::numeric_limits<Total<Scalar>>::epsilon();
  if (std::abs(sum - 1) <= rounding_error) return;
  const Total<Scalar> log_sum = std::log(sum);
  for (Index offset = 0; offset < size * stride; offset += stride) {
    probabilities[offset] = static_cast<Scalar>(probabilities[offset] / sum);
    if (log_values != nullptr) log_values[offset] = static_cast<Scalar>(log_values[offset] - log_sum);
  }
}

template <class Sum>
[[noreturn]] void reject_row_sum(const char* name, Index row, Sum sum, bool has_unit_column_sums) {
  throw_error<InvalidModel>(
      name, " row ", row, " sums to ", sum, ", not 1",
      has_unit_column_sums ? "; the columns sum to 1 instead, so the matrix looks transposed" : "");
}

template <class Sum>
[[noreturn]] void reject_count_row(Index row, Sum min_count, Sum sum) {
  throw_error<InvalidData>("row ", row,
                           " of the statistics has a count that is negative or not finite: its "
                           "minimum is ",
                           min_count, " and its sum is ", sum);
}

/// A distribution in each row of a `Matrix`, or one distribution in a `Vector`.
template <class Storage>
class Distributions {
  using Scalar = typename Storage::Scalar;
  using Sum = Total<Scalar>;
  static constexpr bool is_vector = Storage::IsVectorAtCompileTime;

 public:
  Distributions(const char* name, Storage probabilities) : probabilities_{std::move(probabilities)} {
    normalize_rows(name, false);
    update_logs();
  }

  Distributions(const char* name, FromLogs, Storage log_values)
      : probabilities_{log_values}, logs_{std::move(log_values)} {
    for (Index i = 0; i < logs_.size(); ++i) probabilities_(i) = std::exp(logs_(i));
    normalize_rows(name, true);
  }

  /// `log_values` must be the logarithms of `probabilities`.
  Distributions(const char* name, Storage probabilities, Storage log_values)
      : probabilities_{std::move(probabilities)}, logs_{std::move(log_values)} {
    normalize_rows(name, true);
  }

  /// Keeps `log_scores` unchanged, whatever the rows sum to.
  static Distributions make_unnormalized(const char* name, Storage log_scores) {
    if (log_scores.size() == 0) throw_error<InvalidModel>(name, " is empty");
    Distributions result;
    result.probabilities_ = log_scores;
    for (Index i = 0; i < log_scores.size(); ++i) {
      if (!(log_scores(i) < infinity<Scalar>)) {
        throw_error<InvalidModel>(name, "(", i % log_scores.rows(), ", ", i / log_scores.rows(), ") is ",
                                  log_scores(i), ", but a log-score must be finite or -infinity");
      }
      result.probabilities_(i) = std::exp(log_scores(i));
    }
    result.logs_ = std::move(log_scores);
    return result;
  }

  [[nodiscard]] const Storage& get_probabilities() const { return probabilities_; }
  [[nodiscard]] const Storage& get_log_probabilities() const { return logs_; }

  /// Normalises each row of `counts`, which has this shape. A row whose counts are all zero is unchanged.
  [[nodiscard]] Distributions updated(Block<const Sum> counts) const {
    if (counts.rows() != probabilities_.rows() || counts.cols() != probabilities_.cols()) {
      throw_error<InvalidData>("the statistics hold ", counts.rows(), " x ", counts.cols(),
                               " counts where the model has ", probabilities_.rows(), " x ",
                               probabilities_.cols(), " probabilities");
    }
    if constexpr (is_vector) counts = {counts.data(), 1, counts.rows(), 1};
    Scratch scratch;
    const Span<Sum> sums = scratch.take_span<Sum>(counts.rows());
    const bool is_nonnegative = sum_rows(counts, sums);
    const Span<bool> is_zero_row = scratch.take_span<bool>(counts.rows());
    for (Index i = 0; i < counts.rows(); ++i) {
      if (!is_nonnegative || !(sums[i] < infinity<Sum>)) check_count_row(counts, i, sums[i]);
      is_zero_row[i] = sums[i] == 0;
      if (is_zero_row[i]) sums[i] = 1;
    }

    Distributions result;
    result.probabilities_.resize(probabilities_.rows(), probabilities_.cols());
    const Block<Scalar> rows = view_as_rows(result.probabilities_);
    for (Index k = 0; k < counts.cols(); ++k) {
      for (Index i = 0; i < counts.rows(); ++i) rows(i, k) = static_cast<Scalar>(counts(i, k) / sums[i]);
    }
    result.update_logs();
    for (Index i = 0; i < counts.rows(); ++i) {
      for (Index offset = i; is_zero_row[i] && offset < logs_.size(); offset += counts.rows()) {
        result.probabilities_(offset) = probabilities_(offset);
        result.logs_(offset) = logs_(offset);
      }
    }
    return result;
  }

 private:
  Distributions() = default;

  static Block<Scalar> view_as_rows(Storage& storage) {
    return is_vector ? Block<Scalar>{storage.data(), 1, storage.size(), 1} : Block<Scalar>{storage};
  }

  /// Returns whether no entry is negative.
  template <class T>
  static bool sum_rows(Block<T> entries, Span<Sum> sums) {
    std::fill(sums.begin(), sums.end(), Sum{0});
    int has_negative = 0;
    for (Index k = 0; k < entries.cols(); ++k) {
      for (Index i = 0; i < entries.rows(); ++i) {
        sums[i] += entries(i, k);
        has_negative |= static_cast<int>(entries(i, k) < 0);
      }
    }
    return has_negative == 0;
  }

  HMMKIT_COLD static void check_count_row(Block<const Sum> counts, Index row, Sum sum) {
    Sum min_count = counts(row, 0);
    for (Index k = 1; k < counts.cols(); ++k) min_count = std::min(min_count, counts(row, k));
    if (!(min_count >= 0 && sum < infinity<Sum>)) reject_count_row(row, min_count, sum);
  }

  void update_logs() {
    logs_.resize(probabilities_.rows(), probabilities_.cols());
    compute_logs(probabilities_.data(), probabilities_.size(), logs_.data());
  }

  void normalize_rows(const char* name, bool has_logs) {
    if (probabilities_.size() == 0) throw_error<InvalidModel>(name, " is empty");
    const Block<Scalar> rows = view_as_rows(probabilities_);
    const Block<Scalar> input_rows = has_logs ? view_as_rows(logs_) : rows;
    Scratch scratch;
    const Span<Sum> sums = scratch.take_span<Sum>(rows.rows());
    const bool is_nonnegative = sum_rows(rows, sums);
    if (!is_nonnegative || !std::all_of(sums.begin(), sums.end(), is_unit_sum<Sum>)) {
      reject_rows(name, rows, input_rows, sums);
    }
    for (Index i = 0; i < rows.rows(); ++i) {
      renormalize_row(sums[i], rows.cols(), rows.stride(), &rows(i, 0),
                      has_logs ? &input_rows(i, 0) : nullptr);
    }
  }

  /// Reports the first invalid entry or, if there is none, the first row that does not sum to one.
  [[noreturn]] static void reject_rows(const char* name, Block<Scalar> rows, Block<Scalar> input_rows,
                                       Span<Sum> sums) {
    bool has_unit_column_sums = true;
    for (Index k = 0; k < rows.cols(); ++k) {
      Sum column_total = 0;
      for (Index i = 0; i < rows.rows(); ++i) {
        if constexpr (is_vector) {
          check_weight(rows(i, k), input_rows(i, k), name, "(", k, ")");
        } else {
          check_weight(rows(i, k), input_rows(i, k), name, "(", i, ", ", k, ")");
        }
        column_total += rows(i, k);
      }
      has_unit_column_sums = has_unit_column_sums && is_unit_sum(column_total);
    }
    if constexpr (is_vector) throw_error<InvalidModel>(name, " sums to ", sums[0], ", not 1");
    const Index row = std::find_if_not(sums.begin(), sums.end(), is_unit_sum<Sum>) - sums.begin();
    reject_row_sum(name, row, sums[row], has_unit_column_sums);
  }

  Storage probabilities_;
  Storage logs_;
};

}  // namespace hmmkit::detail

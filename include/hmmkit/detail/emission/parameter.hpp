// Validates the parameter matrices that families are constructed from.
#pragma once

#include <hmmkit/core/error.hpp>

namespace hmmkit::detail {

/// The values that a parameter may take, besides being finite.
enum class Bounds { any, not_negative, positive, probability };

/// The name and the bounds of one parameter matrix.
struct ParameterSpec {
  const char* name;
  Bounds bounds;

  /// Throws `InvalidModel` unless `values` is `row_count` x `column_count`, not empty, and within `bounds`.
  template <class Scalar>
  void check(const Matrix<Scalar>& values, Index row_count, Index column_count) const {
    if (values.size() == 0) throw_error<InvalidModel>(name, " is empty");
    if (values.rows() != row_count || values.cols() != column_count) {
      throw_error<InvalidModel>(name, " is ", values.rows(), " x ", values.cols(), ", but it must be ",
                                row_count, " x ", column_count);
    }
    for (Index index = 0; index < values.size(); ++index) {
      if (is_within_bounds(values(index))) continue;
      throw_error<InvalidModel>(name, "(", index % row_count, ", ", index / row_count, ") is ", values(index),
                                ", but it must be ",
                                bounds == Bounds::any            ? "finite"
                                : bounds == Bounds::not_negative ? "finite and not negative"
                                : bounds == Bounds::positive     ? "positive and finite"
                                                                 : "from 0 to 1");
    }
  }

 private:
  template <class Scalar>
  [[nodiscard]] bool is_within_bounds(Scalar value) const {
    if (bounds == Bounds::probability) return value >= 0 && value <= 1;
    return std::isfinite(value) &&
           (bounds == Bounds::any || (bounds == Bounds::positive ? value > 0 : value >= 0));
  }
};

/// Rounds `estimate` to a `Scalar` probability. Rounding up to 1 would make a rare complement impossible, so
/// the result is 1 only if `previous` is.
template <class Scalar, class Sum>
Scalar round_estimated_probability(Sum estimate, Sum previous) {
  const Sum max_probability = previous == 1 ? 1 : 1 - Sum{std::numeric_limits<Scalar>::epsilon()} / 2;
  return static_cast<Scalar>(std::clamp(estimate, Sum{0}, max_probability));
}

}  // namespace hmmkit::detail

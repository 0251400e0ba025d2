// Converts the numbers of a field to a matrix, and keeps each rounded value within its parameter's domain.
#pragma once

#include <cassert>
#include <hmmkit/detail/serialization/object_reader.hpp>

namespace hmmkit::detail {

/// The domain of a parameter, which rounding to a narrower scalar type must not leave.
enum class RoundingDomain {
  real,
  logarithm,     // as `real`, but overflows to -infinity below the range
  non_negative,  // a positive value stays positive
  probability,   // as `non_negative`, and a value below 1 stays below 1
  positive,      // a value that underflows becomes the smallest normal number, whose inverse is finite
  saturating,  // as `positive`, and the distribution has a limit at infinity, so overflow gives a huge value
};

template <class Scalar>
inline constexpr const char* scalar_name = std::same_as<Scalar, float>    ? "float"
                                           : std::same_as<Scalar, double> ? "double"
                                                                          : "long double";

/// A number, a list of numbers as a column, a matrix, or matrix `matrix_index` of a list. Each entry is
/// `convert(its index in the field, its value before rounding)`.
template <class T, class Scalar, class Convert>
Matrix<T> convert_to_matrix(const Field<Scalar>& field, Index matrix_index, const Convert& convert) {
  const std::size_t rank = field.shape.size();
  assert(field.kind == FieldKind::numbers && rank <= 3);
  Matrix<T> result(rank == 0 ? 1 : field.shape[rank == 3 ? 1 : 0], rank < 2 ? 1 : field.shape.back());
  Index index = matrix_index * result.size();
  auto next = std::ranges::lower_bound(field.unrounded, index, {}, &UnroundedNumber::index);
  for (Index i = 0; i < result.rows(); ++i) {
    for (Index k = 0; k < result.cols(); ++k, ++index) {
      const bool has_unrounded = next != field.unrounded.end() && next->index == index;
      result(i, k) = convert(index, has_unrounded ? next++->value : Span{field.numbers}[index]);
    }
  }
  return result;
}

template <class Scalar>
long double round_to_file_type(const ObjectReader<Scalar>& in, long double value) {
  return in.visit_file_type(
      [value]<class T>(std::type_identity<T>) -> long double { return static_cast<T>(value); });
}

/// Entry `index` of `field`, whose value in the file is `unrounded`.
template <class Scalar>
Scalar round_within_domain(const ObjectReader<Scalar>& in, const Field<Scalar>& field, Index index,
                           long double unrounded, RoundingDomain domain) {
  using Limits = std::numeric_limits<Scalar>;
  using Domain = RoundingDomain;
  const auto rounded = static_cast<Scalar>(Span{field.numbers}[index]);
  const long double value = in.is_narrowing() ? round_to_file_type(in, unrounded) : rounded;
  const auto reject_value = [&](const auto&... reason) {
    in.reject_key(field.key, format_subscripts(field, index), " is ", unrounded, reason...);
  };
  if (std::isinf(rounded)) {
    if (std::isfinite(value) && domain == Domain::logarithm && value < 0) return rounded;
    if (std::isfinite(value) && domain == Domain::saturating && value > 0)
      return Limits::max() * Limits::epsilon();
    reject_value(", which overflows ", scalar_name<Scalar>, ", the scalar type of the model");
  }
  if (domain == Domain::real || domain == Domain::logarithm) return rounded;
  if (rounded == 0 && value < 0) reject_value(", but it must not be negative");
  if (rounded == 0 && value > 0)
    return domain == Domain::positive || domain == Domain::saturating ? Limits::min() : Limits::denorm_min();
  if (domain != Domain::probability || rounded != 1) return rounded;
  if (value > 1)
    reject_value(" when rounded, but exceeds 1 by ", value - 1, "; a probability must be from 0 to 1");
  return value < 1 ? 1 - Limits::epsilon() / 2 : 1;
}

/// As `convert_to_matrix`, with each entry rounded to `Scalar` within `domain`.
template <class Scalar>
Matrix<Scalar> round_to_matrix(const ObjectReader<Scalar>& in, const Field<Scalar>& field,
                               RoundingDomain domain = RoundingDomain::real, Index matrix_index = 0) {
  return convert_to_matrix<Scalar>(field, matrix_index, [&](Index index, long double value) {
    const auto rounded = static_cast<Scalar>(Span{field.numbers}[index]);
    return rounded == value ? rounded : round_within_domain(in, field, index, value, domain);
  });
}

}  // namespace hmmkit::detail

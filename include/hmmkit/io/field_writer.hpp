// Writes parameters to a tree of named fields.
#pragma once

#include <cassert>
#include <hmmkit/core/error.hpp>
#include <hmmkit/detail/serialization/field.hpp>
#include <hmmkit/io/form.hpp>
#include <span>
#include <sstream>

namespace hmmkit {

/// Writes the parameters of one object, each under a distinct key.
template <std::floating_point Scalar>
class FieldWriter {
  using Field = detail::Field<Scalar>;
  using Kind = detail::FieldKind;

 public:
  explicit FieldWriter(Field& object) : object_{object} {}

  void word(std::string_view key, std::string_view value) { add_field(key, Kind::text).text = value; }
  void number(std::string_view key, Scalar value) { add_field(key, Kind::numbers).numbers = {value}; }
  void whole(std::string_view key, int value) {
    Field& field = add_field(key, Kind::numbers);
    field.is_integer = true;
    field.numbers = {static_cast<Total<Scalar>>(value)};
  }
  void wholes(std::string_view key, std::span<const int> values) {
    Field& field = add_field(key, Kind::numbers, {std::ssize(values)});
    field.is_integer = true;
    field.numbers.assign(values.begin(), values.end());
  }
  /// `values` is a row or a column.
  void vector(std::string_view key, const Matrix<Scalar>& values) {
    append_numbers(add_field(key, Kind::numbers, {values.size()}), values);
  }
  void matrix(std::string_view key, const Matrix<Scalar>& values) {
    append_numbers(add_field(key, Kind::numbers, {values.rows(), values.cols()}), values);
  }
  /// `list` has one or more matrices, all of the same shape.
  void matrices(std::string_view key, std::span<const Matrix<Scalar>> list) {
    if (list.empty()) detail::throw_error<InvalidModel>(std::string{key}, " is empty");
    const Index row_count = list.front().rows();
    const Index column_count = list.front().cols();
    Field& field = add_field(key, Kind::numbers, {std::ssize(list), row_count, column_count});
    for (const Matrix<Scalar>& values : list) {
      if (values.rows() != row_count || values.cols() != column_count) {
        detail::throw_error<InvalidModel>(std::string{key}, "[", &values - list.data(), "] is ",
                                          values.rows(), " x ", values.cols(), "; expected ", row_count,
                                          " x ", column_count, ", the shape of the first matrix");
      }
      append_numbers(field, values);
    }
  }

  /// Adds the logarithms of the preceding vector or matrix, under its key with the prefix "log_".
  void add_logs(const Matrix<Scalar>& log_values) {
    assert(!object_.children.empty());
    const Field& previous = object_.children.back();
    Field& field = add_field("log_" + previous.key, Kind::numbers, previous.shape);
    field.is_log = true;
    append_numbers(field, log_values);
  }

  /// Adds a nested policy.
  template <class T>
  void part(std::string_view key, const T& value) {
    FieldWriter{add_field(key, Kind::object)}.write_object(value);
  }
  /// Appends a nested policy to the list at `key`.
  template <class T>
  void listed_part(std::string_view key, const T& value) {
    if (object_.children.empty() || object_.children.back().key != key) add_field(key, Kind::list);
    FieldWriter{object_.children.back().children.emplace_back()}.write_object(value);
  }

  /// Writes the type and the parameters of `value`. A type without a `Form` can only be printed, through its
  /// `operator<<` if it has one.
  template <class T>
  void write_object(const T& value) {
    if constexpr (HasForm<T>) {
      word("type", Form<T>::name);
      Form<T>::write(value, *this);
    } else if constexpr (requires(std::ostream& stream) { stream << value; }) {
      std::ostringstream stream;
      stream << value;
      word("type", stream.str());
    } else {
      word("type", "custom");
    }
  }

 private:
  Field& add_field(std::string_view key, Kind kind, const std::vector<Index>& shape = {}) {
    return object_.children.emplace_back(Field{.key = std::string{key}, .kind = kind, .shape = shape});
  }

  static void append_numbers(Field& field, const Matrix<Scalar>& values) {
    for (Index i = 0; i < values.rows(); ++i) {
      for (Index k = 0; k < values.cols(); ++k) field.numbers.push_back(values(i, k));
    }
  }

  Field& object_;
};

}  // namespace hmmkit

// Reads parameters from a tree of named fields.
#pragma once

#include <hmmkit/detail/serialization/rounding.hpp>
#include <hmmkit/io/field_writer.hpp>
#include <hmmkit/io/invalid_file.hpp>

namespace hmmkit {

/// Reads the parameters of one object. Each call throws `InvalidFile` if its key is missing or has another
/// kind of value. A key that is never read is an error too. No returned list is empty, and no number is NaN.
/// The inherited members are internal, for the built-in forms.
template <std::floating_point Scalar>
class FieldReader : public detail::ObjectReader<Scalar> {
  using Field = detail::Field<Scalar>;
  using Domain = detail::RoundingDomain;

 public:
  using detail::ObjectReader<Scalar>::ObjectReader;

  [[nodiscard]] bool has(std::string_view key) const { return this->has_key(key); }

  const std::string& word(std::string_view key) { return this->get_text(key); }
  Scalar number(std::string_view key) {
    return detail::round_to_matrix(*this, this->get_numbers(key, 0))(0, 0);
  }
  int whole(std::string_view key) { return this->convert_to_integer(this->get_numbers(key, 0), 0); }
  std::vector<int> wholes(std::string_view key) {
    const Field& field = this->get_numbers(key, 1);
    std::vector<int> result;
    result.reserve(field.numbers.size());
    for (Index i = 0; i < std::ssize(field.numbers); ++i)
      result.push_back(this->convert_to_integer(field, i));
    return result;
  }
  Vector<Scalar> vector(std::string_view key, Domain domain = Domain::real) {
    return detail::round_to_matrix(*this, this->get_numbers(key, 1), domain);
  }
  Matrix<Scalar> matrix(std::string_view key, Domain domain = Domain::real) {
    return detail::round_to_matrix(*this, this->get_numbers(key, 2), domain);
  }
  std::vector<Matrix<Scalar>> matrices(std::string_view key) {
    constexpr Index overhead_per_matrix = 8;  // in numbers: even a 1 x 1 matrix is a separate allocation
    const Field& field = this->get_numbers(key, 3);
    this->count_table_memory(field.shape[0], overhead_per_matrix);
    std::vector<Matrix<Scalar>> result(static_cast<std::size_t>(field.shape[0]));
    for (Index j = 0; j < field.shape[0]; ++j)
      detail::Span{result}[j] = detail::round_to_matrix(*this, field, Domain::real, j);
    return result;
  }

  /// A nested policy.
  template <class T>
  T part(std::string_view key) {
    return FieldReader{this->get_field(key), this->make_key_path(key), this->get_context()}
        .template read_object<T>();
  }
  /// The length of a list of nested policies.
  Index part_count(std::string_view key) { return this->get_list(key).size(); }
  /// Entry `index` of a list of nested policies.
  template <class T>
  T listed_part(std::string_view key, Index index) {
    const detail::Span<const Field> list = this->get_list(key);
    if (index < 0 || index >= list.size()) this->reject_key(key, " has no entry ", index);
    return FieldReader{list[index], this->make_key_path(key) + '[' + std::to_string(index) + ']',
                       this->get_context()}
        .template read_object<T>();
  }

  /// Reads this object as a `T`. An `Error` from its `Form` becomes an `InvalidFile` with the key path.
  template <class T>
  T read_object() {
    constexpr bool is_readable = requires(FieldReader& in) { Form<T>::read(in); };
    static_assert(is_readable, "a callable cannot be saved or loaded, and a policy needs a Form with read");
    try {
      if constexpr (is_readable) {
        if constexpr (HasForm<T>) this->check_type(Form<T>::name);
        T result = Form<T>::read(*this);
        this->reject_unknown_keys();
        return result;
      } else {
        throw;  // limits the compiler to one error
      }
    } catch (const InvalidFile&) {
      throw;
    } catch (const Error& error) {
      this->reject_object(error.what());
    }
  }
};

}  // namespace hmmkit

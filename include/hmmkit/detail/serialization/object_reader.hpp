// Looks up the fields of one object, checks their kinds, and reports errors by line and key path.
#pragma once

#include <array>
#include <cmath>
#include <hmmkit/detail/core/span.hpp>
#include <hmmkit/detail/serialization/field.hpp>
#include <hmmkit/detail/serialization/read_context.hpp>

namespace hmmkit::detail {

/// The subscripts of `field.numbers[index]`, such as "[1][0]"; empty for a single number.
template <class Scalar>
std::string format_subscripts(const Field<Scalar>& field, Index index) {
  std::string subscripts;
  for (auto extent = field.shape.rbegin(); extent != field.shape.rend(); index /= *extent++)
    subscripts.insert(0, format_text("[", index % *extent, "]"));
  return subscripts;
}

/// The base of `FieldReader`. Each getter marks its key as known, and throws `InvalidFile` if the key is
/// missing or has another kind of value.
template <class Scalar>
class ObjectReader {
 public:
  /// `key_path` locates `object` in the file, as in "model.emission", and is empty for the root.
  ObjectReader(const Field<Scalar>& object, std::string key_path, ReadContext& context)
      : object_{object},
        key_path_{std::move(key_path)},
        context_{context},
        is_known_(object.children.size()) {
    check_kind(object, key_path_, object.kind == FieldKind::object, "an object");
  }

  [[nodiscard]] ReadContext& get_context() const { return context_; }
  [[nodiscard]] std::string make_key_path(std::string_view key) const {
    return key_path_ + (key_path_.empty() ? "" : ".") + std::string{key};
  }

  [[nodiscard]] bool has_key(std::string_view key) const { return object_.find_child(key) != nullptr; }
  [[nodiscard]] bool has_object(std::string_view key) const {
    return has_key(key) && object_.find_child(key)->kind == FieldKind::object;
  }
  /// Allows `key`, with any value.
  void ignore_key(std::string_view key) {
    if (has_key(key)) get_field(key);
  }

  const Field<Scalar>& get_field(std::string_view key) {
    const Field<Scalar>* const field = object_.find_child(key);
    if (field == nullptr) {
      std::string keys;
      for (const Field<Scalar>& child : object_.children) keys += (keys.empty() ? "" : ", ") + child.key;
      context_.reject_line(object_.line, format_key_path(key_path_), " lacks the key \"", std::string{key},
                           "\"; it has ",
                           keys.empty() ? "none" : make_excerpt(keys, max_key_list_excerpt_length));
    }
    is_known_[static_cast<std::size_t>(field - object_.children.data())] = true;
    return *field;
  }

  const std::string& get_text(std::string_view key) {
    const Field<Scalar>& field = get_field(key);
    check_kind(field, make_key_path(key), field.kind == FieldKind::text, "text");
    return field.text;
  }

  /// A non-empty array with `rank` dimensions, from 0 to 3.
  const Field<Scalar>& get_numbers(std::string_view key, std::size_t rank) {
    static constexpr std::array descriptions{"a number", "a list of numbers", "a list of rows of numbers",
                                             "a list of matrices"};
    const Field<Scalar>& field = get_field(key);
    if (field.kind == FieldKind::numbers && field.numbers.empty()) reject_key(key, " is empty");
    check_kind(field, make_key_path(key), field.kind == FieldKind::numbers && field.shape.size() == rank,
               descriptions.at(rank));
    return field;
  }

  Span<const Field<Scalar>> get_list(std::string_view key) {
    const Field<Scalar>& field = get_field(key);
    check_kind(field, make_key_path(key), field.kind == FieldKind::list, "a list of objects");
    return field.children;
  }

  /// Entry `index` of a result of `get_numbers`.
  [[nodiscard]] int convert_to_integer(const Field<Scalar>& field, Index index) const {
    constexpr int max_value = std::numeric_limits<int>::max();
    const Total<Scalar> value = Span{field.numbers}[index];
    if (std::abs(value) <= max_value && value == std::floor(value)) return static_cast<int>(value);
    reject_key(field.key, format_subscripts(field, index), " is ", value, "; expected an integer from ",
               -max_value, " to ", max_value);
  }

  /// Whether the file was written from a more precise type than `Scalar`.
  [[nodiscard]] bool is_narrowing() const { return context_.precision > std::numeric_limits<Scalar>::digits; }
  /// Calls `visit` with the `std::type_identity` of the scalar type that the file was written from.
  template <class Visit>
  auto visit_file_type(const Visit& visit) const {
    if (context_.precision <= std::numeric_limits<float>::digits) return visit(std::type_identity<float>{});
    if (context_.precision <= std::numeric_limits<double>::digits) return visit(std::type_identity<double>{});
    return visit(std::type_identity<long double>{});
  }

  /// Counts towards `max_bytes` a table that the policy will compute, so that a small file cannot cause a
  /// huge allocation. Needed only if the table can be much larger than the fields.
  void count_table_memory(Index row_count, Index column_count) {
    context_.add_used_bytes(object_.line, static_cast<double>(row_count) * static_cast<double>(column_count) *
                                              sizeof(Total<Scalar>));
  }

  void check_type(std::string_view expected_type) {
    if (get_text("type") == expected_type) return;
    reject_key("type", " is \"", make_excerpt(get_text("type")), "\", but the model to be loaded has \"",
               std::string{expected_type}, "\"");
  }

  /// Throws `InvalidFile` if the object has a key that was neither read nor ignored.
  void reject_unknown_keys() const {
    for (std::size_t k = 0; k < is_known_.size(); ++k) {
      const Field<Scalar>& field = object_.children[k];
      if (!is_known_[k])
        context_.reject_line(field.line, make_key_path(make_excerpt(field.key)), " is an unknown key");
    }
  }

  /// Throws `InvalidFile` with the path of `key`, followed by `parts`.
  template <class... Parts>
  [[noreturn]] void reject_key(std::string_view key, const Parts&... parts) const {
    context_.reject_line(has_key(key) ? object_.find_child(key)->line : object_.line, make_key_path(key),
                         parts...);
  }

  [[noreturn]] void reject_object(const char* reason) const {
    context_.reject_line(object_.line, "in ", key_path_, ", ", reason);
  }

 private:
  static std::string format_key_path(const std::string& key_path) {
    return key_path.empty() ? "the file" : key_path;
  }

  void check_kind(const Field<Scalar>& field, const std::string& key_path, bool has_expected_kind,
                  const char* expected_kind) const {
    if (has_expected_kind) return;
    if (field.kind == FieldKind::invalid && !key_path.empty())
      context_.reject_line(field.line, key_path, field.text);
    context_.reject_line(field.line, format_key_path(key_path), " must be ", expected_kind);
  }

  const Field<Scalar>& object_;
  std::string key_path_;
  ReadContext& context_;
  std::vector<bool> is_known_;  // for each child of `object_`
};

}  // namespace hmmkit::detail

// A tree of fields as JSON text, with one row of numbers per line.
#pragma once

#include <array>
#include <charconv>
#include <hmmkit/core/error.hpp>
#include <hmmkit/detail/core/span.hpp>
#include <hmmkit/detail/platform/floating_point_environment.hpp>
#include <hmmkit/detail/serialization/field.hpp>

namespace hmmkit::detail {

template <class Scalar>
class JsonWriter {
 public:
  std::string operator()(const Field<Scalar>& root) {
    const ScopedFloatingPointEnvironment default_environment;  // denormals may be read as zero otherwise
    add_field(root);
    text_ += '\n';
    return std::move(text_);
  }

 private:
  static constexpr std::size_t indent_width = 2;

  void add_field(const Field<Scalar>& field) {
    if (field.kind == FieldKind::text) return add_string(field.text);
    if (field.kind == FieldKind::numbers) {
      const Total<Scalar>* next = field.numbers.data();
      return add_numbers(field, 0, next);
    }
    const bool is_object = field.kind == FieldKind::object;
    add_lines(is_object ? "{}" : "[]", std::ssize(field.children), [&](Index k) {
      const Field<Scalar>& child = Span{field.children}[k];
      if (is_object) {
        add_string(child.key);
        text_ += ": ";
      }
      add_field(child);
    });
  }

  template <class AddEntry>
  void add_lines(const char* brackets, Index count, const AddEntry& add_entry) {
    text_ += brackets[0];
    indent_ += indent_width;
    for (Index k = 0; k < count; ++k) {
      text_.append(k == 0 ? "\n" : ",\n").append(indent_, ' ');
      add_entry(k);
    }
    indent_ -= indent_width;
    text_.append("\n").append(indent_, ' ') += brackets[1];
  }

  /// nlohmann-json's `dump` would call `localeconv`; see numbers.hpp. Loading the text checks its UTF-8.
  void add_string(const std::string& value) {
    text_ += '"';
    for (const char character : value) {
      if (const auto code = static_cast<unsigned char>(character); code < ' ') {
        text_.append(code < 16 ? "\\u000" : "\\u001") += "0123456789abcdef"[code % 16];
      } else {
        text_.append(character == '"' || character == '\\' ? "\\" : "") += character;
      }
    }
    text_ += '"';
  }

  void add_numbers(const Field<Scalar>& field, std::size_t level, const Total<Scalar>*& next) {
    if (level == field.shape.size()) return add_number(field, *next++);
    if (level + 1 < field.shape.size()) {
      return add_lines("[]", field.shape[level], [&](Index) { add_numbers(field, level + 1, next); });
    }
    text_ += '[';
    for (Index k = 0; k < field.shape[level]; ++k) {
      if (k > 0) text_ += ", ";
      add_number(field, *next++);
    }
    text_ += ']';
  }

  /// Digits that round-trip. nlohmann-json would widen a `float`'s, and libc++'s `to_chars` would
  /// round a `long double`.
  static std::string format_number(Scalar value) {
    if constexpr (std::same_as<Scalar, long double>) {
      std::ostringstream stream;
      stream.imbue(std::locale::classic());
      stream.precision(std::numeric_limits<Scalar>::max_digits10);
      stream << value;
      return stream.str();
    } else {
      constexpr std::size_t buffer_size = 32;  // a `double` needs at most 24 characters
      std::array<char, buffer_size> buffer;
      return {buffer.data(), std::to_chars(buffer.data(), buffer.data() + buffer.size(), value).ptr};
    }
  }

  void add_number(const Field<Scalar>& field, Total<Scalar> value) {
    if (!(value < infinity<Scalar>))
      throw_error<InvalidModel>(field.key, " contains ", value, "; expected finite numbers or -inf");
    if (value == -infinity<Scalar>) {
      text_ += "\"-inf\"";
    } else if (field.is_integer) {
      text_ += std::to_string(static_cast<int>(value));
    } else {
      const std::string digits = format_number(static_cast<Scalar>(value));
      text_.append(digits).append(digits.find_first_of(".e") == digits.npos ? ".0" : "");
    }
  }

  std::string text_;
  std::size_t indent_ = 0;
};

}  // namespace hmmkit::detail

// Parses JSON text into a tree of fields, enforces the size limits, and records the line of each field.
#pragma once

#include <cassert>
#include <hmmkit/detail/platform/floating_point_environment.hpp>
#include <hmmkit/detail/serialization/field.hpp>
#include <hmmkit/detail/serialization/json/numbers.hpp>
#include <hmmkit/detail/serialization/read_context.hpp>
#include <istream>
#include <optional>

namespace hmmkit::detail {

/// Bounds the recursion over a tree of fields.
inline constexpr Index max_json_depth = 64;
/// Per object. Bounds the linear search for a key.
inline constexpr std::size_t max_json_key_count = 256;
/// From the end of one string or number to the end of the next. The parser buffers these for its messages.
inline constexpr std::size_t max_json_token_bytes = std::size_t{1} << 20;

/// Forwards the bytes of `source` to the parser, counts bytes and lines, and enforces the limits on size.
class CountingStreamBuffer final : public std::streambuf {
 public:
  CountingStreamBuffer(std::streambuf& source, const ReadContext& context)
      : source_{source}, context_{context} {}

  [[nodiscard]] Index get_line() const { return line_; }
  [[nodiscard]] bool has_read_bytes() const { return byte_count_ > 0; }
  [[nodiscard]] bool is_at_end() const { return is_at_end_; }
  void end_token() { token_start_ = byte_count_; }

 private:
  int_type uflow() override {
    const int_type byte = source_.sbumpc();
    is_at_end_ = byte == traits_type::eof();
    if (is_at_end_) return byte;
    line_ += previous_byte_ == '\n' || (previous_byte_ == '\r' && byte != '\n') ? 1 : 0;
    previous_byte_ = byte;
    // The parser would treat a zero byte as the end of the input.
    if (byte == 0 || byte >= 0xFE)
      context_.reject_line(line_, "the file is not UTF-8 text; it may be UTF-16 or binary");
    if (++byte_count_ > context_.max_bytes) {
      context_.reject_line(line_, "the file has more than ", context_.max_bytes,
                           " bytes, the limit in max_bytes");
    }
    if (byte_count_ - token_start_ > max_json_token_bytes) {
      context_.reject_line(line_, "a value, with the space before it, is longer than ", max_json_token_bytes,
                           " bytes");
    }
    return byte;
  }

  std::streambuf& source_;
  const ReadContext& context_;
  std::size_t byte_count_ = 0;
  std::size_t token_start_ = 0;
  Index line_ = 1;
  int_type previous_byte_ = 0;
  bool is_at_end_ = false;
};

/// Builds fields from the parser's SAX events, whose names nlohmann-json fixes. Nested lists of numbers are
/// flattened into one array. Valid JSON that no field can represent becomes an invalid field, which is
/// reported only if it is read: the file may be of a newer version.
template <class Scalar>
class FieldBuilder {
  using Sum = Total<Scalar>;

 public:
  FieldBuilder(CountingStreamBuffer& input, ReadContext& context) : input_{input}, context_{context} {}

  [[nodiscard]] Field<Scalar> release_root() { return std::move(root_); }

  bool null() { return add_invalid_value("null"); }
  bool boolean(bool value) { return add_invalid_value(value ? "true" : "false"); }
  bool number_integer(std::int64_t value) {
    return add_number(value == 0 ? -Sum{0} : static_cast<Sum>(value));
  }
  bool number_unsigned(std::uint64_t value) { return add_number(static_cast<Sum>(value)); }
  bool number_float(long double /*value*/, const std::string& token) {
    const auto rounded = parse_number<Scalar>(token);
    if (!needs_unrounded(rounded)) return add_number(rounded);
    const auto value = parse_number<long double>(token);
    if (std::isinf(value))
      context_.reject_line(input_.get_line(), "the number ", make_excerpt(token),
                           " overflows every scalar type");
    if (rounded == value) return add_number(rounded);
    context_.add_used_bytes(input_.get_line(), sizeof(UnroundedNumber));
    return add_number(rounded, value);
  }
  static bool binary(const auto& /*bytes*/) { return false; }

  bool string(const std::string& value) {
    if (value == "-inf") return add_number(-infinity<Sum>);
    input_.end_token();
    if (is_in_array()) return add_invalid_value("the text \"" + make_excerpt(value) + "\", not a number");
    context_.add_used_bytes(input_.get_line(), static_cast<double>(value.size()));
    add_field(FieldKind::text).text = value;
    return true;
  }

  bool key(const std::string& name) {
    input_.end_token();
    if (is_in_array()) return true;
    if (get_open_field().find_child(name) != nullptr)
      context_.reject_line(input_.get_line(), "the key \"", make_excerpt(name), "\" is repeated");
    if (get_open_field().children.size() == max_json_key_count) {
      context_.reject_line(input_.get_line(), "an object has more than ", max_json_key_count, " keys");
    }
    pending_key_ = name;
    return true;
  }

  bool start_object(std::size_t /*size*/) {
    begin_container();
    if (entry_counts_.size() == 1 && entry_counts_[0] == 0 && get_open_field().kind == FieldKind::numbers) {
      get_open_field().kind = FieldKind::list;
      get_open_field().shape.clear();
      entry_counts_.clear();
    }
    if (!is_in_array()) {
      open_fields_.push_back(&add_field(FieldKind::object));
      return true;
    }
    add_invalid_value("an object, not a number");
    entry_counts_.push_back(0);
    return true;
  }

  bool start_array(std::size_t /*size*/) {
    begin_container();
    if (!is_in_array()) open_fields_.push_back(&add_field(FieldKind::numbers));
    if (entry_counts_.size() == get_open_field().shape.size()) {
      if (!get_open_field().numbers.empty()) add_invalid_value("a list, not a number");
      get_open_field().shape.push_back(unknown_extent);
    }
    entry_counts_.push_back(0);
    return true;
  }

  bool end_object() { return end_container(); }
  bool end_array() { return end_container(); }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/, const std::exception& error) {
    if (!input_.has_read_bytes()) context_.reject_line(1, "the file is empty");
    if (input_.is_at_end())
      context_.reject_line(input_.get_line(), "unexpected end of file; it may be truncated");
    // Drops nlohmann-json's error number and position.
    const std::string_view message = error.what();
    const std::size_t separator_index = message.find(" - ");
    context_.reject_line(input_.get_line(), "invalid JSON: ",
                         make_excerpt(message.substr(separator_index != message.npos ? separator_index + 3
                                                                                     : message.find(']') + 2),
                                      max_parser_excerpt_length));
  }

 private:
  static constexpr Index unknown_extent = -1;

  [[nodiscard]] bool is_in_array() const { return !entry_counts_.empty(); }
  [[nodiscard]] Field<Scalar>& get_open_field() const {
    assert(!open_fields_.empty());
    return *open_fields_.back();
  }

  Field<Scalar>& add_field(FieldKind kind) {
    context_.add_used_bytes(input_.get_line(),
                            static_cast<double>(sizeof(Field<Scalar>) + pending_key_.size()));
    Field<Scalar>& field = open_fields_.empty() ? root_ : get_open_field().children.emplace_back();
    return field = {.key = std::exchange(pending_key_, {}), .kind = kind, .line = input_.get_line()};
  }

  /// Whether the reader may need the next number before rounding: if it overflows or, unless the file is
  /// known to be no more precise than `Scalar`, if it underflows, rounds to 1 or belongs to a covariance
  /// matrix.
  [[nodiscard]] bool needs_unrounded(Scalar rounded) const {
    if (std::isinf(rounded)) return true;
    const bool is_covariance = is_in_array() && get_open_field().key.starts_with("covariance");
    if (std::isnormal(rounded) && rounded != 1 && !is_covariance) return false;
    const Field<Scalar>* const precision = root_.find_child("precision");
    return precision == nullptr || precision->numbers.empty() ||
           precision->numbers[0] > std::numeric_limits<Scalar>::digits;
  }

  bool add_number(Sum value, std::optional<long double> unrounded = {}) {
    const auto append_number = [&](Field<Scalar>& field) {
      if (unrounded) field.unrounded.push_back({std::ssize(field.numbers), *unrounded});
      field.numbers.push_back(value);
    };
    input_.end_token();
    context_.add_used_bytes(input_.get_line(), sizeof(Sum));
    if (!is_in_array()) {
      append_number(add_field(FieldKind::numbers));
      return true;
    }
    if (entry_counts_.size() != get_open_field().shape.size())
      return add_invalid_value("a number, not a list");
    if (get_open_field().kind == FieldKind::numbers) append_number(get_open_field());
    ++entry_counts_.back();
    return true;
  }

  /// Records a value that is not a number where one is expected, or that no field can represent.
  bool add_invalid_value(const std::string& description) {
    if (is_in_array()) {
      mark_invalid(" is " + description);
    } else {
      add_field(FieldKind::invalid).text = " is " + description;
    }
    return true;
  }

  /// Records the first error in the open array, with its subscripts.
  void mark_invalid(const std::string& description) {
    if (get_open_field().kind == FieldKind::invalid) return;
    get_open_field().kind = FieldKind::invalid;
    get_open_field().line = input_.get_line();
    for (const Index index : entry_counts_) get_open_field().text += '[' + std::to_string(index) + ']';
    get_open_field().text += description;
  }

  void begin_container() {
    if (++depth_ > max_json_depth)
      context_.reject_line(input_.get_line(), "the nesting is deeper than ", max_json_depth);
  }

  bool end_container() {
    assert(depth_ > 0);
    --depth_;
    if (is_in_array()) {
      const Index count = entry_counts_.back();
      entry_counts_.pop_back();
      if (get_open_field().kind == FieldKind::numbers) {
        Index& length = get_open_field().shape[entry_counts_.size()];
        if (length == unknown_extent) length = count;
        if (length != count)
          mark_invalid(format_text(" has ", count, " entries, but those before it have ", length));
      }
    }
    if (is_in_array()) {
      ++entry_counts_.back();
    } else {
      open_fields_.pop_back();
    }
    return true;
  }

  CountingStreamBuffer& input_;
  ReadContext& context_;
  Field<Scalar> root_;
  std::vector<Field<Scalar>*> open_fields_;  // from the root to the innermost
  std::vector<Index> entry_counts_;          // so far, at each level of the open array of numbers
  std::string pending_key_;
  Index depth_ = 0;
};

/// Reads to the end of the stream. Each number is rounded once, to `Scalar`.
template <class Scalar>
Field<Scalar> parse_json(std::streambuf& source, ReadContext& context) {
  const ScopedFloatingPointEnvironment default_environment;  // strtod follows the rounding mode
  CountingStreamBuffer input{source, context};
  std::istream stream{&input};
  FieldBuilder<Scalar> builder{input, context};
  try {
    Json::sax_parse(stream, &builder);
  } catch (const std::ios_base::failure& error) {
    throw_error<FileError>("cannot read ", context.source_name, ": ", error.code().message());
  }
  return builder.release_root();
}

}  // namespace hmmkit::detail

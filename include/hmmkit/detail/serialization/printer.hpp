// Formats a tree of fields as human-readable text.
#pragma once

#include <array>
#include <cassert>
#include <cmath>
#include <hmmkit/detail/core/error_message.hpp>
#include <hmmkit/detail/core/span.hpp>
#include <hmmkit/detail/serialization/field.hpp>
#include <numeric>
#include <sstream>
#include <utility>

namespace hmmkit::detail {

/// Formats fields as indented lines, and elides the middle of long tables and lists.
template <class Scalar>
class Printer {
  using Row = std::vector<std::string>;

 public:
  /// Numbers follow the precision, notation and locale of `stream`.
  explicit Printer(const std::ostream& stream) {
    number_stream_.flags(stream.flags());
    number_stream_.precision(stream.precision());
    number_stream_.imbue(stream.getloc());
  }

  /// `title`, and the fields of `object` below it.
  std::string format_object(const std::string& title, const Field<Scalar>& object) {
    text_ = title;
    add_object(object, "");
    return std::move(text_);
  }

 private:
  // These limits keep a model within about one screen.
  static constexpr Index max_row_count = 12;
  static constexpr Index max_column_count = 8;
  static constexpr Index max_list_length = 4;
  static constexpr Index ellipsis = -1;  // stands for the elided indices

  /// At most `max_count` indices: all, or the first few, `ellipsis` and the last.
  static std::vector<Index> select_indices(Index count, Index max_count) {
    assert(max_count >= 2);
    std::vector<Index> indices(static_cast<std::size_t>(std::min(count, max_count)));
    std::iota(indices.begin(), indices.end(), Index{0});
    if (count > max_count) std::ranges::copy(std::array{ellipsis, count - 1}, indices.end() - 2);
    return indices;
  }

  static std::string format_indexed_key(const std::string& key, Index index) {
    return format_text(key, "[", index, "]");
  }

  /// `key`, with the shape if entries will be elided.
  static std::string format_heading(const std::string& key, Index row_count, Index column_count) {
    if (row_count <= max_row_count && column_count <= max_column_count) return key + ':';
    return row_count == 1 ? format_text(key, " (", column_count, "):")
                          : format_text(key, " (", row_count, " x ", column_count, "):");
  }

  void add_line(const std::string& indent, const std::string& line) { text_ += '\n' + indent + line; }

  /// `log_field`, if not null, distinguishes an underflowed probability from zero.
  std::string format_cell(const Field<Scalar>& field, const Field<Scalar>* log_field, Index index) {
    const auto value = Span{field.numbers}[index];
    if (field.is_integer) return std::to_string(static_cast<int>(value));
    const bool has_underflowed =
        value == 0 && log_field != nullptr && std::isfinite(Span{log_field->numbers}[index]);
    number_stream_.str("");
    number_stream_ << (has_underflowed ? Span{log_field->numbers}[index] : value);
    return has_underflowed ? "exp(" + number_stream_.str() + ')' : number_stream_.str();
  }

  Row format_row(std::string label, const Field<Scalar>& field, const Field<Scalar>* log_field, Index offset,
                 Index count) {
    Row cells{std::move(label)};
    for (const Index k : select_indices(count, max_column_count))
      cells.push_back(k == ellipsis ? "..." : format_cell(field, log_field, offset + k));
    return cells;
  }

  void add_grid(const std::vector<Row>& rows, const std::string& indent) {
    std::array<std::size_t, 1 + max_column_count> widths{};
    for (const Row& cells : rows) {
      for (std::size_t k = 0; k < cells.size(); ++k) widths[k] = std::max(widths[k], cells[k].size());
    }
    for (const Row& cells : rows) {
      std::string line = cells[0];
      for (std::size_t k = 1; k < cells.size(); ++k) {
        line.append(widths[k - 1] - cells[k - 1].size() + (k == 1 ? 1 : 2), ' ').append(cells[k]);
      }
      add_line(indent, line);
    }
  }

  void add_matrix(const std::string& key, const Field<Scalar>& field, const Field<Scalar>* log_field,
                  Index matrix_index, const std::string& indent) {
    assert(field.shape.size() >= 2);
    const Index row_count = field.shape[field.shape.size() - 2];
    const Index column_count = field.shape.back();
    add_line(indent, format_heading(key, row_count, column_count));
    std::vector<Row> grid;
    for (const Index i : select_indices(row_count, max_row_count)) {
      grid.push_back(i == ellipsis ? Row{"..."}
                                   : format_row(format_indexed_key("", i), field, log_field,
                                                (matrix_index * row_count + i) * column_count, column_count));
    }
    add_grid(grid, indent + "  ");
  }

  void add_part(const std::string& key, const Field<Scalar>& part, const std::string& indent) {
    const Field<Scalar>* const type = part.find_child("type");
    add_line(indent, key + (type != nullptr ? ": " + type->text : ":"));
    add_object(part, indent + "  ");
  }

  void add_field(const Field<Scalar>& field, const Field<Scalar>* log_field, const std::string& indent) {
    if (field.kind == FieldKind::text) return add_line(indent, field.key + ": " + field.text);
    if (field.kind == FieldKind::object) return add_part(field.key, field, indent);
    const bool is_list = field.kind == FieldKind::list;
    if (!is_list && field.shape.empty())
      return add_line(indent, field.key + ": " + format_cell(field, log_field, 0));
    if (!is_list && field.shape.size() == 2) return add_matrix(field.key, field, log_field, 0, indent);
    for (const Index j :
         select_indices(is_list ? std::ssize(field.children) : field.shape[0], max_list_length)) {
      if (j == ellipsis) {
        add_line(indent, "...");
      } else if (is_list) {
        add_part(format_indexed_key(field.key, j), Span{field.children}[j], indent);
      } else {
        add_matrix(format_indexed_key(field.key, j), field, log_field, j, indent);
      }
    }
  }

  void add_object(const Field<Scalar>& object, const std::string& indent) {
    std::vector<Row> vector_rows;  // consecutive vectors are aligned in one grid
    for (auto field = object.children.begin(); field != object.children.end(); ++field) {
      if (field->is_log || field->key == "type") continue;
      const Field<Scalar>* const log_field =
          field + 1 != object.children.end() && field[1].is_log ? &field[1] : nullptr;
      if (field->shape.size() == 1) {
        vector_rows.push_back(format_row(format_heading(field->key, 1, field->shape[0]), *field, log_field, 0,
                                         field->shape[0]));
        continue;
      }
      add_grid(std::exchange(vector_rows, {}), indent);
      add_field(*field, log_field, indent);
    }
    add_grid(vector_rows, indent);
  }

  std::ostringstream number_stream_;
  std::string text_;
};

}  // namespace hmmkit::detail

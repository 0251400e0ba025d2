// The tree of named fields that a `Form` writes and reads, independent of any file syntax.
#pragma once

#include <algorithm>
#include <hmmkit/core/types.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace hmmkit::detail {

/// `numbers` is an array of any rank, and `list` a list of objects. `invalid` is valid JSON that no other
/// kind can represent.
enum class FieldKind { text, numbers, object, list, invalid };

/// The index of a number within its field, and its value in the file before it was rounded.
struct UnroundedNumber {
  Index index;
  long double value;
};

template <class Scalar>
struct Field {
  std::string key{};
  FieldKind kind = FieldKind::object;
  bool is_integer = false;               // whether `numbers` are written as integers
  bool is_log = false;                   // whether `numbers` are the logarithms of the preceding field
  Index line = 0;                        // in the source file
  std::string text{};                    // for an invalid field, the error message after its key path
  std::vector<Index> shape{};            // empty for a single number
  std::vector<Total<Scalar>> numbers{};  // row-major, in a type that represents every `int`
  std::vector<Field> children{};
  std::vector<UnroundedNumber> unrounded{};  // of the numbers whose rounding may change the model's validity

  [[nodiscard]] const Field* find_child(std::string_view child_key) const {
    const auto child = std::ranges::find(children, child_key, &Field::key);
    return child == children.end() ? nullptr : &*child;
  }
};

}  // namespace hmmkit::detail

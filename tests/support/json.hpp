// Numbers, vectors and matrices from JSON.
#pragma once

#include <nlohmann/json.hpp>

#include <filesystem>
#include <fstream>
#include <vector>

#include "problem.hpp"

namespace support {

using Json = nlohmann::json;

inline Json read_json(const std::filesystem::path& path) { return Json::parse(std::ifstream{path}); }

/// Null is a missing value, and the only string is "-inf".
inline Real to_real(const Json& value) {
  if (value.is_null()) return absent;
  return value.is_string() ? -infinity : value.get<double>();
}

inline Vector to_vector(const Json& values) {
  std::vector<Real> numbers;
  for (const Json& value : values) numbers.push_back(to_real(value));
  return make_column(numbers);
}

inline Matrix to_matrix(const Json& rows) {
  Matrix matrix(std::ssize(rows), std::ssize(rows.at(0)));
  Index index = 0;
  for (const Json& row : rows) matrix.row(index++) = to_vector(row).transpose();
  return matrix;
}

}  // namespace support

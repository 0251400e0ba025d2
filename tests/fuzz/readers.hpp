// Helpers for the fuzzers of the examples' readers.
#pragma once

#include <cstdlib>
#include <sstream>
#include <stdexcept>
#include <string>

#include "common/text.hpp"

namespace fuzz {

inline void require(bool condition) {
  if (!condition) std::abort();
}

/// `read` may reject `text` with a non-empty `runtime_error`. Any other exception propagates to the fuzzer.
void read_or_reject(const std::string& text, const auto& read) {
  std::istringstream stream{text};
  examples::Lines lines{stream, "input"};
  try {
    read(lines);
  } catch (const std::runtime_error& error) {
    require(*error.what() != '\0');
  }
}

}  // namespace fuzz

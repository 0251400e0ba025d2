// The exception that a call throws, for tests that inspect it.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "catch.hpp"

namespace support {

using Substrings = std::vector<std::string>;

template <class Error, class Call>
Error capture_exception(const Call& call) {
  try {
    static_cast<void>(call());
  } catch (const Error& error) {
    return error;
  }
  throw std::logic_error{"call returned normally; expected an exception"};
}

/// Checks that `call` throws `Error` with a message that contains all the `substrings`.
template <class Error, class Call>
void check_message(const Call& call, const Substrings& substrings) {
  const auto error = capture_exception<Error>(call);
  const std::string_view message = error.what();
  for (const std::string_view substring : substrings) {
    INFO("expected \"" << substring << "\" in \"" << message << '"');
    CHECK(message.find(substring) != std::string_view::npos);
  }
}

}  // namespace support

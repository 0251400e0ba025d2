// Reads JSON numbers without consulting or changing any locale.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstdlib>
#include <cstring>
#include <nlohmann/json.hpp>
#include <string>

namespace hmmkit::detail {

/// The `Real` nearest to a valid JSON number, whose decimal mark may have been replaced by any one byte. The
/// mark is the only use of the locale in `strtod`, so it is folded into the exponent: 2.75 is read as 275e-2.
template <std::floating_point Real>
Real parse_number(const std::string& token) {
  const auto exponent_mark =
      std::ranges::find_if(token, [](char byte) { return byte == 'e' || byte == 'E'; });
  const auto decimal_mark =
      std::find_if(token.begin() + 1, exponent_mark, [](char byte) { return byte < '0' || byte > '9'; });
  const auto fraction = decimal_mark == exponent_mark ? exponent_mark : decimal_mark + 1;
  constexpr long long max_exponent = 1'000'000'000;  // overflows or underflows with any digits
  const long long exponent =
      exponent_mark == token.end() ? 0 : std::strtoll(&*exponent_mark + 1, nullptr, 10);
  std::string digits;
  constexpr std::size_t exponent_capacity = 8;  // usually enough for the new exponent
  digits.reserve(token.size() + exponent_capacity);
  digits.append(token.begin(), decimal_mark).append(fraction, exponent_mark).append(1, 'e');
  digits += std::to_string(std::clamp(exponent, -max_exponent, max_exponent) - (exponent_mark - fraction));
  if constexpr (std::same_as<Real, float>) {
    return std::strtof(digits.c_str(), nullptr);
  } else if constexpr (std::same_as<Real, double>) {
    return std::strtod(digits.c_str(), nullptr);
  } else {
    return std::strtold(digits.c_str(), nullptr);
  }
}

/// Makes `Json` a type that no other code has, so that the specialisations below affect only hmmkit.
template <class T, class = void>
struct PrivateSerializer : nlohmann::adl_serializer<T> {};

using Json = nlohmann::basic_json<std::map, std::vector, std::string, bool, std::int64_t, std::uint64_t,
                                  long double, std::allocator, PrivateSerializer>;

}  // namespace hmmkit::detail

// nlohmann-json's lexer calls `localeconv`, which overwrites a buffer that all threads share, and it fails an
// assertion on a decimal mark of several bytes. These specialisations avoid the locale. The converted value
// is never used: `parse_number` reads the token.
#if NLOHMANN_JSON_VERSION_MAJOR == 3 && NLOHMANN_JSON_VERSION_MINOR >= 8 && NLOHMANN_JSON_VERSION_MINOR <= 12
namespace nlohmann {

template <>
inline char detail::lexer<hmmkit::detail::Json, detail::input_stream_adapter>::get_decimal_point() noexcept {
  return '.';
}

template <>
#ifdef __GNUC__
[[gnu::nonnull]]
#endif
inline void detail::lexer<hmmkit::detail::Json, detail::input_stream_adapter>::strtof(
    long double& f, const char* str, char** endptr) noexcept {
  f = 0;
  *endptr = const_cast<char*>(str + std::strlen(str));
}

}  // namespace nlohmann
#endif

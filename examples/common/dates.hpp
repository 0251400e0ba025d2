// Parses dates and times with strptime, so that rows can be compared in time.
#pragma once

#include <time.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdlib>
#include <ctime>
#include <limits>
#include <string>
#include <string_view>

#include "cell_text.hpp"
#include "numbers.hpp"
#include "text.hpp"

namespace examples {

inline constexpr std::array<std::string_view, 3> date_orders{"dmy", "mdy", "ymd"};

struct Date {
  static constexpr double invalid = std::numeric_limits<double>::quiet_NaN();

  /// A chronological sort key for each of `date_orders`, or NaN where the text is invalid in that order.
  std::array<double, date_orders.size()> keys{invalid, invalid, invalid};
  bool is_cyclic = false;  ///< there is no year, so the keys wrap around

  bool is_valid() const {
    return !std::ranges::all_of(keys, [](double key) { return std::isnan(key); });
  }
};

struct DateFormat {
  const char* pattern;          ///< for lower-case text in which "/" replaces all punctuation
  std::string_view order = {};  ///< one of `date_orders`, or empty if the pattern is unambiguous
};

/// Quarters are parsed as months, and weeks as days of the year, which preserves their order.
inline constexpr auto date_formats = std::to_array<DateFormat>({
    // clang-format off
    {"%Y/%m/%d"}, {"%d/%m/%Y", "dmy"}, {"%m/%d/%Y", "mdy"},
    {"%d/%m/%y", "dmy"}, {"%m/%d/%y", "mdy"}, {"%y/%m/%d", "ymd"},
    {"%d/%b/%Y"}, {"%b/%d/%Y"}, {"%Y/%b/%d"}, {"%d%b%Y"}, {"%d/%b/%y"}, {"%b/%d/%y"},
    {"%dst/%b/%Y"}, {"%dnd/%b/%Y"}, {"%drd/%b/%Y"}, {"%dth/%b/%Y"},
    {"%b/%dst/%Y"}, {"%b/%dnd/%Y"}, {"%b/%drd/%Y"}, {"%b/%dth/%Y"},
    {"%Y/%m/%d/%H"}, {"%Y%m%dt%H%M%S"}, {"%Y%m%dt%H%M%Sz"}, {"%Y年%m月%d日"}, {"%Y年%m月"}, {"%Y年"},
    {"%Y/%m"}, {"%Ym%m"}, {"%Y/m%m"}, {"%m/%Y"}, {"%b/%Y"}, {"%Y/%b"}, {"%b%Y"},
    {"%Y/q%m"}, {"%Yq%m"}, {"q%m/%Y"}, {"q%m/%y"}, {"%mq%Y"}, {"%mq/%Y"}, {"%mq%y"}, {"%Y/h%m"}, {"h%m/%Y"},
    {"%Y/w%j"}, {"%Yw%j"}, {"fy%Y"}, {"fy/%Y"}, {"%Y%m%d"},
    {"%b/%y", "dmy"}, {"%b/%d", "mdy"}, {"%d/%b", "dmy"}, {"%y/%b", "ymd"}, {"%b"}, {""},
    // clang-format on
});

/// Returns the English abbreviation of a German, French, Spanish, Italian, Portuguese or Dutch month name,
/// full or abbreviated, because strptime would need an installed locale for each. Returns any other `word`
/// unchanged.
inline std::string translate_month(std::string_view word) {
  static constexpr auto months = std::to_array<std::string_view>(
      {" januari janvier jänner enero gennaio janeiro", " februari février febrero febbraio fevereiro",
       " mars märz mrz marzo março maart mrt", " aprile avril abril", " mayo maio maggio mei",
       " junio juin giugno junho", " julio juillet luglio julho", " augustus août agosto",
       " september septembre septiembre settembre setembro", " octobre oktober octubre ottobre outubro",
       " novembre noviembre novembro", " december dezember décembre diciembre dicembre dezembro"});
  if (word.size() < 3 || word.find_first_of(decimal_digits) == 0) return std::string{word};
  const std::string prefix = ' ' + std::string{word};
  const auto month = std::ranges::find_if(
      months, [&](std::string_view names) { return names.find(prefix) != std::string_view::npos; });
  return std::string{month != months.end() ? month->substr(1, 3) : word};
}

/// Returns seconds since midnight UTC, or NaN. `text` is normalised.
inline double parse_time_of_day(std::string text) {
  if (text.ends_with(".m.")) text.replace(text.size() - 3, 3, "m");
  std::tm time{};
  const char* rest = nullptr;
  for (const char* pattern : {"%I:%M:%S %p", "%I:%M %p", "%H:%M:%S", "%H:%M"}) {
    time = {};
    rest = strptime(text.c_str(), pattern, &time);
    if (rest != nullptr) break;
  }
  if (rest == nullptr) return Date::invalid;
  char* suffix = nullptr;
  const double fraction = std::strtod(*rest == '.' ? rest : "0", &suffix);
  std::tm zone{};
  strptime(*rest == '.' ? suffix : rest, " %z", &zone);
  return static_cast<double>(3600L * time.tm_hour + 60L * time.tm_min + time.tm_sec - zone.tm_gmtoff) +
         fraction;
}

/// Parses a date, a time, or both. A plain number is not a date, except for a month and year such as 01.2024.
inline Date parse_date(std::string_view cell) {
  std::string text = normalise_text(cell);
  const bool is_month_and_year = text.size() == 7 && (text.find(".19") == 2 || text.find(".20") == 2);
  if (text.empty() || (is_number(text) && !is_month_and_year)) return {};
  double time_of_day = 0;
  const std::size_t colon = text.find(':');
  if (colon != std::string::npos) {
    const std::size_t begin = text.substr(0, colon).find_last_not_of(decimal_digits) + 1;
    time_of_day = parse_time_of_day(text.substr(begin));
    text.resize(begin > 0 ? begin - 1 : 0);
  }
  std::string fields;
  for (const std::string_view field : split(text, " -/.,_'")) {
    std::tm weekday{};
    const std::string word = translate_month(field);
    const char* rest =
        word.find_first_of(decimal_digits) == 0 ? nullptr : strptime(word.c_str(), "%a", &weekday);
    if ((rest == nullptr || *rest != '\0') && word != "de") fields += (fields.empty() ? "" : "/") + word;
  }
  if (fields.empty() && colon == std::string::npos) return {};

  Date date;
  for (const auto& [pattern, order] : date_formats) {
    if (order.empty() && date.is_valid()) break;
    constexpr int unset_year = 10'100;  // 12000: a leap year beyond the range of %Y
    std::tm time{};
    time.tm_year = unset_year;
    time.tm_mday = 1;
    const char* rest = strptime(fields.c_str(), pattern, &time);
    if (rest == nullptr || *rest != '\0' || time.tm_year + 1900 < 1000)
      continue;  // %Y also accepts 1 to 3 digits
    date.is_cyclic = date.is_cyclic || time.tm_year == unset_year;
    const double key = static_cast<double>(timegm(&time)) + time_of_day;
    for (std::size_t index = 0; index < date_orders.size(); ++index) {
      if (order.empty() || order == date_orders[index]) date.keys[index] = key;
    }
    if (order.empty()) break;
  }
  return date;
}

/// Parses a number as a date, such as a year, 20240131, a spreadsheet serial number or a Unix time.
inline Date parse_numeric_date(std::string_view cell) {
  const Number number = parse_number(cell);
  const double key =
      std::fmax(number.with_point.value_or(Date::invalid), number.with_comma.value_or(Date::invalid));
  return {.keys = {key, key, key}};
}

/// True for a column name that identifies numbers as dates.
inline bool is_date_name(std::string_view name) {
  static constexpr auto names = std::to_array<std::string_view>(
      {"date", "datetime", "timestamp", "year", "yr", "datum", "jahr", "année", "fecha", "año", "anno", "ano",
       "jaar", "år", "rok", "дата", "год", "日期", "年"});
  return is_one_of(normalise_text(name.substr(0, name.find_first_of("(["))), names);
}

/// True for a column name that suggests dates, such as "trade_date" or "open time".
inline bool has_date_word(std::string_view name) {
  const std::string text = normalise_text(name);
  return std::ranges::any_of(split(text, " _-.(["), [](std::string_view word) {
    return is_date_name(word) || word == "time" || word == "day";
  });
}

}  // namespace examples

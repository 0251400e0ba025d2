// Parses jieba's two dictionary formats: the main dictionary and user dictionaries.
#pragma once

#include <utf8.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../common/text.hpp"
#include "draft.hpp"

namespace segmenter {

struct Entry {
  std::u32string word;
  std::optional<std::uint64_t> frequency;  ///< absent only in a user dictionary
};

/// Validates the fields of the current line. `frequency` is empty if the line has none.
inline Entry make_entry(const examples::Lines& lines, std::u32string word, std::string_view frequency) {
  constexpr std::size_t max_word_length = 100;  // bounds the work for each character of a text
  if (word.size() > max_word_length) lines.fail("the word has over ", max_word_length, " characters");
  const auto number = examples::to_number<std::uint64_t>(frequency);
  if (!frequency.empty() && (!number || *number > Dictionary::max_frequency)) {
    lines.fail("the frequency ", examples::in_quotes(frequency), " is not an integer from 0 to ",
               Dictionary::max_frequency);
  }
  return {std::move(word), number};
}

/// Each line is `WORD FREQUENCY [TAG]`. The tag is ignored.
inline std::vector<Entry> read_main_dictionary(examples::Lines& lines) {
  std::vector<Entry> entries;
  for (std::string line; lines.next(line);) {
    const auto fields = examples::split(line);
    if (fields.empty()) continue;
    if (fields.size() < 2 || fields.size() > 3) {
      lines.fail(examples::in_quotes(line),
                 " is not WORD FREQUENCY [TAG]; load a user dictionary with --add");
    }
    entries.push_back(make_entry(lines, utf8::utf8to32(fields[0]), fields[1]));
  }
  return entries;
}

inline Text trim_spaces(Text text) {
  text.remove_prefix(leading(text, is_space));
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

/// Removes and returns the last field of the trimmed `line`, if it is not the only field and all its
/// characters are in the range `low` to `high`. Otherwise returns an empty view.
inline Text pop_last_field(Text& line, char32_t low, char32_t high) {
  std::size_t begin = line.size();
  while (begin > 0 && line[begin - 1] >= low && line[begin - 1] <= high) --begin;
  if (begin == 0 || !is_space(line[begin - 1])) return {};
  const Text field = line.substr(begin);
  line = trim_spaces(line.substr(0, begin));
  return field;
}

/// Each line is `WORD [FREQUENCY] [TAG]`, parsed from the right, so the word may contain spaces. The tag is
/// lower-case letters, and is ignored. Two forms are extensions, which jieba reads as words that never match:
/// any whitespace between fields, and an upper-case tag after a frequency.
///
/// Appends a message to `warnings` if any word has a character at which the text is split before lookup. This
/// also reports malformed lines, such as `WORD,10` and `WORD 1.5`, which the format cannot tell from words.
inline std::vector<Entry> read_user_dictionary(examples::Lines& lines, std::vector<std::string>& warnings) {
  std::vector<Entry> entries;
  std::size_t unmatchable_count = 0;
  std::string first_warning;
  for (std::string line; lines.next(line);) {
    const std::u32string characters = utf8::utf8to32(line);
    const Text fields = trim_spaces(characters);
    if (fields.empty()) continue;
    Text word = fields;
    const bool has_upper_case_tag =
        pop_last_field(word, U'a', U'z').empty() && !pop_last_field(word, U'A', U'Z').empty();
    const Text frequency = pop_last_field(word, U'0', U'9');
    if (has_upper_case_tag && frequency.empty()) word = fields;
    entries.push_back(make_entry(lines, std::u32string{word}, utf8::utf32to8(frequency)));

    const std::size_t index = leading(word, is_in_block);
    if (word.size() > 1 && index < word.size() && unmatchable_count++ == 0) {
      first_warning = lines.name() + ": line " + std::to_string(lines.number()) + ": the word " +
                      examples::in_quotes(utf8::utf32to8(word)) +
                      " never matches, because text is split at " +
                      examples::in_quotes(utf8::utf32to8(word.substr(index, 1)));
    }
  }
  if (unmatchable_count > 0) {
    warnings.push_back(first_warning + " (" + examples::counted(unmatchable_count, "such word") +
                       " in the file; the format is WORD [FREQUENCY] [TAG])");
  }
  return entries;
}

}  // namespace segmenter

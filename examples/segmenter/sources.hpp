// Reads what a model of characters is made from: jieba's tables, or text that is already cut into words.
#pragma once

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "../common/text.hpp"
#include "draft.hpp"

namespace segmenter {

/// A character is the first, an inner or the last one of a word, or a word by itself.
enum State : int { first, inner, last, single };
inline constexpr std::size_t states = 4;
inline constexpr std::array<const char*, states> state_names{"B", "M", "E", "S"};

/// Log-probabilities by state or by character.
using Row = std::map<std::string, double>;

/// One of jieba's tables: a `Row`, or one for each state. Its file assigns a Python literal, which is JSON
/// but for the quotation marks.
template <class Table>
Table read_table(examples::Lines& lines) {
  std::string text;
  for (std::string line; lines.next(line);) text += line + '\n';
  std::ranges::replace(text, '\'', '"');
  text.erase(0, text.find('{'));
  try {
    return nlohmann::json::parse(text).get<Table>();
  } catch (const nlohmann::json::exception& error) {
    examples::fail(lines.name(), ": this is not one of jieba's tables: ", error.what());
  }
}

struct Sentence {
  std::u32string characters;
  std::vector<int> states;  ///< one for each character
};

/// A line is a sentence, with spaces between its words.
inline std::vector<Sentence> read_segmented(examples::Lines& lines) {
  std::vector<Sentence> sentences;
  bool any_space = false;
  for (std::string line; lines.next(line);) {
    const std::u32string characters = utf8::utf8to32(line);
    Sentence sentence;
    for (Text rest = characters; !rest.empty();) {
      take(rest, leading(rest, is_space));
      const Text word = take(rest, leading(rest, [](char32_t c) { return !is_space(c); }));
      if (word.empty()) continue;
      any_space = any_space || !sentence.states.empty();
      sentence.characters += word;
      sentence.states.push_back(word.size() == 1 ? single : first);
      sentence.states.resize(sentence.characters.size(), inner);
      if (word.size() > 1) sentence.states.back() = last;
    }
    if (!sentence.states.empty()) sentences.push_back(std::move(sentence));
  }
  if (!any_space) examples::fail(lines.name(), ": no line has words with spaces between them");
  return sentences;
}

}  // namespace segmenter

// Reads tagged sentences, and turns words into symbols.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "../common/text.hpp"

namespace tagger {

/// Sentences, end to end.
struct Corpus {
  std::vector<std::string> words;
  std::vector<std::string> tags;  ///< one for each word, or none
  std::vector<std::size_t> lengths;
};

/// A line is a word, a tab and its tag, or the ten columns of CoNLL-U. An empty line ends a sentence.
inline Corpus read_tagged(examples::Lines& lines) {
  constexpr std::size_t conllu = 10;
  Corpus corpus;
  std::size_t columns = 0;
  bool in_sentence = false;
  for (std::string line; lines.next(line);) {
    const auto fields = examples::split(line, "\t");
    if (fields.empty()) in_sentence = false;
    if (fields.empty() || (line.starts_with('#') && (fields.size() == 1 || columns == conllu))) continue;
    const bool first = columns == 0;
    if (first && (fields.size() == 2 || fields.size() == conllu)) columns = fields.size();
    if (fields.size() != columns) {
      lines.fail(examples::in_quotes(line), " should have ",
                 columns == 0 ? "2 or 10" : std::to_string(columns),
                 " columns with tabs between them, but has ", fields.size());
    }
    // CoNLL-U numbers a contraction "1-2" and an unspoken word "1.1". Neither is a word to tag.
    if (columns == conllu && fields[0].find_first_of("-.") != std::string_view::npos) continue;
    const std::string_view word = fields[columns == conllu ? 1 : 0];
    const std::string tag(fields[columns == conllu ? 3 : 1]);
    constexpr std::array<std::string_view, 5> headings{"tag", "upos", "xpos", "pos", "label"};
    if (first && std::ranges::count(headings, examples::lower_case(tag)) > 0) continue;
    if (tag == "_") lines.fail(examples::in_quotes(word), " has no tag");
    if (tag.size() > 2 && tag.starts_with('"') && tag.ends_with('"')) {
      lines.fail("the tag is in quotation marks; save the file without them");
    }

    if (!std::exchange(in_sentence, true)) corpus.lengths.push_back(0);
    ++corpus.lengths.back();
    corpus.words.emplace_back(word);
    corpus.tags.push_back(tag);
  }
  if (corpus.words.empty()) examples::fail(lines.name(), ": there are no tagged words");
  return corpus;
}

/// A line is a sentence, with spaces between its words.
inline Corpus read_plain(examples::Lines& lines) {
  Corpus corpus;
  for (std::string line; lines.next(line);) {
    if (examples::split(line, "\t").size() > 1)
      lines.fail("a tab stands between words; for tagged text give --score");
    const auto words = examples::split(line);
    for (const std::string_view word : words) corpus.words.emplace_back(word);
    if (!words.empty()) corpus.lengths.push_back(words.size());
  }
  return corpus;
}

/// The different tags, sorted. Too many of them show that the columns are swapped.
inline std::vector<std::string> tag_names(const Corpus& corpus, const std::string& file) {
  constexpr std::size_t most = 1000;
  const std::set<std::string> tags(corpus.tags.begin(), corpus.tags.end());
  const std::unordered_set<std::string_view> words(corpus.words.begin(), corpus.words.end());
  if (tags.size() > std::min(most, 2 * words.size())) {
    examples::fail(file, ": ", tags.size(), " different tags are too many for ", words.size(),
                   " different words, or over ", most, "; is the word in the first column?");
  }
  return {tags.begin(), tags.end()};
}

/// A word that training showed twice is a symbol. The rest share a symbol with others of their shape, so the
/// rare words of training teach the model about the words it has never seen.
class Vocabulary {
 public:
  explicit Vocabulary(const std::vector<std::string>& words) {
    std::unordered_map<std::string_view, std::size_t> counts;
    for (const std::string& word : words) {
      if (++counts[word] == 2) symbols_.emplace(word, size());
    }
  }

  int size() const { return shapes + static_cast<int>(symbols_.size()); }

  std::vector<int> symbols(const std::vector<std::string>& words) const {
    std::vector<int> result;
    result.reserve(words.size());
    for (const std::string& word : words) {
      const auto known = symbols_.find(word);
      result.push_back(known != symbols_.end() ? known->second : shape(word));
    }
    return result;
  }

 private:
  static constexpr std::array<std::string_view, 4> endings{"ing", "ed", "ly", "s"};
  static constexpr int shapes = 3 + endings.size();

  static int shape(std::string_view word) {
    if (word.find_first_of("0123456789") != std::string_view::npos) return 0;
    if (word.front() >= 'A' && word.front() <= 'Z') return 1;
    const auto fits = [&](std::string_view ending) { return word.ends_with(ending); };
    return 2 + static_cast<int>(std::ranges::find_if(endings, fits) - endings.begin());
  }

  std::unordered_map<std::string, int> symbols_;
};

}  // namespace tagger

// The readers of the tagger and the segmenter return consistent results or throw, and segmentation
// preserves the text.
#include <cstddef>
#include <cstdint>
#include <map>
#include <numeric>
#include <string>
#include <vector>

#include "readers.hpp"
#include "segmenter/dictionary_file.hpp"
#include "segmenter/sources.hpp"
#include "segmenter/user_words.hpp"
#include "tagger/corpus.hpp"

namespace {

void check_corpus(const tagger::Corpus& corpus) {
  fuzz::require(std::reduce(corpus.lengths.begin(), corpus.lengths.end()) == corpus.words.size());
  const tagger::Vocabulary vocabulary{corpus.words};
  for (const int symbol : vocabulary.symbols(corpus.words))
    fuzz::require(symbol >= 0 && symbol < vocabulary.size());
}

void check_segmentation(segmenter::Text text, const segmenter::Dictionary& dictionary) {
  using segmenter::Mode;
  for (const auto mode : {Mode::precise, Mode::dictionary, Mode::full, Mode::hmm, Mode::hmm_all}) {
    std::u32string joined;
    for (const segmenter::Text token : segmenter::Draft{text, mode, dictionary}.pieces) {
      fuzz::require(!token.empty());
      joined += token;
    }
    fuzz::require(mode == Mode::full ? joined.size() >= text.size() : joined == text);
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using examples::Lines;
  const std::string text(data, data + size);
  fuzz::read_or_reject(text, [](Lines& lines) { check_corpus(tagger::read_tagged(lines)); });
  fuzz::read_or_reject(text, [](Lines& lines) { check_corpus(tagger::read_plain(lines)); });
  fuzz::read_or_reject(text, segmenter::read_table<std::map<std::string, segmenter::Row>>);
  fuzz::read_or_reject(text, [](Lines& lines) {
    for (const auto& [characters, states] : segmenter::read_segmented(lines)) {
      fuzz::require(characters.size() == states.size());
      fuzz::require(states.back() == segmenter::last || states.back() == segmenter::single);
    }
  });
  // The input is both the dictionary and the text to segment.
  const auto check_entries = [&](const std::vector<segmenter::Entry>& entries) {
    const segmenter::Dictionary dictionary = segmenter::build_dictionary(entries);
    if (!entries.empty()) {
      fuzz::require(dictionary.contains(entries.back().word) == (entries.back().frequency != 0U));
    }
    check_segmentation(utf8::utf8to32(text), dictionary);
  };
  fuzz::read_or_reject(text, [&](Lines& lines) { check_entries(segmenter::read_main_dictionary(lines)); });
  fuzz::read_or_reject(text, [&](Lines& lines) {
    std::vector<std::string> warnings;
    check_entries(segmenter::read_user_dictionary(lines, warnings));
  });
  return 0;
}

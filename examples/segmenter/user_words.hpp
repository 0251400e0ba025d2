// Applies the entries of user dictionaries, with the semantics of jieba's load_userdict.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "dictionary.hpp"
#include "dictionary_file.hpp"
#include "draft.hpp"

namespace segmenter {

/// The frequency at which `word` is more probable than its current segmentation without the HMM, or its
/// current frequency if that is higher.
inline std::uint64_t suggest_frequency(const Dictionary& dictionary, Text word) {
  const double total = dictionary.get_total_frequency();
  double probability = 1;
  for (const Text piece : Draft{word, Mode::dictionary, dictionary}.pieces) {
    probability *= static_cast<double>(dictionary.find_frequency(piece).value_or(1)) / total;
  }
  const std::uint64_t frequency = static_cast<std::uint64_t>(probability * total) + 1;
  return std::clamp(frequency, dictionary.find_frequency(word).value_or(1), Dictionary::max_frequency);
}

/// Inserts the entries in order, because a suggested frequency depends on all earlier entries.
inline Dictionary build_dictionary(const std::vector<Entry>& entries) {
  std::size_t character_count = 0;
  for (const Entry& entry : entries) character_count += entry.word.size();
  Dictionary dictionary{character_count};
  for (const auto& [word, frequency] : entries) {
    dictionary.insert(word, frequency ? *frequency : suggest_frequency(dictionary, word));
  }
  return dictionary;
}

using WordSet = std::set<std::u32string, std::less<>>;

/// The words that the HMM must not produce: those with the frequency 0 in any entry, even if a later entry
/// restores them to the dictionary.
inline WordSet find_forced_splits(const std::vector<Entry>& user_entries) {
  WordSet words;
  for (const auto& [word, frequency] : user_entries) {
    if (frequency == 0U) words.insert(word);
  }
  return words;
}

}  // namespace segmenter

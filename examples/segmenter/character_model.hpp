// The HMM that cuts a run of characters into words.
#pragma once

#include <hmmkit/hmmkit.hpp>

#include <cstddef>
#include <filesystem>
#include <limits>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "draft.hpp"
#include "sources.hpp"
#include "user_words.hpp"

namespace segmenter {

/// Numbers characters from 1. All others are the symbol 0.
class Alphabet {
 public:
  int add(char32_t character) {
    if (character >= symbols_.size()) symbols_.resize(std::size_t{character} + 1);
    if (symbols_[character] == 0) symbols_[character] = size_++;
    return symbols_[character];
  }
  int operator[](char32_t character) const { return character < symbols_.size() ? symbols_[character] : 0; }
  int size() const { return size_; }

 private:
  std::vector<int> symbols_;
  int size_ = 1;
};

using Discrete = hmmkit::Discrete<double>;

struct CharacterModel {
  Alphabet alphabet;
  hmmkit::Model<double, Discrete> hmm;
};

/// A run must end with a whole word.
inline const Eigen::Vector4d may_end{0, 0, 1, 1};

inline CharacterModel load_jieba_model(const std::filesystem::path& folder) {
  const auto read = [&]<class Table>(const char* name, Table& table) {
    examples::Lines lines{(folder / name).string()};
    table = read_table<Table>(lines);
  };
  Row start;
  std::map<std::string, Row> transitions;
  std::map<std::string, Row> emissions;
  read("prob_start.py", start);
  read("prob_trans.py", transitions);
  read("prob_emit.py", emissions);

  const auto by_state = [](const Row& row) {
    Eigen::Vector4d logs = Eigen::Vector4d::Constant(-std::numeric_limits<double>::infinity());
    for (std::size_t state = 0; state < states; ++state) {
      const auto entry = row.find(state_names[state]);
      if (entry != row.end() && entry->second > -1e100) logs.data()[state] = entry->second;  // its log 0
    }
    return logs;
  };
  Alphabet alphabet;
  for (const char* state : state_names) {
    for (const auto& [character, score] : emissions[state]) alphabet.add(utf8::utf8to32(character)[0]);
  }
  // A state that never emitted a character is a last resort, not impossible, so that every run has a path.
  // A character that no state emitted says nothing.
  Eigen::MatrixXd log_scores = Eigen::MatrixXd::Constant(states, alphabet.size(), -1000);
  log_scores.col(0).setZero();
  Eigen::Matrix4d log_transition;
  for (const int state : {first, inner, last, single}) {
    const char* name = state_names[static_cast<std::size_t>(state)];
    log_transition.row(state) = by_state(transitions[name]);
    for (const auto& [character, score] : emissions[name]) {
      log_scores(state, alphabet[utf8::utf8to32(character)[0]]) = score;
    }
  }
  const hmmkit::Model hmm{hmmkit::from_logs, by_state(start), log_transition,
                          Discrete::unnormalised(log_scores)};
  return {alphabet, hmm.with_final(may_end)};
}

/// Counts, and adds `extra` to the count of every character in every state.
inline CharacterModel train_model(const std::vector<Sentence>& sentences, double extra) {
  Alphabet alphabet;
  std::vector<std::vector<int>> symbols;
  std::vector<std::vector<int>> labels;
  for (const Sentence& sentence : sentences) {
    symbols.emplace_back();
    for (const char32_t character : sentence.characters) symbols.back().push_back(alphabet.add(character));
    labels.push_back(sentence.states);
  }
  const Eigen::Matrix4d may_follow{{0, 1, 1, 0}, {0, 1, 1, 0}, {1, 0, 0, 1}, {1, 0, 0, 1}};
  const auto fit = hmmkit::supervised<Discrete>(
      symbols, labels,
      {.states = states,
       .topology = hmmkit::Topology::mask(may_follow, Eigen::Vector4d{1, 0, 0, 1}),
       .prior = {.emission = extra},
       .emission = {.symbols = alphabet.size()}});
  return {alphabet, fit.model.with_final(may_end)};
}

struct Segmentation {
  std::vector<Text> words;
  double log_probability = 0;  ///< of the HMM's paths
};

/// Decodes all undecided pieces in one call, which lets the library work on many at once. A decoded word
/// that is in `forced_splits` becomes single characters.
inline Segmentation finish(const Draft& draft, const CharacterModel& model, const WordSet& forced_splits) {
  std::vector<int> symbols;
  std::vector<std::size_t> lengths;
  for (const std::size_t piece : draft.undecided) {
    for (const char32_t character : draft.pieces[piece]) symbols.push_back(model.alphabet[character]);
    lengths.push_back(draft.pieces[piece].size());
  }
  const auto paths = hmmkit::viterbi(model.hmm, hmmkit::Sequences{symbols, lengths}, {.threads = 1});

  Segmentation result{.words = {}, .log_probability = paths.log_probability};
  result.words.reserve(draft.pieces.size() + symbols.size());
  auto state = paths.states.begin();
  auto undecided = draft.undecided.begin();
  for (std::size_t piece = 0; piece < draft.pieces.size(); ++piece) {
    Text rest = draft.pieces[piece];
    if (undecided == draft.undecided.end() || *undecided != piece) {
      result.words.push_back(rest);
      continue;
    }
    ++undecided;
    for (std::size_t length = 1; !rest.empty(); ++length, ++state) {
      if (*state != last && *state != single) continue;
      Text word = take(rest, std::exchange(length, 0));
      const std::size_t part_length = forced_splits.contains(word) ? 1 : word.size();
      while (!word.empty()) result.words.push_back(take(word, part_length));
    }
  }
  return result;
}

}  // namespace segmenter

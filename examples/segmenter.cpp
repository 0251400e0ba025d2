// Cuts Chinese text into words, with a dictionary for the words it knows and an HMM for the rest.
#include <algorithm>
#include <cstddef>
#include <ctime>
#include <filesystem>
#include <iomanip>
#include <iostream>
#include <iterator>
#include <string>
#include <vector>

#include "common/program.hpp"
#include "segmenter/character_model.hpp"
#include "segmenter/dictionary_file.hpp"
#include "segmenter/user_words.hpp"

namespace {

using namespace segmenter;

struct Segmenter {
  Mode mode;
  Dictionary dictionary;
  WordSet forced_splits;
  CharacterModel model;

  Segmentation cut(Text text) const { return finish(Draft{text, mode, dictionary}, model, forced_splits); }
};

std::vector<Sentence> read_sentences(const std::string& path) {
  examples::Lines lines{path};
  return read_segmented(lines);
}

/// Concatenates the entries of the files, and prints their warnings.
std::vector<Entry> read_user_dictionaries(const std::vector<std::string>& paths) {
  std::vector<Entry> entries;
  std::vector<std::string> warnings;
  for (const std::string& path : paths) {
    examples::Lines lines{path};
    std::ranges::move(read_user_dictionary(lines, warnings), std::back_inserter(entries));
  }
  for (const std::string& warning : warnings) std::cerr << "warning: " << warning << '\n';
  return entries;
}

/// Whole lines of valid UTF-8, with the separator between their words.
std::string separated(const Segmenter& segmenter, const std::string& lines, const std::string& separator) {
  std::u32string text;
  text.reserve(lines.size());
  utf8::unchecked::utf8to32(lines.begin(), lines.end(), std::back_inserter(text));
  std::string output;
  output.reserve(2 * lines.size());
  bool line_begun = false;
  for (const Text word : segmenter.cut(text).words) {
    const bool line_ends = word.front() == U'\n';
    if (line_begun && !line_ends) output += separator;
    utf8::unchecked::utf32to8(word.begin(), word.end(), std::back_inserter(output));
    line_begun = !line_ends;
  }
  return output;
}

/// Works in batches, so that a file of any size fits in memory. Returns the processor seconds of the cutting.
double print_words(const Segmenter& segmenter, const std::string& path, const std::string& separator) {
  constexpr std::size_t batch_bytes = 1 << 14;
  examples::Lines lines{path};
  std::clock_t ticks = 0;
  for (bool more = true; more && std::cout;) {
    std::string batch;
    for (std::string line; batch.size() < batch_bytes && lines.next(line);) batch += line + '\n';
    more = batch.size() >= batch_bytes;
    const std::clock_t start = std::clock();
    const std::string output = separated(segmenter, batch, separator);
    ticks += std::clock() - start;
    std::cout << output;
  }
  return static_cast<double>(ticks) / CLOCKS_PER_SEC;
}

/// A word is correct if both its ends are.
void print_score(const Segmenter& segmenter, const std::vector<Sentence>& sentences) {
  std::u32string text;
  std::vector<int> truth;
  for (const Sentence& sentence : sentences) {
    text += sentence.characters + U'\n';
    truth.insert(truth.end(), sentence.states.begin(), sentence.states.end());
    truth.push_back(hmmkit::missing);
  }
  const auto ends_word = [](int state) { return state == last || state == single; };
  const auto [words, log_probability] = segmenter.cut(text);
  const auto expected = std::ranges::count_if(truth, ends_word);
  const auto found = std::ssize(words) - std::ssize(sentences);
  const auto correct = std::ranges::count_if(words, [&](Text word) {
    const auto begin = truth.begin() + (word.data() - text.data());
    return (*begin == first || *begin == single) &&
           std::find_if(begin, truth.end(), ends_word) - begin + 1 == std::ssize(word);
  });
  std::cout << std::fixed << std::setprecision(4) << correct << " correct of " << found << " found and "
            << expected << " expected: F1 "
            << 2 * static_cast<double>(correct) / static_cast<double>(found + expected)
            << "\nlog-probability of the HMM's paths " << log_probability << '\n';
}

void segment(examples::CommandLine command) {
  std::string mode_name = "precise";
  std::string separator = "/";
  std::string jieba = HMMKIT_JIEBA;
  std::string dictionary;
  std::vector<std::string> additions;
  std::string training;
  double extra = 1;
  bool score = false;
  bool timed = false;
  const auto files = examples::parse(
      command,
      {.arguments = "[FILE]",
       .summary = "Cuts the Chinese text of a UTF-8 file, or of standard input, into words.",
       .most = 1},
      {{"mode", &mode_name, "MODE",
        "precise (default): the dictionary, then the HMM; dictionary: it alone; full: every word in it; "
        "hmm: the HMM alone; hmm-all: also for digits, letters and punctuation"},
       {"separator", &separator, "TEXT", "printed between words (default: /)"},
       {"dictionary", &dictionary, "FILE", "lines of a word and its frequency, in place of jieba's"},
       {"add", &additions, "FILE",
        "a jieba user dictionary: lines of WORD [FREQUENCY] [TAG]; frequency 0 forces a split"},
       {"train", &training, "FILE", "learn the HMM from text with spaces between its words"},
       {"extra-count", &extra, "K", "added to each character's count in training (default: 1)"},
       {"score", &score, nullptr, "the text has spaces between its words: say how many are found again"},
       {"time", &timed, nullptr, "say how much processor time the cutting took"},
       {"jieba", &jieba, "FOLDER", "has dict.txt and finalseg/ (default: " HMMKIT_JIEBA ")"}});
  const auto mode = static_cast<Mode>(
      examples::choice("--mode", mode_name, {"precise", "dictionary", "full", "hmm", "hmm-all"}));
  if (extra <= 0 || extra > 1e6) examples::fail("--extra-count must be above 0, and at most a million");

  const auto in_jieba = [&](const char* name) {
    if (std::filesystem::is_directory(jieba)) return (std::filesystem::path{jieba} / name).string();
    examples::fail("there is no folder ", jieba,
                   "; install python3-jieba, or give jieba's folder with --jieba");
  };
  const std::vector<Entry> user_entries = read_user_dictionaries(additions);
  std::vector<Entry> entries;
  if (mode != Mode::hmm && mode != Mode::hmm_all) {
    examples::Lines lines{dictionary.empty() ? in_jieba("dict.txt") : dictionary};
    entries = read_main_dictionary(lines);
    entries.insert(entries.end(), user_entries.begin(), user_entries.end());
  }
  const Segmenter segmenter{mode, build_dictionary(entries), find_forced_splits(user_entries),
                            training.empty() ? load_jieba_model(in_jieba("finalseg"))
                                             : train_model(read_sentences(training), extra)};

  const std::string path = files.empty() ? "-" : files.front();
  if (score) {
    print_score(segmenter, read_sentences(path));
  } else {
    const double seconds = print_words(segmenter, path, separator);
    if (timed) std::cerr << seconds << " seconds\n";
  }
}

}  // namespace

int main(int argc, const char** argv) { return examples::run(segment, argc, argv); }

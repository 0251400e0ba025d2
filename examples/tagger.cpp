// Tags words with their parts of speech. The states are the tags, so training is counting.
#include <hmmkit/hmmkit.hpp>

#include <algorithm>
#include <cstddef>
#include <iomanip>
#include <iostream>
#include <string>
#include <vector>

#include "common/formula.hpp"
#include "common/program.hpp"
#include "tagger/corpus.hpp"

namespace {

/// The output is not quoted, so a spreadsheet would remove the quotation marks of "=1+1" and evaluate it.
std::string escape_cell(const std::string& text) {
  std::string unquoted = text;
  if (text.starts_with('"')) std::erase(unquoted, '"');
  return examples::escape_formula(unquoted) == unquoted ? text : '\'' + text;
}

void print_tagged(const tagger::Corpus& text, const std::vector<std::string>& tags) {
  std::size_t word = 0;
  for (const std::size_t length : text.lengths) {
    for (const std::size_t end = word + length; word < end; ++word) {
      std::cout << escape_cell(text.words[word]) << '\t' << escape_cell(tags[word]) << '\n';
    }
    std::cout << '\n';
  }
}

void print_score(const tagger::Corpus& text, const std::vector<std::string>& tags, double log_probability) {
  std::size_t correct = 0;
  for (std::size_t word = 0; word < tags.size(); ++word) correct += tags[word] == text.tags[word] ? 1U : 0U;
  std::cout << std::fixed << std::setprecision(2) << correct << " of " << tags.size()
            << " tags are correct: " << 100 * static_cast<double>(correct) / static_cast<double>(tags.size())
            << "%\nlog-probability of the paths " << log_probability << '\n';
}

void tag(examples::CommandLine command) {
  double extra = 0.01;
  bool score = false;
  const auto files = examples::parse(
      command,
      {.arguments = "TRAINING [TEXT]",
       .summary = "Learns parts of speech from TRAINING, and tags TEXT or standard input.\n"
                  "TRAINING is CoNLL-U, or has a word, a tab and a tag on each line and an empty\n"
                  "line after each sentence. TEXT has a sentence on each line, with spaces\n"
                  "around words and punctuation.",
       .fewest = 1,
       .most = 2},
      {{"score", &score, nullptr, "TEXT is tagged like TRAINING: say how many tags are found again"},
       {"extra-count", &extra, "K", "added to every count (default: 0.01)"}});
  if (extra <= 0 || extra > 1e6) examples::fail("--extra-count must be above 0, and at most a million");

  examples::Lines training_lines{files[0]};
  const tagger::Corpus training = tagger::read_tagged(training_lines);
  examples::Lines text_lines{files.size() > 1 ? files[1] : "-"};
  const tagger::Corpus text = score ? tagger::read_tagged(text_lines) : tagger::read_plain(text_lines);

  const std::vector<std::string> names = tagger::tag_names(training, files[0]);
  std::vector<int> labels;
  labels.reserve(training.tags.size());
  for (const std::string& name : training.tags) {
    labels.push_back(static_cast<int>(std::ranges::lower_bound(names, name) - names.begin()));
  }
  const tagger::Vocabulary vocabulary{training.words};
  const std::vector<int> seen = vocabulary.symbols(training.words);
  const auto fit = hmmkit::supervised<hmmkit::Discrete<double>>(
      hmmkit::Sequences{seen, training.lengths}, labels,
      {.prior = {.initial = extra, .transition = extra, .emission = extra},
       .emission = {.symbols = vocabulary.size()}});
  std::cerr << "Learned " << names.size() << " tags from " << seen.size() << " words in "
            << training.lengths.size() << " sentences:";
  for (const std::string& name : names) std::cerr << ' ' << name;
  std::cerr << '\n';

  const std::vector<int> symbols = vocabulary.symbols(text.words);
  const auto paths = hmmkit::viterbi(fit.model, hmmkit::Sequences{symbols, text.lengths});
  std::vector<std::string> tags;
  tags.reserve(symbols.size());
  for (const int state : paths.states) tags.push_back(names[static_cast<std::size_t>(state)]);
  if (score) {
    print_score(text, tags, paths.log_probability);
  } else {
    print_tagged(text, tags);
  }
}

}  // namespace

int main(int argc, const char** argv) { return examples::run(tag, argc, argv); }

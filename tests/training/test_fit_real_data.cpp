// Default fits and supervised counts on real data, against the best values known for them.
#include <hmmkit/hmmkit.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#include "support/catch.hpp"

namespace test_fit_real_data {

using Eigen::Index;
using Eigen::MatrixXd;
using Discrete = hmmkit::Discrete<double>;
using Gaussian = hmmkit::Gaussian<double>;
using Poisson = hmmkit::Poisson<double>;
using Sentences = std::vector<std::vector<int>>;

constexpr std::string_view real_data = HMMKIT_REAL_DATA;
constexpr std::string_view skip_reason = "HMMKIT_REAL_DATA is not set";

std::vector<std::string> read_lines(const char* name, bool has_header = true) {
  std::ifstream file{std::filesystem::path{real_data} / name};
  REQUIRE(file);
  std::vector<std::string> lines;
  for (std::string line; std::getline(file, line);) lines.push_back(line);
  return {lines.begin() + (has_header ? 1 : 0), lines.end()};
}

MatrixXd read_table(const char* name) {
  const auto lines = read_lines(name);
  MatrixXd table(std::ssize(lines), std::ranges::count(lines.front(), ',') + 1);
  for (Index row = 0; row < table.rows(); ++row) {
    std::istringstream cells{lines[static_cast<std::size_t>(row)]};
    for (double& value : table.row(row)) (cells >> value).ignore();
  }
  return table;
}

/// At least 19 in 20 seeds must reach `best` with a sound fit.
template <class Emission>
void check_dataset(const char* name, const MatrixXd& data, hmmkit::FitOptions<Emission> options, double best,
                   std::uint64_t seed_count) {
  std::uint64_t success_count = 0;
  for (options.seed = 0; options.seed < seed_count; ++options.seed) {
    const auto fitted = hmmkit::fit<Emission>(data, options);
    const bool matches_published = !options.stationary || std::abs(fitted.log_likelihood - best) < 1e-4;
    success_count += fitted.log_likelihood > best - 0.01 && fitted.sound && matches_published ? 1 : 0;
  }
  INFO(name << ", " << options.states << " states: " << success_count << " of " << seed_count << " seeds");
  CHECK(20 * success_count >= 19 * seed_count);
}

void check_best_known(std::uint64_t seed_count) {
  const MatrixXd earthquakes = read_table("earthquakes.csv").col(1);
  check_dataset<Poisson>("earthquakes", earthquakes, {.states = 2}, -341.878701, seed_count);
  check_dataset<Poisson>("earthquakes", earthquakes, {.states = 3}, -328.527483, seed_count);
  check_dataset<Poisson>("earthquakes", earthquakes, {.states = 4}, -326.285016, seed_count);
  check_dataset<Poisson>("stationary earthquakes", earthquakes, {.states = 2, .stationary = true}, -342.3183,
                         seed_count);
  check_dataset<Poisson>("stationary earthquakes", earthquakes, {.states = 3, .stationary = true}, -329.4603,
                         seed_count);
  check_dataset<Poisson>("stationary earthquakes", earthquakes, {.states = 4, .stationary = true}, -327.8316,
                         seed_count);

  const MatrixXd geyser = read_table("old_faithful.csv");
  check_dataset<Gaussian>("waiting", geyser.col(0), {.states = 2}, -1092.399468, seed_count);
  check_dataset<Gaussian>("waiting", geyser.col(0), {.states = 3}, -1050.326250, seed_count);
  check_dataset<Gaussian>("duration", geyser.col(1), {.states = 2}, -239.816297, seed_count);
  check_dataset<Gaussian>("geyser", geyser, {.states = 2}, -1341.933076, seed_count);
  check_dataset<Gaussian>("geyser", geyser, {.states = 3}, -1183.676067, seed_count);

  const MatrixXd logs = read_table("eustockmarkets.csv").array().log();
  const MatrixXd returns = logs.bottomRows(logs.rows() - 1) - logs.topRows(logs.rows() - 1);
  check_dataset<Gaussian>("percent", 100 * returns, {.states = 2}, -7824.453796, seed_count);
  check_dataset<Gaussian>("percent", 100 * returns, {.states = 3}, -7739.069944, seed_count);
  check_dataset<Gaussian>("returns", returns, {.states = 2}, 26419.591707, seed_count);

  MatrixXd genome(48'502, 1);
  Index index = 0;
  for (const std::string& line : read_lines("lambda.fasta")) {
    for (const char base : line)
      genome(index++, 0) = static_cast<double>(std::string_view{"ACGT"}.find(base));
  }
  check_dataset<Discrete>("lambda", genome, {.states = 2}, -66678.071275, seed_count);
}

/// The utterances of each of the nine speakers.
std::array<std::vector<MatrixXd>, 9> read_vowels(const char* name) {
  const MatrixXd table = read_table(name);
  std::array<std::vector<MatrixXd>, 9> speakers;
  for (Index first = 0, end = 0; first < table.rows(); first = end) {
    while (end < table.rows() && table(end, 0) == table(first, 0)) ++end;
    speakers.at(static_cast<std::size_t>(table(first, 1)) - 1)
        .emplace_back(table.block(first, 2, end - first, 12));
  }
  return speakers;
}

void check_vowels(std::uint64_t seed_count) {
  constexpr std::array best{3697.9346, 4609.3751, 3497.9409, 5404.7722, 3866.7960,
                            5706.0512, 4344.8948, 3271.4328, 3139.0171};
  const auto train = read_vowels("japanese_vowels_train.csv");
  const auto test = read_vowels("japanese_vowels_test.csv");
  for (std::uint64_t seed = 0; seed < seed_count; ++seed) {
    INFO("seed " << seed);
    std::vector<hmmkit::Model<double, Gaussian>> models;
    for (const auto& utterances : train) {
      const auto fitted = hmmkit::fit<Gaussian>(utterances, {.states = 3,
                                                             .seed = seed,
                                                             .topology = hmmkit::Topology::left_to_right(),
                                                             .emission = {hmmkit::Covariance::diagonal}});
      CHECK(fitted.log_likelihood > best.at(models.size()) - 0.01);
      models.push_back(fitted.model);
    }
    int correct_count = 0;
    for (std::size_t speaker = 0; speaker < test.size(); ++speaker) {
      for (const MatrixXd& utterance : test.at(speaker)) {
        const auto score = [&](const auto& model) { return hmmkit::log_likelihood(model, utterance); };
        correct_count += &*std::ranges::max_element(models, {}, score) == &models[speaker] ? 1 : 0;
      }
    }
    CHECK(correct_count >= 358);
  }
}

/// Assigns consecutive indices to names. If `is_closed`, all new names map to the next unused index.
struct Alphabet {
  int operator()(const std::string& name) {
    const auto next = static_cast<int>(indices.size());
    return is_closed && !indices.contains(name) ? next : indices.try_emplace(name, next).first->second;
  }

  std::map<std::string, int> indices;
  bool is_closed = false;
};

struct TaggedCorpus {
  Sentences symbols;
  Sentences states;
};

/// Characters, tagged as the beginning, middle or end of a word, or as a single-character word.
TaggedCorpus read_segmented(const char* name, Alphabet& characters) {
  TaggedCorpus text;
  for (const std::string& line : read_lines(name, false)) {
    auto& symbols = text.symbols.emplace_back();
    auto& states = text.states.emplace_back();
    std::istringstream words{line};
    for (std::string word; words >> word;) {
      for (std::size_t first = 0, end = 1; first < word.size(); first = end++) {
        while (end < word.size() && (static_cast<unsigned char>(word[end]) & 0xC0U) == 0x80) ++end;
        symbols.push_back(characters(word.substr(first, end - first)));
        states.push_back(end == word.size() ? (first == 0 ? 3 : 2) : (first == 0 ? 0 : 1));
      }
    }
  }
  return text;
}

std::string classify_word_shape(const std::string& word) {
  if (word.find_first_of("0123456789") != std::string::npos) return " digit";
  if (word[0] >= 'A' && word[0] <= 'Z') return " capital";
  for (const std::string ending : {"ing", "ed", "ly", "s"}) {
    if (word.ends_with(ending)) return " " + ending;
  }
  return " other";
}

template <class Symbol>
TaggedCorpus read_tagged(const std::vector<std::string>& lines, const Symbol& symbol, Alphabet& tags) {
  TaggedCorpus text{{{}}, {{}}};
  for (const std::string& line : lines) {
    if (line.empty()) {
      text.symbols.emplace_back();
      text.states.emplace_back();
      continue;
    }
    text.symbols.back().push_back(symbol(line.substr(0, line.find('\t'))));
    text.states.back().push_back(tags(line.substr(line.find('\t'))));
  }
  return text;
}

TEST_CASE("fit with default options reaches the best known log-likelihoods") {
  if (real_data.empty()) HMMKIT_SKIP(skip_reason);
  check_best_known(1);
}

TEST_CASE("fit does not select a state collapsed on the zero and near-zero stock returns") {
  if (real_data.empty()) HMMKIT_SKIP(skip_reason);
  const MatrixXd logs = read_table("eustockmarkets.csv").array().log();
  const MatrixXd returns = 100 * (logs.bottomRows(logs.rows() - 1) - logs.topRows(logs.rows() - 1));
  // These seeds reach such a state during the search.
  for (const std::uint64_t seed : {8U, 71U})
    CHECK(std::abs(hmmkit::fit<Gaussian>(returns, {.states = 3, .seed = seed}).log_likelihood + 7739.069944) <
          0.01);
}

TEST_CASE("Left-to-right fits classify the utterances of nine speakers") {
  if (real_data.empty()) HMMKIT_SKIP(skip_reason);
  check_vowels(1);
}

TEST_CASE("fit reaches the best known log-likelihoods and classifies speakers for 20 seeds", "[.slow]") {
  if (real_data.empty()) HMMKIT_SKIP(skip_reason);
  check_best_known(20);
  check_vowels(20);
}

TEST_CASE("supervised on Chinese word segmentation gives the known Viterbi scores") {
  if (real_data.empty()) HMMKIT_SKIP(skip_reason);
  Alphabet characters;
  const TaggedCorpus train = read_segmented("zh_words_train.txt", characters);
  characters.is_closed = true;
  const TaggedCorpus test = read_segmented("zh_words_test.txt", characters);
  for (const auto& [k, expected] : {std::pair{1.0, -127153.477764}, {0.1, -126558.953681}}) {
    const auto fitted = hmmkit::supervised<Discrete>(train.symbols, train.states,
                                                     {.prior = {.emission = k}, .emission = {1976}});
    const auto model = fitted.model.with_final(Eigen::Vector4d{0, 0, 1, 1});
    CHECK(std::abs(hmmkit::viterbi(model, test.symbols).log_probability - expected) < 1e-5);
  }
}

TEST_CASE("supervised on English part-of-speech tags gives the known scores and accuracies") {
  if (real_data.empty()) HMMKIT_SKIP(skip_reason);
  const auto train_lines = read_lines("en_pos_train.tsv");
  const auto test_lines = read_lines("en_pos_test.tsv");
  std::map<std::string, int> frequency;
  for (const std::string& line : train_lines) ++frequency[line.substr(0, line.find('\t'))];

  struct Row {
    int min_frequency;
    bool use_word_shapes;
    double k;
    Index symbols;
    int correct_count;
    double viterbi;
    double likelihood;
  };
  for (const Row& row : {Row{1, false, 1, 19675, 21292, -189356.4524, -182598.3019},
                         Row{1, false, 0.1, 19675, 21988, -179473.0705, -174994.5145},
                         Row{2, false, 0.1, 9874, 22414, -150424.6871, -146854.8447},
                         Row{2, true, 0.1, 9880, 22780, -153361.8981, -150565.7839},
                         Row{2, true, 0.01, 9880, 22859, -151953.2990, -149782.8443}}) {
    Alphabet words;
    Alphabet tags;
    const auto symbol = [&](const std::string& word) {
      return words(frequency[word] >= row.min_frequency ? word
                   : row.use_word_shapes                ? classify_word_shape(word)
                                                        : " unknown");
    };
    const TaggedCorpus train = read_tagged(train_lines, symbol, tags);
    const TaggedCorpus test = read_tagged(test_lines, symbol, tags);
    const hmmkit::Prior prior{.initial = row.k, .transition = row.k, .emission = row.k};
    const auto model =
        hmmkit::supervised<Discrete>(train.symbols, train.states, {.prior = prior, .emission = {row.symbols}})
            .model;
    const auto path = hmmkit::viterbi(model, test.symbols);
    int correct_count = 0;
    auto decoded = path.states.begin();
    for (const auto& sentence : test.states) {
      for (const int state : sentence) correct_count += *decoded++ == state ? 1 : 0;
    }
    CHECK(std::abs(correct_count - row.correct_count) <= 3);  // some paths tie
    CHECK(std::abs(path.log_probability - row.viterbi) < 1e-4);
    CHECK(std::abs(hmmkit::log_likelihood(model, test.symbols) - row.likelihood) < 1e-4);
  }
}

}  // namespace test_fit_real_data

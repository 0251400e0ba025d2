// Tells speakers apart: each has a left-to-right model, and a recording goes to the one that explains it
// best.
#include <hmmkit/hmmkit.hpp>

#include <cstddef>
#include <functional>
#include <iomanip>
#include <iostream>
#include <map>
#include <string>
#include <vector>

#include "common/csv_options.hpp"
#include "common/csv_writer.hpp"
#include "speakers/recordings.hpp"

namespace {

using Gaussian = hmmkit::Gaussian<double>;
using Frames = Eigen::Map<const hmmkit::StepMatrix<double>>;

void recognise(examples::CommandLine command) {
  speakers::Columns columns;
  examples::CsvOptions csv_options;
  int states = 3;
  int starts = 0;
  bool full = false;
  const auto files = examples::parse(
      command,
      {.arguments = "TRAINING.csv TEST.csv",
       .summary = "Learns a model of each speaker, or any other class, from TRAINING, and names the\n"
                  "speaker of each recording in TEST. A row is one frame of a recording.",
       .fewest = 2,
       .most = 2},
      add_csv_options(
          csv_options,
          {{"recording", &columns.recording, "NAME",
            "the column that names the recording (default: utterance)"},
           {"speaker", &columns.speaker, "NAME", "the column that names its class (default: speaker)"},
           {"column", &columns.features, "NAME",
            "a feature; repeat it for more (default: all other columns)"},
           {"states", &states, "N", "in each model (default: 3)"},
           {"full", &full, nullptr, "learn how the features vary together"},
           {"starts", &starts, "N", "to try for each model; 1 is equal stretches (default: a search)"}}));
  if (states < 1 || states > 100) examples::fail("--states must be from 1 to 100");

  examples::Lines training_lines{files[0]};
  const auto training =
      read_dataset(training_lines, csv_options, columns, speakers::Purpose::training, std::cerr);
  examples::Lines test_lines{files[1]};
  const auto test = read_dataset(test_lines, csv_options, columns, speakers::Purpose::recognition, std::cerr);
  const auto frames_of = [dimension = std::ssize(columns.features)](const speakers::Recording& recording) {
    return Frames{recording.frames.data(), std::ssize(recording.frames) / dimension, dimension};
  };
  std::map<std::string, std::vector<Frames>> by_speaker;
  for (const auto& recording : training.recordings) {
    by_speaker[recording.get_class()].push_back(frames_of(recording));
  }

  std::cerr << "Features: " << examples::list_cells(columns.features) << '\n'
            << std::fixed << std::setprecision(2);
  std::map<std::string, hmmkit::Model<double, Gaussian>> models;
  for (const auto& [speaker, recordings] : by_speaker) {
    std::cerr << "Speaker " << examples::in_quotes(speaker) << ", " << recordings.size() << " recordings: ";
    const auto fit = hmmkit::fit<Gaussian>(
        recordings,
        {.states = states,
         .topology = hmmkit::Topology::left_to_right(),
         .starts = starts,
         .emission = {.covariance_type = full ? hmmkit::Covariance::full : hmmkit::Covariance::diagonal}});
    std::cerr << "log-likelihood " << fit.log_likelihood
              << (fit.sound ? "\n" : " (unreliable: too few frames, or a feature that does not vary)\n");
    models.emplace(speaker, fit.model);
  }

  std::size_t known = 0;
  std::size_t correct = 0;
  write_row(std::cout,
            examples::append_unique_names({columns.recording, columns.speaker},
                                          {"recognised", "log_likelihood"}, std::cerr),
            test.format);
  for (const auto& recording : test.recordings) {
    std::multimap<double, std::string, std::greater<>> ranking;
    for (const auto& [speaker, model] : models) {
      ranking.emplace(hmmkit::log_likelihood(model, frames_of(recording)), speaker);
    }
    const auto& [log_likelihood, best] = *ranking.begin();
    write_row(std::cout,
              {recording.name, recording.speaker, best, format_number(log_likelihood, test.format)},
              test.format);
    known += recording.get_class().empty() ? 0U : 1U;
    correct += recording.get_class() == best ? 1U : 0U;
  }
  examples::flush_output();
  if (known > 0) std::cerr << correct << " of " << known << " recordings are recognised correctly\n";
}

}  // namespace

int main(int argc, const char** argv) { return examples::run(recognise, argc, argv); }

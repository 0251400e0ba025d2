// Follows a stream of measurements with a saved model, and flags those that the model did not expect.
#include <hmmkit/hmmkit.hpp>
#include <hmmkit/json.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <exception>
#include <iostream>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "common/csv_options.hpp"
#include "common/csv_writer.hpp"
#include "monitor/stream.hpp"

namespace {

using Model = hmmkit::Model<double, hmmkit::Gaussian<double>>;

/// The log-density that only the share `rate` of the model's own observations falls below. A density depends
/// on the units and on which values are missing, so the threshold is found by simulation, with the same gaps.
double find_threshold(const Model& model, const std::vector<bool>& gaps, double rate) {
  constexpr std::size_t below = 100;
  std::vector<double> log_densities(static_cast<std::size_t>(below / rate));
  std::mt19937_64 engine{0};
  auto simulated = hmmkit::sample(model, std::ssize(log_densities), engine).observations;
  for (std::size_t column = 0; column < gaps.size(); ++column) {
    if (gaps[column]) simulated.col(static_cast<Eigen::Index>(column)).setConstant(std::nan(""));
  }
  hmmkit::Filter filter{model};
  Eigen::Index step = 0;
  for (double& log_density : log_densities) log_density = filter.push(simulated.row(step++));
  std::ranges::nth_element(log_densities, log_densities.begin() + below);
  return log_densities[below];
}

class Monitor {
 public:
  Monitor(const Model& model, double rate) : model_{model}, rate_{rate}, filter_{model} {}

  struct Verdict {
    Eigen::Index state;
    double probability;
    double log_density;
    bool surprise;
  };

  Verdict observe(const Eigen::RowVectorXd& values) {
    Verdict verdict{};
    verdict.log_density = filter_.push(values);
    verdict.probability = filter_.probabilities().maxCoeff(&verdict.state);
    std::vector<bool> gaps;
    for (const double value : values) gaps.push_back(std::isnan(value));
    if (values.array().isNaN().all()) return verdict;
    if (!thresholds_.contains(gaps)) thresholds_[gaps] = find_threshold(model_, gaps, rate_);
    verdict.surprise = verdict.log_density < thresholds_[gaps];
    return verdict;
  }

 private:
  const Model& model_;
  double rate_;
  hmmkit::Filter<Model> filter_;
  std::map<std::vector<bool>, double> thresholds_;
};

void watch(examples::CommandLine command) {
  std::vector<std::string> names;
  double rate = 0.001;
  examples::CsvOptions csv_options;
  const auto files = examples::parse(
      command,
      {.arguments = "MODEL.json [FILE.csv]",
       .summary = "Reads rows of numbers from FILE or standard input, and answers each at once\n"
                  "with the likeliest state and whether the row is a surprise. MODEL is Gaussian,\n"
                  "as regimes saves it.",
       .fewest = 1,
       .most = 2},
      add_csv_options(csv_options,
                      {{"column", &names, "NAME",
                        "the input has a header: name each of the model's columns, in its order"},
                       {"rate", &rate, "P", "the share of ordinary rows that is flagged (default: 0.001)"}}));
  if (rate < 1e-4 || rate > 0.5) examples::fail("--rate must be from 0.0001 to 0.5");
  const Model saved = hmmkit::load<Model>(files[0]);
  // The saved start says where the training data began. The stream may begin in any state.
  const Model model =
      saved.with_initial(Eigen::VectorXd::Ones(saved.states()) / static_cast<double>(saved.states()));
  Monitor detector{model, rate};

  examples::Lines lines{files.size() > 1 ? files[1] : "-"};
  examples::CsvReader csv{lines, csv_options, std::cerr};
  const auto dimension = static_cast<std::size_t>(model.emission().dimension());
  if (names.empty()) {
    csv.assume_header(dimension);
  } else if (names.size() == dimension) {
    csv.read_header(names);
  } else {
    examples::fail("the model has ", examples::counted(dimension, "column"), ", but --column names ",
                   names.size());
  }
  const examples::CsvFormat format{csv.get_separator(), csv_options.decimal_comma};
  write_row(std::cout, {"line", "state", "probability", "log_density", "flag"}, format);
  examples::flush_output();
  std::size_t refused = 0;
  monitor::ValueStream stream{csv};
  while (const auto row = stream.read_row()) {
    examples::Cells answer{std::to_string(lines.number()), "", "", "", "refused"};
    try {
      const std::vector<double> values = stream.parse_row(*row);
      const auto [state, probability, log_density, surprise] =
          detector.observe(Eigen::RowVectorXd::Map(values.data(), std::ssize(values)));
      answer = {answer.front(), std::to_string(state), format_number(probability, format),
                format_number(log_density, format), surprise ? "surprise" : ""};
    } catch (const std::exception& error) {  // one bad row must not end the watch
      std::cerr << "warning: " << error.what() << '\n';
      ++refused;
    }
    write_row(std::cout, answer, format);
    examples::flush_output();
  }
  if (refused > 0) {
    examples::fail("rows refused: ", refused,
                   names.empty() ? "; if the input has a header, give --column" : "");
  }
}

}  // namespace

int main(int argc, const char** argv) { return examples::run(watch, argc, argv); }

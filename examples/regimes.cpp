// Finds regimes in columns of a CSV file, and writes the model, the state of each row and a plot.
#include <hmmkit/hmmkit.hpp>
#include <hmmkit/json.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <filesystem>
#include <iomanip>
#include <iostream>
#include <string>
#include <vector>

#include "common/csv_options.hpp"
#include "common/csv_writer.hpp"
#include "regimes/plot.hpp"
#include "regimes/series.hpp"

namespace {

using Gaussian = hmmkit::Gaussian<double>;

void print_selection(const hmmkit::Selection<Gaussian>& selection) {
  std::cout << "\nstates  log-likelihood             BIC\n" << std::fixed << std::setprecision(2);
  for (const auto& fit : selection.fits) {
    std::cout << std::setw(6) << fit.model.states() << std::setw(16) << fit.log_likelihood << std::setw(16)
              << fit.bic() << (&fit == &selection.best() ? "  chosen" : "")
              << (fit.sound     ? ""
                  : fit.floored ? "  (unreliable: a state's values do not vary, or columns repeat each other)"
                                : "  (unreliable: a state has too few rows)")
              << '\n';
  }
  std::cout << '\n' << std::defaultfloat << std::setprecision(6);
}

void print_states(const regimes::Series& series, const Gaussian& emission, const std::vector<int>& path) {
  const auto runs = hmmkit::runs(path);
  for (int state = 0; state < emission.states(); ++state) {
    const auto rows = static_cast<std::size_t>(std::ranges::count(path, state));
    const auto visits = static_cast<std::size_t>(std::ranges::count(runs, state, &hmmkit::Run::state));
    std::cout << "State " << state << ": " << examples::counted(rows, "row") << " in "
              << examples::counted(visits, "run") << '\n';
    for (Eigen::Index chosen = 0; chosen < emission.dimension(); ++chosen) {
      std::cout << "  " << series.get_name(static_cast<std::size_t>(chosen)) << ": mean "
                << emission.means()(state, chosen) << ", standard deviation "
                << std::sqrt(emission.variances()(state, chosen)) << '\n';
    }
  }
}

void find_regimes(examples::CommandLine command) {
  regimes::SeriesOptions options;
  std::string output;
  int states = 0;
  int most_states = 6;
  const auto files = examples::parse(
      command,
      {.arguments = "FILE.csv --column NAME",
       .summary = "Finds regimes in columns of numbers, with a row for each moment, in order.\n"
                  "Empty cells are missing values. Writes NAME.model.json, NAME.states.csv and\n"
                  "NAME.states.svg.",
       .fewest = 1,
       .most = 1},
      add_csv_options(
          options.csv,
          {{"column", &options.columns, "NAME", "a column to use; repeat it for more"},
           {"label", &options.label, "NAME", "a column, such as the date, to show along the plot"},
           {"date-order", &options.date_order, "ORDER", "dmy, mdy or ymd, for dates such as 01/02/2024"},
           {"states", &states, "N", "the number of states (default: the best by BIC)"},
           {"most-states", &most_states, "N", "the most to try (default: 6)"},
           {"output", &output, "NAME",
            "begins the names of the files (default: the input's, in this directory)"}}));
  if (states < 0 || most_states < 1 || std::max(states, most_states) > regimes::Plot::most_states) {
    examples::fail("--states and --most-states must be from 1 to ", regimes::Plot::most_states);
  }
  if (!options.date_order.empty() && !examples::is_one_of(options.date_order, examples::date_orders)) {
    examples::fail("--date-order is ", examples::in_quotes(options.date_order), ", not dmy, mdy or ymd");
  }
  const std::filesystem::path input = files[0];
  if (output.empty()) output = input == "-" ? "regimes" : input.stem().string();
  const std::string model_file = output + ".model.json";
  const std::string states_file = output + ".states.csv";
  const std::string plot_file = output + ".states.svg";
  for (const std::string& file : {model_file, states_file, plot_file})
    examples::keep_input(input, file, "--output");

  examples::Lines lines{files[0]};
  const regimes::Series series = regimes::read_series(lines, options, std::cerr);
  const Eigen::Map<const hmmkit::StepMatrix<double>> data{series.values.data(), std::ssize(series.rows),
                                                          std::ssize(series.columns)};
  const auto missing = static_cast<std::size_t>(data.array().isNaN().count());
  std::cout << examples::counted(series.rows.size(), "row") << ", "
            << examples::counted(missing, "missing value") << '\n';
  examples::flush_output();

  const auto range = states > 0 ? hmmkit::StateRange{states, states} : hmmkit::StateRange{1, most_states};
  const auto selection =
      hmmkit::choose_states<Gaussian>(data, range, {.progress = hmmkit::progress_line(std::cerr)});
  const auto& model = selection.best().model;
  const std::vector<int> path = hmmkit::viterbi(model, data).states;
  const auto probabilities = hmmkit::posterior(model, data).probabilities;
  print_selection(selection);
  if (states == 0 && model.states() == most_states)
    std::cout << "More states may do better: see --most-states.\n\n";
  print_states(series, model.emission(), path);
  std::cout << '\n' << model << '\n';
  examples::flush_output();

  hmmkit::save(model, model_file);
  std::cerr << "Wrote " << model_file << '\n';
  examples::write_file(states_file, "the states", [&](std::ostream& out) {
    if (lines.had_byte_order_mark()) out << examples::byte_order_mark;  // by which spreadsheets know UTF-8
    write_row(out,
              examples::append_unique_names(series.header, {"hidden_state", "state_probability"}, std::cerr),
              series.format);
    for (std::size_t file_row = 0; file_row < path.size(); ++file_row) {
      const std::size_t step = series.is_reversed ? path.size() - 1 - file_row : file_row;
      examples::Cells cells = series.rows[step].cells;
      cells.push_back(std::to_string(path[step]));
      cells.push_back(
          format_number(probabilities(static_cast<Eigen::Index>(step), path[step]), series.format));
      write_row(out, cells, series.format);
    }
  });
  examples::write_file(plot_file, "the plot", [&](std::ostream& out) {
    regimes::Plot{series, path, model.emission().means()}.draw(out, input.filename().string());
  });
}

}  // namespace

int main(int argc, const char** argv) { return examples::run(find_regimes, argc, argv); }

// Times hmmkit on workload folders made by peers/peers.py.
#include <hmmkit/hmmkit.hpp>

#include <benchmark/benchmark.h>

#include <cstdint>
#include <exception>
#include <filesystem>
#include <iostream>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "models.hpp"
#include "operations.hpp"

namespace {

#ifdef HMMKIT_BENCH_FLOAT
using Scalar = float;
#else
using Scalar = double;
#endif

constexpr const char* usage =
    "arguments: [--threads=N] [--chunk-length=STEPS] [--benchmark_...] FOLDER...\n"
    "  --threads       1 by default\n"
    "  --chunk-length  reuse a workspace that divides sequences into chunks of this length (0: automatic)";

void time_model(const std::string& name, const bench::Workload& workload, const auto& model,
                const auto& observations, const hmmkit::Execution& execution) {
  const auto time_on = [&](const auto& data) {
    bench::run_benchmarks(name, bench::operations(model, data, execution, bench::em_iterations),
                          [&](benchmark::State& state, const bench::Operation& operation) {
                            bench::time_operation(state, operation, workload.steps());
                          });
  };
  std::vector<std::int64_t> lengths;
  lengths.reserve(workload.sequences.size());
  for (const auto& sequence : workload.sequences)
    lengths.push_back(static_cast<std::int64_t>(sequence.length));
  if (lengths.size() == 1) {
    time_on(observations);
  } else {
    time_on(hmmkit::Sequences{observations, lengths});
  }
}

void time_folder(const std::filesystem::path& folder, const hmmkit::Execution& execution) {
  const bench::Workload workload = bench::load(folder);
  const bench::Model& model = workload.model;
  const std::string name = std::filesystem::canonical(folder).filename().string();
  if (model.emission == bench::Emission::discrete) {
    time_model(name, workload, bench::discrete_model<Scalar>(model), workload.symbols, execution);
  } else {
    const bench::RowMajor<Scalar> values =
        bench::matrix<Scalar>(workload.values.data(), workload.steps(), model.size);
    time_model(name, workload, bench::gaussian_model<Scalar>(model), values, execution);
  }
}

}  // namespace

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  benchmark::AddCustomContext("instruction_set", std::string(hmmkit::instruction_set()));
  benchmark::AddCustomContext("compiler", __VERSION__);

  hmmkit::Execution execution{.threads = 1};
  std::optional<hmmkit::Workspace> workspace;
  std::vector<std::filesystem::path> folders;
  for (const std::string& argument : std::vector<std::string>(argv + 1, argv + argc)) {
    const std::string value = argument.substr(argument.find('=') + 1);
    if (argument.starts_with("--threads=")) {
      execution.threads = std::stoi(value);
    } else if (argument.starts_with("--chunk-length=")) {
      execution.workspace = &workspace.emplace(hmmkit::detail::Tuning{.chunk_length = std::stoll(value)});
    } else if (argument.starts_with('-')) {
      throw std::invalid_argument(usage);
    } else {
      folders.emplace_back(argument);
    }
  }
  if (folders.empty()) throw std::invalid_argument(usage);
  for (const auto& folder : folders) time_folder(folder, execution);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

// Time and peak memory on problems too large for a workload folder, on one thread. Linux only.
// The peak is the process's, so select one operation a run with --benchmark_filter.
#include <hmmkit/hmmkit.hpp>

#include <benchmark/benchmark.h>
#include <malloc.h>

#include <Eigen/SparseCore>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <fstream>
#include <iostream>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

#include "models.hpp"
#include "operations.hpp"

namespace {

constexpr const char* usage =
    "arguments: [--benchmark_...] FOLDER STEPS   a discrete workload, its data repeated, a byte a symbol\n"
    "           [--benchmark_...] sparse STEPS   100,000 states with 5 successors each";

double peak_resident_bytes() {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word;) {
    if (double kibibytes = 0; word == "VmHWM:" && status >> kibibytes) return 1024 * kibibytes;
  }
  throw std::runtime_error("cannot read VmHWM from /proc/self/status");
}

/// Forgets the memory used so far but for what is still held, and returns that.
double restart_peak() {
  malloc_trim(0);
  if (!(std::ofstream("/proc/self/clear_refs") << 5 << std::flush)) {
    throw std::runtime_error("cannot write to /proc/self/clear_refs");
  }
  return peak_resident_bytes();
}

void measure(const std::string& name, const auto& model, const std::vector<std::uint8_t>& symbols) {
  const hmmkit::Execution execution{.threads = 1};
  const auto operations = bench::operations(model, symbols, execution, 1);
  const double input = restart_peak();
  bench::run_benchmarks(name, operations, [&](benchmark::State& state, const bench::Operation& operation) {
    bench::time_operation(state, operation, symbols.size());
    std::size_t output = 0;
    if (operation.name == "viterbi") output = sizeof(int);
    if (operation.name == "posterior") output = sizeof(double) * static_cast<std::size_t>(model.states());
    state.counters["extra_bytes"] =
        peak_resident_bytes() - input - static_cast<double>(output * symbols.size());
  });
}

void measure_repeated(const std::string& folder, std::size_t steps) {
  const bench::Workload workload = bench::load(folder);
  if (workload.symbols.empty() || workload.model.size > 255) {
    throw std::invalid_argument(folder + " must be discrete, with at most 255 symbols");
  }
  std::vector<std::uint8_t> symbols(steps);
  for (std::size_t t = 0; t < steps; ++t) {
    symbols[t] = static_cast<std::uint8_t>(workload.symbols[t % workload.symbols.size()]);
  }
  measure("repeated", bench::discrete_model<double>(workload.model), symbols);
}

/// Each state may stay, or jump to four others scattered over the whole model.
auto sparse_model(std::mt19937_64& random) {
  constexpr int states = 100'000, jumps = 4, alphabet = 8, stretch = (states - 1) / jumps;
  std::uniform_int_distribution<int> offset(1, stretch);
  std::vector<Eigen::Triplet<double>> entries;
  for (int from = 0; from < states; ++from) {
    entries.emplace_back(from, from, 0.6);
    for (int jump = 0; jump < jumps; ++jump) {
      entries.emplace_back(from, (from + jump * stretch + offset(random)) % states, 0.4 / jumps);
    }
  }
  Eigen::SparseMatrix<double> transition(states, states);
  transition.setFromTriplets(entries.begin(), entries.end());

  std::lognormal_distribution<double> weight;
  Eigen::MatrixXd emission(states, alphabet);
  for (double& probability : emission.reshaped()) probability = weight(random);
  for (auto row : emission.rowwise()) row /= row.sum();
  const Eigen::VectorXd initial = Eigen::VectorXd::Constant(states, 1.0 / states);
  return hmmkit::Model{initial, transition, hmmkit::Discrete<double>{emission}};
}

void measure_sparse(std::size_t steps) {
  std::mt19937_64 random{1};
  const auto model = sparse_model(random);
  const auto drawn = hmmkit::sample(model, static_cast<Eigen::Index>(steps), random).observations;
  measure("sparse", model, std::vector<std::uint8_t>(drawn.data(), drawn.data() + steps));
}

}  // namespace

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  if (argc != 3) throw std::invalid_argument(usage);
  const std::string problem = argv[1];
  const std::size_t steps = std::stoull(argv[2]);
  if (problem == "sparse") {
    measure_sparse(steps);
  } else {
    measure_repeated(problem, steps);
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

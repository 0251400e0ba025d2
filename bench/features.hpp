// Times a call beside the plain one that it builds on, with the same model and data, on one thread.
#pragma once

#include <hmmkit/hmmkit.hpp>

#include <benchmark/benchmark.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <functional>
#include <limits>
#include <random>
#include <string>

namespace bench {

using hmmkit::Index;

inline constexpr hmmkit::Execution one_thread{.threads = 1};

struct Shape {
  const char* name;
  Index states;
  Index steps;
};

inline constexpr std::array<Shape, 3> shapes{
    {{"short", 4, 100}, {"long", 4, 200'000}, {"broad", 32, 20'000}}};

/// Rows that sum to one, with about `stay` on the diagonal.
inline Eigen::MatrixXd random_rows(Index rows, Index cols, double stay, std::mt19937_64& random) {
  Eigen::MatrixXd table(rows, cols);
  for (double& entry : table.reshaped()) entry = 0.05 + std::exponential_distribution<double>{}(random);
  for (Index i = 0; i < rows; ++i) {
    table.row(i) *= (1 - stay) / table.row(i).sum();
    table(i, i % cols) += stay;
  }
  return table;
}

/// A sticky chain with the given emission.
template <class Emission>
auto sticky_model(const Emission& emission, std::mt19937_64& random) {
  using Scalar = typename Emission::Scalar;
  const Index states = emission.states();
  return hmmkit::Model<Scalar, Emission>{random_rows(1, states, 0, random).cast<Scalar>(),
                                         random_rows(states, states, 0.9, random).cast<Scalar>(), emission};
}

/// Adds the row GROUP/NAME, to be set beside the row GROUP/BESIDE. `call` returns any result, and covers
/// `steps` steps. The best of its repeats is reported.
template <class Call>
void add_row(const std::string& group, Index steps, const std::string& name, const std::string& beside,
             Call call) {
  const std::function<void()> run = [call = std::move(call)]() mutable {
    auto result = call();
    benchmark::DoNotOptimize(result);
  };
  benchmark::RegisterBenchmark((group + '/' + name).c_str(), [=](benchmark::State& state) {
    const Index batch = std::max<Index>(1, 2000 / steps);
    double best = std::numeric_limits<double>::infinity();
    while (state.KeepRunningBatch(batch)) {
      const auto start = std::chrono::steady_clock::now();
      for (Index i = 0; i < batch; ++i) run();
      best = std::min(best, std::chrono::duration<double>{std::chrono::steady_clock::now() - start}.count());
    }
    state.counters["ns_per_step"] = 1e9 * best / static_cast<double>(batch * steps);
    state.SetLabel(beside);
  });
}

}  // namespace bench

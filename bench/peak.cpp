// The most floating-point operations a second that one core does in double: independent multiply-adds on
// registers, more of them than the latency of one times the number of units.
#include <benchmark/benchmark.h>

#include <Eigen/Core>
#include <algorithm>
#include <array>

namespace {

constexpr int lanes = std::max(EIGEN_MAX_STATIC_ALIGN_BYTES / 8, 1);
constexpr int rounds = 100'000;
using Register = Eigen::Array<double, lanes, 1>;

void multiply_add(benchmark::State& state) {
  std::array<Register, 12> start;
  for (Register& sum : start) sum.setRandom();
  const Register factor = 0.5 + 0.25 * Register::Random();
  const Register term = Register::Random();
  while (state.KeepRunning()) {
    auto sums = start;
    for (int round = 0; round < rounds; ++round) {
#pragma GCC unroll 12
      for (Register& sum : sums) sum = sum * factor + term;
    }
    start = sums;
    benchmark::DoNotOptimize(start);
  }
  state.counters["flops"] = {2.0 * lanes * rounds * start.size(),
                             benchmark::Counter::kIsIterationInvariantRate};
}

}  // namespace

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  benchmark::RegisterBenchmark("peak/multiply_add", multiply_add);
  benchmark::RunSpecifiedBenchmarks();
}

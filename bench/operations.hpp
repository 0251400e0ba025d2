// The four operations that the peers time, through hmmkit's plain public calls, and how they are timed.
#pragma once

#include <hmmkit/hmmkit.hpp>

#include <benchmark/benchmark.h>

#include <algorithm>
#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "peers/drivers/harness.hpp"

namespace bench {

struct Operation {
  std::string name;
  int passes;                      ///< over the data, in one run
  std::function<void()> run;       ///< timed
  std::function<double()> answer;  ///< the log-likelihood that the last run stands for; not timed
};

/// The results refer to the arguments.
template <class Hmm, class Data>
std::vector<Operation> operations(const Hmm& model, const Data& data, const hmmkit::Execution& execution,
                                  int em_rounds) {
  const auto inference = [](const char* name, auto call) {
    const auto answer = std::make_shared<double>();
    return Operation{name, 1, [=] { *answer = call(); }, [=] { return *answer; }};
  };
  const auto improve = [&](const Hmm& from) {
    return hmmkit::maximization(from, hmmkit::expectation(from, data, execution));
  };
  const auto trained = std::make_shared<Hmm>(model);
  const auto train = [&model, improve, trained, em_rounds] {
    for (int round = 0; round < em_rounds; ++round) *trained = improve(round == 0 ? model : *trained);
  };
  return {
      inference("score", [&] { return hmmkit::log_likelihood(model, data, execution); }),
      inference("viterbi", [&] { return hmmkit::viterbi(model, data, execution).log_probability; }),
      inference("posterior", [&] { return hmmkit::posterior(model, data, execution).log_likelihood; }),
      {"em", em_rounds, train, [&, trained] { return hmmkit::log_likelihood(*trained, data, execution); }}};
}

/// Reports the best repeat, as the peers' harness does.
inline void time_operation(benchmark::State& state, const Operation& operation, std::size_t steps) {
  const int batch = batch_size(steps);
  double best = infinity;
  while (state.KeepRunningBatch(batch)) {
    const double start = now();
    for (int call = 0; call < batch; ++call) operation.run();
    best = std::min(best, now() - start);
  }
  state.counters["ns_per_step"] = 1e9 * best / batch / operation.passes / static_cast<double>(steps);
  state.counters["log_likelihood"] = operation.answer();
}

/// Runs the operations that Google Benchmark's flags select, as WORKLOAD/OPERATION.
inline void run_benchmarks(const std::string& workload, const std::vector<Operation>& operations,
                           const std::function<void(benchmark::State&, const Operation&)>& measure) {
  for (const Operation& operation : operations) {
    benchmark::RegisterBenchmark((workload + '/' + operation.name).c_str(), measure, operation)
        ->Unit(benchmark::kMicrosecond)
        ->UseRealTime();
  }
  benchmark::RunSpecifiedBenchmarks();
  benchmark::ClearRegisteredBenchmarks();
}

}  // namespace bench

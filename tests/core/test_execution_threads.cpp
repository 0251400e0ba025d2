// Results are bit-identical for any thread count. Assertions stay on the main thread, as Catch2 requires.
#include <hmmkit/hmmkit.hpp>

#include <cstddef>
#include <cstdint>
#include <future>
#include <mutex>
#include <set>
#include <stdexcept>
#include <thread>
#include <vector>

#include "support/catch.hpp"
#include "support/floating_point_modes.hpp"
#include "support/models.hpp"
#include "support/thrown.hpp"

namespace test_execution_threads {

using hmmkit::Index;

/// Enough steps for the library to use several threads.
constexpr Index parallel_step_count = 300'000;

template <class Model>
struct Results {
  template <class Data>
  Results(const Model& model, const Data& data, const hmmkit::Execution& execution)
      : log_likelihoods{hmmkit::log_likelihoods(model, data, execution)},
        posterior{hmmkit::posterior(model, data, execution).probabilities},
        updated_model{hmmkit::maximization(model, hmmkit::expectation(model, data, execution))} {
    const auto best = hmmkit::viterbi(model, data, execution);
    path = best.states;
    path_score = best.log_probability;
  }

  void check_identical(const Results& other) const {
    CHECK(log_likelihoods == other.log_likelihoods);
    CHECK((posterior == other.posterior));
    CHECK(support::have_same_parameters(updated_model, other.updated_model));
    CHECK((path == other.path));
    CHECK(path_score == other.path_score);
  }

  std::vector<double> log_likelihoods;
  hmmkit::StepMatrix<double> posterior;
  Model updated_model;
  std::vector<int> path;
  double path_score = 0;
};

template <class Model>
void check_thread_counts(const Model& model, Index length) {
  const auto check = [&](const auto& data) {
    const Results serial{model, data, {.threads = 1}};
    for (const int threads : {2, 3, 7}) {
      CAPTURE(model.states(), threads);
      serial.check_identical({model, data, {.threads = threads}});
    }
  };
  const auto data = support::draw(model, length);
  const std::vector<std::int64_t> lengths = support::make_ragged_lengths(length, 500);
  check(data);
  check(hmmkit::Sequences{data, lengths});
}

/// The threads that have called `score`.
struct ThreadLog {
  std::mutex mutex;
  std::set<std::thread::id> threads;
  std::thread::id caller = std::this_thread::get_id();
  bool workers_throw = false;
};

/// An emission policy that records the calling threads.
struct ThreadLoggingEmission {
  using Scalar = double;
  using Observation = int;

  ThreadLog* thread_log;

  [[nodiscard]] static Index states() { return 4; }
  [[nodiscard]] static Index dimension() { return 1; }

  void score(hmmkit::Observations<int> x, hmmkit::Block<double> scores, hmmkit::Scratch& /*scratch*/) const {
    for (Index state = 0; state < states(); ++state) {
      scores.col(state) = (x.col(0) == static_cast<int>(state)).cast<double>() - 2;
    }
    const std::scoped_lock lock{thread_log->mutex};
    thread_log->threads.insert(std::this_thread::get_id());
    if (thread_log->workers_throw && std::this_thread::get_id() != thread_log->caller) {
      throw std::domain_error{"from a worker"};
    }
  }
};

TEST_CASE("Results are bit-identical for any number of threads") {
  check_thread_counts(support::make_sticky_discrete_model(4), parallel_step_count);
  check_thread_counts(support::make_sticky_gaussian_model(3), parallel_step_count / 2);
  check_thread_counts(support::make_sticky_discrete_model(19), parallel_step_count / 10);
}

TEST_CASE("workers use the caller's floating-point modes and then restore their own") {
  const auto model = support::make_sticky_gaussian_model(3);
  const auto data = support::draw(model, parallel_step_count / 2);
  // The first pass, in the default modes, starts the workers.
  support::for_each_floating_point_mode([&] {
    Results{model, data, {.threads = 1}}.check_identical({model, data, {.threads = 3}});
#ifdef _OPENMP
    const auto caller_modes = support::get_floating_point_modes();
    std::vector worker_modes(3, caller_modes);
    hmmkit::Workspace workspace;
    hmmkit::detail::run_tasks(workspace, 3, 3, [&](Index task, hmmkit::Scratch& /*scratch*/) {
      worker_modes.data()[task] = support::get_floating_point_modes();
    });
    CHECK(worker_modes == std::vector(3, caller_modes));
#endif
  });
#ifdef _OPENMP
  int changed_count = 0;
  // A third thread may have been restarted meanwhile, and a new thread inherits its creator's modes.
#pragma omp parallel num_threads(2) reduction(+ : changed_count)
  changed_count += support::get_floating_point_modes() != std::tuple{FE_TONEAREST, true, true} ? 1 : 0;
  CHECK(changed_count == 0);
#endif
}

TEST_CASE("a call respects Execution::threads and propagates a worker's exception") {
#ifndef _OPENMP
  HMMKIT_SKIP("built without OpenMP");
#endif
  ThreadLog thread_log;
  const auto model = support::make_sticky_model(4, ThreadLoggingEmission{&thread_log});
  const std::vector<int> data =
      support::draw_symbols(support::make_sticky_discrete_model(4), parallel_step_count);
  const double serial = hmmkit::log_likelihood(model, data, {.threads = 1});
  CHECK(thread_log.threads == std::set{thread_log.caller});
  CHECK(hmmkit::log_likelihood(model, data, {.threads = 2}) == serial);
  CHECK(thread_log.threads.size() == 2);

  hmmkit::Workspace workspace;
  const hmmkit::Execution execution{.threads = 3, .workspace = &workspace};
  thread_log.workers_throw = true;
  CHECK_THROWS_AS(hmmkit::log_likelihood(model, data, execution), std::domain_error);
  CHECK_THROWS_AS(hmmkit::posterior(model, data, execution), std::domain_error);
  CHECK_THROWS_AS(hmmkit::viterbi(model, data, execution), std::domain_error);
  thread_log.workers_throw = false;
  CHECK(hmmkit::log_likelihood(model, data, execution) == serial);
}

TEST_CASE("the first invalid or impossible step is reported for any thread count") {
  const auto model = support::make_sticky_model(
      2, hmmkit::Discrete<double>{Eigen::MatrixXd{{0.75, 0.25, 0.0}, {0.25, 0.75, 0.0}}});
  std::vector<int> impossible = support::draw_symbols(model, parallel_step_count);
  std::vector<int> invalid = impossible;
  for (const std::size_t step : {145'001U, 152'000U, 299'999U}) {
    impossible[step] = 2;
    invalid[step] = 3;
  }
  for (const int threads : {1, 2, 3, 7}) {
    CAPTURE(threads);
    support::check_message<hmmkit::ImpossibleSequence>(
        [&] { return hmmkit::expectation(model, impossible, {.threads = threads}); }, {"step 145001"});
    support::check_message<hmmkit::InvalidData>(
        [&] { return hmmkit::viterbi(model, invalid, {.threads = threads}); }, {"step 145001"});
  }
}

TEST_CASE("concurrent calls on one const Model give identical results") {
  const auto check = [](const auto& model) {
    const auto data = support::draw(model, 5000);
    const Results serial{model, data, {}};
    std::vector<std::future<decltype(Results{serial})>> futures(6);
    for (auto& results : futures) {
      results = std::async(std::launch::async, [&] { return Results{model, data, {}}; });
    }
    for (auto& results : futures) serial.check_identical(results.get());
  };
  check(support::make_sticky_discrete_model(5));
  check(support::make_sticky_gaussian_model(3));
}

}  // namespace test_execution_threads

// Peak memory and allocation counts of the algorithms.
#include <hmmkit/hmmkit.hpp>

#include <Eigen/SparseCore>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <random>
#include <span>
#include <vector>

#include "support/allocations.hpp"
#include "support/catch.hpp"
#include "support/deviation.hpp"
#include "support/models.hpp"

namespace test_execution_memory {

using Eigen::Index;
using support::compute_deviation;
using support::measure_heap_usage;

constexpr std::int64_t megabyte = 1 << 20;
constexpr const char* skip_reason = "malloc cannot be interposed in this build";

template <class Model, class Data>
void check_reuse(const Model& model, const Data& data, int threads) {
  CAPTURE(model.states(), threads);
  hmmkit::Workspace workspace;
  const hmmkit::Execution execution{.threads = threads, .workspace = &workspace};
  double total = 0;
  std::vector<double> totals;
  decltype(hmmkit::posterior(model, data)) posterior;
  decltype(hmmkit::viterbi(model, data)) path;
  decltype(hmmkit::expectation(model, data)) statistics;
  const auto score = [&] { total = hmmkit::log_likelihood(model, data, execution); };
  const auto score_each = [&] { hmmkit::log_likelihoods_into(totals, model, data, execution); };
  const auto smooth = [&] { hmmkit::posterior_into(posterior, model, data, execution); };
  const auto decode = [&] { hmmkit::viterbi_into(path, model, data, execution); };
  const auto count = [&] { hmmkit::expectation_into(statistics, model, data, execution); };

  score();
  score_each();
  CHECK(measure_heap_usage(smooth).allocations > 0);
  decode();
  count();
  CHECK(measure_heap_usage(score).allocations == 0);
  CHECK(measure_heap_usage(score_each).allocations == 0);
  CHECK(measure_heap_usage(smooth).allocations == 0);
  CHECK(measure_heap_usage(decode).allocations == 0);
  CHECK(measure_heap_usage(count).allocations == 0);

  // Reused outputs contain only the last result.
  CHECK(total == hmmkit::log_likelihood(model, data));
  CHECK(totals == hmmkit::log_likelihoods(model, data));
  CHECK((posterior.probabilities == hmmkit::posterior(model, data).probabilities));
  CHECK((path.states == hmmkit::viterbi(model, data).states));
  CHECK(support::have_same_parameters(hmmkit::maximization(model, statistics),
                                      hmmkit::maximization(model, hmmkit::expectation(model, data))));
}

template <class Model>
void check_reuse(const Model& model, Index length) {
  const auto data = support::draw(model, length);
  const std::vector<std::int64_t> lengths = support::make_ragged_lengths(length, 40);
  for (const int threads : {1, 2}) {
    check_reuse(model, data, threads);
    check_reuse(model, hmmkit::Sequences{data, lengths}, threads);
  }
}

TEST_CASE("only the first call allocates when the Workspace and outputs are reused") {
  if (!support::is_heap_tracked()) HMMKIT_SKIP(skip_reason);
  check_reuse(support::make_sticky_discrete_model(3), 100);
  check_reuse(support::make_sticky_discrete_model(3), 200'000);
  check_reuse(support::make_sticky_discrete_model(40), 3000);
  check_reuse(support::make_sticky_gaussian_model(4), 50'000);

  const auto model = support::make_sticky_gaussian_model(3);
  auto incomplete = support::draw(model, 500);
  for (Index t = 0; t < incomplete.rows(); t += 7) incomplete(t, t % 2) = std::nan("");
  incomplete(100, 0) = 1e4;
  check_reuse(model, incomplete, 1);
}

TEST_CASE("peak working memory is below half a byte per state and step") {
  if (!support::is_heap_tracked()) HMMKIT_SKIP(skip_reason);
  constexpr std::int64_t length = 12'000'000;
  const auto model = support::make_sticky_discrete_model(8);
  std::vector<std::uint8_t> all(length);
  std::minstd_rand random{1};
  for (std::uint8_t& symbol : all) symbol = static_cast<std::uint8_t>(random() % 4);
  const std::span<const std::uint8_t> third{all.data(), all.size() / 3};
  const hmmkit::Execution execution{.threads = 1};
  const auto measure_peak_bytes = [](const auto& call) {
    return measure_heap_usage([&] { static_cast<void>(call()); }).peak_bytes;
  };

  const std::int64_t shorter_peak_bytes =
      measure_peak_bytes([&] { return hmmkit::log_likelihood(model, third, execution); });
  CHECK(measure_peak_bytes([&] { return hmmkit::log_likelihood(model, all, execution); }) <=
        shorter_peak_bytes + (shorter_peak_bytes / 10));

  // Even a byte for each state and step would be 92 MB.
  CHECK(measure_peak_bytes([&] { return hmmkit::expectation(model, all, execution); }) < 46 * megabyte);
  const std::int64_t output = length * std::int64_t{sizeof(int)};
  CHECK(measure_peak_bytes([&] { return hmmkit::viterbi(model, all, execution); }) - output < 46 * megabyte);
}

TEST_CASE("a sparse model of 100000 states scores and decodes and trains within 500 MB") {
  // State i emits i % 5 and advances by one of five offsets, which differ modulo 5. So the symbols
  // determine the path, and every result follows from its offsets.
  constexpr int states = 100'000;
  const std::vector<int> jumps{0, 1, 777, 31'338, 99'994};
  const std::vector<double> jump_probabilities{0.1, 0.4, 0.2, 0.05, 0.25};
  std::vector<Eigen::Triplet<double>> entries;
  Eigen::MatrixXd table = Eigen::MatrixXd::Zero(states, 5);
  for (int from = 0; from < states; ++from) {
    table(from, from % 5) = 1;
    for (std::size_t k = 0; k < jumps.size(); ++k) {
      entries.emplace_back(from, (from + jumps[k]) % states, jump_probabilities[k]);
    }
  }
  Eigen::SparseMatrix<double> transition(states, states);
  transition.setFromTriplets(entries.begin(), entries.end());

  // No state is left twice, so one step of training makes the path certain.
  std::vector<int> path{70'001};
  std::vector<int> symbols{path[0] % 5};
  double log_probability = 0;
  for (std::size_t t = 1; t < 40; ++t) {
    const std::size_t k = 1 + (t % 4);
    path.push_back((path.back() + jumps[k]) % states);
    symbols.push_back(path.back() % 5);
    log_probability += std::log(jump_probabilities[k]);
  }

  const auto usage = measure_heap_usage([&] {
    const hmmkit::Model model{Eigen::VectorXd{Eigen::VectorXd::Unit(states, path[0])}, transition,
                              hmmkit::Discrete<double>{table}};
    CHECK(compute_deviation(hmmkit::log_likelihood(model, symbols), log_probability) <= 1e-12L);
    const auto best = hmmkit::viterbi(model, symbols);
    CHECK(best.states == path);
    CHECK(compute_deviation(best.log_probability, log_probability) <= 1e-12L);

    const auto trained = hmmkit::baum_welch(model, symbols, {.max_iterations = 1});
    CHECK(compute_deviation(trained.log_likelihood, 0) <= 1e-12L);
    CHECK(compute_deviation(trained.model.transition().coeff(path[5], path[6]), 1) <= 1e-12L);
    CHECK(trained.model.transition().coeff(0, 777) == 0.2);
  });
  // A byte for each pair of states would be 9,500 MB.
  CHECK(usage.peak_bytes < 500 * megabyte);
}

TEST_CASE("expectation_into does not reallocate for StudentT mixtures or Autoregressive") {
  if (!support::is_heap_tracked()) HMMKIT_SKIP(skip_reason);
  const auto gaussian = support::make_sticky_gaussian_model(2);
  const auto data = support::draw(gaussian, 300);
  const auto check = [&](const auto& emission) {
    const auto model = support::make_sticky_model(2, emission);
    hmmkit::Workspace workspace;
    decltype(hmmkit::expectation(model, data)) statistics;
    const auto count = [&] { hmmkit::expectation_into(statistics, model, data, {.workspace = &workspace}); };
    count();
    CHECK(measure_heap_usage(count).allocations == 0);
  };
  const hmmkit::StudentT<double> student_t{gaussian.emission(), Eigen::Vector2d{3, 5}};
  check(hmmkit::Mixture<hmmkit::StudentT<double>>{Eigen::MatrixXd::Constant(2, 2, 0.5),
                                                  {student_t, student_t}});
  check(hmmkit::Autoregressive<double>{{2, Eigen::MatrixXd::Identity(2, 2)}, gaussian.emission()});
}

template <class Stream>
void check_steady_state_memory(Stream stream, const std::vector<int>& symbols) {
  const auto push_symbols = [&] {
    for (const int symbol : symbols) stream.push(symbol);
    stream.push_block(std::span{symbols}.first(300));
  };
  CHECK(measure_heap_usage(push_symbols).peak_bytes < megabyte / 4);
  push_symbols();
  CHECK(measure_heap_usage(push_symbols).allocations == 0);
}

TEST_CASE("streams use bounded memory and do not allocate after warm-up") {
  if (!support::is_heap_tracked()) HMMKIT_SKIP(skip_reason);
  const support::DiscreteModel model = support::make_sticky_discrete_model(4);
  const std::vector<int> symbols = support::draw_symbols(model, 30'000);
  check_steady_state_memory(hmmkit::Filter{model}, symbols);
  check_steady_state_memory(hmmkit::FixedLagSmoother{model, 20}, symbols);
  check_steady_state_memory(hmmkit::OnlineViterbi{model}, symbols);
  const support::DiscreteModel disconnected{model.initial(), Eigen::MatrixXd::Identity(4, 4),
                                            model.emission()};
  check_steady_state_memory(hmmkit::OnlineViterbi{disconnected, 50}, symbols);
}

}  // namespace test_execution_memory

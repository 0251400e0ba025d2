// Times the calls on whole sequences, in both scalar types and both storage orders.
#include <benchmark/benchmark.h>

#include <hmmkit/hmmkit.hpp>

#include <random>
#include <string>

#include "features.hpp"

namespace {

using bench::Index;
using bench::one_thread;

/// Four states with three Gaussian columns.
template <class Scalar, int Order>
void add_rows(const std::string& form, Index steps) {
  using Table = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic, Order>;
  std::mt19937_64 random{1};
  const hmmkit::Matrix<Scalar> means = 6 * bench::random_rows(4, 3, 0, random).cast<Scalar>();
  const auto model = bench::sticky_model(
      hmmkit::Gaussian<Scalar>::diagonal(means, hmmkit::Matrix<Scalar>::Ones(4, 3)), random);
  const auto drawn = hmmkit::sample(model, steps, random);
  const Table data = drawn.observations;
  const auto add = [&](const char* name, const auto& call) {
    bench::add_row(std::to_string(steps) + ' ' + form, steps, name, "", call);
  };

  add("log_likelihood", [=] { return hmmkit::log_likelihood(model, data, one_thread); });
  add("forward", [=] { return hmmkit::forward(model, data, one_thread); });
  add("backward", [=] { return hmmkit::backward(model, data, one_thread); });
  add("filtered", [=] { return hmmkit::filtered(model, data, one_thread); });
  add("posterior", [=] { return hmmkit::posterior(model, data, one_thread); });
  add("pairwise", [=] { return hmmkit::pairwise(model, data, one_thread); });
  add("Pairwise::at", [steps, pairs = hmmkit::pairwise(model, data)] {
    Scalar sum = 0;
    for (Index t = 0; t < steps; ++t) sum += pairs.at(t)(0, 0);
    return sum;
  });
  add("viterbi", [=] { return hmmkit::viterbi(model, data, one_thread); });
  add("viterbi_trellis", [=] { return hmmkit::viterbi_trellis(model, data, one_thread); });
  add("posterior_decode", [=] { return hmmkit::posterior_decode(model, data, one_thread); });
  add("path_log_probability",
      [=] { return hmmkit::path_log_probability(model, data, drawn.states, one_thread); });
  add("best_paths, 3", [=] { return hmmkit::best_paths(model, data, 3, one_thread); });
  add("sample_paths, 1", [=]() mutable { return hmmkit::sample_paths(model, data, 1, random, one_thread); });
  add("Filter::push_block", [data, filter = hmmkit::Filter{model}]() mutable {
    return filter.push_block(data).log_densities.back();
  });
  add("forecast", [=] { return hmmkit::forecast(model, data, 1, one_thread); });
  add("pseudo_residuals",
      [=] { return hmmkit::pseudo_residuals(model, data, hmmkit::Given::past, one_thread); });
  add("expectation", [=] { return hmmkit::expectation(model, data, one_thread); });
  add("gradient", [=] { return hmmkit::gradient(model, data, {}, one_thread); });
  add("baum_welch, 1 iteration",
      [=] { return hmmkit::baum_welch(model, data, {.max_iterations = 1, .execution = one_thread}); });
  add("sample", [=]() mutable { return hmmkit::sample(model, steps, random); });
}

}  // namespace

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  for (const Index steps : {20, 200'000}) {
    add_rows<double, Eigen::RowMajor>("double by rows", steps);
    add_rows<double, Eigen::ColMajor>("double by columns", steps);
    add_rows<float, Eigen::RowMajor>("float by rows", steps);
    add_rows<float, Eigen::ColMajor>("float by columns", steps);
  }
  benchmark::RunSpecifiedBenchmarks();
}

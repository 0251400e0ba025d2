// Times learning, on one thread.
//   bench_fit                            every way to learn, on simulated data
//   bench_fit FAMILY STATES FILE SEED    a default fit; FILE holds the rows, the columns, then the numbers
#include <benchmark/benchmark.h>

#include <hmmkit/hmmkit.hpp>

#include <fstream>
#include <iostream>
#include <random>
#include <string>
#include <vector>

namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Gaussian = hmmkit::Gaussian<double>;
constexpr hmmkit::Execution one_thread{.threads = 1};

/// `learn` returns a `Fit`.
template <class Learn>
void add(const std::string& name, const Learn& learn) {
  benchmark::RegisterBenchmark(name.c_str(), [learn](benchmark::State& state) {
    while (state.KeepRunning()) {
      const auto fit = learn();
      state.counters["log_likelihood"] = fit.log_likelihood;
      state.counters["steps_taken"] = static_cast<double>(fit.iterations);
    }
  })->Unit(benchmark::kMillisecond);
}

template <class Emission>
void add_default_fit(const MatrixXd& data, Index states, std::uint64_t seed) {
  add("fit",
      [=] { return hmmkit::fit<Emission>(data, {.states = states, .seed = seed, .execution = one_thread}); });
}

void add_real_series(const std::string& family, Index states, const char* path, std::uint64_t seed) {
  std::ifstream file{path};
  file.exceptions(std::ios::failbit);
  Index rows = 0;
  Index cols = 0;
  file >> rows >> cols;
  MatrixXd data(rows, cols);
  for (double& value : data.reshaped<Eigen::RowMajor>()) file >> value;
  if (family == "poisson") add_default_fit<hmmkit::Poisson<double>>(data, states, seed);
  if (family == "discrete") add_default_fit<hmmkit::Discrete<double>>(data, states, seed);
  if (family == "gaussian") add_default_fit<Gaussian>(data, states, seed);
}

hmmkit::Model<double, Gaussian> three_states(double stay, double spacing) {
  MatrixXd transition = MatrixXd::Constant(3, 3, (1 - stay) / 2);
  transition.diagonal().setConstant(stay);
  const MatrixXd means = spacing * MatrixXd{{0, 0}, {1, 0}, {1, 1}};
  return {Eigen::Vector3d::Constant(1.0 / 3), transition,
          Gaussian::full(means, {3, MatrixXd::Identity(2, 2)})};
}

/// 100 sequences of 1,000 steps, from three overlapping states.
void add_ways_to_learn() {
  static const auto guess = three_states(0.5, 0.3);
  static std::vector<hmmkit::StepMatrix<double>> data;
  static std::vector<int> labels;
  std::mt19937_64 random{1};
  while (data.size() < 100) {
    const auto drawn = hmmkit::sample(three_states(0.9, 1.5), 1000, random);
    data.push_back(drawn.observations);
    labels.insert(labels.end(), drawn.states.begin(), drawn.states.end());
  }
  std::vector<int> few_labels = labels;
  for (std::size_t t = 0; t < labels.size(); ++t) few_labels[t] = t % 100 == 0 ? labels[t] : hmmkit::missing;

  const auto add_baum_welch = [](const std::string& name, hmmkit::BaumWelchOptions options) {
    options.execution = one_thread;
    add(name, [=] { return hmmkit::baum_welch(guess, data, options); });
  };
  add_baum_welch("baum_welch", {});
  add_baum_welch("baum_welch, stationary", {.stationary = true});
  add_baum_welch("baum_welch, tied and frozen", {.tied = {{0, 1}}, .frozen = {{"covariances"}}});
  add_baum_welch("baum_welch, prior", {.prior = {.stay = 10, .emission = 1}});
  add_baum_welch("baum_welch, weights", {.weights = std::vector<double>(data.size(), 0.5)});
  add_baum_welch("baum_welch, 1% labelled", {.labels = few_labels});
  add("baum_welch_batches",
      [] { return hmmkit::baum_welch_batches(guess, data, {.execution = one_thread}); });
  add("accelerated_em", [] { return hmmkit::accelerated_em(guess, data, {.execution = one_thread}); });
  add("viterbi_training", [] { return hmmkit::viterbi_training(guess, data, {.execution = one_thread}); });
  add("OnlineEm, one pass", [] {
    hmmkit::OnlineEm online{guess, {.execution = one_thread}};
    for (const auto& sequence : data) online.update(sequence);
    return hmmkit::baum_welch(online.model(), data, {.max_iterations = 0, .execution = one_thread});
  });
  add("supervised", [] { return hmmkit::supervised<Gaussian>(data, labels, {.execution = one_thread}); });
  add("fit", [] { return hmmkit::fit<Gaussian>(data, {.states = 3, .execution = one_thread}); });
  add("choose_states, 1 to 4",
      [] { return hmmkit::choose_states<Gaussian>(data, {1, 4}, {.execution = one_thread}).best(); });
}

/// Inputs whose cost must follow the data, and not the numbers that name their symbols or states.
void add_renamed_inputs() {
  using Discrete = hmmkit::Discrete<double>;
  const hmmkit::Model truth{Eigen::Vector2d{0.5, 0.5}, MatrixXd{{0.97, 0.03}, {0.03, 0.97}},
                            Discrete{MatrixXd{{0.46, 0.04, 0.04, 0.46}, {0.04, 0.46, 0.46, 0.04}}}};
  std::mt19937_64 random{1};
  auto drawn = hmmkit::sample(truth, 2500, random);
  for (const int symbol : {4, 1'000'000}) {
    drawn.observations(1700) = symbol;
    add("fit, 2,500 symbols up to " + std::to_string(symbol), [data = drawn.observations] {
      return hmmkit::fit<Discrete>(data, {.states = 2, .execution = one_thread});
    });
  }
  drawn.observations(1700) = 0;
  drawn.states[5] = 3000;
  benchmark::RegisterBenchmark("supervised, rejecting the label 3000", [drawn](benchmark::State& state) {
    while (state.KeepRunning()) {
      try {
        static_cast<void>(hmmkit::supervised<Discrete>(drawn.observations, drawn.states));
        state.SkipWithError("the label was accepted");
      } catch (const hmmkit::InvalidData&) {
        state.counters["log_likelihood"] = state.counters["steps_taken"] = 0;
      }
    }
  })->Unit(benchmark::kMillisecond);
}

/// 200,000 steps, with a loss of 100 steps and a gain of 400 that lie 4 standard deviations from the rest.
void add_rare_regimes() {
  std::mt19937_64 random{1};
  const hmmkit::Model noise{MatrixXd{{1.0}}, MatrixXd{{1.0}},
                            Gaussian::diagonal(MatrixXd{{0.0}}, MatrixXd{{1.0}})};
  auto data = hmmkit::sample(noise, 200'000, random).observations;
  data.middleRows(31'234, 100).array() -= 4;
  data.middleRows(151'234, 400).array() += 4;
  add("fit, two rare regimes",
      [data] { return hmmkit::fit<Gaussian>(data, {.states = 3, .execution = one_thread}); });
}

}  // namespace

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  if (argc == 5) {
    add_real_series(argv[1], std::stol(argv[2]), argv[3], std::stoull(argv[4]));
  } else {
    add_ways_to_learn();
    add_renamed_inputs();
    add_rare_regimes();
  }
  benchmark::RunSpecifiedBenchmarks();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

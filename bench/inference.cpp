// Times streaming, the richer ways to decode, and transitions that change with time.
#include <benchmark/benchmark.h>

#include <hmmkit/hmmkit.hpp>

#include <cmath>
#include <cstddef>
#include <random>
#include <span>
#include <string>
#include <vector>

#include "features.hpp"

namespace {

using bench::Index;
using bench::one_thread;
using Eigen::MatrixXd;
using Discrete = hmmkit::Discrete<double>;
using Gaussian = hmmkit::Gaussian<double>;

/// The forward step of the peers' baseline: scaled, and with the number of states known only at run time.
double plain_loop(const MatrixXd& transposed, const MatrixXd& table, const hmmkit::StepMatrix<int>& symbols) {
  const Index states = table.rows();
  std::vector<double> before(static_cast<std::size_t>(states), 1 / static_cast<double>(states));
  std::vector<double> after(before.size());
  double total = 0;
  for (Index t = 0; t < symbols.rows(); ++t) {
    double* __restrict const alpha = after.data();
    for (Index j = 0; j < states; ++j) alpha[j] = before[0] * transposed(j, 0);
    for (Index i = 1; i < states; ++i) {
      for (Index j = 0; j < states; ++j) alpha[j] += before.data()[i] * transposed(j, i);
    }
    double sum = 0;
    for (Index j = 0; j < states; ++j) sum += alpha[j] *= table(j, symbols(t, 0));
    const double inverse = 1 / sum;
    for (Index j = 0; j < states; ++j) alpha[j] *= inverse;
    total += std::log(sum);
    before.swap(after);
  }
  return total;
}

/// Rows for a stream that is fed single steps, and blocks of 1,000.
template <class Add, class Stream, class Steps>
void add_stream(const Add& add, const std::string& name, const char* beside, Stream stream,
                const Steps& steps) {
  add(name + ", single steps", beside, [=]() mutable {
    stream.reset();
    for (Index t = 0; t < steps.rows(); ++t) benchmark::DoNotOptimize(stream.push(steps(t, 0)));
    return stream.steps();
  });
  add(name + ", blocks", beside, [=]() mutable {
    stream.reset();
    for (Index t = 0; t < steps.rows(); t += 1000) {
      benchmark::DoNotOptimize(
          stream.push_block(steps.middleRows(t, std::min<Index>(1000, steps.rows() - t))));
    }
    return stream.steps();
  });
}

template <class Add, class Model, class Steps>
void add_decoding(const Add& add, const Model& model, const Steps& steps, const std::vector<int>& states) {
  add("best_paths, 10", "viterbi", [=] { return hmmkit::best_paths(model, steps, 10, one_thread); });
  for (const int count : {1, 10}) {
    add("sample_paths, " + std::to_string(count), "log_likelihood",
        [=, random = std::mt19937_64{}]() mutable {
          return hmmkit::sample_paths(model, steps, count, random, one_thread);
        });
  }
  add("possible_decode", "viterbi", [=] { return hmmkit::possible_decode(model, steps, one_thread); });
  std::vector<int> labels = states;
  for (std::size_t t = 0; t < labels.size(); ++t) labels[t] = t % 10 == 0 ? states[t] : hmmkit::missing;
  add("viterbi, constrained", "viterbi", [model, data = hmmkit::constrained(Steps{steps}, labels)] {
    return hmmkit::viterbi(model, data, one_thread);
  });
  add("runs", "viterbi", [=] { return hmmkit::runs(states); });
}

template <class Add, class Model, class Steps>
void add_varying(const Add& add, const Model& model, const Steps& steps, std::mt19937_64& random) {
  const auto add_calls = [&](const std::string& name, const auto& transition, const auto& data) {
    const hmmkit::Model varying{model.initial(), transition, model.emission()};
    add(name + ", log_likelihood", "log_likelihood",
        [=] { return hmmkit::log_likelihood(varying, data(), one_thread); });
    add(name + ", viterbi", "viterbi", [=] { return hmmkit::viterbi(varying, data(), one_thread); });
    add(name + ", expectation", "expectation",
        [=] { return hmmkit::expectation(varying, data(), one_thread); });
  };
  const Index states = model.states();
  const std::vector matrices{model.transition(), bench::random_rows(states, states, 0.8, random)};
  std::vector<int> symbols(static_cast<std::size_t>(steps.rows()));
  for (int& symbol : symbols) symbol = static_cast<int>(random() % 2);
  const auto normal = [&] { return std::normal_distribution<double>{}(random); };
  const MatrixXd covariates = MatrixXd::NullaryExpr(steps.rows(), 2, normal);
  const std::vector<MatrixXd> slopes(2, 0.3 * MatrixXd::NullaryExpr(states, states, normal));

  add_calls("switched", hmmkit::SwitchedTransition{matrices},
            [=] { return hmmkit::with_inputs(steps, symbols); });
  add_calls("logit", hmmkit::LogitTransition{model.transition(), slopes},
            [=] { return hmmkit::with_inputs(steps, covariates); });
  add_calls("callable",
            hmmkit::StepTransition<double>{
                states, [=](Index step) -> const MatrixXd& { return matrices.data()[step % 2]; }},
            [=] { return std::span{steps.data(), static_cast<std::size_t>(steps.size())}; });
}

template <class Emission>
void add_rows(const std::string& family, const bench::Shape& shape, const Emission& emission,
              std::mt19937_64& random) {
  const auto model = bench::sticky_model(emission, random);
  const auto drawn = hmmkit::sample(model, shape.steps, random);
  const auto& steps = drawn.observations;
  const auto add = [&](const std::string& name, const std::string& beside, const auto& call) {
    bench::add_row(family + ' ' + shape.name, shape.steps, name, beside, call);
  };
  add("log_likelihood", "", [=] { return hmmkit::log_likelihood(model, steps, one_thread); });
  add("viterbi", "", [=] { return hmmkit::viterbi(model, steps, one_thread); });
  add_stream(add, "Filter", "log_likelihood", hmmkit::Filter{model}, steps);
  add_stream(add, "FixedLagSmoother, lag 10", "log_likelihood", hmmkit::FixedLagSmoother{model, 10}, steps);
  add_stream(add, "OnlineViterbi", "viterbi", hmmkit::OnlineViterbi{model}, steps);
  if constexpr (std::same_as<Emission, Discrete>) {
    add("plain loop", "log_likelihood", [=, transposed = MatrixXd{model.transition().transpose()}] {
      return plain_loop(transposed, emission.probabilities(), steps);
    });
    add("expectation", "", [=] { return hmmkit::expectation(model, steps, one_thread); });
    add_decoding(add, model, steps, drawn.states);
    add_varying(add, model, steps, random);
  }
}

/// The two paths of identity transitions never merge, and the better one changes at every step. So each step
/// after the first `max_delay` forces a state, and the time per step must be the same in all these rows.
void add_max_delay_rows() {
  const hmmkit::Model model{Eigen::Vector2d{0.5, 0.5}, MatrixXd{MatrixXd::Identity(2, 2)},
                            Gaussian::diagonal(Eigen::Vector2d{0, 2}, Eigen::Vector2d{1, 1})};
  Eigen::VectorXd steps(200'000);
  for (Index t = 0; t < steps.size(); ++t) steps(t) = t == 0 ? 0.5 : t % 2 == 0 ? 0 : 2;
  const auto add = [&](const std::string& name, const std::string& beside, const auto& call) {
    bench::add_row("unmerged paths", steps.size(), name, beside, call);
  };
  add("viterbi", "", [=] { return hmmkit::viterbi(model, steps, one_thread); });
  for (const Index max_delay : {100, 1000, 10'000}) {
    add_stream(add, "OnlineViterbi, max_delay " + std::to_string(max_delay), "viterbi",
               hmmkit::OnlineViterbi{model, max_delay}, steps);
  }
}

}  // namespace

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  std::mt19937_64 random{1};
  for (const bench::Shape& shape : bench::shapes) {
    add_rows("symbols", shape, Discrete{bench::random_rows(shape.states, 2 * shape.states, 0.3, random)},
             random);
  }
  for (const bench::Shape& shape : bench::shapes) {
    const Eigen::VectorXd means = Eigen::VectorXd::LinSpaced(shape.states, 0, 8);
    add_rows("Gaussian", shape, Gaussian::diagonal(means, Eigen::VectorXd::Ones(shape.states)), random);
  }
  add_max_delay_rows();
  benchmark::RunSpecifiedBenchmarks();
}

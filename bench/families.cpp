// Times every emission family on data drawn from it, or fits and times Bernoulli flags from files.
#include <hmmkit/hmmkit.hpp>

#include <benchmark/benchmark.h>
#include <nlohmann/json.hpp>

#include <cstdint>
#include <exception>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <memory>
#include <random>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "operations.hpp"

namespace {

using hmmkit::Index;
using Json = nlohmann::json;
using Table = hmmkit::Matrix<double>;
using Gaussian = hmmkit::Gaussian<double>;

constexpr const char* usage =
    "arguments: [--benchmark_...] drawn FOLDER    also saves there the cases that hmmlearn can run\n"
    "           [--benchmark_...] flags FILE...   a sequence a file, a byte a flag, ten flags a step";

constexpr Index states = 4;
constexpr Index components = 3;
constexpr Index steps = 100'000;
const hmmkit::Execution one_thread{.threads = 1};

void add(const std::string& name, const bench::Operation& operation, const std::shared_ptr<const void>& kept,
         Index length) {
  const auto measure = [operation, kept, length](benchmark::State& state) {
    bench::time_operation(state, operation, static_cast<std::size_t>(length));
  };
  benchmark::RegisterBenchmark((name + '/' + operation.name).c_str(), measure)->UseRealTime();
}

/// Registers the four operations, which keep the model and the data alive.
template <class Model, class Data>
void time_model(const std::string& name, Model model, Data data, Index length) {
  const auto kept = std::make_shared<std::pair<Model, Data>>(std::move(model), std::move(data));
  for (const bench::Operation& operation :
       bench::operations(kept->first, kept->second, one_thread, bench::em_iterations)) {
    add(name, operation, kept, length);
  }
}

std::vector<double> by_rows(const auto& matrix) {
  std::vector<double> numbers;
  numbers.reserve(static_cast<std::size_t>(matrix.size()));
  for (Index at = 0; at < matrix.size(); ++at)
    numbers.push_back(matrix(at / matrix.cols(), at % matrix.cols()));
  return numbers;
}

class Drawn {
 public:
  Drawn(std::filesystem::path folder, Index columns) : folder_{std::move(folder)}, columns_{columns} {}

  void time_all() {
    using namespace hmmkit;
    time("gaussian diagonal", gaussian(Covariance::diagonal));
    time("gaussian full", gaussian(Covariance::full));
    time("bernoulli", Bernoulli{between(0.05, 0.95)});
    const Poisson poisson{between(1, 10)};
    time("poisson", poisson, {{"lambdas", by_rows(poisson.rates())}});
    if (columns_ > 1) {
      const Multinomial multinomial{distributions(columns_), 10};
      time("multinomial", multinomial, {{"emissionprob", by_rows(multinomial.probabilities())}});
    }
    time("negative binomial", NegativeBinomial{between(1, 10), between(1, 5)});
    time("negative binomial of large counts", NegativeBinomial{between(500, 2000), between(2, 8)});
    time("exponential", Exponential{between(0.2, 5)});
    time("gamma", Gamma{between(1, 5), between(1, 5)});
    time("von Mises", VonMises{between(-3, 3), between(1, 5)});
    time("log-normal diagonal", LogNormal{gaussian(Covariance::diagonal)});
    time("Student full", StudentT{gaussian(Covariance::full), Table{Table::Constant(states, 1, 4)}});
    time("autoregressive full",
         Autoregressive{std::vector<Table>(states, Table::Constant(columns_, 2 * columns_,
                                                                   0.2 / static_cast<double>(columns_))),
                        gaussian(Covariance::full)});
    time("zero-inflated gamma", ZeroInflated{between(0.05, 0.3), Gamma{between(1, 5), between(1, 5)}});
    time("zero-inflated Poisson", ZeroInflated{between(0.05, 0.3), poisson});
    time_mixture("mixture diagonal", Covariance::diagonal);
    time_mixture("mixture spherical", Covariance::spherical);
    time_mixture("mixture full", Covariance::full);
    time_mixture("mixture tied", Covariance::tied);
    const Table scores = between(-5, 0, steps, states);
    time_model(named("precomputed"), chain(Precomputed<double>{states}), scores, steps);
    if (columns_ > 1) {
      const Index half = columns_ / 2;
      const Gamma sizes{between(1, 5, states, half), between(1, 5, states, half)};
      time("gamma times Bernoulli", Product{sizes, Bernoulli{between(0.05, 0.95, states, half)}});
    }
  }

 private:
  [[nodiscard]] std::string named(const std::string& family) const {
    return family + ", " + std::to_string(columns_);
  }

  Table between(double low, double high, Index rows = states, Index cols = 0) {
    Table table(rows, cols > 0 ? cols : columns_);
    for (double& entry : table.reshaped()) entry = std::uniform_real_distribution{low, high}(engine_);
    return table;
  }

  Table distributions(Index outcomes) {
    const Table weights = between(0.2, 1, states, outcomes);
    return weights.array().colwise() / weights.array().rowwise().sum();
  }

  Gaussian gaussian(hmmkit::Covariance type, Index count = states) {
    using enum hmmkit::Covariance;
    const Table means = between(-2, 2, count);
    if (type == diagonal) return Gaussian::diagonal(means, between(0.5, 2, count));
    if (type == spherical) return Gaussian::spherical(means, between(0.5, 2, count, 1));
    const Table matrix = Table::Identity(columns_, columns_).array() + 0.25;
    return type == tied ? Gaussian::tied(means, matrix)
                        : Gaussian::full(means, std::vector(static_cast<std::size_t>(count), matrix));
  }

  template <class E>
  static hmmkit::Model<double, E> chain(const E& emission) {
    return {Table::Constant(states, 1, 1.0 / states),
            0.9 * Table::Identity(states, states).array() + 0.1 / states, emission};
  }

  void time(const std::string& family, const auto& emission, Json for_hmmlearn = {}) {
    const auto model = chain(emission);
    const auto data = hmmkit::sample(model, steps, engine_).observations;
    time_model(named(family), model, data, steps);
    if (for_hmmlearn.is_null()) return;
    for_hmmlearn["transmat"] = by_rows(model.transition());
    for_hmmlearn["data"] = by_rows(data);
    std::ofstream{folder_ / (named(family) + ".json")} << for_hmmlearn;
  }

  void time_mixture(const std::string& family, hmmkit::Covariance type) {
    const Table weights = distributions(components);
    std::vector<Gaussian> each;
    Json saved{{"weights", by_rows(weights)}};
    for (Index j = 0; j < states; ++j) {
      each.push_back(gaussian(type, components));
      saved["means"].push_back(by_rows(each.back().means()));
      for (Index m = 0; m < components; ++m) saved["covars"].push_back(by_rows(each.back().covariance(m)));
    }
    time(family, hmmkit::Mixture{weights, each}, saved);
  }

  std::filesystem::path folder_;
  Index columns_;
  std::mt19937_64 engine_{1};
};

void fit_flags(const std::vector<std::string>& files) {
  constexpr Index flags = 10;
  std::vector<hmmkit::StepMatrix<std::uint8_t>> data;
  Index length = 0;
  for (const std::string& file : files) {
    auto& sequence = data.emplace_back(static_cast<Index>(std::filesystem::file_size(file)) / flags, flags);
    std::ifstream{file, std::ios::binary}.read(reinterpret_cast<char*>(sequence.data()), sequence.size());
    length += sequence.rows();
  }
  const double start = bench::now();
  const auto fit = hmmkit::fit<hmmkit::Bernoulli<double>>(data, {.states = 10, .execution = one_thread});
  std::cerr << "The default fit took " << bench::now() - start << " s.\n";
  time_model("flags", fit.model, data, length);
}

}  // namespace

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  if (argc < 3) throw std::invalid_argument(usage);
  const std::string mode = argv[1];
  if (mode == "flags") {
    fit_flags({argv + 2, argv + argc});
  } else if (mode == "drawn") {
    for (const Index columns : {1, 4}) Drawn{argv[2], columns}.time_all();
  } else {
    throw std::invalid_argument(usage);
  }
  benchmark::AddCustomContext("instruction_set", std::string(hmmkit::instruction_set()));
  benchmark::AddCustomContext("compiler", __VERSION__);
  benchmark::RunSpecifiedBenchmarks();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

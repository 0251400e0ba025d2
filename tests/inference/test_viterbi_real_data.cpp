// Real genomes and series, against values that hmmlearn 0.3.3 gives for them.
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <filesystem>
#include <fstream>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "support/any_model.hpp"
#include "support/catch.hpp"
#include "support/json.hpp"
#include "support/problem.hpp"

namespace test_viterbi_real_data {

using namespace support;

constexpr std::string_view real_data = HMMKIT_REAL_DATA;

std::filesystem::path get_data_path(const std::string& name) {
  return std::filesystem::path{real_data} / name;
}

/// The one record of a FASTA file, compressed or not.
Data read_genome(const std::filesystem::path& path) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file{gzopen(path.string().c_str(), "rb"), gzclose};
  REQUIRE(file != nullptr);
  std::array<char, 1024> line{};
  std::vector<Real> bases;
  while (gzgets(file.get(), line.data(), static_cast<int>(line.size())) != nullptr) {
    if (line[0] == '>') continue;
    for (const char letter : std::string_view{line.data()}) {
      if (letter != '\n') bases.push_back(static_cast<Real>(std::string_view{"ACGT"}.find(letter)));
    }
  }
  return make_series_data(bases);
}

Matrix read_csv(const std::filesystem::path& path) {
  std::ifstream file{path};
  std::string line;
  std::getline(file, line);
  Json rows;
  while (std::getline(file, line)) rows.push_back(Json::parse("[" + line + "]"));
  return to_matrix(rows);
}

/// The observations that a row of expected_models.json names.
Data read_observations(const Json& row) {
  const std::string name = row.at("observations");
  Matrix table = read_csv(get_data_path(row.at("file")));
  if (name == "waiting" || name == "duration") table = table.col(name == "waiting" ? 0 : 1).eval();
  if (name.ends_with("log returns")) {
    const Matrix logs = table.array().log() * (name.starts_with("100 *") ? 100 : 1);
    table = logs.bottomRows(logs.rows() - 1) - logs.topRows(logs.rows() - 1);
  }
  return {table, {table.rows()}};
}

Parameters make_gc_content_parameters() {
  return make_discrete_parameters(make_column({0.5, 0.5}), Matrix{{0.999L, 0.001L}, {0.001L, 0.999L}},
                                  Matrix{{0.3L, 0.2L, 0.2L, 0.3L}, {0.2L, 0.3L, 0.3L, 0.2L}});
}

/// The positions, counted from 1, at which a new segment begins.
std::vector<std::size_t> find_boundaries(const std::vector<int>& states) {
  std::vector<std::size_t> positions;
  for (std::size_t t = 1; t < states.size(); ++t) {
    if (states[t] != states[t - 1]) positions.push_back(t + 1);
  }
  return positions;
}

TEST_CASE("viterbi and baum_welch match hmmlearn on phage lambda") {
  if (real_data.empty()) HMMKIT_SKIP("the CMake option HMMKIT_REAL_DATA is not set");
  const Data genome = read_genome(get_data_path("lambda.fasta"));
  const auto start = make_model<double>(make_gc_content_parameters());
  CHECK(std::abs(start->log_likelihood(genome) + 66925.277634L) < 1e-6L);
  const Path before = start->viterbi(genome);
  CHECK(std::abs(before.log_probability + 66982.730095L) < 1e-6L);
  CHECK(find_boundaries(before.states).size() == 10);

  const TrainingResult trained = start->baum_welch(genome, 1000, 1e-9);
  CHECK(trained.converged);
  CHECK(std::abs(trained.history.tail(1)(0) + 66678.071275L) < 1e-6L);
  const Path after = make_model<double>(trained.parameters)->viterbi(genome);
  CHECK(after.states.front() == 0);
  CHECK(find_boundaries(after.states) == std::vector<std::size_t>{177, 22500, 31225, 33187, 38366, 46494});
}

TEST_CASE("Gaussian models of real series match hmmlearn's scores and state counts") {
  if (real_data.empty()) HMMKIT_SKIP("the CMake option HMMKIT_REAL_DATA is not set");
  int checked = 0;
  for (const Json& row : read_json(get_data_path("expected_models.json"))) {
    if (!row.at("emission").get<std::string>().starts_with("gaussian")) continue;
    INFO(row.at("file") << ", " << row.at("observations") << ", " << row.at("states") << " states");
    const Json& best = row.at("model");
    Parameters parameters{.initial = to_vector(best.at("start")),
                          .transition = to_matrix(best.at("transition")),
                          .family = Family::full,
                          .means = to_matrix(best.at("means"))};
    for (const Json& matrix : best.at("covariances")) {
      parameters.covariances.push_back(to_matrix(matrix));
    }
    const auto model = make_model<double>(parameters);
    const Data data = read_observations(row);
    const Real best_known = to_real(row.at("best_loglik"));
    CHECK(std::abs(model->log_likelihood(data) - best_known) < 1e-6L);

    const Path path = model->viterbi(data);
    CHECK(std::abs(path.log_probability - to_real(row.at("viterbi_logprob"))) < 1e-6L);
    int state = 0;
    for (const Json& count : row.at("viterbi_state_counts")) {
      CHECK(std::ranges::count(path.states, state++) == count.get<std::ptrdiff_t>());
    }

    // A maximum is a fixed point of EM.
    const auto next = make_model<double>(model->em_step({data}));
    CHECK(std::abs(next->log_likelihood(data) - best_known) < 1e-6L);
    ++checked;
  }
  CHECK(checked == 8);
}

TEST_CASE("log_likelihood and viterbi match hmmlearn on the E. coli genome") {
  if (!std::filesystem::exists(HMMKIT_ECOLI)) HMMKIT_SKIP("bowtie-examples is not installed");
  const Data genome = read_genome(HMMKIT_ECOLI);
  REQUIRE(genome.length(0) == 4'938'920);
  const auto model = make_model<double>(make_gc_content_parameters());
  // The known values have four decimals, and hmmlearn's two methods differ by 3e-5.
  constexpr Real limit = 1e-4L;
  CHECK(std::abs(model->log_likelihood(genome) + 6852315.5057L) < limit);
  CHECK(std::abs(model->expectation(genome).log_likelihood + 6852315.5057L) < limit);
  CHECK(std::abs(model->viterbi(genome).log_probability + 6867064.1237L) < limit);
}

}  // namespace test_viterbi_real_data

#include "case.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <filesystem>
#include <vector>

#include "support/json.hpp"
#include "support/problem.hpp"

namespace conformance {
namespace {

using namespace support;

Parameters to_parameters(const Json& model) {
  Parameters parameters{.initial = to_vector(model.at("initial")),
                        .transition = to_matrix(model.at("transition"))};
  if (model.contains("final")) parameters.final_weights = to_vector(model.at("final"));
  const Json& emission = model.at("emission");
  if (emission.at("type") == "discrete") {
    parameters.symbol_probabilities = to_matrix(emission.at("probabilities"));
    return parameters;
  }
  parameters.means = to_matrix(emission.at("means"));
  if (emission.at("covariance_type") == "diagonal") {
    parameters.family = Family::diagonal;
    for (const Json& row : emission.at("variances")) {
      parameters.covariances.emplace_back(to_vector(row).asDiagonal());
    }
  } else {
    parameters.family = Family::full;
    for (const Json& matrix : emission.at("covariances")) {
      parameters.covariances.push_back(to_matrix(matrix));
    }
  }
  return parameters;
}

Data to_data(const Json& sequences, Index dimension) {
  Data data;
  for (const Json& sequence : sequences) data.lengths.push_back(std::ssize(sequence));
  data.steps.resize(data.start(data.count()), dimension);
  Index row = 0;
  for (const Json& sequence : sequences) {
    for (const Json& step : sequence) {
      data.steps.row(row++) = step.is_array() ? to_vector(step) : Vector::Constant(dimension, to_real(step));
    }
  }
  return data;
}

std::vector<Expected> to_expected(const Json& results) {
  std::vector<Expected> expected(results.at("log_likelihood").size());
  for (std::size_t s = 0; s < expected.size(); ++s) {
    expected[s].log_likelihood = to_real(results.at("log_likelihood").at(s));
    expected[s].best_log_probability = to_real(results.at("viterbi_log_probability").at(s));
    const Json& path = results.at("viterbi_path").at(s);
    if (!path.is_null()) path.get_to(expected[s].best_path);
  }
  for (const Json& row : results.at("posterior")) {
    expected.at(row.at("sequence").get<std::size_t>())
        .posterior.push_back({row.at("t").get<Index>(), to_vector(row.at("probabilities"))});
  }
  return expected;
}

Case read_case(const std::filesystem::path& path) {
  const Json file = read_json(path);
  const Json& results = file.at("expected");
  Case result;
  file.at("name").get_to(result.name);
  file.at("float32").get_to(result.supports_float);
  result.parameters = to_parameters(file.at("model"));
  result.data = to_data(file.at("sequences"), std::max<Index>(1, result.parameters.means.cols()));
  result.expected = to_expected(results);
  if (results.contains("em_step")) result.em_step = to_parameters(results.at("em_step"));
  if (file.contains("tolerance")) {
    const Json& tolerance = file.at("tolerance");
    result.tolerance = {to_real(tolerance.at("log_likelihood")), to_real(tolerance.at("posterior")),
                        to_real(tolerance.at("em_step"))};
  }
  return result;
}

std::vector<Case> read_cases() {
  const char* directory = std::getenv("HMMKIT_CASES");
  std::vector<Case> all;
  for (const auto& file :
       std::filesystem::directory_iterator{directory != nullptr ? directory : HMMKIT_SHIPPED_CASES}) {
    if (file.path().extension() == ".json") all.push_back(read_case(file.path()));
  }
  std::ranges::sort(all, {}, &Case::name);
  return all;
}

}  // namespace

const std::vector<Case>& get_cases() {
  static const std::vector<Case> all = read_cases();
  return all;
}

}  // namespace conformance

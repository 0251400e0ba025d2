// Loading hand-written, malformed and oversized files.
#include <hmmkit/hmmkit.hpp>
#include <hmmkit/json.hpp>

#include <cmath>
#include <cstddef>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

#include "fixtures/custom_policy.hpp"
#include "fixtures/models.hpp"
#include "io/json_text.hpp"
#include "support/catch.hpp"
#include "support/scratch_directory.hpp"
#include "support/thrown.hpp"

namespace test_json_parsing {

/// A policy whose `Form` reads entry -1 of a list.
struct NegativeIndexPolicy : fixtures::Uniform {};

}  // namespace test_json_parsing

template <>
struct hmmkit::Form<test_json_parsing::NegativeIndexPolicy> {
  static constexpr const char* name = "negative_index";
  static test_json_parsing::NegativeIndexPolicy read(FieldReader<double>& in) {
    return {in.listed_part<fixtures::Uniform>("parts", -1)};
  }
};

namespace test_json_parsing {

using namespace hmmkit;
using fixtures::make_fixture_discrete;
using fixtures::make_fixture_model;
using json_text::check_rejected;
using json_text::get_fixture_path;
using json_text::load_from_string;
using json_text::make_minimal_json;
using json_text::replace_first;
using json_text::save_to_string;
using support::check_message;
using SymbolModel = Model<double, Discrete<double>>;
using SparseSymbolModel = Model<double, Discrete<double>, SparseTransition<double>>;
using RealModel = Model<double, Gaussian<double>>;

std::string repeat_text(const std::string& text, int count) {
  std::string result;
  for (int i = 0; i < count; ++i) result += text;
  return result;
}

TEST_CASE("load reads the example in docs/file-format.md") {
  std::ostringstream page;
  page << std::ifstream{HMMKIT_FIXTURES "/../../docs/file-format.md"}.rdbuf();
  const std::string fence = "```json\n";
  const std::string remainder = page.str().substr(page.str().find(fence) + fence.size());
  CHECK(load_from_string<Model<double, Poisson<double>>>(remainder.substr(0, remainder.find("```")))
            .emission()
            .rates()(1, 0) == 11);
  check_rejected(replace_first(make_minimal_json(), "[0.6, 0.4]", "null"), {"initial is null"});
}

TEST_CASE("load accepts hand-written variants of the format") {
  const std::vector<int> data{0, 1};
  const double expected = std::log(0.6 * 0.1 * 0.7 * 0.9 + 0.4 * 0.4 * 0.9);
  for (
      const std::string& text :
      {make_minimal_json(), "\xEF\xBB\xBF" + replace_first(make_minimal_json(), "\n", "\r\n\r\n\t") + "\r\n",
       replace_first(make_minimal_json(), "{", R"({"about": {"states": ["a", 1, null, [{}]]}, )"),
       make_minimal_json(R"("probabilities": [[1e-1, 9E-1], [1, 0]], "type": "discrete")"),
       make_minimal_json(
           R"("type": "discrete", "log_probabilities": [[-2.302585092994046, -0.1053605156578263], [0, "-inf"]])")}) {
    CHECK(std::abs(log_likelihood(load_from_string<SymbolModel>(text), data) - expected) < 1e-14);
  }
  const std::string unordered =
      R"({"type": "sparse", "from": [1, 0, 1, 0], "to": [1, 1, 0, 0], "probabilities": [0.6, 0.3, 0.4, 0.7]})";
  const auto sparse = load_from_string<SparseSymbolModel>(
      replace_first(make_minimal_json(), "[[0.7, 0.3], [0.4, 0.6]]", unordered));
  CHECK(std::abs(log_likelihood(sparse, data) - expected) < 1e-14);
}

TEST_CASE("load rejects a malformed file and reports the line and key path") {
  const std::string valid_text = save_to_string(make_fixture_model(make_fixture_discrete()));
  for (std::size_t size = 1; size + 1 < valid_text.size(); ++size)
    check_rejected(valid_text.substr(0, size), {"unexpected end of file", "truncated"});
  check_rejected("", {"the stream", "empty"});
  check_rejected(valid_text + valid_text, {"invalid JSON", "expected end of input"});
  check_rejected(valid_text + '\0' + "more", {"UTF-8"});
  check_rejected("\xFF\xFE{", {"UTF-16"});
  check_rejected("[1, null]", {"the file must be an object"});
  check_rejected(R"({"model": [true, [2]], "version": 2, "format": "hmmkit"})", {"version is 2", "newer"});
  check_rejected(replace_first(valid_text, "0.25, 0.75", "0.5, 0.5"),
                 {"line 6", "model.initial[0] is 0.5", "log_initial"});
  check_rejected(replace_first(valid_text, "0.25, 0.75", "0, 1"), {"model.initial[0] is 0", "log_initial"});
  check_rejected(replace_first(valid_text, "0.25, 0.75", "1"),
                 {"model.initial and log_initial differ in shape"});
  check_rejected(replace_first(valid_text, "log_initial", "log_intial"),
                 {"line 7", "model.log_intial is an unknown key"});
  check_rejected(replace_first(valid_text, "53", "1"), {"precision is 1"});

  const auto check_edit_rejected = [](const std::string& from, const std::string& to,
                                      const support::Substrings& substrings) {
    check_rejected(replace_first(make_minimal_json(), from, to), substrings);
  };
  check_edit_rejected("hmmkit", "other", {"format is \"other\""});
  check_edit_rejected("1,", "1.5,", {"version is 1.5"});
  check_edit_rejected("\"initial\"", R"("initial": [1, 0], "initial")",
                      {"line 2", "\"initial\" is repeated"});
  check_edit_rejected("probabilities", "probabilites",
                      {"line 4", "model.emission lacks the key \"probabilities\"", "probabilites"});
  check_edit_rejected("\"initial\"", R"("finale": [1, 0], "initial")", {"model.finale is an unknown key"});
  check_edit_rejected("\"initial\"", R"("final": [0, 0], "initial")", {"final is 0 for every state"});
  check_edit_rejected("discrete", "gaussian",
                      {"line 4", R"(model.emission.type is "gaussian")", "\"discrete\""});
  check_edit_rejected("0.3", "0.4", {"transition row 0 sums to 1.1"});
  check_edit_rejected("0.3", "-0.3", {"line 3", "model.transition[0][1] is -0.3"});
  check_edit_rejected("0.3", "null", {"line 3", "model.transition[0][1] is null"});
  check_edit_rejected("0.3", "\"0,3\"", {"model.transition[0][1] is the text \"0,3\""});
  check_edit_rejected("0.3", "[0.3]", {"model.transition[0][1] is a list"});
  check_edit_rejected("0.3", "NaN", {"line 3", "invalid JSON"});
  check_edit_rejected("[0.4, 0.6]", "[1]", {"model.transition[1] has 1 entries"});
  check_edit_rejected("[0.4, 0.6]", "1", {"model.transition[1] is a number"});
  check_edit_rejected("[0.6, 0.4]", "[]", {"model.initial is empty"});
  check_edit_rejected("[0.6, 0.4]", "[[0.6, 0.4]]", {"model.initial must be a list of numbers"});
  check_edit_rejected("[0.6, 0.4]", "[1]", {"initial has 1 states"});
  check_rejected<RealModel>(
      make_minimal_json(R"("type": "gaussian", "covariance_type": "diag", "means": [[0], [1]])"),
      {"\"diag\"", "diagonal"});
  check_rejected<RealModel>(
      make_minimal_json(
          R"("type": "gaussian", "covariance_type": "tied", "means": [[0], [1]], "covariance": [[-1]])"),
      {"line 4", "model.emission", "not positive definite"});
  check_message<InvalidFile>([] { return load<SymbolModel>(get_fixture_path("sparse")); },
                             {"sparse.json, line 8", "dense"});

  const std::string sparse = support::read_file_contents(get_fixture_path("sparse"));
  check_rejected<SparseSymbolModel>(make_minimal_json(), {"model.transition", "\"sparse\""});
  check_rejected<SparseSymbolModel>(replace_first(sparse, "[1, 0, 1]", "[1, 1, 1]"),
                                    {"repeats the transition from 1 to 1"});
  check_rejected<SparseSymbolModel>(replace_first(sparse, "[1, 0, 1]", "[1, -1, 1]"),
                                    {"model.transition.to[1] is -1"});
  check_rejected<SparseSymbolModel>(replace_first(sparse, "[1, 0, 1]", "[1, 0]"),
                                    {"model.transition.to has 2 entries"});
  check_rejected<SparseSymbolModel>(replace_first(sparse, "[1, 0, 1]", "[1, 0, 2000000000]"),
                                    {"to[2] is 2000000000; expected a state index"});
}

TEST_CASE("FieldReader::listed_part throws InvalidFile for a negative index") {
  check_rejected<Model<double, NegativeIndexPolicy>>(
      make_minimal_json(R"("type": "negative_index", "parts": [{"type": "uniform", "widths": [1, 2]}])"),
      {"line 4", "model.emission.parts has no entry -1"});
}

TEST_CASE("load enforces its limits even if a small file declares a huge model") {
  check_rejected(repeat_text("[", 100'000), {"nesting", "64"});
  check_rejected(repeat_text("{\"a\":", 100'000), {"nesting", "64"});
  check_rejected(repeat_text("\n", 2'000'000), {"longer than 1048576"});
  check_rejected('"' + repeat_text("a", 2'000'000), {"longer than 1048576"});
  std::string keys = "{";
  for (int k = 0; k < 300; ++k) keys += '"' + std::to_string(k) + "\": 0,";
  check_rejected(keys, {"more than 256 keys"});
  check_rejected('[' + repeat_text("0.00000000001,", 1000), {"more than 5000 bytes, the limit"},
                 {.max_bytes = 5000});
  check_rejected('[' + repeat_text("0,", 1000), {"5000 bytes of memory"}, {.max_bytes = 5000});
  check_rejected('[' + repeat_text("{},", 1000), {"5000 bytes of memory"}, {.max_bytes = 5000});
  check_message<InvalidFile>(
      [] { return load<SymbolModel>(get_fixture_path("discrete"), {.max_bytes = 100}); },
      {"discrete.json", "more than 100"});
  check_message<InvalidModel>(
      [] { save_to_string(make_fixture_model(make_fixture_discrete()), {.max_bytes = 100}); },
      {"cannot save", "max_bytes"});

  const auto format_matrix_of_ones = [](int count, int size) {
    const std::string row = '[' + repeat_text("1,", size - 1) + "1]";
    return '[' + repeat_text(row + ',', count - 1) + row + ']';
  };
  check_rejected<Model<double, Precomputed<double>>>(
      make_minimal_json(R"("type": "precomputed", "states": 2e9)"), {"2000000000 states"});
  check_rejected<Model<double, Bernoulli<double>>>(
      make_minimal_json(R"("type": "bernoulli", "probabilities": )" + format_matrix_of_ones(10'000, 12)),
      {"memory"});
  check_rejected<RealModel>(make_minimal_json(R"("type": "gaussian", "covariance_type": "tied", "means": )" +
                                              format_matrix_of_ones(2, 10'000)),
                            {"memory"});
  check_rejected<Model<double, ZeroInflated<Poisson<double>>>>(
      make_minimal_json(R"("type": "zero_inflated", "inner": {"type": "poisson", "rates": )" +
                        format_matrix_of_ones(2, 10'000) + '}'),
      {"memory"});
}

}  // namespace test_json_parsing

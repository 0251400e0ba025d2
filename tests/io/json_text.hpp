// Saving, loading and editing model files as strings.
#pragma once

#include <hmmkit/hmmkit.hpp>
#include <hmmkit/json.hpp>

#include <filesystem>
#include <sstream>
#include <string>

#include "fixtures/custom_policy.hpp"
#include "support/thrown.hpp"

namespace json_text {

using namespace hmmkit;
using support::check_message;
using SymbolModel = Model<double, Discrete<double>>;

inline std::filesystem::path get_fixture_path(const std::string& name) {
  return HMMKIT_FIXTURES "/version1/" + name + ".json";
}

template <class M>
std::string save_to_string(const M& model, const FileOptions& options = {}) {
  std::ostringstream stream;
  save(model, stream, options);
  return stream.str();
}

template <class M>
M load_from_string(const std::string& text, const FileOptions& options = {}) {
  std::istringstream stream{text};
  return load<M>(stream, options);
}

template <class M = SymbolModel>
void check_rejected(const std::string& text, const support::Substrings& substrings,
                    const FileOptions& options = {}) {
  check_message<InvalidFile>([&] { return load_from_string<M>(text, options); }, substrings);
}

inline std::string replace_first(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

/// A model file with only the required keys, as in a hand-written file.
inline std::string make_minimal_json(
    const std::string& emission = R"("type": "discrete", "probabilities": [[0.1, 0.9], [1, 0]])",
    const std::string& transition = "[[0.7, 0.3], [0.4, 0.6]]") {
  return "{\"format\": \"hmmkit\", \"version\": 1, \"model\": {\n\"initial\": [0.6, 0.4],\n\"transition\": " +
         transition + ",\n\"emission\": {" + emission + "}}}";
}

}  // namespace json_text

// A conformance case as read from its file. make_cases.py specifies the format.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "support/problem.hpp"

namespace conformance {

struct Tolerance {
  support::Real log_likelihood = 1e-9L;
  support::Real posterior = 1e-8L;
  support::Real em_step = 1e-6L;
};

struct PosteriorRow {
  support::Index step;
  support::Vector probabilities;
};

/// The expected results for one sequence.
struct Expected {
  support::Real log_likelihood;
  support::Real best_log_probability;
  std::vector<int> best_path;  ///< Empty unless the best path is unique by a clear margin.
  std::vector<PosteriorRow> posterior;
};

struct Case {
  std::string name;
  support::Parameters parameters;
  support::Data data;
  std::vector<Expected> expected;
  std::optional<support::Parameters> em_step;
  Tolerance tolerance;
  bool supports_float = false;
};

/// The cases in the directory that HMMKIT_CASES names, or else the shipped ones, in order of name.
const std::vector<Case>& get_cases();

}  // namespace conformance

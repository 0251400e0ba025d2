// Small random problems for finite-difference checks.
#pragma once

#include <hmmkit/hmmkit.hpp>

#include <utility>
#include <vector>

#include "support/generator.hpp"

namespace gradient_problems {

using namespace support;

/// Small problems with zeros, missing values, final weights and an empty sequence.
inline std::vector<std::pair<Parameters, Data>> make_small_problems() {
  std::vector<std::pair<Parameters, Data>> problems;
  Generator generator{6};
  for (const Family family : families) {
    for (const Pattern pattern : {Pattern::dense, Pattern::random_zeros, Pattern::banded}) {
      Parameters parameters = generator.draw_model(pattern == Pattern::banded ? 5 : 3, pattern, family);
      Data data = generator.draw(parameters, {7, 0, 1, 4});
      if (pattern != Pattern::banded) {
        generator.drop_coordinates(data, 0.2L);
        parameters.final_weights = make_column({0.5, 2, 0.1L});
      }
      problems.emplace_back(parameters, data);
    }
  }
  return problems;
}

}  // namespace gradient_problems

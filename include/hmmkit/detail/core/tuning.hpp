// Overrides of the kernel's choices, so that tests and benchmarks can reach each of its paths.
#pragma once

#include <hmmkit/core/types.hpp>

namespace hmmkit::detail {

enum class Lanes { automatic, one, many };

struct Tuning {
  Index chunk_length = 0;  ///< If positive, sequences are divided into chunks of about this many steps.
  Index overlap = -1;      ///< If not negative, the steps of warm-up before a chunk; 0 guesses nothing.
  Lanes lanes = Lanes::automatic;
};

}  // namespace hmmkit::detail

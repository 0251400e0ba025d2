// Settings that select each of the kernel's code paths on small data.
#pragma once

#include <hmmkit/core/execution.hpp>

#include <string>
#include <vector>

namespace support {

using hmmkit::detail::Lanes;
using hmmkit::detail::Tuning;

inline constexpr int unlimited_chunk_length = 1 << 30;

/// The automatic choice, then unchunked sequences in each lane layout.
inline std::vector<Tuning> make_unchunked_tunings() {
  return {{},
          {.chunk_length = unlimited_chunk_length, .lanes = Lanes::one},
          {.chunk_length = unlimited_chunk_length, .lanes = Lanes::many}};
}

/// `make_unchunked_tunings`, then short chunks with overlaps of 0, 1 and 9 steps, in each lane layout.
inline std::vector<Tuning> make_all_tunings() {
  std::vector<Tuning> tunings = make_unchunked_tunings();
  for (const Lanes lanes : {Lanes::automatic, Lanes::one, Lanes::many}) {
    tunings.push_back({.chunk_length = 5, .overlap = 0, .lanes = lanes});
    tunings.push_back({.chunk_length = 3, .overlap = 1, .lanes = lanes});
    tunings.push_back({.chunk_length = 23, .overlap = 9, .lanes = lanes});
  }
  tunings.push_back({.chunk_length = 1, .overlap = 2});
  tunings.push_back({.chunk_length = 70});
  return tunings;
}

inline std::string format_tuning(const Tuning& tuning) {
  const char* lanes = tuning.lanes == Lanes::one ? "one" : "many";
  return "chunk_length " + std::to_string(tuning.chunk_length) + ", overlap " +
         std::to_string(tuning.overlap) + ", lanes " +
         (tuning.lanes == Lanes::automatic ? "automatic" : lanes);
}

}  // namespace support

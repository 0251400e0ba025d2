// The random number generator that initialization uses.
#pragma once

#include <cmath>
#include <cstdint>
#include <hmmkit/core/types.hpp>

namespace hmmkit::detail {

/// Unlike the standard distributions, this generator draws the same values on every platform.
class SplitMix64 {
 public:
  SplitMix64(std::uint64_t seed, std::uint64_t stream) : state_{mix_bits(mix_bits(seed) + stream)} {}

  /// Uniform on [0, 1).
  double draw_uniform() { return static_cast<double>(mix_bits(state_ += increment) >> 11U) * 0x1p-53; }
  bool draw_bernoulli(double probability) { return draw_uniform() < probability; }
  Index draw_index(Index count) { return static_cast<Index>(draw_uniform() * static_cast<double>(count)); }
  double draw_log_uniform(double low, double high) { return low * std::pow(high / low, draw_uniform()); }

  /// An index with probability proportional to its weight, or a uniform one if all weights are zero.
  Index draw_weighted_index(const double* weights, Index count) {
    double total = 0;
    for (Index i = 0; i < count; ++i) total += weights[i];
    double remaining_weight = draw_uniform() * total;
    for (Index i = 0; i < count; ++i) {
      remaining_weight -= weights[i];
      if (remaining_weight < 0) return i;
    }
    return draw_index(count);
  }

 private:
  static constexpr std::uint64_t increment = 0x9e3779b97f4a7c15;

  static std::uint64_t mix_bits(std::uint64_t bits) {
    bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31U);
  }

  std::uint64_t state_;
};

}  // namespace hmmkit::detail

// Seeded random models and data, drawn without the library.
#pragma once

#include <array>
#include <cstdint>
#include <random>
#include <vector>

#include "problem.hpp"

namespace support {

/// The sparsity pattern of a transition matrix.
enum class Pattern : std::uint8_t { dense, random_zeros, banded, scattered };

inline constexpr std::array patterns{Pattern::dense, Pattern::random_zeros, Pattern::banded,
                                     Pattern::scattered};
inline constexpr std::array families{Family::discrete, Family::full, Family::diagonal, Family::spherical,
                                     Family::tied};

class Generator {
 public:
  explicit Generator(Index seed) : engine_(static_cast<std::uint64_t>(seed)) {}

  Real draw_uniform(Real low, Real high);
  Index draw_index(Index limit);
  /// Random rows that sum to one, weighted by `allowed` and zero where it is.
  Matrix draw_stochastic_rows(const Matrix& allowed);

  /// Unless it is dense, the model has zeros among its initial and symbol probabilities too.
  Parameters draw_model(Index states, Pattern pattern, Family family, Index dimension = 2);
  Data draw(const Parameters& parameters, const std::vector<std::int64_t>& lengths);
  void drop_steps(Data& data, Real fraction);
  void drop_coordinates(Data& data, Real fraction);

 private:
  Matrix draw_uniform(Index rows, Index cols, Real low, Real high);
  Matrix draw_random_mask(Index rows, Index cols);
  Matrix draw_transition_mask(Index states, Pattern pattern);
  Matrix draw_covariance(Family family, Index dimension);
  Index draw_categorical(const Matrix& probabilities);

  std::mt19937_64 engine_;
};

}  // namespace support

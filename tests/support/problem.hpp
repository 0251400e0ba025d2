// Models and data in `long double`, as input to both the library and the reference.
#pragma once

#include <Eigen/Core>

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <numeric>
#include <vector>

namespace support {

using Index = Eigen::Index;
using Real = long double;
using Vector = Eigen::Matrix<Real, Eigen::Dynamic, 1>;
using Matrix = Eigen::Matrix<Real, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

inline constexpr Real infinity = std::numeric_limits<Real>::infinity();
inline constexpr Real absent = std::numeric_limits<Real>::quiet_NaN();

enum class Family : std::uint8_t { discrete, full, diagonal, spherical, tied };

struct Parameters {
  Vector initial{};
  Matrix transition{};
  Family family = Family::discrete;
  Matrix symbol_probabilities{};
  Matrix means{};
  std::vector<Matrix> covariances{};  ///< A full matrix for each state, whatever the family.
  Vector final_weights{};             ///< Empty if there are none.
  bool as_logs = false;               ///< Whether the library is given the logarithms.

  [[nodiscard]] Index states() const { return initial.size(); }
  [[nodiscard]] const Matrix& covariance(Index state) const {
    return covariances[static_cast<std::size_t>(state)];
  }
};

/// Concatenated sequences, one row per step. Symbols are stored as numbers; `absent` is missing.
struct Data {
  Matrix steps{};
  std::vector<std::int64_t> lengths{};

  [[nodiscard]] Index count() const { return std::ssize(lengths); }
  [[nodiscard]] Index length(Index sequence) const {
    return static_cast<Index>(lengths[static_cast<std::size_t>(sequence)]);
  }
  [[nodiscard]] Index start(Index sequence) const {
    return std::accumulate(lengths.begin(), lengths.begin() + sequence, Index{0});
  }

  /// The sequences with the indices `sequences`, in that order.
  [[nodiscard]] Data select(const std::vector<Index>& sequences) const {
    Data selected;
    for (const Index sequence : sequences) selected.lengths.push_back(length(sequence));
    selected.steps.resize(selected.start(selected.count()), steps.cols());
    Index row = 0;
    for (const Index sequence : sequences) {
      selected.steps.middleRows(row, length(sequence)) = steps.middleRows(start(sequence), length(sequence));
      row += length(sequence);
    }
    return selected;
  }
};

inline Vector make_column(const std::vector<Real>& values) {
  return Eigen::Map<const Vector>(values.data(), std::ssize(values));
}

/// One sequence of symbols or of one-dimensional observations.
inline Data make_series_data(const std::vector<Real>& values) {
  return {make_column(values), {std::ssize(values)}};
}

inline Parameters make_discrete_parameters(const Vector& initial, const Matrix& transition,
                                           const Matrix& symbols) {
  return {.initial = initial, .transition = transition, .symbol_probabilities = symbols};
}

/// One-dimensional Gaussian emissions of one variance.
inline Parameters make_univariate_parameters(const Vector& initial, const Matrix& transition,
                                             const Vector& means, Real variance = 1) {
  return {.initial = initial,
          .transition = transition,
          .family = Family::diagonal,
          .means = means,
          .covariances =
              std::vector<Matrix>(static_cast<std::size_t>(means.size()), Matrix::Constant(1, 1, variance))};
}

}  // namespace support

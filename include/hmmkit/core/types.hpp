// The basic types of the library. In every matrix a row is a state or a time step.
#pragma once

#include <hmmkit/detail/platform/requirements.hpp>

#include <Eigen/Core>
#include <concepts>
#include <hmmkit/detail/core/numeric.hpp>
#include <hmmkit/detail/platform/startup_check.hpp>
#include <type_traits>

namespace hmmkit {

using Index = Eigen::Index;
static_assert(std::same_as<Index, std::ptrdiff_t>,
              "hmmkit needs std::ptrdiff_t as EIGEN_DEFAULT_DENSE_INDEX_TYPE");

template <class Scalar>
using Vector = Eigen::Matrix<Scalar, Eigen::Dynamic, 1>;
template <class Scalar>
using Matrix = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic>;
/// A table with one contiguous row per time step.
template <class Scalar>
using StepMatrix = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// The type of sums over time, such as log-likelihoods and expected counts: at least `double`.
template <std::floating_point Scalar>
using Total = std::common_type_t<Scalar, double>;

/// Marks the arguments that follow as natural logarithms.
struct FromLogs {
  explicit FromLogs() = default;
};
inline constexpr FromLogs from_logs{};

}  // namespace hmmkit

// The argument and result types that the streaming classes share.
#pragma once

#include <hmmkit/core/sequences.hpp>

namespace hmmkit {

/// One step's values: a number, or a range or an Eigen vector of numbers.
template <class T>
concept StepValues = detail::NoCString<T> && (std::is_arithmetic_v<T> || Sequence<T>);

/// Consecutive steps of one sequence, optionally wrapped by `constrained` or `with_inputs`.
template <class T>
concept StepBlock = Data<T> && !Batch<T>;

/// A view of rows in a stream's buffer. The next push or `finish` invalidates it, even if that call throws.
template <class Scalar>
using StepRows = Eigen::Map<const StepMatrix<Scalar>>;

}  // namespace hmmkit

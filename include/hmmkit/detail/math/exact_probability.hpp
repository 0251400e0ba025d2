// A `Probability` from a parameter that is stored both in the linear domain and as a logarithm.
#pragma once

#include <hmmkit/core/probability.hpp>

namespace hmmkit::detail {

/// Uses `log` if `value` is below the normal range, where it has lost precision or underflowed.
template <class Scalar>
Probability<Total<Scalar>> make_exact_probability(Scalar value, Scalar log) {
  return std::isnormal(value) ? Probability<Total<Scalar>>{value}
                              : Probability<Total<Scalar>>{from_logs, log};
}

}  // namespace hmmkit::detail

// The rows that an emission policy accepts, with the defaults for its optional members.
#pragma once

#include <hmmkit/emission/concepts.hpp>

namespace hmmkit::detail {

template <class E>
concept HandlesMissing = requires { requires E::handles_missing; };

template <EmissionPolicy E>
Support<typename E::Observation> get_emission_support(const E& emission, Index coordinate) {
  if constexpr (requires { emission.support(coordinate); }) {
    return emission.support(coordinate);
  } else {
    return {};
  }
}

template <EmissionPolicy E>
Index get_emission_lookback(const E& emission) {
  if constexpr (requires { emission.lookback(); }) {
    return emission.lookback();
  } else {
    return 0;
  }
}

/// Whether `a` and `b` have the same dimension, lookback and supports, and so accept the same rows.
template <EmissionPolicy E>
bool has_same_row_layout(const E& a, const E& b) {
  bool is_equal = a.dimension() == b.dimension() && get_emission_lookback(a) == get_emission_lookback(b);
  for (Index d = 0; is_equal && d < a.dimension(); ++d)
    is_equal = get_emission_support(a, d) == get_emission_support(b, d);
  return is_equal;
}

template <class T>
Index count_missing(Block<const T> x, Index row) {
  Index count = 0;
  for (Index d = 0; d < x.cols(); ++d) count += is_missing(x(row, d)) ? 1 : 0;
  return count;
}

}  // namespace hmmkit::detail

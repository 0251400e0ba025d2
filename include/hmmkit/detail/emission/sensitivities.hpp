// The vectorized conversion of `Sensitivities` from extended-range numbers to the linear domain.
#pragma once

#include <hmmkit/core/scratch.hpp>
#include <hmmkit/detail/simd/exp_log.hpp>

namespace hmmkit::detail {

/// `mantissas` * 2^`exponents`, or an empty block if a sum of the results could overflow.
template <class Scalar>
HMMKIT_KERNEL Block<const Scalar> convert_sensitivities(const Block<const Scalar> mantissas,
                                                        const Block<const Scalar> exponents,
                                                        Scratch& scratch) {
  using P = Pack<Scalar>;
  constexpr int headroom_bits = 24;  // for the mantissas, and for sums over the rows
  constexpr Scalar max_exponent = std::numeric_limits<Scalar>::max_exponent - headroom_bits;
  const Block<Scalar> values = scratch.block<Scalar>(mantissas.rows(), mantissas.cols());
  P margin = max_exponent;
  for (Index j = 0; j < values.cols(); ++j) {
    for (Index r = 0; r < values.rows(); r += P::width) {
      const P exponent = P::load(&exponents(r, j));
      margin = min(margin, max_exponent - exponent);
      convert_to_linear(P::load(&mantissas(r, j)), min(exponent, max_exponent)).store(&values(r, j));
    }
  }
  return margin.reduce_min() < 0 ? Block<Scalar>{} : values;
}

}  // namespace hmmkit::detail

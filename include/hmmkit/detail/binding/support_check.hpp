// Tests a column of observations against its `Support`, and describes a support in error messages.
#pragma once

#include <hmmkit/core/support.hpp>
#include <hmmkit/detail/core/error_message.hpp>
#include <hmmkit/detail/math/column_products.hpp>
#include <hmmkit/detail/simd/exp_log.hpp>

namespace hmmkit::detail {

/// True only if all `count` values are observed and in `support`. If false, the caller tests each value.
template <int Lanes, class Observation>
HMMKIT_KERNEL bool is_column_in_support(const Observation* values, Index count,
                                        const Support<Observation> support) {
  assert(count % Lanes == 0);
  if constexpr (std::integral<Observation>) {
    std::array<unsigned, Lanes> signs{};
    for (Index r = 0; r < count; r += Lanes) {
      for_each_unrolled<Lanes>([&](std::size_t lane) HMMKIT_LAMBDA {
        const auto value = static_cast<unsigned>((values + r)[lane]);
        signs[lane] |= (value - static_cast<unsigned>(support.lowest)) |
                       (static_cast<unsigned>(support.highest) - value);
      });
    }
    unsigned combined_signs = 0;
    for (const unsigned sign : signs) combined_signs |= sign;
    return static_cast<int>(combined_signs) >= 0;
  } else {
    using P = Pack<Observation>;
    P violation = Observation{0};  // becomes positive or NaN
    // A finite sum has finite terms; an overflow only costs time.
    if (support == Support<Observation>{}) return std::isfinite(sum_column(values, count));
    for (Index r = 0; r < count; r += Lanes) {
      const P value = P::load(values + r);
      const P clamp_error = value - min(max(value, support.lowest), support.highest);
      violation = violation + max(clamp_error, Observation{0} - clamp_error);
    }
    for (Index r = 0; support.whole && r < count; r += Lanes) {
      const P value = P::load(values + r);
      const P fraction = value - round_to_integer(value);
      violation = violation + max(fraction, Observation{0} - fraction);
    }
    return violation.reduce_sum() == 0;
  }
}

/// A noun phrase such as "an integer from 0 up to 3".
template <class Observation>
std::string describe_support(const Support<Observation> support) {
  using Limits = std::numeric_limits<Observation>;
  constexpr double max_integer_bound = 0x1p62;  // a bound below this fits in `long long`
  std::string text = std::integral<Observation> || support.whole ? "an integer" : "a finite number";
  if (std::same_as<Observation, float> && !support.whole) text += " in the range of float";
  if (support.lowest < Limits::lowest()) {
    text = "-infinity or " + text;
  } else if (support.lowest == Support<Observation>::positive().lowest) {
    text += " above 0";
  } else if (support.lowest > Limits::lowest()) {
    text += format_text(" from ", support.lowest);
  }
  if (std::integral<Observation> ||
      (support.whole && static_cast<double>(support.highest) < max_integer_bound)) {
    text += format_text(" up to ", static_cast<long long>(support.highest));
  } else if (support.highest < Limits::max()) {
    text += format_text(" up to ", support.highest);
  }
  return text;
}

}  // namespace hmmkit::detail

// The log-probabilities of independent Poisson counts, and their derivatives at rates near 0.
#pragma once

#include <algorithm>
#include <hmmkit/detail/math/special.hpp>
#include <hmmkit/emission/derivatives.hpp>

namespace hmmkit::detail {

/// A block of counts, converted to `Sum`.
template <class Sum>
struct PoissonCounts {
  PoissonCounts(Block<const int> x, Scratch& scratch)
      : values{scratch.block<Sum>(x.rows(), x.cols())},
        observed_mask{scratch.block<Sum>(x.rows(), x.cols())} {
    for (Index d = 0; d < x.cols(); ++d) {
      values.col(d) = x.col(d).max(0).template cast<Sum>();
      observed_mask.col(d) = (x.col(d).min(0) - missing).template cast<Sum>();
    }
  }

  Block<Sum> values;         // 0 for a missing count
  Block<Sum> observed_mask;  // 0 for a missing count, else 1
};

template <class Scalar>
bool is_large_rate(Scalar rate) {
  return rate > saddle_point_threshold;
}

/// The log-factorial of each count, followed by the `compute_log_factorial_remainder` of each.
template <class Sum>
Sum* compute_factorial_terms(const int* counts, Index row_count, Scratch& scratch) {
  Sum* const terms = scratch.take<Sum>(2 * row_count);
  for (Index r = 0; r < row_count; ++r) {
    const int count = std::max(counts[r], 0);
    terms[r] = compute_log_factorial<Sum>(count);
    terms[row_count + r] = compute_log_factorial_remainder<Sum>(count);
  }
  return terms;
}

/// Adds the log-probabilities of column `d` to `totals`, given the log-factorial `remainders` of its counts.
template <class Sum>
HMMKIT_KERNEL void add_saddle_point_scores(const PoissonCounts<Sum>& counts, Index d, Sum rate,
                                           const Sum* remainders, Sum* totals) {
  using P = Pack<Sum>;
  for (Index r = 0; r < counts.values.rows(); r += P::width) {
    const P count = P::load(&counts.values(r, d));
    const P difference = (count - rate) * P::load(&counts.observed_mask(r, d));
    const P excess = difference * (1 / rate);
    const P deviance = count * compute_log1p_remainder(excess) + difference * excess;
    (P::load(totals + r) - (deviance + P::load(remainders + r))).store(totals + r);
  }
}

/// Writes the log-probability of each row of `x` in each state. `rates` and `log_rates` have a row per state.
template <class Scalar>
void compute_poisson_scores(const Matrix<Scalar>& rates, const Matrix<Total<Scalar>>& log_rates,
                            Observations<int> x, Block<Scalar> scores, Scratch& scratch) {
  // The terms of a large count nearly cancel, so they are added in at least double precision.
  using Sum = Total<Scalar>;
  const PoissonCounts<Sum> counts{x, scratch};
  const Block<Sum> sums = scratch.block<Sum>(x.rows(), 2);
  auto constant = sums.col(0);
  auto total = sums.col(1);
  constant.setZero();
  // For each column with a large rate, the log-factorials and then their remainders; else null.
  const Span<Sum*> factorial_terms = scratch.take_span<Sum*>(rates.cols(), nullptr);
  for (Index d = 0; d < rates.cols(); ++d) {
    if (std::any_of(&rates(0, d), &rates(0, d) + rates.rows(), is_large_rate<Scalar>)) {
      factorial_terms[d] = compute_factorial_terms<Sum>(x.data(d), x.rows(), scratch);
      continue;
    }
    for (Index r = 0; r < x.rows(); ++r) constant(r) -= compute_log_factorial<Sum>(std::max(x(r, d), 0));
  }
  for (Index j = 0; j < rates.rows(); ++j) {
    total = constant;
    for (Index d = 0; d < rates.cols(); ++d) {
      const Sum* const terms = factorial_terms[d];
      if (is_large_rate(rates(j, d))) {
        add_saddle_point_scores<Sum>(counts, d, rates(j, d), terms + x.rows(), total.data());
        continue;
      }
      for (Index r = 0; terms != nullptr && r < x.rows(); ++r) total(r) -= terms[r];
      if (rates(j, d) > 0) {
        total += counts.values.col(d) * log_rates(j, d) - counts.observed_mask.col(d) * Sum{rates(j, d)};
        continue;
      }
      for (Index r = 0; r < x.rows(); ++r) total(r) = x(r, d) > 0 ? -infinity<Sum> : total(r);
    }
    scores.col(j) = total.template cast<Scalar>();
  }
}

/// Adds to `sums` the derivatives with respect to the near-zero `rates`. The derivative of the probability of
/// count k is the probability of k - 1 minus that of k.
template <class Scalar>
void add_near_zero_rate_derivatives(const Matrix<Scalar>& rates, Observations<int> x,
                                    const Sensitivities<Scalar>& sensitivities, Matrix<Total<Scalar>>& sums) {
  using Sum = Total<Scalar>;
  for (Index j = 0; j < rates.rows(); ++j) {
    const auto compute_score = [&](Index d, int count) -> Sum {
      return is_missing(count) ? 0 : compute_poisson_log_probability<Sum>(count, rates(j, d));
    };
    for (Index d = 0; d < rates.cols(); ++d) {
      for (Index r = 0; is_near_zero<Scalar>(rates(j, d)) && r < x.rows(); ++r) {
        if (is_missing(x(r, d))) continue;
        Sum other_scores = 0;
        for (Index e = 0; e < rates.cols(); ++e) other_scores += e == d ? 0 : compute_score(e, x(r, e));
        if (x(r, d) > 0) sums(j, d) += sensitivities(r, j, other_scores + compute_score(d, x(r, d) - 1));
        sums(j, d) -= sensitivities(r, j, other_scores + compute_score(d, x(r, d)));
      }
    }
  }
}

}  // namespace hmmkit::detail

// The log-probabilities of negative binomial counts, and the statistics of their shape.
#pragma once

#include <hmmkit/detail/emission/negative_binomial_shape.hpp>
#include <hmmkit/detail/math/linear_form.hpp>
#include <hmmkit/emission/concepts.hpp>

namespace hmmkit::detail {

/// The terms of `NegativeBinomial`'s scores and statistics that are not linear in the count. They are
/// tabulated for small counts. Every function must receive the `means` and `shapes` of the constructor.
template <std::floating_point S>
class NegativeBinomialDensity {
  using Sum = Total<S>;
  using P = Pack<Sum>;
  using Expansion = DigammaExpansion<Sum>;

 public:
  static constexpr Index statistic_count = 4;  // per state and column: the members of `ShapeStatistics`
  /// Counts below it are tabulated. The others use asymptotic series.
  static constexpr int small_count_limit = 64;
  static_assert(small_count_limit >= asymptotic_threshold);
  static constexpr Index table_entries_per_mean = Index{2} * (1 + small_count_limit);

  NegativeBinomialDensity(const Matrix<S>& means, const Matrix<S>& shapes)
      : small_scores_(1 + small_count_limit, means.size()),
        small_remainders_(1 + small_count_limit, means.size()) {
    for (Index cell = 0; cell < small_scores_.cols(); ++cell) {
      const Sum mean = means(cell);
      const Sum shape = shapes(cell);
      const Expansion expansion{mean, shape};
      small_scores_(0, cell) = small_remainders_(0, cell) = 0;
      // `add_nonlinear_scores` also adds the linear part where `compute_linear_coefficients` omits it.
      const bool has_linear_part = uses_saddle_point(mean, shape);
      const auto [slope, intercept] =
          has_linear_part ? compute_linear_part(mean, shape) : std::array<Sum, 2>{};
      Sum score = intercept;
      Sum remainder = expansion.compute_remainder(0);
      for (int count = 0; count < small_count_limit; ++count) {
        small_scores_(1 + count, cell) = score - compute_log_factorial<Sum>(count);
        small_remainders_(1 + count, cell) = remainder;
        score += std::log(count + shape) + slope;
        remainder += expansion.compute_remainder_increment(count);
      }
    }
  }

  /// The slope and the intercept of the part of the log-probability that `add_nonlinear_scores` omits.
  static std::array<Sum, 2> compute_linear_coefficients(Sum mean, Sum shape) {
    return uses_saddle_point(mean, shape) ? std::array<Sum, 2>{} : compute_linear_part(mean, shape);
  }

  /// Adds the logarithm of Gamma(count + shape) / (Gamma(shape) count!), or the complete log-probability if
  /// `uses_saddle_point`. For a large count, the parts of Stirling's formula are paired so that none grows as
  /// count * log(count).
  void add_nonlinear_scores(const Matrix<S>& means, const Matrix<S>& shapes, Observations<int> x,
                            Block<Sum> scores, Scratch& scratch) const {
    const auto make_large_count_function = [](Sum mean, Sum shape) {
      const bool is_complete = uses_saddle_point(mean, shape);
      const Sum constant = compute_stirling_error(shape) + (is_complete ? std::log1p(mean / shape) / 2 : 0);
      return [mean, shape, is_complete, constant](const P& count) HMMKIT_LAMBDA {
        const P inverse = Sum{1} / (count + shape);
        const P stirling_terms = compute_asymptotic_stirling_error<Sum>(inverse) - constant;
        if (is_complete) {
          // The linear terms of the two logarithms nearly cancel, so their sum is taken in closed form.
          const P offset = (mean - count) * inverse;
          const P excess = offset * (-shape / mean);
          return (stirling_terms + offset * Sum{0.5}) -
                 (count * compute_log1p_remainder(excess) + excess * (count - mean) +
                  (shape - Sum{0.5}) * compute_log1p_remainder(offset));
        }
        return count * compute_shifted_log<1>(shape / count) +
               (shape - Sum{0.5}) * compute_shifted_log<1>(count * (1 / shape)) + stirling_terms;
      };
    };
    for_each_cell(means, shapes, x, small_scores_, make_large_count_function, true, scratch,
                  [&](Index j, Index /*d*/, const Sum* terms) {
                    add_block<Sum>({terms, x.rows(), 1, 0}, scores.middle_cols(j, 1));
                  });
  }

  /// Adds the weighted sums that `ShapeStatistics` averages, in its order, for each column of `x` in turn.
  void add_shape_statistics(const Matrix<S>& means, const Matrix<S>& shapes, Observations<int> x,
                            Block<const S> weights, Block<Sum> statistics, Scratch& scratch) const {
    const Block<const Sum> precise_weights = convert_block<Sum>(weights, scratch);
    const Block<const Sum> counts = convert_block<Sum, int>(x, scratch);
    const auto make_large_count_function = [](Sum mean, Sum shape) {
      return Expansion{mean, shape}.make_large_count_remainder();
    };
    const auto add_cell = [&](Index j, Index d, const Sum* remainders) {
      const Expansion expansion{means(j, d), shapes(j, d)};
      P remainder_sum = Sum{0};
      P square_sum = Sum{0};
      P weight_sum = Sum{0};
      for (Index r = 0; r < x.rows(); r += P::width) {
        const P count = P::load(&counts(r, d));
        const P weight = P::load(&precise_weights(r, j)) * (min(count, Sum{0}) - Sum{missing});
        const P deviation = count - expansion.center;
        remainder_sum = remainder_sum + weight * P::load(remainders + r);
        square_sum = square_sum + weight * deviation * deviation;
        weight_sum = weight_sum + weight;
      }
      const Index offset = statistic_count * d;
      statistics(j, offset) += remainder_sum.reduce_sum() * expansion.get_scale();
      statistics(j, offset + 1) += square_sum.reduce_sum();
      statistics(j, offset + 2) += weight_sum.reduce_sum() / expansion.shape;
      statistics(j, offset + 3) += weight_sum.reduce_sum() * expansion.center;
    };
    for_each_cell(means, shapes, x, small_remainders_, make_large_count_function, false, scratch, add_cell);
  }

 private:
  /// The linear part of the log-probability is about as large as the smaller parameter, and cancels the
  /// nonlinear part, unless the mean is far above every `int`.
  static bool uses_saddle_point(Sum mean, Sum shape) {
    constexpr auto max_cancelling_mean = static_cast<Sum>(1e10);  // several times the largest `int`
    return std::min(mean, shape) > saddle_point_threshold && mean < max_cancelling_mean;
  }

  /// The slope and the intercept of the part of the log-probability that is linear in the count.
  static std::array<Sum, 2> compute_linear_part(Sum mean, Sum shape) {
    const Sum ratio = shape / mean;
    return {
        std::isinf(ratio) ? std::log(mean) - std::log(shape) : -std::log1p(ratio),
        -shape * (std::isinf(mean / shape) ? std::log(mean) - std::log(shape) : std::log1p(mean / shape))};
  }

  /// Calls `visit(state, column, values)` with a function of each count. The value comes from `table` if the
  /// count is small or missing, else from the vector function `make_large_count_function(mean, shape)`, minus
  /// `compute_log_factorial_remainder(count)` if `subtract_remainder`.
  template <class MakeFunction, class Visit>
  HMMKIT_KERNEL static void for_each_cell(const Matrix<S>& means, const Matrix<S>& shapes,
                                          const Observations<int> x, const Matrix<Sum>& table,
                                          const MakeFunction& make_large_count_function,
                                          bool subtract_remainder, Scratch& scratch, const Visit& visit) {
    const Span<int> table_indices = scratch.take_span<int>(x.rows());
    const Span<int> large_rows = scratch.take_span<int>(x.rows());
    Sum* const counts = scratch.take<Sum>(x.rows(), small_count_limit);
    Sum* const remainders = scratch.take<Sum>(x.rows(), 0);
    Sum* const large_values = scratch.take<Sum>(x.rows());
    Sum* const values = scratch.take<Sum>(x.rows());
    for (Index d = 0; d < x.cols(); ++d) {
      Index large_row_count = 0;
      for (int r = 0; r < x.rows(); ++r) {
        table_indices[r] = 1 + std::min(x(r, d), small_count_limit - 1);
        large_rows[large_row_count] = r;
        large_row_count += x(r, d) >= small_count_limit ? 1 : 0;
      }
      for (Index k = 0; k < large_row_count; ++k) counts[k] = x(large_rows[k], d);
      for (Index k = 0; subtract_remainder && k < large_row_count; k += P::width) {
        const P count = P::load(counts + k);
        (compute_shifted_log<0>(count * two_pi<Sum>) * Sum{0.5} +
         compute_asymptotic_stirling_error<Sum>(Sum{1} / count))
            .store(remainders + k);
      }
      for (Index j = 0; j < means.rows(); ++j) {
        const Sum* const table_column = &table(0, j + d * means.rows());
        for (Index r = 0; large_row_count < x.rows() && r < x.rows(); ++r)
          values[r] = table_column[table_indices[r]];
        if (large_row_count > 0) {
          const auto function = make_large_count_function(means(j, d), shapes(j, d));
          for (Index k = 0; k < large_row_count; k += P::width)
            (function(P::load(counts + k)) - P::load(remainders + k)).store(large_values + k);
          for (Index k = 0; k < large_row_count; ++k) values[large_rows[k]] = large_values[k];
        }
        visit(j, d, values);
      }
    }
  }

  Matrix<Sum> small_scores_;      // a column per cell; a row for a missing count, then one per small count
  Matrix<Sum> small_remainders_;  // of `Expansion`, in the same layout
};

}  // namespace hmmkit::detail

// Gaussian log-densities of blocks of rows.
#pragma once

#include <hmmkit/detail/math/cholesky.hpp>
#include <hmmkit/emission/concepts.hpp>
#include <numbers>

namespace hmmkit::detail {

/// The logarithm of the normalizing constant of a univariate Gaussian.
template <class Real>
Real compute_log_gaussian_constant(Real standard_deviation) {
  return -std::log(standard_deviation) - std::log(2 * std::numbers::pi_v<Real>) / 2;
}

/// For each state: a constant, the mean, and a matrix W such that the log-density is the constant minus
/// |W (x - mean)|^2. W is diagonal or lower triangular.
template <class Scalar>
class GaussianDensity {
  using Sum = Total<Scalar>;
  using P = Pack<Scalar>;

 public:
  GaussianDensity() = default;

  GaussianDensity(const Matrix<Scalar>& means, const Matrix<Scalar>& variances)
      : dimension_{means.cols()}, parameters_(1 + 3 * dimension_, means.rows()) {
    for (Index j = 0; j < means.rows(); ++j) {
      Sum constant = 0;
      for (Index d = 0; d < dimension_; ++d) {
        const Sum standard_deviation = std::sqrt(Sum{variances(j, d)});
        const Sum coordinate_constant = compute_log_gaussian_constant(standard_deviation);
        constant += coordinate_constant;
        parameters_(1 + d, j) = means(j, d);
        parameters_(1 + dimension_ + d, j) =
            static_cast<Scalar>(1 / (standard_deviation * std::numbers::sqrt2_v<Sum>));
        parameters_(1 + 2 * dimension_ + d, j) =
            static_cast<Scalar>(coordinate_constant);  // for incomplete rows
      }
      parameters_(0, j) = static_cast<Scalar>(constant);
    }
  }

  /// From a Cholesky factor for each state, or one for all.
  GaussianDensity(const Matrix<Scalar>& means, const std::vector<Matrix<Sum>>& factors)
      : dimension_{means.cols()},
        is_triangular_{true},
        parameters_(1 + dimension_ + dimension_ * (dimension_ + 1) / 2, means.rows()) {
    Vector<Sum> column(dimension_);
    for (Index j = 0; j < means.rows(); ++j) {
      const Matrix<Sum>& factor = Span{factors}[factors.size() == 1 ? 0 : j];
      Sum constant = 0;
      for (Index e = 0; e < dimension_; ++e) {
        constant += compute_log_gaussian_constant(factor(e, e));
        parameters_(1 + e, j) = means(j, e);
        const Index size = dimension_ - e;
        std::fill_n(column.data(), size, Sum{0});
        column(0) = 1 / std::numbers::sqrt2_v<Sum>;
        solve_lower_triangular({&factor(e, e), size, size, dimension_}, size, column.data());
        for (Index d = e; d < dimension_; ++d) {
          parameters_(1 + dimension_ + d * (d + 1) / 2 + e, j) = static_cast<Scalar>(column(d - e));
        }
      }
      parameters_(0, j) = static_cast<Scalar>(constant);
    }
  }

  /// A state's log-density at its mean.
  [[nodiscard]] Scalar get_log_peak(Index state) const { return parameters_(0, state); }

  /// The variance of coordinate d in a state, given the coordinates before it.
  [[nodiscard]] Sum get_pivot(Index state, Index d) const {
    const Sum scale = parameters_(1 + dimension_ + (is_triangular_ ? d * (d + 1) / 2 : 0) + d, state);
    return 1 / (2 * scale) / scale;
  }

  /// The score of a row with a missing value is NaN.
  HMMKIT_KERNEL void compute_scores(const Block<const Scalar> x, const Block<Scalar> scores,
                                    Scratch& scratch) const {
    assert(x.cols() == dimension_ && scores.cols() <= parameters_.cols());
    const Block<const Scalar> parameters = parameters_;
    const auto for_each_tile = [&](auto pack_count, const auto& score_tile) HMMKIT_LAMBDA {
      for (Index first = 0; first < scores.cols(); first += states_per_tile) {
        const Index end = std::min(first + states_per_tile, scores.cols());
        Index r = 0;
        for (; r + pack_count * P::width <= x.rows(); r += pack_count * P::width) {
          for (Index j = first; j < end; ++j) score_tile(pack_count, r, j);
        }
        for (; r < x.rows(); r += P::width) {
          for (Index j = first; j < end; ++j) score_tile(std::integral_constant<int, 1>{}, r, j);
        }
      }
    };
    if (is_triangular_) {
      Scalar* const deviations = scratch.take<Scalar>(Index{triangular_pack_count} * P::width * dimension_);
      for_each_tile(std::integral_constant<int, triangular_pack_count>{},
                    [&](auto pack_count, Index r, Index j) HMMKIT_LAMBDA {
                      score_triangular_tile<pack_count>(x, r, parameters.data(j), deviations, &scores(r, j));
                    });
    } else {
      for_each_tile(std::integral_constant<int, diagonal_pack_count>{},
                    [&](auto pack_count, Index r, Index j) HMMKIT_LAMBDA {
                      score_diagonal_tile<pack_count>(x, r, parameters.data(j), &scores(r, j));
                    });
    }
  }

  /// For a diagonal W. Includes only the coordinates where `observed_mask` is 1 rather than 0.
  HMMKIT_KERNEL void compute_masked_scores(const Block<const Scalar> x,
                                           const Block<const Scalar> observed_mask,
                                           const Block<Scalar> scores) const {
    assert(!is_triangular_ && x.cols() == dimension_);
    for (Index j = 0; j < scores.cols(); ++j) {
      const Scalar* const mean = &parameters_(1, j);
      for (Index r = 0; r < x.rows(); r += P::width) {
        P score = Scalar{0};
        for (Index d = 0; d < x.cols(); ++d) {
          const P mask = P::load(&observed_mask(r, d));
          const P z = (P::load(&x(r, d)) - mean[d]) * (mask * mean[x.cols() + d]);
          score = score + (mask * mean[2 * x.cols() + d] - z * z);
        }
        score.store(&scores(r, j));
      }
    }
  }

 private:
  /// The parameters of this many states and one tile of rows stay in the L1 cache together.
  static constexpr Index states_per_tile = 8;
  /// Packs of rows per tile, whose sums are independent. A triangular W needs twice the registers per pack.
  static constexpr int diagonal_pack_count = 4;
  static constexpr int triangular_pack_count = 2;

  template <int PackCount>
  HMMKIT_INLINE static void score_diagonal_tile(const Block<const Scalar>& x, Index r,
                                                const Scalar* parameters, Scalar* scores) {
    const Scalar* const mean = parameters + 1;
    const Scalar* const scale = mean + x.cols();
    std::array<P, PackCount> score;
    for_each_unrolled<PackCount>([&](std::size_t k) HMMKIT_LAMBDA { score[k] = parameters[0]; });
    Index d = 0;
    do {
      for_each_unrolled<PackCount>([&](std::size_t k) HMMKIT_LAMBDA {
        const P z = (P::load(&x(r, d) + k * P::width) - mean[d]) * scale[d];
        score[k] = score[k] - z * z;
      });
    } while (++d < x.cols());
    for_each_unrolled<PackCount>([&](std::size_t k) HMMKIT_LAMBDA { score[k].store(scores + k * P::width); });
  }

  template <int PackCount>
  HMMKIT_INLINE static void score_triangular_tile(const Block<const Scalar>& x, Index r,
                                                  const Scalar* parameters, Scalar* deviations,
                                                  Scalar* scores) {
    const Scalar* const mean = parameters + 1;
    const Scalar* row = mean + x.cols();
    std::array<P, PackCount> score;
    for_each_unrolled<PackCount>([&](std::size_t k) HMMKIT_LAMBDA { score[k] = parameters[0]; });
    for (Index d = 0; d < x.cols(); row += ++d) {
      std::array<P, PackCount> z;
      for_each_unrolled<PackCount>([&](std::size_t k) HMMKIT_LAMBDA {
        const P deviation = P::load(&x(r, d) + k * P::width) - mean[d];
        deviation.store(deviations + d * PackCount * P::width + k * P::width);
        z[k] = deviation * row[d];
      });
      for (Index e = 0; e < d; ++e) {
        for_each_unrolled<PackCount>([&](std::size_t k) HMMKIT_LAMBDA {
          z[k] = z[k] + P::load(deviations + e * PackCount * P::width + k * P::width) * row[e];
        });
      }
      for_each_unrolled<PackCount>([&](std::size_t k) HMMKIT_LAMBDA { score[k] = score[k] - z[k] * z[k]; });
    }
    for_each_unrolled<PackCount>([&](std::size_t k) HMMKIT_LAMBDA { score[k].store(scores + k * P::width); });
  }

  Index dimension_ = 0;
  bool is_triangular_ = false;
  Matrix<Scalar> parameters_;  // a column per state
};

}  // namespace hmmkit::detail

// The scores and statistics of a Student t emission.
#pragma once

#include <hmmkit/detail/emission/gaussian/e_step.hpp>
#include <hmmkit/detail/emission/row_layout.hpp>
#include <hmmkit/detail/emission/student_t/statistics.hpp>
#include <hmmkit/detail/math/special.hpp>

namespace hmmkit::detail {

/// The terms that depend only on the degrees of freedom and the number of observed values. There is a row per
/// such number, and a column per state for the scores, then a column per state for the dispersions.
template <class Scalar>
Matrix<Scalar> compute_student_constants(const Matrix<Scalar>& degrees_of_freedom, Index dimension) {
  using Sum = Total<Scalar>;
  const Index state_count = degrees_of_freedom.rows();
  Matrix<Scalar> constants(1 + dimension, 2 * state_count);
  for (Index j = 0; j < state_count; ++j) {
    const Sum half_degrees = Sum{degrees_of_freedom(j, 0)} / 2;
    for (Index observed_count = 0; observed_count <= dimension; ++observed_count) {
      const Sum half_count = static_cast<Sum>(observed_count) / 2;
      constants(observed_count, j) =
          static_cast<Scalar>(detail::compute_log_gamma_ratio(half_degrees, half_count));
      constants(observed_count, state_count + j) = static_cast<Scalar>(
          detail::compute_digamma_gap(half_degrees + half_count) - std::log1p(half_count / half_degrees));
    }
  }
  return constants;
}

/// A view of the parameters, which must outlive it.
template <class S>
class StudentEStep {
  using Sum = Total<S>;
  using P = Pack<S>;

 public:
  /// `constants` comes from `compute_student_constants`.
  StudentEStep(const GaussianParameters<S>& core, Block<const S> degrees_of_freedom, Block<const S> constants)
      : core_{core},
        degrees_{degrees_of_freedom},
        constants_{constants},
        state_count_{core.get_state_count()} {}

  void compute_scores(Observations<S> x, Block<S> scores, Scratch& scratch) const {
    for_each_pack(x, scores, 0, scratch, [&](Index r, Index j, const RowTerms& terms) HMMKIT_LAMBDA {
      const P power = (terms.observed_count + degrees_(j, 0)) * S{0.5};
      ((terms.log_peak + terms.constant) - power * compute_shifted_log<1>(terms.distance))
          .store(&scores(r, j));
    });
  }

  void accumulate_statistics(Observations<S> x, Block<const S> weights, Block<Sum> statistics,
                             Scratch& scratch) const {
    const Block<S> precision_weights = scratch.block<S>(x.rows(), state_count_);
    const Block<S> masked_weights = scratch.block<S>(x.rows(), state_count_);
    const Block<S> dispersions = scratch.block<S>(x.rows(), state_count_);
    const Block<S> outlier_weights = scratch.block<S>(x.rows(), state_count_);
    const auto store_terms = [&](Index r, Index j, const RowTerms& terms) HMMKIT_LAMBDA {
      const P weight = P::load(&weights(r, j)) * min(terms.observed_count, S{1});
      const P precision = (terms.observed_count * (1 / degrees_(j, 0)) + S{1}) / (terms.distance + S{1});
      weight.store(&masked_weights(r, j));
      (weight * precision).store(&precision_weights(r, j));
      (weight * ((precision - S{1}) + compute_shifted_log<1>(terms.distance) + terms.constant))
          .store(&dispersions(r, j));
      (weight * max(min(terms.distance - outlier_distance, S{1}), S{0})).store(&outlier_weights(r, j));
    };
    for_each_pack(x, precision_weights, state_count_, scratch, store_terms);
    const Block<Sum> sums = get_student_sums(core_, statistics);
    for (Index j = 0; j < state_count_; ++j) {
      const Sum weight = sum_column(masked_weights.data(j), x.rows());
      sums(j, StudentSums::weight) += weight;
      sums(j, StudentSums::precision) += sum_column(precision_weights.data(j), x.rows());
      sums(j, StudentSums::dispersion) += sum_column(dispersions.data(j), x.rows());
      sums(j, StudentSums::outlier_weight) += sum_column(outlier_weights.data(j), x.rows());
      for (Index d = 0; d < core_.get_moment_columns().count; ++d) {
        Sum& observed_weight = sums(j, StudentSums::first_observed_weight + d);
        if (!x.any_missing || core_.is_correlated()) {
          observed_weight += weight;
          continue;
        }
        for (Index r = 0; r < x.rows(); ++r)
          observed_weight += is_missing(x(r, d)) ? 0 : masked_weights(r, j);
      }
    }
    if (!x.any_missing || !core_.is_correlated())
      return accumulate_gaussian<S>(core_, x, precision_weights, statistics, scratch);
    // The conditional covariance of the missing values is not weighted by the precision.
    const ObservedValues<S> observed{x, scratch};
    IncompleteRows<S> incomplete{x, scratch};
    for (Index j = 0; j < state_count_; ++j) {
      incomplete.impute_values(core_.means, j, core_.get_covariance(j), observed.values,
                               masked_weights.data(j), core_.get_moments(statistics, j, 0));
      add_joint_moments<S>(observed.values, precision_weights.middle_cols(j, 1), statistics.middle_rows(j, 1),
                           scratch);
    }
  }

 private:
  /// Rows beyond this `RowTerms::distance` count as outliers, by which the M-step detects a collapse.
  static constexpr S outlier_distance = power_of_two<S, 3 * fraction_bit_count<S> / 2>;

  /// For one pack of rows in one state, from the observed values only.
  struct RowTerms {
    P observed_count;
    P log_peak;  // the core's log-density at its mean
    P distance;  // the squared Mahalanobis distance, divided by the degrees of freedom
    P constant;  // from `constants_`
  };

  /// Calls `visit(first row, state, RowTerms)`, which may overwrite that pack of `core_scores`.
  template <class Visit>
  HMMKIT_KERNEL void for_each_pack(const Observations<S> x, const Block<S> core_scores,
                                   Index first_constant_column, Scratch& scratch, const Visit& visit) const {
    score_core(x, core_scores, scratch);
    const Index row_count = x.any_missing ? x.rows() : P::width;  // complete packs share these terms
    S* const observed_counts = scratch.take<S>(row_count, static_cast<S>(core_.get_dimension()));
    S* const constants = scratch.take<S>(row_count);
    const Block<S> log_peaks = scratch.block<S>(row_count, state_count_);
    for (Index r = 0; x.any_missing && r < row_count; ++r)
      observed_counts[r] -= static_cast<S>(count_missing<S>(x, r));
    for (Index j = 0; j < state_count_; ++j)
      std::fill_n(log_peaks.data(j), row_count, core_.density.get_log_peak(j));
    if (x.any_missing) compute_marginal_log_peaks(x, log_peaks, scratch);
    for (Index j = 0; j < state_count_; ++j) {
      for (Index r = 0; r < row_count; ++r)
        constants[r] = constants_(static_cast<Index>(observed_counts[r]), first_constant_column + j);
      const S factor = 2 / degrees_(j, 0);
      for (Index r = 0; r < x.rows(); r += P::width) {
        const Index offset = x.any_missing ? r : 0;
        const P log_peak = P::load(&log_peaks(offset, j));
        const P distance =
            min(max((log_peak - P::load(&core_scores(r, j))) * factor, S{0}), max_shifted_log_argument<S>);
        visit(r, j,
              RowTerms{P::load(observed_counts + offset), log_peak, distance, P::load(constants + offset)});
      }
    }
  }

  HMMKIT_NOINLINE void score_core(Observations<S> x, Block<S> scores, Scratch& scratch) const {
    score_gaussian(core_, x, scores, scratch);
  }

  /// Overwrites `log_peaks` for the rows that have a missing value.
  HMMKIT_NOINLINE void compute_marginal_log_peaks(Observations<S> x, Block<S> log_peaks,
                                                  Scratch& scratch) const {
    if (core_.is_correlated()) {
      IncompleteRows<S> incomplete{x, scratch};
      for (Index j = 0; j < state_count_; ++j)
        incomplete.compute_log_peaks(core_.get_covariance(j), log_peaks.data(j));
      return;
    }
    for (Index j = 0; j < state_count_; ++j) {
      std::fill_n(log_peaks.data(j), x.rows(), S{0});
      for (Index d = 0; d < core_.get_dimension(); ++d) {
        const auto constant =
            static_cast<S>(compute_log_gaussian_constant(std::sqrt(Sum{core_.variances(j, d)})));
        for (Index r = 0; r < x.rows(); ++r) log_peaks(r, j) += is_missing(x(r, d)) ? 0 : constant;
      }
    }
  }

  const GaussianParameters<S>& core_;
  Block<const S> degrees_;
  Block<const S> constants_;
  Index state_count_;
};

}  // namespace hmmkit::detail

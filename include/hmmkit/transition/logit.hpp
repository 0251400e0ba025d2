// Transitions that are a multinomial logit of covariates.
#pragma once

#include <hmmkit/core/sequences.hpp>
#include <hmmkit/detail/transition/logit_training.hpp>
#include <hmmkit/detail/transition/logit_weights.hpp>

namespace hmmkit {

/// With the covariates x of a step, the probability of entering it by a transition from state i to j is
/// proportional to `base()(i, j) * exp(sum over d of slopes(d)(i, j) * x(d))`. Zeros of the base stay zero.
/// `B` is `DenseTransition` or `SparseTransition`.
template <std::floating_point S, class B = DenseTransition<S>>
class LogitTransition {
  using Sum = Total<S>;

 public:
  using Scalar = S;
  using Base = B;
  using Input = S;
  using Storage = typename Base::Storage;
  using Counts = detail::LogitCounts<Sum>;

  /// `base` is the matrix where all covariates are 0. All slopes are 0, as a starting point for training.
  LogitTransition(const Storage& base, Index covariate_count)
      : LogitTransition{Base{base}, make_zero_slopes(base, covariate_count)} {}
  /// With a matrix of slopes for each covariate.
  LogitTransition(const Storage& base, const std::vector<Storage>& slopes)
      : LogitTransition{Base{base}, slopes} {}
  template <detail::EigenData InputMatrix>
  LogitTransition(const Storage& base, const std::vector<InputMatrix>& slopes)
      : LogitTransition{Base{base}, std::vector<Storage>(slopes.begin(), slopes.end())} {}
  /// With the slopes of the only covariate.
  template <detail::EigenData InputMatrix>
  LogitTransition(const Storage& base, const InputMatrix& slopes)
      : LogitTransition{Base{base}, std::vector<Storage>(1, slopes)} {}
  LogitTransition(Base base, const std::vector<Storage>& slopes)
      : base_{std::move(base)},
        pattern_{detail::make_union_pattern<Base>({&base_, 1})},
        coefficients_{detail::make_logit_coefficients(base_, pattern_, slopes)} {
    detail::select_reference_arcs(
        pattern_, [&](Index arc_index) { return coefficients_(0, arc_index); }, reference_arcs_);
  }

  [[nodiscard]] Index states() const { return pattern_.get_state_count(); }
  [[nodiscard]] Index covariates() const { return coefficients_.rows() - 1; }
  [[nodiscard]] const Storage& base() const& { return base_.probabilities(); }
  [[nodiscard]] Storage base() const&& { return base(); }

  /// After training, each row is relative to its self-transition or, if that is impossible, to its first one.
  [[nodiscard]] Storage slopes(Index covariate) const {
    if (covariate < 0 || covariate >= covariates()) {
      detail::throw_error<InvalidOption>("covariate is ", covariate, ", but there are ", covariates());
    }
    return pattern_.template make_matrix<Storage>(&coefficients_(1 + covariate, 0), coefficients_.rows());
  }

  /// The transition matrix where the covariates are `values`.
  [[nodiscard]] Storage at(const Vector<Scalar>& values) const {
    if (values.size() != covariates()) {
      detail::throw_error<InvalidData>("there are ", values.size(), " values for ", covariates(),
                                       " covariates");
    }
    for (Index d = 0; d < covariates(); ++d) {
      if (std::abs(values(d)) <= support(d).highest) continue;
      detail::throw_error<InvalidData>("covariate ", d, " is ", values(d),
                                       "; expected a magnitude of at most ", support(d).highest);
    }
    return detail::make_constant_transition(*this, values.data(), covariates()).probabilities();
  }

  [[nodiscard]] Storage at(Scalar value) const { return at(Vector<Scalar>::Constant(1, value)); }

  // The remaining members are internal: see `detail::VaryingTransition`.
  [[nodiscard]] const detail::ArcPattern<Scalar>& get_pattern() const& { return pattern_; }
  [[nodiscard]] detail::ArcPattern<Scalar> get_pattern() const&& { return get_pattern(); }
  [[nodiscard]] const detail::LoweredTransition<Scalar>& get_lowered() const& {
    return pattern_.get_lowered();
  }
  [[nodiscard]] detail::LoweredTransition<Scalar> get_lowered() const&& { return get_lowered(); }
  [[nodiscard]] const Matrix<Scalar>& get_coefficients() const& { return coefficients_; }
  [[nodiscard]] Matrix<Scalar> get_coefficients() const&& { return get_coefficients(); }
  [[nodiscard]] const Base& get_base_policy() const& { return base_; }
  [[nodiscard]] Base get_base_policy() const&& { return get_base_policy(); }
  [[nodiscard]] Index get_input_dimension() const { return covariates(); }

  /// Within it, neither a logit nor a statistic can overflow.
  [[nodiscard]] Support<double> support(Index column) const {
    constexpr double max_magnitude = std::same_as<Scalar, float> ? 1e16 : 1e140;  // its square is summed
    double max_slope = 1;
    for (Index arc_index = 0; arc_index < pattern_.get_arc_count(); ++arc_index) {
      max_slope = std::max(max_slope, static_cast<double>(std::abs(coefficients_(1 + column, arc_index))));
    }
    const double bound = max_magnitude / max_slope;
    return {-bound, bound};
  }

  bool compute_weights(Block<const Scalar> input_rows, bool as_probabilities, Block<Scalar> weights) const {
    return detail::compute_logit_weights<Scalar>(pattern_, coefficients_, input_rows, as_probabilities,
                                                 weights);
  }

  [[nodiscard]] Index get_sum_column_count() const { return Counts::get_column_count(covariates()); }

  void accumulate(Block<const Scalar> input_rows, const detail::InputRange* ranges,
                  Block<const Scalar> posteriors, Block<Scalar> probabilities, Block<Sum> sums,
                  Scratch& scratch) const {
    detail::accumulate_logit_sums(pattern_, reference_arcs_, input_rows, ranges, posteriors, probabilities,
                                  sums, scratch);
  }

  void collect_counts(Block<const Sum> sums, const detail::InputRange* ranges, Counts& counts) const {
    assign_zeros(counts);
    detail::convert_logit_sums<Scalar>(sums, ranges, counts);
  }

  void assign_zeros(Counts& counts) const {
    counts.table.setZero(pattern_.get_arc_count(), get_sum_column_count());
    counts.lowest.setConstant(covariates(), detail::infinity<Sum>);
    counts.highest.setConstant(covariates(), -detail::infinity<Sum>);
  }

  /// One damped Newton step, which never lowers the likelihood unless `counts.trial_step_length` is set. A
  /// row whose counts are all zero is unchanged.
  [[nodiscard]] LogitTransition updated(const Counts& counts) const {
    if (counts.size() != pattern_.get_arc_count() || counts.get_covariate_count() != covariates()) {
      detail::throw_error<InvalidData>("the transition counts have ", counts.size(), " arcs and ",
                                       counts.get_covariate_count(), " covariates; expected ",
                                       pattern_.get_arc_count(), " and ", covariates());
    }
    LogitTransition result = *this;
    for (Index i = 0; i < states(); ++i)
      detail::update_logit_row(pattern_, i, reference_arcs_[i], counts, result.coefficients_);
    result.base_ = {from_logs,
                    pattern_.template make_matrix<Storage>(result.coefficients_.data(), coefficients_.rows(),
                                                           -detail::infinity<Scalar>)};
    pattern_.for_each_arc([&](Index i, Index j, Index arc_index) {
      result.coefficients_(0, arc_index) = result.base_.get_log_probability(i, j);
    });
    detail::select_reference_arcs(
        pattern_, [&](Index arc_index) { return counts.table(arc_index, 0); }, result.reference_arcs_);
    return result;
  }

 private:
  static std::vector<Storage> make_zero_slopes(const Storage& base, Index covariate_count) {
    Storage zero(base.rows(), base.cols());
    zero.setZero();
    return std::vector<Storage>(static_cast<std::size_t>(std::max<Index>(covariate_count, 0)), zero);
  }

  Base base_;
  detail::ArcPattern<Scalar> pattern_;
  Matrix<Scalar> coefficients_;  // a column per arc: its log-probability in the base, then its slopes
  detail::CheckedVector<Index> reference_arcs_;  // an arc index for each state
};

template <class InputMatrix, class Slopes>
  requires std::derived_from<InputMatrix, Eigen::EigenBase<InputMatrix>>
LogitTransition(InputMatrix, Slopes)
    -> LogitTransition<typename InputMatrix::Scalar, detail::TransitionFor<InputMatrix>>;

}  // namespace hmmkit

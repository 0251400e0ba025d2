// Real vectors with heavy tails.
#pragma once

#include <hmmkit/detail/emission/parameter.hpp>
#include <hmmkit/detail/emission/student_t/e_step.hpp>
#include <hmmkit/detail/emission/student_t/m_step.hpp>
#include <hmmkit/detail/math/random_variates.hpp>
#include <hmmkit/emission/gaussian.hpp>

namespace hmmkit {

/// The multivariate t distribution: the deviation of a Gaussian from its mean, divided by the square root of
/// a hidden precision that is gamma distributed with mean 1. The update is the parameter-expanded EM of Liu,
/// Rubin and Wu (1998), in which that mean is a free parameter for one step.
template <std::floating_point S>
class StudentT {
  using Sum = Total<S>;

 public:
  using Scalar = S;
  using Observation = S;
  using Options = typename Gaussian<S>::Options;
  static constexpr bool handles_missing = true;
  /// The limit on estimated degrees of freedom, which diverge for tails no heavier than a Gaussian's.
  static constexpr S max_degrees_of_freedom = 1e6;

  /// `core` has the locations as its means, and the scale matrices as its covariances, of any type.
  /// `degrees_of_freedom` is a column with an entry per state.
  StudentT(Gaussian<S> core, Matrix<S> degrees_of_freedom)
      : core_{std::move(core)}, degrees_{std::move(degrees_of_freedom)}, layout_{core_.statistics_layout()} {
    layout_.columns += detail::count_student_sums(core_.parameters_);
    degrees_parameter.check(degrees_, states(), 1);
    constants_ = detail::compute_student_constants(degrees_, dimension());
  }

  static StudentT blank(Index state_count, DataSummary columns, const Options& options) {
    return {Gaussian<S>::blank(state_count, columns, options),
            Matrix<S>::Constant(state_count, 1, initial_degrees_of_freedom)};
  }

  [[nodiscard]] Index states() const { return core_.states(); }
  [[nodiscard]] Index dimension() const { return core_.dimension(); }
  [[nodiscard]] const Gaussian<S>& core() const& { return core_; }
  [[nodiscard]] Gaussian<S> core() const&& { return core_; }
  [[nodiscard]] const Matrix<S>& degrees_of_freedom() const& { return degrees_; }
  [[nodiscard]] Matrix<S> degrees_of_freedom() const&& { return degrees_; }

  void score(Observations<S> x, Block<S> scores, Scratch& scratch) const {
    make_e_step().compute_scores(x, scores, scratch);
  }

  /// The core's statistics with each row's weight times its expected precision, then the `StudentSums`.
  [[nodiscard]] const StatisticsLayout& statistics_layout() const& { return layout_; }
  [[nodiscard]] StatisticsLayout statistics_layout() const&& { return layout_; }

  void accumulate(Observations<S> x, Block<const S> weights, Block<Sum> statistics, Scratch& scratch) const {
    make_e_step().accumulate_statistics(x, weights, statistics, scratch);
  }

  [[nodiscard]] StudentT updated(Block<const Sum> statistics, UpdateReport& report, Held frozen = {}) const {
    const detail::StudentEstimator<S> estimator{core_.parameters_, degrees_, max_degrees_of_freedom,
                                                statistics};
    auto result = estimator.estimate_parameters(report, frozen);
    return {Gaussian<S>{std::move(result.core)}, std::move(result.degrees_of_freedom)};
  }

  [[nodiscard]] auto sampler(Index state) const {
    const Sum half_degrees = Sum{degrees_(state, 0)} / 2;
    return [this, state, sample_core = core_.sampler(state),
            sample_precision = detail::GammaSampler<Sum>{half_degrees, 1 / half_degrees}](
               auto& engine, S* observation) mutable {
      sample_core(engine, observation);
      const Sum scale = 1 / std::sqrt(std::max<Sum>(sample_precision(engine), std::numeric_limits<S>::min()));
      for (Index d = 0; d < dimension(); ++d) {
        observation[d] =
            static_cast<S>(core_.means()(state, d) + scale * (observation[d] - core_.means()(state, d)));
      }
    };
  }

  [[nodiscard]] const Matrix<S>& locations() const& { return core_.means(); }
  [[nodiscard]] Matrix<S> locations() const&& { return core_.means(); }
  [[nodiscard]] StudentT reordered(std::span<const Index> order) const {
    return {core_.reordered(order), reorder_rows(degrees_, order)};
  }
  [[nodiscard]] std::vector<ParameterGroup> parameters(Index state) const {
    std::vector<ParameterGroup> groups = core_.parameters(state);
    groups.push_back({degrees_parameter.name, 1});
    return groups;
  }

  /// With 2 degrees of freedom or fewer the variance is infinite, and with 1 or fewer there is no mean.
  [[nodiscard]] Marginal<Sum> marginal(Index state, Index d) const {
    const Sum degrees = degrees_(state, 0);
    if (degrees <= 1) return {missing_as<Sum>, missing_as<Sum>};
    return {core_.means()(state, d), core_.variances()(state, d) * degrees / std::max(degrees - 2, Sum{0})};
  }
  [[nodiscard]] Tails<Sum> tails(Index state, Index d, const auto& row) const {
    const Marginal<Sum> core = core_.marginal(state, d);
    return detail::compute_student_tails<Sum>(degrees_(state, 0),
                                              (row(d) - core.mean) / std::sqrt(core.variance));
  }

 private:
  static constexpr detail::ParameterSpec degrees_parameter{"degrees_of_freedom", detail::Bounds::positive};
  static constexpr S initial_degrees_of_freedom = 8;  // moderately heavy tails, with a finite variance

  [[nodiscard]] detail::StudentEStep<S> make_e_step() const {
    return {core_.parameters_, degrees_, constants_};
  }

  Gaussian<S> core_;
  Matrix<S> degrees_;
  Matrix<S> constants_;
  StatisticsLayout layout_;
};

}  // namespace hmmkit

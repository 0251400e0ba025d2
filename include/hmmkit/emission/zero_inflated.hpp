// A family with an additional probability of zero.
#pragma once

#include <hmmkit/detail/emission/parameter.hpp>
#include <hmmkit/detail/emission/parts.hpp>
#include <hmmkit/detail/emission/process_means.hpp>
#include <hmmkit/detail/emission/zero_inflation.hpp>
#include <hmmkit/detail/math/random_variates.hpp>
#include <hmmkit/emission/marginals.hpp>

namespace hmmkit {

/// Each value that `E` samples is replaced by exactly 0 with a probability that depends on the state and the
/// column. For real numbers every 0 is such a structural zero; for counts `E` produces zeros too. So several
/// columns of counts must be independent, which `E` declares with
/// `static constexpr bool independent_columns = true`.
template <EmissionPolicy E>
class ZeroInflated {
  using Sum = Total<typename E::Scalar>;

 public:
  using Scalar = typename E::Scalar;
  using Observation = typename E::Observation;
  using Options = EmissionOptions<E>;
  static constexpr bool handles_missing = true;

  /// `zero_probabilities` has a row per state and a column per coordinate.
  ZeroInflated(Matrix<Scalar> zero_probabilities, E inner)
      : zero_probabilities_{std::move(zero_probabilities)},
        inner_{std::move(inner)},
        layout_{2 * dimension()} {
    if constexpr (LearnableEmission<E>) detail::append_layout(layout_, inner_.statistics_layout());
    probability_parameter.check(zero_probabilities_, states(), dimension());
    if (detail::get_emission_lookback(inner_) > 0) {
      detail::throw_error<InvalidModel>("inner has the lookback ", detail::get_emission_lookback(inner_),
                                        ", but a zero-inflated emission requires 0");
    }
    e_step_ = {zero_probabilities_, inner_};
  }

  static ZeroInflated blank(Index state_count, DataSummary columns, const Options& options)
    requires FittableEmission<E>
  {
    E inner = E::blank(state_count, columns, options);
    Matrix<Scalar> probabilities =
        Matrix<Scalar>::Constant(state_count, inner.dimension(), initial_zero_probability);
    return {std::move(probabilities), std::move(inner)};
  }

  [[nodiscard]] Index states() const { return inner_.states(); }
  [[nodiscard]] Index dimension() const { return inner_.dimension(); }
  [[nodiscard]] const Matrix<Scalar>& zero_probabilities() const& { return zero_probabilities_; }
  [[nodiscard]] Matrix<Scalar> zero_probabilities() const&& { return zero_probabilities_; }
  [[nodiscard]] const E& inner() const& { return inner_; }
  [[nodiscard]] E inner() const&& { return inner_; }

  [[nodiscard]] Support<Observation> support(Index coordinate) const {
    Support<Observation> result = detail::get_emission_support(inner_, coordinate);
    result.lowest = std::min(result.lowest, Observation{0});
    return result;
  }

  void score(Observations<Observation> x, Block<Scalar> scores, Scratch& scratch) const {
    e_step_.compute_scores(inner_, x, scores, scratch);
  }

  /// For each column the weights of its structural zeros and of its other values; then the statistics of `E`.
  [[nodiscard]] const StatisticsLayout& statistics_layout() const&
    requires LearnableEmission<E>
  {
    return layout_;
  }
  [[nodiscard]] StatisticsLayout statistics_layout() const&&
    requires LearnableEmission<E>
  {
    return layout_;
  }

  void accumulate(Observations<Observation> x, Block<const Scalar> weights, Block<Sum> statistics,
                  Scratch& scratch) const {
    e_step_.accumulate_statistics(inner_, x, weights, statistics, scratch);
  }

  [[nodiscard]] ZeroInflated updated(Block<const Sum> statistics, UpdateReport& report,
                                     Held frozen = {}) const {
    Matrix<Scalar> probabilities = zero_probabilities_;
    for (Index d = 0; d < dimension(); ++d) {
      for (Index j = 0; j < states(); ++j) {
        const Sum weight = statistics(j, 2 * d) + statistics(j, 2 * d + 1);
        if (weight > 0 && !frozen(j, probabilities_group))
          probabilities(j, d) = detail::round_estimated_probability<Scalar, Sum>(
              statistics(j, 2 * d) / weight, probabilities(j, d));
      }
    }
    const Held inner_frozen = detail::select_parameter_groups(frozen, 1, frozen.flags.cols() - 1);
    const Block<const Sum> inner_statistics = detail::get_inner_statistics(statistics, dimension());
    return {std::move(probabilities),
            detail::update_with_constraints(inner_, inner_statistics, report, inner_frozen)};
  }

  [[nodiscard]] auto sampler(Index state) const
    requires SampleableEmission<E>
  {
    return
        [this, state, sample_inner = inner_.sampler(state)](auto& engine, Observation* observation) mutable {
          sample_inner(engine, observation);
          for (Index d = 0; d < dimension(); ++d) {
            if (detail::BernoulliSampler{static_cast<double>(zero_probabilities_(state, d))}(engine))
              observation[d] = 0;
          }
        };
  }

  [[nodiscard]] ZeroInflated transform_parts(const auto& transform) const {
    return {zero_probabilities_, transform(inner_, Index{0})};
  }

  /// The means, zeros included.
  [[nodiscard]] Matrix<Scalar> locations() const
    requires SortableEmission<E>
  {
    Matrix<Scalar> scaled_locations = inner_.locations();
    for (Index index = 0; scaled_locations.cols() == dimension() && index < scaled_locations.size(); ++index)
      scaled_locations(index) *= 1 - zero_probabilities_(index);
    return detail::compute_process_means(*this, std::move(scaled_locations));
  }
  [[nodiscard]] ZeroInflated reordered(std::span<const Index> order) const {
    return {reorder_rows(zero_probabilities_, order), inner_.reordered(order)};
  }

  [[nodiscard]] std::vector<ParameterGroup> parameters(Index state) const
    requires CountableEmission<E>
  {
    std::vector<ParameterGroup> groups{{probability_parameter.name, dimension()}};
    for (const ParameterGroup& group : inner_.parameters(state)) groups.push_back(group);
    return groups;
  }

  /// The outcomes of `E`, then a row of zeros.
  [[nodiscard]] Matrix<double> outcomes() const {
    Matrix<double> inner_outcomes(0, dimension());
    if constexpr (SmoothableEmission<E>) inner_outcomes = inner_.outcomes();
    Matrix<double> result = Matrix<double>::Zero(inner_outcomes.rows() + 1, dimension());
    for (Index d = 0; d < inner_outcomes.cols(); ++d) {
      for (Index r = 0; r < inner_outcomes.rows(); ++r) result(r, d) = inner_outcomes(r, d);
    }
    return result;
  }

  [[nodiscard]] Marginal<Sum> marginal(Index state, Index d) const
    requires ForecastableEmission<E>
  {
    const Sum zero_probability = zero_probabilities_(state, d);
    const Marginal<Sum> inner_marginal = inner_.marginal(state, d);
    return detail::mix_marginals<Sum>(
        2, [&](Index k) { return k == 0 ? zero_probability : 1 - zero_probability; },
        [&](Index k) {
          return k == 0 ? Marginal<Sum>{.circular = inner_marginal.circular} : inner_marginal;
        });
  }
  [[nodiscard]] Tails<Sum> tails(Index state, Index d, const auto& row) const
    requires CumulativeEmission<E>
  {
    const Sum zero_probability = zero_probabilities_(state, d);
    const bool is_below_support = row(d) < detail::get_emission_support(inner_, d).lowest;
    Tails<Sum> result;
    result.add(zero_probability, detail::compute_point_mass_tails<Sum>(row(d), 0));
    result.add(1 - zero_probability, is_below_support
                                         ? Tails<Sum>{.above = Sum{1}}
                                         : detail::compute_emission_tails(inner_, state, d, row));
    return result;
  }

 private:
  static constexpr detail::ParameterSpec probability_parameter{"zero_probabilities",
                                                               detail::Bounds::probability};
  static constexpr Index probabilities_group = 0;
  static constexpr Scalar initial_zero_probability = 0.125;  // positive, because EM cannot move away from 0

  Matrix<Scalar> zero_probabilities_;
  E inner_;
  StatisticsLayout layout_;
  detail::ZeroInflationEStep<E> e_step_;
};

}  // namespace hmmkit

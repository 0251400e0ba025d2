// Several components of one family in each state.
#pragma once

#include <hmmkit/detail/emission/mixture/components.hpp>
#include <hmmkit/detail/emission/mixture/responsibilities.hpp>
#include <hmmkit/detail/emission/parts.hpp>
#include <hmmkit/detail/emission/process_means.hpp>
#include <hmmkit/detail/math/categorical_sampler.hpp>
#include <hmmkit/detail/math/distributions.hpp>
#include <hmmkit/emission/marginals.hpp>

namespace hmmkit {

/// Each state has a separate `E`, whose "states" are its components. So the components of one state share the
/// parameters that `E` shares among states, such as a tied covariance.
template <EmissionPolicy E>
class Mixture {
  using Sum = Total<typename E::Scalar>;
  using WeightRows = detail::Distributions<Matrix<typename E::Scalar>>;

 public:
  using Scalar = typename E::Scalar;
  using Observation = typename E::Observation;
  static constexpr bool handles_missing = detail::HandlesMissing<E>;
  static constexpr bool categorical = CategoricalEmission<E>;

  struct Options {
    Index components = 2;  ///< in each state
    EmissionOptions<E> component{};
  };

  /// `weights` has a row per state and a column per component, and `components` an entry per state.
  Mixture(Matrix<Scalar> weights, std::vector<E> components)
      : Mixture{WeightRows{"weights", std::move(weights)}, std::move(components)} {}

  /// The components are identical. The first update breaks that symmetry, as after `break_symmetry`.
  static Mixture blank(Index state_count, DataSummary columns, const Options& options)
    requires FittableEmission<E>
  {
    const Index component_count = options.components;
    if (component_count < 1)
      detail::throw_error<InvalidOption>("components is ", component_count, ", below 1");
    Mixture result{
        Matrix<Scalar>::Constant(state_count, component_count, 1 / static_cast<Scalar>(component_count)),
        std::vector<E>(static_cast<std::size_t>(state_count),
                       E::blank(component_count, columns, options.component))};
    std::vector<ColumnSummary>& summaries = result.symmetry_breaking_summaries_;
    for (Index j = 0; j < state_count; ++j) summaries.insert(summaries.end(), columns.begin(), columns.end());
    return result;
  }

  /// A copy whose next update divides each state's observations among its components by their values.
  /// `summarize(state, column)` gives the `ColumnSummary` of those observations.
  [[nodiscard]] Mixture break_symmetry(const auto& summarize) const {
    Mixture result{weights_, components_};
    for (Index j = 0; j < states(); ++j) {
      for (Index d = 0; d < dimension(); ++d) result.symmetry_breaking_summaries_.push_back(summarize(j, d));
    }
    return result;
  }

  [[nodiscard]] Index states() const { return weights().rows(); }
  [[nodiscard]] Index dimension() const { return components_[0].dimension(); }
  [[nodiscard]] Index lookback() const { return detail::get_emission_lookback(components_[0]); }
  [[nodiscard]] const Matrix<Scalar>& weights() const& { return weights_.get_probabilities(); }
  [[nodiscard]] Matrix<Scalar> weights() const&& { return weights_.get_probabilities(); }
  [[nodiscard]] const std::vector<E>& components() const& { return components_; }
  [[nodiscard]] std::vector<E> components() const&& { return components_; }
  [[nodiscard]] Support<Observation> support(Index coordinate) const {
    return detail::get_emission_support(components_[0], coordinate);
  }

  void score(Observations<Observation> x, Block<Scalar> scores, Scratch& scratch) const {
    const Block<Scalar> component_scores = scratch.block<Scalar>(x.rows(), get_component_count());
    for (Index j = 0; j < states(); ++j) {
      const Scratch::Scope scope{scratch};
      get_state_components(j).score(x, component_scores, scratch);
      detail::combine_components<false, Scalar>(weights_.get_log_probabilities(), j, component_scores,
                                                nullptr, scores.data(j), scratch);
    }
    detail::clear_unobserved_rows(x, dimension(), scores);
  }

  /// The weight of each component, then the statistics of each.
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
    const Block<Scalar> component_scores = scratch.block<Scalar>(x.rows(), get_component_count());
    for (Index j = 0; j < states(); ++j) {
      const Scratch::Scope scope{scratch};
      if (symmetry_breaking_summaries_.empty()) {
        get_state_components(j).score(x, component_scores, scratch);
      } else {
        const detail::Span summaries{symmetry_breaking_summaries_};
        detail::compute_symmetry_breaking_scores(summaries.subspan(j * dimension(), dimension()), x,
                                                 component_scores);
      }
      detail::combine_components<true, Scalar>(weights_.get_log_probabilities(), j, component_scores,
                                               weights.data(j), nullptr, scratch);
      detail::clear_unobserved_rows(x, dimension(), component_scores);
      for (Index m = 0; m < get_component_count(); ++m)
        statistics(j, m) += detail::sum_column(component_scores.data(m), x.rows());
      const Block<Sum> table =
          detail::load_component_statistics<Sum>(statistics, j, get_component_count(), scratch);
      get_state_components(j).accumulate(x, component_scores, table, scratch);
      detail::store_component_statistics<Sum>(table, statistics, j);
    }
  }

  [[nodiscard]] Mixture updated(Block<const Sum> statistics, UpdateReport& report, Held frozen = {}) const {
    Scratch scratch;
    const Block<Sum> counts =
        detail::copy_to_scratch(statistics.middle_cols(0, get_component_count()), scratch);
    for (Index j = 0; j < states(); ++j) {
      for (Index m = 0; frozen(j, weights_group) && m < get_component_count(); ++m) counts(j, m) = 0;
    }
    std::vector<E> components = detail::update_components(components_, statistics, report, frozen, scratch);
    return {weights_.updated(counts), std::move(components)};
  }

  [[nodiscard]] auto sampler(Index state) const
    requires SampleableEmission<E>
  {
    detail::CategoricalSampler sample_component;
    std::vector<decltype(get_state_components(state).sampler(0))> component_samplers;
    for (Index m = 0; m < get_component_count(); ++m) {
      sample_component.add(m, static_cast<double>(weights()(state, m)));
      component_samplers.push_back(get_state_components(state).sampler(m));
    }
    return
        [sample_component = std::move(sample_component), component_samplers = std::move(component_samplers)](
            auto& engine, Observation* observation) mutable {
          detail::Span{component_samplers}[sample_component(engine)](engine, observation);
        };
  }

  /// Each state's mean or, if it has none, the weighted average of the components' locations.
  [[nodiscard]] Matrix<Scalar> locations() const
    requires SortableEmission<E>
  {
    Matrix<Scalar> averages = Matrix<Scalar>::Zero(states(), components_[0].locations().cols());
    for (Index j = 0; j < states(); ++j) {
      const auto& component_locations = get_state_components(j).locations();
      for (Index d = 0; d < component_locations.cols(); ++d) {
        for (Index m = 0; m < get_component_count(); ++m)
          averages(j, d) += weights()(j, m) * component_locations(m, d);
      }
    }
    return detail::compute_process_means(*this, std::move(averages));
  }

  /// The mixture of `transform(components, 0)` in each state.
  [[nodiscard]] Mixture transform_parts(const auto& transform) const {
    std::vector<E> components;
    components.reserve(components_.size());
    for (const E& part : components_) components.push_back(transform(part, Index{0}));
    Mixture result{weights_, std::move(components)};
    result.symmetry_breaking_summaries_ = symmetry_breaking_summaries_;
    return result;
  }

  [[nodiscard]] Mixture reordered(std::span<const Index> order) const {
    std::vector<E> components;
    components.reserve(order.size());
    for (const Index j : order) components.push_back(get_state_components(j));
    return {reorder_rows(weights(), order), std::move(components)};
  }

  [[nodiscard]] std::vector<ParameterGroup> parameters(Index state) const
    requires CountableEmission<E>
  {
    std::vector<ParameterGroup> groups{{"weights", get_component_count() - 1}};
    for (Index m = 0; m < get_component_count(); ++m) {
      std::size_t group_index = 0;
      for (const ParameterGroup& group : get_state_components(state).parameters(m)) {
        if (m == 0) groups.push_back({group.name});
        groups[++group_index].free += m == 0 || !group.shared ? group.free : 0;
      }
    }
    return groups;
  }

  [[nodiscard]] Matrix<double> outcomes() const
    requires SmoothableEmission<E>
  {
    return components_[0].outcomes();
  }

  [[nodiscard]] Marginal<Sum> marginal(Index state, Index d) const
    requires ForecastableEmission<E>
  {
    return detail::mix_marginals<Sum>(get_component_count(), weights().row(state),
                                      [&](Index m) { return get_state_components(state).marginal(m, d); });
  }
  [[nodiscard]] Matrix<Scalar> slopes(Index state) const
    requires ForecastableEmission<E>
  {
    Matrix<Scalar> average = Matrix<Scalar>::Zero(dimension(), lookback() * dimension());
    for (Index m = 0; m < get_component_count(); ++m)
      average += weights()(state, m) * detail::get_emission_slopes(get_state_components(state), m);
    return average;
  }
  [[nodiscard]] Tails<Sum> tails(Index state, Index d, const auto& row) const
    requires CumulativeEmission<E>
  {
    Tails<Sum> mixture_tails;
    for (Index m = 0; m < get_component_count(); ++m)
      mixture_tails.add(Sum{weights()(state, m)},
                        detail::compute_emission_tails(get_state_components(state), m, d, row));
    return mixture_tails;
  }

 private:
  static constexpr Index weights_group = 0;

  Mixture(WeightRows weights, std::vector<E> components)
      : weights_{std::move(weights)}, components_{std::move(components)} {
    if (std::ssize(components_) != states()) {
      detail::throw_error<InvalidModel>("components has ", components_.size(), " entries, but weights has ",
                                        states(), " rows");
    }
    for (Index j = 0; j < states(); ++j) {
      if (get_state_components(j).states() != get_component_count()) {
        detail::throw_error<InvalidModel>("components[", j, "] has ", get_state_components(j).states(),
                                          " components, but weights has ", get_component_count(), " columns");
      }
      if (!are_compatible(get_state_components(j), get_state_components(0)))
        detail::throw_error<InvalidModel>("components[", j,
                                          "] differs from components[0] in shape or support");
    }
    if constexpr (LearnableEmission<E>) {
      layout_ = {get_component_count()};
      for (Index m = 0; m < get_component_count(); ++m)
        detail::append_layout(layout_, get_state_components(0).statistics_layout());
    }
  }

  static bool are_compatible(const E& a, const E& b) {
    bool is_compatible = detail::has_same_row_layout(a, b);
    if constexpr (LearnableEmission<E>)
      is_compatible = is_compatible && a.statistics_layout() == b.statistics_layout();
    return is_compatible;
  }

  [[nodiscard]] Index get_component_count() const { return weights().cols(); }
  [[nodiscard]] const E& get_state_components(Index state) const { return detail::Span{components_}[state]; }

  WeightRows weights_;
  std::vector<E> components_;
  StatisticsLayout layout_;
  /// For each state and column; empty after an update.
  std::vector<ColumnSummary> symmetry_breaking_summaries_;
};

}  // namespace hmmkit

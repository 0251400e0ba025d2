// Different families for different columns.
#pragma once

#include <hmmkit/detail/emission/marginals.hpp>
#include <hmmkit/detail/emission/parts.hpp>
#include <hmmkit/detail/emission/product_columns.hpp>
#include <hmmkit/detail/math/linear_form.hpp>
#include <hmmkit/emission/marginals.hpp>
#include <tuple>

namespace hmmkit {

/// The parts take consecutive columns, and are independent given the state. If any part takes real numbers,
/// all the data are real, and the columns of symbols or counts must contain integers.
template <EmissionPolicy First, EmissionPolicy... Rest>
  requires(std::same_as<typename First::Scalar, typename Rest::Scalar> && ...)
class Product {
  using Parts = std::tuple<First, Rest...>;
  using Sum = Total<typename First::Scalar>;
  static constexpr std::size_t part_count = 1 + sizeof...(Rest);

 public:
  using Scalar = typename First::Scalar;
  using Observation = std::common_type_t<typename First::Observation, typename Rest::Observation...>;
  static constexpr bool handles_missing = true;
  static constexpr bool categorical = (CategoricalEmission<First> && ... && CategoricalEmission<Rest>);

  struct Options {
    /// The column count of each part. A single 0 means all remaining columns; several mean one column each.
    std::array<Index, part_count> columns{};
    std::tuple<EmissionOptions<First>, EmissionOptions<Rest>...> parts{};
  };

  explicit Product(First first, Rest... rest) : parts_{std::move(first), std::move(rest)...} {
    for_each_part([&]<class E>(const E& part, std::size_t k) {
      if (part.states() != states()) {
        detail::throw_error<InvalidModel>("part ", k, " has ", part.states(), " states, but part 0 has ",
                                          states());
      }
      lookback_ = std::max(lookback_, detail::get_emission_lookback(part));
      if constexpr (LearnableEmission<E>) detail::append_layout(layout_, part.statistics_layout());
      offsets_[k + 1] = {offsets_[k].column + part.dimension(), layout_.columns,
                         offsets_[k].group + detail::count_parameter_groups(part)};
    });
  }

  static Product blank(Index state_count, DataSummary columns, const Options& options)
    requires(FittableEmission<First> && ... && FittableEmission<Rest>)
  {
    const std::array<std::size_t, part_count + 1> column_offsets =
        detail::partition_columns(options.columns, std::ssize(columns));
    return make_from_parts([&]<std::size_t K>() {
      const DataSummary part_columns =
          columns.subspan(column_offsets[K], column_offsets[K + 1] - column_offsets[K]);
      auto part =
          std::tuple_element_t<K, Parts>::blank(state_count, part_columns, std::get<K>(options.parts));
      if (part.dimension() == std::ssize(part_columns)) return part;
      detail::throw_error<InvalidOption>("part ", K, " is given ", part_columns.size(),
                                         " columns, but takes ", part.dimension());
    });
  }

  [[nodiscard]] Index states() const { return part<0>().states(); }
  [[nodiscard]] Index dimension() const { return offsets_.back().column; }
  [[nodiscard]] Index lookback() const { return lookback_; }
  [[nodiscard]] const Parts& parts() const& { return parts_; }
  [[nodiscard]] Parts parts() const&& { return parts_; }
  template <std::size_t K>
  [[nodiscard]] const auto& part() const& {
    return std::get<K>(parts_);
  }
  template <std::size_t K>
  [[nodiscard]] auto part() const&& {
    return std::get<K>(parts_);
  }

  [[nodiscard]] Support<Observation> support(Index coordinate) const {
    Support<Observation> result;
    visit_column_owner(coordinate, [&]<class E>(const E& part, std::size_t k) {
      auto part_support = detail::get_emission_support(part, coordinate - offsets_[k].column);
      // Larger integers could have been rounded in the conversion to `float`.
      if constexpr (!std::same_as<typename E::Observation, Observation> && std::same_as<Scalar, float>) {
        part_support.highest = std::min(part_support.highest, (1 << std::numeric_limits<float>::digits) - 1);
      }
      result = {static_cast<Observation>(part_support.lowest), static_cast<Observation>(part_support.highest),
                part_support.whole};
    });
    return result;
  }

  void score(Observations<Observation> x, Block<Scalar> scores, Scratch& scratch) const {
    const Block<Scalar> part_scores = scratch.block<Scalar>(x.rows(), states());
    for_each_part([&](const auto& part, std::size_t k) {
      const Scratch::Scope scope{scratch};
      detail::score_rows(part, extract_rows(part, k, x, scratch), k == 0 ? scores : part_scores, scratch);
      if (k > 0) detail::add_block<Scalar>(part_scores, scores);
    });
  }

  [[nodiscard]] const StatisticsLayout& statistics_layout() const& { return layout_; }
  [[nodiscard]] StatisticsLayout statistics_layout() const&& { return layout_; }

  void accumulate(Observations<Observation> x, Block<const Scalar> weights, Block<Sum> statistics,
                  Scratch& scratch) const
    requires(LearnableEmission<First> && ... && LearnableEmission<Rest>)
  {
    for_each_part([&](const auto& part, std::size_t k) {
      const Scratch::Scope scope{scratch};
      detail::accumulate_rows(part, extract_rows(part, k, x, scratch), weights,
                              get_part_statistics(k, statistics), scratch);
    });
  }

  [[nodiscard]] Product updated(Block<const Sum> statistics, UpdateReport& report, Held frozen = {}) const {
    return make_from_parts([&]<std::size_t K>() {
      Held part_frozen = detail::select_parameter_groups(frozen, offsets_[K].group,
                                                         offsets_[K + 1].group - offsets_[K].group);
      if (!frozen.columns.empty())
        part_frozen.columns = {&frozen.get_constraint(offsets_[K].column),
                               static_cast<std::size_t>(part<K>().dimension())};
      if (!frozen.forced_variances.empty())
        part_frozen.forced_variances =
            frozen.forced_variances.middle_cols(offsets_[K].column, part<K>().dimension());
      return detail::update_and_adjust_spreads(
          report,
          [&] {
            return detail::update_with_constraints(part<K>(), get_part_statistics(K, statistics), report,
                                                   part_frozen);
          },
          [&](SpreadEstimate& spread) { spread.column += offsets_[K].column; });
    });
  }

  /// The product of `transform(part, index of its first column)` for each part.
  [[nodiscard]] Product transform_parts(const auto& transform) const {
    return make_from_parts([&]<std::size_t K>() { return transform(part<K>(), offsets_[K].column); });
  }

  [[nodiscard]] auto sampler(Index state) const
    requires(SampleableEmission<First> && ... && SampleableEmission<Rest>)
  {
    return [part_samplers = make_part_samplers(state, std::make_index_sequence<part_count>{})](
               auto& engine, Observation* observation) mutable {
      std::apply([&](auto&... sample_part) { (sample_part(engine, observation), ...); }, part_samplers);
    };
  }

  /// The parts' locations, concatenated horizontally.
  [[nodiscard]] Matrix<Scalar> locations() const
    requires(SortableEmission<First> && ... && SortableEmission<Rest>)
  {
    Matrix<Scalar> result(states(), 0);
    for_each_part([&](const auto& part, std::size_t /*k*/) {
      const Matrix<Scalar>& part_locations = part.locations();
      result.conservativeResize(states(), result.cols() + part_locations.cols());
      std::copy_n(part_locations.data(), part_locations.size(),
                  result.data() + result.size() - part_locations.size());
    });
    return result;
  }
  [[nodiscard]] Product reordered(std::span<const Index> order) const {
    return make_from_parts([&]<std::size_t K>() { return part<K>().reordered(order); });
  }

  /// The groups of each part in turn. Freezing a name acts on every part that has it.
  [[nodiscard]] std::vector<ParameterGroup> parameters(Index state) const
    requires(CountableEmission<First> && ... && CountableEmission<Rest>)
  {
    std::vector<ParameterGroup> groups;
    for_each_part([&](const auto& part, std::size_t /*k*/) {
      for (const ParameterGroup& group : part.parameters(state)) groups.push_back(group);
    });
    return groups;
  }

  /// The outcomes of each part that has any, with the other columns missing.
  [[nodiscard]] Matrix<double> outcomes() const
    requires(SmoothableEmission<First> || ... || SmoothableEmission<Rest>)
  {
    std::array<Matrix<double>, part_count> part_outcomes;
    Index row_count = 0;
    for_each_part([&]<class E>(const E& part, std::size_t k) {
      if constexpr (SmoothableEmission<E>) part_outcomes[k] = part.outcomes();
      row_count += part_outcomes[k].rows();
    });
    Matrix<double> result = Matrix<double>::Constant(row_count, dimension(), missing_as<double>);
    Index first_row = 0;
    for (std::size_t k = 0; k < part_count; first_row += part_outcomes[k++].rows()) {
      for (Index d = 0; d < part_outcomes[k].cols(); ++d)
        std::copy_n(&part_outcomes[k](0, d), part_outcomes[k].rows(),
                    &result(first_row, offsets_[k].column + d));
    }
    return result;
  }

  [[nodiscard]] Marginal<Sum> marginal(Index state, Index d) const
    requires(ForecastableEmission<First> && ... && ForecastableEmission<Rest>)
  {
    Marginal<Sum> result;
    visit_column_owner(
        d, [&](const auto& part, std::size_t k) { result = part.marginal(state, d - offsets_[k].column); });
    return result;
  }
  [[nodiscard]] Matrix<Scalar> slopes(Index state) const
    requires(ForecastableEmission<First> && ... && ForecastableEmission<Rest>)
  {
    Matrix<Scalar> result = Matrix<Scalar>::Zero(dimension(), lookback_ * dimension());
    for_each_part([&](const auto& part, std::size_t k) {
      const Matrix<Scalar> part_slopes = detail::get_emission_slopes(part, state);
      const detail::PartColumns columns = get_part_columns(k);
      for (Index e = 0; e < part_slopes.cols(); ++e)
        std::copy_n(&part_slopes(0, e), part_slopes.rows(),
                    &result(columns.first_column, columns.get_product_column(e)));
    });
    return result;
  }
  [[nodiscard]] Tails<Sum> tails(Index state, Index d, const auto& row) const
    requires(CumulativeEmission<First> && ... && CumulativeEmission<Rest>)
  {
    Tails<Sum> result;
    visit_column_owner(d, [&]<class E>(const E& part, std::size_t k) {
      result = detail::compute_emission_tails(part, state, d - offsets_[k].column, [&](Index e) {
        return detail::cast_observation<typename E::Observation, Observation>(
            row(get_part_columns(k).get_product_column(e)));
      });
    });
    return result;
  }

 private:
  /// The indices of a part's first data column, statistics column and parameter group.
  struct PartOffsets {
    Index column = 0;
    Index statistic = 0;
    Index group = 0;
  };

  template <class Visit>
  void for_each_part(const Visit& visit) const {
    [&]<std::size_t... K>(std::index_sequence<K...>) {
      (visit(part<K>(), K), ...);
    }(std::make_index_sequence<part_count>{});
  }

  /// Visits only the part that reads `column`.
  template <class Visit>
  void visit_column_owner(Index column, const Visit& visit) const {
    for_each_part([&](const auto& part, std::size_t k) {
      if (column >= offsets_[k].column && column < offsets_[k + 1].column) visit(part, k);
    });
  }

  template <class MakePart>
  static Product make_from_parts(const MakePart& make_part) {
    return [&]<std::size_t... K>(std::index_sequence<K...>) {
      return Product { make_part.template operator()<K>()... };
    }(std::make_index_sequence<part_count>{});
  }

  template <class T>
  [[nodiscard]] Block<T> get_part_statistics(std::size_t k, Block<T> statistics) const {
    return statistics.middle_cols(offsets_[k].statistic, offsets_[k + 1].statistic - offsets_[k].statistic);
  }

  [[nodiscard]] detail::PartColumns get_part_columns(std::size_t k) const {
    return {offsets_[k].column, offsets_[k + 1].column - offsets_[k].column, dimension()};
  }

  template <class E, class T = typename E::Observation>
  Observations<T> extract_rows(const E& part, std::size_t k, Observations<Observation> x,
                               Scratch& scratch) const {
    return detail::extract_part_rows<T>(x, get_part_columns(k), detail::get_emission_lookback(part), scratch);
  }

  template <std::size_t... K>
  auto make_part_samplers(Index state, std::index_sequence<K...> /*parts*/) const {
    return std::tuple{detail::make_part_sampler<Observation>(part<K>(), get_part_columns(K), state)...};
  }

  Parts parts_;
  std::array<PartOffsets, part_count + 1> offsets_{};
  Index lookback_ = 0;
  StatisticsLayout layout_;
};

}  // namespace hmmkit

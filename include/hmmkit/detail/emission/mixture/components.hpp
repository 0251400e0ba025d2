// The statistics and the update of a mixture's components. A state's row of statistics has the weight of each
// component, then the statistics of each.
#pragma once

#include <hmmkit/detail/emission/parts.hpp>

namespace hmmkit::detail {

/// A copy of the component statistics of `state`, with a row per component.
template <class Sum>
Block<Sum> load_component_statistics(Block<const Sum> statistics, Index state, Index component_count,
                                     Scratch& scratch) {
  assert(statistics.cols() % component_count == 0);
  const Block<Sum> table = scratch.block<Sum>(component_count, statistics.cols() / component_count - 1);
  for (Index m = 0; m < component_count; ++m) {
    for (Index k = 0; k < table.cols(); ++k)
      table(m, k) = statistics(state, component_count + m * table.cols() + k);
  }
  return table;
}

/// The inverse of `load_component_statistics`.
template <class Sum>
void store_component_statistics(Block<const Sum> table, Block<Sum> statistics, Index state) {
  for (Index m = 0; m < table.rows(); ++m) {
    for (Index k = 0; k < table.cols(); ++k)
      statistics(state, table.rows() + m * table.cols() + k) = table(m, k);
  }
}

/// Updates the policy of each state. `frozen` is that of the mixture, whose group 0 is the weights.
template <LearnableEmission E, class Sum = Total<typename E::Scalar>>
std::vector<E> update_components(const std::vector<E>& previous,
                                 Block<const Total<typename E::Scalar>> statistics, UpdateReport& report,
                                 Held frozen, Scratch& scratch) {
  const Index state_count = std::ssize(previous);
  const Index component_count = previous.front().states();
  const Block<int> frozen_mask =
      frozen.flags.empty() ? Block<int>{} : scratch.block<int>(component_count, frozen.flags.cols() - 1);
  const Block<double> forced_variances =
      frozen.forced_variances.empty()
          ? Block<double>{}
          : scratch.block<double>(divide_round_up(frozen.forced_variances.rows(), state_count),
                                  previous.front().dimension());
  const Held component_frozen{frozen_mask, frozen.columns, forced_variances};
  std::vector<E> components;
  components.reserve(previous.size());
  for (Index j = 0; j < state_count; ++j) {
    const Scratch::Scope scope{scratch};
    for (Index group = 0; group < frozen_mask.cols(); ++group)
      std::fill_n(frozen_mask.data(group), component_count, frozen(j, 1 + group));
    for (Index d = 0; d < forced_variances.cols(); ++d) {
      for (Index row = 0; row < forced_variances.rows(); ++row)
        forced_variances(row, d) = frozen.get_forced_variance(j + state_count * row, d);
    }
    const Block<const Sum> table = load_component_statistics(statistics, j, component_count, scratch);
    components.push_back(update_and_adjust_spreads(
        report, [&] { return update_with_constraints(Span{previous}[j], table, report, component_frozen); },
        [&](SpreadEstimate& spread) {
          spread.state = j;
          spread.row = j + state_count * spread.row;
        }));
  }
  return components;
}

}  // namespace hmmkit::detail

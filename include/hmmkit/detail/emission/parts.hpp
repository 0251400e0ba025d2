// Helpers for combinators, whose statistics, parameters and constraints concatenate those of their parts.
#pragma once

#include <hmmkit/detail/emission/rows.hpp>
#include <hmmkit/emission/fitting_concepts.hpp>

namespace hmmkit::detail {

/// Adds the columns of `part` after those of `layout`.
inline void append_layout(StatisticsLayout& layout, const StatisticsLayout& part) {
  for (MomentColumns group : part.moments) {
    group.first += layout.columns;
    layout.moments.push_back(group);
  }
  layout.columns += part.columns;
}

/// The number of parameter groups of `emission`, or 0 if it does not list them.
template <EmissionPolicy E>
Index count_parameter_groups(const E& emission) {
  if constexpr (CountableEmission<E>) {
    return std::ssize(emission.parameters(0));
  } else {
    return 0;
  }
}

/// Restricts `frozen.flags` to `group_count` groups, starting at `first_group`.
inline Held select_parameter_groups(Held frozen, Index first_group, Index group_count) {
  if (!frozen.flags.empty()) frozen.flags = frozen.flags.middle_cols(first_group, group_count);
  return frozen;
}

/// Calls `update()`, and then `adjust(estimate)` for each `SpreadEstimate` that it added to `report`.
template <class Update, class Adjust>
auto update_and_adjust_spreads(UpdateReport& report, const Update& update, const Adjust& adjust) {
  const std::size_t first = report.spreads != nullptr ? report.spreads->size() : 0;
  auto result = update();
  if (report.spreads != nullptr) std::ranges::for_each(std::span{*report.spreads}.subspan(first), adjust);
  return result;
}

/// Replaces each policy within `emission` that `transform` accepts by `transform(policy, index of its first
/// column)`. A combinator exposes its nested policies through its member `transform_parts`.
template <EmissionPolicy E, class Transform>
E transform_policies(const E& emission, const Transform& transform, Index first_column = 0) {
  const auto recurse = [&]<class Part>(const Part& part, Index offset) -> Part {
    return transform_policies(part, transform, first_column + offset);
  };
  if constexpr (std::is_invocable_r_v<E, const Transform&, const E&, Index>) {
    return transform(emission, first_column);
  } else if constexpr (requires {
                         { emission.transform_parts(recurse) } -> std::same_as<E>;
                       }) {
    return emission.transform_parts(recurse);
  } else {
    return emission;
  }
}

/// Calls the overload of `updated` that `E` has. Without the `Held` overload, all parameter groups of a state
/// must be frozen, or none.
template <LearnableEmission E>
E call_updated(const E& emission, Block<const Total<typename E::Scalar>> statistics, UpdateReport& report,
               Held frozen) {
  if constexpr (FreezableEmission<E>) {
    return emission.updated(statistics, report, frozen);
  } else if constexpr (ConstrainableEmission<E>) {
    // Without `parameters` it has no groups, and its frozen states have no statistics.
    return emission.updated(statistics, report, frozen.with_flags({}));
  } else {
    if (frozen.flags.empty() || frozen.flags.cols() == 0) return emission.updated(statistics, report);
    Scratch scratch;
    const auto masked_statistics = copy_to_scratch(statistics, scratch);
    for (Index j = 0; j < masked_statistics.rows(); ++j) {
      for (Index g = 1; g < frozen.flags.cols(); ++g) {
        if (frozen(j, g) == frozen(j, 0)) continue;
        throw_error<InvalidOption>(
            "frozen: only one of parameter groups 0 and ", g, " of state ", j,
            " is frozen, but this part of the emission can freeze only all groups or none");
      }
      for (Index k = 0; frozen(j, 0) && k < masked_statistics.cols(); ++k) masked_statistics(j, k) = 0;
    }
    return emission.updated(masked_statistics, report);
  }
}

/// `updated` under constraints, for any policy. A policy may forward `report` to a nested family. The spreads
/// that this adds are retained only if the policy also accepts `frozen`, and if their state and column
/// indices are valid for the policy.
template <LearnableEmission E>
E update_with_constraints(const E& emission, Block<const Total<typename E::Scalar>> statistics,
                          UpdateReport& report, Held frozen) {
  UpdateReport local_report{.spreads = ConstrainableEmission<E> ? report.spreads : nullptr};
  const std::size_t first = local_report.spreads != nullptr ? local_report.spreads->size() : 0;
  E result = call_updated(emission, statistics, local_report, frozen);
  const auto is_out_of_range = [&](const SpreadEstimate& spread) {
    return spread.state >= emission.states() || spread.column >= emission.dimension();
  };
  if (local_report.spreads != nullptr &&
      std::ranges::any_of(std::span{*local_report.spreads}.subspan(first), is_out_of_range))
    local_report.spreads->resize(first);
  const bool has_spreads = local_report.spreads != nullptr && local_report.spreads->size() > first;
  report.floored = report.floored || local_report.floored;
  report.has_unreported_collapse = report.has_unreported_collapse || local_report.has_unreported_collapse ||
                                   (local_report.floored && !has_spreads);
  return result;
}

}  // namespace hmmkit::detail

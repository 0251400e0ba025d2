// The constraints of training that can be inferred from a model: tied states and a stationary start.
#pragma once

#include <hmmkit/detail/analysis/parameter_list.hpp>
#include <hmmkit/detail/math/reduced_chain.hpp>
#include <hmmkit/detail/training/frozen_groups.hpp>
#include <hmmkit/training/frozen.hpp>

namespace hmmkit::detail {

/// Whether two states have the same values in `table`. A positive parameter may come from an iterative solver
/// that starts from each state's previous value, so it need only agree to that solver's precision.
template <class Scalar, class Sum>
bool have_equal_parameters(const ParameterTable<Sum>& table, Index state_count, Index first, Index second) {
  // The relative precision of the solvers, or of the rounding to `Scalar`.
  constexpr Sum precision =
      std::max<Sum>(static_cast<Sum>(1e-11), 2 * std::numeric_limits<Scalar>::epsilon());
  const Sum tolerance = table.domain == Domain::positive ? precision : 0;
  const Index rows_per_state = table.values.rows() / state_count;
  for (Index k = 0; !table.shared && k < rows_per_state * table.values.cols(); ++k) {
    const Sum a = table.values(first * rows_per_state + k % rows_per_state, k / rows_per_state);
    const Sum b = table.values(second * rows_per_state + k % rows_per_state, k / rows_per_state);
    if (a != b && !(std::abs(a - b) <= tolerance * std::abs(a))) return false;
  }
  return true;
}

struct TrainingConstraints {
  CheckedVector<Index> representatives;  // for each state, the lowest state that is tied to it
  bool has_stationary_start = false;

  /// For example "{0, 1}, {2, 4}"; empty if no states are tied.
  [[nodiscard]] std::string format_tied_states() const {
    std::string groups;
    for (Index j = 0; j < std::ssize(representatives); ++j) {
      std::string members;
      for (Index k = j + 1; k < std::ssize(representatives); ++k)
        members += representatives[k] == j ? format_text(", ", k) : "";
      if (!members.empty()) groups += format_text(groups.empty() ? "{" : ", {", j, members, "}");
    }
    return groups;
  }

  /// `frozen`, extended so that an emission parameter that is frozen in one state is frozen in all tied to
  /// it.
  [[nodiscard]] std::vector<Frozen> extend_to_tied_states(std::vector<Frozen> frozen) const {
    const Index state_count = std::ssize(representatives);
    for (Frozen& entry : frozen) {
      if (entry.group == "initial" || entry.group == "transition") continue;
      const std::vector<Index> listed_states = entry.states;
      for (const Index state : listed_states) {
        check_state("frozen", state, state_count);
        for (Index j = 0; j < state_count; ++j) {
          if (representatives[j] == representatives[state]) entry.states.push_back(j);
        }
      }
    }
    return frozen;
  }
};

/// The dense matrix with the stored transitions of `model` replaced, row by row, by the leading `entries`.
template <ConstantModel M, class Sum>
Matrix<Sum> make_transition_matrix(const M& model, Span<const Sum> entries) {
  Matrix<Sum> matrix = Matrix<Sum>::Zero(model.states(), model.states());
  for (Index i = 0, index = 0; i < model.states(); ++i)
    model.get_transition_policy().for_each_row_entry(
        i, [&](Index j, Sum, Sum) { matrix(i, j) = entries[index++]; });
  return matrix;
}

/// Whether the chain is irreducible and the initial distribution is its stationary distribution, to rounding.
template <ConstantModel M>
bool is_start_stationary(const M& model) {
  using Sum = Total<typename M::Scalar>;
  Vector<Sum> inflow = Vector<Sum>::Zero(model.states());
  Vector<Sum> outflow = inflow;
  std::vector<Sum> entries;
  for (Index i = 0; i < model.states(); ++i) {
    model.get_transition_policy().for_each_row_entry(i, [&](Index j, Sum probability, Sum) {
      entries.push_back(probability);
      if (j == i) return;
      inflow(j) += model.initial()(i) * probability;
      outflow(i) += model.initial()(i) * probability;
    });
  }
  // The relative imbalance of inflow and outflow that rounding can cause.
  constexpr Sum tolerance =
      std::max<Sum>(static_cast<Sum>(1e-10), 64 * std::numeric_limits<typename M::Scalar>::epsilon());
  for (Index j = 0; j < model.states(); ++j) {
    if (!(std::abs(inflow(j) - outflow(j)) < tolerance * outflow(j))) return false;
  }
  return ReducedChain<Sum>{make_transition_matrix(model, Span<const Sum>{entries})}.is_irreducible();
}

/// States are tied if all their emission parameters are equal, and they have some that training fits.
template <ConstantModel M>
TrainingConstraints infer_training_constraints(const M& model, const std::vector<Frozen>& frozen) {
  const auto tables = model.emission().parameter_tables();
  const bool has_state_parameters = std::ranges::any_of(
      tables, [](const auto& table) { return !table.shared && table.domain != Domain::fixed; });
  TrainingConstraints constraints{{}, !is_frozen(frozen, "initial", 0) && is_start_stationary(model)};
  for (Index j = 0; j < model.states(); ++j) {
    Index representative = has_state_parameters ? 0 : j;
    const auto is_equal = [&](const auto& table) {
      return have_equal_parameters<typename M::Scalar>(table, model.states(), representative, j);
    };
    while (representative < j && !std::ranges::all_of(tables, is_equal)) ++representative;
    constraints.representatives.push_back(representative < j ? constraints.representatives[representative]
                                                             : j);
  }
  return constraints;
}

}  // namespace hmmkit::detail

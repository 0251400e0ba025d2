// The stationary distribution of a model: finds its closed class, and selects a method to solve that.
#pragma once

#include <hmmkit/detail/analysis/closed_classes.hpp>
#include <hmmkit/detail/analysis/sparse_reduction.hpp>
#include <hmmkit/detail/math/exact_probability.hpp>
#include <hmmkit/model.hpp>
#include <numeric>

namespace hmmkit::detail {

/// Calls `visit(to, probability)` for each arc from the state `from` to a different state.
template <ConstantModel M, class Visit>
void for_each_exit(const M& model, Index from, const Visit& visit) {
  using Scalar = typename M::Scalar;
  model.get_transition_policy().for_each_row_entry(from, [&](Index to, Scalar value, Scalar log) {
    if (to != from && log > -infinity<Scalar>) visit(to, make_exact_probability(value, log));
  });
}

/// Weights proportional to the stationary distribution of `chain`.
template <class Sum>
std::vector<Probability<Sum>> compute_stationary_weights(const IrreducibleChain<Sum>& chain) {
  constexpr Index max_step_count = 1024;  // enough for a fast-mixing chain, which then needs no elimination
  std::vector<Probability<Sum>> weights = chain.is_dense(chain.state_count, std::ssize(chain.arcs))
                                              ? chain.solve_by_dense_reduction()
                                              : chain.solve_by_power_iteration(max_step_count);
  if (weights.empty()) weights = SparseReduction<Sum>{chain}.compute_weights();
  return weights;
}

template <ConstantModel M>
Vector<typename M::Scalar> compute_stationary_distribution(const M& model) {
  using Scalar = typename M::Scalar;
  using Number = Probability<Total<Scalar>>;
  SuccessorLists graph;
  for (Index i = 0; i < model.states(); ++i) {
    for_each_exit(model, i, [&](Index to, Number) { graph.targets.push_back(to); });
    graph.offsets.push_back(std::ssize(graph.targets));
  }
  const std::vector<std::vector<Index>> classes = find_closed_classes(graph);
  assert(!classes.empty());
  if (classes.size() > 1) {
    throw_error<InvalidModel>("the stationary distribution is not unique: transition has ", classes.size(),
                              " closed classes of states, such as those of state ", classes[0][0],
                              " and state ", classes[1][0], "; expected 1");
  }
  const std::vector<Index>& recurrent_states = classes[0];
  CheckedVector<Index> chain_indices(model.states());
  IrreducibleChain<Total<Scalar>> chain;
  chain.arcs.reserve(graph.targets.size());
  for (const Index i : recurrent_states) chain_indices[i] = chain.state_count++;
  for (const Index i : recurrent_states) {
    for_each_exit(model, i, [&](Index to, Number probability) {
      chain.arcs.push_back({chain_indices[i], chain_indices[to], probability});
    });
  }
  const CheckedVector<Number> weights = compute_stationary_weights(chain);
  const Number total = std::accumulate(weights.begin(), weights.end(), Number{});
  Vector<Scalar> distribution = Vector<Scalar>::Zero(model.states());
  for (const Index i : recurrent_states)
    distribution(i) = static_cast<Scalar>((weights[chain_indices[i]] / total).value());
  return distribution;
}

}  // namespace hmmkit::detail

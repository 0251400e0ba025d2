// The stationary distribution of a sparse irreducible chain, by state elimination.
#pragma once

#include <hmmkit/core/error.hpp>
#include <hmmkit/detail/analysis/irreducible_chain.hpp>
#include <queue>
#include <unordered_map>

namespace hmmkit::detail {

/// Eliminates states as `ReducedChain` does, but in sparse form, and in order of least fill-in.
template <class Sum>
class SparseReduction {
  using Number = Probability<Sum>;
  using Chain = IrreducibleChain<Sum>;
  using Weights = typename Chain::Weights;

 public:
  explicit SparseReduction(const Chain& chain)
      : nodes_(chain.state_count), remaining_count_{chain.state_count} {
    for (const auto& arc : chain.arcs) add_arc(arc.from, arc.to, arc.probability);
    for (Index k = 0; k < remaining_count_; ++k) enqueue_state(k);
  }

  /// Weights proportional to the stationary distribution. Elimination suits chains that mix slowly, and power
  /// iteration those with much fill-in, so the two alternate with a growing work limit.
  Weights compute_weights() {
    const Index max_arc_count = std::max(max_fill_in_ratio * arc_count_, min_arc_limit);
    bool has_tried_dense = false;
    const auto should_try_dense = [&] {
      return !has_tried_dense && Chain::is_dense(remaining_count_, arc_count_);
    };
    for (Index work_limit = work_growth_factor * arc_count_;; work_limit *= work_growth_factor) {
      while (remaining_count_ > 1 && work_ < work_limit && arc_count_ < max_arc_count && !should_try_dense())
        eliminate_next_state();
      const Chain remaining = make_remaining_chain();
      Weights weights;
      if (remaining_count_ == 1) {
        weights.emplace_back(Sum{1});
      } else if (should_try_dense()) {
        weights = remaining.solve_by_dense_reduction();
        has_tried_dense = true;
      }
      if (weights.empty())
        weights = remaining.solve_by_power_iteration(iteration_work_ratio * work_limit / arc_count_);
      if (!weights.empty()) return back_substitute(weights);
      if (arc_count_ >= max_arc_count && work_limit > max_work_per_arc * max_arc_count) {
        throw_error<InvalidModel>(
            "the stationary distribution of transition, with ", nodes_.size(),
            " states, cannot be computed in sparse form: state elimination reached its limit of ",
            max_arc_count, " arcs, and power iteration did not converge");
      }
    }
  }

 private:
  static constexpr Index max_fill_in_ratio = 8;           // bounds memory relative to the input's arc count
  static constexpr Index min_arc_limit = Index{1} << 22;  // this many arcs are affordable for any input
  static constexpr Index work_growth_factor = 4;          // geometric, so the last round dominates the time
  static constexpr Index iteration_work_ratio =
      32;                                       // an arc is cheaper to iterate over than to hash and insert
  static constexpr Index max_work_per_arc = 8;  // bounds the time after the arc limit is reached

  struct Node {
    std::unordered_map<Index, Number> successors;
    std::vector<Index> predecessors;  // may include eliminated states
    Index in_degree = 0;              // excludes eliminated states
    bool is_eliminated = false;
  };

  /// The number of arcs that eliminating `state` can add.
  [[nodiscard]] Index compute_cost(Index state) const {
    return nodes_[state].in_degree * std::ssize(nodes_[state].successors);
  }
  void enqueue_state(Index state) { queue_.emplace(-compute_cost(state), state); }

  void add_arc(Index from, Index to, Number probability) {
    assert(from != to);
    const auto [entry, is_new] = nodes_[from].successors.try_emplace(to);
    entry->second += probability;
    if (!is_new) return;
    nodes_[to].predecessors.push_back(from);
    ++nodes_[to].in_degree;
    ++arc_count_;
  }

  /// Pops the state of least cost, and eliminates it unless the queue entry is stale.
  void eliminate_next_state() {
    assert(!queue_.empty());
    const auto [negated_cost, k] = queue_.top();
    queue_.pop();
    if (nodes_[k].is_eliminated || -negated_cost != compute_cost(k)) return;
    work_ += compute_cost(k);
    const Node node = std::exchange(nodes_[k], Node{{}, {}, 0, true});
    arc_count_ -= node.in_degree + std::ssize(node.successors);
    --remaining_count_;
    Number exit_probability;
    for (const auto& [j, probability] : node.successors) exit_probability += probability;
    for (const Index i : node.predecessors) {
      if (nodes_[i].is_eliminated) continue;
      const Number multiplier = nodes_[i].successors.extract(k).mapped() / exit_probability;
      multipliers_.push_back({i, k, multiplier});
      for (const auto& [j, probability] : node.successors) {
        if (j != i) add_arc(i, j, multiplier * probability);
      }
    }
    for (const auto& [j, probability] : node.successors) {
      --nodes_[j].in_degree;
      enqueue_state(j);
    }
    for (const Index i : node.predecessors) {
      if (!nodes_[i].is_eliminated && !node.successors.contains(i)) enqueue_state(i);
    }
  }

  /// The chain of the states that are not eliminated, renumbered from 0.
  [[nodiscard]] Chain make_remaining_chain() const {
    Chain chain;
    CheckedVector<Index> new_indices(std::ssize(nodes_));
    for (Index k = 0; k < std::ssize(nodes_); ++k)
      new_indices[k] = nodes_[k].is_eliminated ? 0 : chain.state_count++;
    for (Index k = 0; k < std::ssize(nodes_); ++k) {
      for (const auto& [j, probability] : nodes_[k].successors)
        chain.arcs.push_back({new_indices[k], new_indices[j], probability});
    }
    return chain;
  }

  /// The weights of all states, from those of the remaining chain.
  [[nodiscard]] Weights back_substitute(const Weights& remaining_weights) const {
    assert(std::ssize(remaining_weights) == remaining_count_);
    Weights weights(std::ssize(nodes_));
    for (Index k = 0, index = 0; k < std::ssize(nodes_); ++k) {
      if (!nodes_[k].is_eliminated) weights[k] = remaining_weights[index++];
    }
    for (auto arc = multipliers_.rbegin(); arc != multipliers_.rend(); ++arc)
      weights[arc->to] += weights[arc->from] * arc->probability;
    return weights;
  }

  CheckedVector<Node> nodes_;
  Index remaining_count_;
  Index arc_count_ = 0;
  Index work_ = 0;                                      // the total cost of the eliminated states
  std::priority_queue<std::pair<Index, Index>> queue_;  // negated cost and state
  // The weight of an eliminated state `to` is the sum of `probability` times the weight of `from`.
  std::vector<typename Chain::WeightedArc> multipliers_;
};

}  // namespace hmmkit::detail

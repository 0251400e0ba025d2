// Initializations for any emission family: responsibilities of the states, and counts for the chain.
#pragma once

#include <cassert>
#include <hmmkit/detail/core/span.hpp>
#include <hmmkit/detail/training/search/partition.hpp>
#include <hmmkit/training/topology.hpp>

namespace hmmkit::detail {

struct Start {
  Matrix<double> responsibilities;  // a row per step, a column per state
  Vector<double> initial;
  Matrix<double> transitions;
  std::vector<Index> parents;  // in a perturbation, the parent fit's state that each state derives from
};

class StartGenerator {
 public:
  static constexpr Index rare_regime_start_count = 2;

  /// The corpus and the topology must outlive it.
  StartGenerator(const Corpus& corpus, const Alphabets& alphabets, bool is_categorical,
                 const Topology& topology, Index state_count)
      : corpus_{corpus},
        topology_{topology},
        state_count_{state_count},
        partitioner_{corpus, alphabets, is_categorical} {}

  /// Start `index` of `count`, from the data alone. The first is the baseline: k-means or, left to right,
  /// equal segments. The last two search for rare regimes.
  [[nodiscard]] Start make_independent_start(Index index, Index count, SplitMix64& generator) const {
    const bool is_baseline = index == 0;
    if (topology_.is_left_to_right())
      return make_start_from_path(make_segmented_path(is_baseline, generator), is_baseline ? 0 : 1e-3);
    const std::vector<double> unit_weights(static_cast<std::size_t>(corpus_.get_step_count()), 1);
    Start start;
    if (index >= std::max<Index>(count - rare_regime_start_count, 2)) {
      start = make_start_from_path(
          partitioner_.isolate_extremes(state_count_, unit_weights.data(), index == count - 2, generator),
          1e-6);
    } else {
      const bool uses_k_means = is_baseline || generator.draw_bernoulli(state_count_ > 5 ? 0.4 : 0.05);
      const double smoothing = uses_k_means ? 1e-3 : generator.draw_log_uniform(1e-3, 0.3);
      start = make_start_from_path(partitioner_(state_count_, unit_weights.data(), uses_k_means, generator),
                                   smoothing);
      if (!is_baseline && generator.draw_bernoulli(0.5)) randomize_transitions(start.transitions, generator);
    }
    if (corpus_.has_labels())
      apply_labels(start.responsibilities, is_baseline || generator.draw_bernoulli(0.3));
    return apply_topology(std::move(start));
  }

  /// A perturbation of `fit`, which has a fit's state probabilities and transition counts. Usually it is a
  /// split-merge move, which escapes the most common local maximum: two states model one regime, while one
  /// state models two. Of `count` perturbations, the first only smooths, which frees probabilities that are
  /// near zero, and the last splits off a state's most extreme steps.
  [[nodiscard]] Start make_perturbed_start(const Start& fit, Index index, Index count,
                                           SplitMix64& generator) const {
    const bool is_baseline = index == 0;
    if (topology_.is_left_to_right()) return move_segment_boundary(fit.responsibilities, generator);
    Start start = fit;
    for (Index j = 0; j < state_count_; ++j) start.parents.push_back(j);
    if (index >= std::max<Index>(count - 1, 2)) {
      const Index freed_state = draw_redundant_state(fit.responsibilities, generator);
      merge_states(start, freed_state, find_most_overlapping_state(fit, freed_state), true);
      const Index parent = draw_state_to_split(start.responsibilities, freed_state, generator);
      split_state(start, parent, freed_state,
                  partitioner_.isolate_extremes(2, &start.responsibilities(0, parent),
                                                generator.draw_bernoulli(0.7), generator),
                  1e-6);
    } else if (!is_baseline && generator.draw_bernoulli(split_merge_probability)) {
      // With many states, a uniform choice would rarely select the right two.
      const bool is_guided = !generator.draw_bernoulli(4 / static_cast<double>(state_count_ + 1));
      const Index freed_state = is_guided ? draw_redundant_state(fit.responsibilities, generator)
                                          : generator.draw_index(state_count_);
      const Index target_state = is_guided || generator.draw_bernoulli(0.5)
                                     ? find_most_overlapping_state(fit, freed_state)
                                     : draw_other_state(freed_state, generator);
      merge_states(start, freed_state, target_state, generator.draw_bernoulli(0.75));
      const Index parent = is_guided ? draw_state_to_split(fit.responsibilities, freed_state, generator)
                                     : draw_other_state(freed_state, generator);
      const bool uses_k_means = is_guided && generator.draw_bernoulli(0.5);
      const CheckedVector<int> groups =
          !uses_k_means && generator.draw_bernoulli(0.25)
              ? partition_by_neighbor(start.responsibilities, generator)
              : partitioner_(2, &start.responsibilities(0, parent), uses_k_means, generator);
      split_state(start, parent, freed_state, groups, generator.draw_log_uniform(0.002, 0.2));
    } else if (!is_baseline && generator.draw_bernoulli(0.6)) {
      randomize_transitions(start.transitions, generator);
    } else {
      smooth_rows(start.responsibilities,
                  generator.draw_log_uniform(0.01, 0.5) * partitioner_.get_smoothing_factor());
    }
    smooth_rows(start.responsibilities, 1e-4 * partitioner_.get_smoothing_factor());
    const double transition_smoothing = generator.draw_log_uniform(0.003, 0.3);
    smooth_rows(start.transitions, transition_smoothing);
    return apply_topology(std::move(start));
  }

 private:
  /// Most perturbations are split-merge moves; the others change only the chain, or smooth.
  static constexpr double split_merge_probability = 0.88;

  [[nodiscard]] Index get_step_count() const { return corpus_.get_step_count(); }
  Index draw_other_state(Index state, SplitMix64& generator) const {
    assert(state_count_ > 1);
    return (state + 1 + generator.draw_index(state_count_ - 1)) % state_count_;
  }

  /// Redistributes `fraction` of each row's sum uniformly over the row.
  static void smooth_rows(Matrix<double>& rows, double fraction) {
    for (Index i = 0; i < rows.rows(); ++i) {
      double total = 0;
      for (Index j = 0; j < rows.cols(); ++j) total += rows(i, j);
      const double increment = fraction * total / static_cast<double>(rows.cols());
      for (Index j = 0; j < rows.cols(); ++j) rows(i, j) = (1 - fraction) * rows(i, j) + increment;
    }
  }

  /// Makes the counts positive where the topology allows, and zero elsewhere.
  [[nodiscard]] Start apply_topology(Start start) const {
    start.initial.resize(state_count_);
    for (Index j = 0; j < state_count_; ++j) {
      start.initial(j) =
          topology_.allows_first(j) ? corpus_.get_mean_weight() / static_cast<double>(state_count_) : 0;
      for (Index i = 0; i < state_count_; ++i) {
        double& count = start.transitions(i, j);
        count = topology_.allows(i, j) ? count + corpus_.get_mean_weight() / static_cast<double>(state_count_)
                                       : 0;
      }
    }
    return start;
  }

  [[nodiscard]] Start make_start_from_path(const CheckedVector<int>& path, double smoothing) const {
    Start start{Matrix<double>::Zero(get_step_count(), state_count_),
                {},
                Matrix<double>::Zero(state_count_, state_count_),
                {}};
    assert(std::ssize(path) == get_step_count());

    for (Index s = 0, step_index = 0; s < corpus_.size(); ++s) {
      for (Index t = 0; t < corpus_.get_length(s); ++t, ++step_index) {
        start.responsibilities(step_index, path[step_index]) = 1;
        if (t > 0)
          start.transitions(path[step_index - 1], path[step_index]) += corpus_.get_sequence(s).weight;
      }
    }
    smooth_rows(start.responsibilities, smoothing * partitioner_.get_smoothing_factor());
    return topology_.is_left_to_right() ? apply_topology(std::move(start)) : start;
  }

  /// A sticky chain, an alternating one, or a random one.
  void randomize_transitions(Matrix<double>& counts, SplitMix64& generator) const {
    const auto state_count = static_cast<double>(state_count_);
    const double visits = corpus_.get_total_weight() / state_count;
    const double kind = generator.draw_uniform();
    const double exit_probability =
        kind < 0.5 ? 1 / generator.draw_log_uniform(
                             2, std::max(4.0, static_cast<double>(get_step_count()) / (4 * state_count)))
                   : 0.95;
    for (Index i = 0; i < state_count_; ++i) {
      for (Index j = 0; j < state_count_; ++j) {
        const double probability = i == j ? 1 - exit_probability : exit_probability / (state_count - 1);
        counts(i, j) = visits * (kind < 0.65 ? probability : std::pow(generator.draw_uniform(), 3));
      }
    }
  }

  /// Assigns labelled steps to the states that they allow. If `downweights_unlabelled`, the other steps get a
  /// small weight.
  void apply_labels(Matrix<double>& responsibilities, bool downweights_unlabelled) const {
    for (Index s = 0, step_index = 0; s < corpus_.size(); ++s) {
      for (Index t = 0; t < corpus_.get_length(s); ++t, ++step_index) {
        const Index step = corpus_.get_origin(s) + t * corpus_.get_stride();
        Index allowed_count = 0;
        for (Index j = 0; j < state_count_; ++j)
          allowed_count += corpus_.get_labels().is_allowed(step, j) ? 1 : 0;
        for (Index j = 0; j < state_count_; ++j) {
          if (allowed_count < state_count_) {
            responsibilities(step_index, j) =
                corpus_.get_labels().is_allowed(step, j) ? 1 / static_cast<double>(allowed_count) : 0;
          } else if (downweights_unlabelled) {
            responsibilities(step_index, j) = 1 / static_cast<double>(get_step_count());
          }
        }
      }
    }
  }

  /// A path through the states in order for each sequence. The segment lengths are equal, or random and
  /// common to all sequences, or random for each sequence.
  [[nodiscard]] CheckedVector<int> make_segmented_path(bool has_equal_lengths, SplitMix64& generator) const {
    CheckedVector<int> path(get_step_count());
    Vector<double> ends(state_count_);
    const bool is_per_sequence = generator.draw_bernoulli(0.3);
    for (Index s = 0, step_index = 0; s < corpus_.size(); ++s) {
      for (Index j = 0; (s == 0 || is_per_sequence) && j < state_count_; ++j) {
        ends(j) =
            (j > 0 ? ends(j - 1) : 0) + (has_equal_lengths ? 1 : 0.1 - std::log1p(-generator.draw_uniform()));
      }
      const auto length = static_cast<double>(corpus_.get_length(s));
      for (int t = 0, state = 0; t < corpus_.get_length(s); ++t) {
        while (t * ends(state_count_ - 1) >= ends(state) * length) ++state;
        path[step_index++] = state;
      }
    }
    return path;
  }

  /// For a left-to-right topology: merges two adjacent states, and splits one state.
  [[nodiscard]] Start move_segment_boundary(const Matrix<double>& probabilities,
                                            SplitMix64& generator) const {
    CheckedVector<int> path(get_step_count());
    const Index merged_state = generator.draw_index(state_count_ - 1);
    const Index divided_state = generator.draw_index(state_count_ - 1);
    const double fraction = generator.draw_uniform();

    for (Index s = 0, first = 0; s < corpus_.size(); first += corpus_.get_length(s++)) {
      double steps_before_split = 0;
      for (Index t = first; t < first + corpus_.get_length(s); ++t) {
        int best = 0;
        for (int j = 1; j < state_count_; ++j) best = probabilities(t, j) > probabilities(t, best) ? j : best;
        path[t] = best > merged_state ? best - 1 : best;
        if (path[t] == divided_state) steps_before_split += fraction;
      }
      for (Index t = first; t < first + corpus_.get_length(s); ++t) {
        if (path[t] > divided_state || (path[t] == divided_state && steps_before_split-- <= 0)) ++path[t];
      }
    }
    return make_start_from_path(path, 1e-3);
  }

  /// Draws a state, with a preference for one whose steps are few or ambiguous.
  Index draw_redundant_state(const Matrix<double>& responsibilities, SplitMix64& generator) const {
    Vector<double> weights(state_count_);
    for (Index j = 0; j < state_count_; ++j) {
      double exclusive_weight = 1;
      for (Index t = 0; t < get_step_count(); ++t)
        exclusive_weight += std::max(2 * responsibilities(t, j) - 1, 0.0);
      weights(j) = 1 / (exclusive_weight * exclusive_weight * exclusive_weight);
    }
    return generator.draw_weighted_index(weights.data(), state_count_);
  }

  /// Draws a state other than `freed_state`, with a preference for one with a large weighted scatter.
  Index draw_state_to_split(const Matrix<double>& responsibilities, Index freed_state,
                            SplitMix64& generator) const {
    Vector<double> weights(state_count_);
    for (Index j = 0; j < state_count_; ++j)
      weights(j) =
          j == freed_state ? 0 : 1e-9 + std::pow(partitioner_.compute_scatter(&responsibilities(0, j)), 3);
    return generator.draw_weighted_index(weights.data(), state_count_);
  }

  /// The state whose responsibilities overlap most with those of `state`.
  [[nodiscard]] Index find_most_overlapping_state(const Start& fit, Index state) const {
    Index best = state;
    double max_overlap = -1;
    for (Index j = 0; j < state_count_; ++j) {
      double overlap = 0;
      double squared_norm = std::numeric_limits<double>::min();
      for (Index t = 0; t < get_step_count(); ++t) {
        overlap += fit.responsibilities(t, j) * fit.responsibilities(t, state);
        squared_norm += fit.responsibilities(t, j) * fit.responsibilities(t, j);
      }
      if (j == state || overlap / std::sqrt(squared_norm) <= max_overlap) continue;
      max_overlap = overlap / std::sqrt(squared_norm);
      best = j;
    }
    return best;
  }

  /// Moves the transition counts of `freed_state` to `target_state`, and its responsibilities if
  /// `moves_observations`.
  void merge_states(Start& start, Index freed_state, Index target_state, bool moves_observations) const {
    for (Index t = 0; moves_observations && t < get_step_count(); ++t)
      start.responsibilities(t, target_state) += start.responsibilities(t, freed_state);
    for (Index j = 0; j < state_count_; ++j)
      start.transitions(target_state, j) += std::exchange(start.transitions(freed_state, j), 0);
    for (Index i = 0; i < state_count_; ++i)
      start.transitions(i, target_state) += std::exchange(start.transitions(i, freed_state), 0);
  }

  /// Moves the steps of `state` whose entry in `groups` is 1 to the empty `freed_state`. Each group leaves
  /// the fraction `overlap` to the other. The transition counts are divided as the steps are.
  void split_state(Start& start, Index state, Index freed_state, const CheckedVector<int>& groups,
                   double overlap) const {
    Span{start.parents}[freed_state] = state;
    overlap *= partitioner_.get_smoothing_factor();
    for (Index t = 0; t < get_step_count(); ++t) {
      const double responsibility = start.responsibilities(t, state);
      const bool is_moved = groups[t] == 1;
      start.responsibilities(t, freed_state) = responsibility * (is_moved ? 1 - overlap : overlap);
      start.responsibilities(t, state) = responsibility * (is_moved ? overlap : 1 - overlap);
    }
    const auto get_parent = [&](Index j) { return j == freed_state ? state : j; };
    for (Index i = 0; i < state_count_; ++i) {
      for (Index j = 0; j < state_count_; ++j) {
        if (get_parent(i) != state && get_parent(j) != state) continue;
        const double* const from = &start.responsibilities(0, i);
        const double* const to = &start.responsibilities(0, j);
        double pair_count = 0;
        for (Index t = 1; t < get_step_count(); ++t) pair_count += from[t - 1] * to[t];
        start.transitions(i, j) = pair_count * corpus_.get_mean_weight();
      }
    }
  }

  /// Divides steps by whether a random state comes just before them, or just after.
  [[nodiscard]] CheckedVector<int> partition_by_neighbor(const Matrix<double>& responsibilities,
                                                         SplitMix64& generator) const {
    CheckedVector<int> groups(get_step_count());
    const Index neighbor = generator.draw_index(state_count_);
    const Index offset = generator.draw_bernoulli(0.5) ? 1 : -1;
    for (Index t = 1; t + 1 < get_step_count(); ++t)
      groups[t] = generator.draw_bernoulli(responsibilities(t + offset, neighbor)) ? 1 : 0;
    return groups;
  }

  const Corpus& corpus_;
  const Topology& topology_;
  Index state_count_;
  Partitioner partitioner_;
};

}  // namespace hmmkit::detail

// Expectation steps, and accumulation of statistics with fixed responsibilities.
#pragma once

#include <cassert>
#include <hmmkit/detail/core/span.hpp>
#include <hmmkit/detail/training/corpus.hpp>
#include <hmmkit/training/expectation.hpp>

namespace hmmkit::detail {

template <class Sum>
Sum compute_weighted_sum(const Corpus& corpus, Span<const Sum> scores) {
  Sum sum = 0;
  for (Index s = 0; s < corpus.size(); ++s) sum += corpus.get_sequence(s).weight * Span{scores}[s];
  return sum;
}

/// The expectation step of Baum-Welch.
template <LearnableModel M, class Element>
void compute_expected_statistics(Statistics<M>& result, const M& model, CorpusOf<Element> data,
                                 const Execution& execution) {
  using Scalar = typename M::Scalar;
  const Corpus& corpus = data.corpus;
  const Call<M> call{model, data, Semiring::sum_product, execution};
  // The kernel takes weights of at most 1.
  double max_weight = 0;
  Scalar* const weights =
      corpus.has_weights() ? call.get_problem().get_scratch().template take<Scalar>(corpus.size()) : nullptr;
  for (Index s = 0; weights != nullptr && s < corpus.size(); ++s)
    max_weight = std::max(max_weight, corpus.get_sequence(s).weight);
  for (Index s = 0; weights != nullptr && s < corpus.size(); ++s) {
    weights[s] = static_cast<Scalar>(corpus.get_sequence(s).weight / max_weight);
  }
  const auto scores = compute_statistics(model, call.get_problem(), result, weights);
  if (weights == nullptr) return;
  result *= max_weight;
  result.log_likelihood = compute_weighted_sum(corpus, scores);
}

/// The responsibility of each state for each of the concatenated steps of a corpus: 1 for the state in
/// `path`, or `weights`, which has a column per state or one for all. With neither, all are 1.
struct Responsibilities {
  const int* path = nullptr;
  Block<const double> weights{};

  /// Writes `factor` times the responsibilities of `step_count` steps from `position`, and pads `out` with
  /// zeros.
  template <class Scalar>
  void fill_block(Index position, Index step_count, double factor, Block<Scalar> out) const {
    assert(step_count <= out.rows() && (weights.empty() || position + step_count <= weights.rows()));
    for (Index j = 0; j < out.cols(); ++j) {
      const bool is_uniform = path == nullptr && weights.empty();
      std::fill_n(out.data(j), out.rows(), Scalar{0});
      if (is_uniform) std::fill_n(out.data(j), step_count, static_cast<Scalar>(factor));
      if (weights.empty()) continue;
      const double* const column_weights = weights.data(weights.cols() == 1 ? 0 : j) + position;
      for (Index r = 0; r < step_count; ++r) out(r, j) = static_cast<Scalar>(factor * column_weights[r]);
    }
    for (Index r = 0; path != nullptr && r < step_count; ++r)
      out(r, path[position + r]) = static_cast<Scalar>(factor);
  }
};

/// Calls `visit(sequence, index of the first step in the corpus, step count, rows, scores, scratch)` for
/// consecutive blocks of steps. The rows of a block past its step count are padding.
template <EmissionPolicy E, class Element, class Visit>
void for_each_scored_block(const E& emission, CorpusOf<Element> data, const Visit& visit) {
  using Scalar = typename E::Scalar;
  constexpr Index max_step_count = 256;  // bounds the scratch memory
  Scratch scratch;
  const EmissionScorer<E> scorer{emission, data, scratch};
  for (Index s = 0; s < data.size(); ++s) {
    const Chunk chunk{s, 0, data.corpus.get_length(s)};
    for (Index first = 0; first < chunk.length; first += max_step_count) {
      const Scratch::Scope scope{scratch};
      const Index step_count = std::min(max_step_count, chunk.length - first);
      const Window window{&chunk, 1, 1, first, step_count, round_up(step_count, lane_count<Scalar>)};
      const Block<Scalar> scores = scratch.block<Scalar>(window.row_count, emission.states());
      const auto& x = scorer.get_observations(scorer.score(window, false, scores, scratch));
      visit(s, Span{scorer.get_sequence_starts()}[s] + first, step_count, x, scores, scratch);
    }
  }
}

/// Adds the steps of `data` to `statistics`, weighted by `responsibilities`, except where a state has
/// probability zero. Returns the weighted sum of their scores.
template <LearnableEmission E, class Element>
Total<typename E::Scalar> accumulate_statistics(Block<Total<typename E::Scalar>> statistics,
                                                const E& emission, CorpusOf<Element> data,
                                                const Responsibilities& responsibilities) {
  using Scalar = typename E::Scalar;
  Total<Scalar> sum = 0;
  for_each_scored_block(emission, data,
                        [&](Index s, Index position, Index step_count, const auto& x,
                            Block<const Scalar> scores, Scratch& scratch) {
                          const Block<Scalar> weights = scratch.block<Scalar>(scores.rows(), scores.cols());
                          responsibilities.fill_block(position, step_count,
                                                      data.corpus.get_sequence(s).weight, weights);
                          for (Index j = 0; j < scores.cols(); ++j) {
                            for (Index r = 0; r < step_count; ++r) {
                              if (scores(r, j) > -infinity<Scalar>) {
                                sum += Total<Scalar>{weights(r, j)} * scores(r, j);
                              } else {
                                weights(r, j) = 0;
                              }
                            }
                          }
                          accumulate_rows(emission, x, weights, statistics, scratch);
                        });
  return sum;
}

/// The score of each row of one sequence in each state.
template <EmissionPolicy E>
Matrix<double> compute_scores(const E& emission, const Matrix<double>& rows) {
  Matrix<double> table(rows.rows(), emission.states());
  const Corpus corpus{std::type_identity<typename E::Observation>{}, rows};
  for_each_scored_block(emission, CorpusOf<double>{corpus},
                        [&](Index /*sequence*/, Index position, Index step_count, const auto& /*x*/,
                            const auto& scores, Scratch& /*scratch*/) {
                          for (Index j = 0; j < table.cols(); ++j) {
                            for (Index r = 0; r < step_count; ++r)
                              table(position + r, j) = static_cast<double>(scores(r, j));
                          }
                        });
  return table;
}

/// For each state, the weighted sum of its scores at the steps where `path` is in it.
template <EmissionPolicy E, class Element>
Vector<double> sum_scores_by_state(const E& emission, CorpusOf<Element> data, const int* path) {
  Vector<double> sums = Vector<double>::Zero(emission.states());
  for_each_scored_block(emission, data,
                        [&](Index s, Index position, Index step_count, const auto& /*x*/, const auto& scores,
                            Scratch& /*scratch*/) {
                          for (Index r = 0; r < step_count; ++r) {
                            const int state = path[position + r];
                            sums(state) +=
                                data.corpus.get_sequence(s).weight * static_cast<double>(scores(r, state));
                          }
                        });
  return sums;
}

/// Zero statistics in the shape of `model`.
template <LearnableModel M>
Statistics<M> make_zero_statistics(const M& model) {
  Statistics<M> result;
  result.initial.setZero(model.states());
  result.visits.setZero(model.states());
  model.get_transition_policy().assign_zeros(result.transitions);
  result.layout = model.emission().statistics_layout();
  result.emission.setZero(model.states(), result.layout.columns);
  return result;
}

/// The expectation step for a known `path`. Its log-likelihood is the joint one of `data` and `path`.
template <LearnableModel M, class Element>
  requires ConstantModel<M>
void accumulate_path_statistics(Statistics<M>& result, const M& model, CorpusOf<Element> data,
                                const int* path) {
  result = make_zero_statistics(model);
  result.log_likelihood = accumulate_statistics(result.emission, model.emission(), data, {.path = path});
  for (Index s = 0; s < data.size(); path += data.corpus.get_length(s++)) {
    const double weight = data.corpus.get_sequence(s).weight;
    const Index length = data.corpus.get_length(s);
    for (Index t = 0; t < length; ++t) {
      const Index state = path[t];
      auto log_probability = t == 0 ? model.log_initial()(state)
                                    : model.get_transition_policy().get_log_probability(path[t - 1], state);
      if (log_probability == -infinity<typename M::Scalar>) throw ImpossibleSequence{s, t};
      if (t + 1 == length) log_probability += model.log_final_weights()(state);
      if (log_probability == -infinity<typename M::Scalar>)
        throw ImpossibleSequence{s, t, ImpossibleSequence::Cause::final_weights};
      result.log_likelihood += weight * log_probability;
      (t == 0 ? result.initial(state) : result.transitions.coeffRef(path[t - 1], state)) += weight;
      result.visits(state) += weight;
    }
  }
}

}  // namespace hmmkit::detail

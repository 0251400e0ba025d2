#include "agreement.hpp"

#include <algorithm>
#include <cstddef>
#include <vector>

#include "any_model.hpp"
#include "catch.hpp"
#include "deviation.hpp"
#include "lattice.hpp"
#include "problem.hpp"
#include "reference.hpp"

namespace support {
namespace {

/// Checks that `path` has valid states, and that its reported scores equal the reference's.
void check_score(const Path& path, const Reference& reference, Real limit) {
  REQUIRE(std::ssize(path.states) == reference.data.steps.rows());
  REQUIRE(std::ranges::all_of(
      path.states, [&](int state) { return state >= 0 && state < reference.parameters.states(); }));
  const Vector true_scores = reference.path_log_probabilities(path.states);
  REQUIRE(compute_deviation(path.log_probabilities, true_scores) <= limit);
  REQUIRE(compute_deviation(path.log_probability, true_scores.sum()) <= limit);
}

void check_counts(const Counts& counts, const Reference& reference, const Tolerance& tolerance) {
  const Real unit = tolerance.count_unit;
  const Vector visits = reference.posterior.colwise().sum();
  REQUIRE(compute_deviation(counts.log_likelihood, reference.log_likelihoods.sum()) <= tolerance.logarithm);
  REQUIRE(compute_deviation(counts.initial, reference.initial_counts, unit) <= tolerance.count);
  REQUIRE(compute_deviation(counts.transitions, reference.transition_counts, unit) <= tolerance.count);
  REQUIRE(compute_deviation(counts.visits, visits, unit) <= tolerance.count);
}

/// Recomputes each step's log delta from `trellis.predecessors`.
Matrix compute_implied_delta(const Trellis& trellis, const Reference& reference) {
  Matrix implied = reference.log_delta;
  for (Index sequence = 0; sequence < reference.data.count(); ++sequence) {
    const Index first = reference.data.start(sequence);
    for (Index t = first; t < first + reference.data.length(sequence); ++t) {
      if (t == first) {
        REQUIRE((trellis.predecessors.row(t).array() == -1).all());
        continue;
      }
      for (Index to = 0; to < implied.cols(); ++to) {
        const Index from = trellis.predecessors(t, to);
        implied(t, to) = from == -1 ? -infinity
                                    : reference.log_delta(t - 1, from) + reference.log_transition(from, to) +
                                          reference.log_emission(t, to);
      }
    }
  }
  return implied;
}

void check_posterior_decode(const AnyModel& model, const Reference& reference, const Tolerance& tolerance) {
  const Path path = model.posterior_decode(reference.data);
  check_score(path, reference, tolerance.logarithm);
  Vector path_posterior(reference.posterior.rows());
  for (Index t = 0; t < path_posterior.size(); ++t) {
    path_posterior(t) = reference.posterior(t, path.states[static_cast<std::size_t>(t)]);
  }
  const Vector max_posterior = reference.posterior.rowwise().maxCoeff();
  REQUIRE(compute_deviation(path_posterior, max_posterior) <= 2 * tolerance.probability);
  REQUIRE(compute_deviation(model.path_log_probability(reference.data, path.states),
                            reference.path_log_probabilities(path.states).sum()) <= tolerance.logarithm);
}

}  // namespace

void check_inference(const AnyModel& model, const Reference& reference, const Tolerance& tolerance) {
  const Data& data = reference.data;
  const Real total = reference.log_likelihoods.sum();
  REQUIRE(compute_deviation(model.log_likelihoods(data), reference.log_likelihoods) <= tolerance.logarithm);
  REQUIRE(compute_deviation(model.log_likelihood(data), total) <= tolerance.logarithm);

  const Table posterior = model.posterior(data);
  REQUIRE(compute_deviation(posterior.log_likelihood, total) <= tolerance.logarithm);
  REQUIRE(compute_deviation(posterior.values, reference.posterior) <= tolerance.probability);

  const Path best = model.viterbi(data);
  REQUIRE(compute_deviation(best.log_probabilities, reference.best_log_probabilities) <= tolerance.logarithm);
  check_score(best, reference, tolerance.logarithm);

  check_counts(model.expectation(data), reference, tolerance);
}

void check_tables(const AnyModel& model, const Reference& reference, const Tolerance& tolerance) {
  const Data& data = reference.data;
  const Real total = reference.log_likelihoods.sum();

  const Table forward = model.forward(data);
  REQUIRE(compute_deviation(forward.values, reference.log_alpha) <= tolerance.logarithm);
  REQUIRE(compute_deviation(forward.log_likelihood, total) <= tolerance.logarithm);

  const Table backward = model.backward(data);
  REQUIRE(compute_deviation(backward.values, reference.log_beta) <= tolerance.logarithm);
  REQUIRE(compute_deviation(backward.log_likelihood, total) <= tolerance.logarithm);

  const Table filtered = model.filtered(data);
  REQUIRE(compute_deviation(filtered.values, reference.filtered) <= tolerance.probability);
  Real unweighted_log_likelihood = 0;
  for (Index s = 0; s < data.count(); ++s) {
    if (data.length(s) > 0)
      unweighted_log_likelihood += log_total(reference.log_alpha.row(data.start(s + 1) - 1));
  }
  REQUIRE(compute_deviation(filtered.log_likelihood, unweighted_log_likelihood) <= tolerance.logarithm);

  const Trellis trellis = model.viterbi_trellis(data);
  REQUIRE(compute_deviation(trellis.log_delta, reference.log_delta) <= tolerance.logarithm);
  REQUIRE(compute_deviation(compute_implied_delta(trellis, reference), reference.log_delta) <=
          tolerance.logarithm);

  check_posterior_decode(model, reference, tolerance);
}

void check_pairwise(const AnyModel& model, const Reference& reference, const Tolerance& tolerance) {
  Index step = 0;
  for (const Matrix& pairs : model.pairwise(reference.data)) {
    CAPTURE(step);
    REQUIRE(compute_deviation(pairs, reference.pairwise(step++)) <= tolerance.probability);
  }
}

void check_em_step(const AnyModel& model, const Reference& reference, const Tolerance& tolerance) {
  const Real unit = tolerance.count_unit;
  const Parameters next = model.em_step({reference.data});
  const Parameters expected = reference.em_step();
  REQUIRE(compute_deviation(next.initial, expected.initial, unit) <= tolerance.count);
  REQUIRE(compute_deviation(next.transition, expected.transition, unit) <= tolerance.count);
  REQUIRE(compute_deviation(next.symbol_probabilities, expected.symbol_probabilities, unit) <=
          tolerance.count);
  for (Index state = 0; state < expected.means.rows(); ++state) {
    CAPTURE(state);
    REQUIRE(compute_gaussian_deviation(next, expected, state) <= tolerance.count);
  }
}

}  // namespace support

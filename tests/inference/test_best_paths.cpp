// The k best paths.
#include <hmmkit/hmmkit.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <limits>
#include <set>
#include <vector>

#include "support/catch.hpp"
#include "support/deviation.hpp"
#include "support/lattice_models.hpp"
#include "support/models.hpp"
#include "support/thrown.hpp"
#include "support/tiny_models.hpp"
#include "support/tunings.hpp"

namespace test_best_paths {

using namespace support;
using tiny_models::for_each_tiny_model;
using Dense = hmmkit::DenseTransition<double>;

template <class Scalar>
void check_ranking(const std::vector<hmmkit::Path<Scalar>>& paths, const Lattice& lattice,
                   const std::vector<Real>& expected, Real tolerance) {
  REQUIRE(paths.size() == expected.size());
  std::set<States> distinct;
  Vector reported_scores(paths.size());
  Vector true_scores(paths.size());
  for (const auto& path : paths) {
    reported_scores(std::ssize(distinct)) = path.log_probability;
    true_scores(std::ssize(distinct)) = lattice.score(path.states);
    REQUIRE(distinct.insert(path.states).second);
  }
  CHECK(compute_deviation(reported_scores, make_column(expected)) <= tolerance);
  CHECK(compute_deviation(true_scores, make_column(expected)) <= tolerance);
}

/// The scores of the best paths, by keeping a list of them in every state.
std::vector<Real> compute_best_scores(const Lattice& lattice, std::size_t count) {
  using List = std::vector<Real>;
  const auto merge_lists = [&](const std::vector<List>& lists, const Vector& weights, Real emission_score) {
    List all;
    for (std::size_t i = 0; i < lists.size(); ++i) {
      for (const Real score : lists[i])
        all.push_back(score + weights(static_cast<Index>(i)) + emission_score);
    }
    std::erase(all, -infinity);
    std::ranges::sort(all, std::greater{});
    all.resize(std::min(all.size(), count));
    return all;
  };
  std::vector<List> lists(static_cast<std::size_t>(lattice.states()));
  for (Index j = 0; j < lattice.states(); ++j)
    lists.data()[j] = {lattice.log_initial(j) + lattice.log_emission(0, j)};
  for (Index t = 1; t < lattice.steps(); ++t) {
    std::vector<List> next = lists;
    for (Index j = 0; j < lattice.states(); ++j)
      next.data()[j] = merge_lists(lists, lattice.get_log_transition(t).col(j), lattice.log_emission(t, j));
    lists = next;
  }
  return merge_lists(lists, lattice.log_final, 0);
}

TEST_CASE("best_paths returns the highest-scoring enumerated paths in order") {
  for_each_tiny_model([](const auto& model, const auto& data, const Lattice& lattice, Real tolerance) {
    const auto all = lattice.enumerate_paths();
    for (const std::size_t count : {1U, 2U, 7U, 40U, 600U}) {
      std::vector<Real> expected;
      for (std::size_t k = 0; k < std::min(count, all.size()); ++k)
        expected.push_back(all[k].log_probability);
      const auto paths = hmmkit::best_paths(model, data, static_cast<Index>(count));
      check_ranking(paths, lattice, expected, tolerance);
      CHECK(paths.front().states == hmmkit::viterbi(model, data).states);
    }
  });
}

TEST_CASE("best_paths matches list Viterbi on conformance cases and chunked sequences") {
  for_each_conformance_lattice([](const Lattice& lattice) {
    const auto model = make_constant_model<Dense>(lattice);
    const auto paths = hmmkit::best_paths(model, cast_scores<double>(lattice), 5);
    check_ranking(paths, lattice, compute_best_scores(lattice, 5), 1e-9L);
    CHECK(paths.front().states == hmmkit::viterbi(model, cast_scores<double>(lattice)).states);
  });
  Generator generator{3};
  const Lattice lattice = draw_lattice(generator, 5, 300, Pattern::random_zeros, true);
  const std::vector<int> inputs = make_step_indices(lattice);
  const auto model = make_switched_lattice_model<Dense>(lattice);
  const std::vector<Real> expected = compute_best_scores(lattice, 20);
  for (const Tuning& tuning : make_all_tunings()) {
    INFO(format_tuning(tuning));
    hmmkit::Workspace workspace{tuning};
    const auto data = hmmkit::with_inputs(cast_scores<double>(lattice), inputs);
    check_ranking(hmmkit::best_paths(model, data, 20, {.threads = 1, .workspace = &workspace}), lattice,
                  expected, 1e-11L);
  }
}

TEST_CASE("best_paths handles batches and empty sequences and ties") {
  const DiscreteModel uniform_model{Eigen::Vector2d{0.5, 0.5}, Eigen::MatrixXd::Constant(2, 2, 0.5),
                                    hmmkit::Discrete<double>{Eigen::MatrixXd::Ones(2, 1)}};
  const std::vector<std::vector<int>> data{{0, 0}, {}, std::vector<int>(500)};
  const auto ranked = hmmkit::best_paths(uniform_model, data, 9);
  REQUIRE(ranked.size() == 3);
  CHECK(ranked[0].size() == 4);
  REQUIRE(ranked[1].size() == 1);
  CHECK(ranked[1][0].states.empty());
  REQUIRE(ranked[2].size() == 9);
  CHECK(compute_deviation(ranked[2][8].log_probability, 500 * std::log(0.5L)) <= 1e-13L);
  CHECK(hmmkit::best_paths(uniform_model, data[0], 0).empty());
  CHECK(hmmkit::best_paths(uniform_model, data[0], std::numeric_limits<Index>::max()).size() == 4);
  check_message<hmmkit::InvalidOption>([&] { return hmmkit::best_paths(uniform_model, data, -1); },
                                       {"count is -1"});
}

}  // namespace test_best_paths

// Online Viterbi, against the best path of the full sequence.
#include <hmmkit/hmmkit.hpp>

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include "streaming/lattice_streams.hpp"
#include "support/catch.hpp"
#include "support/deviation.hpp"
#include "support/lattice_models.hpp"
#include "support/models.hpp"

namespace test_online_viterbi {

using namespace support;
using lattice_streams::for_each_model;
using lattice_streams::push_lattice;
using Dense = hmmkit::DenseTransition<double>;

/// Returns the path, and which of its states were forced.
template <class Model>
std::pair<States, std::vector<bool>> decode(const Model& model, const Lattice& lattice, Index size,
                                            std::optional<Index> max_delay, Real tolerance) {
  hmmkit::OnlineViterbi decoder{model, max_delay};
  States path;
  std::vector<bool> forced;
  const auto append_states = [&](const auto& released, Index end) {
    REQUIRE(released.first == std::ssize(path));
    path.insert(path.end(), released.states.begin(), released.states.end());
    forced.resize(path.size() - static_cast<std::size_t>(released.forced), false);
    forced.resize(path.size(), true);
    REQUIRE(end - std::ssize(path) <= max_delay.value_or(end));
  };
  push_lattice(decoder, lattice, size, append_states);
  const auto remainder = decoder.finish();
  append_states(remainder, lattice.steps());
  CHECK(compute_deviation(remainder.log_probability, lattice.compute_best_score()) <= tolerance);
  REQUIRE(std::ssize(path) == lattice.steps());
  return {path, forced};
}

template <class Model>
void check_decoder(const Model& model, const Lattice& lattice, Real tolerance) {
  for (const Index size : {0, 3, 50}) {
    CAPTURE(size);
    const auto [path, unbounded_forced] = decode(model, lattice, size, {}, tolerance);
    CHECK(compute_deviation(lattice.score(path), lattice.compute_best_score()) <= tolerance);
    CHECK(std::ranges::count(unbounded_forced, true) == 0);
    for (const Index max_delay : {0, 2}) {
      auto [bounded, forced] = decode(model, lattice, size, max_delay, tolerance);
      for (std::size_t t = 0; t < path.size(); ++t) bounded[t] = forced[t] ? path[t] : bounded[t];
      CHECK(bounded == path);
    }
  }
}

TEST_CASE("OnlineViterbi returns the best path and flags the states that max_delay forces") {
  for_each_model([](const auto& model, const Lattice& lattice, Real tolerance) {
    check_decoder(model, lattice, tolerance);
  });
  for_each_conformance_lattice(
      [](const Lattice& lattice) { check_decoder(make_constant_model<Dense>(lattice), lattice, 1e-9L); });
}

TEST_CASE("OnlineViterbi releases exactly the common prefix of the survivor paths") {
  for_each_tiny_lattice(false, [](const Lattice& lattice) {
    hmmkit::OnlineViterbi decoder{make_constant_model<Dense>(lattice)};
    push_lattice(decoder, lattice, 0, [&](const auto& released, Index end) {
      std::vector<States> survivors;
      for (const ScoredPath& path : lattice.prefix(end).enumerate_paths()) {
        const auto has_same_last_state = [&](const States& other) {
          return other.back() == path.states.back();
        };
        if (std::ranges::none_of(survivors, has_same_last_state)) survivors.push_back(path.states);
      }
      Index common_prefix_length = end;
      for (const States& other : survivors)
        common_prefix_length =
            std::min(common_prefix_length, std::ranges::mismatch(other, survivors[0]).in1 - other.begin());
      CHECK(released.first + std::ssize(released.states) == common_prefix_length);
    });
  });
}

TEST_CASE("OnlineViterbi defers survivors that never merge until finish or max_delay") {
  const DiscreteModel disconnected{Eigen::Vector2d{0.5, 0.5}, Eigen::MatrixXd::Identity(2, 2),
                                   make_sticky_discrete_model(2).emission()};
  const States symbols{0, 0, 1, 1, 1};
  hmmkit::OnlineViterbi unbounded{disconnected};
  CHECK(unbounded.push_block(symbols).states.empty());
  CHECK(std::ranges::equal(unbounded.finish().states, States(5, 1)));
  hmmkit::OnlineViterbi bounded{disconnected, 1};
  CHECK(bounded.push(0).states.empty());
  const auto first = bounded.push(0);
  CHECK((first.forced == 1 && first.states[0] == 0));
}

}  // namespace test_online_viterbi

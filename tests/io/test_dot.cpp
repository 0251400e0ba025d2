// Models as Graphviz graphs.
#include <hmmkit/hmmkit.hpp>

#include <Eigen/SparseCore>

#include <sstream>
#include <string>
#include <vector>

#include "fixtures/custom_policy.hpp"
#include "fixtures/models.hpp"
#include "support/catch.hpp"
#include "support/models.hpp"
#include "support/thrown.hpp"

namespace test_dot {

using namespace hmmkit;
using Eigen::MatrixXd;
using Eigen::Vector2d;
using fixtures::make_fixture_discrete;
using fixtures::Table;
using support::make_sticky_discrete_model;

TEST_CASE("write_dot prints a probability that underflows as exp of its logarithm") {
  std::ostringstream text;
  write_dot(support::DiscreteModel{from_logs, Vector2d{0, -2000}, MatrixXd{{0, -3000}, {-3000, 0}},
                                   make_sticky_discrete_model(2).emission()},
            text);
  CHECK(text.str().find("exp(-3e+03)") != std::string::npos);
}

TEST_CASE("write_dot writes the nonzero transitions and escapes state names") {
  const Table transition{{0.9999, 0.0001}, {0, 1}};
  const Model model{Table{{1, 0}}, transition, make_fixture_discrete()};
  const auto format_graph = [](const auto& input_model, const DotOptions& options) {
    std::ostringstream stream;
    write_dot(input_model, stream, options);
    return stream.str();
  };
  CHECK(format_graph(model.with_final(Table{{0, 0.5}}), {.names = {"a\"]; \\N\\", "&lt;\nb"}}) ==
        R"(digraph hmm {
  rankdir=LR;
  start [shape=point];
  0 [label="a\"]; \\N\\"];
  1 [label="&amp;lt;\nb\nfinal 0.5", peripheries=2];
  start -> 0 [label="1", penwidth=2];
  0 -> 0 [label="1 - 0.0001", penwidth=2];
  0 -> 1 [label="0.0001", penwidth=0.5];
  1 -> 1 [label="1", penwidth=2];
}
)");
  CHECK(format_graph(model, {.min_probability = 0.01}).find("0 -> 1") == std::string::npos);
  const Eigen::SparseMatrix<double> sparse = transition.sparseView();
  CHECK(format_graph(Model{Table{{1, 0}}, sparse, make_fixture_discrete()}, {}) == format_graph(model, {}));
  const auto format_varying_graph = [&](const auto& varying_transition) {
    return format_graph(Model{Table{{1, 0}}, varying_transition, make_fixture_discrete()}, {});
  };
  CHECK(format_varying_graph(LogitTransition{transition, 1}) == format_graph(model, {}));
  CHECK(format_varying_graph(SwitchedTransition{std::vector{transition, Table{{0, 1}, {1, 0}}}}).ends_with(R"(
  1 -> 1 [label="0: 1", penwidth=2];
  0 -> 1 [label="1: 1", penwidth=2];
  1 -> 0 [label="1: 1", penwidth=2];
}
)"));
  CHECK(format_varying_graph(StepTransition{transition, [&](Index) -> const Table& { return transition; }})
            .ends_with("\n  0 -> 0;\n  0 -> 1;\n  1 -> 1;\n}\n"));
  support::check_message<InvalidOption>([&] { format_graph(model, {.names = {"one"}}); },
                                        {"names has 1", "2 states"});
  support::check_message<InvalidOption>([&] { format_graph(model, {.min_probability = 2}); },
                                        {"min_probability is 2"});
}

}  // namespace test_dot

// Works through the three problems of an HMM on two textbook models, and prints every table on the way.
#include <hmmkit/hmmkit.hpp>

#include <cmath>
#include <cstddef>
#include <iomanip>
#include <iostream>
#include <string>
#include <string_view>
#include <vector>

#include "common/program.hpp"

namespace {

using Model = hmmkit::Model<double, hmmkit::Discrete<double>>;
using Names = std::vector<std::string>;

struct Lesson {
  std::string story;
  Names states;
  Names symbols;
  Model model;
  Names seen;
};

Lesson weather() {
  return {.story = "A friend tells you what she did each day. You cannot see her weather.",
          .states = {"rainy", "sunny"},
          .symbols = {"walk", "shop", "clean"},
          .model = {Eigen::Vector2d{0.6, 0.4}, Eigen::Matrix2d{{0.7, 0.3}, {0.4, 0.6}},
                    hmmkit::Discrete<double>{Eigen::MatrixXd{{0.1, 0.4, 0.5}, {0.6, 0.3, 0.1}}}},
          .seen = {"walk", "shop", "clean"}};
}

Lesson boxes() {
  return {
      .story = "Balls are drawn from three boxes, and put back. You see their colours, but not the boxes.",
      .states = {"box1", "box2", "box3"},
      .symbols = {"red", "white"},
      .model = {Eigen::Vector3d{0.2, 0.4, 0.4},
                Eigen::Matrix3d{{0.5, 0.2, 0.3}, {0.3, 0.5, 0.2}, {0.2, 0.3, 0.5}},
                hmmkit::Discrete<double>{Eigen::MatrixXd{{0.5, 0.5}, {0.4, 0.6}, {0.7, 0.3}}}},
      .seen = {"red", "white", "red"}};
}

void print_table(std::string_view title, const Names& rows, const Names& columns,
                 const Eigen::MatrixXd& table) {
  std::cout << '\n' << title << '\n' << std::setw(8) << "";
  for (const std::string& column : columns) std::cout << std::setw(13) << column;
  for (Eigen::Index row = 0; row < table.rows(); ++row) {
    std::cout << '\n' << std::setw(8) << rows[static_cast<std::size_t>(row)];
    for (const double value : table.row(row)) std::cout << std::setw(13) << value;
  }
  std::cout << '\n';
}

void print_model(const Lesson& lesson, const Model& model) {
  print_table("The first state", {""}, lesson.states, model.initial().transpose());
  print_table("From each state to the next", lesson.states, lesson.states, model.transition());
  print_table("What each state shows", lesson.states, lesson.symbols, model.emission().probabilities());
}

void teach(const Lesson& lesson) {
  const Model& model = lesson.model;
  std::vector<int> seen;
  seen.reserve(lesson.seen.size());
  for (const std::string& name : lesson.seen)
    seen.push_back(examples::choice("an observation", name, lesson.symbols));
  const auto print_logs = [&](std::string_view title, const Eigen::MatrixXd& logs) {
    print_table(title, lesson.seen, lesson.states, logs.unaryExpr([](double log) { return std::exp(log); }));
  };
  std::cout << lesson.story << '\n';
  print_model(lesson, model);

  std::cout << "\n1. Evaluation: how probable is what you saw?\n";
  print_logs("alpha: the probability of the observations so far, and this state",
             hmmkit::forward(model, seen).log_alpha);
  print_logs("beta: the probability of the later observations, given this state",
             hmmkit::backward(model, seen).log_beta);
  std::cout << "\nThe last row of alpha adds up to the answer: "
            << std::exp(hmmkit::log_likelihood(model, seen)) << '\n';

  std::cout << "\n2. Decoding: which states were behind it?\n";
  print_table("gamma: the probability of this state, given all observations", lesson.seen, lesson.states,
              hmmkit::posterior(model, seen).probabilities);
  print_logs("delta: as alpha, but along the best path only", hmmkit::viterbi_trellis(model, seen).log_delta);
  const auto path = hmmkit::viterbi(model, seen);
  std::cout << "\nThe best path is";
  for (const int state : path.states) std::cout << ' ' << lesson.states[static_cast<std::size_t>(state)];
  std::cout << ", with probability " << std::exp(path.log_probability) << '\n';

  std::cout << "\n3. Learning: which model explains it better?\n"
            << "\nOne step of Baum-Welch counts what the model expects to have happened, and normalises.\n";
  const Model learned = hmmkit::maximization(model, hmmkit::expectation(model, seen));
  print_model(lesson, learned);
  std::cout << "\nThe observations now have probability " << std::exp(hmmkit::log_likelihood(learned, seen))
            << '\n';
}

void walk_through(examples::CommandLine command) {
  constexpr std::size_t most_observations = 200;  // the tables hold probabilities, not their logarithms
  const auto arguments = examples::parse(
      command, {.arguments = "weather|boxes [OBSERVATION...]",
                .summary = "Works through evaluation, decoding and learning. You may give up to 200\n"
                           "observations of your own: walk, shop or clean; red or white.",
                .fewest = 1,
                .most = 1 + most_observations});
  Lesson lesson =
      examples::choice("the lesson", arguments[0], {"weather", "boxes"}) == 0 ? weather() : boxes();
  if (arguments.size() > 1) lesson.seen.assign(arguments.begin() + 1, arguments.end());
  teach(lesson);
}

}  // namespace

int main(int argc, const char** argv) { return examples::run(walk_through, argc, argv); }

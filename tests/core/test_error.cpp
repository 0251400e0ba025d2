// The exception hierarchy, and the errors that the algorithms share: invalid options and impossible
// sequences.
#include <hmmkit/hmmkit.hpp>

#include <cstddef>
#include <cstdint>
#include <exception>
#include <random>
#include <string>
#include <type_traits>
#include <vector>

#include "support/catch.hpp"
#include "support/model_parts.hpp"
#include "support/thrown.hpp"

namespace test_error {

using hmmkit::InvalidData;
using hmmkit::InvalidModel;
using model_parts::for_each_conditional_algorithm;
using model_parts::inf;
using model_parts::not_a_number;
using model_parts::Parts;
using support::check_message;

static_assert(std::is_base_of_v<std::exception, hmmkit::Error>);
static_assert(std::is_base_of_v<hmmkit::Error, InvalidModel>);
static_assert(std::is_base_of_v<hmmkit::Error, InvalidData>);
static_assert(std::is_base_of_v<hmmkit::Error, hmmkit::ImpossibleSequence>);

TEST_CASE("an option out of range throws InvalidOption") {
  using hmmkit::InvalidOption;
  const auto model = Parts{}();
  const std::vector<int> data(5);
  std::mt19937 random{1};
  check_message<InvalidOption>([&] { return hmmkit::viterbi(model, data, {.threads = -2}); },
                               {"threads is -2"});
  check_message<InvalidOption>([&] { return hmmkit::baum_welch(model, data, {.max_iterations = -1}); },
                               {"max_iterations is -1"});
  check_message<InvalidOption>([&] { return hmmkit::baum_welch(model, data, {.tolerance = not_a_number}); },
                               {"tolerance"});
  check_message<InvalidOption>([&] { return hmmkit::pairwise(model, data).at(5); }, {"step is 5"});
  check_message<InvalidOption>([&] { return hmmkit::sample(model, -3, random); }, {"length is -3"});
}

TEST_CASE("an impossible sequence scores -inf or throws ImpossibleSequence with its index and step") {
  // State 2 is absorbing here, the only initial state, and never emits symbol 1.
  Parts parts{.initial = Eigen::Vector3d{0.0, 0.0, 1.0}};
  parts.transition.row(2) << 0, 0, 1;
  const std::vector<std::int64_t> lengths{3000, 0, 50'000, 3000};
  const auto check = [&](const auto& model, const std::vector<int>& symbols, std::int64_t sequence,
                         std::int64_t step) {
    const hmmkit::Sequences data{symbols, lengths};
    CHECK(hmmkit::log_likelihood(model, data) == -inf);
    CHECK(hmmkit::forward(model, data).log_likelihood == -inf);
    CHECK(hmmkit::backward(model, data).log_likelihood == -inf);
    for_each_conditional_algorithm(model, data, [&](const auto& call) {
      const auto error = support::capture_exception<hmmkit::ImpossibleSequence>(call);
      CHECK(error.sequence() == sequence);
      CHECK(error.step() == step);
      check_message<hmmkit::ImpossibleSequence>(
          call, {"sequence " + std::to_string(sequence), "step " + std::to_string(step)});
    });
  };
  for (const int step : {0, 1, 31'234, 49'999}) {
    std::vector<int> symbols(56'000, 0);
    symbols[3000 + static_cast<std::size_t>(step)] = symbols[52'999] = symbols[53'001] = 1;
    check(parts(), symbols, 2, step);
  }
  check(parts().with_final(Eigen::Vector3d{1.0, 1.0, 0.0}), std::vector<int>(56'000, 0), 0, 2999);
}

}  // namespace test_error

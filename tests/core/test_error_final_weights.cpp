// `ImpossibleSequence` distinguishes an impossible step from final weights that rule out every path.
#include <hmmkit/hmmkit.hpp>

#include <random>
#include <string_view>
#include <vector>

#include "support/catch.hpp"
#include "support/thrown.hpp"

namespace test_error_final_weights {

using Eigen::MatrixXd;
using Eigen::VectorXd;
using hmmkit::ImpossibleSequence;
using hmmkit::Index;
using Cause = ImpossibleSequence::Cause;

/// Symbol 0 is possible only in state 0, whose final weight is 0. No state emits symbol 2.
auto make_model(const auto& transition) {
  return hmmkit::Model{VectorXd{{1, 0}}, transition, hmmkit::Discrete<double>{MatrixXd{{1, 0, 0}, {0, 1, 0}}}}
      .with_final(VectorXd{{0, 1}});
}

MatrixXd make_transition() { return MatrixXd{{0.6, 0.4}, {0, 1}}; }

void check_error(const auto& call, Index sequence, Index step, Cause cause) {
  const auto error = support::capture_exception<ImpossibleSequence>(call);
  const std::string_view message = error.what();
  CAPTURE(message);
  CHECK(error.sequence() == sequence);
  CHECK(error.step() == step);
  CHECK(error.get_cause() == cause);
  CHECK((message.find("final") != std::string_view::npos) == (cause == Cause::final_weights));
}

TEST_CASE("every call on data names the final weights if and only if they alone rule out every path") {
  const auto model = make_model(make_transition());
  const auto varying = make_model(hmmkit::StepTransition<double>{2, [](Index) { return make_transition(); }});
  std::mt19937_64 engine{1};
  for (const Index length : {1, 2, 4, 3000}) {
    for (const Cause cause : {Cause::final_weights, Cause::step}) {
      CAPTURE(length, cause);
      std::vector<std::vector<int>> data{{0, 1}, std::vector<int>(static_cast<std::size_t>(length), 0)};
      if (cause == Cause::step) data[1].back() = 2;
      const auto check = [&](const auto& call) { check_error(call, 1, length - 1, cause); };
      check([&] { return hmmkit::viterbi(model, data); });
      check([&] { return hmmkit::viterbi_trellis(model, data); });
      check([&] { return hmmkit::best_paths(model, data, 2); });
      check([&] { return hmmkit::posterior(model, data); });
      check([&] { return hmmkit::pairwise(model, data); });
      check([&] { return hmmkit::possible_decode(model, data); });
      check([&] { return hmmkit::sample_paths(model, data, 1, engine); });
      check([&] { return hmmkit::expectation(model, data); });
      check([&] { return hmmkit::gradient(model, data); });
      check([&] { return hmmkit::viterbi(varying, data); });
      check([&] { return hmmkit::posterior(varying, data); });
      if (cause == Cause::final_weights) continue;  // the remaining calls ignore the final weights
      check([&] { return hmmkit::filtered(model, data); });
      check([&] { return hmmkit::forecast(model, data, 1); });
    }
  }
}

TEST_CASE("finish names the final weights but push does not") {
  const auto check_stream = [](auto stream) {
    stream.push_block(std::vector{0, 0, 0, 0});
    check_error([&] { return stream.finish(); }, 0, 3, Cause::final_weights);
    check_error([&] { return stream.push(2); }, 0, 4, Cause::step);
  };
  check_stream(hmmkit::OnlineViterbi{make_model(make_transition())});
  check_stream(hmmkit::FixedLagSmoother{make_model(make_transition()), 2});
}

TEST_CASE("offset_sequence keeps the step and the cause") {
  for (const Cause cause : {Cause::final_weights, Cause::step})
    check_error([&] { throw ImpossibleSequence{2, 7, cause}.offset_sequence(10); }, 12, 7, cause);
}

}  // namespace test_error_final_weights

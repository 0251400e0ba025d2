// Tie-breaking in Viterbi decoding.
#include <algorithm>
#include <vector>

#include "support/agreement.hpp"
#include "support/any_model.hpp"
#include "support/catch.hpp"
#include "support/generator.hpp"
#include "support/problem.hpp"
#include "support/reference.hpp"
#include "support/tuning_checks.hpp"
#include "support/tunings.hpp"

namespace test_viterbi {

using namespace support;
using tuning_checks::get_cyclic_item;
using tuning_checks::max_state_count;

/// State 2k + 1 is an exact copy of state 2k, so that every path ties with many others.
Parameters duplicate_states(const Parameters& base, Index states) {
  std::vector<Index> original;
  Vector fractions(states);
  for (Index state = 0; state < states; ++state) {
    original.push_back(state / 2);
    fractions(state) = (state ^ 1) < states ? 0.5L : 1;
  }
  const auto symbols = Eigen::seqN(0, base.symbol_probabilities.cols());
  return make_discrete_parameters(base.initial(original).cwiseProduct(fractions),
                                  base.transition(original, original) * fractions.asDiagonal(),
                                  base.symbol_probabilities(original, symbols));
}

TEMPLATE_TEST_CASE("viterbi breaks a tie between duplicate states by the lower index", "", float, double) {
  for (Index states = 2; states <= max_state_count; ++states) {
    CAPTURE(states);
    Generator random{states};
    const Parameters parameters = duplicate_states(
        random.draw_model((states + 1) / 2, get_cyclic_item(patterns, states / 2), Family::discrete), states);
    const Reference reference{parameters, random.draw(parameters, {30, 4})};
    const auto model = make_model<TestType>(parameters);
    for (const Tuning& tuning : {Tuning{}, get_cyclic_item(make_all_tunings(), states)}) {
      INFO(format_tuning(tuning));
      model->set_tuning(tuning);
      check_inference(*model, reference, get_rounding_tolerance<TestType>());
      const std::vector<int> path = model->viterbi(reference.data).states;
      REQUIRE(std::ranges::count_if(path, [](int state) { return state % 2 == 1; }) == 0);
    }
  }
}

TEST_CASE("viterbi breaks ties by the self-transition and then by the lowest index") {
  // Only the last symbol distinguishes the states, and every transition is equally likely.
  const Parameters parameters =
      make_discrete_parameters(Vector::Constant(4, 0.25L), Matrix::Constant(4, 4, 0.25L),
                               Matrix{{0.5, 0.25, 0.25}, {0.5, 0.25, 0.25}, {0.5, 0.5, 0}, {0.5, 0.5, 0}});
  std::vector<Real> symbols(40, 0);
  const Data ambiguous = make_series_data(symbols);
  symbols.back() = 1;
  for (const Storage storage : {Storage::dense, Storage::sparse}) {
    const auto model = make_model<double>(parameters, storage);
    for (const Tuning& tuning : make_all_tunings()) {
      INFO(format_tuning(tuning));
      model->set_tuning(tuning);
      CHECK(model->viterbi(ambiguous).states == std::vector<int>(40, 0));
      CHECK(model->viterbi(make_series_data(symbols)).states == std::vector<int>(40, 2));
      CHECK(model->viterbi_trellis(ambiguous).predecessors.row(39) == Eigen::RowVector4i{0, 1, 2, 3});
    }
  }
}

}  // namespace test_viterbi

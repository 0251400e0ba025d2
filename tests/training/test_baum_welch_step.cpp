// One Baum-Welch step, against the reference and on sequences with few transitions.
#include <cmath>
#include <limits>

#include "support/agreement.hpp"
#include "support/any_model.hpp"
#include "support/catch.hpp"
#include "support/deviation.hpp"
#include "support/generator.hpp"
#include "support/problem.hpp"
#include "support/reference.hpp"
#include "support/textbook_models.hpp"
#include "support/tunings.hpp"

namespace test_baum_welch_step {

using namespace support;
using textbook_models::exact;
using textbook_models::make_symmetric_transition;

TEMPLATE_TEST_CASE("The EM update of every family agrees with the reference", "", float, double,
                   long double) {
  for (const Family family : families) {
    for (const Index dimension : {1, 2, 5}) {
      CAPTURE(family, dimension);
      Generator random{dimension};
      const Parameters parameters = random.draw_model(3, Pattern::dense, family, dimension);
      Data data = random.draw(parameters, {250, 0, 1, 90});
      random.drop_steps(data, 0.1L);
      const Reference reference{parameters, data};
      const auto model = make_model<TestType>(parameters);
      for (const Tuning& tuning : make_all_tunings()) {
        INFO(format_tuning(tuning));
        model->set_tuning(tuning);
        check_em_step(*model, reference, get_rounding_tolerance<TestType>());
      }
    }
  }
}

TEMPLATE_TEST_CASE("EM never decreases the likelihood and preserves structural zeros", "", float, double) {
  constexpr Real relative_tolerance = 1000 * Real{std::numeric_limits<TestType>::epsilon()};
  Index seed = 0;
  for (const Family family : families) {
    for (const Pattern pattern : patterns) {
      CAPTURE(family, pattern);
      Generator random{++seed};
      const Parameters true_parameters = random.draw_model(4, Pattern::dense, family, 3);
      Data data = random.draw(true_parameters, {300, 1, 120});
      if (seed % 2 == 0) random.drop_coordinates(data, 0.2L);
      Parameters parameters = random.draw_model(4, pattern, family, 3);
      parameters.symbol_probabilities = true_parameters.symbol_probabilities.colwise().reverse();
      const auto forbidden = (parameters.transition.array() == 0).eval();
      const Storage storage = pattern == Pattern::scattered ? Storage::sparse : Storage::dense;

      // Step by step, as baum_welch could hide a decrease by stopping.
      const Real start = make_model<TestType>(parameters)->log_likelihood(data);
      Real before = start;
      for (int step = 0; step < 15; ++step) {
        CAPTURE(step);
        parameters = make_model<TestType>(parameters, storage)->em_step({data});
        const Real after = make_model<TestType>(parameters, storage)->log_likelihood(data);
        REQUIRE(after >= before - (relative_tolerance * std::abs(before)));
        before = after;
      }
      CHECK(before > start);
      CHECK((!forbidden || parameters.transition.array() == 0).all());
    }
  }
}

TEST_CASE("EM preserves the transition row of a state visited only at the last step") {
  const auto model = make_model<double>(make_discrete_parameters(
      make_column({1, 0}), make_symmetric_transition(0.9L), make_symmetric_transition(1)));
  const Matrix learned = model->em_step({make_series_data({0, 0, 0, 1})}).transition;
  CHECK(compute_deviation(learned, Matrix{{2.0L / 3, 1.0L / 3}, {0.1L, 0.9L}}) <= exact);
}

TEST_CASE("Sequences of one step leave the transitions unchanged") {
  const Matrix transition{{0.875, 0.125}, {0.25, 0.75}};
  const auto model = make_model<double>(
      make_discrete_parameters(make_column({0.5, 0.5}), transition, make_symmetric_transition(1)));
  const Parameters learned = model->baum_welch({make_column({0, 1, 0, 0}), {1, 1, 1, 1}}, 5, 1e-6).parameters;
  CHECK(learned.transition == transition);
  CHECK(compute_deviation(learned.initial, make_column({0.75, 0.25})) <= exact);
}

}  // namespace test_baum_welch_step

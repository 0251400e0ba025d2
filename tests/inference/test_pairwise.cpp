// Pairwise posteriors, against the log-space reference.
#include <cstddef>
#include <vector>

#include "support/agreement.hpp"
#include "support/any_model.hpp"
#include "support/catch.hpp"
#include "support/deviation.hpp"
#include "support/generator.hpp"
#include "support/problem.hpp"
#include "support/reference.hpp"
#include "support/tuning_checks.hpp"

namespace test_pairwise {

using namespace support;
using tuning_checks::get_cyclic_item;

TEMPLATE_TEST_CASE("Pairwise probabilities agree with the reference and sum to the posteriors", "", float,
                   double, long double) {
  constexpr Tolerance tolerance = get_rounding_tolerance<TestType>();
  for (const Index states : {1, 2, 3, 4, 7, 9, 16, 33}) {
    for (const Storage storage : {Storage::dense, Storage::sparse}) {
      CAPTURE(states, storage);
      Generator random{states};
      const Parameters parameters =
          random.draw_model(states, get_cyclic_item(patterns, states), get_cyclic_item(families, states));
      const Reference reference{parameters, random.draw(parameters, {25, 0, 1, 6})};
      const auto model = make_model<TestType>(parameters, storage);
      check_pairwise(*model, reference, tolerance);

      const Matrix posterior = model->posterior(reference.data).values;
      const std::vector<Matrix> pairs = model->pairwise(reference.data);
      for (Index t = 0; t + 1 < reference.data.length(0); ++t) {
        const Matrix& pair = pairs[static_cast<std::size_t>(t)];
        REQUIRE(compute_deviation(pair.rowwise().sum().transpose(), posterior.row(t)) <=
                tolerance.probability);
        REQUIRE(compute_deviation(pair.colwise().sum(), posterior.row(t + 1)) <= tolerance.probability);
      }
    }
  }
}

}  // namespace test_pairwise

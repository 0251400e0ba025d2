// The kernel against the log-space reference, for every state count and for ragged batches.
#include <cstdint>
#include <vector>

#include "support/any_model.hpp"
#include "support/catch.hpp"
#include "support/generator.hpp"
#include "support/problem.hpp"
#include "support/reference.hpp"
#include "support/tuning_checks.hpp"
#include "support/tunings.hpp"

namespace test_solver {

using namespace support;
using tuning_checks::check_tunings;
using tuning_checks::get_cyclic_item;
using tuning_checks::max_state_count;

TEST_CASE("Every state count from 1 to 70 agrees with the reference") {
  for (Index states = 1; states <= max_state_count; ++states) {
    for (const Pattern pattern : patterns) {
      CAPTURE(states, pattern);
      const Index seed = (4 * states) + static_cast<Index>(pattern);
      Generator random{seed};
      const Family family = random.draw_index(2) == 0 ? Family::discrete : get_cyclic_item(families, seed);
      Parameters parameters = random.draw_model(states, pattern, family, 1 + random.draw_index(3));
      if (random.draw_index(3) == 0) {
        parameters.final_weights = 3 * random.draw_stochastic_rows(Matrix::Ones(1, states)).transpose();
      }
      Data data = random.draw(parameters, {2, 0, 20 + random.draw_index(20), 1, 3 + random.draw_index(9), 0});
      random.drop_coordinates(data, 0.1L);
      const Reference reference{parameters, data};

      std::vector<Tuning> tunings = make_unchunked_tunings();
      tunings.push_back(get_cyclic_item(make_all_tunings(), random.draw_index(1000)));
      check_tunings<double>(reference, Storage::dense, tunings);
      check_tunings<float>(reference, Storage::dense, tunings);
      check_tunings<double>(reference, Storage::sparse, {tunings.back()});
      check_tunings<float>(reference, Storage::sparse, {tunings.back()});
    }
  }
}

TEST_CASE("Ragged batches with more sequences than SIMD lanes agree with the reference") {
  for (const Index states : {1, 2, 3, 5, 8, 13}) {
    CAPTURE(states);
    Generator random{states};
    const Parameters parameters =
        random.draw_model(states, get_cyclic_item(patterns, states), get_cyclic_item(families, states));
    std::vector<std::int64_t> lengths(131);
    for (auto& length : lengths) length = random.draw_index(1 + random.draw_index(30));
    lengths.front() = lengths.back() = 0;
    lengths[57] = 300;
    Data data = random.draw(parameters, lengths);
    random.drop_steps(data, 0.1L);
    const Reference reference{parameters, data};
    check_tunings<double>(reference, Storage::dense, make_all_tunings());
    check_tunings<float>(reference, Storage::dense, make_all_tunings());
    check_tunings<long double>(reference, Storage::dense, {{}});
  }
}

}  // namespace test_solver

// Probabilities of every magnitude at once, so that windows fall on both sides of each of the kernel's
// guards.
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <vector>

#include "support/agreement.hpp"
#include "support/any_model.hpp"
#include "support/catch.hpp"
#include "support/deviation.hpp"
#include "support/generator.hpp"
#include "support/problem.hpp"
#include "support/reference.hpp"
#include "support/tunings.hpp"

namespace test_window {

using namespace support;

/// Rows of weights that are ordinary, or with some zeros and some down to the smallest denormal of `Scalar`.
/// Column 0 always is ordinary, so that staying in state 0 explains any data.
template <class Scalar>
Matrix draw_extreme_rows(Index rows, Index cols, Generator& random) {
  const Real max_negative_log =
      -std::log(Real{std::numeric_limits<Scalar>::denorm_min()}) * random.draw_uniform(0, 1);
  const Real extreme_fraction = random.draw_index(2) == 0 ? 0 : random.draw_uniform(0, 1);
  Matrix weights = Matrix::Ones(rows, cols);
  for (Real& weight : weights.rightCols(cols - 1).reshaped()) {
    if (random.draw_uniform(0, 1) >= extreme_fraction) continue;
    weight = random.draw_index(4) == 0 ? 0 : std::exp(-random.draw_uniform(0, max_negative_log));
  }
  return random.draw_stochastic_rows(weights).template cast<Scalar>().template cast<Real>();
}

template <class Scalar>
Reference draw_extreme_problem(Generator& random) {
  const Index states = 2 + random.draw_index(random.draw_index(4) == 0 ? 18 : 5);
  const Vector initial = draw_extreme_rows<Scalar>(1, states, random).transpose();
  const Matrix transition = draw_extreme_rows<Scalar>(states, states, random);
  const bool is_discrete = random.draw_index(3) == 0;
  // Integer values keep the scores exact, for differences up to 3 times the exponent range of `Scalar`.
  const Real max_value =
      std::sqrt(-6 * std::log(Real{std::numeric_limits<Scalar>::min()})) * random.draw_uniform(0, 1);
  const auto draw_value = [&] { return std::round(random.draw_uniform(0, max_value)); };
  Vector means(states);
  for (Real& mean : means) mean = draw_value();
  Matrix table = draw_extreme_rows<Scalar>(states, 4, random);
  table.row(0).setConstant(0.25);
  Parameters parameters = is_discrete ? make_discrete_parameters(initial, transition, table)
                                      : make_univariate_parameters(initial, transition, means);
  parameters.final_weights = draw_extreme_rows<Scalar>(1, states, random).transpose();

  Data data;
  for (Index s = random.draw_index(10); s >= 0; --s)
    data.lengths.push_back(1 + random.draw_index(s == 0 ? 300 : 12));
  data.steps.resize(data.start(data.count()), 1);
  const Real switch_probability = random.draw_uniform(0, 1);
  Real value = 0;
  for (Real& step : data.steps.reshaped()) {
    if (random.draw_uniform(0, 1) < switch_probability)
      value = is_discrete ? static_cast<Real>(random.draw_index(4)) : draw_value();
    step = value;
  }
  return {parameters, data};
}

/// `min_probability` is the smallest value for which the manual guarantees relative precision.
template <class Scalar>
void check_extreme_problems(Real min_probability) {
  const Tolerance tolerance = get_conformance_tolerance<Scalar>();
  const std::vector<Tuning> tunings = make_all_tunings();
  for (Index seed = 0; seed < 400; ++seed) {
    CAPTURE(seed);
    Generator random{seed};
    const Reference reference = draw_extreme_problem<Scalar>(random);
    const auto model = make_model<Scalar>(reference.parameters);
    check_tables(*model, reference, tolerance);
    for (const Tuning& tuning :
         {Tuning{}, tunings[static_cast<std::size_t>(random.draw_index(std::ssize(tunings)))]}) {
      INFO(format_tuning(tuning));
      model->set_tuning(tuning);
      check_inference(*model, reference, tolerance);
      REQUIRE(compute_deviation(model->posterior(reference.data).values, reference.posterior,
                                min_probability) <= tolerance.count);
      REQUIRE(compute_deviation(model->expectation(reference.data).transitions, reference.transition_counts,
                                min_probability) <= tolerance.count);
    }
  }
}

TEST_CASE("Tiny probabilities keep their relative precision in double") {
  check_extreme_problems<double>(1e-290L);
}

TEST_CASE("Tiny probabilities keep their relative precision in float") {
  check_extreme_problems<float>(1e-20L);
}

}  // namespace test_window

// Long chains that mix slowly or never, for which a chunk's warm-up overlap does not converge.
#include <cstdint>
#include <vector>

#include "support/agreement.hpp"
#include "support/any_model.hpp"
#include "support/catch.hpp"
#include "support/generator.hpp"
#include "support/problem.hpp"
#include "support/reference.hpp"
#include "support/tunings.hpp"

namespace test_chunk_boundaries {

using namespace support;

constexpr std::int64_t length = 40'000;
constexpr Index states = 4;

Matrix make_sticky_transition(Real exit_probability) {
  Matrix transition = Matrix::Constant(states, states, exit_probability / (states - 1));
  transition.diagonal().setConstant(1 - exit_probability);
  return transition;
}

/// Adds long runs of missing steps and, to real values, outliers on both sides.
Data add_missing_and_outliers(Data data, Family family, Real outlier, Generator& random) {
  if (family != Family::discrete) {
    for (int k = 0; k < 12; ++k) {
      data.steps(random.draw_index(length), 0) = outlier * random.draw_uniform(1, 2) * (k % 2 == 0 ? 1 : -1);
    }
  }
  data.steps.topRows(150).setConstant(absent);
  data.steps.middleRows(length / 3, length / 8).setConstant(absent);
  data.steps.bottomRows(700).setConstant(absent);
  return data;
}

template <class Scalar>
void check_precision(const Reference& reference) {
  CAPTURE(sizeof(Scalar));
  const auto model = make_model<Scalar>(reference.parameters);
  check_tables(*model, reference, get_conformance_tolerance<Scalar>());
  for (const Tuning& tuning :
       std::vector<Tuning>{{},
                           {.chunk_length = unlimited_chunk_length},
                           {.chunk_length = 11, .overlap = 0},
                           {.chunk_length = 50, .overlap = 20, .lanes = Lanes::many},
                           {.chunk_length = 1500, .overlap = 400, .lanes = Lanes::one}}) {
    INFO(format_tuning(tuning));
    model->set_tuning(tuning);
    check_inference(*model, reference, get_conformance_tolerance<Scalar>());
  }
}

void check_chain(const Vector& initial, const Matrix& transition) {
  Generator random{1};
  const Parameters symbols =
      make_discrete_parameters(initial, transition, random.draw_stochastic_rows(Matrix::Ones(states, 3)));
  const Parameters values =
      make_univariate_parameters(initial, transition, make_column({0, 0.7L, 0.3L, 1.1L}));
  for (const Parameters& parameters : {symbols, values}) {
    CAPTURE(parameters.family);
    {
      INFO("data sampled from the model");
      const Data data = random.draw(parameters, {length});
      const Reference reference{parameters, add_missing_and_outliers(data, parameters.family, 40, random)};
      check_precision<double>(reference);
      check_precision<float>(reference);
    }
    {
      INFO("data from another transition matrix, so that state probabilities underflow and recover");
      Parameters switching = parameters;
      switching.transition = make_sticky_transition(5e-4L);
      const Data data = random.draw(switching, {length});
      check_precision<double>({parameters, add_missing_and_outliers(data, parameters.family, 1000, random)});
    }
  }
}

TEST_CASE("A long periodic chain agrees with the reference") {
  check_chain(make_column({0.1L, 0.2L, 0.3L, 0.4L}),
              Matrix{{0, 0, 0.3L, 0.7L}, {0, 0, 0.6L, 0.4L}, {0.8L, 0.2L, 0, 0}, {0.5, 0.5, 0, 0}});
}

TEST_CASE("A long block-diagonal chain agrees with the reference") {
  check_chain(make_column({0.1L, 0.2L, 0.3L, 0.4L}),
              Matrix{{0.9L, 0.1L, 0, 0}, {0.2L, 0.8L, 0, 0}, {0, 0, 0.7L, 0.3L}, {0, 0, 0.5, 0.5}});
}

TEST_CASE("A long left-to-right chain agrees with the reference") {
  constexpr Real advance = 1e-4L;
  check_chain(make_column({1, 0, 0, 0}), Matrix{{1 - advance, advance, 0, 0},
                                                {0, 1 - advance, advance, 0},
                                                {0, 0, 1 - advance, advance},
                                                {0, 0, 0, 1}});
}

TEST_CASE("A long and very sticky chain agrees with the reference") {
  check_chain(Vector::Constant(states, 0.25L), make_sticky_transition(1e-6L));
}

TEST_CASE("A long rapidly mixing chain agrees with the reference") {
  check_chain(Vector::Constant(states, 0.25L), make_sticky_transition(0.1L));
}

}  // namespace test_chunk_boundaries

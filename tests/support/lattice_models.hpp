// Random and conformance lattices, and library models that read their scores as data.
#pragma once

#include <hmmkit/hmmkit.hpp>

#include <limits>
#include <string>
#include <vector>

#include "agreement.hpp"
#include "catch.hpp"
#include "conformance/case.hpp"
#include "generator.hpp"
#include "lattice.hpp"
#include "reference.hpp"

namespace support {

template <class Scalar>
using Scores = hmmkit::StepMatrix<Scalar>;

/// Logarithms as a dense matrix, or as a sparse one without the zeros.
template <class Transition>
Transition make_transition_from_logs(const Matrix& logs) {
  using Scalar = typename Transition::Scalar;
  typename Transition::Storage stored(logs.rows(), logs.cols());
  for (Index i = 0; i < logs.rows(); ++i) {
    for (Index j = 0; j < logs.cols(); ++j) {
      if (logs(i, j) > -infinity || !hmmkit::detail::is_sparse<decltype(stored)>)
        stored.coeffRef(i, j) = static_cast<Scalar>(logs(i, j));
    }
  }
  return {hmmkit::from_logs, stored};
}

template <class Transition, class Scalar = typename Transition::Scalar>
auto make_lattice_model(const Lattice& lattice, const Transition& transition) {
  using Model = hmmkit::Model<Scalar, hmmkit::Precomputed<Scalar>, Transition>;
  const hmmkit::Precomputed<Scalar> emission{lattice.states()};
  const hmmkit::Vector<Scalar> log_initial = lattice.log_initial.cast<Scalar>();
  const hmmkit::Vector<Scalar> log_final = lattice.log_final.cast<Scalar>();
  if constexpr (hmmkit::ConstantModel<Model>) {
    return Model{hmmkit::from_logs, log_initial, transition.log_probabilities(), emission}.with_final(
        hmmkit::from_logs, log_final);
  } else {
    return Model{hmmkit::from_logs, log_initial, transition, emission}.with_final(hmmkit::from_logs,
                                                                                  log_final);
  }
}

/// For a lattice with one matrix.
template <class Transition>
auto make_constant_model(const Lattice& lattice) {
  return make_lattice_model(lattice, make_transition_from_logs<Transition>(lattice.get_log_transition(0)));
}

/// For a lattice with a matrix for each step, selected by the inputs from `make_step_indices`.
template <class Base>
auto make_switched_lattice_model(const Lattice& lattice) {
  std::vector<Base> matrices;
  matrices.reserve(lattice.log_transitions.size());
  for (const Matrix& logs : lattice.log_transitions)
    matrices.push_back(make_transition_from_logs<Base>(logs));
  return make_lattice_model(lattice, hmmkit::SwitchedTransition<typename Base::Scalar, Base>{matrices});
}

inline std::vector<int> make_step_indices(const Lattice& lattice) {
  std::vector<int> indices(static_cast<std::size_t>(lattice.steps()));
  if (lattice.log_transitions.size() > 1) std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

template <class Scalar>
Scores<Scalar> cast_scores(const Lattice& lattice) {
  return lattice.log_emission.cast<Scalar>();
}

/// A possible sequence. Its log-scores lie within `spread` of 0, and are exactly representable in `float`.
inline Lattice draw_lattice(Generator& generator, Index states, Index steps, Pattern pattern, bool varying,
                            Real spread = 3) {
  for (;;) {
    const Parameters first = generator.draw_model(states, pattern, Family::discrete);
    Lattice lattice{
        apply_log(first.initial), {apply_log(first.transition)}, Matrix(steps, states), Vector(states)};
    for (Index t = 1; varying && t < steps; ++t)
      lattice.log_transitions.push_back(
          apply_log(generator.draw_model(states, pattern, Family::discrete).transition));
    for (Real& score : lattice.log_emission.reshaped())
      score = static_cast<float>(generator.draw_uniform(-spread, spread));
    for (Real& weight : lattice.log_final) weight = generator.draw_uniform(-2, 1);
    if (pattern != Pattern::dense && states > 1) {
      lattice.log_emission(generator.draw_index(steps), generator.draw_index(states)) = -infinity;
      lattice.log_final(generator.draw_index(states)) = -infinity;
    }
    if (lattice.compute_best_score() > -infinity) return lattice;
  }
}

/// Calls `check(lattice)` for enumerable lattices, with zeros and with states that lag by 10^1000.
template <class Check>
void for_each_tiny_lattice(bool varying, const Check& check) {
  Generator generator{varying ? 61 : 62};
  for (const Pattern pattern : patterns) {
    for (const Real spread : {3.0L, 1500.0L}) {
      for (const auto& [states, steps] : {std::pair{1, 3}, {2, 1}, {2, 9}, {3, 6}, {4, 5}, {6, 4}, {19, 3}}) {
        CAPTURE(static_cast<int>(pattern), spread, states, steps);
        check(draw_lattice(generator, states, steps, pattern, varying, spread));
      }
    }
  }
}

/// Calls `check(lattice)` for the first possible sequence of each conformance case, up to a size limit.
template <class Check>
void for_each_conformance_lattice(const Check& check) {
  static const auto lattices = [] {
    std::vector<std::pair<std::string, Lattice>> named;
    for (const conformance::Case& test_case : conformance::get_cases()) {
      const Index states = test_case.parameters.states();
      if (test_case.expected.front().log_likelihood == -infinity ||
          test_case.data.length(0) * states * states > 200'000 || test_case.data.length(0) == 0)
        continue;
      const Reference reference{test_case.parameters, test_case.data.select({0})};
      const Vector& weights = test_case.parameters.final_weights;
      named.emplace_back(test_case.name,
                         Lattice{apply_log(test_case.parameters.initial),
                                 {reference.log_transition},
                                 reference.log_emission.cast<double>().cast<Real>(),
                                 weights.size() > 0 ? Vector{apply_log(weights)} : Vector::Zero(states)});
    }
    return named;
  }();
  REQUIRE(lattices.size() >= 60);
  for (const auto& [name, lattice] : lattices) {
    CAPTURE(name);
    check(lattice);
  }
}

template <class Derived>
Matrix cast_to_real(const Eigen::EigenBase<Derived>& matrix) {
  return Matrix(matrix.derived().template cast<Real>());
}

}  // namespace support

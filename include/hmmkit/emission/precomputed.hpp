// Scores that were computed externally, for example by a neural network.
#pragma once

#include <hmmkit/core/error.hpp>
#include <hmmkit/emission/derivatives.hpp>
#include <hmmkit/emission/fitting_concepts.hpp>

namespace hmmkit {

/// The data are the log-scores themselves: a row per step and a column per state. They need not be
/// normalised, and -infinity makes a state impossible. Training changes only the initial distribution and the
/// transitions.
template <std::floating_point S>
class Precomputed {
 public:
  using Scalar = S;
  using Observation = S;

  explicit Precomputed(Index states) : state_count_{states} {
    if (states < 1) detail::throw_error<InvalidModel>("states is ", states, ", below 1");
  }
  static Precomputed blank(Index states, DataSummary /*columns*/, NoOptions /*options*/) {
    return Precomputed{states};
  }

  [[nodiscard]] Index states() const { return state_count_; }
  [[nodiscard]] Index dimension() const { return state_count_; }
  [[nodiscard]] static Support<S> support(Index /*coordinate*/) { return {.lowest = -detail::infinity<S>}; }

  void score(Observations<S> x, Block<S> scores, Scratch& /*scratch*/) const {
    for (Index j = 0; j < state_count_; ++j) std::copy_n(x.data(j), x.rows(), scores.data(j));
  }

  /// A statistics table needs at least one column, although there are no parameters.
  [[nodiscard]] static StatisticsLayout statistics_layout() { return {1}; }
  static void accumulate(Observations<S> /*x*/, Block<const S> /*weights*/, Block<Total<S>> /*statistics*/,
                         Scratch& /*scratch*/) {}
  [[nodiscard]] Precomputed updated(Block<const Total<S>> /*statistics*/, UpdateReport& /*report*/) const {
    return *this;
  }
  [[nodiscard]] static std::vector<ParameterGroup> parameters(Index /*state*/) { return {{"scores", 0}}; }

  [[nodiscard]] static std::vector<ParameterTable<Total<S>>> parameter_tables() { return {}; }
  [[nodiscard]] Precomputed with_parameters(const std::vector<ParameterTable<Total<S>>>& /*tables*/) const {
    return *this;
  }
  [[nodiscard]] static std::vector<Matrix<Total<S>>> derivatives(Block<const Total<S>> /*statistics*/) {
    return {};
  }
  [[nodiscard]] static Total<S> expected_score(Block<const Total<S>> /*statistics*/) { return 0; }

 private:
  Index state_count_;
};

}  // namespace hmmkit

// Short compiler errors for a type that does not satisfy the emission concepts. A failed concept alone
// is reported at length, and not always by the member at fault.
#pragma once

#include <hmmkit/emission/fitting_concepts.hpp>

namespace hmmkit::detail {

/// Fails a `static_assert` that names the first requirement that `E` lacks. `E` must not be a
/// `FittableEmission`.
template <class E>
constexpr bool diagnose_emission_policy() {
  constexpr bool is_satisfied = std::is_void_v<E>;  // false, but dependent on `E`
  if constexpr (!requires { requires std::floating_point<typename E::Scalar>; }) {
    static_assert(is_satisfied, "the emission policy lacks Scalar, a floating-point type");
  } else if constexpr (!requires {
                         requires std::same_as<typename E::Observation, int> ||
                                      std::same_as<typename E::Observation, typename E::Scalar>;
                       }) {
    static_assert(is_satisfied, "the emission policy lacks Observation, which is int or Scalar");
  } else if constexpr (!std::copyable<E>) {
    static_assert(is_satisfied, "the emission policy cannot be copied and assigned");
  } else if constexpr (!requires(const E& e) { static_cast<Index>(e.states()); }) {
    static_assert(is_satisfied, "the emission policy lacks states() const");
  } else if constexpr (!requires(const E& e) { static_cast<Index>(e.dimension()); }) {
    static_assert(is_satisfied, "the emission policy lacks dimension() const");
  } else if constexpr (!EmissionPolicy<E>) {
    static_assert(is_satisfied, "the emission policy lacks score(Observations, Block, Scratch&) const");
  } else if constexpr (!requires(const E& e) { StatisticsLayout{e.statistics_layout()}; }) {
    static_assert(is_satisfied, "the emission policy lacks statistics_layout() const");
  } else if constexpr (!requires(const E& e, Block<const Total<typename E::Scalar>> sums,
                                 UpdateReport& report) {
                         { e.updated(sums, report) } -> std::same_as<E>;
                       }) {
    static_assert(is_satisfied,
                  "the emission policy lacks updated(Block, UpdateReport&) const, returning itself");
  } else if constexpr (!LearnableEmission<E>) {
    static_assert(is_satisfied,
                  "the emission policy lacks accumulate(Observations, Block, Block, Scratch&) const");
  } else {
    static_assert(is_satisfied,
                  "the emission policy lacks blank(Index, DataSummary, options), which is static");
  }
  return true;
}

/// Replaces such a type in a `Model`, so that the compiler reports only one error.
template <class E>
struct InvalidEmissionPolicy {
  using Scalar = double;
  using Observation = double;

  // Not in the class itself, which clang instantiates even for a deduction guide that it then rejects.
  InvalidEmissionPolicy(const E& /*emission*/) { static_assert(diagnose_emission_policy<E>()); }
  static Index states() { return 0; }
  static Index dimension() { return 0; }
  static void score(Observations<double> /*x*/, Block<double> /*scores*/, Scratch& /*scratch*/) {}
};

}  // namespace hmmkit::detail

// Builds families from their per-state entries in expected.json, and collects their parameter values.
#pragma once

#include <hmmkit/hmmkit.hpp>

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "support/json.hpp"

namespace support {

inline const Json& get_expected_values() {
  static const Json values = read_json(HMMKIT_EXPECTED_FAMILIES);
  return values;
}

template <class S>
hmmkit::Matrix<S> parse_matrix(const Json& rows) {
  return to_matrix(rows).cast<S>();
}

/// The value of `key` in each element of `states`.
template <class Key>
Json collect_field(const Json& states, const Key& key) {
  Json values = Json::array();
  for (const Json& state : states) values.push_back(state.at(key));
  return values;
}

template <class S>
std::vector<hmmkit::Matrix<S>> parse_matrices(const Json& json_matrices) {
  std::vector<hmmkit::Matrix<S>> matrices(json_matrices.size());
  for (std::size_t j = 0; j < json_matrices.size(); ++j) matrices[j] = parse_matrix<S>(json_matrices[j]);
  return matrices;
}

template <class E, template <class...> class Family>
inline constexpr bool is_specialization_of = false;
template <class... Arguments, template <class...> class Family>
inline constexpr bool is_specialization_of<Family<Arguments...>, Family> = true;

template <class E>
E parse_family(const Json& states) {
  using namespace hmmkit;
  using S = typename E::Scalar;
  const auto parse_rows = [&](const char* key) { return parse_matrix<S>(collect_field(states, key)); };
  if constexpr (is_specialization_of<E, Gaussian>) {
    if (states[0].contains("variances")) return E::diagonal(parse_rows("centres"), parse_rows("variances"));
    return E::full(parse_rows("centres"), parse_matrices<S>(collect_field(states, "covariance")));
  } else if constexpr (is_specialization_of<E, Bernoulli>) {
    return E{parse_rows("probabilities")};
  } else if constexpr (is_specialization_of<E, Discrete>) {
    return E{parse_rows("weights")};
  } else if constexpr (is_specialization_of<E, Multinomial>) {
    return E{parse_rows("weights"), 6};
  } else if constexpr (is_specialization_of<E, Poisson> || is_specialization_of<E, Exponential>) {
    return E{parse_rows("means")};
  } else if constexpr (is_specialization_of<E, Gamma> || is_specialization_of<E, NegativeBinomial>) {
    return {parse_rows("means"), parse_rows("shapes")};
  } else if constexpr (is_specialization_of<E, VonMises>) {
    return {parse_rows("centres"), parse_rows("concentrations")};
  } else if constexpr (is_specialization_of<E, LogNormal>) {
    return E{parse_family<Gaussian<S>>(states)};
  } else if constexpr (is_specialization_of<E, StudentT>) {
    return {parse_family<Gaussian<S>>(states), parse_rows("degrees")};
  } else if constexpr (is_specialization_of<E, Autoregressive>) {
    return {parse_matrices<S>(collect_field(states, "coefficients")), parse_family<Gaussian<S>>(states)};
  } else if constexpr (is_specialization_of<E, ZeroInflated>) {
    return {parse_rows("probabilities"),
            parse_family<std::remove_cvref_t<decltype(std::declval<E>().inner())>>(
                collect_field(states, "inner"))};
  } else if constexpr (is_specialization_of<E, Mixture>) {
    using Component = std::remove_cvref_t<decltype(std::declval<E>().components()[0])>;
    return {
        parse_rows("weights"),
        {parse_family<Component>(states[0]["components"]), parse_family<Component>(states[1]["components"])}};
  } else {
    const Json parts = collect_field(states, "parts");
    return E{parse_family<Gamma<S>>(collect_field(parts, 0U)),
             parse_family<Discrete<S>>(collect_field(parts, 1U)),
             parse_family<Autoregressive<S>>(collect_field(parts, 2U))};
  }
}

/// A family's parameters, by the name of their group.
using ParameterValues = std::map<std::string, std::vector<Real>>;

template <class E>
void collect_parameters(const E& emission, ParameterValues& parameter_values,
                        const char* means_group = "means") {
  const auto add_values = [&](const char* name, const auto& matrix) {
    for (Index index = 0; index < matrix.size(); ++index)
      parameter_values[name].push_back(matrix.data()[index]);
  };
  if constexpr (requires { emission.means(); }) add_values(means_group, emission.means());
  if constexpr (requires { emission.rates(); }) add_values("rates", emission.rates());
  if constexpr (requires { emission.shapes(); }) add_values("shapes", emission.shapes());
  if constexpr (requires { emission.probabilities(); }) add_values("probabilities", emission.probabilities());
  if constexpr (requires { emission.concentrations(); })
    add_values("concentrations", emission.concentrations());
  if constexpr (requires { emission.covariance(0); }) {
    for (Index j = 0; j < emission.states(); ++j) add_values("covariances", emission.covariance(j));
  }
  if constexpr (requires { emission.of_logs(); }) collect_parameters(emission.of_logs(), parameter_values);
  if constexpr (requires { emission.core(); }) {
    add_values("degrees_of_freedom", emission.degrees_of_freedom());
    collect_parameters(emission.core(), parameter_values);
  }
  if constexpr (requires { emission.noise(); }) {
    for (const auto& matrix : emission.coefficients()) add_values("coefficients", matrix);
    collect_parameters(emission.noise(), parameter_values, "coefficients");
  }
  if constexpr (requires { emission.inner(); }) {
    add_values("zero_probabilities", emission.zero_probabilities());
    collect_parameters(emission.inner(), parameter_values);
  }
  if constexpr (requires { emission.components(); }) {
    add_values("weights", emission.weights());
    for (const auto& components : emission.components()) collect_parameters(components, parameter_values);
  }
  if constexpr (requires { emission.parts(); })
    std::apply([&](const auto&... part) { (collect_parameters(part, parameter_values), ...); },
               emission.parts());
}

/// A model with the initial distribution and transition matrix that the peer libraries' results assume.
template <class E, class S = typename E::Scalar>
hmmkit::Model<S, E> make_two_state_model(E emission) {
  return {hmmkit::Matrix<S>{{0.25, 0.75}}, hmmkit::Matrix<S>{{0.875, 0.125}, {0.25, 0.75}},
          std::move(emission)};
}

}  // namespace support

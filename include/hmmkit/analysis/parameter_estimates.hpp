// The result types of `standard_errors`.
#pragma once

#include <hmmkit/core/error.hpp>
#include <hmmkit/core/types.hpp>
#include <string>
#include <vector>

namespace hmmkit {

enum class Standing {
  estimated,
  boundary,      ///< The parameter is at or converging to 0, or a probability of 1. Its error is NaN.
  undetermined,  ///< The data have no information about the parameter. Its error is infinite.
  frozen,        ///< Its error is 0.
};

template <class Sum>
struct ParameterEstimate {
  std::string name;  ///< such as "initial(0)", "transition(0, 1)" or "means(1, 0)"
  Sum value = 0;
  Sum error = 0;
  Standing standing = Standing::estimated;
};

template <class Sum>
struct StandardErrors {
  /// The initial distribution, the stored transitions, then each of the emission's tables, all row by row.
  std::vector<ParameterEstimate<Sum>> parameters;
  /// Of `parameters`. Those that are not `estimated` are treated as constants, and have zeros here.
  Matrix<Sum> covariance;

  /// Throws `InvalidOption` if no parameter has this `name`.
  [[nodiscard]] const ParameterEstimate<Sum>& at(const std::string& name) const& {
    for (const ParameterEstimate<Sum>& parameter : parameters) {
      if (parameter.name == name) return parameter;
    }
    detail::throw_error<InvalidOption>("no parameter is named \"", name, "\"; the first name is \"",
                                       parameters.front().name, "\" and the last is \"",
                                       parameters.back().name, "\"");
  }
  [[nodiscard]] ParameterEstimate<Sum> at(const std::string& name) const&& { return at(name); }
};

}  // namespace hmmkit

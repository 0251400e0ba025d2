// Accessors and pushes return references and views on an lvalue, and owning values on a temporary.
#include <hmmkit/hmmkit.hpp>

#include <algorithm>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "support/catch.hpp"

namespace test_model_temporaries {

using Eigen::MatrixXd;
using Eigen::VectorXd;
using Discrete = hmmkit::Discrete<double>;
using DenseModel = hmmkit::Model<double, Discrete>;
using Switched = hmmkit::SwitchedTransition<double>;
using SwitchedModel = hmmkit::Model<double, Discrete, Switched>;
using Filter = hmmkit::Filter<DenseModel>;

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a type and a member call
#define HMMKIT_CHECK_ACCESSOR(Type, call)                                           \
  static_assert(std::is_lvalue_reference_v<decltype(std::declval<Type&>().call)> && \
                std::is_object_v<decltype(std::declval<Type>().call)> &&            \
                std::is_object_v<decltype(std::declval<const Type>().call)>)
// NOLINTEND(bugprone-macro-parentheses)
HMMKIT_CHECK_ACCESSOR(DenseModel, initial());
HMMKIT_CHECK_ACCESSOR(DenseModel, log_initial());
HMMKIT_CHECK_ACCESSOR(DenseModel, transition());
HMMKIT_CHECK_ACCESSOR(DenseModel, log_transition());
HMMKIT_CHECK_ACCESSOR(DenseModel, get_transition_policy());
HMMKIT_CHECK_ACCESSOR(DenseModel, emission());
HMMKIT_CHECK_ACCESSOR(DenseModel, final_weights());
HMMKIT_CHECK_ACCESSOR(DenseModel, log_final_weights());
HMMKIT_CHECK_ACCESSOR(SwitchedModel, transition());
HMMKIT_CHECK_ACCESSOR(hmmkit::DenseTransition<double>, probabilities());
HMMKIT_CHECK_ACCESSOR(hmmkit::DenseTransition<double>, log_probabilities());
HMMKIT_CHECK_ACCESSOR(hmmkit::SparseTransition<double>, probabilities());
HMMKIT_CHECK_ACCESSOR(hmmkit::SparseTransition<double>, log_probabilities());
HMMKIT_CHECK_ACCESSOR(Switched, at(0));
HMMKIT_CHECK_ACCESSOR(Switched, get_matrices());
HMMKIT_CHECK_ACCESSOR(hmmkit::LogitTransition<double>, base());
HMMKIT_CHECK_ACCESSOR(hmmkit::LogitTransition<double>, get_coefficients());
HMMKIT_CHECK_ACCESSOR(Filter, model());
HMMKIT_CHECK_ACCESSOR(Filter, probabilities());
HMMKIT_CHECK_ACCESSOR(hmmkit::FixedLagSmoother<DenseModel>, model());
HMMKIT_CHECK_ACCESSOR(hmmkit::OnlineViterbi<DenseModel>, model());
#undef HMMKIT_CHECK_ACCESSOR
static_assert(std::same_as<decltype(std::declval<Filter&>().recent()), std::span<const int>>);
static_assert(std::same_as<decltype(std::declval<Filter>().recent()), std::vector<int>>);

DenseModel make_model() {
  return {VectorXd{{0.6, 0.4}}, MatrixXd{{0.7, 0.3}, {0.4, 0.6}}, Discrete{MatrixXd{{0.9, 0.1}, {0.2, 0.8}}}};
}

SwitchedModel make_switched_model() {
  return {make_model().initial(), Switched{std::vector{make_model().transition()}}, make_model().emission()};
}

/// Checks that `call` gives a view for an lvalue `stream`, and the same numbers in owned memory for a copy
/// that is destroyed before they are read.
template <class Stream>
void check_owned_result(Stream stream, const auto& call) {
  const auto owned = call(Stream{stream});
  const auto view = call(stream);
  static_assert(!std::is_trivially_destructible_v<decltype(owned)> &&
                std::is_trivially_destructible_v<decltype(view)>);
  if constexpr (requires { view.first; }) CHECK(owned.first == view.first);
  if constexpr (requires { view.log_densities; })
    CHECK(std::ranges::equal(owned.log_densities, view.log_densities));
  if constexpr (requires { view.states; }) {
    CHECK(std::ranges::equal(owned.states, view.states));
    CHECK(owned.forced == view.forced);
    CHECK(owned.log_probability == view.log_probability);
  } else {
    REQUIRE(owned.probabilities.rows() > 0);
    CHECK(owned.probabilities == view.probabilities);
  }
}

TEST_CASE("a push or finish on a temporary stream returns a result that owns its memory") {
  const std::vector symbols{0, 1, 1, 0, 1};
  const auto push_block = [&]<class Stream>(Stream&& stream) {
    return std::forward<Stream>(stream).push_block(symbols);
  };
  check_owned_result(Filter{make_model()}, push_block);
  const auto check_calls = [&](auto constant, auto switched) {
    constant.push_block(symbols);
    switched.push_block(hmmkit::with_inputs(symbols, std::span<const int>{std::vector(5, 0)}));
    check_owned_result(constant, push_block);
    check_owned_result(constant,
                       []<class Stream>(Stream&& stream) { return std::forward<Stream>(stream).push(1); });
    check_owned_result(constant,
                       []<class Stream>(Stream&& stream) { return std::forward<Stream>(stream).finish(); });
    check_owned_result(switched,
                       []<class Stream>(Stream&& stream) { return std::forward<Stream>(stream).push(1, 0); });
  };
  check_calls(hmmkit::FixedLagSmoother{make_model(), 2}, hmmkit::FixedLagSmoother{make_switched_model(), 2});
  check_calls(hmmkit::OnlineViterbi{make_model(), 1}, hmmkit::OnlineViterbi{make_switched_model(), 1});
}

TEST_CASE("a reference bound to an accessor of a temporary model stays valid") {
  const auto& transition = make_switched_model().transition().at(0);
  const auto& probabilities = Filter{make_model()}.probabilities();
  CHECK(transition == MatrixXd{{0.7, 0.3}, {0.4, 0.6}});
  CHECK(probabilities == VectorXd{{0.6, 0.4}});
}

}  // namespace test_model_temporaries

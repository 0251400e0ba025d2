// `Sequences`: the lifetime of its arguments, its layouts, invalid lengths and empty sequences.
#include <hmmkit/hmmkit.hpp>

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <utility>
#include <vector>

#include "support/catch.hpp"
#include "support/deviation.hpp"
#include "support/input_comparison.hpp"
#include "support/model_parts.hpp"
#include "support/models.hpp"
#include "support/thrown.hpp"

namespace test_sequences {

using Eigen::MatrixXd;
using hmmkit::InvalidData;
using input_comparison::check_same_results;
using input_comparison::make_linear_pmf_model;
using model_parts::Parts;
using support::check_message;
using support::compute_deviation;
using Discrete = hmmkit::Discrete<double>;
using RowMajor = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Lengths = std::vector<std::int64_t>;

template <class Data, class Sizes>
concept Viewable = requires { hmmkit::Sequences{std::declval<Data>(), std::declval<Sizes>()}; };

TEST_CASE("Sequences rejects lengths that do not sum to the step count") {
  const std::vector<int> symbols(17);
  const auto score = [&](const std::vector<std::int64_t>& lengths) {
    return [&, lengths] { return hmmkit::log_likelihood(Parts{}(), hmmkit::Sequences{symbols, lengths}); };
  };
  check_message<InvalidData>(score({10, 6}), {"lengths", "16", "17"});
  check_message<InvalidData>(score({10, 13}), {"lengths", "23", "17"});
  check_message<InvalidData>(score({10, 10, -3}), {"lengths[2] is -3"});
  constexpr std::int64_t largest = std::numeric_limits<std::int64_t>::max();
  check_message<InvalidData>(score({largest, largest, 19}), {"lengths"});  // 17 after integer overflow
}

TEST_CASE("an empty sequence has likelihood 1 and empty results but cannot be fitted") {
  const auto model = Parts{}().with_final(Eigen::Vector3d{0.5, 0.25, 0.0});
  const auto check = [&](const auto& data) {
    CHECK(hmmkit::log_likelihood(model, data) == 0);
    CHECK(hmmkit::forward(model, data).log_alpha.rows() == 0);
    CHECK(hmmkit::backward(model, data).log_beta.rows() == 0);
    CHECK(hmmkit::filtered(model, data).probabilities.rows() == 0);
    CHECK(hmmkit::posterior(model, data).probabilities.rows() == 0);
    CHECK(hmmkit::viterbi_trellis(model, data).log_delta.rows() == 0);
    CHECK(hmmkit::viterbi(model, data).states.empty());
    CHECK(hmmkit::viterbi(model, data).log_probability == 0);
    CHECK(hmmkit::posterior_decode(model, data).states.empty());
    CHECK(hmmkit::expectation(model, data).visits.isZero(0));
    CHECK_THROWS_AS(hmmkit::baum_welch(model, data), InvalidData);
    CHECK_THROWS_AS(hmmkit::fit<Discrete>(data, {.states = 2}), InvalidData);
  };
  const std::vector<int> no_symbols;
  check(no_symbols);
  for (const auto& lengths : {std::vector<std::int64_t>{}, {0, 0}}) {
    check(hmmkit::Sequences{no_symbols, lengths});
  }
}

// `Sequences` accepts lvalues and views, and rejects owning temporaries.
static_assert(Viewable<const std::vector<int>&, const Lengths&>);
static_assert(Viewable<std::vector<int>&, Lengths&>);
static_assert(Viewable<std::span<const int>, std::span<const std::int64_t>>);
static_assert(Viewable<MatrixXd&, Lengths&>);
static_assert(Viewable<Eigen::Map<const MatrixXd>, Lengths&>);
static_assert(Viewable<Eigen::Block<MatrixXd>, Lengths&>);
static_assert(!Viewable<std::vector<int>, const Lengths&>);
static_assert(!Viewable<const std::vector<int>, const Lengths&>);
static_assert(!Viewable<std::array<int, 3>, const Lengths&>);
static_assert(!Viewable<const std::vector<int>&, Lengths>);
static_assert(!Viewable<MatrixXd, Lengths&>);
static_assert(!Viewable<const MatrixXd, Lengths&>);

TEST_CASE("concatenated and separately stored sequences give the same results") {
  const Lengths lengths{40, 0, 1, 59};
  const auto discrete = support::make_sticky_discrete_model(3);
  const std::vector<int> symbols = support::draw_symbols(discrete, 100);
  const auto gaussian = support::make_sticky_gaussian_model(3);
  const MatrixXd values = support::draw(gaussian, 100);

  std::vector<std::vector<int>> vectors;
  std::vector<std::span<const int>> spans;
  std::vector<MatrixXd> matrices;
  std::vector<double> individual;
  std::int64_t start = 0;
  for (const std::int64_t length : lengths) {
    spans.emplace_back(symbols.begin() + start, symbols.begin() + start + length);
    vectors.emplace_back(spans.back().begin(), spans.back().end());
    matrices.emplace_back(values.middleRows(start, length));
    individual.push_back(hmmkit::log_likelihood(gaussian, matrices.back()));
    start += length;
  }

  const hmmkit::Sequences joined_symbols{symbols, lengths};
  check_same_results(discrete, vectors, joined_symbols);
  check_same_results(discrete, spans, joined_symbols);
  check_same_results(discrete, hmmkit::Sequences{std::span{symbols}, std::span{lengths}}, joined_symbols);

  const hmmkit::Sequences joined_values{values, lengths};
  const RowMajor row_major = values;
  check_same_results(gaussian, matrices, joined_values);
  check_same_results(gaussian, hmmkit::Sequences{row_major.topRows(100), lengths}, joined_values);
  const std::vector<double> batched = hmmkit::log_likelihoods(gaussian, joined_values);
  REQUIRE(batched.size() == individual.size());
  for (std::size_t s = 0; s < individual.size(); ++s)
    CHECK(compute_deviation(batched[s], individual[s]) <= 1e-13L);
}

TEST_CASE("Sequences is a view that reflects later changes to the data") {
  std::vector<int> symbols{0, 0};
  const Lengths lengths{1, 1};
  const hmmkit::Sequences view{symbols, lengths};
  symbols[1] = 3;
  CHECK(compute_deviation(hmmkit::log_likelihood(make_linear_pmf_model(4), view), std::log(0.1L * 0.4L)) <=
        1e-15L);
}

}  // namespace test_sequences

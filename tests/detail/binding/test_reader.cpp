// Every element type and memory layout of the data gives the same results.
#include <hmmkit/hmmkit.hpp>

#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/catch.hpp"
#include "support/deviation.hpp"
#include "support/input_comparison.hpp"
#include "support/models.hpp"
#include "support/thrown.hpp"

namespace test_reader {

using Eigen::MatrixXd;
using hmmkit::InvalidData;
using input_comparison::check_same_results;
using input_comparison::make_linear_pmf_model;
using support::check_message;
using support::compute_deviation;
using support::make_sticky_discrete_model;
using RowMajor = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Symbols = std::vector<int>;

const Symbols symbols{0, 1, 3};

TEMPLATE_TEST_CASE("Symbols may have any integer type", "", char, signed char, unsigned char, short,
                   unsigned short, int, unsigned, long, unsigned long, long long, unsigned long long, char8_t,
                   char16_t, char32_t) {
  const auto model = support::make_sticky_discrete_model(3);
  const std::vector<int> baseline{0, 3, hmmkit::missing, 1, 1, 2, 0, hmmkit::missing};
  constexpr TestType missing_symbol = hmmkit::missing_as<TestType>;
  static_assert(missing_symbol == static_cast<TestType>(-1));
  check_same_results(model, std::vector<TestType>{0, 3, missing_symbol, 1, 1, 2, 0, missing_symbol},
                     baseline);
}

TEST_CASE("an out-of-range symbol is rejected instead of truncated to its low bits") {
  const auto model = support::make_sticky_discrete_model(3);
  const auto check = [&](auto symbol) {
    const std::vector<decltype(symbol)> symbols{0, symbol};
    support::check_message<hmmkit::InvalidData>([&] { return hmmkit::log_likelihood(model, symbols); },
                                                {"step 1", std::to_string(symbol)});
  };
  check(std::int64_t{0x1'0000'0001});
  check(std::int64_t{0xFFFF'FFFF});
  check(std::numeric_limits<std::int64_t>::min());
  check(std::uint64_t{0x8000'0000'0000'0002});
  check(std::numeric_limits<std::uint64_t>::max() - 1);
  check(std::uint32_t{0x8000'0001});
  check(std::uint16_t{0x00FF});
  check(std::int8_t{-2});
}

TEST_CASE("The largest unsigned value is missing unless the alphabet includes it") {
  const std::vector<std::uint8_t> bytes{255};
  CHECK(compute_deviation(hmmkit::log_likelihood(make_linear_pmf_model(255), bytes), 0) <= 1e-15L);
  CHECK(compute_deviation(hmmkit::log_likelihood(make_linear_pmf_model(256), bytes), std::log(2.0L / 257)) <=
        1e-14L);
  const std::vector<std::int8_t> signed_bytes{hmmkit::missing};
  CHECK(compute_deviation(hmmkit::log_likelihood(make_linear_pmf_model(256), signed_bytes), 0) <= 1e-15L);
}

TEST_CASE("std::string and std::string_view are read as unsigned bytes") {
  const std::string text = "a\xC8\xFF";
  const std::vector<int> codes{97, 200, 255};
  check_same_results(make_linear_pmf_model(256), text, codes);
  check_same_results(make_linear_pmf_model(256), std::string_view{text}, codes);
}

TEST_CASE("symbols are read from containers and Eigen maps and blocks") {
  const auto model = support::make_sticky_discrete_model(3);
  const std::vector<int> baseline = support::draw_symbols(model, 300);
  const Eigen::Map<const Eigen::VectorXi> map{baseline.data(), 300};
  Eigen::Matrix<int, Eigen::Dynamic, 3, Eigen::RowMajor> table(300, 3);
  table.setConstant(99).col(1) = map;
  check_same_results(model, std::span{baseline}, baseline);
  check_same_results(model, map, baseline);
  check_same_results(model, Eigen::VectorXi{map}, baseline);
  check_same_results(model, table.col(1), baseline);
  check_same_results(model, std::array{0, 3, 1}, std::vector{0, 3, 1});
}

TEST_CASE("real values are read from matrices and maps and blocks in either storage order") {
  const auto model = support::make_sticky_gaussian_model(3);
  MatrixXd baseline = support::draw(model, 300);
  baseline(17, 1) = baseline(40, 0) = baseline(40, 1) = std::nan("");
  const RowMajor row_major = baseline;
  check_same_results(model, row_major, baseline);
  check_same_results(model, Eigen::Map<const MatrixXd>{baseline.data(), 300, 2}, baseline);
  check_same_results(model, Eigen::Map<const RowMajor>{row_major.data(), 300, 2}, baseline);
  check_same_results(model, Eigen::MatrixX2d{baseline}, baseline);

  // Any value read outside the block would be rejected.
  MatrixXd padded = MatrixXd::Constant(310, 5, HUGE_VAL);
  padded.block(4, 1, 300, 2) = baseline;
  const RowMajor padded_row_major = padded;
  const MatrixXd transposed = baseline.transpose();
  check_same_results(model, padded.block(4, 1, 300, 2), baseline);
  check_same_results(model, padded_row_major.block(4, 1, 300, 2), baseline);
  check_same_results(model, transposed.transpose(), baseline);
  check_same_results(model, padded(Eigen::seqN(4, 150, Eigen::fix<1>), Eigen::seqN(1, 2)),
                     MatrixXd{baseline.topRows(150)});
  const Eigen::Map<const RowMajor, 0, Eigen::OuterStride<>> every_other{row_major.data(), 150, 2,
                                                                        Eigen::OuterStride<>{4}};
  check_same_results(model, every_other, MatrixXd{every_other});
}

TEST_CASE("a vector of reals is read as a univariate sequence") {
  const auto model = support::make_sticky_model(
      2, hmmkit::Gaussian<double>::diagonal(MatrixXd{{0.0}, {2.0}}, MatrixXd{{1.0}, {0.5}}));
  const MatrixXd baseline = support::draw(model, 300);
  const std::vector<double> values(baseline.reshaped().begin(), baseline.reshaped().end());
  const RowMajor duplicated = baseline.replicate(1, 2);
  check_same_results(model, values, baseline);
  check_same_results(model, std::span{values}, baseline);
  check_same_results(model, Eigen::VectorXd{baseline}, baseline);
  check_same_results(model, duplicated.col(1), baseline);
}

TEST_CASE("a char is an unsigned symbol") {
  const auto model = make_sticky_discrete_model(2);
  CHECK(log_likelihood(model, std::string{0, 1, 3}) == log_likelihood(model, symbols));
  check_message<InvalidData>([&] { return log_likelihood(model, std::string{"\xC8"}); }, {"is 200"});
}

}  // namespace test_reader

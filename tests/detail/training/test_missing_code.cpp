// The missing-value codes of small unsigned types.
#include <hmmkit/hmmkit.hpp>

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "support/catch.hpp"
#include "support/regimes.hpp"
#include "support/symbol_data.hpp"
#include "support/thrown.hpp"

namespace test_missing_code {

using namespace support;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using hmmkit::choose_states;
using hmmkit::fit;
using hmmkit::InvalidData;
using symbol_data::generate_symbols;
using Discrete = hmmkit::Discrete<double>;
using Bytes = std::vector<std::uint8_t>;

template <class Element>
std::vector<Element> generate_with_missing(const VectorXd& symbols) {
  std::vector<Element> data;
  for (const double symbol : VectorXd{generate_symbols(1, symbols)})
    data.push_back(static_cast<Element>(symbol));
  std::fill_n(data.begin() + 300, 250, hmmkit::missing_as<Element>);
  return data;
}

TEMPLATE_TEST_CASE("missing_as is missing if the other symbols are far below it", "", std::uint8_t,
                   std::uint16_t) {
  const auto data = generate_with_missing<TestType>(VectorXd{{0, 1, 2, 3}});
  const auto fitted = fit<Discrete>(data, {.states = 2});
  CHECK(fitted.model.emission().symbols() == 4);
  CHECK(fitted.steps == 500);
  CHECK(fit<Discrete>(data, {.states = 1, .emission = {.symbols = 10}}).steps == 500);
  CHECK(hmmkit::baum_welch(fitted.model, data).steps == 500);
}

TEST_CASE("255 is a symbol if the other bytes span their range or the alphabet includes it") {
  RegimeGenerator random{1};
  Bytes bytes(4000);
  for (std::uint8_t& byte : bytes) byte = static_cast<std::uint8_t>(random.draw_index(256));
  CHECK(fit<Discrete>(bytes, {.states = 1}).steps == 4000);
  CHECK(fit<Discrete>(Bytes{0, 85, 170, 255}, {.states = 1}).steps == 4);
  CHECK(fit<Discrete>(Bytes{0, 1, 2, 255}, {.states = 1, .emission = {.symbols = 256}}).steps == 4);
}

TEST_CASE("An ambiguous 255 is rejected unless the option symbols is set") {
  for (const Bytes& bytes : {Bytes{0, 255, 0, 255}, Bytes{0, 128, 255, 255}}) {
    check_message<InvalidData>([&] { return fit<Discrete>(bytes, {.states = 1}); },
                               {"255", "symbols to 256"});
    CHECK(fit<Discrete>(bytes, {.states = 1, .emission = {.symbols = 256}}).steps == 4);
    CHECK(fit<Discrete>(bytes, {.states = 1, .emission = {.symbols = 200}}).steps == 2);
  }
}

TEST_CASE("Counts equal to the missing_as of a small type are rejected unless other counts are close") {
  using Poisson = hmmkit::Poisson<double>;
  const Bytes with_missing = generate_with_missing<std::uint8_t>(VectorXd{{3, 15, 18, 6}});
  check_message<InvalidData>([&] { return fit<Poisson>(with_missing, {.states = 2}); },
                             {"255", "hmmkit::missing"});
  const auto fitted = fit<Poisson>(Bytes{245, 250, 255}, {.states = 1, .smoothing = 0});
  CHECK(fitted.model.emission().rates()(0, 0) == 250);
  CHECK_THROWS_AS(hmmkit::baum_welch(fitted.model, with_missing), InvalidData);
}

TEST_CASE("The missing_as check uses the counts of all batches and of the held-out data") {
  using Poisson = hmmkit::Poisson<double>;
  const auto start = fit<Poisson>(Bytes{100, 110}, {.states = 1}).model;
  CHECK(hmmkit::baum_welch_batches(start, std::vector{Bytes{90, 255, 110}, Bytes{250}}).steps == 4);
  CHECK_THROWS_AS(hmmkit::baum_welch_batches(start, std::vector{Bytes{90, 255, 110}, Bytes{80}}),
                  InvalidData);
  CHECK_THROWS_AS(choose_states<Poisson>(Bytes{3, 4, 5}, Bytes{4, 255}, {1, 1}), InvalidData);
  CHECK_THROWS_AS(choose_states<Discrete>(Bytes{0, 0}, Bytes{0, 255}, {1, 1}), InvalidData);
  CHECK(choose_states<Discrete>(Bytes{0, 1, 2}, Bytes{0, 255}, {1, 1}).best().model.emission().symbols() ==
        3);
}

TEST_CASE("supervised rejects a large label that leaves most states unused") {
  const MatrixXd data = VectorXd{{0, 1, 1}};
  check_message<InvalidData>([&] { return hmmkit::supervised<Discrete>(data, std::vector{0, 1, 3000}); },
                             {"3000", "states"});
  CHECK(hmmkit::supervised<Discrete>(data, std::string{"BME"}).model.states() == 'M' + 1);
}

}  // namespace test_missing_code

// A product of families, fitted to real animal tracks.
#include <hmmkit/hmmkit.hpp>

#include <cmath>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <map>
#include <numbers>
#include <string>
#include <string_view>
#include <vector>

#include "emission/direct_policy.hpp"
#include "emission/family_json.hpp"
#include "support/catch.hpp"
#include "support/deviation.hpp"

namespace test_product {

using namespace hmmkit;
using direct_policy::make_column_matrix;
using support::compute_deviation;
using support::Json;
using Table = hmmkit::Matrix<double>;

std::vector<Table> read_elk_tracks(const std::filesystem::path& path) {
  std::ifstream file{path};
  std::map<std::string, Json> rows;
  std::string animal;
  std::string step;
  std::string angle;
  std::string remainder;
  std::getline(file, remainder);
  while (std::getline(file, animal, ',') && std::getline(file, step, ',') && std::getline(file, angle, ',') &&
         std::getline(file, remainder)) {
    rows[animal].push_back(Json::array({std::stod(step), std::stod(angle)}));
  }
  std::vector<Table> tracks;
  tracks.reserve(rows.size());
  for (const auto& [name, track] : rows) tracks.push_back(support::parse_matrix<double>(track));
  return tracks;
}

TEST_CASE("fit with default options reaches the maximum likelihood on the elk step lengths and angles") {
  if (std::string_view{HMMKIT_REAL_DATA}.empty()) HMMKIT_SKIP("HMMKIT_REAL_DATA is not set");
  const std::vector<Table> tracks = read_elk_tracks(std::filesystem::path{HMMKIT_REAL_DATA} / "elk.csv");
  using Movement = Product<ZeroInflated<Gamma<double>>, VonMises<double>>;
  const Movement reference_emission{
      {make_column_matrix({0.002, 0.001}), {make_column_matrix({0.4, 3}), make_column_matrix({1, 0.5625})}},
      {make_column_matrix({std::numbers::pi, 0}), make_column_matrix({0.6, 0.2})}};
  const Model model{make_column_matrix({0.3, 0.7}), Table{{0.9, 0.1}, {0.2, 0.8}}, reference_emission};
  CHECK(std::abs(log_likelihood(model, tracks) + 1897.658094) < 1e-6);
  for (std::uint64_t seed = 0; seed < 3; ++seed) {
    const auto fitted = fit<Movement>(tracks, {.states = 2, .seed = seed});
    CHECK(std::abs(fitted.log_likelihood + 1892.974453) < 4e-5);
    CHECK(compute_deviation(fitted.model.emission().part<0>().inner().means(),
                            make_column_matrix({0.3738, 3.2475})) <= 1e-3L);
  }
}

}  // namespace test_product

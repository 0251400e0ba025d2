// The C++ side of the model exchange in tests/hmmlearn/check.py.
#include <hmmkit/hmmkit.hpp>
#include <hmmkit/json.hpp>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <type_traits>

#include "fixtures/custom_policy.hpp"
#include "fixtures/models.hpp"
#include "support/catch.hpp"
#include "support/json.hpp"

namespace test_json_hmmlearn {

using namespace hmmkit;
using fixtures::Table;

TEST_CASE("load and baum_welch and save process the models of tests/hmmlearn/check.py", "[.][hmmlearn]") {
  const char* const exchange_directory = std::getenv("HMMKIT_EXCHANGE");
  REQUIRE(exchange_directory != nullptr);
  const std::filesystem::path directory = exchange_directory;
  const support::Json datasets = support::read_json(directory / "data");
  support::Json scores;
  for (const auto& dataset : datasets.items()) {
    const auto train_model = [&]<class E>(std::type_identity<E>) {
      const Table data = support::to_matrix(dataset.value()).cast<double>();
      const std::filesystem::path path = directory / (dataset.key() + ".json");
      const auto fit = baum_welch(load<Model<double, E>>(path), data, {.max_iterations = 2});
      save(fit.model, path);
      scores[dataset.key()] = {fit.history.front(), fit.log_likelihood};
    };
    if (dataset.key().starts_with("discrete")) train_model(std::type_identity<Discrete<double>>{});
    if (dataset.key().starts_with("gaussian")) train_model(std::type_identity<Gaussian<double>>{});
    if (dataset.key().starts_with("mixture")) train_model(std::type_identity<Mixture<Gaussian<double>>>{});
    if (dataset.key().starts_with("poisson")) train_model(std::type_identity<Poisson<double>>{});
    if (dataset.key().starts_with("multinomial")) train_model(std::type_identity<Multinomial<double>>{});
  }
  std::ofstream{directory / "scores"} << scores;
}

}  // namespace test_json_hmmlearn

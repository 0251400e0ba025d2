// Small fits on random edge-case data: each returns a valid model or throws `InvalidData`.
#include <hmmkit/hmmkit.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <random>
#include <string_view>
#include <vector>

#include "support/catch.hpp"

namespace test_fit_sweep {

using Eigen::Index;
using Eigen::MatrixXd;

class EdgeCaseGenerator {
 public:
  explicit EdgeCaseGenerator(std::uint64_t seed) : random_{seed} {}

  Index draw_index(Index count) { return static_cast<Index>(random_() % static_cast<std::uint64_t>(count)); }
  bool draw_one_in(Index count) { return draw_index(count) == 0; }

  /// Columns that are noisy, tied, constant, duplicated or with outliers, at any scale and offset, with
  /// missing values.
  MatrixXd generate_reals(int max_exponent) {
    MatrixXd data(1 + draw_index(draw_one_in(2) ? 8 : 40), 1 + draw_index(3));
    for (Index d = 0; d < data.cols(); ++d) {
      const Index kind = draw_index(6);
      const double scale =
          draw_one_in(2) ? 1 : std::pow(10.0, draw_index(2 * max_exponent + 1) - max_exponent);
      const double offset = draw_one_in(4) ? std::pow(10.0, draw_index(17)) : 0;
      for (Index t = 0; t < data.rows(); ++t) {
        double value = kind == 0 ? 1 : kind == 1 ? static_cast<double>(draw_index(3)) : normal_(random_);
        if (kind == 2 && draw_one_in(10)) value *= 1e9;
        data(t, d) = kind == 3 && d > 0 ? data(t, d - 1) : scale * (offset + value);
      }
    }
    return insert_missing(data);
  }

  MatrixXd generate_counts(Index columns, Index max_count) {
    MatrixXd data(1 + draw_index(30), columns);
    const Index limit = 1 + draw_index(draw_one_in(2) ? 3 : max_count);
    for (double& value : data.reshaped()) value = static_cast<double>(draw_one_in(3) ? 0 : draw_index(limit));
    return insert_missing(data);
  }

  std::vector<Index> generate_lengths(Index total) {
    std::vector<Index> result;
    while (draw_one_in(2)) total -= result.emplace_back(draw_index(total + 1));
    result.push_back(total);
    return result;
  }

  template <class Emission>
  hmmkit::FitOptions<Emission> generate_options() {
    hmmkit::FitOptions<Emission> result{
        .states = 1 + draw_index(4), .seed = random_(), .execution = {.threads = 1}};
    if (draw_one_in(5)) result.topology = hmmkit::Topology::left_to_right(draw_index(2));
    result.stationary = result.topology.is_ergodic() && draw_one_in(6);
    if (draw_one_in(8)) result.tied = {{0, result.states - 1}};
    if (draw_one_in(8)) result.prior = {.stay = 2, .emission = 0.5};
    if constexpr (requires { result.emission.covariance_type; }) {
      result.emission.covariance_type = static_cast<hmmkit::Covariance>(draw_index(4));
    }
    return result;
  }

 private:
  MatrixXd insert_missing(MatrixXd data) {
    const Index period = draw_one_in(3) ? 1 + draw_index(6) : 0;
    for (double& value : data.reshaped()) {
      if (period > 0 && draw_one_in(period)) value = NAN;
    }
    return data;
  }

  std::mt19937_64 random_;
  std::normal_distribution<double> normal_;
};

/// Returns whether `fit` returned a model. It may throw only for too few data or values outside the range of
/// the scalar type.
template <class Emission>
bool check_fit(EdgeCaseGenerator& generator, const MatrixXd& values) {
  const std::vector<Index> lengths = generator.generate_lengths(values.rows());
  const hmmkit::Sequences data{values, lengths};
  const auto options = generator.generate_options<Emission>();
  INFO(options.states << " states, data:\n" << values);
  try {
    const auto fitted = hmmkit::fit<Emission>(data, options);
    CHECK(fitted.model.initial().allFinite());
    CHECK(fitted.model.transition().allFinite());
    CHECK(fitted.model.emission().locations().allFinite());
    CHECK(std::ranges::is_sorted(fitted.history));
    const double epsilon = std::numeric_limits<typename Emission::Scalar>::epsilon();
    CHECK(std::abs(hmmkit::log_likelihood(fitted.model, data) - fitted.log_likelihood) <=
          100 * epsilon * (std::abs(fitted.log_likelihood) + 100));
    return true;
  } catch (const hmmkit::InvalidData& error) {
    const std::string_view message = error.what();
    const auto message_contains = [&](std::string_view substring) {
      return message.find(substring) != std::string_view::npos;
    };
    INFO(message);
    CHECK((message_contains("too few") || message_contains("scalar type") ||
           message_contains("rescale the column") || message_contains("finite number")));
    return false;
  }
}

void run_random_fits(std::uint64_t first_seed, std::uint64_t count) {
  std::uint64_t model_count = 0;
  for (std::uint64_t seed = first_seed; seed < first_seed + count; ++seed) {
    INFO("seed " << seed);
    EdgeCaseGenerator generator{seed};
    const Index family = generator.draw_index(6);
    const bool fitted =
        family == 0   ? check_fit<hmmkit::Discrete<double>>(generator, generator.generate_counts(1, 50))
        : family == 1 ? check_fit<hmmkit::Poisson<double>>(
                            generator, generator.generate_counts(1 + generator.draw_index(2), 2'000'000'000))
        : family == 2 ? check_fit<hmmkit::Gaussian<float>>(generator, generator.generate_reals(20))
                      : check_fit<hmmkit::Gaussian<double>>(generator, generator.generate_reals(160));
    model_count += fitted ? 1 : 0;
  }
  WARN(model_count << " of " << count << " fits gave a model, and the others an error");
  CHECK(3 * model_count > 2 * count);
}

TEST_CASE("fit on 200 edge-case inputs returns a valid model or throws InvalidData") {
  run_random_fits(0, 200);
}

TEST_CASE("fit on 10000 edge-case inputs returns a valid model or throws InvalidData", "[.slow]") {
  run_random_fits(200, 10'000);
}

}  // namespace test_fit_sweep

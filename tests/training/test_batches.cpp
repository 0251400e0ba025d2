// Baum-Welch over batches that are loaded on demand.
#include <hmmkit/hmmkit.hpp>

#include <cmath>
#include <cstddef>
#include <ranges>
#include <sstream>
#include <vector>

#include "support/catch.hpp"
#include "support/models.hpp"
#include "support/thrown.hpp"
#include "support/training_models.hpp"

namespace test_batches {

using namespace support;
using hmmkit::baum_welch;
using hmmkit::InvalidData;
using training_models::compute_max_difference;
using training_models::make_starting_model;
using training_models::split_sequence;
using Symbols = std::vector<int>;

TEST_CASE("baum_welch_batches on lazily loaded batches matches baum_welch on the full data") {
  auto sequences = split_sequence(draw_symbols(make_sticky_discrete_model(2), 600), 100);
  sequences[3][7] = sequences[5][0] = hmmkit::missing;
  const auto load_batch = [&](std::size_t k) { return std::vector{sequences[2 * k], sequences[2 * k + 1]}; };
  const hmmkit::BaumWelchOptions options{.prior = {.stay = 2}, .max_iterations = 10};
  const auto batched = hmmkit::baum_welch_batches(
      make_starting_model(), std::views::iota(0U, 3U) | std::views::transform(load_batch), options);
  const auto unbatched = baum_welch(make_starting_model(), sequences, options);
  CHECK(compute_max_difference(batched.model, unbatched.model) < 1e-12);
  CHECK(std::abs(batched.bic() - unbatched.bic()) < 1e-9);

  // A column that is constant apart from missing values must not affect the state probabilities.
  std::vector<Eigen::MatrixXd> batches(2, support::draw(support::make_sticky_gaussian_model(2), 300));
  for (Eigen::MatrixXd& batch : batches) batch.col(1).setConstant(3);
  batches[1].col(1).head(100).setConstant(std::nan(""));
  const auto start = support::make_sticky_gaussian_model(2);
  CHECK(compute_max_difference(
            hmmkit::baum_welch_batches(start, batches, {.max_iterations = 5}).model.transition(),
            baum_welch(start, batches, {.max_iterations = 5}).model.transition()) < 1e-9);

  std::istringstream stream{"0 1 2 3"};
  auto single_pass_batches =
      std::views::istream<int>(stream) | std::views::transform([](int symbol) { return Symbols{symbol}; });
  check_message<InvalidData>(
      [&] { return hmmkit::baum_welch_batches(make_starting_model(), single_pass_batches); },
      {"in a later pass"});
  const std::vector<Symbols> invalid_batches{{0}, {0, 7}};
  check_message<InvalidData>(
      [&] { return hmmkit::baum_welch_batches(make_starting_model(), invalid_batches); },
      {"batch 1", "step 1"});
}

}  // namespace test_batches

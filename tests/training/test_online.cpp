// Online EM: convergence, step sizes and flushing.
#include <hmmkit/hmmkit.hpp>

#include <cmath>
#include <vector>

#include "support/catch.hpp"
#include "support/models.hpp"
#include "support/thrown.hpp"
#include "support/training_models.hpp"

namespace test_online {

using namespace support;
using Eigen::MatrixXd;
using hmmkit::InvalidData;
using hmmkit::InvalidOption;
using training_models::compute_max_difference;
using training_models::make_one_state_model;
using training_models::make_starting_model;
using training_models::split_sequence;
using Gaussian = hmmkit::Gaussian<double>;
using Poisson = hmmkit::Poisson<double>;
using Symbols = std::vector<int>;

TEST_CASE("OnlineEm::flush updates the model from the buffered steps") {
  hmmkit::OnlineEm online{
      hmmkit::Model{MatrixXd{{1.0}}, MatrixXd{{1.0}}, Gaussian::diagonal(MatrixXd{{0.0}}, MatrixXd{{1.0}})}};
  online.update(std::vector<double>{1, 3});
  online.flush();
  CHECK(online.model().emission().means()(0, 0) == 2);
}

TEST_CASE("OnlineEm converges in one pass and is unchanged by a rejected batch") {
  const auto true_model = make_sticky_discrete_model(2);
  hmmkit::OnlineEm online{make_starting_model()};
  online.update(Symbols(50, 0));  // contains only one symbol
  const auto before = online.model();
  CHECK_THROWS_AS(online.update(Symbols{0, 9}), InvalidData);
  CHECK(have_same_parameters(online.model(), before));
  CHECK(std::isfinite(online.update(Symbols{1, 2, 3})));

  hmmkit::OnlineEm learner{make_starting_model()};
  for (const Symbols& batch : split_sequence(draw_symbols(true_model, 200'000), 200)) learner.update(batch);
  CHECK(compute_max_difference(learner.model().transition(), true_model.transition()) < 0.02);
  CHECK(compute_max_difference(learner.model().emission().probabilities(),
                               true_model.emission().probabilities()) < 0.02);
}

TEST_CASE("OnlineEm averages all batches with decay 1 and uses the last with min_share 1") {
  const auto estimate_rate = [](const hmmkit::OnlineOptions& options) {
    hmmkit::OnlineEm online{make_one_state_model(Poisson{MatrixXd{{1.0}}}), options};
    for (const int count : {2, 4, 12}) online.update(Symbols(30, count));
    return online.model().emission().rates()(0, 0);
  };
  CHECK(std::abs(estimate_rate({.decay = 1, .smoothing = 0}) - 6) < 1e-13);
  CHECK(std::abs(estimate_rate({.min_share = 1, .smoothing = 0}) - 12) < 1e-13);
  CHECK(std::abs(estimate_rate({.decay = 1, .prior = {.emission = 10}}) - 5.5) < 1e-13);
  check_message<InvalidOption>([&] { return estimate_rate({.decay = 0}); }, {"decay"});
}

}  // namespace test_online

// Poisson scores, estimates, samples and validation.
#include <hmmkit/hmmkit.hpp>

#include <cmath>

#include "support/catch.hpp"
#include "support/models.hpp"
#include "support/thrown.hpp"
#include "support/training_models.hpp"

namespace test_poisson {

using namespace support;
using Eigen::MatrixXd;
using hmmkit::baum_welch;
using hmmkit::InvalidData;
using hmmkit::missing;
using training_models::compute_max_difference;
using training_models::make_one_state_model;
using Poisson = hmmkit::Poisson<double>;

TEST_CASE("Poisson scores and estimates and samples counts with missing values") {
  const auto model = make_one_state_model(Poisson{MatrixXd{{2.0, 5000.0, 0.0}}});
  const auto compute_log_mass = [](double k, double rate) {
    return k * std::log(rate) - rate - std::lgamma(k + 1);
  };
  const MatrixXd counts{{3, 4900, 0}, {missing, 1023, 0}, {0, 1024, missing}};
  const double expected = compute_log_mass(3, 2) + compute_log_mass(0, 2) + compute_log_mass(4900, 5000) +
                          compute_log_mass(1023, 5000) + compute_log_mass(1024, 5000);
  CHECK(std::abs(hmmkit::log_likelihood(model, counts) - expected) < 1e-9);
  CHECK(hmmkit::log_likelihood(model, MatrixXd{{1, 1, 1}}) == -HUGE_VAL);
  CHECK(compute_max_difference(baum_welch(model, counts).model.emission().rates(),
                               MatrixXd{{1.5, 6947.0 / 3, 0}}) < 1e-10);
  const MatrixXd sampled = draw(model, 10'000).cast<double>();
  CHECK(std::abs(sampled.col(0).mean() - 2) < 0.05);
  CHECK(sampled.col(2).maxCoeff() == 0);
  check_message<InvalidData>([&] { return hmmkit::log_likelihood(model, MatrixXd{{1.5, 1, 0}}); }, {"1.5"});
  check_message<hmmkit::InvalidModel>([] { return Poisson{MatrixXd{{-1.0}}}; }, {"rates(0, 0)", "-1"});
}

}  // namespace test_poisson

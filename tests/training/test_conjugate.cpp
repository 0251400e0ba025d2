// Conjugate priors on emissions.
#include <hmmkit/hmmkit.hpp>

#include <vector>

#include "support/catch.hpp"
#include "support/training_models.hpp"

namespace test_conjugate {

using namespace support;
using Eigen::MatrixXd;
using hmmkit::baum_welch;
using training_models::compute_max_difference;
using training_models::make_one_state_model;
using Discrete = hmmkit::Discrete<double>;
using Gaussian = hmmkit::Gaussian<double>;
using Poisson = hmmkit::Poisson<double>;
using Symbols = std::vector<int>;

TEST_CASE("baum_welch with conjugate_prior returns the posterior mode") {
  const Discrete discrete{MatrixXd{{0.5, 0.25, 0.25, 0}}};
  const auto discrete_fit =
      baum_welch(make_one_state_model(discrete), Symbols{1, 1},
                 {.prior = {.emission = 1, .observations = hmmkit::conjugate_prior(discrete, 4)}});
  CHECK(compute_max_difference(discrete_fit.model.emission().probabilities(), MatrixXd{{3, 4, 2, 0}} / 9) <
        1e-14);

  const Poisson poisson{MatrixXd{{2.25, 7.0}}};
  const auto poisson_fit = baum_welch(make_one_state_model(poisson), MatrixXd{{10, 1}},
                                      {.prior = {.observations = hmmkit::conjugate_prior(poisson, 4)}});
  CHECK(compute_max_difference(poisson_fit.model.emission().rates(), MatrixXd{{19, 29}} / 5) < 1e-14);

  // Two observations with mean (2, 1) and scatter ((2, 2), (2, 2)), and a prior of three pseudo-observations
  // at the origin.
  const MatrixXd covariance{{1.0, 0.3}, {0.3, 2.0}};
  const Gaussian gaussian = Gaussian::full(MatrixXd{{0, 0}}, {covariance});
  const auto gaussian_fit = baum_welch(make_one_state_model(gaussian), MatrixXd{{1, 0}, {3, 2}},
                                       {.prior = {.observations = hmmkit::conjugate_prior(gaussian, 3)}});
  CHECK(compute_max_difference(gaussian_fit.model.emission().means(), MatrixXd{{0.8, 0.4}}) < 1e-14);
  const MatrixXd scatter = 3 * covariance + MatrixXd::Constant(2, 2, 2) + 1.2 * MatrixXd{{4, 2}, {2, 1}};
  CHECK(compute_max_difference(gaussian_fit.model.emission().covariance(0), scatter / 5) < 1e-14);
}

}  // namespace test_conjugate

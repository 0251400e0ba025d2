// Validation and reordering of Gaussian means and covariances.
#include <hmmkit/hmmkit.hpp>

#include <cstddef>
#include <utility>
#include <vector>

#include "support/catch.hpp"
#include "support/model_parts.hpp"
#include "support/thrown.hpp"

namespace test_gaussian {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using hmmkit::InvalidModel;
using model_parts::inf;
using model_parts::not_a_number;
using support::check_message;
using Gaussian = hmmkit::Gaussian<double>;

TEST_CASE("Gaussian factories reject out-of-range means and covariances") {
  const MatrixXd means = MatrixXd::Zero(3, 2);
  const MatrixXd identity = MatrixXd::Identity(2, 2);
  const auto bind_full_factory = [&](const MatrixXd& last) {
    return [&, last] { return Gaussian::full(means, std::vector{identity, identity, last}); };
  };
  const MatrixXd indefinite{{1.0, 3.0}, {3.0, 1.0}};
  check_message<InvalidModel>(bind_full_factory(indefinite), {"covariances[2]", "positive definite"});
  check_message<InvalidModel>(bind_full_factory(MatrixXd::Ones(2, 2)),
                              {"covariances[2]", "positive definite"});
  check_message<InvalidModel>(bind_full_factory(MatrixXd{{1.0, 0.5}, {0.0, 1.0}}),
                              {"covariances[2]", "symmetric"});
  check_message<InvalidModel>(bind_full_factory(MatrixXd{{1.0, 0.0}, {0.0, not_a_number}}),
                              {"covariances[2]", "nan"});
  check_message<InvalidModel>([&] { return Gaussian::tied(means, indefinite); },
                              {"covariance", "positive definite"});

  for (const auto& [value, text] :
       {std::pair{-3.5, "-3.5"}, {0.0, "is 0"}, {inf, "inf"}, {not_a_number, "nan"}}) {
    MatrixXd variances = MatrixXd::Ones(3, 2);
    variances(2, 1) = value;
    check_message<InvalidModel>([&] { return Gaussian::diagonal(means, variances); },
                                {"variances(2, 1)", text});
    check_message<InvalidModel>([&] { return Gaussian::spherical(means, VectorXd{variances.col(1)}); },
                                {"variances(2", text});
  }
  MatrixXd invalid_means = means;
  invalid_means(2, 1) = inf;
  check_message<InvalidModel>([&] { return Gaussian::tied(invalid_means, identity); },
                              {"means(2, 1) is inf"});
}

TEST_CASE("Gaussian::reordered selects the listed states when order is shorter or longer than states()") {
  const MatrixXd means{{1, 2}, {3, 4}, {5, 6}};
  const std::vector covariances{MatrixXd{{1, 0.5}, {0.5, 2}}, MatrixXd{{3, -1}, {-1, 4}},
                                MatrixXd{{5, 2}, {2, 6}}};
  for (const bool is_tied : {false, true}) {
    const Gaussian source =
        is_tied ? Gaussian::tied(means, covariances[0]) : Gaussian::full(means, covariances);
    for (const std::vector<Index>& order : {std::vector<Index>{2}, {2, 0}, {1, 2, 2, 0, 1}}) {
      CAPTURE(is_tied, order);
      const Gaussian actual = source.reordered(order);
      REQUIRE(actual.states() == std::ssize(order));
      CHECK(actual.covariance_type() == source.covariance_type());
      for (Index state = 0; state < actual.states(); ++state) {
        CAPTURE(state);
        const Index source_state = order[static_cast<std::size_t>(state)];
        const MatrixXd& expected_covariance =
            covariances[is_tied ? 0 : static_cast<std::size_t>(source_state)];
        CHECK(actual.means().row(state) == means.row(source_state));
        CHECK(actual.covariance(state) == expected_covariance);
      }
    }
  }
}

}  // namespace test_gaussian

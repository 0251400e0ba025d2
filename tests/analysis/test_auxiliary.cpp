// Baum's auxiliary function Q.
#include <hmmkit/hmmkit.hpp>

#include <cmath>
#include <vector>

#include "support/catch.hpp"
#include "support/deviation.hpp"
#include "support/generator.hpp"
#include "support/models.hpp"
#include "support/thrown.hpp"
#include "support/with_model.hpp"

namespace test_auxiliary {

using namespace support;
using Eigen::MatrixXd;

TEST_CASE("auxiliary equals the expected complete-data log-likelihood") {
  Generator generator{9};
  for (const Family family : families) {
    const Parameters current = generator.draw_model(3, Pattern::random_zeros, family);
    Parameters candidate = generator.draw_model(3, Pattern::dense, family);
    candidate.symbol_probabilities =
        generator.draw_stochastic_rows(Matrix::Ones(3, current.symbol_probabilities.cols()));
    const Data data = generator.draw(current, {5});
    const Reference current_reference{current, data};
    const Reference candidate_reference{candidate, data};
    Real expected = 0;
    for (int code = 0; code < 243; ++code) {
      const std::vector path{code % 3, code / 3 % 3, code / 9 % 3, code / 27 % 3, code / 81};
      expected +=
          std::exp(current_reference.path_log_probabilities(path)(0) - current_reference.log_likelihoods(0)) *
          candidate_reference.path_log_probabilities(path)(0);
    }
    const auto check_model = [&]<class Model>(const Model& model, const auto& x) {
      with_model<double, hmmkit::detail::is_sparse<typename Model::Transition::Storage>>(
          candidate, data, [&]<class Other>(const Other& other, const auto&) {
            if constexpr (std::same_as<Model, Other>) {
              CHECK(compute_deviation(hmmkit::auxiliary(other, hmmkit::expectation(model, x)), expected) <=
                    1e-12L);
              CHECK(compute_deviation(hmmkit::auxiliary(other, model, x), expected) <= 1e-12L);
              CHECK(hmmkit::auxiliary(model, hmmkit::expectation(other, x)) == -infinity);
            }
          });
    };
    with_model<double, false>(current, data, check_model);
    with_model<double, true>(current, data, check_model);
  }
}

TEST_CASE("maximization increases the log-likelihood by at least the increase in auxiliary") {
  const auto check_model = [](const auto& model) {
    const auto x = draw(model, 200);
    const auto counts = hmmkit::expectation(model, x);
    const auto next = hmmkit::maximization(model, counts);
    const double q_increase = hmmkit::auxiliary(next, counts) - hmmkit::auxiliary(model, counts);
    CHECK(compute_deviation(
              q_increase, hmmkit::auxiliary(next, model, x) - hmmkit::auxiliary(model, model, x)) <= 1e-10L);
    CHECK(q_increase > 0);
    CHECK(hmmkit::log_likelihood(next, x) - counts.log_likelihood > q_increase);
  };
  check_model(make_sticky_model(2, hmmkit::Poisson<double>{MatrixXd{{0.0}, {4.0}}}));
  check_model(make_sticky_model(2, hmmkit::Gamma<double>{MatrixXd{{1.0}, {4.0}}, MatrixXd{{2.0}, {3.0}}}));
  const auto x = draw(make_sticky_gaussian_model(2), 9);
  check_message<hmmkit::InvalidModel>(
      [&] { return hmmkit::auxiliary(make_sticky_gaussian_model(3), make_sticky_gaussian_model(2), x); },
      {"candidate"});
  check_message<hmmkit::InvalidData>(
      [&] {
        return hmmkit::auxiliary(make_sticky_gaussian_model(3),
                                 hmmkit::expectation(make_sticky_gaussian_model(2), x));
      },
      {"shape"});
}

}  // namespace test_auxiliary

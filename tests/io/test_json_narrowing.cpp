// Loading a file in another scalar type than it was saved from.
#include <hmmkit/hmmkit.hpp>
#include <hmmkit/json.hpp>

#include <cmath>
#include <sstream>
#include <string>

#include "support/deviation.hpp"
#include "support/thrown.hpp"

namespace test_json_narrowing {

using namespace hmmkit;
using support::check_message;
using support::compute_deviation;
using Table = Matrix<double>;
using FloatLimits = std::numeric_limits<float>;

template <class S = double>
Matrix<S> make_entry(std::type_identity_t<S> value) {
  return Matrix<S>::Constant(1, 1, value);
}

template <class Target, class Source, class S = typename Source::Scalar>
Target reload_emission(const Source& emission) {
  std::stringstream file;
  save(Model<S, Source>{make_entry<S>(1), make_entry<S>(1), emission}, file);
  return load<Model<typename Target::Scalar, Target>>(file).emission();
}

/// The precision comes last, as it does after a tool has sorted the keys.
template <class E>
Model<float, E> load_text(const std::string& emission, int precision = 53) {
  std::istringstream file{
      R"({"format": "hmmkit", "version": 1, "model": {"initial": [1], "transition": [[1]], "emission": {)" +
      emission + "}}, \"precision\": " + std::to_string(precision) + "}"};
  return load<Model<float, E>>(file);
}

/// `scale` times a matrix of rank 2 with `noise` added to its diagonal.
template <class S>
Matrix<S> make_singular_covariance(Index size, S noise, S scale = 1) {
  Matrix<S> matrix(size, size);
  for (Index d = 0; d < size; ++d) {
    for (Index e = 0; e < size; ++e)
      matrix(d, e) = scale * (std::cos(static_cast<S>(d - e)) + (d == e ? noise : 0));
  }
  return matrix;
}

TEST_CASE("a nearly singular covariance loads in a narrower type") {
  for (const Index size : {3, 10, 50}) {
    for (const double scale : {1.0, 1e30, 1e-36}) {
      CAPTURE(size, scale);
      const Table covariance = make_singular_covariance(size, 1e-12, scale);
      const Table means = Table::Zero(1, size);
      for (const auto& source :
           {Gaussian<double>::full(means, {covariance}), Gaussian<double>::tied(means, covariance)})
        CHECK(compute_deviation(reload_emission<Gaussian<float>>(source).covariance(0), covariance, scale) <=
              1e-5L);
    }
    const auto covariance =
        make_singular_covariance(size, 1000 * std::numeric_limits<long double>::epsilon());
    const auto source = Gaussian<long double>::tied(Matrix<long double>::Zero(1, size), covariance);
    CHECK(compute_deviation(reload_emission<Gaussian<double>>(source).covariance(0), covariance) <= 1e-13L);
    CHECK(compute_deviation(reload_emission<Gaussian<float>>(source).covariance(0), covariance) <= 1e-5L);
  }
}

TEST_CASE("a nested nearly singular covariance loads in float") {
  const Table covariance = make_singular_covariance(4, 1e-12);
  const auto core = Gaussian<double>::full(Table::Zero(1, 4), {covariance});
  const auto check_gaussian = [&](const Gaussian<float>& loaded) {
    CHECK(compute_deviation(loaded.covariance(0), covariance) <= 1e-5L);
  };
  check_gaussian(reload_emission<StudentT<float>>(StudentT{core, make_entry(1e300)}).core());
  check_gaussian(reload_emission<LogNormal<float>>(LogNormal{core}).of_logs());
  check_gaussian(
      reload_emission<Autoregressive<float>>(Autoregressive{std::vector<Table>{Table::Zero(4, 4)}, core})
          .noise());
  check_gaussian(
      reload_emission<Mixture<Gaussian<float>>>(Mixture{make_entry(1), std::vector{core}}).components()[0]);
}

TEST_CASE("a parameter that would round to the boundary of its domain loads inside the domain") {
  const Table tiny = make_entry(1e-60);
  for (const auto& source : {Gaussian<double>::diagonal(tiny, tiny), Gaussian<double>::spherical(tiny, tiny),
                             Gaussian<double>::tied(tiny, tiny)})
    CHECK(compute_deviation(reload_emission<Gaussian<float>>(source).variances()(0, 0), FloatLimits::min(),
                            0) <= 1e-6L);
  CHECK(reload_emission<Gamma<float>>(Gamma{tiny, tiny}).shapes()(0, 0) == FloatLimits::min());
  CHECK(reload_emission<Multinomial<float>>(Multinomial{Table{{1, 1e-60}}}).probabilities()(0, 1) > 0);
  CHECK(reload_emission<Bernoulli<float>>(Bernoulli{Table{{0, 1e-60, 1 - 1e-12, 1}}}).probabilities() ==
        Matrix<float>{{0, FloatLimits::denorm_min(), std::nextafter(1.0F, 0.0F), 1}});
  const auto inflated =
      reload_emission<ZeroInflated<Poisson<float>>>(ZeroInflated{make_entry(1 - 1e-12), Poisson{tiny}});
  CHECK(inflated.zero_probabilities()(0, 0) < 1);
  CHECK(inflated.inner().rates()(0, 0) > 0);
  const auto symbols = load_text<Discrete<float>>(R"("type": "discrete", "probabilities": [[1, 1e-60]])");
  CHECK(symbols.emission().log_probabilities()(0, 1) == static_cast<float>(std::log(1e-60)));
}

TEST_CASE("a shape beyond the range of float loads as the Poisson limit") {
  const auto model = load_text<NegativeBinomial<float>>(
      R"("type": "negative_binomial", "means": [[3]], "shapes": [[1e300]])");
  CHECK(compute_deviation(log_likelihood(model, std::vector{2}), std::log(4.5) - 3) <= 1e-6L);
}

TEST_CASE("load rounds a number once to the target type") {
  // It is just above the midpoint of two floats, by less than the precision of long double.
  const auto model = load_text<Poisson<float>>(
      R"("type": "poisson", "rates": [[2.00000011920928955078125000000000000001]])");
  CHECK(model.emission().rates()(0, 0) == std::nextafter(2.0F, 3.0F));
}

TEST_CASE("a file that is invalid in its original scalar type is rejected in a narrower one") {
  const auto check_gaussian = [](const std::string& fields, int precision,
                                 const support::Substrings& substrings) {
    const std::string emission = R"("type": "gaussian", "means": [[0, 0]], "covariance_type": )" + fields;
    check_message<InvalidFile>([&] { return load_text<Gaussian<float>>(emission, precision); }, substrings);
  };
  check_gaussian(R"("tied", "covariance": [[1, 1], [1, 0.999999999999]])", 53, {"not positive definite"});
  check_gaussian(R"("full", "covariances": [[[1, 1], [1, 1.000000000001]]])", 24, {"not positive definite"});
  check_gaussian(R"("diagonal", "variances": [[1, -1e-60]])", 53, {"variances[0][1] is -1e-60", "negative"});
  check_gaussian(R"("diagonal", "variances": [[1, 1e-400]])", 53, {"must be positive"});
  check_gaussian(R"("diagonal", "variances": [[1, 1e60]])", 53,
                 {"variances[0][1] is 1e+60", "overflows float"});
  check_message<InvalidFile>(
      [] {
        return load_text<Bernoulli<float>>(R"("type": "bernoulli", "probabilities": [[1.000000000001]])");
      },
      {"probabilities[0][0]", "from 0 to 1"});
}

}  // namespace test_json_narrowing

// The form of each built-in emission. Its keys are part of the file format, and never change.
#pragma once

#include <hmmkit/detail/serialization/covariances.hpp>
#include <hmmkit/detail/serialization/probabilities.hpp>
#include <hmmkit/emission/autoregressive.hpp>
#include <hmmkit/emission/bernoulli.hpp>
#include <hmmkit/emission/discrete.hpp>
#include <hmmkit/emission/exponential.hpp>
#include <hmmkit/emission/gamma.hpp>
#include <hmmkit/emission/log_normal.hpp>
#include <hmmkit/emission/mixture.hpp>
#include <hmmkit/emission/multinomial.hpp>
#include <hmmkit/emission/negative_binomial.hpp>
#include <hmmkit/emission/poisson.hpp>
#include <hmmkit/emission/precomputed.hpp>
#include <hmmkit/emission/product.hpp>
#include <hmmkit/emission/student_t.hpp>
#include <hmmkit/emission/von_mises.hpp>
#include <hmmkit/emission/zero_inflated.hpp>

namespace hmmkit {

template <class S>
struct Form<Discrete<S>> {
  static constexpr const char* name = "discrete";
  static void write(const Discrete<S>& emission, FieldWriter<S>& out) {
    if (!emission.normalised()) return out.matrix("log_scores", emission.log_probabilities());
    out.matrix("probabilities", emission.probabilities());
    out.add_logs(emission.log_probabilities());
  }
  static Discrete<S> read(FieldReader<S>& in) {
    if (in.has("log_scores"))
      return Discrete<S>::unnormalised(in.matrix("log_scores", detail::RoundingDomain::logarithm));
    auto [values, logs] = detail::read_probabilities(in, "probabilities", 2);
    return Discrete<S>{detail::Distributions{"probabilities", std::move(values), std::move(logs)}};
  }
};

template <class S>
struct Form<Gaussian<S>> {
  static constexpr const char* name = "gaussian";
  static void write(const Gaussian<S>& emission, FieldWriter<S>& out) {
    const Covariance type = emission.covariance_type();
    out.word("covariance_type", type == Covariance::full        ? "full"
                                : type == Covariance::diagonal  ? "diagonal"
                                : type == Covariance::spherical ? "spherical"
                                                                : "tied");
    out.matrix("means", emission.means());
    if (type == Covariance::diagonal) return out.matrix("variances", emission.variances());
    if (type == Covariance::spherical) return out.vector("variances", emission.variances().col(0));
    if (type == Covariance::tied) return out.matrix("covariance", emission.covariance(0));
    std::vector<Matrix<S>> covariances(static_cast<std::size_t>(emission.states()));
    for (Index j = 0; j < emission.states(); ++j) detail::Span{covariances}[j] = emission.covariance(j);
    out.matrices("covariances", covariances);
  }
  static Gaussian<S> read(FieldReader<S>& in) {
    const std::string& type = in.word("covariance_type");
    const Matrix<S> means = in.matrix("means");
    if (type == "full") return Gaussian<S>::full(means, detail::read_covariances(in, means, false));
    if (type == "diagonal")
      return Gaussian<S>::diagonal(means, in.matrix("variances", detail::RoundingDomain::positive));
    if (type == "spherical")
      return Gaussian<S>::spherical(means, in.vector("variances", detail::RoundingDomain::positive));
    if (type != "tied") {
      in.reject_key("covariance_type", " is \"", detail::make_excerpt(type),
                    "\", not one of full, diagonal, spherical, tied");
    }
    in.count_table_memory(means.size(), means.cols() / 2);  // each state stores a copy of the Cholesky factor
    return Gaussian<S>::tied(means, std::move(detail::read_covariances(in, means, true)[0]));
  }
};

template <class S>
struct Form<Poisson<S>> {
  static constexpr const char* name = "poisson";
  static void write(const Poisson<S>& emission, FieldWriter<S>& out) {
    out.matrix("rates", emission.rates());
  }
  static Poisson<S> read(FieldReader<S>& in) {
    return Poisson<S>{in.matrix("rates", detail::RoundingDomain::non_negative)};
  }
};

template <class S>
struct Form<Bernoulli<S>> {
  static constexpr const char* name = "bernoulli";
  static void write(const Bernoulli<S>& emission, FieldWriter<S>& out) {
    out.matrix("probabilities", emission.probabilities());
  }
  static Bernoulli<S> read(FieldReader<S>& in) {
    Matrix<S> probabilities = in.matrix("probabilities", detail::RoundingDomain::probability);
    if (probabilities.cols() <= detail::BernoulliTable<S>::max_dimension)
      in.count_table_memory(probabilities.rows(), Index{1} << probabilities.cols());
    return Bernoulli<S>{std::move(probabilities)};
  }
};

template <class S>
struct Form<Multinomial<S>> {
  static constexpr const char* name = "multinomial";
  static void write(const Multinomial<S>& emission, FieldWriter<S>& out) {
    out.matrix("probabilities", emission.probabilities());
    out.whole("trials", emission.trials());
  }
  static Multinomial<S> read(FieldReader<S>& in) {
    return Multinomial<S>{in.matrix("probabilities", detail::RoundingDomain::non_negative),
                          in.whole("trials")};
  }
};

template <class S>
struct Form<NegativeBinomial<S>> {
  static constexpr const char* name = "negative_binomial";
  static void write(const NegativeBinomial<S>& emission, FieldWriter<S>& out) {
    out.matrix("means", emission.means());
    out.matrix("shapes", emission.shapes());
  }
  static NegativeBinomial<S> read(FieldReader<S>& in) {
    Matrix<S> means = in.matrix("means", detail::RoundingDomain::non_negative);
    in.count_table_memory(means.size(), detail::NegativeBinomialDensity<S>::table_entries_per_mean);
    return {std::move(means), in.matrix("shapes", detail::RoundingDomain::saturating)};
  }
};

template <class S>
struct Form<Exponential<S>> {
  static constexpr const char* name = "exponential";
  static void write(const Exponential<S>& emission, FieldWriter<S>& out) {
    out.matrix("means", emission.means());
  }
  static Exponential<S> read(FieldReader<S>& in) {
    return Exponential<S>{in.matrix("means", detail::RoundingDomain::positive)};
  }
};

template <class S>
struct Form<Gamma<S>> {
  static constexpr const char* name = "gamma";
  static void write(const Gamma<S>& emission, FieldWriter<S>& out) {
    out.matrix("means", emission.means());
    out.matrix("shapes", emission.shapes());
  }
  static Gamma<S> read(FieldReader<S>& in) {
    return {in.matrix("means", detail::RoundingDomain::positive),
            in.matrix("shapes", detail::RoundingDomain::positive)};
  }
};

template <class S>
struct Form<VonMises<S>> {
  static constexpr const char* name = "von_mises";
  static void write(const VonMises<S>& emission, FieldWriter<S>& out) {
    out.matrix("means", emission.means());
    out.matrix("concentrations", emission.concentrations());
  }
  static VonMises<S> read(FieldReader<S>& in) {
    return {in.matrix("means"), in.matrix("concentrations", detail::RoundingDomain::non_negative)};
  }
};

template <class S>
struct Form<LogNormal<S>> {
  static constexpr const char* name = "log_normal";
  static void write(const LogNormal<S>& emission, FieldWriter<S>& out) {
    out.part("of_logs", emission.of_logs());
  }
  static LogNormal<S> read(FieldReader<S>& in) {
    return LogNormal<S>{in.template part<Gaussian<S>>("of_logs")};
  }
};

template <class S>
struct Form<StudentT<S>> {
  static constexpr const char* name = "student_t";
  static void write(const StudentT<S>& emission, FieldWriter<S>& out) {
    out.part("core", emission.core());
    out.vector("degrees_of_freedom", emission.degrees_of_freedom());
  }
  static StudentT<S> read(FieldReader<S>& in) {
    return {in.template part<Gaussian<S>>("core"),
            in.vector("degrees_of_freedom", detail::RoundingDomain::saturating)};
  }
};

template <class S>
struct Form<Autoregressive<S>> {
  static constexpr const char* name = "autoregressive";
  static void write(const Autoregressive<S>& emission, FieldWriter<S>& out) {
    out.matrices("coefficients", emission.coefficients());
    out.part("noise", emission.noise());
  }
  static Autoregressive<S> read(FieldReader<S>& in) {
    return {in.matrices("coefficients"), in.template part<Gaussian<S>>("noise")};
  }
};

template <class S>
struct Form<Precomputed<S>> {
  static constexpr const char* name = "precomputed";
  static void write(const Precomputed<S>& emission, FieldWriter<S>& out) {
    out.whole("states", static_cast<int>(emission.states()));
  }
  static Precomputed<S> read(FieldReader<S>& in) { return Precomputed<S>{in.whole("states")}; }
};

template <class E>
struct Form<Mixture<E>> {
  static constexpr const char* name = "mixture";
  static void write(const Mixture<E>& emission, FieldWriter<typename E::Scalar>& out) {
    out.matrix("weights", emission.weights());
    for (const E& components : emission.components()) out.listed_part("components", components);
  }
  static Mixture<E> read(FieldReader<typename E::Scalar>& in) {
    std::vector<E> components;
    components.reserve(static_cast<std::size_t>(in.part_count("components")));
    for (Index j = 0; j < in.part_count("components"); ++j) {
      components.push_back(in.template listed_part<E>("components", j));
    }
    return {in.matrix("weights", detail::RoundingDomain::non_negative), std::move(components)};
  }
};

template <class E>
struct Form<ZeroInflated<E>> {
  static constexpr const char* name = "zero_inflated";
  static void write(const ZeroInflated<E>& emission, FieldWriter<typename E::Scalar>& out) {
    out.matrix("zero_probabilities", emission.zero_probabilities());
    out.part("inner", emission.inner());
  }
  static ZeroInflated<E> read(FieldReader<typename E::Scalar>& in) {
    E inner = in.template part<E>("inner");
    // The constructor scores one row per column, in which only that column is observed, as zero.
    in.count_table_memory(inner.dimension(), inner.dimension() + inner.states());
    return {in.matrix("zero_probabilities", detail::RoundingDomain::probability), std::move(inner)};
  }
};

template <class... Parts>
struct Form<Product<Parts...>> {
  using Scalar = typename Product<Parts...>::Scalar;
  static constexpr const char* name = "product";
  static void write(const Product<Parts...>& emission, FieldWriter<Scalar>& out) {
    std::apply([&](const Parts&... parts) { (out.listed_part("parts", parts), ...); }, emission.parts());
  }
  static Product<Parts...> read(FieldReader<Scalar>& in) {
    if (const Index count = in.part_count("parts"); count != Index{sizeof...(Parts)}) {
      in.reject_key("parts", " has ", count, " entries, but the model to be loaded has ", sizeof...(Parts));
    }
    return [&]<Index... K>(std::integer_sequence<Index, K...>) {
      return Product<Parts...>{in.template listed_part<Parts>("parts", K)...};
    }(std::make_integer_sequence<Index, sizeof...(Parts)>{});
  }
};

}  // namespace hmmkit

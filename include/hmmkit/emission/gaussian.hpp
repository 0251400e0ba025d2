// Real vectors with a normal distribution in each state.
#pragma once

#include <hmmkit/detail/emission/gaussian/derivatives.hpp>
#include <hmmkit/detail/emission/gaussian/e_step.hpp>
#include <hmmkit/detail/emission/gaussian/initialization.hpp>
#include <hmmkit/detail/emission/gaussian/m_step.hpp>
#include <hmmkit/detail/emission/tail_probabilities.hpp>
#include <hmmkit/detail/math/random_variates.hpp>
#include <hmmkit/emission/covariance_type.hpp>
#include <hmmkit/emission/fitting_concepts.hpp>
#include <hmmkit/emission/marginals.hpp>

namespace hmmkit {

template <std::floating_point S>
class Autoregressive;
template <std::floating_point S>
class StudentT;

/// `means` has a row per state and a column per coordinate. Training keeps the type of covariance.
/// The statistics are one `Moments` per state or, where coordinates are independent, one per coordinate.
template <std::floating_point S>
class Gaussian {
  using Sum = Total<S>;
  using Parameters = detail::GaussianParameters<S>;

 public:
  using Scalar = S;
  using Observation = S;
  static constexpr bool handles_missing = true;

  struct Options {
    Covariance covariance_type = Covariance::full;
  };

  static Gaussian full(Matrix<Scalar> means, std::vector<Matrix<Scalar>> covariances) {
    if (std::ssize(covariances) != means.rows()) {
      detail::throw_error<InvalidModel>("covariances has ", covariances.size(), " matrices, but means has ",
                                        means.rows(), " rows");
    }
    return Gaussian{Parameters{Covariance::full, std::move(means), {}, std::move(covariances)}};
  }
  static Gaussian diagonal(Matrix<Scalar> means, Matrix<Scalar> variances) {
    return Gaussian{Parameters{Covariance::diagonal, std::move(means), std::move(variances), {}}};
  }
  static Gaussian spherical(Matrix<Scalar> means, const Matrix<Scalar>& variances) {
    if (variances.size() != means.rows() || std::min(variances.rows(), variances.cols()) > 1) {
      detail::throw_error<InvalidModel>("variances is ", variances.rows(), " x ", variances.cols(),
                                        ", not a vector of ", means.rows(), ", one for each row of means");
    }
    Matrix<Scalar> repeated_variances(means.rows(), means.cols());
    for (Index d = 0; d < means.cols(); ++d)
      std::copy_n(variances.data(), means.rows(), repeated_variances.data() + d * means.rows());
    return Gaussian{Parameters{Covariance::spherical, std::move(means), std::move(repeated_variances), {}}};
  }
  static Gaussian tied(Matrix<Scalar> means, Matrix<Scalar> covariance) {
    return Gaussian{Parameters{Covariance::tied, std::move(means), {}, {std::move(covariance)}}};
  }

  /// Every state has the data's means and variances. A constant column has the variance 1.
  static Gaussian blank(Index state_count, DataSummary columns, const Options& options) {
    return Gaussian{detail::make_initial_gaussian<S>(state_count, columns, options.covariance_type)};
  }

  [[nodiscard]] Index states() const { return parameters_.get_state_count(); }
  [[nodiscard]] Index dimension() const { return parameters_.get_dimension(); }
  [[nodiscard]] Covariance covariance_type() const { return parameters_.type; }
  [[nodiscard]] const Matrix<Scalar>& means() const& { return parameters_.means; }
  [[nodiscard]] Matrix<Scalar> means() const&& { return parameters_.means; }
  /// The variance of each coordinate in each state, in the shape of `means()`.
  [[nodiscard]] const Matrix<Scalar>& variances() const& { return parameters_.variances; }
  [[nodiscard]] Matrix<Scalar> variances() const&& { return parameters_.variances; }
  /// The covariance matrix of `state`, for any covariance type.
  [[nodiscard]] Matrix<Scalar> covariance(Index state) const {
    if (state < 0 || state >= states()) {
      detail::throw_error<InvalidOption>("state is ", state, ", but the emission has ", states(), " states");
    }
    return parameters_.make_covariance(state);
  }

  void score(Observations<Scalar> x, Block<Scalar> scores, Scratch& scratch) const {
    detail::score_gaussian(parameters_, x, scores, scratch);
  }

  [[nodiscard]] const StatisticsLayout& statistics_layout() const& { return layout_; }
  [[nodiscard]] StatisticsLayout statistics_layout() const&& { return layout_; }

  void accumulate(Observations<Scalar> x, Block<const Scalar> weights, Block<Sum> statistics,
                  Scratch& scratch) const {
    detail::accumulate_gaussian(parameters_, x, weights, statistics, scratch);
  }

  [[nodiscard]] Gaussian updated(Block<const Sum> statistics, UpdateReport& report, Held frozen = {}) const {
    Vector<Sum> data_variances = detail::compute_data_variances(parameters_, statistics);
    for (Index d = 0; d < dimension(); ++d)
      data_variances(d) = detail::limit_data_variance(data_variances(d), frozen.get_constraint(d));
    return Gaussian{detail::estimate_gaussian(parameters_, statistics, data_variances, report, frozen)};
  }

  [[nodiscard]] auto sampler(Index state) const {
    Matrix<Sum> factor(dimension(), 1);
    for (Index d = 0; d < dimension(); ++d) factor(d, 0) = std::sqrt(Sum{variances()(state, d)});
    if (parameters_.is_correlated())
      factor = detail::compute_cholesky_factor(parameters_.get_covariance(state));
    return [this, state, factor = std::move(factor), sample_normal = detail::NormalSampler<Sum>{},
            noise = Vector<Sum>(dimension())](auto& engine, Scalar* observation) mutable {
      const bool is_correlated = parameters_.is_correlated();
      for (Index d = 0; d < dimension(); ++d) {
        noise(d) = sample_normal(engine);
        Sum deviation = factor(d, is_correlated ? d : 0) * noise(d);
        for (Index e = 0; is_correlated && e < d; ++e) deviation += factor(d, e) * noise(e);
        observation[d] = static_cast<Scalar>(parameters_.means(state, d) + deviation);
      }
    };
  }

  [[nodiscard]] const Matrix<Scalar>& locations() const& { return parameters_.means; }
  [[nodiscard]] Matrix<Scalar> locations() const&& { return parameters_.means; }

  [[nodiscard]] Gaussian reordered(std::span<const Index> order) const {
    return Gaussian{parameters_.select_states(order)};
  }

  [[nodiscard]] std::vector<ParameterGroup> parameters(Index /*state*/) const {
    const Index variance_count = covariance_type() == Covariance::spherical ? 1 : dimension();
    const Index covariance_count =
        parameters_.is_correlated() ? dimension() * (dimension() + 1) / 2 : variance_count;
    return {{"means", dimension()}, {"covariances", covariance_count, covariance_type() == Covariance::tied}};
  }

  [[nodiscard]] Marginal<Sum> marginal(Index state, Index d) const {
    return {means()(state, d), variances()(state, d)};
  }
  [[nodiscard]] Tails<Sum> tails(Index state, Index d, const auto& row) const {
    return detail::compute_normal_tails((Sum{row(d)} - means()(state, d)) /
                                        std::sqrt(Sum{variances()(state, d)}));
  }

  [[nodiscard]] std::vector<ParameterTable<Sum>> parameter_tables() const {
    return detail::make_gaussian_tables(parameters_);
  }
  [[nodiscard]] Gaussian with_parameters(const std::vector<ParameterTable<Sum>>& tables) const {
    Matrix<Scalar> means = tables.at(0).values.template cast<Scalar>();
    const Matrix<Scalar> covariance_table = tables.at(1).values.template cast<Scalar>();
    if (covariance_type() == Covariance::spherical) return spherical(std::move(means), covariance_table);
    if (covariance_type() != Covariance::full)
      return (parameters_.is_correlated() ? tied : diagonal)(std::move(means), covariance_table);
    std::vector<Matrix<Scalar>> covariances;
    for (Index end = dimension(); end <= covariance_table.rows(); end += dimension())
      covariances.emplace_back(covariance_table.middleRows(end - dimension(), dimension()));
    return full(std::move(means), std::move(covariances));
  }
  [[nodiscard]] std::vector<Matrix<Sum>> derivatives(Block<const Sum> statistics) const {
    const detail::ExpectedGaussianScore<Sum> score = detail::score_gaussian_moments(parameters_, statistics);
    return {score.mean_derivatives, score.covariance_derivatives};
  }
  [[nodiscard]] Sum expected_score(Block<const Sum> statistics) const {
    return detail::score_gaussian_moments(parameters_, statistics).value;
  }

 private:
  friend class Autoregressive<S>;
  friend class StudentT<S>;

  explicit Gaussian(Parameters parameters)
      : parameters_{std::move(parameters)},
        layout_{parameters_.get_moment_columns().size(), {parameters_.get_moment_columns()}} {}

  Parameters parameters_;
  StatisticsLayout layout_;
};

}  // namespace hmmkit

// Property tests for every emission family and scalar type.
#pragma once

#include <string>
#include <vector>

#include "emission/any_family.hpp"
#include "support/catch.hpp"
#include "support/deviation.hpp"
#include "support/thrown.hpp"

namespace support {

template <class S>
class FamilyProperties {
  using Family = AnyFamily<S>;
  using Model = hmmkit::Model<S, Family>;
  using Table = hmmkit::StepMatrix<S>;
  using Tables = std::vector<Table>;
  static constexpr bool is_float = std::same_as<S, float>;

 public:
  static void check_all() {
    using namespace hmmkit;
    check_family<Bernoulli<S>>("bernoulli");
    check_family<Multinomial<S>>("multinomial");
    check_family<Poisson<S>>("poisson");
    check_family<NegativeBinomial<S>>("negative binomial");
    check_family<Exponential<S>>("exponential");
    check_family<Gamma<S>>("gamma");
    check_family<VonMises<S>>("von Mises");
    check_family<LogNormal<S>>("log-normal");
    check_family<StudentT<S>>("Student full");
    check_family<StudentT<S>>("Student diagonal", {Covariance::diagonal});
    check_family<Autoregressive<S>>("autoregressive full", {.order = 2});
    check_family<Autoregressive<S>>("autoregressive diagonal", {2, Covariance::diagonal});
    check_family<Mixture<Gaussian<S>>>("Gaussian mixture");
    check_family<Mixture<Poisson<S>>>("Poisson mixture");
    check_family<ZeroInflated<Gamma<S>>>("zero-inflated gamma");
    check_family<ZeroInflated<Poisson<S>>>("zero-inflated Poisson");
    check_family<Product<Gamma<S>, Discrete<S>, Autoregressive<S>>>(
        "product", {.columns = {0, 1, 1}, .parts = {{}, {}, {1, Covariance::diagonal}}});
  }

 private:
  template <class E>
  static void check_family(const std::string& name, const hmmkit::EmissionOptions<E>& options = {}) {
    const Json& expected = get_expected_values().at("scipy").at(name);
    DYNAMIC_SECTION(name) {
      FamilyProperties{{parse_family<E>(expected.at("states")), options}, expected}.check_properties();
    }
  }

  FamilyProperties(Family family, const Json& expected)
      : model_{make_two_state_model(std::move(family))},
        expected_{expected},
        reference_data_{parse_matrix<S>(expected.at("data"))} {
    std::mt19937 engine{7};
    for (const Index length : {2500, 1, 1500}) {
      auto sampled = hmmkit::sample(model_, length, engine);
      for (Index t = 11; t + 1 < length; t += 37) {
        sampled.observations(t, t % sampled.observations.cols()) = hmmkit::missing_as<S>;
        if (t % 3 == 0) sampled.observations.row(t + 1).setConstant(hmmkit::missing_as<S>);
      }
      data_.push_back(sampled.observations);
      path_.insert(path_.end(), sampled.states.begin(), sampled.states.end());
    }
  }

  void check_properties() const {
    check_log_densities_match_scipy();
    check_maximum_matches_scipy();
    check_parameter_recovery();
    check_monotonic_training_with_frozen_groups();
    check_statistics_are_additive();
    check_missing_steps_are_ignored();
    check_values_outside_support_are_rejected();
  }

  /// A model that starts in `state` and never leaves it.
  Model make_absorbing_model(Index state) const {
    hmmkit::Matrix<S> initial = hmmkit::Matrix<S>::Zero(2, 1);
    initial(state) = 1;
    return {initial, hmmkit::Matrix<S>{{1, 0}, {0, 1}}, model_.emission()};
  }

  void check_log_densities_match_scipy() const {
    const Matrix expected = to_matrix(expected_.at("log_densities"));
    for (const Index state : {0, 1}) {
      // Each step is scored with only its `lookback()` preceding steps, whose log-densities are 0.
      for (Index t = 0; t < reference_data_.rows(); ++t) {
        const Index first = std::max<Index>(t - model_.emission().lookback(), 0);
        const auto compute_log_likelihood = [&](Index end) {
          return hmmkit::log_likelihood(make_absorbing_model(state),
                                        Tables{reference_data_.middleRows(first, end - first)});
        };
        CAPTURE(state, t);
        const Real prefix_log_likelihood = compute_log_likelihood(t);
        CHECK(compute_deviation(compute_log_likelihood(t + 1), prefix_log_likelihood + expected(t, state)) <=
              (is_float ? 1e-5L : 1e-11L));
      }
    }
  }

  void check_maximum_matches_scipy() const {
    const auto fit = hmmkit::baum_welch(make_absorbing_model(0), Tables{reference_data_},
                                        {.max_iterations = 500, .tolerance = 1e-10});
    CHECK(compute_deviation(fit.log_likelihood, to_real(expected_.at("highest"))) <=
          (is_float ? 2e-5L : 1e-9L));
    CHECK(!fit.floored);
  }

  void check_parameter_recovery() const {
    const auto trained = hmmkit::baum_welch(model_, data_, {.tolerance = 1e-3});
    for (const auto& [group, true_values] : model_.emission().get_parameter_values()) {
      CAPTURE(group);
      const Real unit = group == "covariances" || group == "coefficients" || group == "means" ? 1 : 0.25L;
      CHECK(compute_deviation(make_column(trained.model.emission().get_parameter_values().at(group)),
                              make_column(true_values), unit) <= 0.2L);
    }
    const Family& prototype = model_.emission();
    const auto fitted =
        hmmkit::fit<Family>(data_, {.states = 2, .starts = 4, .tolerance = 1e-3, .emission = {&prototype}});
    CHECK(compute_deviation(fitted.log_likelihood, trained.log_likelihood) <= 1e-5L);
    CHECK(fitted.sound);
    const auto single_state_fit =
        hmmkit::fit<Family>(data_, {.states = 1, .starts = 1, .tolerance = 1e-2, .emission = {&prototype}});
    CHECK(fitted.bic() < single_state_fit.bic());
    // The supervised estimate maximises the path probability, so it must exceed that of the true parameters.
    const auto supervised_fit =
        hmmkit::supervised<Family>(data_, path_, {.tolerance = 1e-3, .emission = {&prototype}});
    const double gain = supervised_fit.log_likelihood - hmmkit::path_log_probability(model_, data_, path_);
    CHECK(gain > 0);
    CHECK(gain < 2 * supervised_fit.free_parameters + 5);
  }

  void check_monotonic_training_with_frozen_groups() const {
    const Tables short_data{reference_data_, data_[0].topRows(200)};
    const Model start = make_two_state_model(model_.emission().reordered(std::array<Index, 2>{1, 0}));
    std::vector<std::string> groups{"initial"};
    for (const auto& group : start.emission().parameters(0)) groups.emplace_back(group.name);
    for (const std::string& group : groups) {
      CAPTURE(group);
      const auto fit = hmmkit::baum_welch(
          start, short_data,
          {.frozen = {{group}}, .max_iterations = 25, .tolerance = -hmmkit::detail::infinity<double>});
      CHECK(fit.stop == hmmkit::Stop::max_iterations);
      for (const auto& [name, parameter_values] : fit.model.emission().get_parameter_values())
        CHECK((parameter_values == start.emission().get_parameter_values().at(name)) == (name == group));
    }
  }

  static void check_statistics_equal(const hmmkit::Statistics<Model>& actual,
                                     const hmmkit::Statistics<Model>& expected) {
    CHECK(compute_deviation(actual.log_likelihood, expected.log_likelihood) <= (is_float ? 1e-5L : 1e-12L));
    CHECK(compute_deviation(actual.emission, expected.emission, expected.visits.sum() / 100) <=
          (is_float ? 2e-4L : 1e-10L));
  }

  void check_statistics_are_additive() const {
    hmmkit::Statistics<Model> sum;
    for (const std::size_t s : {2U, 0U, 1U}) sum += hmmkit::expectation(model_, Tables{data_[s]});
    check_statistics_equal(sum, hmmkit::expectation(model_, data_));
    hmmkit::Workspace chunked_workspace{{.chunk_length = 7, .lanes = hmmkit::detail::Lanes::many}};
    check_statistics_equal(sum, hmmkit::expectation(model_, data_, {.workspace = &chunked_workspace}));
  }

  void check_missing_steps_are_ignored() const {
    Table padded_data =
        Table::Constant(reference_data_.rows() + 40, reference_data_.cols(), hmmkit::missing_as<S>);
    padded_data.topRows(reference_data_.rows()) = reference_data_;
    check_statistics_equal(hmmkit::expectation(model_, Tables{padded_data}),
                           hmmkit::expectation(model_, Tables{reference_data_}));
  }

  void check_values_outside_support_are_rejected() const {
    for (Index d = 0; d < reference_data_.cols(); ++d) {
      const auto range = model_.emission().support(d);
      std::vector<S> values{hmmkit::detail::infinity<S>,
                            std::nextafter(range.lowest, -hmmkit::detail::infinity<S>)};
      if (range.whole) values.push_back(S{0.5});
      for (const S value : values) {
        Tables invalid_data{reference_data_, reference_data_};
        invalid_data[1](20, d) = value;
        check_message<hmmkit::InvalidData>([&] { return hmmkit::log_likelihood(model_, invalid_data); },
                                           {"sequence 1, step 20"});
      }
    }
  }

  Model model_;
  const Json& expected_;
  Table reference_data_;  // the rows that SciPy scored
  Tables data_;           // sampled from the model, with missing values
  std::vector<int> path_;
};

}  // namespace support

// A type-erased emission policy, so that the algorithms are compiled once for all families.
#pragma once

#include <hmmkit/hmmkit.hpp>

#include <functional>
#include <memory>
#include <random>
#include <vector>

#include "emission/family_json.hpp"

namespace support {

template <class S>
class AnyFamily {
  using Sum = hmmkit::Total<S>;
  using Rows = hmmkit::Observations<S>;
  using Sampler = std::function<void(std::mt19937&, S*)>;
  using Groups = std::vector<hmmkit::ParameterGroup>;

  struct Interface {
    virtual ~Interface() = default;
    virtual AnyFamily blank(Index, hmmkit::DataSummary) const = 0;
    virtual hmmkit::Support<S> support(Index) const = 0;
    virtual void score(Rows, hmmkit::Block<S>, hmmkit::Scratch&) const = 0;
    virtual void accumulate(Rows, hmmkit::Block<const S>, hmmkit::Block<Sum>, hmmkit::Scratch&) const = 0;
    virtual AnyFamily updated(hmmkit::Block<const Sum>, hmmkit::UpdateReport&, hmmkit::Held) const = 0;
    virtual Sampler sampler(Index) const = 0;
    virtual AnyFamily reordered(std::span<const Index>) const = 0;
    virtual Groups parameters(Index) const = 0;

    hmmkit::Matrix<S> locations;
    hmmkit::Matrix<double> outcomes;
    hmmkit::StatisticsLayout layout;
    ParameterValues parameter_values;
    Index dimension = 0;
    Index lookback = 0;
  };

  template <class E>
  struct Adapter final : Interface {
    Adapter(E family, const hmmkit::EmissionOptions<E>& emission_options)
        : emission{std::move(family)}, options{emission_options} {
      this->locations = emission.locations();
      if constexpr (hmmkit::SmoothableEmission<E>) this->outcomes = emission.outcomes();
      this->layout = emission.statistics_layout();
      collect_parameters(emission, this->parameter_values);
      this->dimension = emission.dimension();
      this->lookback = hmmkit::detail::get_emission_lookback(emission);
    }
    AnyFamily blank(Index states, hmmkit::DataSummary columns) const override {
      return {E::blank(states, columns, options), options};
    }
    hmmkit::Support<S> support(Index d) const override {
      return hmmkit::detail::get_emission_support(emission, d);
    }
    void score(Rows x, hmmkit::Block<S> scores, hmmkit::Scratch& scratch) const override {
      emission.score(x, scores, scratch);
    }
    void accumulate(Rows x, hmmkit::Block<const S> weights, hmmkit::Block<Sum> sums,
                    hmmkit::Scratch& scratch) const override {
      emission.accumulate(x, weights, sums, scratch);
    }
    AnyFamily updated(hmmkit::Block<const Sum> sums, hmmkit::UpdateReport& report,
                      hmmkit::Held frozen) const override {
      return {emission.updated(sums, report, frozen), options};
    }
    Sampler sampler(Index state) const override { return emission.sampler(state); }
    AnyFamily reordered(std::span<const Index> order) const override {
      return {emission.reordered(order), options};
    }
    Groups parameters(Index state) const override { return emission.parameters(state); }

    E emission;
    hmmkit::EmissionOptions<E> options;
  };

 public:
  using Scalar = S;
  using Observation = S;
  static constexpr bool handles_missing = true;

  struct Options {
    const AnyFamily* prototype = nullptr;
  };

  template <class E>
  AnyFamily(E emission, const hmmkit::EmissionOptions<E>& options) {
    if constexpr (std::same_as<typename E::Observation, int>) {
      implementation_ =
          std::unique_ptr<Interface>{new Adapter<RealValuedAdapter<E>>{{std::move(emission)}, options}};
    } else {
      implementation_ = std::unique_ptr<Interface>{new Adapter<E>{std::move(emission), options}};
    }
  }
  static AnyFamily blank(Index states, hmmkit::DataSummary columns, const Options& options) {
    return options.prototype->implementation_->blank(states, columns);
  }

  Index states() const { return implementation_->locations.rows(); }
  Index dimension() const { return implementation_->dimension; }
  Index lookback() const { return implementation_->lookback; }
  auto support(Index d) const { return implementation_->support(d); }
  void score(Rows x, hmmkit::Block<S> scores, hmmkit::Scratch& scratch) const {
    implementation_->score(x, scores, scratch);
  }
  const auto& statistics_layout() const { return implementation_->layout; }
  void accumulate(Rows x, hmmkit::Block<const S> weights, hmmkit::Block<Sum> sums,
                  hmmkit::Scratch& scratch) const {
    implementation_->accumulate(x, weights, sums, scratch);
  }
  AnyFamily updated(hmmkit::Block<const Sum> sums, hmmkit::UpdateReport& report,
                    hmmkit::Held frozen = {}) const {
    return implementation_->updated(sums, report, frozen);
  }
  Sampler sampler(Index state) const { return implementation_->sampler(state); }
  const auto& locations() const { return implementation_->locations; }
  AnyFamily reordered(std::span<const Index> order) const { return implementation_->reordered(order); }
  Groups parameters(Index state) const { return implementation_->parameters(state); }
  const auto& outcomes() const { return implementation_->outcomes; }
  const ParameterValues& get_parameter_values() const { return implementation_->parameter_values; }

 private:
  /// Adapts a count family to floating-point observations.
  template <class E>
  struct RealValuedAdapter : E {
    using Observation = S;

    static RealValuedAdapter blank(Index states, hmmkit::DataSummary columns,
                                   const hmmkit::EmissionOptions<E>& options) {
      return {E::blank(states, columns, options)};
    }
    hmmkit::Support<S> support(Index d) const {
      return {0, static_cast<S>(std::min(hmmkit::detail::get_emission_support<E>(*this, d).highest, 1 << 20)),
              true};
    }
    void score(Rows x, hmmkit::Block<S> scores, hmmkit::Scratch& scratch) const {
      E::score(convert_to_counts(x, scratch), scores, scratch);
    }
    void accumulate(Rows x, hmmkit::Block<const S> weights, hmmkit::Block<Sum> sums,
                    hmmkit::Scratch& scratch) const {
      E::accumulate(convert_to_counts(x, scratch), weights, sums, scratch);
    }
    RealValuedAdapter updated(hmmkit::Block<const Sum> sums, hmmkit::UpdateReport& report,
                              hmmkit::Held frozen) const {
      return {hmmkit::detail::update_with_constraints<E>(*this, sums, report, frozen)};
    }
    auto sampler(Index state) const {
      return [draw = E::sampler(state), row = Eigen::VectorXi(this->dimension())](std::mt19937& engine,
                                                                                  S* output) mutable {
        draw(engine, row.data());
        for (Index d = 0; d < row.size(); ++d) output[d] = static_cast<S>(row(d));
      };
    }
    RealValuedAdapter reordered(std::span<const Index> order) const { return {E::reordered(order)}; }
  };

  static hmmkit::Observations<int> convert_to_counts(Rows x, hmmkit::Scratch& scratch) {
    const auto block = scratch.block<int>(x.rows(), x.cols());
    for (Index d = 0; d < x.cols(); ++d) {
      for (Index r = 0; r < x.rows(); ++r)
        block(r, d) = std::isnan(x(r, d)) ? hmmkit::missing : static_cast<int>(x(r, d));
    }
    return {block, x.any_missing};
  }

  std::shared_ptr<const Interface> implementation_;
};

}  // namespace support

// Computes pseudo-residuals from the tables of the forward and backward passes.
#pragma once

#include <hmmkit/detail/analysis/state_mask.hpp>
#include <hmmkit/detail/core/span.hpp>
#include <hmmkit/detail/emission/marginals.hpp>
#include <hmmkit/detail/kernel/forward_backward.hpp>
#include <hmmkit/emission/marginals.hpp>
#include <unordered_map>
#include <unsupported/Eigen/SpecialFunctions>

namespace hmmkit::detail {

/// The z >= 0 that a standard normal variable exceeds with probability `tail`.
template <class Real>
Real compute_upper_normal_quantile(Probability<Real> tail) {
  constexpr double min_linear_tail = 1e-300;  // `ndtri` takes a `double`, which underflows soon after
  constexpr int asymptotic_step_count = 5;    // the asymptotic starting value is only approximate
  constexpr int ndtri_step_count = std::same_as<Real, double> ? 0 : 1;  // `ndtri` has `double` precision
  constexpr Real min_asymptotic_z = 1000;  // above it, 1 / z approximates the Mills ratio well enough
  if (tail.is_zero()) return infinity<Real>;
  const auto linear_tail = static_cast<double>(tail.value());
  const bool is_near_underflow = linear_tail < min_linear_tail;
  Real z = is_near_underflow ? std::sqrt(-2 * tail.log()) : -Eigen::numext::ndtri(linear_tail);
  const int newton_step_count = is_near_underflow ? asymptotic_step_count : ndtri_step_count;
  for (int step = 0; step < newton_step_count; ++step) {
    const Probability<Real> current_tail = compute_normal_tails(z).above;
    const Real mills_ratio =
        z > min_asymptotic_z
            ? 1 / z
            : (current_tail / Probability<Real>{from_logs, -z * z / 2}).value() * std::sqrt(two_pi<Real>);
    z += (current_tail / tail).log() * mills_ratio;
  }
  return z;
}

/// Fills `Result`, a `Residuals`. `allowed` may be null.
template <CumulativeEmission E, class Result>
class ResidualWriter final : public TableConsumer<typename E::Scalar> {
  using Scalar = typename E::Scalar;
  using Sum = Total<Scalar>;
  using Observation = typename E::Observation;

 public:
  ResidualWriter(const E& emission, const Problem<Scalar>& problem, const AllowedStates* allowed,
                 bool conditions_on_future, Result& result)
      : emission_{emission}, problem_{problem}, allowed_{allowed}, result_{result} {
    for (StepMatrix<Scalar>* table : {&result.lower, &result.upper, &result.normal})
      table->resize(problem.get_step_count(), emission.dimension());
    this->forward_tables = {.predictions = true};
    this->backward_tables = {.predictions = conditions_on_future};
  }

  void set_task_count(Index task_count) override {
    const bool has_independent_columns =
        emission_.dimension() == 1 || requires { requires E::independent_columns; };
    if (std::integral<Observation> && has_independent_columns && get_emission_lookback(emission_) == 0)
      caches_.resize(static_cast<std::size_t>(task_count));
  }

  void consume_tables(Index task, const Window& window, const WindowTables<Scalar>& tables,
                      Scratch& scratch) override {
    make_extended(tables.forward.predictions, scratch);
    make_extended(tables.backward.predictions, scratch);
    const Table<Scalar> weights = tables.forward.predictions;
    if (allowed_ != nullptr) apply_state_constraints(window, weights.exponent, scratch);
    if (is_extended(tables.backward.predictions)) multiply_entries(weights, tables.backward.predictions);
    const Table<Scalar> probabilities{copy_to_scratch<Scalar>(weights.mantissa, scratch), weights.exponent};
    normalize_rows(window, probabilities, scratch);
    const Observations<Observation> x = EmissionScorer<E>::get_observations(tables.scores.observations);
    const Span<Tails<Sum>> buffer = scratch.take_span(problem_.get_state_count(), Tails<Sum>{});
    for (Index lane = 0; lane < window.active_count; ++lane) {
      for (Index k = 0; k < window.step_count; ++k) {
        const Index r = k * window.width + lane;
        for (Index d = 0; d < emission_.dimension(); ++d) {
          const Index index = (problem_.get_position(window, lane) + k) * emission_.dimension() + d;
          if (is_missing(x(r, d))) {
            write_residual(index, missing_as<Sum>, missing_as<Sum>, missing_as<Sum>);
            continue;
          }
          const Span<const Tails<Sum>> state_tails =
              get_state_tails(task, d, [&](Index e) { return x(r, e); }, buffer);
          if (!try_write_linear(index, state_tails, probabilities.mantissa, r))
            write_extended(index, state_tails, weights, r);
        }
      }
    }
  }

 private:
  /// Bounds the memory of each task's cache.
  static constexpr Index max_cached_tail_count = 1 << 14;

  /// Sets the `exponents` of the states that are not allowed to -infinity.
  void apply_state_constraints(const Window& window, Block<Sum> exponents, Scratch& scratch) const {
    const Index state_count = problem_.get_state_count();
    const Block<Scalar> log_mask{scratch.take(window.row_count * state_count, Scalar{0}), window.row_count,
                                 state_count, window.row_count};
    mask_disallowed_states(allowed_, problem_, window, log_mask);
    for (Index j = 0; j < state_count; ++j) {
      for (Index r = 0; r < window.row_count; ++r) exponents(r, j) += log_mask(r, j);
    }
  }

  /// Every state's tails for column `d` of `row`: in `buffer`, or for a symbol or a count in the task's
  /// cache.
  template <class Row>
  Span<const Tails<Sum>> get_state_tails(Index task, Index d, const Row& row, Span<Tails<Sum>> buffer) {
    if (!caches_.empty()) {
      auto& cache = caches_[task];
      const Index key = static_cast<Index>(row(d)) * emission_.dimension() + d;
      if (const auto entry = cache.find(key); entry != cache.end()) return entry->second;
      if (std::ssize(cache) * problem_.get_state_count() < max_cached_tail_count)
        buffer = cache.try_emplace(key, static_cast<std::size_t>(problem_.get_state_count())).first->second;
    }
    for (Index j = 0; j < problem_.get_state_count(); ++j)
      buffer[j] = compute_emission_tails(emission_, j, d, row);
    return buffer;
  }

  /// Returns false, and writes nothing, if the tail is so small that linear-domain underflow could affect it.
  bool try_write_linear(Index index, Span<const Tails<Sum>> state_tails, Block<const Scalar> probabilities,
                        Index r) const {
    // Far above the terms that underflow in `probabilities` or that `rough_value` drops.
    constexpr auto min_linear_tail = static_cast<Sum>(std::same_as<Scalar, float> ? 1e-25 : 1e-100);
    Sum below = 0;
    Sum equal = 0;
    Sum above = 0;
    for (Index j = 0; j < probabilities.cols(); ++j) {
      below += probabilities(r, j) * state_tails[j].below.rough_value();
      equal += probabilities(r, j) * state_tails[j].at.rough_value();
      above += probabilities(r, j) * state_tails[j].above.rough_value();
    }
    const Sum factor = 1 / (below + equal + above);
    const Sum tail = (std::min(below, above) + equal / 2) * factor;
    if (!(tail > min_linear_tail)) return false;
    write_residual(index, below * factor, (below + equal) * factor,
                   std::copysign(compute_upper_normal_quantile<Sum>(tail), below - above));
    return true;
  }

  HMMKIT_NOINLINE void write_extended(Index index, Span<const Tails<Sum>> state_tails,
                                      const Table<Scalar>& weights, Index r) const {
    Sum max_exponent = std::numeric_limits<Sum>::lowest();
    for (Index j = 0; j < problem_.get_state_count(); ++j)
      max_exponent = std::max(max_exponent, weights.exponent(r, j));
    Tails<Sum> mixture;
    for (Index j = 0; j < problem_.get_state_count(); ++j) {
      const Probability<Sum> weight{weights.mantissa(r, j), weights.exponent(r, j) - max_exponent};
      if (!weight.is_zero()) mixture.add(weight, state_tails[j]);
    }
    const Probability<Sum> total = mixture.below + mixture.at + mixture.above;
    const Sum below = (mixture.below / total).value();
    const Sum above = (mixture.above / total).value();
    const Probability<Sum> tail =
        ((below < above ? mixture.below : mixture.above) + mixture.at * Sum{0.5}) / total;
    write_residual(index, below, ((mixture.below + mixture.at) / total).value(),
                   std::copysign(compute_upper_normal_quantile(tail), below - above));
  }

  void write_residual(Index index, Sum lower, Sum upper, Sum normal) const {
    Span{result_.lower}[index] = static_cast<Scalar>(lower);
    Span{result_.upper}[index] = static_cast<Scalar>(upper);
    Span{result_.normal}[index] = static_cast<Scalar>(normal);
  }

  const E& emission_;
  const Problem<Scalar>& problem_;
  const AllowedStates* allowed_;
  Result& result_;
  // For each task, the states' tails by value and column. Empty if the emission's tails cannot be cached.
  CheckedVector<std::unordered_map<Index, std::vector<Tails<Sum>>>> caches_;
};

}  // namespace hmmkit::detail

// Exact random variate generators with constant expected time. The standard library's distributions are not
// used: their algorithms differ between implementations, and some are biased or write the global `signgam`.
#pragma once

#include <algorithm>
#include <cassert>
#include <cstdint>
#include <hmmkit/detail/math/special.hpp>
#include <random>

namespace hmmkit::detail {

/// 64 uniform bits, from an engine with any range. The first output of the engine gives the lowest bits.
template <std::uniform_random_bit_generator Engine>
std::uint64_t draw_bits(Engine& engine) {
  using Word = std::common_type_t<decltype(engine()), std::uint64_t>;
  constexpr Word max_output = Word{Engine::max()} - Word{Engine::min()};
  // Unless the range is a power of two, each output gives fewer bits, so that few outputs are rejected.
  constexpr int bit_count = [] {
    int width = 0;
    for (Word remaining_bits = max_output; remaining_bits > 0; remaining_bits >>= 1U) ++width;
    return std::min((max_output & (max_output + 1)) == 0 ? width : std::max(width - 4, 1), 64);
  }();
  constexpr Word max_value = ~std::uint64_t{0} >> (64 - bit_count);
  constexpr Word outputs_per_value = ((max_output - max_value) >> (bit_count - 1) >> 1) + 1;
  std::uint64_t bits = 0;
  for (int shift = 0; shift < 64;) {
    const Word value = (Word{engine()} - Word{Engine::min()}) / outputs_per_value;
    if (value > max_value) continue;
    bits |= static_cast<std::uint64_t>(value) << shift;
    shift += bit_count;
  }
  return bits;
}

/// Uniform on the midpoints of 2^52 equal parts of (0, 1), so never 0, 1/2 or 1.
template <std::uniform_random_bit_generator Engine>
double draw_uniform(Engine& engine) {
  return (static_cast<double>(static_cast<std::int64_t>(draw_bits(engine) >> 12U)) + 0.5) * 0x1p-52;
}

struct BernoulliSampler {
  double probability;  // of true

  template <std::uniform_random_bit_generator Engine>
  bool operator()(Engine& engine) const {
    return draw_uniform(engine) < probability;
  }
};

template <std::floating_point Real>
struct ExponentialSampler {
  Real mean;

  template <std::uniform_random_bit_generator Engine>
  Real operator()(Engine& engine) const {
    return -mean * std::log(Real{1 - draw_uniform(engine)});
  }
};

/// Its median is 0.
template <std::floating_point Real>
struct CauchySampler {
  Real scale;

  template <std::uniform_random_bit_generator Engine>
  Real operator()(Engine& engine) const {
    return scale * std::tan(std::numbers::pi_v<Real> * draw_uniform(engine));
  }
};

/// The standard normal distribution, by Marsaglia's polar method, which generates two values at a time.
template <std::floating_point Real>
class NormalSampler {
 public:
  template <std::uniform_random_bit_generator Engine>
  Real operator()(Engine& engine) {
    if (std::exchange(has_cached_value_, false)) return cached_value_;
    for (;;) {
      const Real x = 2 * draw_uniform(engine) - 1;
      const Real y = 2 * draw_uniform(engine) - 1;
      const Real squared_radius = x * x + y * y;
      if (squared_radius >= 1) continue;
      const Real factor = std::sqrt(-2 * std::log(squared_radius) / squared_radius);
      cached_value_ = x * factor;
      has_cached_value_ = true;
      return y * factor;
    }
  }

 private:
  Real cached_value_ = 0;
  bool has_cached_value_ = false;
};

/// The gamma distribution with mean `shape` * `scale`, by Marsaglia and Tsang's method (2000). With a `shape`
/// far below 1, a value can underflow to 0.
template <std::floating_point Real>
class GammaSampler {
 public:
  GammaSampler(Real shape, Real scale)
      : shape_{shape},
        scale_{scale},
        center_{(shape < 1 ? shape + 1 : shape) - Real{1} / 3},
        width_{1 / (3 * std::sqrt(center_))} {}

  template <std::uniform_random_bit_generator Engine>
  Real operator()(Engine& engine) {
    for (;;) {
      const Real normal = normal_(engine);
      const Real offset = width_ * normal;
      if (offset <= -1) continue;
      const Real uniform = draw_uniform(engine);
      const Real fourth_power = (normal * normal) * (normal * normal);
      const bool is_inside_squeeze = uniform <= 1 - static_cast<Real>(0.0331) * fourth_power;
      if (!is_inside_squeeze && std::log(uniform) > compute_log_acceptance(offset)) continue;
      const Real value = center_ * ((1 + offset) * (1 + offset) * (1 + offset));
      return scale_ * (shape_ < 1 ? value * std::pow(Real{draw_uniform(engine)}, 1 / shape_) : value);
    }
  }

 private:
  /// A multiple of log(1 + offset) minus its cubic Taylor polynomial. The series avoids the cancellation that
  /// a large shape would magnify.
  [[nodiscard]] Real compute_log_acceptance(Real offset) const {
    constexpr std::array<Real, 5> series{Real{-1} / 4, Real{1} / 5, Real{-1} / 6, Real{1} / 7, Real{-1} / 8};
    constexpr auto max_series_offset = static_cast<Real>(1e-3);  // the five terms suffice below it
    const Real square = offset * offset;
    const Real remainder = std::abs(offset) < max_series_offset
                               ? square * square * evaluate_polynomial(offset, series)
                               : std::log1p(offset) - offset + square * (Real{0.5} - offset / 3);
    return center_ * (3 * remainder);
  }

  Real shape_;
  Real scale_;
  Real center_;
  Real width_;
  NormalSampler<Real> normal_;
};

/// Counts with a smaller mean are drawn by inversion. `TransformedRejection` is valid from this mean on.
inline constexpr double min_rejection_mean = 10;

/// Sequential search from 0. `compute_ratio(k)` is the probability of k over that of k - 1.
template <class Engine, class Ratio>
int draw_by_inversion(Engine& engine, double zero_probability, const Ratio& compute_ratio) {
  // The search restarts if rounding leaves the sum of the probabilities below the uniform value.
  for (;;) {
    double remaining = draw_uniform(engine);
    double probability = zero_probability;
    for (int count = 0; probability > 0; probability *= compute_ratio(++count)) {
      if (remaining <= probability) return count;
      remaining -= probability;
    }
  }
}

/// Hoermann's transformed rejection with a squeeze (1993), for Poisson and binomial counts. A uniform u on
/// (-1/2, 1/2) proposes floor((2 a / (1/2 - |u|) + b) u + center).
struct TransformedRejection {
  double a = 0;
  double b = 0;
  double center = 0;
  double hat_scale = 0;       // the factor by which the proposal density dominates the target
  double squeeze_height = 0;  // a lower bound on the acceptance probability where |u| <= 0.43

  /// `compute_log_target(count)` is called with integers from 0 to `max_count`.
  template <class Engine, class LogTarget>
  int draw_count(Engine& engine, int max_count, const LogTarget& compute_log_target) const {
    for (;;) {
      const double u = draw_uniform(engine) - 0.5;
      const double v = draw_uniform(engine);
      const double margin = 0.5 - std::abs(u);
      const double count = std::floor((2 * a / margin + b) * u + center);
      if (count < 0 || count > max_count) continue;
      if ((margin >= 0.07 && v <= squeeze_height) ||
          std::log(v * hat_scale / (a / (margin * margin) + b)) <= compute_log_target(count)) {
        return static_cast<int>(count);
      }
    }
  }
};

class PoissonSampler {
 public:
  /// The largest `int` is 160 standard deviations above it.
  static constexpr double max_rate = 2.14e9;

  /// For 0 <= `rate` <= `max_rate`.
  explicit PoissonSampler(double rate) : rate_{rate} {
    if (rate < min_rejection_mean) {
      zero_probability_ = std::exp(-rate);
      return;
    }
    // With the published constants the hat and the squeeze are each violated by up to 0.6%, at rates near 14
    // and 31. The factors 1.01 and 0.98 restore both bounds.
    const double b = 0.931 + 2.53 * std::sqrt(rate);
    rejection_ = {.a = -0.059 + 0.02483 * b,
                  .b = b,
                  .center = rate + 0.43,
                  .hat_scale = 1.01 * (1.1239 + 1.1328 / (b - 3.4)),
                  .squeeze_height = 0.98 * (0.9277 - 3.6224 / (b - 2))};
  }

  template <std::uniform_random_bit_generator Engine>
  int operator()(Engine& engine) const {
    if (rate_ < min_rejection_mean)
      return draw_by_inversion(engine, zero_probability_, [this](int count) { return rate_ / count; });
    return rejection_.draw_count(engine, std::numeric_limits<int>::max(), [this](double count) {
      return compute_poisson_log_probability(count, rate_);
    });
  }

 private:
  double rate_;
  double zero_probability_ = 0;
  TransformedRejection rejection_;
};

/// The number of successes in `trials` >= 0 trials, for 0 <= `probability` <= 1.
template <std::uniform_random_bit_generator Engine>
int draw_binomial(Engine& engine, int trials, double probability) {
  assert(trials >= 0 && probability >= 0 && probability <= 1);
  const double p = std::min(probability, 1 - probability);
  const double mean = trials * p;
  int count = 0;  // of the less probable outcome
  if (mean >= min_rejection_mean) {
    const double deviation = std::sqrt(mean * (1 - p));
    const double b = 1.15 + 2.53 * deviation;
    const TransformedRejection rejection{.a = -0.0873 + 0.0248 * b + 0.01 * p,
                                         .b = b,
                                         .center = mean + 0.5,
                                         .hat_scale = (2.83 + 5.1 / b) * deviation,
                                         .squeeze_height = 0.92 - 4.2 / b};
    const auto compute_log_weight = [&](double successes) {
      return compute_poisson_log_probability(successes, mean) +
             compute_poisson_log_probability(trials - successes, trials - mean);
    };
    count = rejection.draw_count(engine, trials, [&](double successes) {
      return compute_log_weight(successes) -
             compute_log_weight(std::floor(mean + p));  // relative to the mode
    });
  } else if (mean > 0) {
    count = draw_by_inversion(engine, std::exp(trials * std::log1p(-p)),
                              [&, odds = p / (1 - p)](int k) { return odds * (trials - k + 1) / k; });
  }
  return probability > 0.5 ? trials - count : count;
}

}  // namespace hmmkit::detail

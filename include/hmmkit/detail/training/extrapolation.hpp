// The squared extrapolation of Varadhan and Roland (SQUAREM), applied to expected statistics. Using them
// instead of parameters requires nothing of the emission policy.
#pragma once

#include <hmmkit/detail/core/span.hpp>
#include <hmmkit/detail/training/estimate.hpp>

namespace hmmkit::detail {

/// Three consecutive EM iterates, of which the first is overwritten.
template <class Sum>
class Extrapolation {
 public:
  Extrapolation(const Counts<Sum>& first, const Counts<Sum>& second, const Counts<Sum>& third)
      : first_{first}, second_{second}, third_{third} {}

  /// The number of EM steps to convergence, estimated as the norm of the first differences over that of the
  /// second.
  [[nodiscard]] Sum compute_step_length() const {
    Sum first_squared_norm = 0;
    Sum second_squared_norm = 0;
    for_each_entry([&](Sum& a, Sum b, Sum c, Sum standard_error, bool /*is_positive*/) {
      if (!(standard_error > 0)) return;
      const Sum first_difference = (b - a) / standard_error;
      const Sum second_difference = (c - b) / standard_error - first_difference;
      first_squared_norm += first_difference * first_difference;
      second_squared_norm += second_difference * second_difference;
    });
    return first_squared_norm > 0 ? std::sqrt(first_squared_norm / second_squared_norm) : 1;
  }

  /// Overwrites the first iterate. A `step_length` of 1 gives the third. Positive statistics stay positive.
  void extrapolate_statistics(Sum step_length) const {
    for_each_entry([&](Sum& a, Sum b, Sum c, Sum /*standard_error*/, bool is_positive) {
      const Sum extrapolated = a + step_length * (2 * (b - a) + step_length * ((c - b) - (b - a)));
      a = is_positive ? std::max(extrapolated, c / max_shrink_factor) : extrapolated;
    });
  }

 private:
  /// Limits the decrease of a positive statistic relative to the third iterate.
  static constexpr Sum max_shrink_factor = 16;

  /// Visits each entry's three values, its approximate standard error, which makes the step length
  /// independent of the data's units, and whether it must stay nonnegative.
  template <class Visit>
  void for_each_entry(const Visit& visit) const {
    for (const auto counts : {&Counts<Sum>::initial, &Counts<Sum>::transitions}) {
      for (std::size_t index = 0; index < (third_.*counts).size(); ++index) {
        const Sum count = (third_.*counts)[index];
        visit((first_.*counts)[index], (second_.*counts)[index], count, std::sqrt(count + 1), true);
      }
    }
    const Block<Sum> statistics = third_.emission;
    Vector<Sum> standard_errors(statistics.cols());
    Vector<Sum> signs(statistics.cols());
    for (Index j = 0; j < statistics.rows(); ++j) {
      compute_standard_errors(j, standard_errors, signs);
      for (Index k = 0; k < statistics.cols(); ++k) {
        Sum& a = first_.emission(j, k);
        const Sum b = second_.emission(j, k);
        visit(a, b, statistics(j, k), standard_errors(k),
              signs(k) > 0 && a >= 0 && b >= 0 && statistics(j, k) >= 0);
      }
    }
  }

  /// Writes the standard errors of `state`, and 1 in `signs` for each statistic that must stay positive, else
  /// 0.
  void compute_standard_errors(Index state, Vector<Sum>& standard_errors, Vector<Sum>& signs) const {
    const Block<Sum> statistics = third_.emission;
    const Sum visits = Span{third_.visits}[state] + 1;
    Sum total = 0;
    for (Index k = 0; k < statistics.cols(); ++k) total += std::abs(statistics(state, k));
    // Sums that are not moments are treated as counts of the mean increment per visit. If there are moments,
    // they do not contribute to the step length.
    const Sum per_visit = third_.layout->moments.empty() ? total / visits : 0;
    for (Index k = 0; k < statistics.cols(); ++k) {
      standard_errors(k) = std::sqrt((std::abs(statistics(state, k)) + per_visit) * per_visit);
      signs(k) = 1;
    }
    for (const MomentColumns& group : third_.layout->moments) {
      const Index size = Moments<Sum>::size(group.dimension);
      for (Index first = group.first; first < group.first + group.size(); first += size) {
        const Moments<Sum> moments{statistics, state, first, group.dimension};
        const Moments<Sum> standard_error{
            {standard_errors.data(), 1, standard_errors.size(), 1}, 0, first, group.dimension};
        const Moments<Sum> sign{{signs.data(), 1, signs.size(), 1}, 0, first, group.dimension};
        const Sum weight = moments.weight() + 1;
        standard_error.weight() = std::sqrt(weight);
        for (Index d = 0; d < group.dimension; ++d) {
          standard_error.mean(d) = std::sqrt(moments.scatter(d, d)) / weight;
          sign.mean(d) = 0;
          for (Index e = 0; e <= d; ++e) {
            standard_error.scatter(d, e) =
                standard_error.mean(d) * standard_error.mean(e) * weight * standard_error.weight();
            sign.scatter(d, e) = d == e ? 1 : 0;
          }
        }
      }
    }
  }

  const Counts<Sum>& first_;
  const Counts<Sum>& second_;
  const Counts<Sum>& third_;
};

}  // namespace hmmkit::detail

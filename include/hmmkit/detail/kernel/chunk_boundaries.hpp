// The vectors at the boundaries between the chunks of a sequence, and their comparison.
#pragma once

#include <hmmkit/detail/kernel/problem.hpp>

namespace hmmkit::detail {

/// For each boundary, in one direction: the output vector of the chunk that ends there, and the input vector
/// from which the next chunk starts.
template <class Scalar>
class BoundaryVectors {
  using Sum = Total<Scalar>;

 public:
  BoundaryVectors() = default;
  /// Every input vector starts with equal weights.
  BoundaryVectors(const Problem<Scalar>& problem, Index boundary_count)
      : state_count_{problem.get_state_count()},
        semiring_{problem.semiring},
        is_mixing_{problem.is_mixing()},
        snapshot_size_{Snapshot<Sum>::get_size(state_count_, semiring_)},
        inputs_{problem.get_scratch().template take_span<Sum>(boundary_count * snapshot_size_)},
        outputs_{problem.get_scratch().template take_span<Sum>(boundary_count * snapshot_size_, 0)} {
    for (Index boundary = 0; boundary < boundary_count; ++boundary)
      get_input_vector(boundary).fill_with_ones();
  }

  [[nodiscard]] Snapshot<Sum> get_input_vector(Index boundary) const {
    return {inputs_.subspan(boundary * snapshot_size_, snapshot_size_), semiring_};
  }
  [[nodiscard]] Snapshot<Sum> get_output_vector(Index boundary) const {
    return {outputs_.subspan(boundary * snapshot_size_, snapshot_size_), semiring_};
  }
  void swap_inputs_and_outputs() { std::swap(inputs_, outputs_); }
  void copy_output_to_input(Index boundary) const {
    get_input_vector(boundary).copy_from(get_output_vector(boundary));
  }

  /// Whether `a` and `b` are proportional, entry by entry, to the rounding of `step_count` steps. A step
  /// never increases their distance, so all later results agree too.
  [[nodiscard]] bool are_proportional(const Snapshot<Sum>& a, const Snapshot<Sum>& b,
                                      Index step_count) const {
    // Rounding errors add up as a random walk.
    const Sum tolerance = epsilon * (16 + 2 * std::sqrt(static_cast<Sum>(step_count + state_count_)));
    return semiring_ == Semiring::max_plus ? compare_vectors(a.get_max_plus(), b.get_max_plus(), tolerance)
                                           : compare_vectors(a.get_extended(), b.get_extended(), tolerance);
  }

 private:
  static constexpr Sum epsilon = std::numeric_limits<Scalar>::epsilon();
  /// Entries whose relative logarithms or exponents differ by this much are unequal, whatever their
  /// mantissas.
  static constexpr Sum max_log_difference = 8;

  /// Entry `index` of the prediction followed by the updated vector.
  [[nodiscard]] Sum get_entry(const VectorPair<Sum>& vectors, Index index) const {
    return index < state_count_ ? vectors.prediction[index] : vectors.updated[index - state_count_];
  }
  [[nodiscard]] Index find_max_index(const VectorPair<Sum>& vectors) const {
    Index best = 0;
    for (Index index = 1; index < 2 * state_count_; ++index)
      best = get_entry(vectors, index) > get_entry(vectors, best) ? index : best;
    return best;
  }

  /// Whether `a` and `b` have the same zeros, and `is_close(index, a's entry, a's less b's)` holds for the
  /// others, both taken relative to entry `reference`. It skips the entries that are below `negligible` in
  /// both.
  template <class IsClose>
  [[nodiscard]] bool compare_logs(const VectorPair<Sum>& a, const VectorPair<Sum>& b, Index reference,
                                  Sum negligible, const IsClose& is_close) const {
    for (Index index = 0; index < 2 * state_count_; ++index) {
      const Sum relative_a = get_entry(a, index) - get_entry(a, reference);
      const Sum relative_b = get_entry(b, index) - get_entry(b, reference);
      if (relative_a < negligible && relative_b < negligible) continue;
      const bool is_zero = get_entry(a, index) == -infinity<Sum>;
      if (is_zero != (get_entry(b, index) == -infinity<Sum>)) return false;
      const Sum difference = relative_a - relative_b;
      if (!is_zero && !(std::abs(difference) < max_log_difference && is_close(index, relative_a, difference)))
        return false;
    }
    return true;
  }

  [[nodiscard]] bool compare_vectors(const ExtendedVectors<Sum>& a, const ExtendedVectors<Sum>& b,
                                     Sum tolerance) const {
    // One chain may have flushed a score that the other kept. Mixing amplifies that by less than 2^48.
    const Sum negligible = is_mixing_ ? zero_exponent<Scalar> + 48 : -infinity<Sum>;
    const Index reference = find_max_index(a.exponents);
    return compare_logs(
        a.exponents, b.exponents, reference, negligible, [&](Index index, Sum /*relative*/, Sum difference) {
          const Sum ratio = std::exp2(difference) * get_entry(a.mantissas, index) *
                            get_entry(b.mantissas, reference) /
                            (get_entry(b.mantissas, index) * get_entry(a.mantissas, reference));
          return std::abs(ratio - 1) <= tolerance;
        });
  }

  [[nodiscard]] bool compare_vectors(const MaxPlusVectors<Sum>& a, const MaxPlusVectors<Sum>& b,
                                     Sum tolerance) const {
    return compare_logs(
        a, b, find_max_index(a), -infinity<Sum>, [&](Index index, Sum relative, Sum difference) {
          // Logarithms are rounded in proportion to their magnitude, which grows between rescalings. A
          // prediction below `MaxPlus::floor` was computed in `Sum`.
          constexpr Sum epsilon_ratio = std::numeric_limits<Sum>::epsilon() / epsilon;
          const Sum magnitude =
              index < state_count_
                  ? std::max(std::min<Sum>(-relative, -MaxPlus<Scalar>::floor), -relative * epsilon_ratio)
                  : -relative;
          return std::abs(difference) <= tolerance * (16 + magnitude / 8);
        });
  }

  Index state_count_ = 0;
  Semiring semiring_ = Semiring::sum_product;
  bool is_mixing_ = false;
  Index snapshot_size_ = 0;
  Span<Sum> inputs_;
  Span<Sum> outputs_;
};

}  // namespace hmmkit::detail

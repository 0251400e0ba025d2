// The vectors that chains carry from one step to the next, with a type for each numeric mode. All are views.
#pragma once

#include <hmmkit/core/scratch.hpp>
#include <hmmkit/detail/kernel/semiring.hpp>

namespace hmmkit::detail {

/// Entry `state * width + lane` of each vector belongs to the chain in that lane.
template <class T>
struct VectorPair {
  Span<T> prediction;  ///< for the next step
  Span<T> updated;     ///< the previous prediction times that step's scores

  /// Two consecutive vectors of `size` entries.
  static VectorPair make_view(T* storage, Index size) { return {{storage, size}, {storage + size, size}}; }

  void copy_from(const VectorPair& other) const {
    assert(other.prediction.size() == prediction.size());
    std::copy(other.prediction.begin(), other.prediction.end(), prediction.begin());
    std::copy(other.updated.begin(), other.updated.end(), updated.begin());
  }
};

/// Probabilities times `scaled_unit`.
template <class Scalar>
struct ScaledVectors : VectorPair<Scalar> {};

/// Probabilities in extended range.
template <class Scalar>
struct ExtendedVectors {
  VectorPair<Scalar> mantissas;
  VectorPair<Total<Scalar>> exponents;

  [[nodiscard]] ExtendedRange<Scalar*> get_prediction() const {
    return {mantissas.prediction.data(), exponents.prediction.data()};
  }
  [[nodiscard]] ExtendedRange<Scalar*> get_updated() const {
    return {mantissas.updated.data(), exponents.updated.data()};
  }
};

/// Natural logarithms.
template <class Scalar>
struct MaxPlusVectors : VectorPair<Scalar> {};

/// Calls `visit(a's vector, b's vector)` for the predictions and for the updated vectors.
template <class A, class B, class Visit>
HMMKIT_INLINE void for_each_vector(const VectorPair<A>& a, const VectorPair<B>& b, const Visit& visit) {
  visit(a.prediction, b.prediction);
  visit(a.updated, b.updated);
}

/// The vectors of one chain outside the lanes, as at a chunk boundary. `Sum` is a `Total` type.
template <class Sum>
class Snapshot {
 public:
  static Index get_size(Index state_count, Semiring semiring) {
    return (semiring == Semiring::sum_product ? 4 : 2) * state_count;
  }

  /// `storage` has `get_size` numbers.
  Snapshot(Span<Sum> storage, Semiring semiring) : storage_{storage}, semiring_{semiring} {}
  Snapshot(Index state_count, Semiring semiring, Scratch& scratch)
      : Snapshot{scratch.take_span<Sum>(get_size(state_count, semiring)), semiring} {}

  [[nodiscard]] ExtendedVectors<Sum> get_extended() const {
    assert(semiring_ == Semiring::sum_product);
    const Index size = storage_.size() / 4;
    return {VectorPair<Sum>::make_view(storage_.data(), size),
            VectorPair<Sum>::make_view(storage_.data() + 2 * size, size)};
  }
  [[nodiscard]] MaxPlusVectors<Sum> get_max_plus() const {
    assert(semiring_ == Semiring::max_plus);
    return {VectorPair<Sum>::make_view(storage_.data(), storage_.size() / 2)};
  }

  /// Gives every state the weight 1 in both vectors.
  void fill_with_ones() const {
    std::fill(storage_.begin(), storage_.end(), Sum{0});
    if (semiring_ == Semiring::sum_product) std::fill_n(storage_.begin(), storage_.size() / 2, Sum{1});
  }
  void copy_from(const Snapshot& other) const {
    assert(other.semiring_ == semiring_ && other.storage_.size() == storage_.size());
    std::copy(other.storage_.begin(), other.storage_.end(), storage_.begin());
  }

  /// The logarithm of the largest entry of the prediction.
  [[nodiscard]] Sum compute_log_norm() const {
    if (semiring_ == Semiring::max_plus) {
      const Span<Sum> logs = get_max_plus().prediction;
      return *std::max_element(logs.begin(), logs.end());
    }
    const auto [mantissas, exponents] = get_extended();
    Sum maximum = -infinity<Sum>;
    for (Index j = 0; j < mantissas.prediction.size(); ++j) {
      maximum =
          std::max(maximum, compute_extended_log<Sum>({mantissas.prediction[j], exponents.prediction[j]}));
    }
    return maximum;
  }

 private:
  Span<Sum> storage_;
  Semiring semiring_;
};

}  // namespace hmmkit::detail

// A model's parameters as an unconstrained point, for optimisers and samplers.
#pragma once

#include <hmmkit/detail/analysis/coordinate_map.hpp>

namespace hmmkit {

/// A `Model` all of whose parameters have derivatives.
template <class M>
concept DifferentiableModel = ConstantModel<M> && DifferentiableEmission<typename M::Emission>;

template <class Sum>
struct CoordinateGradient {
  Sum log_likelihood = 0;
  Vector<Sum> derivatives;  ///< with respect to each coordinate
};

/// A bijection between points and the models that have the shape, zeros, frozen parameters and final weights
/// of a reference model. The coordinates are:
///
/// - for a distribution, the log-ratios of its entries to the entry that is largest in the reference;
/// - for a rate or a variance, its logarithm;
/// - for a mean, its value in units of the reference's standard deviation;
/// - for a covariance, the triangular matrix that multiplies the reference's Cholesky factor to give its own
///   factor, with the diagonal as logarithms.
template <DifferentiableModel M>
class Coordinates {
 public:
  using Sum = Total<typename M::Scalar>;

  explicit Coordinates(const M& reference, const std::vector<Frozen>& frozen = {})
      : map_{reference, frozen} {}

  [[nodiscard]] Index size() const { return map_.get_coordinate_count(); }

  /// The coordinates of `model`. Throws `InvalidModel` if its shape or zeros differ from the reference's.
  [[nodiscard]] Vector<Sum> point(const M& model) const { return map_.compute_point(model); }

  /// The model at `point`. Throws `InvalidModel` if one of its variances is outside the range of its type.
  [[nodiscard]] M model(const Vector<Sum>& point) const { return map_.make_model(point); }

  /// The log-likelihood at `point` and its derivatives, from one E-step. Throws `ImpossibleSequence`.
  template <Data D>
  [[nodiscard]] CoordinateGradient<Sum> gradient(const Vector<Sum>& point, const D& data,
                                                 const Execution& execution = {}) const {
    auto [log_likelihood, derivatives] = map_.compute_gradient(point, data, execution);
    return {log_likelihood, std::move(derivatives)};
  }

 private:
  detail::CoordinateMap<M> map_;
};

}  // namespace hmmkit

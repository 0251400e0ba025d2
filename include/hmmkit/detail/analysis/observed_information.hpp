// The observed information of a fitted model, and the standard errors that follow from it.
#pragma once

#include <hmmkit/analysis/parameter_estimates.hpp>
#include <hmmkit/detail/analysis/free_coordinates.hpp>

namespace hmmkit::detail {

/// Computes the information in free coordinates, and maps its inverse to the parameters by the delta method.
template <ConstantModel M>
class ObservedInformation {
  using Scalar = typename M::Scalar;
  using Sum = Total<Scalar>;

 public:
  /// Takes central differences of `compute_derivatives(point)`, the gradient in all the coordinates of `map`,
  /// around the reference model. `map` and `constraints` must outlive the object.
  template <class ComputeDerivatives>
  ObservedInformation(const CoordinateMap<M>& map, const TrainingConstraints& constraints,
                      const ComputeDerivatives& compute_derivatives)
      : map_{map}, constraints_{constraints}, free_{map, constraints} {
    const Index parameter_count = map.get_reference_parameters().size();
    if (parameter_count > max_parameter_count) {
      throw_error<InvalidModel>("model has ", parameter_count,
                                " parameters; standard_errors supports at most ", max_parameter_count);
    }
    const auto compute_free_gradient = [&](const Vector<Sum>& point, Span<const Sum> values) {
      return free_.reduce_gradient(compute_derivatives(point), values);
    };
    const Vector<Sum> center = map.make_reference_point();
    gradient_ = compute_free_gradient(center, map.get_reference_parameters().values);
    information_.resize(free_.size(), free_.size());
    jacobian_.resize(free_.size(), parameter_count);
    for (Index k = 0; k < free_.size(); ++k) {
      const auto [upper_point, upper_values] = free_.perturb_point(center, k, difference_step);
      const auto [lower_point, lower_values] = free_.perturb_point(center, k, -difference_step);
      const Sum width = upper_point(free_.get_map_coordinate(k)) - lower_point(free_.get_map_coordinate(k));
      information_.col(k) = (compute_free_gradient(lower_point, lower_values) -
                             compute_free_gradient(upper_point, upper_values)) /
                            width;
      for (Index i = 0; i < parameter_count; ++i)
        jacobian_(k, i) = (upper_values[i] - lower_values[i]) / width;
    }
  }

  [[nodiscard]] StandardErrors<Sum> compute_standard_errors() const {
    const CheckedVector<Standing> standings = classify_parameters();
    // If all states are tied, the likelihood does not depend on the chain at all.
    const bool are_all_tied = get_state_count() > 1 && std::ranges::max(constraints_.representatives) == 0;
    CheckedVector<Index> estimated_indices;
    for (Index k = 0; k < free_.size(); ++k) {
      const Standing standing = standings[free_.get_parameter_index(k)];
      if (are_all_tied && standing == Standing::undetermined) reject_tied_states(k);
      if (standing == Standing::estimated) estimated_indices.push_back(k);
    }
    const Matrix<Sum> factor = factorize_information(estimated_indices);
    const Index parameter_count = std::ssize(standings);
    Matrix<Sum> whitened = Matrix<Sum>::Zero(std::ssize(estimated_indices), parameter_count);
    for (Index i = 0; i < parameter_count; ++i) {
      if (standings[i] != Standing::estimated) continue;
      for (Index k = 0; k < whitened.rows(); ++k) whitened(k, i) = jacobian_(estimated_indices[k], i);
      solve_lower_triangular(factor, factor.rows(), whitened.col(i).data());
    }
    StandardErrors<Sum> result{{}, Matrix<Sum>(parameter_count, parameter_count)};
    for (std::string& name : map_.format_parameter_names()) {
      const Index i = std::ssize(result.parameters);
      for (Index j = 0; j <= i; ++j)
        result.covariance(i, j) = result.covariance(j, i) =
            compute_dot_product(whitened.col(i), whitened.col(j));
      const Standing standing = standings[i];
      const Sum error = standing == Standing::boundary       ? missing_as<Sum>
                        : standing == Standing::undetermined ? infinity<Sum>
                                                             : std::sqrt(result.covariance(i, i));
      result.parameters.push_back(
          {std::move(name), map_.get_reference_parameters().values[i], error, standing});
    }
    return result;
  }

 private:
  static constexpr bool is_single_precision = std::same_as<Scalar, float>;
  /// The dense matrices take quadratic memory and cubic time in the parameter count.
  static constexpr Index max_parameter_count = 5000;
  /// Balances the truncation error of a central difference against the rounding error of the gradient.
  static constexpr auto difference_step = static_cast<Sum>(is_single_precision ? 2e-2 : 2e-4);

  [[nodiscard]] Index get_state_count() const { return map_.get_reference_model().states(); }

  /// If the maximum is at 0, the likelihood is about linear in a small parameter, so its slope and curvature
  /// with respect to the logarithm are similar. At an interior maximum only the slope vanishes. A collapsed
  /// variance has a slope and no curvature.
  [[nodiscard]] Standing classify_coordinate(Index k, Domain domain, bool is_variance) const {
    constexpr auto flat_tolerance = static_cast<Sum>(1e-8);      // a smaller derivative counts as zero
    constexpr auto max_boundary_value = static_cast<Sum>(0.01);  // a larger parameter is not near 0
    constexpr auto max_boundary_slope = static_cast<Sum>(0.1);   // the slope vanishes with the parameter
    constexpr Sum max_boundary_curvature_ratio = 2;  // curvature over slope is 1 if the likelihood is linear
    constexpr Sum min_collapsed_slope_ratio = 100;   // slope over curvature is unbounded after a collapse
    const Sum curvature = information_(k, k);
    const Sum slope = gradient_(k);
    const bool is_flat = std::abs(curvature) < flat_tolerance && std::abs(slope) < flat_tolerance;
    if (domain == Domain::distribution || domain == Domain::not_negative) {
      const Sum value = map_.get_reference_parameters().values[free_.get_parameter_index(k)];
      if (value < max_boundary_value && std::abs(slope) < max_boundary_slope &&
          (is_flat || curvature <= max_boundary_curvature_ratio * std::abs(slope)))
        return Standing::boundary;
    }
    if (is_flat) return Standing::undetermined;
    const bool is_collapsed = is_variance && -slope > min_collapsed_slope_ratio * std::abs(curvature);
    return is_collapsed ? Standing::boundary : Standing::estimated;
  }

  [[nodiscard]] CheckedVector<Standing> classify_parameters() const {
    CheckedVector<Standing> standings(map_.get_reference_parameters().size(), Standing::boundary);
    for (const ParameterBlock<Sum>& block : map_.get_blocks()) {
      const Span<Standing> entries = block.get_entries(standings);
      const auto has_standing = [&](Standing standing) {
        return std::find(entries.begin(), entries.end(), standing) != entries.end();
      };
      const bool is_covariance = block.domain == Domain::covariance;
      Standing block_standing = Standing::estimated;  // `boundary` overrides `undetermined`
      for (Index k = 0; k < block.count; ++k) {
        const Index free_index = free_.get_free_index(block.first + k);
        if (free_index == FreeCoordinates<M>::no_coordinate) continue;
        const bool is_variance =
            is_covariance ? k % (block.scale.rows() + 1) == 0 : block.domain == Domain::positive;
        entries[k] = classify_coordinate(free_index, block.domain, is_variance);
        if (block_standing != Standing::boundary && entries[k] != Standing::estimated)
          block_standing = entries[k];
      }
      if (block.domain == Domain::distribution) {
        entries[block.reference_index] = has_standing(Standing::undetermined) ? Standing::undetermined
                                         : has_standing(Standing::estimated)  ? Standing::estimated
                                                                              : Standing::boundary;
      }
      if (block.is_frozen || is_covariance)
        std::fill(entries.begin(), entries.end(), block.is_frozen ? Standing::frozen : block_standing);
    }
    if (constraints_.has_stationary_start)
      std::fill_n(standings.begin(), get_state_count(), classify_stationary_start(standings));
    return standings;
  }

  /// The standing of a stationary initial distribution, from the `standings` of the transitions.
  [[nodiscard]] Standing classify_stationary_start(const std::vector<Standing>& standings) const {
    const ParameterBlock<Sum>& last_row = map_.get_blocks()[get_state_count()];
    const auto end = standings.begin() + last_row.first + last_row.count;
    for (const Standing standing : {Standing::estimated, Standing::undetermined, Standing::boundary}) {
      if (std::find(standings.begin() + get_state_count(), end, standing) != end) return standing;
    }
    return Standing::frozen;
  }

  [[nodiscard]] std::string format_coordinate_name(Index k) const {
    return map_.format_parameter_name(free_.get_parameter_index(k));
  }

  [[noreturn]] void reject_tied_states(Index k) const {
    throw_error<InvalidModel>(
        "with the tied states ", constraints_.format_tied_states(),
        ", whose emissions are equal, the data do not identify ", format_coordinate_name(k),
        ", or the model is not at a maximum; freeze initial and transition, or set some ",
        "transitions of the tied states to 0");
  }

  /// The Cholesky factor of the information about the free coordinates `indices`. Throws `InvalidModel`
  /// unless the model is at a maximum in them.
  [[nodiscard]] Matrix<Sum> factorize_information(Span<const Index> indices) const {
    const Index count = indices.size();
    Matrix<Sum> factor(count, count);
    Vector<Sum> newton_step(count);
    for (Index a = 0; a < count; ++a) {
      newton_step(a) = gradient_(indices[a]);
      for (Index b = 0; b < count; ++b)
        factor(a, b) = (information_(indices[a], indices[b]) + information_(indices[b], indices[a])) / 2;
    }
    // A pivot below this fraction of its diagonal entry is within the error of the differences.
    constexpr double strict_pivot_ratio = 1e-6;
    // Also for tied states. They often leave a curved ridge of equal likelihood, along which the gradient
    // that remains after training appears as a small curvature of either sign.
    constexpr double noisy_pivot_ratio = 1e-3;
    const bool has_tied_states = !constraints_.format_tied_states().empty();
    const auto min_pivot_ratio =
        static_cast<Sum>(is_single_precision || has_tied_states ? noisy_pivot_ratio : strict_pivot_ratio);
    factorize_in_place<Sum>(factor, [&](Index a, Sum pivot) {
      const Index k = indices[a];
      if (pivot > min_pivot_ratio * std::abs(information_(k, k))) return pivot;
      if (has_tied_states) reject_tied_states(k);
      throw_error<InvalidModel>(
          "the observed information is not positive definite at ", format_coordinate_name(k),
          ": the model is not at a maximum, or the data do not identify its parameters; ",
          "continue training, or freeze some parameters");
    });
    solve_lower_triangular(factor, count, newton_step.data());
    constexpr Sum max_distance = 1;  // in standard errors: a smaller offset is within the sampling error
    if (const Sum distance = std::sqrt(compute_dot_product(newton_step, newton_step));
        !(distance <= max_distance)) {
      throw_error<InvalidModel>(
          "model is about ", std::round(10 * distance) / 10,
          " standard errors from a maximum of the likelihood of data; continue training, ",
          "or freeze the parameters that were not fitted");
    }
    return factor;
  }

  const CoordinateMap<M>& map_;
  const TrainingConstraints& constraints_;
  FreeCoordinates<M> free_;
  Vector<Sum> gradient_;
  Matrix<Sum> information_;
  Matrix<Sum> jacobian_;  // a row per free coordinate, a column per parameter
};

}  // namespace hmmkit::detail

// The coordinates that remain independent under a model's `TrainingConstraints`.
#pragma once

#include <hmmkit/detail/analysis/coordinate_map.hpp>
#include <hmmkit/detail/analysis/training_constraints.hpp>

namespace hmmkit::detail {

/// Tied states share their free coordinates. A stationary initial distribution has none: it is a function of
/// the transitions.
template <ConstantModel M>
class FreeCoordinates {
  using Scalar = typename M::Scalar;
  using Sum = Total<Scalar>;

 public:
  static constexpr Index no_coordinate = -1;

  /// `map` must outlive the object.
  FreeCoordinates(const CoordinateMap<M>& map, const TrainingConstraints& constraints)
      : map_{map},
        state_count_{map.get_reference_model().states()},
        has_stationary_start_{constraints.has_stationary_start} {
    // For each parameter, the first one that is tied to it. The emission's tables are last in the list.
    CheckedVector<Index> sources(map.get_reference_parameters().size());
    std::iota(sources.begin(), sources.end(), Index{0});
    Index first = std::ssize(sources);
    for (const auto& table : map.get_reference_tables()) first -= table.values.size();
    for (const auto& table : map.get_reference_tables()) {
      const Index per_state = table.values.size() / state_count_;
      for (Index k = 0; !table.shared && k < table.values.size(); ++k)
        sources[first + k] = first + constraints.representatives[k / per_state] * per_state + k % per_state;
      first += table.values.size();
    }
    free_indices_.assign(sources.size(), no_coordinate);
    for (Index k = 0; k < map.get_coordinate_count(); ++k) {
      const Index parameter_index = map.get_parameter_index(k);
      if (has_stationary_start_ && parameter_index < state_count_) continue;
      Index& free_index = free_indices_[sources[parameter_index]];
      if (free_index == no_coordinate) {
        free_index = size();
        map_coordinates_.push_back(k);
      }
      free_indices_[parameter_index] = free_index;
    }
  }

  [[nodiscard]] Index size() const { return std::ssize(map_coordinates_); }
  /// The first coordinate of the map, and the first parameter, that depend on free coordinate `k`.
  [[nodiscard]] Index get_map_coordinate(Index k) const { return map_coordinates_[k]; }
  [[nodiscard]] Index get_parameter_index(Index k) const {
    return map_.get_parameter_index(map_coordinates_[k]);
  }
  /// The free coordinate of a parameter, or `no_coordinate`.
  [[nodiscard]] Index get_free_index(Index parameter_index) const { return free_indices_[parameter_index]; }

  /// The derivatives with respect to the free coordinates, from the `gradient` in all the map's coordinates
  /// at the parameters `values`.
  [[nodiscard]] Vector<Sum> reduce_gradient(const Vector<Sum>& gradient, Span<const Sum> values) const {
    assert(gradient.size() == map_.get_coordinate_count());
    Vector<Sum> result = Vector<Sum>::Zero(size());
    const auto add_derivative = [&](Index parameter_index, Sum derivative) {
      if (const Index k = free_indices_[parameter_index]; k != no_coordinate) result(k) += derivative;
    };
    for (Index k = 0; k < gradient.size(); ++k) add_derivative(map_.get_parameter_index(k), gradient(k));
    if (!has_stationary_start_) return result;
    // Through the initial distribution, the derivative with respect to transition(i, j) is
    // stationary(i) * potential(j), plus a constant.
    const Matrix<Sum> transition = extract_transition_matrix(values);
    const ReducedChain<Sum> chain{transition};
    const Vector<Sum>& stationary = chain.get_stationary();
    const Index reference_state = map_.get_blocks().front().reference_index;
    Vector<Sum> potential = Vector<Sum>::Zero(state_count_);
    for (Index k = 0; k + 1 < state_count_; ++k) {
      const Index j = map_.get_parameter_index(k);
      potential(j) = gradient(k) / stationary(j);
      potential(reference_state) -= gradient(k) / stationary(reference_state);
    }
    chain.solve_poisson_equation(potential);
    for (Index i = 0, parameter_index = state_count_; i < state_count_; ++i) {
      const Sum average = compute_dot_product(potential, transition.row(i));
      map_.get_reference_model().get_transition_policy().for_each_row_entry(i, [&](Index j, Sum, Sum) {
        add_derivative(parameter_index++, stationary(i) * transition(i, j) * (potential(j) - average));
      });
    }
    return result;
  }

  /// `point` with `step` added to free coordinate `k`, and its parameters. A mean far from 0 has a coarse
  /// resolution, so it is rounded in the direction of `step` to a value that `Scalar` can represent.
  [[nodiscard]] std::pair<Vector<Sum>, CheckedVector<Sum>> perturb_point(Vector<Sum> point, Index k,
                                                                         Sum step) const {
    Sum value = point(map_coordinates_[k]) + step;
    const Index parameter_index = get_parameter_index(k);
    const auto blocks = map_.get_blocks();
    const auto& block = *std::partition_point(blocks.begin(), blocks.end(), [&](const auto& candidate) {
      return candidate.first + candidate.count <= parameter_index;
    });
    if (block.domain == Domain::any) {
      const Sum unit = block.scale(parameter_index - block.first);
      const Scalar direction = step > 0 ? infinity<Scalar> : -infinity<Scalar>;
      value = std::nextafter(static_cast<Scalar>(value * unit), direction) / unit;
    }
    for (Index m = 0; m < point.size(); ++m) {
      if (free_indices_[map_.get_parameter_index(m)] == k) point(m) = value;
    }
    if (has_stationary_start_) set_stationary_start(point);
    return {point, map_.compute_parameters(point).values};
  }

 private:
  /// `values` are those of a `ParameterList`.
  [[nodiscard]] Matrix<Sum> extract_transition_matrix(Span<const Sum> values) const {
    return make_transition_matrix(map_.get_reference_model(),
                                  values.subspan(state_count_, values.size() - state_count_));
  }

  /// Sets the coordinates of the initial distribution, which come first, to those of the stationary one.
  void set_stationary_start(Vector<Sum>& point) const {
    const ReducedChain<Sum> chain{extract_transition_matrix(map_.compute_parameters(point).values)};
    const Vector<Sum>& stationary = chain.get_stationary();
    const Sum denominator = stationary(map_.get_blocks().front().reference_index);
    for (Index k = 0; k + 1 < state_count_; ++k)
      point(k) = std::log(stationary(map_.get_parameter_index(k)) / denominator);
  }

  const CoordinateMap<M>& map_;
  Index state_count_;
  bool has_stationary_start_;
  CheckedVector<Index> map_coordinates_;  // for each free coordinate
  CheckedVector<Index> free_indices_;     // for each parameter
};

}  // namespace hmmkit::detail

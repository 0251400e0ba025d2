// The map between models and unconstrained points, which implements `Coordinates`.
#pragma once

#include <hmmkit/detail/analysis/parameter_block.hpp>
#include <hmmkit/detail/training/frozen_groups.hpp>
#include <hmmkit/training/frozen.hpp>

namespace hmmkit::detail {

/// Converts in stages: a model, its `ParameterList`, an unconstrained value for each parameter, and a point.
/// The point has only the values that can vary, and the others are those of the reference model.
template <ConstantModel M>
class CoordinateMap {
  using Sum = Total<typename M::Scalar>;
  using Tables = std::vector<ParameterTable<Sum>>;

 public:
  CoordinateMap(const M& reference, const std::vector<Frozen>& frozen)
      : reference_{reference},
        tables_{reference.emission().parameter_tables()},
        parameters_{list_parameters(reference, tables_)} {
    check_frozen(frozen, reference.states(), tables_);
    add_block(Domain::distribution, reference.states(), is_frozen(frozen, "initial", 0));
    for (Index i = 0; i < reference.states(); ++i) {
      Index arc_count = 0;
      reference.get_transition_policy().for_each_row_entry(i, [&](Index, Sum, Sum) { ++arc_count; });
      add_block(Domain::distribution, arc_count, is_frozen(frozen, "transition", i));
    }
    for (const ParameterTable<Sum>& table : tables_) add_table_blocks(table, frozen);
    unconstrained_ = compute_unconstrained(parameters_);
  }

  [[nodiscard]] Index get_coordinate_count() const { return std::ssize(parameter_indices_); }
  [[nodiscard]] Index get_parameter_index(Index coordinate) const { return parameter_indices_[coordinate]; }
  /// The initial distribution, each row of the transitions, then the emission's blocks.
  [[nodiscard]] Span<const ParameterBlock<Sum>> get_blocks() const { return blocks_; }
  [[nodiscard]] const M& get_reference_model() const { return reference_; }
  [[nodiscard]] const Tables& get_reference_tables() const { return tables_; }
  [[nodiscard]] const ParameterList<Sum>& get_reference_parameters() const { return parameters_; }
  [[nodiscard]] Vector<Sum> make_reference_point() const { return gather_coordinates(unconstrained_); }

  [[nodiscard]] Vector<Sum> compute_point(const M& model) const {
    const Tables tables = model.emission().parameter_tables();
    const ParameterList<Sum> list = list_parameters(model, tables);
    if (!has_reference_shape(model, tables) || list.size() != parameters_.size()) {
      throw_error<InvalidModel>("model has ", list.size(), " parameters and the reference model of the ",
                                "coordinates has ", parameters_.size(),
                                "; expected the same stored transitions and parameter table shapes");
    }
    for (Index index = 0; index < list.size(); ++index) {
      if (std::isinf(list.logs[index]) == std::isinf(parameters_.logs[index])) continue;
      throw_error<InvalidModel>(
          format_parameter_name(index), " is ", list.values[index], " in model and ",
          parameters_.values[index],
          " in the reference model of the coordinates; expected 0 in both or in neither");
    }
    return gather_coordinates(compute_unconstrained(list));
  }

  [[nodiscard]] ParameterList<Sum> compute_parameters(const Vector<Sum>& point) const {
    return apply_constraints(scatter_coordinates(point));
  }

  [[nodiscard]] M make_model(const Vector<Sum>& point) const {
    return make_model_from_list(compute_parameters(point), reference_, tables_);
  }

  /// The log-likelihood at `point`, and its derivatives with respect to the coordinates.
  template <Data D>
  [[nodiscard]] std::pair<Sum, Vector<Sum>> compute_gradient(const Vector<Sum>& point, const D& data,
                                                             const Execution& execution) const {
    const std::vector<Sum> unconstrained = scatter_coordinates(point);
    const ParameterList<Sum> list = apply_constraints(unconstrained);
    const M model = make_model_from_list(list, reference_, tables_);
    const Statistics<M> statistics = expectation(model, data, execution);
    std::vector<Sum> derivatives = list_derivatives(model, statistics);
    for (const ParameterBlock<Sum>& block : blocks_) block.apply_chain_rule(unconstrained, list, derivatives);
    return {statistics.log_likelihood, gather_coordinates(derivatives)};
  }

  /// The name of each parameter in the list, such as "means(1, 0)".
  [[nodiscard]] CheckedVector<std::string> format_parameter_names() const {
    CheckedVector<std::string> names;
    names.reserve(parameters_.values.size());
    const auto add_name = [&](const std::string& table_name, Index row, Index col) {
      names.push_back(table_name + '(' + std::to_string(row) + ", " + std::to_string(col) + ')');
    };
    for (Index j = 0; j < reference_.states(); ++j) names.push_back("initial(" + std::to_string(j) + ')');
    for (const auto& [from, to] : list_stored_transitions(reference_)) add_name("transition", from, to);
    for (const ParameterTable<Sum>& table : tables_) {
      for (Index k = 0; k < table.values.size(); ++k)
        add_name(table.name, k / table.values.cols(), k % table.values.cols());
    }
    return names;
  }
  [[nodiscard]] std::string format_parameter_name(Index index) const {
    return format_parameter_names()[index];
  }

 private:
  /// A shared table is frozen if it is frozen in any state.
  void add_table_blocks(const ParameterTable<Sum>& table, const std::vector<Frozen>& frozen) {
    const auto is_frozen_in_state = [&](Index state) {
      return is_frozen(frozen, table.name, state) || is_frozen(frozen, "emission", state);
    };
    bool is_any_frozen = false;
    for (Index j = 0; j < reference_.states(); ++j) is_any_frozen = is_any_frozen || is_frozen_in_state(j);
    const Index cols = table.values.cols();
    const Index rows_per_block = table.domain == Domain::covariance ? cols : 1;
    for (Index i = 0; i < table.values.rows(); i += rows_per_block) {
      Matrix<Sum> scale = Matrix<Sum>::Ones(1, cols);
      if (table.units.size() > 0) scale = table.units.row(i);
      if (table.domain == Domain::covariance) {
        scale = compute_cholesky_factor<Sum>(table.values.middleRows(i, cols));
        for (Index e = 0; e < cols; ++e) std::fill_n(&scale(0, e), e, Sum{0});
      }
      const Index state = i * reference_.states() / table.values.rows();
      add_block(table.domain, rows_per_block * cols, table.shared ? is_any_frozen : is_frozen_in_state(state),
                std::move(scale));
    }
  }

  void add_block(Domain domain, Index count, bool is_block_frozen, Matrix<Sum> scale = {}) {
    const Index first = blocks_.empty() ? 0 : blocks_.back().first + blocks_.back().count;
    const Span<Sum> logs = Span{parameters_.logs}.subspan(first, count);
    blocks_.push_back({domain, first, count, is_block_frozen || domain == Domain::fixed,
                       std::max_element(logs.begin(), logs.end()) - logs.begin(), std::move(scale)});
    for (Index k = 0; k < count; ++k) {
      if (blocks_.back().is_coordinate(parameters_, k)) parameter_indices_.push_back(first + k);
    }
  }

  [[nodiscard]] bool has_reference_shape(const M& model, const Tables& tables) const {
    const auto have_equal_shapes = [](const ParameterTable<Sum>& a, const ParameterTable<Sum>& b) {
      return a.domain == b.domain && a.values.rows() == b.values.rows() && a.values.cols() == b.values.cols();
    };
    return list_stored_transitions(model) == list_stored_transitions(reference_) &&
           std::equal(tables.begin(), tables.end(), tables_.begin(), tables_.end(), have_equal_shapes);
  }

  /// The source and target state of each stored transition.
  static std::vector<std::pair<Index, Index>> list_stored_transitions(const M& model) {
    std::vector<std::pair<Index, Index>> pairs;
    for (Index i = 0; i < model.states(); ++i)
      model.get_transition_policy().for_each_row_entry(i,
                                                       [&](Index j, Sum, Sum) { pairs.emplace_back(i, j); });
    return pairs;
  }

  [[nodiscard]] std::vector<Sum> compute_unconstrained(const ParameterList<Sum>& list) const {
    std::vector<Sum> unconstrained(list.values.size());
    for (const ParameterBlock<Sum>& block : blocks_) block.write_unconstrained(list, unconstrained);
    return unconstrained;
  }

  [[nodiscard]] ParameterList<Sum> apply_constraints(const std::vector<Sum>& unconstrained) const {
    ParameterList<Sum> list = parameters_;
    for (const ParameterBlock<Sum>& block : blocks_) {
      if (!block.is_frozen) block.write_parameters(unconstrained, list);
    }
    return list;
  }

  /// The entries of `per_parameter` that correspond to coordinates.
  [[nodiscard]] Vector<Sum> gather_coordinates(Span<const Sum> per_parameter) const {
    Vector<Sum> point(get_coordinate_count());
    for (Index k = 0; k < point.size(); ++k) point(k) = per_parameter[parameter_indices_[k]];
    return point;
  }

  /// The unconstrained value of every parameter at `point`, which is validated.
  [[nodiscard]] std::vector<Sum> scatter_coordinates(const Vector<Sum>& point) const {
    if (point.size() != get_coordinate_count()) {
      throw_error<InvalidOption>("point has ", point.size(), " entries, but there are ",
                                 get_coordinate_count(), " coordinates");
    }
    std::vector<Sum> unconstrained = unconstrained_;
    for (Index k = 0; k < point.size(); ++k) {
      if (!std::isfinite(point(k)))
        throw_error<InvalidOption>("point(", k, ") is ", point(k), ", not finite");
      Span{unconstrained}[parameter_indices_[k]] = point(k);
    }
    return unconstrained;
  }

  M reference_;
  Tables tables_;                   // of `reference_`
  ParameterList<Sum> parameters_;   // of `reference_`
  std::vector<Sum> unconstrained_;  // of `reference_`
  std::vector<ParameterBlock<Sum>> blocks_;
  CheckedVector<Index> parameter_indices_;  // for each coordinate, its index in the parameter list
};

}  // namespace hmmkit::detail

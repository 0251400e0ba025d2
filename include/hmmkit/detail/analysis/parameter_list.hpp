// All of a model's parameters in one flat list.
#pragma once

#include <hmmkit/detail/core/span.hpp>
#include <hmmkit/detail/emission/domain.hpp>
#include <hmmkit/emission/derivatives.hpp>
#include <hmmkit/training/expectation.hpp>

namespace hmmkit::detail {

/// The initial distribution, the stored transitions, then each of the emission's tables, all row by row.
template <class Sum>
struct ParameterList {
  CheckedVector<Sum> values;
  CheckedVector<Sum> logs;  // 0 unless the domain `is_logarithmic`

  [[nodiscard]] Index size() const { return std::ssize(values); }
};

/// `tables` are the `parameter_tables()` of the emission of `model`.
template <ConstantModel M, class Sum>
ParameterList<Sum> list_parameters(const M& model, const std::vector<ParameterTable<Sum>>& tables) {
  ParameterList<Sum> list;
  const auto add_parameter = [&](Sum value, Sum log) {
    list.values.push_back(value);
    list.logs.push_back(log);
  };
  for (Index j = 0; j < model.states(); ++j) add_parameter(model.initial()(j), model.log_initial()(j));
  for (Index i = 0; i < model.states(); ++i)
    model.get_transition_policy().for_each_row_entry(
        i, [&](Index, Sum value, Sum log) { add_parameter(value, log); });
  for (const ParameterTable<Sum>& table : tables) {
    for (Index k = 0, cols = table.values.cols(); k < table.values.size(); ++k) {
      const Sum value = table.values(k / cols, k % cols);
      add_parameter(value, table.logs.size() > 0          ? table.logs(k / cols, k % cols)
                           : is_logarithmic(table.domain) ? std::log(value)
                                                          : 0);
    }
  }
  return list;
}

/// A model with the parameters in `list`, and the shape and final weights of `reference`, whose emission has
/// the parameter `tables`.
template <ConstantModel M, class Sum>
M make_model_from_list(const ParameterList<Sum>& list, const M& reference,
                       std::vector<ParameterTable<Sum>> tables) {
  using Scalar = typename M::Scalar;
  Index index = 0;
  Matrix<Scalar> log_initial(reference.states(), 1);
  for (Index j = 0; j < reference.states(); ++j) log_initial(j) = static_cast<Scalar>(list.logs[index++]);
  auto log_transition = reference.log_transition();
  for (Index k = 0; k < static_cast<Index>(get_stored_count(log_transition)); ++k)
    get_stored_entries(log_transition)[get_storage_offset(log_transition, k)] =
        static_cast<Scalar>(list.logs[index++]);
  for (ParameterTable<Sum>& table : tables) {
    for (Index k = 0, cols = table.values.cols(); k < table.values.size(); ++k, ++index) {
      table.values(k / cols, k % cols) = list.values[index];
      if (table.logs.size() > 0) table.logs(k / cols, k % cols) = list.logs[index];
    }
  }
  assert(index == list.size());
  return M{from_logs, log_initial, std::move(log_transition), reference.emission().with_parameters(tables)}
      .with_final(from_logs, reference.log_final_weights());
}

/// The derivatives of the log-likelihood in the order of a `ParameterList`. Where the domain
/// `is_logarithmic`, they are with respect to the parameter's logarithm.
template <ConstantModel M>
std::vector<Total<typename M::Scalar>> list_derivatives(const M& model, const Statistics<M>& statistics) {
  std::vector list(statistics.initial.data(), statistics.initial.data() + model.states());
  for (Index k = 0; k < static_cast<Index>(get_stored_count(statistics.transitions)); ++k)
    list.push_back(get_stored_entries(statistics.transitions)[get_storage_offset(statistics.transitions, k)]);
  for (const auto& table : model.emission().derivatives(statistics.emission)) {
    for (Index k = 0; k < table.size(); ++k) list.push_back(table(k / table.cols(), k % table.cols()));
  }
  return list;
}

}  // namespace hmmkit::detail

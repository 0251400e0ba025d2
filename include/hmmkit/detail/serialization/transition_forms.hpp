// The form of each kind of transition. Its keys are part of the file format, and never change.
#pragma once

#include <hmmkit/detail/serialization/probabilities.hpp>
#include <hmmkit/detail/serialization/sparse_coordinates.hpp>
#include <hmmkit/io/field_reader.hpp>
#include <hmmkit/transition/logit.hpp>
#include <hmmkit/transition/per_step.hpp>
#include <hmmkit/transition/switched.hpp>

namespace hmmkit {

template <class S>
struct Form<DenseTransition<S>> {
  using Dense = DenseTransition<S>;
  static constexpr const char* name = "dense";

  static void write(const Dense& transition, FieldWriter<S>& out, const char* key = "probabilities") {
    out.matrix(key, transition.probabilities());
    out.add_logs(transition.log_probabilities());
  }
  static Dense read(FieldReader<S>& in, const char* key = "probabilities") {
    auto [values, logs] = detail::read_probabilities(in, key, 2);
    return Dense{detail::Distributions{key, Dense::require_square(std::move(values)), std::move(logs)}};
  }
};

template <class S>
struct Form<SparseTransition<S>> {
  using Sparse = SparseTransition<S>;
  static constexpr const char* name = "sparse";

  static void write(const Sparse& transition, FieldWriter<S>& out) {
    detail::SparseCoordinates<S>::write_pattern(transition.probabilities(), out);
    out.vector("probabilities", transition.probabilities().coeffs().matrix());
    out.add_logs(transition.log_probabilities().coeffs().matrix());
  }

  static Sparse read(FieldReader<S>& in) {
    const auto [values, logs] = detail::read_probabilities(in, "probabilities", 1);
    // Every state needs an outgoing transition, so the transition count bounds the state count.
    const detail::SparseCoordinates<S> coordinates{in, values.size(), values.size()};
    typename Sparse::Storage input_matrix =
        coordinates.make_matrix(coordinates.compute_state_count(), values);
    typename Sparse::Entries entries = Sparse::make_entries(input_matrix, false);
    entries.logs = coordinates.make_matrix(input_matrix.rows(), logs);
    // Validation may have renormalised a row, so apply the same correction to its logarithms.
    for (Index i = 0; i < input_matrix.rows(); ++i) {
      S* const row = input_matrix.valuePtr() + entries.get_row_offset(i);
      const Index entry_count = entries.get_row_offset(i + 1) - entries.get_row_offset(i);
      detail::renormalize_row(std::accumulate(row, row + entry_count, Total<S>{0}), entry_count, 1, row,
                              entries.logs.valuePtr() + entries.get_row_offset(i));
    }
    return Sparse{std::move(entries)};
  }
};

template <class S, class B>
struct Form<SwitchedTransition<S, B>> {
  static constexpr const char* name = "switched";

  static void write(const SwitchedTransition<S, B>& transition, FieldWriter<S>& out) {
    for (const B& matrix : transition.get_matrices()) out.listed_part("matrices", matrix);
  }
  static SwitchedTransition<S, B> read(FieldReader<S>& in) {
    std::vector<B> matrices;
    Index entry_count = 0;
    for (Index k = 0; k < in.part_count("matrices"); ++k) {
      matrices.push_back(in.template listed_part<B>("matrices", k));
      entry_count += static_cast<Index>(detail::get_stored_count(matrices.back().probabilities()));
    }
    // Each symbol has two tables of every transition that any symbol allows.
    const Index state_count = matrices.front().states();
    in.count_table_memory(std::min(entry_count, state_count * state_count), 2 * std::ssize(matrices));
    return SwitchedTransition<S, B>{matrices};
  }
};

template <class S, class B>
struct Form<LogitTransition<S, B>> {
  using Logit = LogitTransition<S, B>;
  static constexpr const char* name = "logit";
  static constexpr bool is_dense = std::same_as<B, DenseTransition<S>>;

  static void write(const Logit& transition, FieldWriter<S>& out) {
    out.part("base", transition.get_base_policy());
    std::vector<typename B::Storage> slopes(static_cast<std::size_t>(transition.covariates()));
    for (Index d = 0; d < transition.covariates(); ++d) detail::Span{slopes}[d] = transition.slopes(d);
    if constexpr (is_dense) {
      out.matrices("slopes", slopes);
    } else {
      Matrix<S> rows(transition.covariates(), slopes[0].nonZeros());
      for (Index d = 0; d < rows.rows(); ++d) rows.row(d) = detail::Span{slopes}[d].coeffs().transpose();
      detail::SparseCoordinates<S>::write_pattern(slopes[0], out);
      out.matrix("slopes", rows);
    }
  }

  static Logit read(FieldReader<S>& in) {
    B base = in.template part<B>("base");
    std::vector<typename B::Storage> slopes;
    if constexpr (is_dense) {
      slopes = in.matrices("slopes");
    } else {
      const Matrix<S> columns = in.matrix("slopes").transpose();
      const detail::SparseCoordinates<S> coordinates{in, columns.rows(), base.states()};
      constexpr Index overhead_per_matrix = 16;  // in numbers: each covariate has a separate sparse matrix
      in.count_table_memory(base.probabilities().nonZeros() + overhead_per_matrix, 2 * columns.cols());
      for (Index d = 0; d < columns.cols(); ++d)
        slopes.push_back(coordinates.make_matrix(base.states(), columns.col(d)));
    }
    return {std::move(base), slopes};
  }
};

/// Supports only printing.
template <class S, class B>
struct Form<StepTransition<S, B>> {
  static constexpr const char* name = "callable";
  static void write(const StepTransition<S, B>& /*transition*/, FieldWriter<S>& /*out*/) {}
};

}  // namespace hmmkit

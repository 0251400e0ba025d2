// Validates the arguments of a `StepTransition`, and the matrices that its callable returns.
#pragma once

#include <hmmkit/detail/math/distributions.hpp>
#include <hmmkit/detail/transition/pattern.hpp>

namespace hmmkit::detail {

/// An arc for every pair of states.
template <class Scalar>
ArcPattern<Scalar> make_dense_pattern(Index state_count) {
  if (state_count < 1) throw_error<InvalidModel>("states is ", state_count, ", below 1");
  return {state_count, [state_count](Index /*i*/, const auto& add) {
            for (Index j = 0; j < state_count; ++j) add(j);
          }};
}

/// An arc for every nonzero entry of `matrix`.
template <class Storage, class Scalar = typename Storage::Scalar>
ArcPattern<Scalar> make_nonzero_pattern(const Storage& matrix) {
  if (matrix.rows() != matrix.cols() || matrix.rows() == 0) {
    throw_error<InvalidModel>("pattern is ", matrix.rows(), " x ", matrix.cols(), ", but it must be square");
  }
  return {matrix.rows(), [&](Index i, const auto& add) {
            for_each_stored_entry(matrix, i, [&](Index j, Scalar entry) {
              if (entry != 0) add(j);
            });
          }};
}

/// Writes the entries of `matrix` on the arcs of `pattern` to the one row of `weights`, validated and
/// renormalised as by a model's constructor. Returns whether none is denormal.
template <class InputMatrix, class Scalar>
bool read_step_matrix(const InputMatrix& matrix, const ArcPattern<Scalar>& pattern, Index sequence_index,
                      Index step_index, Block<Scalar> weights) {
  const auto reject_matrix = [&](const auto&... parts) {
    throw_error<InvalidModel>("the transition into sequence ", sequence_index, ", step ", step_index,
                              parts...);
  };
  const Index state_count = pattern.get_state_count();
  if (matrix.rows() != state_count || matrix.cols() != state_count) {
    reject_matrix(" is ", matrix.rows(), " x ", matrix.cols(), ", but the model has ", state_count,
                  " states");
  }
  bool is_normal = true;
  for (Index i = 0; i < state_count; ++i) {
    const auto arcs = pattern.get_outgoing_arcs(i);
    Total<Scalar> sum = 0;
    for (const Arc<Scalar>& arc : arcs) {
      const auto value = static_cast<Scalar>(matrix.coeff(i, arc.source));
      if (!(value >= std::numeric_limits<Scalar>::min())) {
        if (!(value >= 0))
          reject_matrix(" has ", value, " at (", i, ", ", arc.source, "); expected a probability");
        is_normal = is_normal && value == 0;
      }
      sum += weights(0, arc.index) = value;
    }
    if (!is_unit_sum(sum)) {
      reject_matrix(": row ", i, " sums to ", sum, ", not 1",
                    std::ssize(arcs) < state_count ? ", over the entries that the pattern allows" : "");
    }
    renormalize_row<Scalar>(sum, std::ssize(arcs), weights.stride(), weights.data(arcs.front().index),
                            nullptr);
  }
  return is_normal;
}

}  // namespace hmmkit::detail

// The columns that the statistics of a Student t emission have after those of its Gaussian core.
#pragma once

#include <hmmkit/detail/emission/gaussian/parameters.hpp>

namespace hmmkit::detail {

/// Column indices. Each column is a weighted sum over the rows, in which u is a row's hidden precision.
struct StudentSums {
  enum : Index {
    weight,                 // of 1
    precision,              // of u
    dispersion,             // of u - 1 - log u
    outlier_weight,         // of 1 beyond `StudentEStep::outlier_distance`
    first_observed_weight,  // of 1 where observed; a column for each `Moments` of the core
  };
};

template <class Scalar>
Index count_student_sums(const GaussianParameters<Scalar>& core) {
  return StudentSums::first_observed_weight + core.get_moment_columns().count;
}

/// The columns of `statistics` that `StudentSums` indexes.
template <class Scalar, class T>
Block<T> get_student_sums(const GaussianParameters<Scalar>& core, Block<T> statistics) {
  return statistics.middle_cols(core.get_moment_columns().size(), count_student_sums(core));
}

}  // namespace hmmkit::detail

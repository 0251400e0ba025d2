// Covariance matrices from a file whose precision may differ from the model's.
#pragma once

#include <hmmkit/emission/gaussian.hpp>
#include <hmmkit/io/field_reader.hpp>

namespace hmmkit::detail {

/// Rounds a positive definite matrix. If the result is not positive definite, its diagonal is multiplied by
/// the smallest factor 1 + 2^k epsilon that makes it so. A margin of about size * epsilon always suffices.
template <class Scalar, class Source>
Matrix<Scalar> round_covariance(const Matrix<Source>& source) {
  // A smaller margin would be comparable to the rounding error of applying it.
  constexpr Scalar initial_margin = 4 * std::numeric_limits<Scalar>::epsilon();
  Matrix<Scalar> result = source.template cast<Scalar>();
  for (Scalar margin = initial_margin; margin < 1 && compute_cholesky_factor(result).size() == 0;
       margin *= 2) {
    for (Index d = 0; d < result.rows(); ++d)
      result(d, d) =
          std::max(static_cast<Scalar>(source(d, d)), std::numeric_limits<Scalar>::min()) * (1 + margin);
  }
  return result;
}

/// A matrix or a list of matrices whose shape has been checked, in the scalar type of the file, `Source`.
template <class Source, class Scalar>
std::vector<Matrix<Source>> convert_unrounded_matrices(const Field<Scalar>& field) {
  std::vector<Matrix<Source>> result(field.shape.size() == 3 ? static_cast<std::size_t>(field.shape[0]) : 1);
  for (Index j = 0; j < std::ssize(result); ++j) {
    Span{result}[j] = convert_to_matrix<Source>(
        field, j, [](Index, long double value) { return static_cast<Source>(value); });
  }
  return result;
}

/// The covariances of a Gaussian with `means`: a list of matrices, or one matrix if `is_tied`. Rounding can
/// change whether a matrix is positive definite, so they are validated in the scalar type of the file.
template <class Scalar>
std::vector<Matrix<Scalar>> read_covariances(FieldReader<Scalar>& in, const Matrix<Scalar>& means,
                                             bool is_tied) {
  const char* const key = is_tied ? "covariance" : "covariances";
  std::vector<Matrix<Scalar>> matrices = is_tied ? std::vector{in.matrix(key)} : in.matrices(key);
  const auto is_definite = [](const Matrix<Scalar>& matrix) {
    return matrix.rows() == matrix.cols() && compute_cholesky_factor(matrix).size() > 0;
  };
  in.visit_file_type([&]<class Source>(std::type_identity<Source>) {
    if constexpr (!std::same_as<Source, Scalar>) {
      if (!in.is_narrowing() && std::ranges::all_of(matrices, is_definite)) return;
      std::vector<Matrix<Source>> sources = convert_unrounded_matrices<Source>(in.get_field(key));
      Matrix<Source> zeros = Matrix<Source>::Zero(is_tied ? 1 : means.rows(), means.cols());
      const auto validated = is_tied ? Gaussian<Source>::tied(std::move(zeros), std::move(sources[0]))
                                     : Gaussian<Source>::full(std::move(zeros), std::move(sources));
      for (Index j = 0; j < std::ssize(matrices); ++j)
        Span{matrices}[j] = round_covariance<Scalar>(validated.covariance(j));
    }
  });
  return matrices;
}

}  // namespace hmmkit::detail

// Validation of sparse transitions and their counts.
#include <hmmkit/hmmkit.hpp>

#include <Eigen/SparseCore>
#include <limits>
#include <string>

#include "support/catch.hpp"
#include "support/thrown.hpp"

namespace test_sparse {

using Eigen::MatrixXd;
using hmmkit::DenseTransition;
using hmmkit::InvalidData;
using hmmkit::InvalidModel;
using hmmkit::SparseTransition;
using support::check_message;

const MatrixXd uniform_matrix = MatrixXd::Constant(2, 2, 0.5);

TEST_CASE("SparseTransition validates its matrix and counts as DenseTransition does") {
  const auto make_sparse = [](const MatrixXd& dense) { return SparseTransition<double>{dense.sparseView()}; };
  check_message<InvalidModel>([&] { return make_sparse(MatrixXd::Ones(2, 1)); }, {"2 x 1", "not square"});
  check_message<InvalidModel>([&] { return make_sparse(MatrixXd{{0.9, 0.4}, {0.1, 0.6}}); },
                              {"row 0 sums to 1.3", "transposed"});
  check_message<InvalidData>(
      [&] { return make_sparse(uniform_matrix).updated(MatrixXd::Identity(2, 2).sparseView()); },
      {"2 stored entries", "expected the model's compressed pattern"});
  check_message<InvalidData>(
      [&] { return make_sparse(uniform_matrix).updated(MatrixXd{{-1, 2}, {1, 1}}.sparseView()); },
      {"negative"});
  check_message<InvalidData>(
      [&] { return DenseTransition<double>{uniform_matrix}.updated(MatrixXd::Ones(3, 3)); },
      {"3 x 3 counts"});
}

TEST_CASE("the sparse and dense M-steps reject a row of counts that cancel or whose sum overflows") {
  // `maximization` passes the transition counts to `updated` unchanged.
  const auto check_rejected = [](const MatrixXd& counts, const std::string& expected) {
    const SparseTransition<double> sparse{uniform_matrix.sparseView()};
    const DenseTransition<double> dense{uniform_matrix};
    check_message<InvalidData>([&] { return sparse.updated(counts.sparseView()); }, {"row 1", expected});
    check_message<InvalidData>([&] { return dense.updated(counts); }, {"row 1", expected});
  };
  constexpr double max_count = std::numeric_limits<double>::max();
  check_rejected(MatrixXd{{1, 1}, {1, -1}}, "minimum is -1 and its sum is 0");
  check_rejected(MatrixXd{{1, 1}, {max_count, max_count}}, "sum is inf");
}

}  // namespace test_sparse

// The yardstick for compile time: a file that only multiplies and solves with Eigen's dynamic LLT.
#include <Eigen/Cholesky>
#include <Eigen/Core>

int main() {
  const Eigen::MatrixXd factor = Eigen::MatrixXd::Random(4, 4);
  const Eigen::MatrixXd product = factor * factor.transpose();
  const Eigen::MatrixXd solution = product.llt().solve(factor);
  return solution.allFinite() ? 0 : 1;
}

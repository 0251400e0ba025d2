// Trains a model by its gradient, with Ceres's L-BFGS, to the optimum that Baum-Welch finds.
#include <hmmkit/hmmkit.hpp>

#include <ceres/first_order_function.h>
#include <ceres/gradient_problem.h>
#include <ceres/gradient_problem_solver.h>

#include <iomanip>
#include <iostream>
#include <random>
#include <vector>

#include "common/program.hpp"

namespace {

using Gaussian = hmmkit::Gaussian<double>;
using Model = hmmkit::Model<double, Gaussian>;
using Series = std::vector<hmmkit::StepMatrix<double>>;

/// What Ceres minimises: minus the log-likelihood.
class Cost final : public ceres::FirstOrderFunction {
 public:
  Cost(const hmmkit::Coordinates<Model>& coordinates, const Series& data)
      : coordinates_{coordinates}, data_{data} {}

  [[nodiscard]] int NumParameters() const override { return static_cast<int>(coordinates_.size()); }

  bool Evaluate(const double* point, double* cost, double* gradient) const override {
    try {
      const auto found = coordinates_.gradient(Eigen::VectorXd::Map(point, coordinates_.size()), data_);
      *cost = -found.log_likelihood;
      if (gradient != nullptr) Eigen::VectorXd::Map(gradient, coordinates_.size()) = -found.derivatives;
      return true;
    } catch (const hmmkit::InvalidModel&) {
      return false;  // a variance overflowed, so the line search must take a shorter step
    }
  }

 private:
  const hmmkit::Coordinates<Model>& coordinates_;
  const Series& data_;
};

Model three_states(double stay, const Eigen::VectorXd& means, const Eigen::VectorXd& variances) {
  Eigen::MatrixXd transition = Eigen::MatrixXd::Constant(3, 3, (1 - stay) / 2);
  transition.diagonal().setConstant(stay);
  return {Eigen::VectorXd::Constant(3, 1.0 / 3), transition, Gaussian::diagonal(means, variances)};
}

void train(examples::CommandLine command) {
  examples::parse(command, {.arguments = "", .summary = "Trains one model by L-BFGS and by Baum-Welch."});
  const Model truth = three_states(0.9, Eigen::Vector3d{0, 2, 5}, Eigen::Vector3d{1, 0.5, 2});
  std::mt19937_64 random{1};
  Series data(40);
  for (auto& sequence : data) sequence = hmmkit::sample(truth, 100, random).observations;
  const Model start = three_states(0.6, Eigen::Vector3d{-1, 1, 3}, Eigen::Vector3d{4, 4, 4});

  const hmmkit::Coordinates coordinates{start};
  Eigen::VectorXd point = coordinates.point(start);
  ceres::GradientProblemSolver::Options options;
  options.max_num_iterations = 500;
  options.function_tolerance = 1e-14;
  options.logging_type = ceres::SILENT;
  ceres::GradientProblemSolver::Summary summary;
  ceres::Solve(options, ceres::GradientProblem{new Cost{coordinates, data}}, point.data(), &summary);
  const Model trained = coordinates.model(point);

  const double reached = hmmkit::log_likelihood(trained, data);
  const auto em = hmmkit::baum_welch(start, data, {.tolerance = 1e-9});
  std::cout << std::fixed << std::setprecision(6) << "L-BFGS:     log-likelihood " << reached << " after "
            << summary.num_gradient_evaluations << " gradients\nBaum-Welch: log-likelihood "
            << em.log_likelihood << " after " << em.iterations << " iterations\n\n"
            << std::setprecision(3);
  for (const auto& parameter : hmmkit::standard_errors(trained, data).parameters)
    std::cout << std::setw(18) << parameter.name << std::setw(8) << parameter.value << " +- "
              << parameter.error << '\n';
}

}  // namespace

int main(int argc, const char** argv) { return examples::run(train, argc, argv); }

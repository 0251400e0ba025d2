// Trains one model on the data of several processes, from a start that one of them fits. Run it with mpirun.
#include <hmmkit/hmmkit.hpp>
#include <hmmkit/mpi.hpp>

#include <iomanip>
#include <iostream>
#include <random>

#include "common/program.hpp"

namespace {

/// Stands for reading this rank's own files.
std::vector<Eigen::MatrixXd> own_sequences(int rank, int size, int total) {
  const hmmkit::Model truth{Eigen::Vector2d{0.5, 0.5}, Eigen::MatrixXd{{0.95, 0.05}, {0.1, 0.9}},
                            hmmkit::Gaussian<double>::diagonal(Eigen::Vector2d{0, 3}, Eigen::Vector2d{1, 2})};
  std::vector<Eigen::MatrixXd> sequences;
  for (int s = rank; s < total; s += size) {
    std::mt19937_64 random{static_cast<unsigned>(s)};
    sequences.emplace_back(hmmkit::sample(truth, 1000, random).observations);
  }
  return sequences;
}

void train(examples::CommandLine command) {
  int total = 200;
  examples::parse(
      command,
      {.arguments = "", .summary = "Shares simulated sequences out among the ranks, and learns their model."},
      {{"sequences", &total, "N", "on all ranks together (200)"}});
  // OpenMP runs threads within each rank, and only this one calls MPI.
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  if (provided < MPI_THREAD_FUNNELED) examples::fail("this MPI does not provide MPI_THREAD_FUNNELED");
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  const auto data = own_sequences(rank, size, total);

  // Rank 0 searches for a good start in its own data. All the data then refine it.
  const auto start = hmmkit::mpi::broadcast(
      [&] { return hmmkit::fit<hmmkit::Gaussian<double>>(data, {.states = 2}).model; }, MPI_COMM_WORLD);
  const auto fit = hmmkit::mpi::baum_welch(start, data, MPI_COMM_WORLD);

  if (rank == 0) {
    std::cout << std::fixed << std::setprecision(0) << fit.steps << " steps, log-likelihood "
              << std::setprecision(2) << fit.log_likelihood << '\n'
              << fit.model << '\n';
  }
  MPI_Finalize();
}

}  // namespace

int main(int argc, const char** argv) { return examples::run(train, argc, argv); }

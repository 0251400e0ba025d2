// Baum-Welch on the ranks of mpirun, one thread each. Prints a line for each shape: states, dimension, steps,
// seconds per iteration, and the bytes that the last rank sends and receives per iteration.
#include <hmmkit/mpi.hpp>

#include <iostream>

#include "features.hpp"
#include "mpi_traffic.hpp"

namespace {

void measure(hmmkit::Index states, hmmkit::Index dimension, int sequences, int rank, int size) {
  constexpr int length = 1000;
  constexpr int iterations = 10;
  std::mt19937_64 random{1};
  const Eigen::MatrixXd means = 10 * bench::random_rows(states, dimension + 1, 0, random).leftCols(dimension);
  const auto model = bench::sticky_model(
      hmmkit::Gaussian<double>::diagonal(means, Eigen::MatrixXd::Ones(states, dimension)), random);
  std::vector<Eigen::MatrixXd> data;
  for (int s = rank; s < sequences; s += size) {
    random.seed(static_cast<unsigned>(s));
    data.emplace_back(hmmkit::sample(model, length, random).observations);
  }

  // The callback only marks the iterations, but its vote is timed and counted too.
  std::vector<Eigen::Array3d> marks;
  const auto mark = [&](const hmmkit::Progress& /*progress*/) {
    marks.emplace_back(MPI_Wtime(), bench::bytes_sent, bench::bytes_received);
    return marks.size() <= iterations;
  };
  const hmmkit::BaumWelchOptions options{.tolerance = -std::numeric_limits<double>::infinity(),
                                         .progress = mark,
                                         .execution = bench::one_thread};
  static_cast<void>(hmmkit::mpi::baum_welch(model, data, MPI_COMM_WORLD, options));
  const Eigen::Array3d each = (marks.back() - marks.front()) / static_cast<double>(marks.size() - 1);
  if (rank < size - 1) return;
  std::cout << states << ' ' << dimension << ' ' << sequences * length << ' ' << each(0) << ' ' << each(1)
            << ' ' << each(2) << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  measure(4, 1, 2000, rank, size);
  measure(4, 1, 16, rank, size);
  measure(32, 8, 256, rank, size);
  measure(256, 8, 32, rank, size);
  MPI_Finalize();
}

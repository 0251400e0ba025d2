// The program of docs/installing.md, with a use of each optional header and of its dependency.
#include <hmmkit/hmmkit.hpp>
#include <hmmkit/json.hpp>
#include <hmmkit/mpi.hpp>

#include <cmath>
#include <iostream>
#include <sstream>
#include <vector>

int main() {
  hmmkit::Model weather{Eigen::Vector2d{0.6, 0.4}, Eigen::Matrix2d{{0.7, 0.3}, {0.4, 0.6}},
                        hmmkit::Discrete<double>{Eigen::MatrixXd{{0.1, 0.4, 0.5}, {0.6, 0.3, 0.1}}}};
  std::stringstream file;
  hmmkit::save(weather, file);
  const auto loaded = hmmkit::load<decltype(weather)>(file);
  const std::vector<int> days{0, 1, 2};
  std::cout << std::exp(hmmkit::log_likelihood(loaded, days)) << '\n';

  int started = 0;
  return MPI_Initialized(&started);  // this needs the library, but no launcher
}

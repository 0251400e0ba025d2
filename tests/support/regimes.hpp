// Data with known regimes, and the accuracy with which a fit recovers them.
#pragma once

#include <hmmkit/hmmkit.hpp>

#include <algorithm>
#include <functional>
#include <numeric>
#include <random>
#include <vector>

namespace support {

/// Draws the same values with every standard library.
class RegimeGenerator {
 public:
  /// Gives the value of a column at a step in a state.
  using Emit = std::function<double(int state, Eigen::Index step, Eigen::Index column)>;

  explicit RegimeGenerator(int seed) : engine_{static_cast<std::uint64_t>(seed)} {}

  double draw_uniform() { return hmmkit::detail::draw_uniform(engine_); }
  double draw_normal() { return normal_(engine_); }
  int draw_index(int count) { return static_cast<int>(engine_() % static_cast<std::uint64_t>(count)); }

  /// A path that cycles through the states in runs of 20 to 59 steps.
  std::vector<int> draw_path(std::size_t step_count, int state_count) {
    std::vector<int> path;
    for (int state = 0; path.size() < step_count; state = (state + 1) % state_count)
      path.insert(path.end(), 20 + static_cast<std::size_t>(draw_index(40)), state);
    path.resize(step_count);
    return path;
  }

  static Eigen::MatrixXd generate_data(const std::vector<int>& path, Eigen::Index column_count,
                                       const Emit& emit) {
    Eigen::MatrixXd data(std::ssize(path), column_count);
    for (Eigen::Index t = 0; t < data.rows(); ++t) {
      for (Eigen::Index d = 0; d < column_count; ++d) data(t, d) = emit(path.data()[t], t, d);
    }
    return data;
  }

 private:
  std::mt19937_64 engine_;
  hmmkit::detail::NormalSampler<double> normal_;
};

/// The fraction of steps at which the Viterbi path equals `expected`, under the best permutation of the
/// states.
template <class Model, class Data>
double compute_accuracy(const Model& model, const Data& data, const std::vector<int>& expected) {
  const std::vector<int> decoded = hmmkit::viterbi(model, data).states;
  std::vector<int> permutation(static_cast<std::size_t>(model.states()));
  std::iota(permutation.begin(), permutation.end(), 0);
  double best_count = 0;
  do {
    double count = 0;
    for (std::size_t t = 0; t < decoded.size(); ++t)
      count += permutation.data()[decoded[t]] == expected[t] ? 1 : 0;
    best_count = std::max(best_count, count);
  } while (std::ranges::next_permutation(permutation).found);
  return best_count / static_cast<double>(decoded.size());
}

}  // namespace support

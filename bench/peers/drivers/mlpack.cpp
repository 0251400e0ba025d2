// mlpack's HMM class. Its matrices are column-major, so our row-major arrays load as the transposes
// it expects: transition(to, from), and one observation per column.
#define ARMA_DONT_USE_WRAPPER
#include <functional>
#include <mlpack/core.hpp>
#include <mlpack/methods/hmm/hmm.hpp>

#include "harness.hpp"

namespace {

using namespace bench;
using Discrete = mlpack::DiscreteDistribution<>;
using Diagonal = mlpack::DiagonalGaussianDistribution<>;
using Full = mlpack::GaussianDistribution<>;

// HMM::Train takes no iteration count. Re-estimating the last state's emission ends an iteration,
// so a hook there can count them. It stops by throwing, because no tolerance stops a NaN.
struct Finished {};

template <class Distribution>
struct Hooked : Distribution {
  using Distribution::Distribution;

  void Train(const arma::mat& observations, const arma::vec& weights) {
    Distribution::Train(observations, weights);
    if (trained) trained();
  }

  std::function<void()> trained;
};

template <class Distribution>
std::vector<Hooked<Distribution>> emissions(const Model& m) {
  const size_t d = m.size;
  std::vector<Hooked<Distribution>> all;
  for (size_t i = 0; i < m.states; ++i) {
    if constexpr (std::is_same_v<Distribution, Discrete>)
      all.emplace_back(std::vector{arma::vec(&m.probabilities[i * d], d)});
    else if constexpr (std::is_same_v<Distribution, Diagonal>)
      all.emplace_back(arma::vec(&m.means[i * d], d), arma::vec(&m.covariances[i * d], d));
    else
      all.emplace_back(arma::vec(&m.means[i * d], d), arma::mat(&m.covariances[i * d * d], d, d));
  }
  return all;
}

template <class Distribution>
class Mlpack {
 public:
  explicit Mlpack(const Workload& w)
      : hmm_(arma::vec(w.model.initial), arma::mat(w.model.transition.data(), w.model.states, w.model.states),
             emissions<Distribution>(w.model), /*tolerance=*/0) {
    for (const Sequence s : w.sequences) {
      if constexpr (std::is_same_v<Distribution, Discrete>)
        std::copy_n(&w.symbols[s.start], s.length, data_.emplace_back(1, s.length).begin());
      else
        data_.emplace_back(&w.values[s.start * w.model.size], w.model.size, s.length);
    }
  }

  double score() {
    double total = 0;
    for (const arma::mat& sequence : data_) total += hmm_.LogLikelihood(sequence);
    return total;
  }

  double viterbi() {
    double total = 0;
    for (const arma::mat& sequence : data_) total += hmm_.Predict(sequence, path_);
    return total;
  }

  double posterior() {
    double total = 0;
    for (const arma::mat& sequence : data_) total += hmm_.Estimate(sequence, posteriors_);
    return total;
  }

  double em() {
    int iterations = 0;
    hmm_.Emission().back().trained = [&] {
      if (++iterations == em_iterations) throw Finished{};
    };
    const double start = now();
    try {
      hmm_.Train(data_);
    } catch (const Finished&) {
      return now() - start;
    }
    throw std::runtime_error("mlpack stopped training early");
  }

 private:
  mlpack::HMM<Hooked<Distribution>> hmm_;
  std::vector<arma::mat> data_;
  arma::Row<size_t> path_;
  arma::mat posteriors_;
};

}  // namespace

int main(int argc, char** argv) { return run<Mlpack<Discrete>, Mlpack<Diagonal>, Mlpack<Full>>(argc, argv); }

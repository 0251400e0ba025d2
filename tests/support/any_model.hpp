// A library model of any scalar, emission and transition type behind one interface. Tests written
// against it run on every type, and the library is compiled once per scalar, not once per test.
#pragma once

#include <hmmkit/core/execution.hpp>

#include <cstdint>
#include <memory>
#include <vector>

#include "problem.hpp"

namespace support {

enum class Storage : std::uint8_t { dense, sparse };

struct Table {
  Matrix values;
  Real log_likelihood;
};

struct Path {
  std::vector<int> states;
  Real log_probability;
  Vector log_probabilities;
};

struct Trellis {
  Matrix log_delta;
  Eigen::MatrixXi predecessors;
};

struct Counts {
  Real log_likelihood;
  Vector initial;
  Matrix transitions;
  Vector visits;
};

struct TrainingResult {
  Parameters parameters;
  Vector history;
  bool converged;
  bool floored;
};

/// Each member calls the library function of its name. Data of one sequence are passed as such,
/// and others as `hmmkit::Sequences`.
class AnyModel {
 public:
  AnyModel() = default;
  AnyModel(const AnyModel&) = delete;
  AnyModel(AnyModel&&) = delete;
  AnyModel& operator=(const AnyModel&) = delete;
  AnyModel& operator=(AnyModel&&) = delete;
  virtual ~AnyModel() = default;

  /// Later calls use a workspace with this tuning.
  void set_tuning(const hmmkit::detail::Tuning& tuning) {
    workspace_ = std::make_unique<hmmkit::Workspace>(tuning);
  }

  void set_thread_count(int threads) { threads_ = threads; }

  [[nodiscard]] virtual Real log_likelihood(const Data& data) const = 0;
  [[nodiscard]] virtual Vector log_likelihoods(const Data& data) const = 0;
  [[nodiscard]] virtual Table forward(const Data& data) const = 0;
  [[nodiscard]] virtual Table backward(const Data& data) const = 0;
  [[nodiscard]] virtual Table filtered(const Data& data) const = 0;
  [[nodiscard]] virtual Table posterior(const Data& data) const = 0;
  [[nodiscard]] virtual std::vector<Matrix> pairwise(const Data& data) const = 0;
  [[nodiscard]] virtual Path viterbi(const Data& data) const = 0;
  [[nodiscard]] virtual Path posterior_decode(const Data& data) const = 0;
  [[nodiscard]] virtual Trellis viterbi_trellis(const Data& data) const = 0;
  [[nodiscard]] virtual Real path_log_probability(const Data& data, const std::vector<int>& states) const = 0;
  [[nodiscard]] virtual Counts expectation(const Data& data) const = 0;
  /// `maximization` of the sum of the parts' statistics.
  [[nodiscard]] virtual Parameters em_step(const std::vector<Data>& parts) const = 0;
  [[nodiscard]] virtual TrainingResult baum_welch(const Data& data, int max_iterations,
                                                  double tolerance) const = 0;

 protected:
  [[nodiscard]] hmmkit::Execution execution() const {
    return {.threads = threads_, .workspace = workspace_.get()};
  }

 private:
  std::unique_ptr<hmmkit::Workspace> workspace_;
  int threads_ = 1;
};

/// Defined for `float`, `double` and `long double`.
template <class Scalar>
std::unique_ptr<AnyModel> make_model(const Parameters& parameters, Storage storage = Storage::dense);

}  // namespace support

// The textbook recursions in log space and long double. They share no code with the library.
#pragma once

#include <vector>

#include "problem.hpp"

namespace support {

/// All inference results for a model and data. Tables have a row per step. The probabilities and
/// counts are undefined if a sequence is impossible.
class Reference {
 public:
  Reference(Parameters parameters, Data data);

  /// P(state t = i, state t + 1 = j | data); zeros at the last step of a sequence.
  [[nodiscard]] Matrix pairwise(Index step) const;
  /// The joint log-probability of each sequence with its part of `states`.
  [[nodiscard]] Vector path_log_probabilities(const std::vector<int>& states) const;
  /// The parameters after one Baum-Welch step, without a floor. No step may be partly missing.
  [[nodiscard]] Parameters em_step() const;

  Parameters parameters;
  Data data;
  Matrix log_transition;
  Matrix log_emission;
  Matrix log_alpha;
  Matrix log_beta;
  Matrix log_delta;
  Matrix filtered;
  Matrix posterior;
  Vector log_likelihoods;
  Vector best_log_probabilities;
  Vector initial_counts;
  Matrix transition_counts;

 private:
  void solve(Index sequence);

  Vector log_initial_;
  Vector log_final_;
  std::vector<bool> is_last_;
};

}  // namespace support

// Calls an emission policy without a model, and builds small parameter matrices.
#pragma once

#include <hmmkit/hmmkit.hpp>

#include <limits>
#include <utility>

namespace direct_policy {

using namespace hmmkit;
using Table = hmmkit::Matrix<double>;

constexpr double missing_value = missing_as<double>;
constexpr double log_zero = -std::numeric_limits<double>::infinity();

/// Scores and trains a policy on `rows`, each with weight 1 in state 0.
template <class E>
class PolicyRunner {
 public:
  PolicyRunner(E emission, const Table& rows)
      : emission_{std::move(emission)}, x_(64, rows.cols()), weights_{Table::Zero(64, emission_.states())} {
    for (Index r = 0; r < x_.rows(); ++r)
      x_.row(r) = rows.row(r % rows.rows()).cast<typename E::Observation>();
    weights_.col(0).head(rows.rows()).setOnes();
  }

  double compute_score(Index row) {
    Table scores = weights_;
    emission_.score({x_}, scores, scratch_);
    return scores(row, 0);
  }

  /// Returns the report of the last update.
  UpdateReport run_updates(int update_count) {
    UpdateReport report;
    for (int iteration = 0; iteration < update_count; ++iteration) {
      Table sums = Table::Zero(emission_.states(), emission_.statistics_layout().columns);
      emission_.accumulate({x_}, weights_, sums, scratch_);
      emission_ = emission_.updated(sums, report = {});
    }
    return report;
  }

  [[nodiscard]] const E& get_emission() const { return emission_; }

 private:
  E emission_;
  hmmkit::Matrix<typename E::Observation> x_;
  Table weights_;
  Scratch scratch_;
};

inline Table make_column_matrix(std::initializer_list<double> values) { return Table{values}.transpose(); }
inline Table make_scalar_matrix(double value) { return Table::Constant(1, 1, value); }
inline Gaussian<double> make_standard_normal() {
  return Gaussian<double>::diagonal(make_scalar_matrix(0), make_scalar_matrix(1));
}

}  // namespace direct_policy

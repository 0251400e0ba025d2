// Incomplete rows of a Gaussian, from its precision matrix P.
#pragma once

#include <hmmkit/detail/emission/gaussian/marginal_solver.hpp>
#include <hmmkit/detail/math/special.hpp>
#include <numeric>

namespace hmmkit::detail {

/// With the columns M missing, their conditional covariance is the inverse of P(M, M), and their conditional
/// mean minimizes the Mahalanobis distance of the row. That minimum is the distance of the observed columns.
/// So k missing values among D cost O(D^2 + k^3), whatever the pattern. Each lane of a pack solves one row.
///
/// A row that this would solve less accurately than `solve_by_marginal` is passed to that function.
template <class Scalar>
class PrecisionSolver {
  using Sum = Total<Scalar>;
  using P = Pack<Sum>;

 public:
  /// Costs O(D^3). `task` must outlive the solver, whose memory stays in `scratch`.
  PrecisionSolver(const IncompleteTask<Scalar>& task, Scratch& scratch)
      : task_{task},
        scratch_{scratch},
        dimension_{task.x.cols()},
        rows_{scratch.take_span<Row>(task.x.rows())} {
    auto* const columns = scratch.take<Index>(dimension_);
    std::iota(columns, columns + dimension_, Index{0});
    factor_ = factorize_columns(task.covariance, columns, dimension_, dimension_, scratch);
    negated_precision_ = make_zero_matrix();
    compute_negated_precision();
    const Sum max_precision = std::sqrt(std::numeric_limits<Sum>::max());
    for (Index d = 0; d < dimension_; ++d)
      is_in_range_ =
          is_in_range_ && get_precision(d, d) < max_precision && get_precision(d, d) > 1 / max_precision;
  }

  /// Queues the rows of `pattern`, or returns false if it is unsuitable. Patterns must be added in order of
  /// increasing `missing_count`.
  bool add_pattern(const MissingPattern& pattern) {
    assert(row_count_ == 0 || rows_[row_count_ - 1].pattern->missing_count <= pattern.missing_count);
    if (!is_in_range_) return false;
    for (Index a = 0; a < pattern.missing_count; ++a) {
      const Index d = pattern.get_missing_column(a);
      if (get_precision(d, d) * task_.covariance(d, d) > max_variance_inflation) return false;
    }
    for (Index k = 0; k < pattern.row_count; ++k) rows_[row_count_++] = {&pattern, pattern.rows[k]};
    return true;
  }

  void solve_queued_rows() {
    if (row_count_ == 0) return;
    const Index max_size = rows_[row_count_ - 1].pattern->missing_count + 1;
    system_ = scratch_.take<Sum>(get_offset(max_size, 0));
    pivot_column_ = scratch_.take<Sum>(max_size * P::width);
    deviation_ = scratch_.take<Sum>(negated_precision_.rows(), 0);
    const bool needs_distances = !task_.is_imputing() && task_.mean != nullptr;
    deviations_ = make_padded_block<Sum>(row_count_, needs_distances ? dimension_ : 0, scratch_);
    Sum* const log_determinants = scratch_.take<Sum>(deviations_.rows());
    for (Index first = 0; first < row_count_; first += P::width) {
      const Index end = std::min<Index>(first + P::width, row_count_);
      const Index size = rows_[end - 1].pattern->missing_count;
      reset_systems(size);
      for (Index k = first; k < end; ++k) load_system(k, size);
      sweep_systems(size, log_determinants + first);
      for (Index k = first; k < end; ++k) store_solution(k, size);
    }
    if (!task_.is_imputing()) store_scores(log_determinants);
    for (Row& row : rows_.subspan(0, row_count_)) {
      if (row.is_solved) continue;
      MissingPattern single_row = *row.pattern;
      single_row.rows = &row.index;
      single_row.row_count = 1;
      solve_by_marginal(task_, single_row, scratch_);
    }
  }

 private:
  /// The limit on a missing column's variance over its variance given all others. A column beyond it is
  /// nearly collinear with others, whose covariance can then be far better conditioned than the complete one.
  static constexpr Sum max_variance_inflation = 1e6;
  /// The limit on the same ratio within P(M, M), whose inversion magnifies rounding errors by about that
  /// factor.
  static constexpr Sum max_system_inflation = 1e3;

  struct Row {
    const MissingPattern* pattern;
    Index index;
    bool is_solved = false;
  };

  /// The offset of entry (a, b) of the packed lower triangles, for b <= a. Its lanes are contiguous.
  static Index get_offset(Index a, Index b) { return (a * (a + 1) / 2 + b) * P::width; }

  [[nodiscard]] Sum get_precision(Index d, Index e) const { return -negated_precision_(d, e); }

  [[nodiscard]] Block<Sum> make_zero_matrix() const {
    const Block<Sum> matrix = scratch_.block<Sum>(factor_.rows(), dimension_);
    std::fill_n(matrix.data(), matrix.stride() * dimension_, Sum{0});
    return matrix;
  }

  void compute_negated_precision() {
    const Scratch::Scope scope{scratch_};
    const Block<Sum> inverse = make_zero_matrix();  // of the transposed factor, so upper triangular
    constexpr Index panel_height = Index{2} * P::width;
    Sum* const unused_norms = scratch_.take<Sum>(panel_height);
    for (Index d = 0; d < dimension_; ++d) inverse(d, d) = 1;
    for (Index first = 0; first < dimension_; first += panel_height) {
      const Index size = dimension_ - first;
      whiten_rows<Sum>(
          {&factor_(first, first), size, size, factor_.stride()},
          {&inverse(first, first), std::min(panel_height, inverse.rows() - first), size, inverse.stride()},
          unused_norms);
    }
    for (Index e = 0; e < dimension_; ++e) {
      subtract_product<Sum>({inverse.data(e), round_up(e + 1, P::width), dimension_ - e, inverse.stride()},
                            &inverse(e, e), inverse.stride(), negated_precision_.data(e));
      for (Index d = 0; d < e; ++d) negated_precision_(e, d) = negated_precision_(d, e);
    }
  }

  /// Sets each lane to the identity matrix, with a zero right-hand side in row `size`.
  HMMKIT_KERNEL void reset_systems(Index size) const {
    std::fill_n(system_, get_offset(size + 1, 0), Sum{0});
    for (Index a = 0; a < size; ++a) P{Sum{1}}.store(system_ + get_offset(a, a));
  }

  /// Writes P(M, M) of queued row `k` to its lane, and -P(M, :) times its deviation as the right-hand side.
  HMMKIT_KERNEL void load_system(Index k, Index size) const {
    const Index missing_count = rows_[k].pattern->missing_count;
    const Index* const columns = rows_[k].pattern->columns + rows_[k].pattern->observed_count;
    Sum* const lane = system_ + k % P::width;
    if (const Sum* const mean = task_.mean; mean != nullptr) {
      const Block<const Scalar> x = task_.x.middle_rows(rows_[k].index, 1);
      for (Index d = 0; d < dimension_; ++d) deviation_[d] = x(0, d) - mean[d];
      for (Index a = 0; a < missing_count; ++a) deviation_[columns[a]] = 0;
      for (Index d = 0; d < deviations_.cols(); ++d) deviations_(k, d) = deviation_[d];
    }
    for (Index a = 0; a < missing_count; ++a) {
      const Sum* const column = negated_precision_.data(columns[a]);
      Sum* const row = lane + get_offset(a, 0);
      for (Index b = 0; b <= a; ++b) row[b * P::width] = -column[columns[b]];
      lane[get_offset(size, a)] = compute_dot_product(column, deviation_, negated_precision_.rows());
    }
  }

  /// The symmetric sweep operator. It replaces each matrix by minus its inverse, and each right-hand side by
  /// the solution.
  HMMKIT_KERNEL void sweep_systems(Index size, Sum* log_determinants) const {
    Sum* const system = system_;
    Sum* const column = pivot_column_;
    const auto get_entry = [system](Index a, Index b) {
      return system + get_offset(std::max(a, b), std::min(a, b));
    };
    P log_determinant = Sum{0};
    for (Index c = 0; c < size; ++c) {
      // A pivot that rounding has made negative gives a huge inverse, which `store_solution` rejects.
      const P pivot = max(P::load(get_entry(c, c)), std::numeric_limits<Sum>::min());
      const P inverse = Sum{1} / pivot;
      if (!task_.is_imputing()) log_determinant = log_determinant + compute_shifted_log<0>(pivot);
      for (Index a = 0; a <= size; ++a) P::load(get_entry(a, c)).store(column + a * P::width);
      for (Index a = 0; a <= size; ++a) {
        if (a == c) continue;
        const P multiplier = P::load(column + a * P::width) * inverse;
        Sum* const row = system + get_offset(a, 0);
        for (Index b = 0; b <= a * P::width; b += P::width)
          (P::load(row + b) - multiplier * P::load(column + b)).store(row + b);
        multiplier.store(get_entry(a, c));
      }
      (Sum{0} - inverse).store(get_entry(c, c));
    }
    log_determinant.store(log_determinants);
  }

  HMMKIT_KERNEL void store_solution(Index k, Index size) const {
    Row& row = rows_[k];
    const Index missing_count = row.pattern->missing_count;
    const Index* const columns = row.pattern->columns + row.pattern->observed_count;
    const Sum* const lane = system_ + k % P::width;
    row.is_solved = true;
    for (Index a = 0; a < missing_count; ++a) {
      const Sum inflation = lane[get_offset(a, a)] * negated_precision_(columns[a], columns[a]);
      row.is_solved = row.is_solved && inflation > 0 && inflation < max_system_inflation;
      if (deviations_.cols() > 0) deviations_(k, columns[a]) = lane[get_offset(size, a)];
    }
    if (!task_.is_imputing() || !row.is_solved) return;
    const Sum weight = task_.weights[row.index];
    const Moments<Sum> moments = *task_.moments;
    for (Index a = 0; a < missing_count; ++a) {
      task_.completed(row.index, columns[a]) =
          static_cast<Scalar>(task_.mean[columns[a]] + lane[get_offset(size, a)]);
      const Sum* const negated_covariances = lane + get_offset(a, 0);
      for (Index b = 0; weight > 0 && b <= a; ++b)
        moments.scatter(columns[a], columns[b]) -= weight * negated_covariances[b * P::width];
    }
  }

  /// The distance is computed from the completed row, so an error in a conditional mean enters only squared.
  void store_scores(const Sum* log_determinants) const {
    Sum* const distances = scratch_.take<Sum>(deviations_.rows());
    whiten_rows(factor_, deviations_, distances);
    const Sum log_peak = compute_log_peak(factor_);
    const Sum column_constant = compute_log_gaussian_constant(Sum{1});
    for (Index k = 0; k < row_count_; ++k) {
      const Sum constant = log_peak - static_cast<Sum>(rows_[k].pattern->missing_count) * column_constant;
      task_.scores[rows_[k].index] =
          static_cast<Scalar>((constant - log_determinants[k] / 2) - distances[k] / 2);
    }
  }

  const IncompleteTask<Scalar>& task_;
  Scratch& scratch_;
  Index dimension_;
  Span<Row> rows_;
  Index row_count_ = 0;
  Block<const Sum> factor_;       // of the complete covariance
  Block<Sum> negated_precision_;  // padded with rows of zeros
  bool is_in_range_ = true;       // whether no product of two precisions overflows or underflows
  Sum* system_ = nullptr;
  Sum* pivot_column_ = nullptr;
  Sum* deviation_ = nullptr;  // of one row from the mean, with 0 for a missing value
  /// Of every queued row, with conditional means. It has no columns unless scoring needs them.
  Block<Sum> deviations_;
};

}  // namespace hmmkit::detail

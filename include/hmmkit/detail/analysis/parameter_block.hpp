// The transform between constrained parameters and unconstrained values, for each `Domain`.
#pragma once

#include <hmmkit/detail/analysis/parameter_list.hpp>
#include <hmmkit/detail/emission/domain.hpp>
#include <hmmkit/detail/math/cholesky.hpp>
#include <numeric>

namespace hmmkit::detail {

/// Consecutive entries of a `ParameterList` under one constraint: a row of a table, or one covariance. Each
/// has an unconstrained value at the same index of a parallel list. Only some of those are coordinates, and
/// the others are constant. The member functions take full lists, and access only this block's entries.
template <class Sum>
struct ParameterBlock {
  Domain domain;
  Index first;
  Index count;
  bool is_frozen = false;
  Index reference_index = 0;  // in a distribution, the entry that is the denominator of the ratios
  Matrix<Sum> scale{};        // the units; for a covariance, the reference model's Cholesky factor

  /// This block's entries of a full `list`.
  template <class List>
  [[nodiscard]] auto get_entries(List& list) const {
    return Span{list}.subspan(first, count);
  }

  /// Whether the unconstrained value of entry `k` of this block is a coordinate.
  [[nodiscard]] bool is_coordinate(const ParameterList<Sum>& list, Index k) const {
    if (is_frozen) return false;
    if (domain == Domain::covariance) return k % scale.rows() <= k / scale.rows();
    return list.logs[first + k] > -infinity<Sum> && (domain != Domain::distribution || k != reference_index);
  }

  void write_unconstrained(const ParameterList<Sum>& list, std::vector<Sum>& unconstrained) const {
    const Span<const Sum> values = get_entries(list.values);
    const Span<const Sum> logs = get_entries(list.logs);
    const Span<Sum> output = get_entries(unconstrained);
    if (domain == Domain::covariance) {
      const Index size = scale.rows();
      Matrix<Sum> factor =
          compute_cholesky_factor<Sum>(Eigen::Map<const Matrix<Sum>>{values.data(), size, size});
      for (Index e = 0; e < size; ++e) {
        std::fill_n(&factor(0, e), e, Sum{0});
        solve_lower_triangular(scale, size, &factor(0, e));
        factor(e, e) = std::log(factor(e, e));
        for (Index d = 0; d < size; ++d) output[d * size + e] = factor(d, e);
      }
      return;
    }
    for (Index k = 0; k < count; ++k) {
      output[k] = !is_logarithmic(domain)          ? values[k] / scale(k)
                  : domain == Domain::distribution ? logs[k] - logs[reference_index]
                                                   : logs[k];
    }
  }

  /// The inverse of `write_unconstrained`.
  void write_parameters(const std::vector<Sum>& unconstrained, ParameterList<Sum>& list) const {
    const Span<const Sum> input = get_entries(unconstrained);
    const Span<Sum> values = get_entries(list.values);
    const Span<Sum> logs = get_entries(list.logs);
    if (domain == Domain::covariance) {
      const Matrix<Sum> factor = make_cholesky_factor(input);
      const Index size = scale.rows();
      for (Index k = 0; k < count; ++k)
        values[k] = compute_dot_product(factor.row(k / size), factor.row(k % size));
      return;
    }
    Sum max_input = 0;
    Sum non_max_sum = 0;
    if (domain == Domain::distribution) {
      const Index max_index = std::max_element(input.begin(), input.end()) - input.begin();
      max_input = input[max_index];
      for (Index k = 0; k < count; ++k) non_max_sum += k == max_index ? 0 : std::exp(input[k] - max_input);
    }
    const Sum log_total = std::log1p(non_max_sum);
    for (Index k = 0; k < count; ++k) {
      values[k] = is_logarithmic(domain) ? std::exp(logs[k] = (input[k] - max_input) - log_total)
                                         : input[k] * scale(k);
    }
  }

  /// Converts `derivatives`, from `list_derivatives`, to those with respect to the unconstrained values.
  void apply_chain_rule(const std::vector<Sum>& unconstrained, const ParameterList<Sum>& list,
                        std::vector<Sum>& derivatives) const {
    const Span<Sum> entries = get_entries(derivatives);
    if (domain == Domain::any) {
      for (Index k = 0; k < count; ++k) entries[k] *= scale(k);
    } else if (domain == Domain::distribution) {
      const Sum total = std::accumulate(entries.begin(), entries.end(), Sum{0});
      for (Index k = 0; k < count; ++k) entries[k] -= total * list.values[first + k];
    } else if (domain == Domain::covariance) {
      const Index size = scale.rows();
      const Matrix<Sum> whitened =
          apply_congruence<Sum>(Eigen::Map<const Matrix<Sum>>{entries.data(), size, size}, scale);
      const Matrix<Sum> relative = make_relative_factor(get_entries(unconstrained));
      for (Index k = 0; k < count; ++k) {
        const Index d = k / size;
        const Index e = k % size;
        entries[k] =
            2 * compute_dot_product(whitened.col(d), relative.col(e)) * (d == e ? relative(d, d) : 1);
      }
    }
  }

 private:
  /// The triangular matrix that multiplies `scale`, from this block's unconstrained values.
  [[nodiscard]] Matrix<Sum> make_relative_factor(Span<const Sum> input) const {
    const Index size = scale.rows();
    assert(domain == Domain::covariance && count == size * size);
    Matrix<Sum> relative(size, size);
    for (Index k = 0; k < count; ++k) relative(k / size, k % size) = input[k];
    for (Index d = 0; d < size; ++d) relative(d, d) = std::exp(relative(d, d));
    return relative;
  }

  [[nodiscard]] Matrix<Sum> make_cholesky_factor(Span<const Sum> input) const {
    const Matrix<Sum> relative = make_relative_factor(input);
    Matrix<Sum> factor = relative;
    for (Index k = 0; k < count; ++k)
      factor(k) = compute_dot_product(scale.row(k % scale.rows()), relative.col(k / scale.rows()));
    return factor;
  }
};

}  // namespace hmmkit::detail

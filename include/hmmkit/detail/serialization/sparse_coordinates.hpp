// The sparsity pattern of a transition matrix in coordinate format, as the lists "from" and "to".
#pragma once

#include <cassert>
#include <hmmkit/io/field_reader.hpp>
#include <hmmkit/transition/sparse.hpp>
#include <numeric>

namespace hmmkit::detail {

template <class Scalar>
class SparseCoordinates {
  using Sparse = typename SparseTransition<Scalar>::Storage;

 public:
  static void write_pattern(const Sparse& matrix, FieldWriter<Scalar>& out) {
    std::vector<int> from;
    for (int i = 0; i < matrix.rows(); ++i)
      from.resize(static_cast<std::size_t>(matrix.outerIndexPtr()[i + 1]), i);
    out.wholes("from", from);
    out.wholes("to", {matrix.innerIndexPtr(), from.size()});
  }

  /// Reads `entry_count` pairs of state indices below `max_state_count`, in any order.
  SparseCoordinates(FieldReader<Scalar>& in, Index entry_count, Index max_state_count)
      : from_{read_state_indices(in, "from", entry_count, max_state_count)},
        to_{read_state_indices(in, "to", entry_count, max_state_count)},
        row_major_order_(from_.size()) {
    std::iota(row_major_order_.begin(), row_major_order_.end(), 0);
    const auto get_coordinates = [this](int index) {
      return std::pair{Span{from_}[index], Span{to_}[index]};
    };
    std::ranges::sort(row_major_order_, {}, get_coordinates);
    const auto duplicate = std::ranges::adjacent_find(row_major_order_, {}, get_coordinates);
    if (duplicate == row_major_order_.end()) return;
    const auto [from, to] = get_coordinates(*duplicate);
    in.reject_key("to", " repeats the transition from ", from, " to ", to);
  }

  [[nodiscard]] Index compute_state_count() const {
    return 1 + std::max(std::ranges::max(from_), std::ranges::max(to_));
  }

  /// `values` has an entry for each pair, in the order of the lists.
  [[nodiscard]] Sparse make_matrix(Index state_count, Span<const Scalar> values) const {
    assert(values.size() == std::ssize(from_));
    Sparse result(state_count, state_count);
    result.reserve(values.size());
    auto next = row_major_order_.begin();
    for (Index i = 0; i < state_count; ++i) {
      result.startVec(i);
      for (; next != row_major_order_.end() && Span{from_}[*next] == i; ++next)
        result.insertBack(i, Span{to_}[*next]) = values[*next];
    }
    result.finalize();
    return result;
  }

 private:
  static std::vector<int> read_state_indices(FieldReader<Scalar>& in, const char* key, Index entry_count,
                                             Index max_state_count) {
    std::vector<int> indices = in.wholes(key);
    if (std::ssize(indices) != entry_count)
      in.reject_key(key, " has ", indices.size(), " entries, but there are ", entry_count, " transitions");
    for (Index k = 0; k < entry_count; ++k) {
      if (const int state = Span{indices}[k]; state < 0 || state >= max_state_count)
        in.reject_key(key, "[", k, "] is ", state, "; expected a state index from 0 to ",
                      max_state_count - 1);
    }
    return indices;
  }

  std::vector<int> from_;
  std::vector<int> to_;
  std::vector<int> row_major_order_;  // indices into `from_` and `to_`
};

}  // namespace hmmkit::detail

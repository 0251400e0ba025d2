// The symbols of an alphabet that occur in some data.
#pragma once

#include <algorithm>
#include <hmmkit/detail/core/span.hpp>

namespace hmmkit::detail {

/// Divides an alphabet into classes: one for each symbol that occurs, in order of first occurrence, and a
/// last one for all the others. The classes of the data are thus the same however their symbols are numbered.
class Alphabet {
 public:
  /// `for_each_symbol(add)` calls `add(symbol)` for each symbol of the data. `is_inferred` says that
  /// `symbol_count` comes from the largest of them.
  template <class ForEachSymbol>
  Alphabet(Index symbol_count, bool is_inferred, const ForEachSymbol& for_each_symbol)
      : classes_(symbol_count, -1), is_inferred_{is_inferred} {
    for_each_symbol([&](Index symbol) {
      if (classes_[symbol] >= 0) return;
      classes_[symbol] = static_cast<int>(representatives_.size());
      representatives_.push_back(symbol);
    });
    used_count_ = std::ssize(representatives_);
    // The largest unused symbol represents its class, since zero inflation also lists 0 as an outcome.
    const auto unused = std::find(classes_.rbegin(), classes_.rend(), -1);
    if (unused != classes_.rend()) representatives_.push_back(classes_.rend() - unused - 1);
    std::ranges::replace(classes_, -1, static_cast<int>(used_count_));
  }

  [[nodiscard]] Index get_symbol_count() const { return std::ssize(classes_); }
  [[nodiscard]] Index get_used_count() const { return used_count_; }
  [[nodiscard]] Index get_class_count() const { return std::ssize(representatives_); }
  [[nodiscard]] int get_class(Index symbol) const { return classes_[symbol]; }
  /// The number of symbols in the class of `symbol`.
  [[nodiscard]] Index get_class_size(Index symbol) const {
    return get_class(symbol) < used_count_ ? 1 : get_symbol_count() - used_count_;
  }
  /// The class size that a prior uses. The unused symbols of an inferred alphabet reflect only how the used
  /// ones are numbered, so their count is limited to `get_used_count()`.
  [[nodiscard]] Index get_prior_size(Index symbol) const {
    return is_inferred_ ? std::min(get_class_size(symbol), std::max<Index>(used_count_, 1))
                        : get_class_size(symbol);
  }
  /// One symbol of a class.
  [[nodiscard]] Index get_representative(Index class_index) const { return representatives_[class_index]; }

 private:
  CheckedVector<int> classes_;
  bool is_inferred_;
  CheckedVector<Index> representatives_;
  Index used_count_ = 0;
};

}  // namespace hmmkit::detail

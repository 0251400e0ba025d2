// Decides whether the largest value of an 8-bit or 16-bit unsigned type is data or marks a missing value.
#pragma once

#include <hmmkit/detail/emission/row_layout.hpp>
#include <hmmkit/detail/training/corpus.hpp>
#include <hmmkit/detail/training/distinct_values.hpp>
#include <hmmkit/emission/concepts.hpp>

namespace hmmkit::detail {

enum class CodeMeaning { absent, missing_value, data, ambiguous };

/// The values of one column other than that missing code, accumulated over batches.
class MissingCodeClassifier {
 public:
  /// Reads nothing unless the type of `corpus` has such a code.
  void add_column(const Corpus& corpus, Index d) {
    const double code = corpus.get_missing_code();
    if (is_missing(code)) return;
    corpus.for_each_value(d, [&](double value) {
      if (value == code) {
        code_ = code;
      } else {
        max_value_ = value > max_value_ ? value : max_value_;
        other_values_.add_value(value, 1);
      }
    });
  }

  /// Appends a fixed number of values. `merge_serialized` reads them, and returns a pointer past their end.
  void serialize(std::vector<double>& values) const {
    values.insert(values.end(), {code_, max_value_});
    other_values_.serialize(values);
  }
  const double* merge_serialized(const double* values) {
    code_ = std::max(code_, values[0]);
    max_value_ = std::max(max_value_, values[1]);
    return other_values_.merge_serialized(values + 2);
  }

  /// The missing code, or 0 if it does not occur.
  [[nodiscard]] double get_code() const { return code_; }

  [[nodiscard]] CodeMeaning classify_code() const {
    if (code_ == 0) return CodeMeaning::absent;
    const auto count = static_cast<double>(other_values_.get_values().size());
    // The code is data if the other values come close to it, or are a few levels of which it is the next.
    const bool are_levels = other_values_.is_complete() && count >= 3 && 2 * max_value_ > code_;
    if (code_ - max_value_ <= std::max(code_ / 16, are_levels ? 1.5 * max_value_ / (count - 1) : 0))
      return CodeMeaning::data;
    const bool is_far_below =
        (count >= 3 && 2 * max_value_ < code_) || (count == 2 && 16 * max_value_ < code_);
    return is_far_below ? CodeMeaning::missing_value : CodeMeaning::ambiguous;
  }

  /// Inference reads the code as a count, so this throws `InvalidData` unless it clearly is one in column d.
  void check_counts(Index d) const {
    const CodeMeaning meaning = classify_code();
    if (meaning == CodeMeaning::absent || meaning == CodeMeaning::data) return;
    throw_error<InvalidData>(
        "data: column ", d, " holds ", code_,
        ", which may be a count or the missing_as of its unsigned type; pass the counts as int, "
        "with hmmkit::missing for a missing value");
  }

 private:
  double code_ = 0;
  double max_value_ = 0;  // of the other values
  DistinctValues other_values_;
};

/// Whether column `d` of `emission` has counts that are bounded only by their type. `float` has the lowest
/// bound.
template <EmissionPolicy E>
bool has_unbounded_counts(const E& emission, Index d) {
  const auto support = get_emission_support(emission, d);
  return support.whole && static_cast<double>(support.highest) >= 0x1p24 - 1;
}

/// Makes `corpus` treat as missing the same values as inference with `emission` does.
template <EmissionPolicy E>
void resolve_missing_codes(Corpus& corpus, const E& emission) {
  for (Index d = 0; d < emission.dimension(); ++d) {
    const auto support = get_emission_support(emission, d);
    if (!support.whole) continue;
    const double code = corpus.get_missing_code();
    corpus.set_missing_value(d, static_cast<double>(support.highest) < code ? code
                                : support.lowest > missing                  ? missing
                                                                            : missing_as<double>);
  }
}

}  // namespace hmmkit::detail

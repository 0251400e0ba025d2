// The policy from which `fit` starts, made from a summary of the data.
#pragma once

#include <hmmkit/detail/core/span.hpp>
#include <hmmkit/detail/emission/parts.hpp>
#include <hmmkit/detail/training/emission_prior.hpp>
#include <hmmkit/detail/training/missing_code.hpp>

namespace hmmkit::detail {

/// Summarizes column `d`, with the weight `get_weight(step index)` for each step.
template <class GetWeight>
ColumnSummary summarize_column(const Corpus& corpus, Index d, const GetWeight& get_weight) {
  ColumnSummary column;
  double total = 0;
  Index step = 0;
  corpus.for_each_value(d, [&](double value) {
    const double weight = get_weight(step++);
    if (is_missing(value) || !(weight > 0)) return;
    if (++column.count == 1) column.lowest = column.highest = value;
    column.lowest = std::min(column.lowest, value);
    column.highest = std::max(column.highest, value);
    total += weight;
    const double deviation = value - column.mean;
    column.mean += weight * deviation / total;
    column.variance += weight * deviation * (value - column.mean);
  });
  if (column.count > 0) column.variance /= total;
  return column;
}

inline std::vector<ColumnSummary> summarize_columns(const Corpus& corpus) {
  std::vector<ColumnSummary> columns(static_cast<std::size_t>(corpus.get_dimension()));
  for (Index d = 0; d < corpus.get_dimension(); ++d)
    Span{columns}[d] = summarize_column(corpus, d, [](Index /*step*/) { return 1.0; });
  return columns;
}

/// The largest value in a column, or 0 if that is larger.
inline double find_max_value(const Corpus& corpus, Index d) {
  double highest = 0;
  corpus.for_each_value(d, [&](double value) { highest = value > highest ? value : highest; });
  return highest;
}

inline void set_held_out_maxima(Span<ColumnSummary> columns, const Corpus& held_out) {
  for (Index d = 0; d < columns.size(); ++d) columns[d].held_out_highest = find_max_value(held_out, d);
}

/// Throws `InvalidData` unless `observed_count` is sufficient for `state_count` states.
inline void check_observation_count(const Corpus& corpus, Index observed_count, Index state_count) {
  if (observed_count >= (corpus.has_labels() ? 1 : state_count)) return;
  throw_error<InvalidData>(
      "data: ", observed_count, " usable observations are too few for ", state_count, " states",
      corpus.get_dimension() > corpus.get_step_count() ? "; the data look transposed: a row is a step" : "");
}

/// The result of a policy's `blank`, with the column summaries that it was made from.
template <FittableEmission E>
struct Blank {
  E emission;
  std::vector<ColumnSummary> columns;
};

/// `held_out` is any other data that the policy must be able to score.
template <FittableEmission E>
Blank<E> summarize_and_make_blank(const Corpus& corpus, const Corpus& held_out, Index state_count,
                                  const EmissionOptions<E>& options) {
  std::vector<ColumnSummary> columns = summarize_columns(corpus);
  if (columns.empty()) throw_error<InvalidData>("data: there are no columns");
  check_observation_count(corpus, std::min(corpus.get_step_count(), find_max_value_count(columns)),
                          state_count);
  set_held_out_maxima(columns, held_out);
  return {E::blank(state_count, columns, options), std::move(columns)};
}

/// As `summarize_and_make_blank`, but first decides whether a missing code is a symbol if the alphabet size
/// is inferred from the data. Makes `corpus` treat missing values as the policy does.
template <FittableEmission E>
Blank<E> make_blank(Corpus& corpus, Corpus held_out, Index state_count, const EmissionOptions<E>& options) {
  Blank<E> blank = summarize_and_make_blank<E>(corpus, held_out, state_count, options);
  resolve_missing_codes(corpus, blank.emission);
  std::vector<std::pair<Index, double>> ambiguous_codes;  // with their columns
  bool has_coded_missing_values = false;                  // which the summary counted as values
  for (Index d = 0; d < std::min(corpus.get_dimension(), blank.emission.dimension()); ++d) {
    const auto support = get_emission_support(blank.emission, d);
    if (!support.whole) continue;
    const ColumnSummary& column = Span{blank.columns}[d];
    has_coded_missing_values = has_coded_missing_values || column.lowest == missing ||
                               column.highest > static_cast<double>(support.highest);
    MissingCodeClassifier classifier;
    classifier.add_column(corpus, d);
    classifier.add_column(held_out, d);
    if (has_unbounded_counts(blank.emission, d)) classifier.check_counts(d);
    const CodeMeaning meaning = classifier.classify_code();
    if (meaning == CodeMeaning::absent || meaning == CodeMeaning::data) continue;
    if (static_cast<double>(support.highest) < classifier.get_code()) continue;
    if (meaning == CodeMeaning::ambiguous) ambiguous_codes.emplace_back(d, classifier.get_code());
    for (Corpus* const part : {&corpus, &held_out}) {
      if (part->get_missing_code() == classifier.get_code())
        part->set_missing_value(d, classifier.get_code());
    }
    has_coded_missing_values = true;
  }
  if (!has_coded_missing_values) return blank;

  // Without the code an alphabet shrinks, unless the options give its size.
  std::vector<ColumnSummary> columns = summarize_columns(corpus);
  set_held_out_maxima(columns, held_out);
  E emission = E::blank(state_count, columns, options);
  for (const auto& [d, code] : ambiguous_codes) {
    if (static_cast<double>(get_emission_support(emission, d).highest) >= code) continue;
    throw_error<InvalidData>(
        "data: column ", d, " holds ", code,
        ", which may be a symbol or the missing_as of its unsigned type; set the option symbols to ",
        code + 1, " if it is a symbol, or to the size of the alphabet without it if it is missing");
  }
  resolve_missing_codes(corpus, emission);
  return {std::move(emission), summarize_columns(corpus)};
}

/// Has components within a state that are identical until `break_symmetry` and an update separate them.
template <class E>
concept SymmetricEmission = requires(const E& emission, ColumnSummary (*summarize)(Index, Index)) {
  { emission.break_symmetry(summarize) } -> std::same_as<E>;
};

/// Can be trained with a column only for the symbols that occur.
template <class E>
concept CompressibleEmission = requires(const E& emission) {
  { emission.compress_alphabet(nullptr) } -> std::same_as<E>;
};

/// Gives each family of symbols within `emission` a column only for those that occur in the data or in the
/// rows of `prior`. Fills in their `alphabets`.
template <FittableEmission E>
E compress_alphabets(const E& emission, const Corpus& corpus, const Matrix<double>& prior,
                     Alphabets& alphabets) {
  alphabets.resize(static_cast<std::size_t>(emission.dimension()));
  return transform_policies(emission, [&]<CompressibleEmission Family>(const Family& family, Index d) {
    const auto for_each_symbol = [&](const auto& add) {
      // Scoring rejects the values that are not symbols.
      const auto add_value = [&](double value) {
        if (value >= 0 && value < static_cast<double>(family.symbols())) add(static_cast<Index>(value));
      };
      corpus.for_each_value(d, add_value);
      for (Index row = 0; d < prior.cols() && row < prior.rows(); ++row) add_value(prior(row, d));
    };
    std::shared_ptr<const Alphabet>& alphabet = alphabets[d];
    if (alphabet == nullptr)
      alphabet =
          std::make_shared<const Alphabet>(family.symbols(), family.is_alphabet_inferred(), for_each_symbol);
    return alphabet->get_used_count() < family.symbols() ? family.compress_alphabet(alphabet) : family;
  });
}

template <FittableEmission E>
E expand_alphabets(const E& emission) {
  return transform_policies(emission,
                            []<CompressibleEmission Family>(const Family& family, Index /*column*/) {
                              return family.expand_alphabet();
                            });
}

}  // namespace hmmkit::detail

// Symbols from a finite alphabet.
#pragma once

#include <hmmkit/detail/emission/alphabet.hpp>
#include <hmmkit/detail/emission/marginals.hpp>
#include <hmmkit/detail/math/categorical_sampler.hpp>
#include <hmmkit/detail/math/distributions.hpp>
#include <hmmkit/detail/math/exact_probability.hpp>
#include <hmmkit/detail/simd/transpose.hpp>
#include <hmmkit/emission/derivatives.hpp>
#include <hmmkit/emission/fitting_concepts.hpp>
#include <hmmkit/emission/marginals.hpp>
#include <memory>

namespace hmmkit {

/// Each state emits one of the symbols 0, 1, ..., `symbols()` - 1. Its statistics are expected counts.
template <std::floating_point S>
class Discrete {
  using Sum = Total<S>;

 public:
  using Scalar = S;
  using Observation = int;
  static constexpr bool handles_missing = true;
  static constexpr bool categorical = true;

  struct Options {
    Index symbols = 0;  ///< The size of the alphabet; 0 takes it from the largest symbol in the data.
  };

  /// From a row of probabilities per state, with a column per symbol.
  explicit Discrete(Matrix<Scalar> probabilities) : Discrete{Rows{"emission", std::move(probabilities)}} {}
  Discrete(FromLogs, Matrix<Scalar> logs) : Discrete{Rows{"emission", from_logs, std::move(logs)}} {}

  /// From log-scores that need not sum to one, each finite or -infinity. They are used unchanged: training
  /// does not update them, and symbols are sampled in proportion to the scores.
  static Discrete unnormalised(Matrix<Scalar> log_scores) {
    return Discrete{Rows::make_unnormalized("emission", std::move(log_scores)), false};
  }

  static Discrete blank(Index state_count, DataSummary columns, const Options& options) {
    // A larger symbol is probably an identifier, and would allocate a huge table.
    constexpr Index max_inferred_symbol_count = Index{1} << 22;
    if (options.symbols < 0) detail::throw_error<InvalidOption>("symbols is ", options.symbols, ", below 0");
    const auto max_symbol =
        static_cast<Index>(std::max({columns.front().highest, columns.front().held_out_highest, 0.0}));
    if (options.symbols == 0 && max_symbol >= max_inferred_symbol_count) {
      detail::throw_error<InvalidData>(
          "data: the largest symbol is ", max_symbol, "; expected less than ", max_inferred_symbol_count,
          ". Number the symbols from 0, or set the option symbols to the size of the alphabet");
    }
    const Index symbol_count = options.symbols > 0 ? options.symbols : max_symbol + 1;
    Discrete result{
        Matrix<Scalar>::Constant(state_count, symbol_count, 1 / static_cast<Scalar>(symbol_count))};
    result.is_alphabet_inferred_ = options.symbols == 0;
    return result;
  }

  [[nodiscard]] Index states() const { return rows_.get_probabilities().rows(); }
  [[nodiscard]] Index symbols() const { return rows_.get_probabilities().cols(); }
  [[nodiscard]] static Index dimension() { return 1; }
  [[nodiscard]] const Matrix<Scalar>& probabilities() const& { return rows_.get_probabilities(); }
  [[nodiscard]] Matrix<Scalar> probabilities() const&& { return rows_.get_probabilities(); }
  [[nodiscard]] const Matrix<Scalar>& log_probabilities() const& { return rows_.get_log_probabilities(); }
  [[nodiscard]] Matrix<Scalar> log_probabilities() const&& { return rows_.get_log_probabilities(); }
  [[nodiscard]] bool normalised() const { return is_normalized_; }

  [[nodiscard]] Support<int> support(Index /*coordinate*/) const {
    return {0, static_cast<int>((alphabet_ ? alphabet_->get_symbol_count() : symbols()) - 1)};
  }
  [[nodiscard]] Support<Scalar> log_probability_range() const { return {min_log_score_, max_log_score_}; }

  void score(Observations<int> x, Block<Scalar> scores, Scratch& scratch) const {
    read_table(rows_.get_log_probabilities(), 0, encode_symbols(x, scratch), scores, scratch);
  }
  void look_up(Observations<int> x, Block<Scalar> probabilities, Scratch& scratch) const {
    read_table(rows_.get_probabilities(), 1, encode_symbols(x, scratch), probabilities, scratch);
  }

  [[nodiscard]] StatisticsLayout statistics_layout() const { return {symbols()}; }

  void accumulate(Observations<int> x, Block<const Scalar> weights, Block<Total<Scalar>> counts,
                  Scratch& scratch) const {
    detail::add_rows_to_columns(
        weights, [symbols = encode_symbols(x, scratch).data()](Index r) { return symbols[r]; }, counts,
        scratch);
  }

  [[nodiscard]] Discrete updated(Block<const Total<Scalar>> counts, UpdateReport& /*report*/) const {
    return is_normalized_ ? Discrete{rows_.updated(counts), true, alphabet_} : *this;
  }

  /// For `fit`, whose cost then depends only on the symbols that occur. The result scores and learns with
  /// a column per class of `alphabet`, and `expand_alphabet` restores a column per symbol.
  [[nodiscard]] Discrete compress_alphabet(std::shared_ptr<const detail::Alphabet> alphabet) const {
    Matrix<Sum> sums = Matrix<Sum>::Zero(states(), alphabet->get_class_count());
    for (Index k = 0; k < symbols(); ++k) {
      for (Index j = 0; j < states(); ++j) sums(j, alphabet->get_class(k)) += probabilities()(j, k);
    }
    return Discrete{Rows{"emission", sums.template cast<Scalar>()}, true, std::move(alphabet)};
  }
  /// Whether this is a `blank` whose alphabet ends at the largest symbol of the data.
  [[nodiscard]] bool is_alphabet_inferred() const { return is_alphabet_inferred_; }
  [[nodiscard]] Discrete expand_alphabet() const {
    if (!alphabet_) return *this;
    Matrix<Scalar> table(states(), alphabet_->get_symbol_count());
    for (Index k = 0; k < table.cols(); ++k) {
      const auto fraction = 1 / static_cast<Scalar>(alphabet_->get_class_size(k));
      for (Index j = 0; j < states(); ++j)
        table(j, k) = fraction * probabilities()(j, alphabet_->get_class(k));
    }
    return Discrete{std::move(table)};
  }

  [[nodiscard]] auto sampler(Index state) const {
    detail::CategoricalSampler symbol_sampler;
    Scalar max_log_score = -detail::infinity<Scalar>;
    for (Index k = 0; k < symbols(); ++k)
      max_log_score = std::max(max_log_score, log_probabilities()(state, k));
    if (std::isinf(max_log_score))
      detail::throw_error<InvalidModel>("emission row ", state,
                                        " has no finite log-score, so no symbol can be sampled");
    for (Index k = 0; k < symbols(); ++k) {
      symbol_sampler.add(
          k, static_cast<double>(is_normalized_ ? probabilities()(state, k)
                                                : std::exp(log_probabilities()(state, k) - max_log_score)));
    }
    return [symbol_sampler = std::move(symbol_sampler)](auto& engine, int* symbol) {
      *symbol = static_cast<int>(symbol_sampler(engine));
    };
  }

  /// Each state's mean symbol.
  [[nodiscard]] Matrix<Scalar> locations() const {
    Matrix<Scalar> means = Matrix<Scalar>::Zero(states(), 1);
    for (Index k = 0; k < symbols(); ++k) {
      for (Index j = 0; j < states(); ++j) means(j, 0) += static_cast<Scalar>(k) * probabilities()(j, k);
    }
    return means;
  }
  [[nodiscard]] Discrete reordered(std::span<const Index> order) const {
    if (!is_normalized_) return unnormalised(reorder_rows(log_probabilities(), order));
    return Discrete{Rows{"emission", reorder_rows(probabilities(), order)}, true, alphabet_};
  }
  [[nodiscard]] std::vector<ParameterGroup> parameters(Index state) const {
    Index possible_symbol_count = alphabet_ ? alphabet_->get_used_count() : 0;
    for (Index k = 0; !alphabet_ && k < symbols(); ++k)
      possible_symbol_count += probabilities()(state, k) > 0 ? 1 : 0;
    return {is_normalized_ ? ParameterGroup{"probabilities", std::max<Index>(possible_symbol_count - 1, 0)}
                           : ParameterGroup{"log_scores"}};
  }
  [[nodiscard]] Matrix<double> outcomes() const {
    Matrix<double> result(symbols(), 1);
    for (Index k = 0; k < symbols(); ++k)
      result(k, 0) = static_cast<double>(alphabet_ ? alphabet_->get_representative(k) : k);
    return result;
  }

  /// The moments of the symbol index.
  [[nodiscard]] Marginal<Sum> marginal(Index state, Index /*column*/) const {
    const Vector<Sum> weights = symbol_probabilities(state);
    return detail::mix_marginals<Sum>(symbols(), weights,
                                      [](Index k) { return Marginal{static_cast<Sum>(k)}; });
  }
  /// A state's probability of each symbol, also if the scores are not normalised.
  [[nodiscard]] Vector<Sum> symbol_probabilities(Index state) const {
    const Probability<Sum> total = sum_tail_weights(state, -1).above;
    Vector<Sum> result(symbols());
    for (Index k = 0; k < symbols(); ++k) result(k) = (get_weight(state, k) / total).value();
    return result;
  }
  [[nodiscard]] Tails<Sum> tails(Index state, Index /*column*/, const auto& row) const {
    const auto [below, at, above] = sum_tail_weights(state, row(0));
    const Probability<Sum> total = below + at + above;
    return total.is_zero() ? Tails<Sum>{} : Tails<Sum>{below / total, at / total, above / total};
  }

  [[nodiscard]] std::vector<ParameterTable<Sum>> parameter_tables() const {
    const Matrix<Sum> logs = log_probabilities().template cast<Sum>();
    if (!is_normalized_) return {{"log_scores", Domain::fixed, logs}};
    return {{"probabilities", Domain::distribution, probabilities().template cast<Sum>(), logs}};
  }
  [[nodiscard]] Discrete with_parameters(const std::vector<ParameterTable<Sum>>& tables) const {
    const ParameterTable<Sum>& table = tables.at(0);
    if (table.logs.size() > 0) return {from_logs, table.logs.template cast<Scalar>()};
    Matrix<Scalar> values = table.values.template cast<Scalar>();
    return is_normalized_ ? Discrete{std::move(values)} : unnormalised(std::move(values));
  }
  [[nodiscard]] std::vector<Matrix<Sum>> derivatives(Block<const Sum> counts) const {
    std::vector result(1, Matrix<Sum>(states(), symbols()));
    for (Index k = 0; k < symbols(); ++k) std::copy_n(counts.data(k), states(), &result[0](0, k));
    return result;
  }
  void add_faint_derivatives(Observations<int> x, const Sensitivities<Scalar>& sensitivities,
                             std::span<Matrix<Sum>> sums, Scratch& scratch) const {
    if (const Block<const Scalar> weights = sensitivities.convert_to_linear_domain(scratch); !weights.empty())
      return accumulate(x, weights, sums[0], scratch);
    for (Index r = 0; r < x.rows(); ++r) {
      for (Index j = 0; x(r, 0) != missing && j < states(); ++j) {
        if (is_near_zero<Scalar>(probabilities()(j, x(r, 0)))) sums[0](j, x(r, 0)) += sensitivities(r, j);
      }
    }
  }
  [[nodiscard]] Sum expected_score(Block<const Sum> counts) const {
    Sum score = 0;
    for (Index k = 0; k < symbols(); ++k) {
      for (Index j = 0; j < states(); ++j)
        score += detail::compute_weighted_log(counts(j, k), log_probabilities()(j, k));
    }
    return score;
  }

 private:
  template <class>
  friend struct Form;

  using Rows = detail::Distributions<Matrix<Scalar>>;

  explicit Discrete(Rows rows, bool is_normalized = true,
                    std::shared_ptr<const detail::Alphabet> alphabet = nullptr)
      : rows_{std::move(rows)},
        alphabet_{std::move(alphabet)},
        min_log_score_{detail::find_min_finite(rows_.get_log_probabilities().data(),
                                               rows_.get_log_probabilities().size())},
        is_normalized_{is_normalized} {
    for (Index k = 0; !is_normalized && k < rows_.get_log_probabilities().size(); ++k)
      max_log_score_ = std::max(max_log_score_, rows_.get_log_probabilities()(k));
  }

  [[nodiscard]] Probability<Sum> get_weight(Index state, Index symbol) const {
    return detail::make_exact_probability(probabilities()(state, symbol), log_probabilities()(state, symbol));
  }
  /// The unnormalised sums of the weights of the symbols below, equal to and above `symbol`.
  [[nodiscard]] Tails<Sum> sum_tail_weights(Index state, Index symbol) const {
    Tails<Sum> sums;
    for (Index k = 0; k < symbols(); ++k)
      (k < symbol ? sums.below : k > symbol ? sums.above : sums.at) += get_weight(state, k);
    return sums;
  }

  /// Replaces each symbol by its column index in the table.
  [[nodiscard]] Observations<int> encode_symbols(Observations<int> x, Scratch& scratch) const {
    if (!alphabet_) return x;
    const Block<int> classes = scratch.block<int>(x.rows(), 1);
    for (Index r = 0; r < x.rows(); ++r)
      classes(r, 0) = x(r, 0) == missing ? missing : alphabet_->get_class(x(r, 0));
    return {classes, x.any_missing};
  }

  static void read_table(Block<const Scalar> table, Scalar missing_value, Observations<int> x,
                         Block<Scalar> output, Scratch& scratch) {
    const int* const symbols = x.data();
    if (x.any_missing) {
      const Scalar* const missing_column = scratch.take(table.rows(), missing_value);
      detail::gather_rows(
          [=](Index r) { return symbols[r] == missing ? missing_column : table.data(symbols[r]); }, output);
    } else {
      detail::gather_rows([=](Index r) { return table.data(symbols[r]); }, output);
    }
  }

  Rows rows_;
  std::shared_ptr<const detail::Alphabet> alphabet_;  // null except within `fit`
  Scalar min_log_score_;
  Scalar max_log_score_ = 0;
  bool is_normalized_;
  bool is_alphabet_inferred_ = false;
};

}  // namespace hmmkit

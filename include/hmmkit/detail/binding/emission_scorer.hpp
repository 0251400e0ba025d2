// An emission policy bound to the data of one call.
#pragma once

#include <hmmkit/detail/binding/reader.hpp>
#include <hmmkit/detail/emission/rows.hpp>
#include <hmmkit/detail/kernel/scorer.hpp>
#include <hmmkit/detail/kernel/semiring.hpp>
#include <hmmkit/detail/math/column_products.hpp>

namespace hmmkit::detail {

/// As `Scorer::has_table`.
template <EmissionPolicy E>
bool has_score_table(const E& emission) {
  if constexpr (TableEmission<E>) {
    const Support<typename E::Scalar> range = emission.log_probability_range();
    return range.lowest >= ScaledSum<typename E::Scalar>::min_near_underflow_log_score && range.highest <= 0;
  }
  return false;
}

/// As `Scorer::has_near_underflow_scores`.
template <EmissionPolicy E>
bool has_near_underflow_table_scores(const E& emission) {
  if constexpr (TableEmission<E>) {
    return emission.log_probability_range().lowest < ScaledSum<typename E::Scalar>::min_log_score;
  }
  return false;
}

template <EmissionPolicy Emission>
class EmissionScorer final : public Scorer<typename Emission::Scalar> {
  using Scalar = typename Emission::Scalar;
  using Observation = typename Emission::Observation;

 public:
  /// `history` is as for `ObservationReader`.
  template <Data D>
  EmissionScorer(const Emission& emission, const D& data, Scratch& scratch,
                 const Observation* history = nullptr)
      : emission_{emission},
        reader_{data, list_supports(emission, scratch), get_emission_lookback(emission), history, scratch} {
    this->dimension = emission.dimension() * (1 + get_emission_lookback(emission));
    this->has_table = has_score_table(emission);
    this->has_near_underflow_scores = has_near_underflow_table_scores(emission);
  }

  [[nodiscard]] Span<const Index> get_sequence_starts() const { return reader_.get_sequence_offsets(); }

  /// Restores the type of what `score` returned.
  static const Observations<Observation>& get_observations(const void* observations) {
    return *static_cast<const Observations<Observation>*>(observations);
  }

  const void* score(const Window& window, bool as_probabilities, Block<Scalar> scores,
                    Scratch& scratch) const override {
    assert(scores.rows() == window.row_count && (this->has_table || !as_probabilities));
    const auto* const x =
        new (scratch.take<Observations<Observation>>(1)) auto{reader_.read_window(window, scratch)};
    const Scratch::Scope scope{scratch};
    if constexpr (TableEmission<Emission>) {
      if (as_probabilities) {
        look_up_rows(emission_, *x, scores, scratch);
      } else {
        score_rows(emission_, *x, scores, scratch);
      }
    } else {
      score_rows(emission_, *x, scores, scratch);
      check_scores(window, scores);
    }
    return x;
  }

 private:
  static std::span<const Support<Observation>> list_supports(const Emission& emission, Scratch& scratch) {
    const auto supports = scratch.take_span<Support<Observation>>(emission.dimension());
    for (Index d = 0; d < supports.size(); ++d) supports[d] = get_emission_support(emission, d);
    return supports;
  }

  /// Throws `InvalidData` for the first score that is NaN or +infinity.
  static void check_scores(const Window& window, Block<const Scalar> scores) {
    if (sum_block(scores) < infinity<Scalar>) return;
    for (Index row = 0; row < window.step_count * window.width; ++row) {
      const Index lane = row % window.width;
      for (Index j = 0; lane < window.active_count && j < scores.cols(); ++j) {
        if (scores(row, j) < infinity<Scalar>) continue;
        throw_error<InvalidData>("data: sequence ", window.get_chunk(lane).sequence, ", step ",
                                 window.get_sequence_step(lane) + row / window.width, " gets the score ",
                                 scores(row, j), " from state ", j, " of the emission");
      }
    }
  }

  const Emission& emission_;
  ObservationReader<Observation, lane_count<Scalar>> reader_;
};

}  // namespace hmmkit::detail

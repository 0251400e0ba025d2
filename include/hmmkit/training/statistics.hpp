// Expected sufficient statistics.
#pragma once

#include <hmmkit/model.hpp>

namespace hmmkit {

/// The expected counts of some data under a model. Those of separate data can be added.
template <LearnableModel M>
struct Statistics {
  using Sum = Total<typename M::Scalar>;

  Sum log_likelihood = 0;
  Vector<Sum> initial;                         ///< how many sequences start in each state
  typename M::Transition::Counts transitions;  ///< (i, j): how often state j follows state i
  Vector<Sum> visits;                          ///< how many steps each state takes
  Matrix<Sum> emission;                        ///< a row per state; the policy defines the columns
  StatisticsLayout layout;                     ///< describes those columns

  /// Default-constructed statistics are those of no data.
  Statistics& operator+=(const Statistics& other) {
    if (initial.size() == 0) return *this = other;
    if (other.initial.size() == 0) return *this;
    if (&other == this) return *this += Statistics{other};
    if (other.initial.size() != initial.size() || other.layout != layout ||
        other.transitions.size() != transitions.size()) {
      detail::throw_error<InvalidData>("the statistics to be added come from models of different shapes");
    }
    log_likelihood += other.log_likelihood;
    initial += other.initial;
    transitions += other.transitions;
    visits += other.visits;
    layout.pool<Sum>(emission, other.emission);
    return *this;
  }

  /// Counts the data `factor` times.
  Statistics& operator*=(Sum factor) {
    if (!(factor >= 0 && factor < detail::infinity<Sum>)) {
      detail::throw_error<InvalidOption>("the factor is ", factor,
                                         ", but it must be finite and not negative");
    }
    log_likelihood *= factor;
    const auto scale = [factor](auto& table) {
      for (Sum& count : std::span{detail::get_stored_entries(table), detail::get_stored_count(table)})
        count *= factor;
    };
    scale(initial);
    if constexpr (requires { transitions.scale(factor); }) {
      transitions.scale(factor);
    } else {
      scale(transitions);
    }
    scale(visits);
    layout.scale<Sum>(emission, factor);
    return *this;
  }
};

}  // namespace hmmkit

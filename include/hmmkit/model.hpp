// A hidden Markov model.
#pragma once

#include <hmmkit/detail/platform/push_macros.hpp>

#include <hmmkit/detail/core/model_traits.hpp>
#include <hmmkit/detail/emission/diagnosis.hpp>
#include <hmmkit/detail/transition/traits.hpp>

namespace hmmkit {

/// A validated, immutable value: an initial distribution, transitions, an emission policy, and weights on the
/// last state, all 1 unless set. Constructors throw `InvalidModel`. Many threads may use one model at once.
template <std::floating_point S, EmissionPolicy E, class T = DenseTransition<S>>
  requires std::same_as<S, typename E::Scalar> && std::same_as<S, typename T::Scalar>
class Model {
 public:
  using Scalar = S;
  using Emission = E;
  using Transition = T;

  // NOLINTBEGIN(performance-unnecessary-value-param): dense transitions are moved, and sparse ones cannot be
  Model(const Matrix<Scalar>& initial, typename Transition::Storage transition, Emission emission)
    requires(!detail::VaryingTransition<Transition>)
      : Model{make_initial(initial), Transition{std::move(transition)}, std::move(emission), FinalWeights{}} {
  }

  Model(FromLogs, const Matrix<Scalar>& log_initial, typename Transition::Storage log_transition,
        Emission emission)
    requires(!detail::VaryingTransition<Transition>)
      : Model{make_initial(from_logs, log_initial), Transition{from_logs, std::move(log_transition)},
              std::move(emission), FinalWeights{}} {}
  // NOLINTEND(performance-unnecessary-value-param)

  /// With time-varying transitions.
  Model(const Matrix<Scalar>& initial, std::type_identity_t<Transition> transition, Emission emission)
    requires detail::VaryingTransition<Transition>
      : Model{make_initial(initial), std::move(transition), std::move(emission), FinalWeights{}} {}
  Model(FromLogs, const Matrix<Scalar>& log_initial, std::type_identity_t<Transition> transition,
        Emission emission)
    requires detail::VaryingTransition<Transition>
      : Model{make_initial(from_logs, log_initial), std::move(transition), std::move(emission),
              FinalWeights{}} {}

  [[nodiscard]] Index states() const { return transition_.states(); }
  [[nodiscard]] const Vector<Scalar>& initial() const& { return initial_.get_probabilities(); }
  [[nodiscard]] Vector<Scalar> initial() const&& { return initial(); }
  [[nodiscard]] const Vector<Scalar>& log_initial() const& { return initial_.get_log_probabilities(); }
  [[nodiscard]] Vector<Scalar> log_initial() const&& { return log_initial(); }
  /// Entry (i, j) is the probability of a transition from state i to state j. For time-varying transitions,
  /// returns the object that was passed to the constructor.
  [[nodiscard]] const auto& transition() const& {
    if constexpr (detail::VaryingTransition<Transition>) {
      return transition_;
    } else {
      return transition_.probabilities();
    }
  }
  [[nodiscard]] auto transition() const&& { return transition(); }
  [[nodiscard]] const auto& log_transition() const&
    requires(!detail::VaryingTransition<Transition>)
  {
    return transition_.log_probabilities();
  }
  [[nodiscard]] auto log_transition() const&&
    requires(!detail::VaryingTransition<Transition>)
  {
    return log_transition();
  }
  [[nodiscard]] const Transition& get_transition_policy() const& { return transition_; }
  [[nodiscard]] Transition get_transition_policy() const&& { return get_transition_policy(); }
  [[nodiscard]] const Emission& emission() const& { return emission_; }
  [[nodiscard]] Emission emission() const&& { return emission(); }
  [[nodiscard]] const Vector<Scalar>& final_weights() const& { return final_weights_.values; }
  [[nodiscard]] Vector<Scalar> final_weights() const&& { return final_weights(); }
  [[nodiscard]] const Vector<Scalar>& log_final_weights() const& { return final_weights_.logs; }
  [[nodiscard]] Vector<Scalar> log_final_weights() const&& { return log_final_weights(); }

  /// This model with another initial distribution.
  [[nodiscard]] Model with_initial(const Matrix<Scalar>& initial) const {
    return {make_initial(initial), transition_, emission_, final_weights_};
  }

  /// This model with every path's probability multiplied by the weight of its last state. The weights need
  /// not sum to one, and training does not change them.
  [[nodiscard]] Model with_final(const Matrix<Scalar>& weights) const {
    return replace_final_weights(weights, false);
  }
  [[nodiscard]] Model with_final(FromLogs, const Matrix<Scalar>& log_weights) const {
    return replace_final_weights(log_weights, true);
  }

  /// This model with `emission`, and the initial distribution and transitions that the expected counts give.
  /// A row whose counts are all zero is unchanged.
  [[nodiscard]] Model updated(const Vector<Total<Scalar>>& initial_counts,
                              const typename Transition::Counts& transition_counts, Emission emission) const {
    return {initial_.updated(initial_counts), transition_.updated(transition_counts), std::move(emission),
            final_weights_};
  }

 private:
  template <class>
  friend struct Form;

  using InitialDistribution = detail::Distributions<Vector<Scalar>>;
  struct FinalWeights {
    Vector<Scalar> values;
    Vector<Scalar> logs;
  };

  Model(InitialDistribution initial_distribution, Transition transition, Emission emission,
        FinalWeights end_weights)
      : initial_{std::move(initial_distribution)},
        transition_{std::move(transition)},
        emission_{std::move(emission)},
        final_weights_{std::move(end_weights)} {
    check_state_count("initial", initial().size());
    check_state_count("emission", emission_.states());
    if (final_weights_.values.size() > 0) return;
    final_weights_.values.setOnes(states());
    final_weights_.logs.setZero(states());
  }

  void check_state_count(const char* name, Index count) const {
    if (count == states()) return;
    detail::throw_error<InvalidModel>(name, " has ", count, " states, but transition has ", states());
  }

  static Vector<Scalar> convert_to_vector(const char* name, const Matrix<Scalar>& matrix) {
    if (matrix.rows() > 1 && matrix.cols() > 1) {
      detail::throw_error<InvalidModel>(name, " is ", matrix.rows(), " x ", matrix.cols(), ", not a vector");
    }
    return Eigen::Map<const Vector<Scalar>>{matrix.data(), matrix.size()};
  }

  static InitialDistribution make_initial(const Matrix<Scalar>& initial) {
    return {"initial", convert_to_vector("initial", initial)};
  }
  static InitialDistribution make_initial(FromLogs, const Matrix<Scalar>& log_initial) {
    return {"initial", from_logs, convert_to_vector("initial", log_initial)};
  }

  [[nodiscard]] Model replace_final_weights(const Matrix<Scalar>& weights, bool is_log_input) const {
    const Vector<Scalar> input = convert_to_vector("final", weights);
    check_state_count("final", input.size());
    FinalWeights end_weights{input, input};
    bool has_final_state = false;
    for (Index i = 0; i < states(); ++i) {
      if (is_log_input) end_weights.values(i) = std::exp(input(i));
      detail::check_weight(end_weights.values(i), input(i), "final(", i, ")");
      if (!is_log_input) end_weights.logs(i) = std::log(input(i));
      has_final_state = has_final_state || end_weights.logs(i) > -detail::infinity<Scalar>;
    }
    if (!has_final_state)
      detail::throw_error<InvalidModel>("final is 0 for every state, so no sequence could end");
    return {initial_, transition_, emission_, std::move(end_weights)};
  }

  InitialDistribution initial_;
  Transition transition_;
  Emission emission_;
  FinalWeights final_weights_;
};

template <class... Parameters>
inline constexpr bool detail::is_model<Model<Parameters...>> = true;

template <class Initial, detail::VaryingTransition T, EmissionPolicy E>
Model(Initial, T, E) -> Model<typename E::Scalar, E, T>;
template <class Initial, class Storage, EmissionPolicy E>
  requires(!detail::VaryingTransition<Storage>)
Model(Initial, Storage, E)
    -> Model<typename E::Scalar, E, detail::TransitionFor<Storage, typename E::Scalar>>;
template <class Initial, detail::VaryingTransition T, EmissionPolicy E>
Model(FromLogs, Initial, T, E) -> Model<typename E::Scalar, E, T>;
template <class Initial, class Storage, EmissionPolicy E>
  requires(!detail::VaryingTransition<Storage>)
Model(FromLogs, Initial, Storage, E)
    -> Model<typename E::Scalar, E, detail::TransitionFor<Storage, typename E::Scalar>>;

template <class Initial, class Storage, class E>
  requires(!EmissionPolicy<E>)
Model(Initial, Storage, E) -> Model<double, detail::InvalidEmissionPolicy<E>>;

/// Any `Model`.
template <class M>
concept AnyModel = detail::is_model<M>;

/// A `Model` whose transitions are the same at every step.
template <class M>
concept ConstantModel = AnyModel<M> && !detail::VaryingTransition<typename M::Transition>;

/// A `Model` whose emission can be trained.
template <class M>
concept LearnableModel = AnyModel<M> && LearnableEmission<typename M::Emission>;

}  // namespace hmmkit

#include <hmmkit/detail/platform/pop_macros.hpp>

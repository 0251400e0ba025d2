// The form of a model. Its keys are part of the file format, and never change.
#pragma once

#include <hmmkit/detail/serialization/emission_forms.hpp>
#include <hmmkit/detail/serialization/transition_forms.hpp>
#include <hmmkit/model.hpp>

namespace hmmkit {

template <class S, class E, class T>
struct Form<Model<S, E, T>> {
  using M = Model<S, E, T>;
  /// A dense transition is stored as a matrix; every other kind is an object with a "type" key.
  static constexpr bool is_dense = std::same_as<T, DenseTransition<S>>;

  static void write(const M& model, FieldWriter<S>& out) {
    out.vector("initial", model.initial());
    out.add_logs(model.log_initial());
    if constexpr (is_dense) {
      Form<T>::write(model.get_transition_policy(), out, "transition");
    } else {
      out.part("transition", model.get_transition_policy());
    }
    if ((model.log_final_weights().array() != 0).any()) {
      out.vector("final", model.final_weights());
      out.add_logs(model.log_final_weights());
    }
    out.part("emission", model.emission());
  }

  static M read(FieldReader<S>& in) {
    const auto [initial, log_initial] = detail::read_probabilities(in, "initial", 1);
    M model{typename M::InitialDistribution{"initial", initial, log_initial},
            read_transition(in),
            in.template part<E>("emission"),
            {}};
    if (!in.has("final") && !in.has("log_final")) return model;
    const auto [weights, logs] = detail::read_probabilities(in, "final", 1);
    model = model.with_final(from_logs, logs.cwiseMin(S{0}));  // validates the weights, without overflow
    model.final_weights_ = {weights, logs};
    return model;
  }

 private:
  static T read_transition(FieldReader<S>& in) {
    if constexpr (is_dense) {
      if (in.has_object("transition")) {
        in.reject_key("transition", " is an object, but the model to be loaded has a dense matrix");
      }
      return Form<T>::read(in, "transition");
    } else {
      if constexpr (HasForm<T>) {
        if (in.has("transition") && !in.has_object("transition")) {
          in.reject_key("transition", " must be an object of type \"", Form<T>::name,
                        "\", as in the model to be loaded");
        }
      }
      return in.template part<T>("transition");
    }
  }
};

namespace detail {

template <AnyModel M>
Field<typename M::Scalar> make_field_tree(const M& model) {
  Field<typename M::Scalar> object;
  FieldWriter<typename M::Scalar> out{object};
  Form<M>::write(model, out);
  return object;
}

}  // namespace detail
}  // namespace hmmkit

// Models and emissions as human-readable text.
#pragma once

#include <hmmkit/detail/serialization/model_form.hpp>
#include <hmmkit/detail/serialization/printer.hpp>
#include <ostream>

namespace hmmkit {

/// Prints several lines, with no line break after the last. Large tables are abbreviated.
template <class S, class E, class T>
std::ostream& operator<<(std::ostream& stream, const Model<S, E, T>& model) {
  const std::string title = detail::format_text("hidden Markov model with ", model.states(),
                                                model.states() == 1 ? " state" : " states");
  return stream << detail::Printer<S>{stream}.format_object(title, detail::make_field_tree(model));
}

template <EmissionPolicy E>
  requires HasForm<E>
std::ostream& operator<<(std::ostream& stream, const E& emission) {
  detail::Field<typename E::Scalar> object;
  FieldWriter<typename E::Scalar>{object}.write_object(emission);
  return stream << detail::Printer<typename E::Scalar>{stream}.format_object(std::string{Form<E>::name},
                                                                             object);
}

}  // namespace hmmkit

// A model's states and transitions as a Graphviz graph.
#pragma once

#include <hmmkit/detail/serialization/dot_writer.hpp>
#include <hmmkit/model.hpp>
#include <ostream>

namespace hmmkit {

struct DotOptions {
  std::vector<std::string> names{};  ///< One for each state, in UTF-8; the state indices if empty.
  double min_probability = 0;        ///< Less probable initial states and transitions get no edge.
};

/// Writes a graph in the DOT language, with an edge for each possible initial state and transition. If the
/// model has final weights, the states that a sequence can end in have a double border. Switched transitions
/// have an edge for each symbol, a logit shows its base, and the edges of a callable have no labels.
template <AnyModel M>
void write_dot(const M& model, std::ostream& stream, const DotOptions& options = {}) {
  if (!options.names.empty() && std::ssize(options.names) != model.states()) {
    detail::throw_error<InvalidOption>("names has ", options.names.size(), " entries, but the model has ",
                                       model.states(), " states");
  }
  if (std::isnan(options.min_probability) || options.min_probability < 0 || options.min_probability > 1) {
    detail::throw_error<InvalidOption>("min_probability is ", options.min_probability,
                                       ", but it must be from 0 to 1");
  }
  stream << detail::DotWriter<M>{model, options.min_probability}.format_graph(options.names);
}

}  // namespace hmmkit

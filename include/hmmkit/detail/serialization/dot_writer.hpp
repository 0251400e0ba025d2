// Formats a model's states and transitions in Graphviz's DOT language.
#pragma once

#include <cassert>
#include <hmmkit/detail/core/span.hpp>
#include <hmmkit/model.hpp>
#include <sstream>

namespace hmmkit::detail {

/// Escapes `text` for a quoted label, in which Graphviz interprets backslashes and HTML entities.
inline std::string escape_dot_label(const std::string& text) {
  std::string label;
  for (const char c : text) {
    if (c == '"' || c == '\\') label += '\\';
    if (c == '\n') {
      label += "\\n";
    } else if (c == '&') {
      label += "&amp;";
    } else {
      label += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
    }
  }
  return label;
}

template <AnyModel M>
class DotWriter {
  using Scalar = typename M::Scalar;

 public:
  /// Edges with a probability below `min_probability` are omitted.
  DotWriter(const M& model, double min_probability)
      : model_{model}, min_probability_{static_cast<Scalar>(min_probability)} {
    out_.imbue(std::locale::classic());
    out_.precision(label_precision);
  }

  /// `state_names` has an entry for each state, or is empty.
  std::string format_graph(Span<const std::string> state_names) {
    assert(state_names.empty() || state_names.size() == model_.states());
    out_ << "digraph hmm {\n  rankdir=LR;\n  start [shape=point];\n";
    write_nodes(state_names);
    for (Index j = 0; j < model_.states(); ++j)
      write_edge("start", j, model_.initial()(j), model_.log_initial()(j), "");
    write_transition_edges();
    out_ << "}\n";
    return out_.str();
  }

 private:
  static constexpr int label_precision = 3;                 // significant digits; keeps labels short
  static constexpr double min_rounded_to_one = 0.9995;      // at `label_precision`
  static constexpr double min_pen_width = 0.5;              // keeps an edge of probability near 0 visible
  static constexpr double pen_width_per_probability = 1.5;  // probability 1 gets twice the default width

  void write_probability(Scalar value, Scalar log_value) {
    if (value == 0) {
      out_ << "exp(" << log_value << ')';
    } else if (value < 1 && value >= static_cast<Scalar>(min_rounded_to_one)) {
      out_ << "1 - " << 1 - value;
    } else {
      out_ << value;
    }
  }

  void write_nodes(Span<const std::string> state_names) {
    const bool has_final_weights = (model_.log_final_weights().array() != 0).any();
    for (Index j = 0; j < model_.states(); ++j) {
      out_ << "  " << j << " [label=\""
           << (state_names.empty() ? std::to_string(j) : escape_dot_label(state_names[j]));
      const Scalar log_weight = model_.log_final_weights()(j);
      if (std::isfinite(log_weight) && log_weight != 0) {
        out_ << "\\nfinal ";
        write_probability(model_.final_weights()(j), log_weight);
      }
      out_ << (has_final_weights && std::isfinite(log_weight) ? "\", peripheries=2];\n" : "\"];\n");
    }
  }

  void write_edge(const auto& from, Index to, Scalar value, Scalar log_value, const std::string& prefix) {
    if (std::isinf(log_value) || value < min_probability_) return;
    out_ << "  " << from << " -> " << to << " [label=\"" << prefix;
    write_probability(value, log_value);
    out_ << "\", penwidth=" << min_pen_width + pen_width_per_probability * static_cast<double>(value)
         << "];\n";
  }

  void write_matrix_edges(const auto& matrix, const std::string& prefix) {
    for (Index from = 0; from < model_.states(); ++from) {
      matrix.for_each_row_entry(from, [&, this](Index to, Scalar value, Scalar log_value) {
        this->write_edge(from, to, value, log_value, prefix);
      });
    }
  }

  void write_transition_edges() {
    const auto& transition = model_.get_transition_policy();
    if constexpr (ConstantModel<M>) {
      write_matrix_edges(transition, "");
    } else if constexpr (requires { transition.get_matrices(); }) {
      for (Index k = 0; k < transition.symbols(); ++k)
        write_matrix_edges(Span{transition.get_matrices()}[k], std::to_string(k) + ": ");
    } else if constexpr (requires { transition.get_base_policy(); }) {
      write_matrix_edges(transition.get_base_policy(), "");
    } else {
      transition.get_pattern().for_each_arc(
          [&](Index from, Index to, Index /*arc_index*/) { out_ << "  " << from << " -> " << to << ";\n"; });
    }
  }

  const M& model_;
  Scalar min_probability_;
  std::ostringstream out_;
};

}  // namespace hmmkit::detail

// Pushes lattices through streams, for each transition and scalar type.
#pragma once

#include <hmmkit/hmmkit.hpp>

#include <algorithm>
#include <cstddef>
#include <span>
#include <type_traits>
#include <vector>

#include "support/catch.hpp"
#include "support/lattice_models.hpp"

namespace lattice_streams {

using namespace support;
using Dense = hmmkit::DenseTransition<double>;

/// Pushes `lattice` to `stream` in blocks of `block_size` steps, and passes each result to `consume(result,
/// steps so far)`. A `block_size` of 0 pushes single steps.
template <class Stream, class Consumer>
void push_lattice(Stream& stream, const Lattice& lattice, Index block_size, const Consumer& consume) {
  const auto scores = cast_scores<typename Stream::Scalar>(lattice);
  const std::vector<int> inputs = make_step_indices(lattice);
  constexpr bool constant = hmmkit::ConstantModel<std::remove_cvref_t<decltype(stream.model())>>;
  for (Index first = 0; first < lattice.steps(); first += std::max<Index>(block_size, 1)) {
    const Index count = std::min(block_size, lattice.steps() - first);
    if constexpr (constant) {
      if (block_size == 0) consume(stream.push(scores.row(first)), first + 1);
      if (block_size > 0) consume(stream.push_block(scores.middleRows(first, count)), first + count);
    } else {
      const std::span block_inputs{inputs.data() + first, static_cast<std::size_t>(count)};
      if (block_size == 0) consume(stream.push(scores.row(first), inputs.data()[first]), first + 1);
      if (block_size > 0)
        consume(stream.push_block(hmmkit::with_inputs(scores.middleRows(first, count), block_inputs)),
                first + count);
    }
  }
}

/// Calls `check(model, lattice, tolerance)` for each kind of transition and scalar, on tiny and longer
/// lattices.
template <class Check>
void for_each_model(const Check& check) {
  const auto constant = [&](const Lattice& lattice) {
    check(make_constant_model<Dense>(lattice), lattice, 1e-10L);
    check(make_constant_model<hmmkit::SparseTransition<double>>(lattice), lattice, 1e-10L);
    check(make_constant_model<hmmkit::DenseTransition<float>>(lattice), lattice, 2e-3L);
  };
  const auto varying = [&](const Lattice& lattice) {
    check(make_switched_lattice_model<Dense>(lattice), lattice, 1e-10L);
  };
  for_each_tiny_lattice(false, constant);
  for_each_tiny_lattice(true, varying);
  Generator generator{11};
  for (const Pattern pattern : patterns) {
    for (const Real spread : {2.0L, 300.0L}) {
      CAPTURE(static_cast<int>(pattern), spread);
      constant(draw_lattice(generator, 3 + static_cast<int>(pattern), 90, pattern, false, spread));
      varying(draw_lattice(generator, 3, 90, pattern, true, spread));
    }
  }
}

}  // namespace lattice_streams

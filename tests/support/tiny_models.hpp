// Models that are small enough to enumerate every path.
#pragma once

#include <hmmkit/hmmkit.hpp>

#include <vector>

#include "lattice_models.hpp"

namespace tiny_models {

using namespace support;
using Dense = hmmkit::DenseTransition<double>;
using Sparse = hmmkit::SparseTransition<double>;

/// Calls `check(model, data, lattice, tolerance)` for each kind of transition and scalar.
template <class Check>
void for_each_tiny_model(const Check& check) {
  for_each_tiny_lattice(false, [&](const Lattice& lattice) {
    check(make_constant_model<Dense>(lattice), cast_scores<double>(lattice), lattice, 1e-11L);
    check(make_constant_model<Sparse>(lattice), cast_scores<double>(lattice), lattice, 1e-11L);
    check(make_constant_model<hmmkit::DenseTransition<float>>(lattice), cast_scores<float>(lattice), lattice,
          2e-3L);
  });
  for_each_tiny_lattice(true, [&](const Lattice& lattice) {
    const std::vector<int> inputs = make_step_indices(lattice);
    check(make_switched_lattice_model<Dense>(lattice),
          hmmkit::with_inputs(cast_scores<double>(lattice), inputs), lattice, 1e-11L);
  });
}

}  // namespace tiny_models

// Generates symbol sequences with known regimes.
#pragma once

#include <hmmkit/hmmkit.hpp>

#include "regimes.hpp"

namespace symbol_data {

using namespace support;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// State 0 mostly emits the outer two of `symbols`, and state 1 the inner two.
inline MatrixXd generate_symbols(int seed, const VectorXd& symbols) {
  RegimeGenerator random{seed};
  return RegimeGenerator::generate_data(random.draw_path(750, 2), 1, [&](int state, Index, Index) {
    const bool is_inner = random.draw_uniform() < (state == 1 ? 0.92 : 0.08);
    return symbols(is_inner ? 1 + random.draw_index(2) : 3 * random.draw_index(2));
  });
}

}  // namespace symbol_data

// Checks a model against the reference under several kernel tunings.
#pragma once

#include <cstddef>
#include <vector>

#include "agreement.hpp"
#include "any_model.hpp"
#include "catch.hpp"
#include "problem.hpp"
#include "reference.hpp"
#include "tunings.hpp"

namespace tuning_checks {

using namespace support;

constexpr Index max_state_count = 70;

template <class Items>
auto get_cyclic_item(const Items& items, Index position) {
  return items.at(static_cast<std::size_t>(position) % items.size());
}

template <class Scalar>
void check_tunings(const Reference& reference, Storage storage, const std::vector<Tuning>& tunings,
                   const Tolerance& tolerance = get_rounding_tolerance<Scalar>()) {
  CAPTURE(sizeof(Scalar), storage);
  const auto model = make_model<Scalar>(reference.parameters, storage);
  for (const Tuning& tuning : tunings) {
    INFO(format_tuning(tuning));
    model->set_tuning(tuning);
    check_inference(*model, reference, tolerance);
    check_tables(*model, reference, tolerance);
  }
}

}  // namespace tuning_checks

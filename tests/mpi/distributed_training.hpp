// Helpers for MPI tests. Every rank has the full data, so it can compare distributed with serial training.
#pragma once

#include <hmmkit/hmmkit.hpp>
#include <hmmkit/mpi.hpp>

#include "fixtures/models.hpp"
#include "support/catch.hpp"

namespace distributed_training {

using namespace hmmkit;
using fixtures::Table;

/// Initialises MPI on first use and finalises it at program exit.
struct World {
  int rank = 0;
  int size = 0;

  World() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
  }
  ~World() { MPI_Finalize(); }

  [[nodiscard]] bool is_last_rank() const { return rank == size - 1; }
};

inline const World& get_world() {
  static const World instance;
  return instance;
}

/// This rank's contiguous partition of `full_data`. The rank `idle_rank` gets an empty partition.
template <class T>
std::vector<T> get_local_partition(const std::vector<T>& full_data, int idle_rank = -1) {
  const bool has_idle_rank = idle_rank >= 0 && idle_rank < get_world().size && get_world().size > 1;
  if (has_idle_rank && get_world().rank == idle_rank) return {};
  const Index active_rank_count = get_world().size - (has_idle_rank ? 1 : 0);
  const Index partition_index = get_world().rank - (has_idle_rank && get_world().rank > idle_rank ? 1 : 0);
  return {full_data.begin() + partition_index * std::ssize(full_data) / active_rank_count,
          full_data.begin() + (partition_index + 1) * std::ssize(full_data) / active_rank_count};
}

/// Nine sequences of different lengths, with more steps than the subsample of `prior.emission`.
template <class M>
std::vector<Table> sample_sequences(const M& model) {
  std::mt19937_64 random{1};
  std::vector<Table> full_data(9);
  for (Index s = 0; s < 9; ++s)
    full_data.data()[s] = sample(model, 50 + 60 * s, random).observations.template cast<double>();
  return full_data;
}

template <class Scalar>
void flatten_field(const detail::Field<Scalar>& field, std::vector<double>& numbers) {
  if (!field.is_log) numbers.insert(numbers.end(), field.numbers.begin(), field.numbers.end());
  for (const auto& child : field.children) flatten_field(child, numbers);
}

/// The model's parameters, then the history.
template <class M>
std::vector<double> flatten_fit(const Fit<M>& fit) {
  std::vector<double> numbers;
  flatten_field(detail::make_field_tree(fit.model), numbers);
  numbers.insert(numbers.end(), fit.history.begin(), fit.history.end());
  return numbers;
}

/// Checks that `distributed_fit` equals `serial_fit` within `tolerance`, and is bitwise identical on all
/// ranks.
template <class M>
void check_fits_match(const Fit<M>& distributed_fit, const Fit<M>& serial_fit, double tolerance = 1e-9) {
  CHECK(distributed_fit.iterations == serial_fit.iterations);
  CHECK(distributed_fit.stop == serial_fit.stop);
  CHECK((distributed_fit.sound == serial_fit.sound && distributed_fit.flaws == serial_fit.flaws));
  CHECK((distributed_fit.steps == serial_fit.steps &&
         distributed_fit.free_parameters == serial_fit.free_parameters));
  const std::vector<double> actual = flatten_fit(distributed_fit);
  const std::vector<double> expected = flatten_fit(serial_fit);
  CHECK(actual.size() == expected.size());
  for (std::size_t k = 0; k < std::min(actual.size(), expected.size()); ++k) {
    INFO("value " << k << ": expected " << expected[k] << ", error " << actual[k] - expected[k]);
    CHECK((actual[k] == expected[k] ||
           std::abs(actual[k] - expected[k]) <= tolerance * (1 + std::abs(expected[k]))));
  }
  std::vector<double> root_values = actual;
  MPI_Bcast(root_values.data(), static_cast<int>(root_values.size()), MPI_DOUBLE, 0, MPI_COMM_WORLD);
  CHECK(actual == root_values);
}

}  // namespace distributed_training

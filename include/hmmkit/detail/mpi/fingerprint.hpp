// Hashes of a model and of training options, for checking that all ranks have the same ones.
#pragma once

#include <bit>
#include <cstdint>
#include <hmmkit/detail/mpi/packing.hpp>
#include <hmmkit/training/options.hpp>

namespace hmmkit::detail {

/// Hashes values, not bytes, because a `long double` has padding.
struct HashArchive {
  std::uint64_t hash = 0;

  void add_number(auto number) {
    constexpr std::uint64_t multiplier = 0x9E3779B97F4A7C15;  // 2^64 / golden ratio, which mixes bits well
    hash = (hash ^ std::bit_cast<std::uint64_t>(static_cast<double>(number))) * multiplier + 1;
    hash ^= hash >> 32;
  }
  void add_container(const auto& container) { visit_container(container, *this); }
  void visit_data(const auto* first, std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) add_number(first[i]);
  }
  void visit_size(const auto& container) { add_number(container.size()); }
};

/// Omits the parameters of a policy that has no `Form`.
template <AnyModel M>
std::uint64_t compute_fingerprint(const M& model) {
  Field<typename M::Scalar> root = make_field_tree(model);
  HashArchive archive;
  visit_field_tree(root, archive);
  return archive.hash;
}

/// Covers the options that must be equal on all ranks.
inline std::uint64_t compute_fingerprint(const BaumWelchOptions& options) {
  const Prior& prior = options.prior;
  HashArchive archive;
  archive.add_number(options.stationary);
  archive.add_number(options.max_iterations);
  archive.add_container(std::array{options.smoothing, options.tolerance, prior.initial, prior.transition,
                                   prior.stay, prior.emission});
  archive.add_container(prior.initial_counts);
  archive.add_container(prior.transition_counts);
  archive.add_container(prior.observations.values);
  archive.add_container(prior.observations.weights);
  for (const std::vector<Index>& group : options.tied) archive.add_container(group);
  for (const Frozen& frozen : options.frozen) {
    archive.add_container(frozen.group);
    archive.add_container(frozen.states);
  }
  return archive.hash;
}

}  // namespace hmmkit::detail

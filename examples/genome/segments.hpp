// Splits records at their gaps, and turns the decoded paths of the contigs into segments.
#pragma once

#include <hmmkit/inference/runs.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "fasta.hpp"

namespace genome {

/// The two states of the model, by their fitted share of G and C.
struct States {
  std::array<double, 2> gc_share;

  bool is_gc_rich(int state) const { return state == (gc_share[1] >= gc_share[0] ? 1 : 0); }
  double share(int state) const { return gc_share[static_cast<std::size_t>(state)]; }
  std::string_view name(int state) const { return is_gc_rich(state) ? "GC-rich" : "AT-rich"; }
};

using Bases = std::span<const std::uint8_t>;

struct Composition {
  std::int64_t known = 0;
  std::int64_t gc = 0;

  explicit Composition(Bases bases) {
    for (const std::uint8_t base : bases) {
      known += base != unknown ? 1 : 0;
      gc += base == g || base == c ? 1 : 0;
    }
  }

  /// Needs a known base.
  double gc_share() const { return static_cast<double>(gc) / static_cast<double>(known); }
};

/// A non-empty part of one record: a gap, or a contig between gaps. It is a view of the `Genome`.
struct Region {
  std::size_t record;
  std::size_t offset;  ///< of `bases` in the record
  Bases bases;
  bool is_gap;
};

/// Partitions every record, in order. A gap is a maximal run of unknown bases that has at least
/// `min_gap_length` bases or is a whole record. Shorter runs stay in their contig as missing values.
inline std::vector<Region> split_at_gaps(const Genome& genome, std::size_t min_gap_length) {
  std::vector<Region> regions;
  Bases remaining = genome.bases;
  for (std::size_t record = 0; record < genome.lengths.size(); ++record) {
    const Bases bases = remaining.first(static_cast<std::size_t>(genome.lengths[record]));
    remaining = remaining.subspan(bases.size());
    const auto add_region = [&](std::size_t begin, std::size_t end, bool is_gap) {
      if (begin < end) regions.push_back({record, begin, bases.subspan(begin, end - begin), is_gap});
    };
    std::size_t contig_begin = 0;
    for (std::size_t begin = 0, end = 0; begin < bases.size(); begin = ++end) {
      while (end < bases.size() && bases[end] == unknown) ++end;
      if (end - begin >= std::min(min_gap_length, bases.size())) {
        add_region(contig_begin, begin, false);
        add_region(begin, end, true);
        contig_begin = end;
      }
    }
    add_region(contig_begin, bases.size(), false);
  }
  return regions;
}

/// The sequences to train on and to decode. As missing values, gaps would be assigned a state and would add
/// to the transition counts.
inline std::vector<Bases> get_contigs(const std::vector<Region>& regions) {
  std::vector<Bases> contigs;
  for (const Region& region : regions) {
    if (!region.is_gap) contigs.push_back(region.bases);
  }
  return contigs;
}

/// A run of one state, or a gap.
struct Segment {
  std::size_t record;
  std::size_t offset;  ///< of `bases` in the record
  Bases bases;
  std::optional<int> state;  ///< empty if no base is known
};

/// `path` has a state for each base of the contigs. The segments partition the regions, in order.
inline std::vector<Segment> find_segments(const std::vector<Region>& regions, std::span<const int> path) {
  std::vector<Segment> segments;
  for (const auto& [record, offset, bases, is_gap] : regions) {
    if (is_gap) {
      segments.push_back({record, offset, bases, std::nullopt});
      continue;
    }
    for (const hmmkit::Run& run : hmmkit::runs(path.first(bases.size()))) {
      const auto begin = static_cast<std::size_t>(run.begin);
      const Bases run_bases = bases.subspan(begin, static_cast<std::size_t>(run.length()));
      const bool has_known_base = Composition(run_bases).known > 0;
      segments.push_back(
          {record, offset + begin, run_bases, has_known_base ? std::optional{run.state} : std::nullopt});
    }
    path = path.subspan(bases.size());
  }
  return segments;
}

}  // namespace genome

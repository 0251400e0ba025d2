// The gzip decoder and the FASTA parser give the same result for any chunk size, and the regions between gaps
// partition the genome.
#include "genome/fasta.hpp"

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <optional>
#include <stdexcept>
#include <string_view>
#include <tuple>
#include <utility>

#include "genome/gzip.hpp"
#include "genome/segments.hpp"
#include "readers.hpp"

namespace {

/// Empty if the input is rejected. The messages are not compared: in a corrupt member, the chunk size decides
/// whether the decoder or the parser fails first.
std::optional<genome::Genome> read_in_chunks(std::string_view input, std::size_t chunk_size) {
  try {
    genome::GzipDecoder decoder;
    genome::FastaParser parser;
    for (std::size_t offset = 0; offset < input.size(); offset += chunk_size) {
      decoder.decode(input.substr(offset, chunk_size), [&](std::string_view text) { parser.parse(text); });
    }
    decoder.require_complete();
    return std::move(parser).finish();
  } catch (const std::runtime_error& error) {
    fuzz::require(*error.what() != '\0');
    return std::nullopt;
  }
}

void check_regions(const genome::Genome& dna) {
  const std::uint8_t* expected_begin = dna.bases.data();
  for (const genome::Region& region : genome::split_at_gaps(dna, 3)) {
    fuzz::require(!region.bases.empty() && region.bases.data() == expected_begin);
    fuzz::require(region.is_gap == (genome::Composition(region.bases).known == 0));
    expected_begin += region.bases.size();
  }
  fuzz::require(expected_begin == dna.bases.data() + dna.bases.size());
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view input{reinterpret_cast<const char*>(data), size};
  const auto single_chunk = read_in_chunks(input, size);
  const auto bytewise = read_in_chunks(input, 1);
  fuzz::require(single_chunk.has_value() == bytewise.has_value());
  if (!single_chunk || !bytewise) return 0;
  fuzz::require(std::tie(single_chunk->names, single_chunk->lengths, single_chunk->bases) ==
                std::tie(bytewise->names, bytewise->lengths, bytewise->bases));
  fuzz::require(single_chunk->names.size() == single_chunk->lengths.size());
  fuzz::require(std::reduce(single_chunk->lengths.begin(), single_chunk->lengths.end()) ==
                std::ssize(single_chunk->bases));
  check_regions(*single_chunk);
  return 0;
}

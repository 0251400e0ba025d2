// The thresholds by which the kernel divides its work and selects its methods. They affect speed, memory and
// rounding only.
//
// Beside a value are the benchmark rows, from bench/peers/*.toml, whose time changes by over 6% if it is
// multiplied or divided by 4, on AVX2. Tune it on those. A value with none is a memory limit, or did not
// matter on the rows tried.
#pragma once

#include <hmmkit/core/types.hpp>

namespace hmmkit::detail::heuristics {

inline constexpr Index kilobyte = Index{1} << 10;
inline constexpr Index megabyte = Index{1} << 20;

// Operator forms.

/// Arcs are faster than a dense product if at most 1 in this many transitions is possible.
inline constexpr Index min_arc_sparsity = 3;  // denormal32 score
/// The same for a single chain, whose dense product has a state in each lane.
inline constexpr Index min_single_chain_arc_sparsity = 10;  // periodic32 viterbi
static_assert(min_single_chain_arc_sparsity >= min_arc_sparsity, "a dense operator needs its dense weights");
/// Extended-range steps gain less from a dense product, and use arcs up to this many per state.
inline constexpr Index max_extended_arcs_per_state = 2;  // denormal8 score
/// The cost of a pack along a diagonal, in single arcs.
inline constexpr Index diagonal_pack_cost = 2;  // periodic32 score
/// The largest number of stored diagonal entries per arc, which bounds their memory.
inline constexpr Index max_diagonal_entries_per_arc = 4;  // onward8 score

// Windows.

/// A window has at least this many rows and packs, to amortize its fixed costs, unless its tables are large.
inline constexpr Index min_window_rows = 256;  // dna2 and cat64 posterior
inline constexpr Index min_window_packs = 32;  // dna2 and text4 posterior
/// Rows of up to this size get windows of double length.
inline constexpr Index max_short_row_bytes = 40;  // dna2 score
/// The limits on a window's scores and observations. A sparse step does less arithmetic per byte.
inline constexpr Index max_window_bytes = megabyte;               // text4 posterior
inline constexpr Index max_sparse_window_bytes = 256 * kilobyte;  // band256 score and posterior
/// The backward pass recomputes cheap scores if those of a group would exceed this size.
inline constexpr Index max_stored_score_bytes = 256 * kilobyte;

// Groups.

/// Chunks are sorted by length in batches of this many, which keeps reads and writes local.
inline constexpr Index sort_batch_size = 2048;
/// The fraction of busy lanes, in eighths, from which a group is faster than its chunks run one at a time.
inline constexpr Index min_busy_eighths = 3;  // text4 score
/// The same where a single chain is vectorized too: from this many states, with a matrix that stays in cache.
inline constexpr Index min_busy_eighths_for_many_states = 6;  // band256 score
inline constexpr Index min_vectorized_chain_states = 32;
inline constexpr Index max_cached_matrix_bytes = 256 * kilobyte;
/// A group whose tables would be larger runs one chain at a time. A memory limit.
inline constexpr Index max_group_bytes = 256 * megabyte;

// Tasks.

/// A task must take longer than waking a thread, and than clearing and merging each of its results.
inline constexpr Index task_overhead_cycles = 50'000;
inline constexpr Index cycles_per_task_result = 40;  // tags17 em, on two threads
/// Memory limits on the number of tasks, and on the results of all of them.
inline constexpr Index max_task_count = 64;
inline constexpr Index max_total_task_results = 4 * megabyte;

// Chunking.

/// Shorter sequences are not worth measuring how quickly the chain forgets its start.
inline constexpr Index min_chunked_length = 512;
/// Memory limits on the tables of whole sequences, and on those of a group of chunks.
inline constexpr Index max_unchunked_bytes = 64 * megabyte;
inline constexpr Index max_chunk_group_bytes = 32 * megabyte;
/// The preferred size of a group's tables. To amortize a long warm-up they may grow to the second size.
inline constexpr Index cached_group_bytes = megabyte;         // dna2 viterbi
inline constexpr Index amortized_group_bytes = 3 * megabyte;  // dna8 posterior
/// The range of a chunk's length, in warm-ups, within which `amortized_group_bytes` applies.
inline constexpr Index min_chunk_overlaps = 6;   // cat64 posterior
inline constexpr Index max_chunk_overlaps = 16;  // dna8 score
/// The preferred number of groups: at least the first, and the second for a job that stores no tables.
inline constexpr Index min_group_count = 8;     // dna8 posterior
inline constexpr Index score_group_count = 64;  // dna2 score
/// Measuring may cost 1 in this many of a pass's steps: the first if lanes would be idle, else the second.
inline constexpr Index idle_probe_divisor = 4;  // blocks8 score, dna8 viterbi
inline constexpr Index busy_probe_divisor = 32;
/// The steps in each round of that measurement, and the divisor by which they grow with its length.
inline constexpr Index probe_round_steps = 8;
/// A warm-up is a percentage of the measured length, plus some steps. The percentage is higher where a wrong
/// guess reruns a whole task, and highest for best paths, whose time to merge varies most.
inline constexpr Index overlap_percent = 140;           // dna2 score
inline constexpr Index pooled_overlap_percent = 160;    // dna2 em
inline constexpr Index max_plus_overlap_percent = 200;  // cat64 viterbi
inline constexpr Index overlap_margin_steps = 24;       // dna8 viterbi

// Viterbi's traceback.

/// The cost of a mispredicted branch, in states searched. It decides when to search with no branch.
inline constexpr Index misprediction_cost = 32;  // dna2 viterbi
/// A shorter window is too small a sample of the rate at which paths switch states.
inline constexpr Index min_switch_rate_steps = 8;

}  // namespace hmmkit::detail::heuristics

// Workload loading and timing shared by the C++ drivers.
//
// A peer is constructed from a Workload, untimed, and has
//   double score(), viterbi(), posterior(): one pass over all sequences; returns the summed score
//   double em(): em_iterations iterations; returns the seconds they took
#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <limits>
#include <nlohmann/json.hpp>
#include <numeric>
#include <stdexcept>
#include <string>
#include <vector>

namespace bench {

using std::size_t;
using Doubles = std::vector<double>;

constexpr int em_iterations = 3;
constexpr int min_repeats = 3;
constexpr double min_seconds = 0.3;
constexpr double infinity = std::numeric_limits<double>::infinity();

enum class Emission { discrete, diagonal, full };

// Matrices are row-major, one row per state.
struct Model {
  Emission emission = Emission::discrete;
  size_t states = 0;
  size_t size = 0;  // symbols, or dimensions
  Doubles initial, transition;
  Doubles probabilities;  // discrete
  Doubles means;          // Gaussian
  Doubles covariances;    // states x size if diagonal, states x size x size if full
};

struct Sequence {
  size_t start, length;
};

struct Workload {
  Model model;
  std::vector<Sequence> sequences;
  std::vector<std::int32_t> symbols;  // discrete
  Doubles values;                     // Gaussian, time-major

  size_t steps() const { return sequences.back().start + sequences.back().length; }

  size_t longest() const { return std::ranges::max(sequences, {}, &Sequence::length).length; }

  Workload prefix(size_t steps) const {
    Workload cut = *this;
    std::erase_if(cut.sequences, [&](Sequence s) { return s.start >= steps; });
    // Only a first sequence is ever cut short.
    cut.sequences[0].length = std::min(cut.sequences[0].length, steps);
    return cut;
  }
};

template <class T>
std::vector<T> read_raw(const std::filesystem::path& path) {
  std::vector<T> items(std::filesystem::file_size(path) / sizeof(T));
  std::ifstream(path, std::ios::binary)
      .read(reinterpret_cast<char*>(items.data()), static_cast<std::streamsize>(items.size() * sizeof(T)));
  return items;
}

inline void flatten(const nlohmann::json& nested, Doubles& out) {
  if (nested.is_number()) return out.push_back(nested);
  for (const auto& item : nested) flatten(item, out);
}

inline Workload load(const std::filesystem::path& directory) {
  const auto json = nlohmann::json::parse(std::ifstream(directory / "model.json"));
  const auto& emission = json.at("emission");
  Workload w;
  Model& m = w.model;
  flatten(json.at("initial"), m.initial);
  flatten(json.at("transition"), m.transition);
  m.states = m.initial.size();
  if (emission.at("type") == "discrete") {
    flatten(emission.at("probabilities"), m.probabilities);
    m.size = m.probabilities.size() / m.states;
    w.symbols = read_raw<std::int32_t>(directory / "observations.i32");
  } else {
    const bool full = emission.at("covariance_type") == "full";
    m.emission = full ? Emission::full : Emission::diagonal;
    flatten(emission.at("means"), m.means);
    flatten(emission.at(full ? "covariances" : "variances"), m.covariances);
    m.size = m.means.size() / m.states;
    w.values = read_raw<double>(directory / "observations.f64");
  }
  size_t start = 0;
  for (const size_t length : read_raw<std::uint64_t>(directory / "lengths.i64")) {
    w.sequences.push_back({start, length});
    start += length;
  }
  return w;
}

inline double now() {
  const auto time = std::chrono::steady_clock::now().time_since_epoch();
  return std::chrono::duration<double>(time).count();
}

// Stops the optimiser from dropping or hoisting work whose results nobody reads.
template <class T>
void keep(T& object) {
  asm volatile("" : : "g"(&object) : "memory");
}

// Calls to time together, to hide the cost of reading the clock.
inline int batch_size(size_t steps) { return steps < 100 ? 100 : 1; }

struct Timing {
  double seconds = infinity;  // of one pass over the data
  double log_likelihood = 0;
};

// The best of at least `repeats` runs that together take at least `duration` seconds.
template <class Peer>
Timing best_of(const Workload& w, const std::string& operation, int repeats, double duration) {
  Timing best;
  const double deadline = now() + duration;
  if (operation == "em") {
    for (int i = 0; i < repeats || now() < deadline; ++i) {
      Peer peer(w);
      best.seconds = std::min(best.seconds, peer.em() / em_iterations);
      if (i == 0) best.log_likelihood = peer.score();
    }
    return best;
  }
  Peer peer(w);
  const auto call = operation == "score"     ? &Peer::score
                    : operation == "viterbi" ? &Peer::viterbi
                                             : &Peer::posterior;
  const int batch = batch_size(w.steps());
  for (int i = 0; i < repeats || now() < deadline; ++i) {
    const double start = now();
    for (int k = 0; k < batch; ++k) {
      best.log_likelihood = (peer.*call)();
      keep(peer);
    }
    best.seconds = std::min(best.seconds, (now() - start) / batch);
  }
  return best;
}

// All steps if a repeat fits in `limit` seconds, judged by a probe; else half of what would fit.
// EM degenerates on so little data, so an iteration is judged as two posterior passes.
template <class Peer>
size_t affordable_steps(const Workload& w, const std::string& operation, double limit) {
  const Workload probe = w.prefix(std::max<size_t>(w.steps() / 50, 200));
  const bool em = operation == "em";
  const double seconds =
      (em ? 2 * em_iterations : 1) * best_of<Peer>(probe, em ? "posterior" : operation, 1, 0.02).seconds;
  const auto fitting = static_cast<size_t>(static_cast<double>(probe.steps()) * limit / seconds);
  return fitting >= w.steps() ? w.steps() : std::max(fitting / 2, probe.steps());
}

// Prints "result,OPERATION,NS_PER_STEP,LOG_LIKELIHOOD" per operation; the last field is empty if
// only a prefix was timed. Returns the exit status.
template <class Peer>
int report(const Workload& w, double limit) {
  int status = 0;
  for (const char* operation : {"score", "viterbi", "posterior", "em"}) {
    try {
      const Workload timed = w.prefix(affordable_steps<Peer>(w, operation, limit));
      const Timing best = best_of<Peer>(timed, operation, min_repeats, min_seconds);
      if (!std::isfinite(best.log_likelihood)) throw std::runtime_error("result not finite");
      std::printf("result,%s,%.2f,", operation, 1e9 * best.seconds / static_cast<double>(timed.steps()));
      if (timed.steps() == w.steps()) std::printf("%.15g", best.log_likelihood);
      std::printf("\n");
      std::fflush(stdout);
    } catch (const std::exception& error) {
      std::fprintf(stderr, "%s failed: %s\n", operation, error.what());
      status = 1;
    }
  }
  return status;
}

// A driver's main function, given its peer type for each kind of emission.
template <class Discrete, class Diagonal, class Full>
int run(int argc, char** argv) try {
  if (argc != 3) {
    std::fprintf(stderr, "usage: %s WORKLOAD_DIR LIMIT_SECONDS\n", argv[0]);
    return 2;
  }
  const Workload w = load(argv[1]);
  const double limit = std::stod(argv[2]);
  if (w.model.emission == Emission::discrete) return report<Discrete>(w, limit);
  if (w.model.emission == Emission::diagonal) return report<Diagonal>(w, limit);
  return report<Full>(w, limit);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}

}  // namespace bench

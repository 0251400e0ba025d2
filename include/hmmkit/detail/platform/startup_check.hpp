// Stops, before `main`, a program whose flags would give wrong results and cannot be detected at compile
// time.
#pragma once

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <hmmkit/core/instruction_set.hpp>
#include <limits>

namespace hmmkit::detail {

/// What determines the layout of the kernel's tables, and how Eigen allocates and frees memory.
struct VectorConfiguration {
  std::string_view instructions;
  int alignment_bytes;
};

// Everything declared static here is compiled with the flags of each file, and never merged by the linker.
static constexpr VectorConfiguration file_configuration{instruction_set(), EIGEN_DEFAULT_ALIGN_BYTES};

/// The linker keeps one file's copy of this template, as it does of every other in hmmkit and Eigen.
template <class Configuration>
Configuration get_linked_configuration() {
  constexpr Configuration configuration = file_configuration;
  return configuration;
}

/// The part of -ffast-math that changes this file's arithmetic, or null. Volatile operands prevent constant
/// folding.
static inline const char* find_unsafe_math_flag() {
  const auto load_volatile = [](double value) {
    const volatile double operand = value;
    return double{operand};
  };
  const double one = load_volatile(1);
  const double large = load_volatile(0x1p60);
  if ((one + large) - large == one) return "-fassociative-math or -funsafe-math-optimizations";
  if (load_volatile(5) / 3 != load_volatile(5) / load_volatile(3)) return "-freciprocal-math";
  if (!std::isnan(load_volatile(std::numeric_limits<double>::quiet_NaN()))) return "-fno-honor-nans";
  if (!std::isinf(load_volatile(std::numeric_limits<double>::infinity()))) return "-fno-honor-infinities";
  return nullptr;
}

/// Exits with a message on standard error. An exception at the first call would come too late: with mixed
/// instruction sets, freeing the matrices of a model's arguments already corrupts the heap.
static inline bool check_build_flags() noexcept {
  if (const char* const flag = find_unsafe_math_flag()) {
    std::fprintf(stderr, "hmmkit needs infinities, NaN and exact rounding: compile without %s\n", flag);
    std::_Exit(EXIT_FAILURE);
  }
  // The volatile pointer prevents inlining this file's copy.
  VectorConfiguration (*const volatile get_linked)() = get_linked_configuration<VectorConfiguration>;
  const VectorConfiguration linked = get_linked();
  if (linked.instructions != file_configuration.instructions ||
      linked.alignment_bytes != file_configuration.alignment_bytes) {
    std::fputs(
        "hmmkit: compile every file with the same -march, -mavx or /arch flags and Eigen macros. "
        "This program mixes instruction sets:\n",
        stderr);
    for (const auto& [instructions, alignment_bytes] : {linked, file_configuration}) {
      std::fprintf(stderr, "  %.*s, with Eigen's alignment at %d bytes\n",
                   static_cast<int>(instructions.size()), instructions.data(), alignment_bytes);
    }
    std::_Exit(EXIT_FAILURE);
  }
  return true;
}

[[maybe_unused]] static const bool has_valid_build_flags = check_build_flags();

}  // namespace hmmkit::detail

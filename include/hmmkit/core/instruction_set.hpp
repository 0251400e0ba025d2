// The vector instructions that the compiler's flags select.
#pragma once

#include <Eigen/Core>
#include <string_view>

namespace hmmkit {

/// The vector instructions that this translation unit was compiled for.
constexpr std::string_view instruction_set() {
#if defined(EIGEN_VECTORIZE_AVX512)
  return "AVX-512";
#elif defined(EIGEN_VECTORIZE_AVX2) && defined(EIGEN_VECTORIZE_FMA)
  return "AVX2 + FMA";
#elif defined(EIGEN_VECTORIZE_AVX)
  return "AVX";
#elif defined(EIGEN_VECTORIZE_SSE2)
  return "SSE2";
#elif defined(EIGEN_VECTORIZE_NEON)
  return "NEON";
#elif defined(EIGEN_VECTORIZE)
  return "other";
#else
  return "none";
#endif
}

}  // namespace hmmkit

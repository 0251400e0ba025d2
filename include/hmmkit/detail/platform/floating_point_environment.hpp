// The rounding direction and the flushing of denormals, which are per-thread state.
#pragma once

#include <cfenv>

// MinGW's fesetenv leaves the SSE control register as it is.
#if defined(__MINGW32__) && defined(__SSE__)
#include <xmmintrin.h>
#define HMMKIT_COPY_SSE_CONTROL
#endif

namespace hmmkit::detail {

/// A copy of the constructing thread's environment.
class FloatingPointEnvironment {
 public:
  FloatingPointEnvironment() { std::fegetenv(&environment_); }

  void install() const {
    std::fesetenv(&environment_);
#ifdef HMMKIT_COPY_SSE_CONTROL
    _mm_setcsr(sse_control_);
#endif
  }

  /// Rounding to nearest, with denormals.
  static void install_default() {
    std::fesetenv(FE_DFL_ENV);
#ifdef HMMKIT_COPY_SSE_CONTROL
    _mm_setcsr(_MM_MASK_MASK);
#endif
  }

 private:
  std::fenv_t environment_{};
#ifdef HMMKIT_COPY_SSE_CONTROL
  unsigned sse_control_ = _mm_getcsr();
#endif
};

/// Installs an environment on this thread, the default one if no argument is passed, and restores the
/// previous one at the end of its scope.
class ScopedFloatingPointEnvironment {
 public:
  ScopedFloatingPointEnvironment() { FloatingPointEnvironment::install_default(); }
  explicit ScopedFloatingPointEnvironment(const FloatingPointEnvironment& environment) {
    environment.install();
  }
  ScopedFloatingPointEnvironment(const ScopedFloatingPointEnvironment&) = delete;
  ScopedFloatingPointEnvironment& operator=(const ScopedFloatingPointEnvironment&) = delete;
  ~ScopedFloatingPointEnvironment() { previous_.install(); }

 private:
  FloatingPointEnvironment previous_;
};

}  // namespace hmmkit::detail

#undef HMMKIT_COPY_SSE_CONTROL

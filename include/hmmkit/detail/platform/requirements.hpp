// Stops a compile whose flags would give wrong results. It includes nothing, so its error is the first.
#pragma once

#if __cplusplus < 202002L && !(defined(_MSVC_LANG) && _MSVC_LANG >= 202002L)
#error "hmmkit needs C++20: compile with -std=c++20 or /std:c++20, and g++ 11, clang 16 or later"
#endif

#if defined(__clang__) ? __clang_major__ < 16 : defined(__GNUC__) && __GNUC__ < 11
#error "hmmkit needs g++ 11, clang 16 or later: this compiler is too old"
#endif

#if !defined(__cpp_exceptions) && !defined(_CPPUNWIND)
#error "hmmkit reports errors with exceptions: compile without -fno-exceptions, or with /EHsc"
#endif

// clang defines no macro for most parts of -ffast-math. startup_check.hpp detects those.
#if defined(__FAST_MATH__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__) || defined(_M_FP_FAST)
#error "hmmkit needs infinities and NaN: compile without -ffast-math, -Ofast, -ffinite-math-only and /fp:fast"
#elif defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__)
#error \
    "hmmkit needs exact rounding: remove -funsafe-math-optimizations, -fassociative-math, -freciprocal-math"
#endif

#if (defined(__FLT_EVAL_METHOD__) && __FLT_EVAL_METHOD__ == 2) || (defined(_M_IX86_FP) && _M_IX86_FP < 2) || \
    ((defined(__i386__) || defined(__x86_64__)) && !defined(__SSE2_MATH__)) ||                               \
    (defined(__FLT_EVAL_METHOD__) && __FLT_EVAL_METHOD__ < 0 && !defined(__clang__))
#error "hmmkit cannot use x87 arithmetic (-mfpmath=387, or -m32 alone): compile with -msse2 -mfpmath=sse"
#endif

static_assert(sizeof(1.0) == sizeof(double),
              "hmmkit needs double constants: remove -fsingle-precision-constant");

#ifdef EIGEN_DEFAULT_TO_ROW_MAJOR
#error "hmmkit needs Eigen's default column-major storage: do not define EIGEN_DEFAULT_TO_ROW_MAJOR"
#endif

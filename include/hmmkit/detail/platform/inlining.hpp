// Hints to the compiler, mostly on what to inline.
#pragma once

// Register tiles work only if every layer is inlined into its kernel, which -O2 does not do by default.
// GCC's `flatten` is recursive, and compiles several times faster than its `always_inline`.
#if defined(__clang__)
#define HMMKIT_INLINE [[gnu::always_inline]] inline
#define HMMKIT_LAMBDA __attribute__((always_inline))
#else
#define HMMKIT_INLINE inline
#define HMMKIT_LAMBDA
#endif
#if defined(__GNUC__)
#define HMMKIT_NOINLINE [[gnu::noinline]]
#define HMMKIT_COLD [[gnu::cold, gnu::noinline]]
#else
#define HMMKIT_NOINLINE
#define HMMKIT_COLD
#endif
#ifdef __has_feature
#define HMMKIT_HAS_FEATURE(name) __has_feature(name)
#else
#define HMMKIT_HAS_FEATURE(name) false
#endif
#if defined(__SANITIZE_ADDRESS__) || HMMKIT_HAS_FEATURE(address_sanitizer)
#define HMMKIT_ADDRESS_SANITIZER true
#else
#define HMMKIT_ADDRESS_SANITIZER false
#endif
// HMMKIT_KERNEL marks a hot loop, and HMMKIT_PRIMITIVE an operation of a few instructions. A sanitizer's
// checks keep the layers from shrinking, and flattening them would take GCC many minutes.
#if defined(__GNUC__) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
#define HMMKIT_FLATTEN [[gnu::flatten]]
#define HMMKIT_KERNEL [[gnu::noinline, gnu::flatten]]
#else
#define HMMKIT_FLATTEN
#define HMMKIT_KERNEL
#endif
// Without optimization, only `always_inline` has an effect.
#if defined(__GNUC__) && !defined(__OPTIMIZE__)
#define HMMKIT_PRIMITIVE [[gnu::always_inline]] inline
#else
#define HMMKIT_PRIMITIVE HMMKIT_FLATTEN inline
#endif
// Up to 12.2, GCC warns of its own AVX-512 intrinsics wherever they are inlined, hundreds of times a program.
#if defined(__AVX512F__) && !defined(__clang__) && __GNUC__ == 12
#define HMMKIT_BEGIN_INTRINSICS                                                        \
  _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wuninitialized\"") \
      _Pragma("GCC diagnostic ignored \"-Wmaybe-uninitialized\"")
#define HMMKIT_END_INTRINSICS _Pragma("GCC diagnostic pop")
#else
#define HMMKIT_BEGIN_INTRINSICS
#define HMMKIT_END_INTRINSICS
#endif

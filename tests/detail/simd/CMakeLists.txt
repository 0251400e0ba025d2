# One program for the compiler's default instruction set, one for the fallbacks, and one for each wider set that
# this processor has. tests/matrix runs the first two on NEON.
function(add_simd_program name)
  add_catch_program(${name} SOURCES test_integer_pack.cpp test_mask.cpp test_pack.cpp test_permute.cpp)
  target_compile_options(${name} PRIVATE ${ARGN})
  if(ARGN)
    set_target_properties(${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  endif()
endfunction()

add_simd_program(test_simd)
add_simd_program(test_simd_portable -DHMMKIT_PORTABLE_SIMD)

if(NOT CMAKE_CROSSCOMPILING)
  include(CheckSourceRuns)
  foreach(instruction_set avx2 avx512f)
    check_source_runs(CXX "int main() { return !__builtin_cpu_supports(\"${instruction_set}\"); }"
      HMMKIT_HAS_${instruction_set})
    if(HMMKIT_HAS_${instruction_set})
      add_simd_program(test_simd_${instruction_set} -m${instruction_set} -mfma)
    endif()
  endforeach()
endif()

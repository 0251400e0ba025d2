# libFuzzer harnesses, which tests/fuzz/run builds with clang and runs.
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  return()
endif()

set(HMMKIT_FUZZ_SECONDS 120 CACHE STRING "How long each fuzzer runs")
add_custom_target(fuzz)

# add_fuzzer(NAME SEEDS folder... [LIBRARIES target...]) builds NAME.cpp. The target fuzz_NAME runs it from those
# sample files, and keeps what it learns, and any input that fails, in the build folder.
function(add_fuzzer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SEEDS;LIBRARIES")
  set(flags -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
  add_executable(${name}_fuzzer EXCLUDE_FROM_ALL ${name}.cpp)
  target_include_directories(${name}_fuzzer PRIVATE ${PROJECT_SOURCE_DIR}/tests ${PROJECT_SOURCE_DIR}/examples)
  target_compile_options(${name}_fuzzer PRIVATE -g1 ${flags})
  target_link_options(${name}_fuzzer PRIVATE ${flags})
  target_link_libraries(${name}_fuzzer PRIVATE hmmkit::hmmkit hmmkit_warnings ${arg_LIBRARIES})
  add_custom_target(fuzz_${name}
    COMMAND ${CMAKE_COMMAND} -E make_directory ${name}_corpus
    COMMAND ${name}_fuzzer -max_total_time=${HMMKIT_FUZZ_SECONDS} -timeout=10 -rss_limit_mb=1024 -verbosity=0
      -print_final_stats=1 -artifact_prefix=${CMAKE_CURRENT_BINARY_DIR}/${name}- ${name}_corpus ${arg_SEEDS}
    USES_TERMINAL)
  add_dependencies(fuzz fuzz_${name})
endfunction()

add_fuzzer(load SEEDS ${PROJECT_SOURCE_DIR}/tests/fixtures/version1 LIBRARIES hmmkit::json)

# The readers of the examples.
if(HMMKIT_BUILD_EXAMPLES)
  foreach(name csv fasta words)
    add_fuzzer(${name} SEEDS ${CMAKE_CURRENT_SOURCE_DIR}/seeds/${name} LIBRARIES example_common hmmkit::json ZLIB::ZLIB)
  endforeach()
endif()

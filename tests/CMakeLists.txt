find_package(Catch2 REQUIRED)
find_package(nlohmann_json REQUIRED)
include(Catch)

set(HMMKIT_ECOLI /usr/share/doc/bowtie/examples/genomes/NC_008253.fna.gz
  CACHE FILEPATH "The genome of E. coli 536; the test on it is skipped if the file is absent")

option(HMMKIT_UNITY_TESTS "Compile each test program as one unit: quicker in all, slower after editing one test" ON)
option(HMMKIT_ONLY_PORTABILITY "Build only the tests of conformance, SIMD, threads and saving, for tests/matrix" OFF)

# Catch2 2's compiled main is for the host's processor.
if(CMAKE_CROSSCOMPILING AND Catch2_VERSION VERSION_LESS 3)
  file(CONFIGURE OUTPUT catch_main.cpp CONTENT "#define CATCH_CONFIG_MAIN\n#include <catch2/catch.hpp>\n")
  add_library(catch_main STATIC ${CMAKE_CURRENT_BINARY_DIR}/catch_main.cpp)
  target_compile_options(catch_main PRIVATE -O0)
  target_link_libraries(catch_main PUBLIC Catch2::Catch2)
else()
  add_library(catch_main ALIAS Catch2::Catch2WithMain)
endif()

set(locale_directory ${CMAKE_CURRENT_BINARY_DIR}/fixtures/locales)
add_library(test_base INTERFACE)
target_compile_definitions(test_base INTERFACE
  HMMKIT_REAL_DATA="${HMMKIT_REAL_DATA}" HMMKIT_SHIPPED_CASES="${CMAKE_CURRENT_SOURCE_DIR}/conformance/cases"
  HMMKIT_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures" HMMKIT_LOCALES="${locale_directory}")
target_include_directories(test_base INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_base INTERFACE hmmkit_program catch_main)

add_library(test_reference STATIC support/reference.cpp)
target_link_libraries(test_reference PUBLIC test_base)

# The library behind AnyModel. A test that uses only this compiles none of the kernel itself.
add_library(test_any_model STATIC
  support/typed_model_double.cpp support/typed_model_float.cpp support/typed_model_long_double.cpp)
target_link_libraries(test_any_model PUBLIC test_reference nlohmann_json::nlohmann_json)

# A program's SOURCES are compiled as one translation unit, so that they share one copy of the kernel. Each file
# therefore keeps its helpers and tests in a namespace named after it, and file names are unique across directories.
# Directories mirror include/hmmkit; programs group files by the templates that they instantiate, to limit compile time.
function(add_catch_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE test_base ${arg_LIBRARIES})
  set_target_properties(${name} PROPERTIES UNITY_BUILD ${HMMKIT_UNITY_TESTS} UNITY_BUILD_BATCH_SIZE 0)
  catch_discover_tests(${name} TEST_PREFIX "${name}: " PROPERTIES SKIP_REGULAR_EXPRESSION "Test.skipped:")
endfunction()

add_catch_program(test_conformance
  SOURCES conformance/case.cpp conformance/test_conformance.cpp
  LIBRARIES test_any_model)

add_subdirectory(detail/simd)

find_package(Threads REQUIRED)

if(HMMKIT_ONLY_PORTABILITY)
  add_catch_program(test_platform
    SOURCES
      io/test_json_saving_windows.cpp
      io/test_json_locales.cpp
      io/test_json_saving.cpp
      core/test_execution_threads.cpp
    LIBRARIES nlohmann_json::nlohmann_json Threads::Threads)
  return()
endif()

find_package(ZLIB REQUIRED)

# Tests that call the library directly.
add_catch_program(test_library
  SOURCES
    conformance/case.cpp
    support/generator.cpp
    analysis/test_auxiliary.cpp
    analysis/test_coordinates.cpp
    analysis/test_forecast.cpp
    analysis/test_gradient.cpp
    analysis/test_residuals.cpp
    analysis/test_standard_errors.cpp
    analysis/test_stationary.cpp
    core/test_allowed_states.cpp
    core/test_error.cpp
    core/test_model.cpp
    core/test_sequences.cpp
    core/test_sequences_char_arrays.cpp
    detail/binding/test_reader.cpp
    detail/binding/test_reader_errors.cpp
    detail/core/test_eigen_views.cpp
    detail/emission/gaussian/test_incomplete.cpp
    detail/emission/test_parts.cpp
    detail/math/test_random_variates.cpp
    detail/training/test_stationary_update.cpp
    emission/test_concepts.cpp
    emission/test_discrete.cpp
    emission/test_gaussian.cpp
    emission/test_marginals.cpp
    emission/test_multinomial.cpp
    emission/test_negative_binomial.cpp
    emission/test_poisson.cpp
    emission/test_poisson_large_counts.cpp
    emission/test_tails.cpp
    inference/test_path.cpp
    inference/test_sample.cpp
    io/test_dot.cpp
    io/test_json.cpp
    io/test_json_hmmlearn.cpp
    io/test_json_locales.cpp
    io/test_json_narrowing.cpp
    io/test_json_parsing.cpp
    io/test_json_saving.cpp
    io/test_print.cpp
    training/test_batches.cpp
    training/test_baum_welch.cpp
    training/test_baum_welch_options.cpp
    training/test_conjugate.cpp
    training/test_expectation.cpp
    training/test_fit.cpp
    training/test_fit_labels.cpp
    training/test_fit_real_data.cpp
    training/test_fit_sweep.cpp
    training/test_frozen.cpp
    training/test_online.cpp
    training/test_options.cpp
    training/test_progress_line.cpp
    training/test_selection.cpp
    training/test_viterbi_training.cpp
    transition/test_sparse.cpp
  LIBRARIES test_reference nlohmann_json::nlohmann_json Threads::Threads ZLIB::ZLIB)

# Tests that default training recovers known regimes, in many families.
add_catch_program(test_fitting
  SOURCES
    detail/emission/test_alphabet.cpp
    detail/training/search/test_ranking.cpp
    detail/training/search/test_subsample.cpp
    detail/training/test_emission_prior.cpp
    detail/training/test_identical_states.cpp
    detail/training/test_missing_code.cpp
    emission/test_autoregressive.cpp
    emission/test_column_constraint.cpp
    emission/test_families_temporaries.cpp
    emission/test_fitting_concepts.cpp
    emission/test_mixture_supervised.cpp
    training/test_batches_callable.cpp
    training/test_online_starting_model.cpp)

# Tests of streams, decoders and changing transitions, against every path.
add_catch_program(test_paths
  SOURCES
    conformance/case.cpp
    support/generator.cpp
    core/test_annotated.cpp
    core/test_error_final_weights.cpp
    core/test_model_temporaries.cpp
    detail/binding/test_transition_binding.cpp
    detail/kernel/test_pair_posteriors.cpp
    detail/kernel/test_varying.cpp
    detail/streaming/test_stream.cpp
    inference/test_best_paths.cpp
    inference/test_possible_decode.cpp
    inference/test_runs.cpp
    inference/test_sample_paths.cpp
    streaming/test_filter.cpp
    streaming/test_fixed_lag.cpp
    streaming/test_online_viterbi.cpp
    streaming/test_online_viterbi_max_delay.cpp
    transition/test_logit.cpp
    transition/test_per_step.cpp
    transition/test_switched.cpp
  LIBRARIES test_reference nlohmann_json::nlohmann_json)

# Tests that reach it through AnyModel, in every scalar type.
add_catch_program(test_kernel
  SOURCES
    support/agreement.cpp
    support/generator.cpp
    core/test_model_from_logs.cpp
    detail/emission/gaussian/test_floor.cpp
    detail/kernel/test_chunk_boundaries.cpp
    detail/kernel/test_solver.cpp
    detail/kernel/test_window.cpp
    detail/platform/test_floating_point_environment.cpp
    detail/platform/test_instruction_set.cpp
    emission/test_gaussian_update.cpp
    inference/test_forward_backward.cpp
    inference/test_forward_backward_enumeration.cpp
    inference/test_pairwise.cpp
    inference/test_posterior_decode.cpp
    inference/test_viterbi.cpp
    inference/test_viterbi_real_data.cpp
    training/test_baum_welch_step.cpp
  LIBRARIES test_any_model ZLIB::ZLIB)
target_compile_definitions(test_kernel PRIVATE HMMKIT_ECOLI="${HMMKIT_ECOLI}")

add_subdirectory(docs)
add_subdirectory(emission)
add_subdirectory(fixtures)
add_subdirectory(fuzz)
add_subdirectory(mpi)

# Apart, because it replaces malloc.
add_catch_program(test_memory SOURCES support/allocations.cpp core/test_execution_memory.cpp)

# Apart and small, because it is also built for ThreadSanitizer.
add_catch_program(test_threads SOURCES core/test_execution_threads.cpp LIBRARIES Threads::Threads)

add_executable(test_slow EXCLUDE_FROM_ALL inference/test_forward_backward_long_sequence.cpp)
target_link_libraries(test_slow PRIVATE test_reference)

# For tests/slow: every call in float, with every kind of transitions, takes minutes to compile.
add_executable(test_lagging_states EXCLUDE_FROM_ALL detail/kernel/test_extended_sweep.cpp)
target_link_libraries(test_lagging_states PRIVATE test_reference)

add_executable(test_nested_views EXCLUDE_FROM_ALL detail/core/test_eigen_views.cpp)
target_link_libraries(test_nested_views PRIVATE test_base)
target_compile_definitions(test_nested_views PRIVATE HMMKIT_ALL_NESTINGS)
set_target_properties(test_nested_views PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

find_package(Python3 REQUIRED COMPONENTS Interpreter)
add_test(NAME layout COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/layout.py ${PROJECT_SOURCE_DIR}/include/hmmkit)

add_executable(usage usage.cpp)
target_link_libraries(usage PRIVATE hmmkit_program)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER 13)
  # g++ 16 warns inside Eigen 5 where this file copies a matrix made from a list.
  target_compile_options(usage PRIVATE -Wno-maybe-uninitialized)
endif()
add_test(NAME usage COMMAND usage)

# Passes if building `source` with the further compiler options fails with output that matches `pattern`.
function(add_compile_failure_test name source pattern)
  add_library(${name} OBJECT EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/${source})
  target_link_libraries(${name} PRIVATE hmmkit::hmmkit)
  target_compile_options(${name} PRIVATE ${ARGN})
  set_target_properties(${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} --build ${PROJECT_BINARY_DIR} --config $<CONFIG> --target ${name})
  set_tests_properties(${name} PROPERTIES PASS_REGULAR_EXPRESSION "${pattern}" RESOURCE_LOCK build_folder)
endfunction()

if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  add_subdirectory(builds)

  # The diagnostic for a string literal must name the types to pass instead.
  function(add_literal_test argument call)
    file(CONFIGURE OUTPUT literal_${argument}.cpp CONTENT "#include <hmmkit/streaming/filter.hpp>
#include <hmmkit/viterbi.hpp>
void pass_literal(const hmmkit::Model<double, hmmkit::Discrete<double>>& model) { (void)${call}; }\n")
    add_compile_failure_test(rejects_literal_${argument} literal_${argument}.cpp
      "error.*std::string_view[^\n]*std::span" -fsyntax-only)
  endfunction()
  add_literal_test(data [[hmmkit::viterbi(model, "GATTACA")]])
  add_literal_test(labels [[hmmkit::constrained(std::vector{0, 1}, "01")]])
  add_literal_test(push [[hmmkit::Filter{model}.push("G")]])
endif()

cmake_minimum_required(VERSION 3.21)
project(hmmkit VERSION 0.1.0 DESCRIPTION "Exact, fast hidden Markov models" LANGUAGES CXX)

# No version range accepts both Eigen 3.4 and Eigen 5, so ask for any and check it.
if(NOT TARGET Eigen3::Eigen)
  find_package(Eigen3 REQUIRED NO_MODULE)
  if(Eigen3_VERSION VERSION_LESS 3.4)
    message(FATAL_ERROR "hmmkit needs Eigen 3.4 or later, but found ${Eigen3_VERSION} in ${Eigen3_DIR}")
  endif()
endif()

# The library imposes no flags: the consumer chooses the instruction set and whether to use OpenMP.
add_library(hmmkit INTERFACE)
add_library(hmmkit::hmmkit ALIAS hmmkit)
target_include_directories(hmmkit INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(hmmkit INTERFACE cxx_std_20)
target_link_libraries(hmmkit INTERFACE Eigen3::Eigen)

# For hmmkit/json.hpp and hmmkit/mpi.hpp. CMake looks for a dependency's target only if something links these.
add_library(hmmkit_json INTERFACE)
target_link_libraries(hmmkit_json INTERFACE hmmkit nlohmann_json::nlohmann_json)
add_library(hmmkit_mpi INTERFACE)
target_link_libraries(hmmkit_mpi INTERFACE hmmkit MPI::MPI_CXX)
foreach(component json mpi)
  add_library(hmmkit::${component} ALIAS hmmkit_${component})
  set_target_properties(hmmkit_${component} PROPERTIES EXPORT_NAME ${component})
endforeach()

if(PROJECT_IS_TOP_LEVEL OR HMMKIT_INSTALL)
  include(CMakePackageConfigHelpers)
  include(GNUInstallDirs)
  set(package_folder ${CMAKE_INSTALL_DATADIR}/hmmkit)
  foreach(target hmmkit hmmkit_json hmmkit_mpi)
    install(TARGETS ${target} EXPORT ${target}-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
    install(EXPORT ${target}-targets NAMESPACE hmmkit:: DESTINATION ${package_folder})
  endforeach()
  write_basic_package_version_file(hmmkit-config-version.cmake COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)
  install(FILES ${PROJECT_BINARY_DIR}/hmmkit-config-version.cmake DESTINATION ${package_folder})
  install(FILES hmmkit-config.cmake.in RENAME hmmkit-config.cmake DESTINATION ${package_folder})
  install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/hmmkit)
  install(DIRECTORY include/hmmkit TYPE INCLUDE FILES_MATCHING PATTERN *.hpp)
endif()

if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME hmmkit-${PROJECT_VERSION})
set(CPACK_SOURCE_IGNORE_FILES /\\.git ^${PROJECT_SOURCE_DIR}/build/ ^${PROJECT_BINARY_DIR}/)
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)

option(BUILD_TESTING "Build the tests" ON)
option(HMMKIT_BUILD_EXAMPLES "Build the examples (needs the libraries in docs/examples.md)" ${BUILD_TESTING})
option(HMMKIT_BUILD_BENCHMARKS "Build the benchmarks (needs Google Benchmark and nlohmann/json)" OFF)
option(HMMKIT_PRECOMPILE_HEADERS "Precompile the library once for the tests and the examples; needs both" OFF)
option(HMMKIT_WARNINGS_AS_ERRORS "Fail on a warning in the project's own programs" ON)
set(HMMKIT_REAL_DATA "" CACHE PATH "Folder of real data sets; the tests on them are skipped without it")

if(NOT (BUILD_TESTING OR HMMKIT_BUILD_EXAMPLES OR HMMKIT_BUILD_BENCHMARKS))
  return()
endif()

set(CMAKE_CXX_EXTENSIONS OFF)
enable_testing()

add_library(hmmkit_warnings INTERFACE)
if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  target_compile_options(hmmkit_warnings INTERFACE
    -Wall -Wextra -Wpedantic -Wconversion $<$<BOOL:${HMMKIT_WARNINGS_AS_ERRORS}>:-Werror>)
endif()

# What each of the project's own programs links: the library, the warnings, and OpenMP if there is one.
find_package(OpenMP COMPONENTS CXX)
add_library(hmmkit_program INTERFACE)
target_link_libraries(hmmkit_program INTERFACE
  hmmkit::hmmkit hmmkit_warnings $<TARGET_NAME_IF_EXISTS:OpenMP::OpenMP_CXX>)

# Found here, because hmmkit::json and hmmkit::mpi see only the targets of this folder.
find_package(nlohmann_json QUIET)
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI COMPONENTS CXX)

# Building check_headers shows that every header compiles alone and without warnings. Eigen is precompiled for the
# headers that get it through another of ours.
file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/include include/*.hpp)
list(FILTER headers EXCLUDE REGEX "pop_macros")
if(NOT MPI_FOUND)
  list(FILTER headers EXCLUDE REGEX "^hmmkit/(detail/)?mpi")
endif()
add_library(check_headers OBJECT EXCLUDE_FROM_ALL)
foreach(header IN LISTS headers)
  set(source ${PROJECT_BINARY_DIR}/check_headers/${header}.cpp)
  file(CONFIGURE OUTPUT ${source} CONTENT "#include <${header}>\n")
  target_sources(check_headers PRIVATE ${source})
  set_property(SOURCE ${source} PROPERTY COMPILE_OPTIONS -fsyntax-only)
  file(STRINGS include/${header} own_includes REGEX "^#include <hmmkit/")
  if(NOT own_includes)
    set_property(SOURCE ${source} PROPERTY SKIP_PRECOMPILE_HEADERS ON)
  endif()
endforeach()
target_precompile_headers(check_headers PRIVATE <Eigen/Core>)
target_link_libraries(check_headers PRIVATE hmmkit_program
  $<TARGET_NAME_IF_EXISTS:nlohmann_json::nlohmann_json> $<TARGET_NAME_IF_EXISTS:MPI::MPI_CXX>)

if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
if(HMMKIT_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
# Parsing the library takes a quarter of each program's compile time, so the tests and examples share it.
if(HMMKIT_PRECOMPILE_HEADERS)
  file(CONFIGURE OUTPUT precompiled_library.cpp CONTENT "")
  add_library(precompiled_library OBJECT ${PROJECT_BINARY_DIR}/precompiled_library.cpp)
  target_link_libraries(precompiled_library PRIVATE hmmkit_program)
  target_precompile_headers(precompiled_library PRIVATE <hmmkit/hmmkit.hpp>)
  foreach(directory tests tests/docs tests/emission tests/mpi examples)
    get_directory_property(targets DIRECTORY ${directory} BUILDSYSTEM_TARGETS)
    foreach(target IN LISTS targets)
      get_target_property(type ${target} TYPE)
      if(type STREQUAL "EXECUTABLE" OR target STREQUAL "test_any_model")
        target_precompile_headers(${target} REUSE_FROM precompiled_library)
      endif()
    endforeach()
  endforeach()
endif()

if(HMMKIT_BUILD_BENCHMARKS)
  add_subdirectory(bench)
endif()

# The manual's policy, as the page has it.
set(page ${PROJECT_SOURCE_DIR}/docs/emissions.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page})
file(READ ${page} text)
string(REGEX REPLACE ".*```cpp global\n([^`]*struct Laplace[^`]*)```.*" "\\1" laplace "${text}")
file(CONFIGURE OUTPUT manual/laplace.hpp CONTENT "@laplace@" @ONLY)

# Tests that use expected.json or the manual's policy, and those that share their instantiations. The other files
# of this directory belong to the programs in ../CMakeLists.txt. .ci/tidy_units.py repeats this list.
add_catch_program(test_families
  SOURCES
    ../detail/emission/test_negative_binomial_shape.cpp
    ../detail/emission/test_parameter.cpp
    test_bernoulli.cpp
    test_concepts_manual.cpp
    test_families_double.cpp
    test_families_edge_cases.cpp
    test_families_float.cpp
    test_log_normal.cpp
    test_mixture.cpp
    test_precomputed.cpp
    test_product.cpp
  LIBRARIES nlohmann_json::nlohmann_json)
target_include_directories(test_families PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/manual)
target_compile_definitions(test_families PRIVATE
  HMMKIT_EXPECTED_FAMILIES="${CMAKE_CURRENT_SOURCE_DIR}/expected.json")

# The same policy with a member misspelt must get a short error that names the member.
if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  foreach(member score updated)
    string(REPLACE " ${member}(" " misspelt(" lacking "${laplace}")
    file(CONFIGURE OUTPUT lacks_${member}.cpp CONTENT "@lacking@" @ONLY)
    add_library(lacks_${member} OBJECT EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/lacks_${member}.cpp)
    target_link_libraries(lacks_${member} PRIVATE hmmkit::hmmkit)
    set_target_properties(lacks_${member} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
    add_test(NAME lacks_${member}
      COMMAND ${CMAKE_COMMAND} --build ${PROJECT_BINARY_DIR} --config $<CONFIG> --target lacks_${member})
    string(REPEAT "[^\n]*\n" 20 too_long)
    set_tests_properties(lacks_${member} PROPERTIES RESOURCE_LOCK build_folder
      PASS_REGULAR_EXPRESSION "error[^\n]*policy lacks ${member}" FAIL_REGULAR_EXPRESSION "error:${too_long}")
  endforeach()
endif()

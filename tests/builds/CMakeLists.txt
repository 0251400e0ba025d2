# A test for each function check_* in the script `run`. Those of clang's flags use any clang that is installed.
find_program(HMMKIT_CLANG NAMES clang++-19 clang++)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS run)
file(STRINGS run checks REGEX "^check_[a-z0-9_]+\\(\\) {$")
list(TRANSFORM checks REPLACE "^check_([a-z0-9_]+).*" "\\1")
foreach(check IN LISTS checks)
  set(compiler ${CMAKE_CXX_COMPILER})
  if(check MATCHES "^clang_")
    set(compiler ${HMMKIT_CLANG})
  endif()
  add_test(NAME builds.${check} COMMAND_EXPAND_LISTS
    COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/run ${check} ${compiler}
      $<TARGET_PROPERTY:Eigen3::Eigen,INTERFACE_INCLUDE_DIRECTORIES>
      $<TARGET_PROPERTY:nlohmann_json::nlohmann_json,INTERFACE_INCLUDE_DIRECTORIES> ${MPI_CXX_INCLUDE_DIRS})
  set_tests_properties(builds.${check} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()

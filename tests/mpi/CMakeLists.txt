if(NOT MPI_FOUND)
  add_test(NAME mpi COMMAND ${CMAKE_COMMAND} -E echo "Test skipped: MPI was not found")
  set_tests_properties(mpi PROPERTIES SKIP_REGULAR_EXPRESSION skipped)
  return()
endif()

add_executable(test_mpi test_mpi.cpp)
target_link_libraries(test_mpi PRIVATE test_base hmmkit::mpi)
foreach(ranks 1 2 4)
  add_test(NAME mpi.${ranks}_ranks
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/launch ${ranks} $<TARGET_FILE:test_mpi> --order decl)
  set_tests_properties(mpi.${ranks}_ranks PROPERTIES PROCESSORS ${ranks})
endforeach()

# For tests/slow.
add_executable(test_mpi_families EXCLUDE_FROM_ALL test_mpi_families.cpp)
target_link_libraries(test_mpi_families PRIVATE test_base hmmkit::mpi)

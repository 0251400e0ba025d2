# Compiles and runs the C++ of every page, by the convention in pages.py.
find_package(Python3 REQUIRED COMPONENTS Interpreter)

# add_pages_test(NAME PAGES page... LIBRARIES library... [LAUNCHER word...]): one program, and a test for each page.
function(add_pages_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "PAGES;LIBRARIES;LAUNCHER")
  execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND
    ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/pages.py program ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp ${arg_PAGES})
  add_executable(${name} ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  target_link_libraries(${name} PRIVATE hmmkit_program ${arg_LIBRARIES})
  foreach(page IN LISTS arg_PAGES)
    cmake_path(GET page FILENAME page)
    add_test(NAME docs.${page}
      COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/in_scratch.sh ${arg_LAUNCHER} $<TARGET_FILE:${name}> ${page})
  endforeach()
endfunction()

file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages} pages.py)
foreach(page IN LISTS pages)
  file(READ ${page} text)
  if(text MATCHES "\n *#include <hmmkit/mpi.hpp>")
    list(APPEND mpi_pages ${page})
  elseif(text MATCHES "```c(pp|\\+\\+)")
    list(APPEND plain_pages ${page})
  endif()
endforeach()

add_pages_test(test_docs PAGES ${plain_pages} LIBRARIES hmmkit::json)
if(mpi_pages AND MPI_FOUND)
  add_pages_test(test_docs_mpi PAGES ${mpi_pages} LIBRARIES hmmkit::json hmmkit::mpi
    LAUNCHER ${PROJECT_SOURCE_DIR}/tests/mpi/launch 2)
endif()

find_package(ZLIB REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(utf8cpp REQUIRED)
find_library(POPT_LIBRARY popt REQUIRED)
find_path(POPT_INCLUDE_DIR popt.h REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)
find_path(CSV_INCLUDE_DIR csv.h REQUIRED)
set(HMMKIT_JIEBA /usr/lib/python3/dist-packages/jieba CACHE PATH "Folder of jieba's dictionary and tables")

# What the headers in common/ need.
add_library(example_common INTERFACE)
target_include_directories(example_common SYSTEM INTERFACE ${POPT_INCLUDE_DIR} ${CSV_INCLUDE_DIR})
target_link_libraries(example_common INTERFACE hmmkit_program ${POPT_LIBRARY} ${CSV_LIBRARY}
  $<TARGET_NAME_IF_EXISTS:utf8cpp> $<TARGET_NAME_IF_EXISTS:utf8cpp::utf8cpp>)

# Builds NAME.cpp with any further libraries, and makes a test of each function check_* in checks/NAME.sh.
function(add_example name)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE example_common ${ARGN})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS checks/${name}.sh)
  file(STRINGS checks/${name}.sh checks REGEX "^check_[a-z_]+\\(\\) {$")
  list(TRANSFORM checks REPLACE "^check_([a-z_]+).*" "\\1")
  foreach(check IN LISTS checks ITEMS help)
    add_test(NAME examples.${name}.${check}
      COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/checks/run ${name} ${check} $<TARGET_FILE_DIR:${name}> ${HMMKIT_REAL_DATA})
    set_tests_properties(examples.${name}.${check} PROPERTIES SKIP_RETURN_CODE 77)
  endforeach()
endfunction()

add_example(genome ZLIB::ZLIB)
target_compile_definitions(genome PRIVATE HMMKIT_LAMBDA_GENOME="${CMAKE_CURRENT_SOURCE_DIR}/data/lambda_virus.fa.gz")
add_example(nile)
add_example(regimes hmmkit::json)
add_example(segmenter nlohmann_json::nlohmann_json)
target_compile_definitions(segmenter PRIVATE HMMKIT_JIEBA="${HMMKIT_JIEBA}")
add_example(speakers)
add_example(tagger)
add_example(textbook)

find_package(benchmark REQUIRED)
find_package(nlohmann_json REQUIRED)

function(add_benchmark name source)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE hmmkit_program benchmark::benchmark nlohmann_json::nlohmann_json)
  target_compile_options(${name} PRIVATE ${ARGN})
endfunction()

# A program for each scalar type, so that tuning one does not wait for the other to compile.
add_benchmark(bench_double workloads.cpp)
add_benchmark(bench_float workloads.cpp -DHMMKIT_BENCH_FLOAT)
add_benchmark(bench_analysis analysis.cpp)
add_benchmark(bench_families families.cpp)
add_benchmark(bench_fit fit.cpp)
add_benchmark(bench_inference inference.cpp)
add_benchmark(bench_calls calls.cpp)
add_benchmark(bench_scale scale.cpp)
add_benchmark(bench_peak peak.cpp -ffp-contract=fast)

add_executable(eigen_llt EXCLUDE_FROM_ALL eigen_llt.cpp)
target_link_libraries(eigen_llt PRIVATE hmmkit_program)

add_executable(first_fit EXCLUDE_FROM_ALL first_fit.cpp)
target_link_libraries(first_fit PRIVATE hmmkit_program)

if(MPI_FOUND)
  add_benchmark(bench_mpi mpi.cpp)
  target_link_libraries(bench_mpi PRIVATE hmmkit::mpi)
endif()

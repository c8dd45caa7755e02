assay_test(callgrind_test
  SOURCES diff_test.cpp formats_test.cpp loosening_test.cpp
  USES assay_callgrind)

add_executable(sample_cases sample_cases.cpp)
target_link_libraries(sample_cases PRIVATE assay_case)
add_executable(sample_benchmarks sample_benchmarks.cpp)
target_link_libraries(sample_benchmarks PRIVATE benchmark::benchmark)
add_library(gate_cases OBJECT gate_cases.cpp)
target_link_libraries(gate_cases PRIVATE assay_case)

assay_test(callgrind_commands_test
  SOURCES
    benchmark_test.cpp count_test.cpp gate_costs_test.cpp gate_sides_test.cpp gate_test.cpp
    history_test.cpp
  USES assay_callgrind
  NEEDS assay gate_cases sample_benchmarks sample_cases)
target_compile_definitions(callgrind_commands_test PRIVATE
  GATE_CASES_OBJECT="$<TARGET_OBJECTS:gate_cases>")

foreach(format counts profile settings)
  assay_fuzzer(${format} assay_callgrind)
endforeach()

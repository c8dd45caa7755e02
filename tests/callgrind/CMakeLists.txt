assay_test(callgrind_test SOURCES diff_test.cpp formats_test.cpp USES assay_callgrind)

add_executable(sample_cases sample_cases.cpp)
target_link_libraries(sample_cases PRIVATE assay_case)
add_library(gate_cases OBJECT gate_cases.cpp)
target_link_libraries(gate_cases PRIVATE assay_case)

assay_test(callgrind_commands_test
  SOURCES commands_test.cpp
  USES assay_callgrind
  NEEDS assay gate_cases sample_cases)
target_compile_definitions(callgrind_commands_test PRIVATE
  GATE_CASES_OBJECT="$<TARGET_OBJECTS:gate_cases>")

foreach(format counts profile settings)
  assay_fuzzer(${format} assay_callgrind)
endforeach()
